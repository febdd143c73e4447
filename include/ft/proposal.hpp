#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "ft/clock.hpp"
#include "ft/objects.hpp"
#include "ft/proposal_id.hpp"
#include "ft/pusher.hpp"
#include "ft/read.hpp"
#include "ft/review.hpp"

namespace ft {

inline constexpr std::uint32_t priority_default = 5;
inline constexpr std::uint32_t priority_max = 10;

/// What the push options ask for.
struct Options {
    std::vector<Read> reads;
    bool observed = false;  ///< A tool captured the reads, rather than the author declaring them.
    bool merge = true;
    bool squash = false;
    bool reland = false;
    bool wait = true;
    bool json = false;
    std::uint32_t priority = priority_default;
    std::string intent;
    std::string why;
    std::string model;
    /// Those of `reads` that a tool captured and nobody declared, in order. They are judged by their meaning.
    std::vector<Read> captured;
    Oid backport;          ///< The commit of another branch that the change repeats.
    std::string reviewer;  ///< Who is asked to review it, if anyone: a user, or `any_colleague`.

    static auto fields(auto& self) {
        return std::tie(self.reads, self.observed, self.merge, self.squash, self.reland, self.wait, self.json,
                        self.priority, self.intent, self.why, self.model, self.captured, self.backport, self.reviewer);
    }
};

/// Why the server made a commit itself: an admin has reverted a landing, or given a rule with a rejection.
struct Order {
    Decision decision;
    ProposalId about = ProposalId::none;  ///< The proposal that is reverted, or was rejected.
    Oid reverts;                          ///< None for a rule.
    std::string reopens;                  ///< The intent that the reverted landing named.

    static auto fields(auto& self) { return std::tie(self.decision, self.about, self.reverts, self.reopens); }
};

/// When a push came to the cluster. Events order pushes whatever the clocks say, so the time only breaks a tie.
struct PushOrder {
    std::uint64_t last_event = 0;
    Time time;  ///< By the leader's clock.

    auto operator<=>(const PushOrder&) const = default;
    static auto fields(auto& self) { return std::tie(self.last_event, self.time); }
};

/// A push to a proposal ref whose options and objects have passed their checks.
struct Submission {
    Pusher pusher;
    Oid head;
    std::string topic;
    Options options;
    Time arrived;
    /// When the oldest kept original that `head` builds on was received; `arrived` if it builds on none.
    Time kept_since;
    /// What `head` reaches that is neither in the repository nor kept. Still in quarantine.
    std::vector<NewObject> objects;
    std::optional<Order> order;
    std::string branch;  ///< Empty for trunk.
    /// For a push that a node has delayed or is resending: when it came. It is not stored.
    std::optional<PushOrder> delayed_from;

    static auto fields(auto& self) {
        return std::tie(self.pusher, self.head, self.topic, self.options, self.arrived, self.kept_since, self.objects,
                        self.order, self.branch);
    }
};

/// What is to become one trunk commit: a pushed commit, or several squashed.
struct Step {
    Oid original;  ///< The pushed commit, or the last of several.
    Oid tree_before;
    Oid tree_after;
    std::vector<Change> changes;
    std::vector<Read> reads;  ///< From trailers.
    std::vector<Oid> folded;  ///< If pushed commits land as one: all of them, with `original`.
    bool is_squash = false;   ///< The pusher asked for that, and so for one of their messages only.
};

/// A submission measured against its base.
struct Proposal {
    Oid base;
    Oid base_tree;
    std::vector<Oid> commits;  ///< Every pushed commit after the base, the head last.
    std::vector<Step> steps;
    std::vector<Read> reads;  ///< From the options and from every step.
    /// If it holds a merge: all that its lines stand on, whether on trunk or landed as copies.
    std::vector<Oid> merged_ancestors;
    /// Those of `reads` that a tool captured and that no option or trailer declares, in order.
    std::vector<Read> captured;
};

}  // namespace ft
