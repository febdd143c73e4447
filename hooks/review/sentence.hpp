#pragma once

#include <set>

#include "hooks/review/panel.hpp"
#include "lanes/work/request.hpp"

namespace ft {

/// What a request's landings have changed.
struct RequestDiff {
    Spender spender;
    Brief brief;
    /// Trimmed. An added line counts only if trunk still has it, and a removed one if trunk still lacks it.
    std::set<std::string, std::less<>> changed_lines;
};

[[nodiscard]] std::set<std::string, std::less<>> lines_changed_by(std::span<const Step> steps, const Oid& tree_now,
                                                                  const Objects& objects);

/// Asks each of `models` in turn whether `diff` makes the sentence true, for as long as they are unsure. It is met only
/// if every line that the model quotes is a changed one.
[[nodiscard]] Criterion judge_sentence(Criterion sentence, const RequestDiff& diff, std::span<const Model> models,
                                       Budgets& budgets, const std::function<bool()>& abandon);

}  // namespace ft
