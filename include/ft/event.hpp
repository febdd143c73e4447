#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "ft/outcome.hpp"

namespace ft {

/// Counts from 1 in each repository.
enum class IntentId : std::uint64_t { none = 0 };

[[nodiscard]] inline std::string to_string(IntentId id) {
    return std::to_string(static_cast<std::uint64_t>(id));
}

/// Counts from 1 in each repository.
enum class RequestId : std::uint64_t { none = 0 };

[[nodiscard]] inline std::string to_string(RequestId id) {
    return std::to_string(static_cast<std::uint64_t>(id));
}

/// Something that has happened in a repository. Members that do not apply to its kind are empty.
struct Event {
    enum class Kind {
        trunk_set,
        proposal_landed,
        proposal_returned,
        proposal_held,
        turn_granted,
        intent_declared,
        intent_edited,
        intent_opened,
        intent_taken,
        intent_released,
        intent_escalated,
        intent_landed,
        intent_withdrawn,
        intent_conflict,
        lease_expired,
        lease_moved,
        proposal_approved,
        trunk_paused,
        trunk_resumed,
        trunk_certified,
        trunk_red,
        trunk_bisected,
        check_flaky,
        check_lost_tests,
        upstream_adopted,
        upstream_rewritten,
        intent_attempted,
        request_made,
        request_questioned,
        request_planned,
        request_cancelled,
        candidate_entered,
        candidate_chosen,
        release_queued,
        release_ended,
        ref_moved,
        upstream_clash,
        pull_opened,
        pull_ended,
        proposal_commented,
        proposal_changes_requested,
        test_quarantined,
        request_accepted,
        request_unmet,
    };

    Kind kind = Kind::trunk_set;
    std::uint64_t id = 0;  ///< Counts from 1 in each repository, with no gaps.
    Time time;
    std::string user;  ///< Who caused it.
    std::string text;  ///< One line for people.
    ProposalId proposal = ProposalId::none;
    IntentId intent = IntentId::none;
    IntentId other = IntentId::none;  ///< The intent that `intent` conflicts with.
    std::string holder;               ///< The user that holds the lease on `intent`.
    Oid commit;
    std::optional<Code> code;
    std::vector<Path> paths;
    std::string lane;
    std::uint64_t waited_ms = 0;  ///< From the push to its landing.
    RequestId request = RequestId::none;
    std::string branch;  ///< Empty for trunk.
    std::string ref;     ///< The ref that has moved from `old` to `commit`.
    Oid old;

    static auto fields(auto& self) {
        return std::tie(self.kind, self.id, self.time, self.user, self.text, self.proposal, self.intent, self.other,
                        self.holder, self.commit, self.code, self.paths, self.lane, self.waited_ms, self.request,
                        self.branch, self.ref, self.old);
    }
};

inline constexpr auto event_names = std::to_array<std::string_view>({"trunk.set",
                                                                     "proposal.landed",
                                                                     "proposal.returned",
                                                                     "proposal.held",
                                                                     "turn.granted",
                                                                     "intent.declared",
                                                                     "intent.edited",
                                                                     "intent.opened",
                                                                     "intent.taken",
                                                                     "intent.released",
                                                                     "intent.escalated",
                                                                     "intent.landed",
                                                                     "intent.withdrawn",
                                                                     "intent.conflict",
                                                                     "lease.expired",
                                                                     "lease.moved",
                                                                     "proposal.approved",
                                                                     "trunk.paused",
                                                                     "trunk.resumed",
                                                                     "trunk.certified",
                                                                     "trunk.red",
                                                                     "trunk.bisected",
                                                                     "check.flaky",
                                                                     "check.lost-tests",
                                                                     "upstream.adopted",
                                                                     "upstream.rewritten",
                                                                     "intent.attempted",
                                                                     "request.made",
                                                                     "request.questioned",
                                                                     "request.planned",
                                                                     "request.cancelled",
                                                                     "candidate.entered",
                                                                     "candidate.chosen",
                                                                     "release.queued",
                                                                     "release.ended",
                                                                     "ref.moved",
                                                                     "upstream.clash",
                                                                     "pull.opened",
                                                                     "pull.ended",
                                                                     "proposal.commented",
                                                                     "proposal.changes-requested",
                                                                     "test.quarantined",
                                                                     "request.accepted",
                                                                     "request.unmet"});

[[nodiscard]] inline std::string_view name_of(Event::Kind kind) {
    return event_names.at(static_cast<std::size_t>(kind));
}

}  // namespace ft
