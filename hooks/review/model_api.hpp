#pragma once

#include <optional>
#include <string>

#include "ft/review.hpp"
#include "hooks/http_client/client.hpp"
#include "hooks/review/model.hpp"

/// What is said to a model and what is made of its answer, in the Anthropic Messages API and in OpenAI's chat
/// completions. Nothing here touches the network.
namespace ft {

/// All that a model is told about one change. Its instructions go apart from this.
[[nodiscard]] std::string question_for(const Shown& question, std::string_view intent, std::string_view brief);

/// Marks `data` off from the instructions.
[[nodiscard]] std::string as_data(std::string_view data);
[[nodiscard]] std::string_view review_instructions();

[[nodiscard]] http_client::Request request_for(const Model& model, std::string_view instructions,
                                               const std::string& question);

struct ModelVerdict {
    enum class Kind { approve, reject, unsure };

    Kind kind = Kind::unsure;
    std::uint32_t confidence_thousandths = 0;
    std::string reason;
    std::vector<std::string> quotes;  ///< Only where the instructions ask for them.
};

struct ModelReply {
    Result<ModelVerdict> verdict;
    /// None if the reply does not say.
    std::optional<std::uint64_t> input_tokens;
    std::optional<std::uint64_t> output_tokens;
    bool may_retry = false;
    std::optional<std::chrono::milliseconds> retry_after;
    bool wants_other_limit_field = false;  ///< The server does not take the answer's limit under that name.
};

[[nodiscard]] ModelReply read_reply(const Model& model, std::string_view question,
                                    const http_client::Response& response);

}  // namespace ft
