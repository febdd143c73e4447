#pragma once

#include <cstdint>
#include <string>

namespace ft {

/// Counts from 1 in each repository.
enum class ProposalId : std::uint64_t { none = 0 };

[[nodiscard]] inline std::string to_string(ProposalId id) {
    return std::to_string(static_cast<std::uint64_t>(id));
}

}  // namespace ft
