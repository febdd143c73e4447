#include "lanes/proposals/pipeline.hpp"

#include <fmt/core.h>

#include "lanes/ledger/gather.hpp"
#include "lanes/validate/explain.hpp"
#include "lanes/validate/screening.hpp"
#include "lanes/validate/shared_work.hpp"

namespace ft {
namespace {

/// The object that the proposal needs and nobody has, as when the originals that it builds on have expired.
std::optional<Error> find_missing_object(const PreparedPush& push, Cycle& cycle, const Limits& limits) {
    try {
        const auto whole = gather(PushObjects(push, cycle.objects(), cycle.ledger()), cycle.objects(),
                                  {&push.submission.head, 1}, limits);
        return !whole && whole.error().kind == ErrorKind::not_found ? std::optional(whole.error()) : std::nullopt;
    } catch (const Fault&) {
        return std::nullopt;
    }
}

Refusable<void> check_not_empty(const Evaluation& evaluation) {
    if (evaluation.accepted.rebased.steps.back().tree_after == evaluation.cycle.ledger().head.tree) {
        return refuse(Code::empty, "trunk already has all that the proposal changes",
                      "git ft sync; there is nothing left to land");
    }
    return {};
}

bool has_commits_in(Cycle& trial, const PreparedPush& push, Cycle& cycle) {
    return std::ranges::any_of(push.proposal->commits, [&](const Oid& commit) {
        return trial.ledger().receipt(commit) && !cycle.ledger().receipt(commit);
    });
}

/// Unless a file was merged, trunk changes by the words that the proposal does, which are known already.
references::WordIndex::Expected expected_landing(const PreparedPush& push, const Rebased& rebased) {
    const auto& own = push.cache.references.own;
    const bool is_as_pushed = own && std::ranges::all_of(rebased.merges, std::ranges::empty);
    return {push.proposal->base_tree, push.proposal->steps.back().tree_after, rebased.steps.front().tree_before,
            rebased.steps.back().tree_after, is_as_pushed ? std::optional(own->words) : std::nullopt};
}

}  // namespace

void Pipeline::decide(Cycle& cycle, LiveProposal& live, Publisher& publisher) {
    PreparedPush& push = Lifecycle::push_of(cycle, live);
    const PushObjects objects(push, cycle.objects(), cycle.ledger(), std::exchange(push.read_ahead, {}));
    Evaluation evaluation{cycle, live, push, objects, false, std::move(live.outcome.review)};
    Passage passage = evaluate(evaluation);
    live.outcome.review = std::move(evaluation.review);
    if (passage) {
        publisher.publish(cycle, live, {live.id(), cycle.ledger().head.tree, std::move(evaluation.accepted)}, objects);
    } else if (auto* park = std::get_if<Park>(&passage.error().verdict)) {
        lifecycle_->park(cycle, live, *passage.error().stage, std::move(*park));
        passage.error().stage->on_parked(evaluation);
    } else {
        carry_out(std::get<Refuse>(std::move(passage.error().verdict)), evaluation, live);
    }
}

Pipeline::Passage Pipeline::evaluate(Evaluation& evaluation) const {
    const auto checked = [](Refusable<void> result) {
        return result ? Passage{} : std::unexpected(Stop{std::move(result.error())});
    };
    try {
        Passage passage = checked(check_access(evaluation.push.submission.pusher));
        passage = passage ? ask_stages(&Stage::judge_arrived, evaluation) : std::move(passage);
        passage = passage ? checked(screen(evaluation)) : std::move(passage);
        passage = passage ? ask_stages(&Stage::judge_screened, evaluation) : std::move(passage);
        passage = passage ? checked(validate(evaluation)) : std::move(passage);
        passage = passage ? ask_stages(&Stage::judge_merged, evaluation) : std::move(passage);
        passage = passage ? checked(screen_result(evaluation)) : std::move(passage);
        return passage ? ask_stages(&Stage::judge_validated, evaluation) : std::move(passage);
    } catch (const Fault& fault) {
        return std::unexpected(Stop{refusal_for_fault(evaluation.cycle, evaluation.push, fault)});
    }
}

Pipeline::Passage Pipeline::ask_stages(Judge judge, Evaluation& evaluation) const {
    for (Stage* stage : *stages_) {
        Conclusion verdict = (stage->*judge)(evaluation);
        if (!std::holds_alternative<Proceed>(verdict)) {
            return std::unexpected(Stop{std::move(verdict), stage});
        }
    }
    return {};
}

Refusable<void> Pipeline::screen(Evaluation& evaluation) const {
    const Ledger& ledger = evaluation.cycle.ledger();
    if (auto is_new = check_is_new(evaluation.push, ledger, evaluation.objects, *context_->limits); !is_new) {
        return is_new;
    }
    auto screening = screen_as_pushed(evaluation.push, evaluation.cycle.shared_policy(), ledger, evaluation.objects);
    if (!screening) {
        return pass_on(screening);
    }
    evaluation.screening = std::move(*screening);
    return {};
}

Refusable<void> Pipeline::validate(Evaluation& evaluation) const {
    Cycle& cycle = evaluation.cycle;
    PreparedPush& push = evaluation.push;
    const Oid trunk_tree = cycle.ledger().head.tree;
    const RebaseRules rules = rules_for_landing(push.submission.options, cycle.policy(), *context_);
    // The index follows only the trunk that exists, or a proposal would meet its own words from a rehearsal.
    if (!evaluation.is_trial) {
        Trees trees(cycle.objects());
        context_->words->advance(trunk_tree, trees);
    }
    auto rebased = rebase(*push.proposal, trunk_tree, evaluation.objects, rules, push.cache);
    if (const auto& order = push.submission.order; rebased && order && order->reverts) {
        auto shared =
            find_shared_work(push.proposal->steps.front(), order->reverts, cycle.ledger(), evaluation.objects);
        rebased = shared.empty() ? std::move(rebased) : std::unexpected(std::move(shared));
    }
    if (!rebased) {
        return std::unexpected(explain(std::move(rebased.error()), push.proposal->base, cycle.ledger(), cycle.objects(),
                                       context_->name_of(cycle.start().branch)));
    }
    if (!evaluation.is_trial) {
        context_->words->expect(expected_landing(push, *rebased));
    }
    evaluation.accepted.rebased = std::move(*rebased);
    return {};
}

Refusable<void> Pipeline::screen_result(Evaluation& evaluation) {
    Accepted& accepted = evaluation.accepted;
    const Rebased& rebased = accepted.rebased;
    if (auto adds = check_not_empty(evaluation); !adds) {
        return adds;
    }
    Screening& screening = evaluation.screening;
    const LayeredObjects merged(rebased.made, evaluation.objects);
    if (auto screened = screen_merges(screening, evaluation.push, rebased, evaluation.cycle.policy(), merged);
        !screened) {
        return screened;
    }
    accepted.remarks.insert(accepted.remarks.begin(), screening.remarks.begin(), screening.remarks.end());
    accepted.watch_for_undoing = screening.watch_for_undoing;
    return {};
}

void Pipeline::carry_out(Refusal refusal, Evaluation& evaluation, LiveProposal& live) {
    Cycle& cycle = evaluation.cycle;
    if (is_server_fault(refusal)) {
        lifecycle_->retry_later(cycle, live, std::move(refusal));
        return;
    }
    // A commit of the server's own, such as a revert, is too urgent to wait for anything.
    if (live.push->submission.order) {
        if (refusal.next == Next::redo) {
            refusal.hint =
                "later work is in the way: revert that first, or run git revert in a clone, resolve it there and "
                "propose the result";
        }
        lifecycle_->send_back(cycle, live.id(), std::move(refusal));
        return;
    }
    for (Stage* stage : *stages_) {
        if (auto park = stage->on_refused(evaluation, refusal)) {
            lifecycle_->park(cycle, live, *stage, std::move(*park));
            return;
        }
    }
    refusal.code == Code::held ? lifecycle_->hold(cycle, live, std::move(refusal))
                               : lifecycle_->send_back(cycle, live.id(), std::move(refusal));
}

std::optional<Cleared> Pipeline::judge_on_trial(Cycle& trial, LiveProposal& live, PreparedPush& push) const {
    push.lane = push.lane.empty() ? choose_lane(*push.proposal, trial.policy()) : push.lane;
    const PushObjects objects(push, trial.objects(), trial.ledger());
    Evaluation evaluation{trial, live, push, objects, true, live.outcome.review};
    return evaluate(evaluation)
               ? std::optional(Cleared(live.id(), trial.ledger().head.tree, std::move(evaluation.accepted)))
               : std::nullopt;
}

std::optional<Cleared> Pipeline::clear_on_trial(Cycle& cycle, Cycle& trial, LiveProposal& live) {
    PreparedPush& push = Lifecycle::push_of(cycle, live);
    return measure(cycle, push) && !has_commits_in(trial, push, cycle) ? judge_on_trial(trial, live, push)
                                                                       : std::nullopt;
}

bool Pipeline::builds_on_another(const LiveProposal& live, const PreparedPush& push) const {
    return std::ranges::any_of(push.proposal->commits, [&](const Oid& commit) {
        const LiveProposal* carrier = lifecycle_->table().carrying(commit);
        return carrier != nullptr && carrier->id() < live.id();
    });
}

std::optional<Cleared> Pipeline::add_to_trial(Cycle& cycle, Cycle& trial, LiveProposal& live) {
    PreparedPush& own = Lifecycle::push_of(cycle, live);
    if (!measure(cycle, own)) {
        return std::nullopt;
    }
    // The push must come away knowing nothing of a trunk that may never be, so a copy gets the new base.
    std::optional<PreparedPush> copy;
    const bool is_parked = live.is<state::Parked>();
    if (has_commits_in(trial, own, cycle)) {
        copy.emplace(own.submission).objects = own.objects;
        if (is_parked || !measure(trial, *copy)) {
            return std::nullopt;
        }
    }
    PreparedPush& push = copy ? *copy : own;
    auto cleared = is_parked || !builds_on_another(live, push) ? judge_on_trial(trial, live, push) : std::nullopt;
    if (cleared) {
        own.lane = push.lane;
        trial.rehearse(live.id(), push, cleared->accepted(), PushObjects(push, trial.objects(), trial.ledger()));
    }
    return cleared;
}

std::vector<Cleared> Pipeline::clear_together(Cycle& cycle, std::span<const ProposalId> ids) {
    Cycle trial = cycle.trial();
    std::vector<Cleared> all;
    for (const ProposalId id : ids) {
        auto cleared = add_to_trial(cycle, trial, lifecycle_->table().at(id));
        if (!cleared) {
            return {};
        }
        all.push_back(std::move(*cleared));
    }
    return all;
}

Rehearsal Pipeline::rehearse(Cycle& cycle, std::span<const ProposalId> ids) {
    Cycle trial = cycle.trial();
    std::vector<ProposalId> passed;
    for (auto id = ids.begin(); id != ids.end() && !trial.full(); ++id) {
        LiveProposal& live = lifecycle_->table().at(*id);
        if (add_to_trial(cycle, trial, live)) {
            passed.push_back(*id);
        } else if (passed.empty() && live.is<state::Parked>()) {
            lifecycle_->release(cycle, *id);
        }
    }
    return {std::move(passed), trial.ledger().head.tree, std::make_shared<const ObjectSet>(trial.landed_objects())};
}

Refusable<void> Pipeline::check_applies(Cycle& cycle, LiveProposal& live) const {
    PreparedPush& push = Lifecycle::push_of(cycle, live);
    if (auto measured = measure(cycle, push); !measured) {
        return measured;
    }
    const PushObjects objects(push, cycle.objects(), cycle.ledger());
    Evaluation evaluation{cycle, live, push, objects, true};
    try {
        auto validated = validate(evaluation);
        return validated ? check_not_empty(evaluation) : validated;
    } catch (const Fault& fault) {
        return std::unexpected(refusal_for_fault(cycle, push, fault));
    }
}

Refusable<void> Pipeline::measure(Cycle& cycle, PreparedPush& push) const {
    try {
        return remeasure(push, cycle.ledger(), PushObjects(push, cycle.objects(), cycle.ledger()), *context_->limits);
    } catch (const Fault& fault) {
        return std::unexpected(refusal_for_fault(cycle, push, fault));
    }
}

Refusable<void> Pipeline::check_access(const Pusher& pusher) const {
    // The server has no token to lose.
    if (pusher.id.empty() || context_->screen->still_allowed(pusher)) {
        return {};
    }
    return refuse(Code::forbidden, "the token or key that pushed this has been revoked", "push it again with another");
}

Refusal Pipeline::refusal_for_fault(Cycle& cycle, const PreparedPush& push, const Fault& fault) const {
    context_->log_fault(fmt::format("deciding {}: {}", push.submission.head.hex(), fault.what()));
    if (const auto missing = find_missing_object(push, cycle, *context_->limits)) {
        return Refusal::of(Code::invalid_object, "the proposal cannot be read: " + missing->message,
                           "git ft sync, or make the change again on a new branch from trunk, then push again");
    }
    Refusal refusal =
        Refusal::of(Code::busy, "the server failed while deciding it; its log has the cause",
                    "do not redo it: it stays queued and is tried again. If this lasts, tell the operator");
    refusal.next = Next::wait;
    return refusal;
}

}  // namespace ft
