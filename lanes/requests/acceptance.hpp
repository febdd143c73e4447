#pragma once

#include "lanes/work/intent_editor.hpp"
#include "lanes/work/request.hpp"

namespace ft {

/// Trims each text, masks its secrets, and drops repeats.
[[nodiscard]] Result<std::vector<Criterion>> checked_criteria(std::vector<Criterion> typed);

/// Replaces the request's criteria. Those that are met and stay keep their results, and the others are judged anew.
[[nodiscard]] Result<void> edit_criteria(Cycle& cycle, RequestId id, std::vector<Criterion> typed);
/// A person says that the criterion with `text` is met.
[[nodiscard]] Result<void> tick_criterion(Cycle& cycle, RequestId id, const std::string& text, const std::string& user);
/// Takes the results for the open criteria of `judged`, which is the request as it was read for them. The first that
/// are unmet open a repair.
void settle_criteria(IntentEditor& intents, const Request& judged);

}  // namespace ft
