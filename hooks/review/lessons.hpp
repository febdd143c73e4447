#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ft/proposal.hpp"

/// Rules that are learned from rejections.
namespace ft {

struct Lesson {
    std::vector<std::string> paths;
    std::string forbid;
};

/// A rule against the line of `steps` that is likeliest to be what was wrong: one that a concern quotes, or else the
/// first new one in a file that a concern names. It never spells out a secret.
[[nodiscard]] std::optional<Lesson> suggest_lesson(std::span<const Step> steps, std::span<const Concern> concerns,
                                                   const Objects& objects);

/// The text of a file for `.fasttrunk/rules/`. Fails for a rule that could only be a mistake.
[[nodiscard]] Result<std::string> rule_file(const Lesson& lesson, const std::string& id, const Decision& rejection);

}  // namespace ft
