#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ft/intent.hpp"

namespace ft {

/// The parts of a spec that a call gives.
struct IntentSpecEdit {
    std::optional<std::string> title;
    std::optional<std::string> why;
    std::optional<std::vector<std::string>> paths;
    std::optional<std::uint32_t> priority;
    std::optional<std::vector<IntentId>> after;
    std::optional<std::vector<Claim>> claims;
    std::string branch;  ///< Only for a new intent. Empty for trunk.
};

/// `spec` with `edit` applied, if that is well formed and within bounds.
[[nodiscard]] Result<IntentSpec> edited(IntentSpec spec, const IntentSpecEdit& edit);

/// The paths of `spec`, each once. A pattern stands for the directory before its first `*`.
[[nodiscard]] std::vector<Path> paths_of(const IntentSpec& spec);

/// `paths` below a directory that stands for `branch`, so that leases on different branches never meet.
[[nodiscard]] std::vector<Path> on_branch(const std::string& branch, std::span<const Path> paths);

/// What a lease on `spec` holds.
[[nodiscard]] inline std::vector<Path> leased_by(const IntentSpec& spec) {
    return on_branch(spec.branch, paths_of(spec));
}

/// The intent that `text` names, or none if it is not written as an id is.
[[nodiscard]] IntentId parse_intent_id(std::string_view text);

}  // namespace ft
