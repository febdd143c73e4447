#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "ft/event.hpp"

namespace ft {

/// What an intent means to do to a part of the product that no one file stands for, such as a table or a route.
struct Claim {
    enum class Action { add, modify, remove };
    static constexpr std::array<std::string_view, 3> action_names{"add", "modify", "remove"};

    std::string resource;
    Action action = Action::modify;
    std::string shape;  ///< Empty if it gives none.

    bool operator==(const Claim&) const = default;
    static auto fields(auto& self) { return std::tie(self.resource, self.action, self.shape); }
};

/// What agents say that their work has taken.
struct Spend {
    std::uint64_t tokens = 0;
    std::uint64_t cost_micros = 0;  ///< Millionths of a dollar.

    Spend& operator+=(const Spend& more) {
        tokens += more.tokens;
        cost_micros += more.cost_micros;
        return *this;
    }
    static auto fields(auto& self) { return std::tie(self.tokens, self.cost_micros); }
};

/// One run of an agent or a planner on an intent.
struct Attempt {
    /// From `overtaken` on, the attempt counts against the intent's tries.
    enum class Ending {
        landed,
        planned,
        waiting,
        stopped,
        overtaken,
        returned,
        failed,
        timed_out,
        no_change,
        bad_plan
    };
    static constexpr auto ending_names =
        std::to_array<std::string_view>({"landed", "planned", "waiting", "stopped", "overtaken", "returned", "failed",
                                         "timed-out", "no-change", "bad-plan"});

    Ending ending = Ending::failed;
    std::string user;
    std::string model;
    std::string text;  ///< What went wrong, for the next attempt and for people.
    Spend spend;
    Time time;
    std::vector<std::string> new_files;  ///< The first `new_files_max` of the files that its commits added.

    static constexpr std::size_t new_files_max = 100;

    [[nodiscard]] bool is_failure() const { return ending >= Ending::overtaken; }
    static auto fields(auto& self) {
        return std::tie(self.ending, self.user, self.model, self.text, self.spend, self.time, self.new_files);
    }
};

/// What whoever declares an intent says about it.
struct IntentSpec {
    std::string title;
    std::string why;
    /// Files, directories or patterns with `*`, from the root.
    std::vector<std::string> paths;
    std::uint32_t priority = priority_default;
    std::vector<IntentId> after;
    std::vector<Claim> claims;
    std::string branch;  ///< Where it is to land. Empty for trunk.

    /// Only the server sets the members below.
    enum class Wait { nothing, answer, budget };
    Wait waits_for = Wait::nothing;  ///< Blocks the intent, as `after` does.
    bool shares_paths = false;       ///< A rival's lease holds nothing, so that rivals can work at once.

    static auto fields(auto& self) {
        return std::tie(self.title, self.why, self.paths, self.priority, self.after, self.claims, self.waits_for,
                        self.shares_paths, self.branch);
    }
};

/// A piece of work that someone wants done.
struct Intent {
    enum class Kind { task, repair, split, plan };
    enum class State { blocked, open, taken, landed, escalated, withdrawn };
    static constexpr std::array<std::string_view, 4> kind_names{"task", "repair", "split", "plan"};
    static constexpr std::array<std::string_view, 6> state_names{"blocked", "open",      "taken",
                                                                 "landed",  "escalated", "withdrawn"};

    IntentId id = IntentId::none;
    Kind kind = Kind::task;
    State state = State::open;
    IntentSpec spec;
    Pusher creator;
    Time created;
    Time updated;        ///< When its state or spec last changed.
    Pusher holder;       ///< While it is taken.
    std::string reason;  ///< Why it was last released, escalated or withdrawn.
    ProposalId proposal = ProposalId::none;
    Oid commit;                  ///< The last commit of the landing that closed it.
    std::vector<Event> notices;  ///< The latest events that whoever works on it should know of.
    RequestId request = RequestId::none;
    IntentId contest = IntentId::none;     ///< The first of its rivals, or itself.
    IntentId attempt_at = IntentId::none;  ///< The intent that it is one more attempt at.
    IntentId lost_to = IntentId::none;
    std::vector<std::string> last_holders;  ///< The ids of their tokens.
    std::vector<Attempt> attempts;          ///< The latest few.
    std::uint32_t failures = 0;             ///< Since it was declared or reopened.

    /// Keeps the latest few attempts, since every live intent is in memory.
    void add_attempt(Attempt attempt) {
        constexpr std::size_t kept_max = 10;
        failures += attempt.is_failure() ? 1 : 0;
        if (attempts.size() == kept_max) {
            attempts.erase(attempts.begin());
        }
        attempts.push_back(std::move(attempt));
    }

    [[nodiscard]] bool is_live() const { return state != State::landed && state != State::withdrawn; }

    static auto fields(auto& self) {
        return std::tie(self.id, self.kind, self.state, self.spec, self.creator, self.created, self.updated,
                        self.holder, self.reason, self.proposal, self.commit, self.notices, self.request, self.contest,
                        self.attempt_at, self.lost_to, self.last_holders, self.attempts, self.failures);
    }
};

[[nodiscard]] inline std::string_view name_of(Intent::State state) {
    return Intent::state_names.at(static_cast<std::size_t>(state));
}

/// An intent with what is worked out about it at the moment of asking.
struct IntentView {
    Intent intent;
    std::vector<IntentId> conflicts_with;
    std::optional<Time> lease_fades;  ///< While it is taken, if leases are on.
    bool duplicate = false;           ///< An earlier intent is given in place of a new one.
};

}  // namespace ft
