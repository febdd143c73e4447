#include "gitd/host/proposal_commands.hpp"

#include <fmt/core.h>

#include "gitd/host/large_files.hpp"
#include "gitd/host/writer_queue.hpp"
#include "lanes/land/protected_branches.hpp"
#include "lanes/ledger/notices.hpp"
#include "lanes/review/clearance.hpp"
#include "notes/excerpt.hpp"
#include "notes/secrets.hpp"

namespace ft {
namespace {

Refusable<void> check_reviewer(const Submission& submission, const Repository& repository) {
    const std::string& name = submission.options.reviewer;
    const auto person = name.empty() || name == any_colleague ? std::nullopt : repository.find_person(name);
    if (name.empty() || name == any_colleague || (person && person->name != submission.pusher.user)) {
        return {};
    }
    return refuse(Code::bad_option,
                  fmt::format("review={}: {}", masked_excerpt(name, 100),
                              person ? "that is your own user" : "no member of this repository has that name"),
                  "name a colleague, or give -o review alone for any");
}

}  // namespace

void submit_proposal(Repository& repository, Submission submission, Reply reply, Progress progress) {
    const std::string branch = submission.branch;
    const auto ledger = repository.ledger_of(branch);
    const Outcome unjudged{.trunk = ledger ? ledger->head.tip : Oid{},
                           .head = submission.head,
                           .pusher = submission.pusher,
                           .time = submission.arrived,
                           .branch = branch};
    auto reviewable = check_reviewer(submission, repository);
    Refusable<std::unique_ptr<PreparedPush>> push =
        !reviewable      ? pass_on(reviewable)
        : !ledger        ? std::unexpected(takes_no_proposals(branch, repository.settings().trunk))
        : branch.empty() ? prepare(std::move(submission), repository.context(), ledger->head)
                         : prepare(std::move(submission), repository.context().for_branch(), ledger->head);
    if (auto sound = push && (*push)->proposal ? check_pointers(**push, *ledger, repository) : Refusable<void>{};
        !sound) {
        push = pass_on(sound);
    }
    std::vector<LargeFile> absent =
        push && (*push)->proposal ? find_absent_files(**push, *ledger, repository) : std::vector<LargeFile>{};
    const bool asks_upstream = !absent.empty();
    Task hand_over = [repository = repository.shared_from_this(), outcome = unjudged, push = std::move(push),
                      absent = std::move(absent), reply = std::move(reply), progress = std::move(progress)]() mutable {
        Refusable<void> allowed = push ? Refusable<void>{} : pass_on(push);
        if (!absent.empty() && !repository->attempt("LFS objects could not be looked for",
                                                    [&] { allowed = check_upstream_has(absent, *repository); })) {
            allowed = refuse(Code::busy, "the server failed while it looked for LFS objects", "push again");
        }
        if (allowed) {
            repository->writer_queue().post_push(std::move(*push), std::move(reply), std::move(progress));
        } else {
            outcome.refusal = std::move(allowed.error());
            reply(outcome);
        }
    };
    asks_upstream ? repository.continue_off_writer(std::move(hand_over)) : hand_over();
}

Outcome withdraw_proposal(Repository& repository, ProposalId id, const Pusher& by) {
    const auto decided = std::make_shared<std::promise<Outcome>>();
    auto result = decided->get_future();
    repository.writer_queue().post([&, decided](Writer& writer) {
        writer.withdraw(id, by, [decided](const Outcome& outcome) { decided->set_value(outcome); });
    });
    return result.get();
}

Result<void> rule_on_proposal(Repository& repository, ProposalId id, const Decision& made, const Reviewer& reviewer,
                              const std::string& seen, std::unique_ptr<PreparedPush> lesson) {
    WriterQueue& queue = repository.writer_queue();
    auto ruled = queue.commit(
        [&](Cycle& cycle, Branch& branch) {
            return branch.review.rule(
                cycle, {id, made, seen, cycle.start().is_trunk() ? std::move(lesson) : nullptr, reviewer});
        },
        WriterQueue::on(id));
    if (!ruled || !lesson) {
        return ruled;
    }
    // A rule lands on trunk, whose cycles are not the rejected proposal's.
    return queue.commit([&](Cycle& cycle, Branch& branch) {
        branch.admission.admit_unattended(cycle, std::move(lesson));
        return Result<void>{};
    });
}

Result<Comment> comment_on_proposal(Repository& repository, const Outcome& outcome, const Comment& comment) {
    return repository.writer_queue().commit(
        [&](Cycle& cycle, Branch& /*branch*/) { return add_comment(cycle, outcome, comment); });
}

Result<void> read_notices(Repository& repository, const Pusher& reader, std::uint64_t up_to) {
    return repository.writer_queue().commit([&](Cycle& cycle, Branch& /*branch*/) {
        mark_notices_read(cycle.ledger(), reader, up_to, cycle.time());
        return Result<void>{};
    });
}

void report_models_answer(Repository& repository, ProposalId id, ModelsAnswer answer) {
    repository.writer_queue().start(
        [id, given = std::move(answer)](Cycle& cycle, Branch& branch) mutable {
            branch.review.on_models_answered(cycle, id, std::move(given));
        },
        WriterQueue::on(id));
}

void ask_models_again(Repository& repository, ProposalId id) {
    repository.writer_queue().start([id](Cycle& cycle, Branch& branch) { branch.review.ask_models_again(cycle, id); },
                                    WriterQueue::on(id));
}

Result<void> set_landing_pause(Repository& repository, const std::optional<Pause>& pause,
                               const std::optional<Pause>& seen, const std::string& by) {
    return repository.writer_queue().commit(
        [&](Cycle& cycle, Branch& /*branch*/) { return PauseStage::set_pause(cycle, pause, seen, by); });
}

Result<void> report_violations(Repository& repository, std::span<const Violations> counts) {
    return repository.writer_queue().edit_intents([&](IntentEditor& intents) {
        record_violations(counts, intents, *repository.context().limits);
        return Result<void>{};
    });
}

std::optional<Outcome> current_outcome(Repository& repository, ProposalId id) {
    return repository.writer_queue().ask([&](Writer& writer) {
        const LiveProposal* live = writer.find_proposal(id);
        return live != nullptr ? live->outcome : repository.ledger().outcome(id);
    });
}

void scan_live_outcomes(Repository& repository, std::optional<ProposalId> before,
                        const std::function<bool(const Outcome&)>& visit) {
    repository.writer_queue().ask([&](Writer& writer) {
        const auto live = writer.proposals();
        auto next = std::make_reverse_iterator(before ? live.lower_bound(*before) : live.end());
        while (next != live.rend() && visit(next->second->outcome)) {
            ++next;
        }
    });
}

std::optional<ReviewSnapshot> review_snapshot(Repository& repository, ProposalId id) {
    return repository.writer_queue().ask([&](Writer& writer) -> std::optional<ReviewSnapshot> {
        const LiveProposal* live = writer.find_proposal(id);
        if (live == nullptr) {
            return std::nullopt;
        }
        const Outcome& outcome = live->outcome;
        return ReviewSnapshot{
            outcome,
            review_version(outcome.review, writer.branch(outcome.branch)->branch.contests.contests().with(id))};
    });
}

LanesSnapshot lanes_snapshot(Repository& repository) {
    return repository.writer_queue().ask([](Writer& writer) {
        LanesSnapshot lanes{.braked = writer.head().braked};
        for (const auto& [id, live] : writer.trunk().lifecycle.table().all()) {
            if (live.push && live.outcome.status == Status::queued) {
                ++lanes.queued[live.push->lane];
            }
        }
        return lanes;
    });
}

}  // namespace ft
