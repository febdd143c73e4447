#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace ft {

/// A model that reviews changes, as the server's config names it.
struct Model {
    enum class Api { anthropic, openai };

    Api api = Api::openai;
    std::string url;  ///< The whole URL of the call.
    std::string name;
    std::string family;
    std::string key;       ///< Empty for a local server that needs none.
    std::string key_file;  ///< Where the key came from, if from a file.
    std::chrono::seconds timeout{60};
    std::uint32_t retries = 2;
    /// A model that reasons spends this on its thoughts too.
    std::uint32_t answer_tokens = 4096;
    /// OpenAI's own models take that limit only as `max_completion_tokens`, which Ollama ignores and Mistral refuses.
    bool takes_max_completion_tokens = false;
    /// A verdict with less confidence counts as unsure.
    std::uint32_t confidence_min_thousandths = 800;
};

}  // namespace ft
