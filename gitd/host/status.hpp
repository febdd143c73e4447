#pragma once

#include <future>

#include "ft/intent.hpp"
#include "gitd/host/repository.hpp"

namespace ft {

/// Where the certification of trunk stands. An id of none, or an empty text, means that it does not apply.
struct CheckStatus {
    Oid certified;
    std::string_view health;
    Oid tested;   ///< The last commit whose checks came to a verdict.
    Oid testing;  ///< The commit whose checks are running.
    RunId failed_run = RunId::none;
    std::optional<std::uint64_t> bisecting;  ///< How many commits are still suspects.
    Oid first_bad;
    std::vector<Oid> culprits;
    IntentId repair = IntentId::none;
    std::vector<std::string> braked;
    std::string lost_tests;
    std::string problem;
};

struct UpstreamStatus {
    UpstreamSettings settings;
    std::optional<Time> seen;
    std::optional<Time> pushed;
    Oid unsettled;                    ///< The tip of the cycle that is on its way there.
    bool is_pushing = false;          ///< There is such a cycle, and its push is not in doubt.
    std::vector<std::string> behind;  ///< The refs that follow trunk, and that the upstream has yet to get.
    std::optional<Error> problem;
    std::optional<Error> follow_problem;
};

/// Landings have stopped until an admin accepts `tip` as trunk, or moves trunk back.
struct Halt {
    std::string reason;
    Oid tip;
};

/// A repository between two cycles.
struct RepositoryStatus {
    Head head;
    std::uint64_t queued = 0;
    std::uint64_t held = 0;
    std::uint64_t uncertified = 0;  ///< Commits.
    std::map<Intent::State, std::uint64_t> live_intents;
    std::uint64_t intents_over_budget = 0;
    CheckStatus checks;
    std::optional<UpstreamStatus> upstream;
    std::optional<Halt> halt;
    bool is_stalled = false;
};

/// The answer comes when the writer is next between cycles.
/// It is of trunk, unless `branch` is protected. Counts of proposals and intents are of all branches.
[[nodiscard]] std::future<RepositoryStatus> request_status(Repository& repository, std::string branch = {});

}  // namespace ft
