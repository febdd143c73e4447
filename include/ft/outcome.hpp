#pragma once

#include <array>
#include <expected>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "ft/clock.hpp"
#include "ft/error.hpp"
#include "ft/proposal.hpp"

namespace ft {

enum class Status { landed, returned, queued, held };

/// What the pusher should do about a refusal.
enum class Next { redo, retry, wait, fix };

/// Why a push is refused. Where several of the first three apply, the earliest is reported.
enum class Code {
    same_edit,
    conflict,
    stale_read,
    already_landed,
    empty,
    unrelated,
    bad_option,
    invalid_object,
    too_large,
    forbidden,
    trunk_protected,
    busy,
    rule,
    held,
    withdrawn,
    rejected,
    check_failed,
    upstream,
    candidate,
};

inline constexpr auto code_names = std::to_array<std::string_view>(
    {"same-edit", "conflict", "stale-read", "already-landed", "empty", "unrelated", "bad-option", "invalid-object",
     "too-large", "forbidden", "trunk-protected", "busy", "rule", "held", "withdrawn", "rejected", "check-failed",
     "upstream", "candidate"});

inline constexpr std::array<std::string_view, 4> status_names{"landed", "returned", "queued", "held"};

[[nodiscard]] inline std::string_view name_of(Status status) {
    return status_names.at(static_cast<std::size_t>(status));
}

[[nodiscard]] inline std::string_view name_of(Next next) {
    constexpr std::array<std::string_view, 4> names{"redo", "retry", "wait", "fix"};
    return names.at(static_cast<std::size_t>(next));
}

[[nodiscard]] inline std::string_view name_of(Code code) {
    return code_names.at(static_cast<std::size_t>(code));
}

/// The trunk commit that last moved a path.
struct LastChange {
    Oid commit;
    std::string subject;
    std::string user;
    Time time;
    std::string diff;  ///< Of that path alone, clipped.

    static auto fields(auto& self) { return std::tie(self.commit, self.subject, self.user, self.time, self.diff); }
};

/// Why one path stands in a change's way.
struct PathProblem {
    Code code = Code::conflict;
    Path path;
    std::string reason;  ///< Completes a sentence that starts with the path.
    std::string quote;   ///< The hunks that collide, clipped.
    std::optional<LastChange> moved_by;
    std::string symbol;  ///< The name in the file that the problem is about, if it is about one.

    static auto fields(auto& self) {
        return std::tie(self.code, self.path, self.reason, self.quote, self.moved_by, self.symbol);
    }
};

/// Why a push is not on trunk.
struct Refusal {
    Code code = Code::busy;
    std::string message;
    std::string hint;
    Next next = Next::fix;
    std::vector<PathProblem> paths;
    std::uint32_t retry_after_seconds = 0;
    std::uint32_t turn_seconds = 0;  ///< For this long, nobody else may write what the work reads or writes.
    std::uint64_t run = 0;           ///< The run of the check that failed.
    std::string log;                 ///< The end of that run's log.

    [[nodiscard]] static Refusal of(Code code, std::string message, std::string hint) {
        const Next next = code <= Code::stale_read                        ? Next::redo
                          : code == Code::busy                            ? Next::retry
                          : code == Code::held || code == Code::candidate ? Next::wait
                                                                          : Next::fix;
        return {code, std::move(message), std::move(hint), next, {}, code == Code::busy ? 1U : 0U};
    }

    static auto fields(auto& self) {
        return std::tie(self.code, self.message, self.hint, self.next, self.paths, self.retry_after_seconds,
                        self.turn_seconds, self.run, self.log);
    }
};

template <typename Value>
using Refusable = std::expected<Value, Refusal>;

[[nodiscard]] inline std::unexpected<Refusal> refuse(Code code, std::string message, std::string hint) {
    return std::unexpected(Refusal::of(code, std::move(message), std::move(hint)));
}

struct LandedCommit {
    Oid from;
    Oid to;

    static auto fields(auto& self) { return std::tie(self.from, self.to); }
};

/// Where a proposal stands.
struct Outcome {
    Status status = Status::returned;
    ProposalId proposal = ProposalId::none;  ///< None for a push that was refused before it became a proposal.
    Oid trunk;                               ///< Trunk when this was decided.
    Oid head;
    Pusher pusher;
    std::string topic;
    Time time;
    std::vector<LandedCommit> commits;
    std::optional<Refusal> refusal;
    std::vector<std::string> remarks;  ///< Worth telling the pusher, whatever the status.
    Review review;
    std::string subject;                    ///< Of its head, once it has been held.
    std::string branch;                     ///< Empty for trunk.
    std::string intent;                     ///< As its push named it, once it has been held.
    std::uint32_t commit_count = 0;         ///< Likewise.
    ProposalId follows = ProposalId::none;  ///< Likewise: the proposal that it builds on.

    [[nodiscard]] bool landed() const { return status == Status::landed; }
    /// The first revision, which names the conversation of them all.
    [[nodiscard]] ProposalId thread() const { return review.earlier.empty() ? proposal : review.earlier.front(); }

    static auto fields(auto& self) {
        return std::tie(self.status, self.proposal, self.trunk, self.head, self.pusher, self.topic, self.time,
                        self.commits, self.refusal, self.remarks, self.review, self.subject, self.branch, self.intent,
                        self.commit_count, self.follows);
    }
};

/// Gets a push's outcome, once, when that is durable.
using Reply = std::function<void(const Outcome&)>;

/// Gets a line on why a push is still waiting.
using Progress = std::function<void(std::string_view)>;

}  // namespace ft
