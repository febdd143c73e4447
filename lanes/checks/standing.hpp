#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ft/check.hpp"
#include "ft/event.hpp"

namespace ft {

/// The heights of the commits that one proposal landed as.
struct Stretch {
    std::uint64_t first = 0;
    std::uint64_t last = 0;

    static auto fields(auto& self) { return std::tie(self.first, self.last); }
};

/// What is known about a red trunk.
struct Breakage {
    Run failure;  ///< On the earliest commit that is known to fail.
    /// Heights of trunk: the check fails at `bad`, and the first commit that fails it is above `good`.
    std::uint64_t good = 0;
    std::uint64_t bad = 0;
    bool good_is_known = false;  ///< Otherwise the check has never passed, and `good` is where it came in.
    bool is_bisected = false;
    Oid first_bad;
    std::vector<Oid> culprits;  ///< The likeliest first.
    IntentId repair = IntentId::none;
    std::optional<Stretch> guilty;  ///< The proposal that holds the first bad commit.
    /// Earlier causes that were reverted while trunk stayed red. The bisect takes them out of what it tests.
    std::vector<Stretch> undone;
    bool is_doubtful = false;  ///< One of those could not be taken out of a tree that was tested.

    static auto fields(auto& self) {
        return std::tie(self.failure, self.good, self.bad, self.good_is_known, self.is_bisected, self.first_bad,
                        self.culprits, self.repair, self.guilty, self.undone, self.is_doubtful);
    }
};

/// The testing of one trunk commit by every check.
struct Round {
    Oid commit;
    std::uint64_t height = 0;
    std::vector<Check> checks;
    std::vector<Run> runs;  ///< Those that have ended, and the earlier passes that stand for it.

    static auto fields(auto& self) { return std::tie(self.commit, self.height, self.checks, self.runs); }
};

/// Where the certification of one repository's trunk stands. All of it outlasts a restart.
struct Standing {
    enum class Health { unknown, green, red };
    static constexpr std::array<std::string_view, 3> health_names{"unknown", "green", "red"};

    /// The latest commit at which a check is known to pass.
    struct Pass {
        Run run;
        std::uint64_t height = 0;

        static auto fields(auto& self) { return std::tie(self.run, self.height); }
    };

    std::uint64_t epoch = 0;
    Health health = Health::unknown;
    std::optional<Round> round;  ///< Under way.
    Round last;                  ///< The last that came to a verdict.
    std::vector<Pass> passes;
    std::vector<Run> certifying;  ///< The runs that moved `certified` last.
    std::optional<Breakage> breakage;
    std::string lost_tests;     ///< Why `last` passed and is not certified.
    bool loss_is_open = false;  ///< Tests have been lost since `certified` moved, and nobody has agreed.
    std::string problem;        ///< Why checks cannot be run at present.

    static auto fields(auto& self) {
        return std::tie(self.epoch, self.health, self.round, self.last, self.passes, self.certifying, self.breakage,
                        self.lost_tests, self.problem, self.loss_is_open);
    }
};

}  // namespace ft
