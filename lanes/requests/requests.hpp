#pragma once

#include <string>
#include <vector>

#include "lanes/work/intent_editor.hpp"
#include "lanes/work/request.hpp"

/// How a request is made, planned, answered and cancelled.
namespace ft {

/// The text and all exchanges must fit in the plan's why.
inline constexpr std::size_t request_bytes_max = 6'000;

/// What a planner answers: tasks or questions.
struct Plan {
    struct Task {
        std::string key;
        IntentSpecEdit spec;
        std::vector<std::string> after;  ///< The keys of other tasks.
    };

    std::vector<Task> tasks;
    std::vector<std::string> questions;
    std::vector<Criterion> criteria;
};

[[nodiscard]] Result<RequestId> make_request(IntentEditor& intents, const std::string& text, const Pusher& by);
/// Takes a plan from the holder of a `plan` intent. An error says what the planner has to correct, and changes nothing.
[[nodiscard]] Result<RequestId> take_plan(IntentEditor& intents, IntentId id, const Plan& plan, const Pusher& by);
/// `round` counts from 1, and says which questions the person was shown.
[[nodiscard]] Result<void> answer_request(IntentEditor& intents, RequestId id, std::uint64_t round,
                                          const std::string& text);
/// Withdraws the request's live intents. What has landed stays.
[[nodiscard]] Result<void> cancel_request(IntentEditor& intents, RequestId id, const std::string& reason,
                                          const Pusher& by);

}  // namespace ft
