#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "ft/error.hpp"

namespace ft {

/// An endpoint of OpenAI's embeddings API, as the server's config names it.
struct EmbeddingModel {
    std::string url;  ///< The whole URL of the call.
    std::string name;
    std::string key;
    std::string key_file;
    /// Texts whose vectors have at least this cosine mean the same.
    std::uint32_t similarity_min_thousandths = 850;
};

/// Compares texts by their meaning, and remembers the vectors of the latest. Safe to call from any thread.
class TextMeanings {
public:
    explicit TextMeanings(EmbeddingModel model) : model_(std::move(model)) {}

    /// The places of those `others` that mean what `text` does, the closest first. It waits for the model.
    [[nodiscard]] Result<std::vector<std::size_t>> find_alike(const std::string& text,
                                                              std::span<const std::string> others);

private:
    using Vector = std::shared_ptr<const std::vector<float>>;

    [[nodiscard]] Result<std::vector<Vector>> vectors_of(const std::vector<std::string>& texts);

    const EmbeddingModel model_;
    std::mutex mutex_;
    std::map<std::string, Vector> known_;  ///< By the text's hash.
};

}  // namespace ft
