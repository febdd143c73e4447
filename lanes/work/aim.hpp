#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ft/intent.hpp"

namespace ft {

/// The parts of an aim that a call gives.
struct AimEdit {
    std::optional<std::string> title;
    std::optional<std::string> why;
    std::optional<std::vector<std::string>> paths;
    std::optional<std::uint32_t> priority;
    std::optional<std::vector<IntentId>> after;
    std::optional<std::vector<Claim>> claims;
};

/// `aim` with `edit` applied, if that is well formed and within bounds.
[[nodiscard]] Result<Aim> edited(Aim aim, const AimEdit& edit);

/// What a lease on `aim` holds, each path once. A pattern stands for the directory before its first `*`.
[[nodiscard]] std::vector<Path> paths_of(const Aim& aim);

/// The intent that `text` names, or none if it is not written as an id is.
[[nodiscard]] IntentId parse_intent_id(std::string_view text);

}  // namespace ft
