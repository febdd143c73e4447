#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ft/check.hpp"
#include "ft/outcome.hpp"

namespace ft {

inline constexpr std::string_view policy_directory = ".fasttrunk";

/// Any letter case counts, because on some file systems each spelling is the same directory.
[[nodiscard]] inline bool is_policy_path(const Path& path) {
    return equal_ignoring_case(path.first_name(), policy_directory);
}

[[nodiscard]] inline bool changes_policy(const Step& step) {
    return std::ranges::any_of(step.changes, is_policy_path, &Change::path);
}

/// Where GitHub looks for the file, in its order.
inline constexpr std::array<std::string_view, 3> code_owners_paths{".github/CODEOWNERS", "CODEOWNERS",
                                                                   "docs/CODEOWNERS"};

[[nodiscard]] inline bool changes_code_owners(const Step& step) {
    return std::ranges::any_of(step.changes, [](const Change& change) {
        return std::ranges::count(code_owners_paths, change.path.str()) > 0;
    });
}

/// The policy's settings for leases and turns.
struct LeaseRules {
    static constexpr std::chrono::seconds silence_default{210};

    /// How long a holder may be silent before its lease stops blocking. Zero turns leases off.
    std::chrono::seconds silence = silence_default;
    bool turns = true;
    std::chrono::seconds turn_max{120};

    bool operator==(const LeaseRules&) const = default;
};

/// A trunk commit that a later change could undo.
struct PastLanding {
    static constexpr std::chrono::days recent_for{7};

    Oid commit;
    Pusher pusher;
    std::string intent;
    Time time;

    static auto fields(auto& self) { return std::tie(self.commit, self.pusher, self.intent, self.time); }
};

class LineDiffs;

/// A change that is to be screened.
struct Candidate {
    std::span<const Step> steps;
    const Pusher* pusher;
    const Objects* objects;
    LineDiffs* diffs;
    /// An admin had the server make the change, so it only has to leave a policy that can be read.
    bool is_ordered = false;
    /// The recent landings on a path that were for other intents. May be null.
    std::function<std::vector<PastLanding>(const Path&)> others_landings;
};

/// What a policy makes of a change that breaks none of its rules.
struct Screening {
    std::vector<Concern> concerns;
    std::vector<std::string> remarks;  ///< For the pusher.
    std::string proved_by;             ///< The rule whose replacement is all that the change does, if any.
    bool watch_for_undoing = false;    ///< Its landing is to be among the `others_landings` of later changes.
};

/// What a policy says of two different insertions at one spot of a file.
enum class Insertions { conflict, both_kept_in_plain_list, both_kept };

/// How much of a file a captured read of it relies on.
enum class ReadsBy { file, symbol };

/// The policy of one version of trunk. Safe to call from any thread.
class Policy {
public:
    virtual ~Policy() = default;

    [[nodiscard]] virtual std::string lane_of(const Path& path) const = 0;

    [[nodiscard]] virtual Insertions insertions_in(const Path& path) const = 0;

    [[nodiscard]] virtual ReadsBy reads_by() const { return ReadsBy::file; }

    /// Whether a command makes the file, so that it is never merged.
    [[nodiscard]] virtual bool is_generated(const Path& /*path*/) const { return false; }

    /// In the order in which they run.
    [[nodiscard]] virtual std::span<const Generator> generators() const { return {}; }

    [[nodiscard]] virtual LeaseRules leases() const = 0;

    [[nodiscard]] virtual std::span<const Check> checks() const = 0;
    [[nodiscard]] virtual RedRules on_red() const = 0;
    /// How many runs each queue of the gate may have under way. 0 stands for as many as there are runners.
    [[nodiscard]] virtual std::size_t gate_runs_max() const { return 0; }
    /// Whether an admin may approve a change of their own user.
    [[nodiscard]] virtual bool allows_self_approval() const { return true; }
    /// False for a broken policy, which says nothing of what is protected.
    [[nodiscard]] virtual bool is_readable() const { return true; }
    /// `name` is a short name, such as `release/1`.
    [[nodiscard]] virtual bool protects_branch(const std::string& /*name*/) const { return false; }
    [[nodiscard]] virtual bool protects_tag(const std::string& /*name*/) const { return false; }

    /// Refuses a change that breaks a rule, and otherwise lists its concerns.
    [[nodiscard]] virtual Refusable<Screening> examine(const Candidate& candidate) const = 0;
};

/// What the writer asks of the layers above it before a change may land. Safe to call from any thread.
class Screen {
public:
    virtual ~Screen() = default;

    /// The policy in force on a trunk whose root is `tree`. It is the same object for as long as the policy is the
    /// same.
    [[nodiscard]] virtual std::shared_ptr<const Policy> policy_at(const Oid& tree, const Objects& objects) const = 0;

    /// False once the pusher's token or key has been revoked.
    [[nodiscard]] virtual bool still_allowed(const Pusher& pusher) const = 0;

    /// Whether anyone answers the writer's questions for models.
    [[nodiscard]] virtual bool has_models() const = 0;
};

}  // namespace ft
