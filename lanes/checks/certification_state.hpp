#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ft/check.hpp"
#include "ft/event.hpp"

namespace ft {

/// The heights of the commits that one proposal landed as.
struct HeightRange {
    std::uint64_t first = 0;
    std::uint64_t last = 0;

    static auto fields(auto& self) { return std::tie(self.first, self.last); }
};

/// What trunk's change from one height to another did to some paths, to be made on an earlier tree too.
struct Patch {
    std::uint64_t from = 0;
    std::uint64_t to = 0;
    std::vector<Path> paths;  ///< None stands for all.

    static auto fields(auto& self) { return std::tie(self.from, self.to, self.paths); }
};

/// A failure of the broken check on what was then trunk's tip.
struct TipFailure {
    Run run;
    std::uint64_t height = 0;

    static auto fields(auto& self) { return std::tie(self.run, self.height); }
};

/// What is known about a red trunk.
struct Breakage {
    Run failure;  ///< On the earliest commit that is known to fail.
    /// Heights of trunk: the check fails at `bad`, and the first commit that fails it is above `good`.
    std::uint64_t good = 0;
    std::uint64_t bad = 0;
    bool good_is_known = false;  ///< If false, the check has never passed, and `good` is where it came in.
    bool is_bisected = false;
    Oid first_bad;
    std::vector<Oid> culprits;  ///< The likeliest first.
    IntentId repair = IntentId::none;
    std::optional<HeightRange> guilty;  ///< The proposal that holds the first bad commit.
    /// Earlier causes that were reverted, in an older form. They become `mends` when they are loaded.
    std::vector<HeightRange> undone;
    bool is_doubtful = false;  ///< A result of the bisect may have had another cause, so nothing is reverted for it.
    /// What has mended earlier causes while trunk stayed red. The bisect makes these on the trees that it tests.
    std::vector<Patch> mends;
    /// If there are any, the bisect looks for the failure of one of these tests, and passes over that of others.
    std::vector<std::uint64_t> sought_tests;
    /// The newest failure of which `first_bad` is known to be still a cause.
    RunId explained_run = RunId::none;
    std::uint64_t explained_height = 0;
    std::optional<TipFailure> unexplained;  ///< A newer failure, whose cause is being looked for.
    std::optional<Run> newer_failure;       ///< Set once a part of `failure` is out of date.
    std::optional<TipFailure> repeated;     ///< The earliest failure that has come twice.

    /// What the status, the page and the repair intent show.
    [[nodiscard]] const Run& shown_failure() const { return newer_failure ? *newer_failure : failure; }

    static auto fields(auto& self) {
        return std::tie(self.failure, self.good, self.bad, self.good_is_known, self.is_bisected, self.first_bad,
                        self.culprits, self.repair, self.guilty, self.undone, self.is_doubtful, self.mends,
                        self.sought_tests, self.explained_run, self.explained_height, self.unexplained,
                        self.newer_failure, self.repeated);
    }
};

/// The testing of one trunk commit by every check.
struct Round {
    Oid commit;
    std::uint64_t height = 0;
    std::vector<Check> checks;
    std::vector<Run> runs;  ///< The runs that have ended, and the earlier passes that hold for `commit`.

    static auto fields(auto& self) { return std::tie(self.commit, self.height, self.checks, self.runs); }
};

/// Where the certification of one repository's trunk stands. All of it outlasts a restart.
struct CertificationState {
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
    std::optional<Round> round;  ///< The round under way.
    Round last;                  ///< The last round that came to a verdict.
    std::vector<Pass> passes;
    std::vector<Run> certifying;  ///< The runs that moved `certified` last.
    std::optional<Breakage> breakage;
    std::string lost_tests;  ///< Why `last` passed and is not certified.
    bool unused = false;     ///< Keeps the place of a field in stored rows.
    std::string problem;     ///< Why checks cannot be run at present.

    static auto fields(auto& self) {
        return std::tie(self.epoch, self.health, self.round, self.last, self.passes, self.certifying, self.breakage,
                        self.lost_tests, self.problem, self.unused);
    }
};

}  // namespace ft
