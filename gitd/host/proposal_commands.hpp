#pragma once

#include "gitd/host/repository.hpp"
#include "lanes/review/cleanups.hpp"
#include "lanes/review/comments.hpp"

/// Commands and snapshots for proposals and their review. Each blocks for the writer, unless it says otherwise.
namespace ft {

/// Validates `submission` on this thread, and hands it to the writer without waiting.
void submit_proposal(Repository& repository, Submission submission, Reply reply, Progress progress = {});
/// Returns the proposal's outcome, which is `withdrawn` unless it was decided first.
[[nodiscard]] Outcome withdraw_proposal(Repository& repository, ProposalId id, const Pusher& by);

/// A person decides on a proposal. If that holds, `lesson` is proposed in the same record; it may be null.
/// `seen` is the review's version that the person was shown, or empty.
[[nodiscard]] Result<void> rule_on_proposal(Repository& repository, ProposalId id, const Decision& made,
                                            const Reviewer& reviewer, const std::string& seen,
                                            std::unique_ptr<PreparedPush> lesson);
/// `outcome` is that of the revision that is commented on.
[[nodiscard]] Result<Comment> comment_on_proposal(Repository& repository, const Outcome& outcome,
                                                  const Comment& comment);
[[nodiscard]] Result<void> read_notices(Repository& repository, const Pusher& reader, std::uint64_t up_to);
/// `report_models_answer` and `ask_models_again` do not wait.
void report_models_answer(Repository& repository, ProposalId id, ModelsAnswer answer);
void ask_models_again(Repository& repository, ProposalId id);

/// A `pause` of none resumes landing. `seen` is the pause that `by` was shown, if the call holds only for that one.
[[nodiscard]] Result<void> set_landing_pause(Repository& repository, const std::optional<Pause>& pause,
                                             const std::optional<Pause>& seen, const std::string& by);
[[nodiscard]] Result<void> report_violations(Repository& repository, std::span<const Violations> counts);

/// Unlike the ledger, `current_outcome` also knows the proposals that wait only in memory.
[[nodiscard]] std::optional<Outcome> current_outcome(Repository& repository, ProposalId id);
/// Visits the live proposals before `before`, newest first, until `visit` returns false.
void scan_live_outcomes(Repository& repository, std::optional<ProposalId> before,
                        const std::function<bool(const Outcome&)>& visit);

/// Taken at one moment, so that `version` stands for exactly what `outcome` shows.
struct ReviewSnapshot {
    Outcome outcome;
    std::string version;
};
/// None unless the proposal is live.
[[nodiscard]] std::optional<ReviewSnapshot> review_snapshot(Repository& repository, ProposalId id);

struct LanesSnapshot {
    std::map<std::string, std::uint64_t> queued;  ///< By lane.
    std::vector<std::string> braked;
};
[[nodiscard]] LanesSnapshot lanes_snapshot(Repository& repository);

}  // namespace ft
