#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ft/check.hpp"
#include "notes/keys.hpp"

namespace ft {

inline constexpr std::string_view check_notes_ref = "refs/notes/firetrident-checks";
inline constexpr std::string_view certified_ref = "refs/heads/certified";

/// What the checks made of one trunk commit; docs/reference/lineage.md gives its format.
struct CheckNote {
    struct Result {
        std::string check;
        std::string run;
        std::string status;
        Oid tree;  ///< The one that was tested. It may differ from the commit's outside the check's paths.
        std::uint64_t ms = 0;
        std::optional<TestCounts> tests;
        std::string log_digest;
    };

    std::string repository;
    Oid commit;
    std::int64_t unix_seconds = 0;
    bool green = false;
    bool certified = false;
    std::string accepted_by;  ///< The person who agreed to a loss of tests.
    std::vector<Result> results;
};

[[nodiscard]] CheckNote::Result noted(const Run& run);

[[nodiscard]] std::string seal_check_note(const CheckNote& note, const Signer& signer);

/// Reads the note that is filed for `commit`. Fails unless it is of that commit and, if there are `keys`, one signed
/// it.
[[nodiscard]] Result<CheckNote> open_check_note(std::string_view bytes, const Oid& commit,
                                                const std::optional<std::vector<PublishedKey>>& keys);

/// Where `branch`, which is empty for trunk, has its certified commit.
[[nodiscard]] inline std::string certified_ref_of(const std::string& branch) {
    return std::string(certified_ref) + (branch.empty() ? "" : '-' + branch);
}

}  // namespace ft
