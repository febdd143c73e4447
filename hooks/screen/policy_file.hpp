#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ft/screen.hpp"
#include "hooks/screen/danger/danger.hpp"
#include "hooks/screen/protected_keys.hpp"
#include "hooks/screen/ref_patterns.hpp"
#include "hooks/screen/rules.hpp"
#include "lanes/generate/generator_scope.hpp"
#include "notes/git/tree.hpp"

namespace ft {

inline constexpr std::string_view policy_path = ".fasttrunk/policy.toml";

/// How `git ft work` prepares each worktree.
struct WorkSetup {
    std::string command;
    std::vector<std::string> files;  ///< What its result depends on. None stands for the whole tree.
    std::chrono::seconds timeout{};
    std::vector<std::pair<std::string, std::string>> variables;  ///< For the command and for the agents.
};

/// What the files in `.fasttrunk` say.
struct PolicySettings {
    struct Lane {
        std::string name;
        GlobList paths;
    };

    std::vector<Lane> lanes;  ///< In the file's order: the first that covers a path has it.
    Insertions insertions = Insertions::both_kept_in_plain_list;
    GlobList plain_lists;  ///< Beyond those that are known by their names or attributes.
    ReadsBy reads_by = ReadsBy::file;
    std::vector<Generator> generators;
    std::vector<GeneratorScope> generator_scopes;  ///< One for each generator.
    LeaseRules leases;
    std::vector<Rule> rules;
    GlobList protect;
    GlobList protect_folded;  ///< The same in lower case.
    std::vector<ProtectedKeys> protected_keys;
    bool owners = false;
    bool self_approval = true;
    bool danger = false;
    std::vector<Asked> asked;  ///< For each of `danger_checks`, if `danger` is set.
    std::vector<Check> checks;
    RedRules on_red;
    std::size_t gate_runs_max = 0;
    std::optional<Check> preview;  ///< Has only `serve` and the set-up.
    WorkSetup work;
    RefPatterns protected_branches;
    RefPatterns protected_tags;
    std::vector<std::string> remarks;  ///< On what is well formed, but is unlikely to be what was meant.

    /// In any letter case, because on some file systems each spelling is the same file.
    [[nodiscard]] bool protects(const Path& path) const;
    [[nodiscard]] bool asks_about(std::string_view danger_check) const;
};

/// Reads `text` as a policy file. An error names `path`, the line and the key.
[[nodiscard]] Result<PolicySettings> parse_policy(std::string_view text, std::string_view path = policy_path);

/// `text` as a TOML string.
[[nodiscard]] std::string toml_text(std::string_view text);

/// Reads the policy and the rules from `directory`, which is what a tree holds at `.fasttrunk`.
[[nodiscard]] Result<PolicySettings> read_policy(Trees& trees, const Entry& directory);

}  // namespace ft
