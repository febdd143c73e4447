#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ft/screen.hpp"
#include "lanes/merge/glob.hpp"
#include "notes/git/tree.hpp"

namespace ft {

/// What the files in `.fasttrunk` say.
struct PolicySettings {
    struct Lane {
        std::string name;
        GlobList paths;
    };

    std::vector<Lane> lanes;  ///< In the file's order: the first that covers a path has it.
    bool keep_both_insertions = true;
    LeaseRules leases;
    /// Settings that are well formed, but that this version does not act on.
    std::set<std::string> unenforced;
};

/// Reads `text` as `.fasttrunk/policy.toml`. An error names the line and the key.
[[nodiscard]] Result<PolicySettings> parse_policy(std::string_view text);

/// Reads the policy and the rules from `directory`, which is what a tree holds at `.fasttrunk`.
[[nodiscard]] Result<PolicySettings> read_policy(Trees& trees, const Entry& directory);

}  // namespace ft
