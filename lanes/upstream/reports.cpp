// What the upstream publisher does with the report of a fetch or a push.

#include <ranges>
#include <set>

#include "lanes/upstream/foreign_commits.hpp"
#include "lanes/upstream/pull_state.hpp"
#include "lanes/upstream/rewrite.hpp"
#include "lanes/upstream/upstream_publisher.hpp"
#include "notes/git/tree_diff.hpp"

namespace ft {
namespace {

// Bounds a record, since each adopted commit gets a note.
constexpr std::size_t adopted_per_cycle_max = 1'000;

Refusal refusal_for(const Error& problem, Next next) {
    Refusal refusal = Refusal::of(Code::upstream, problem.message, problem.hint);
    refusal.next = next;
    return refusal;
}

}  // namespace

void UpstreamPublisher::on_report(Cycle& cycle, const UpstreamReport& report) {
    using enum Outbox::Consequence;
    const auto consequence =
        outbox_.on_report(report, cycle, std::chrono::seconds(context_->limits->upstream_doubt_seconds_max));
    if (consequence == none) {
        return;
    }
    if (consequence == arrive) {
        const SealedCycle arrived = outbox_.take_arrived(cycle);
        cycle.absorb(arrived);
        std::ranges::for_each(arrived.landings, [&](const Landing& landing) { lifecycle_->land(cycle, landing); });
        validate_ready_again(cycle);
        return;
    }
    const bool stays_sealed = consequence == turn_away && outbox_.is_in_doubt();
    for (const ProposalId id : stays_sealed ? std::vector<ProposalId>{} : drop_sealed_cycle(cycle)) {
        if ((consequence == blame || consequence == blame_all) && lifecycle_->table().find(id) != nullptr) {
            lifecycle_->send_back(cycle, id, refusal_for(outbox_.problem().value(), Next::retry));
        }
    }
    if (consequence == turn_away || consequence == blame_all) {
        tell_all_of_problem(cycle, outbox_.problem().value());
    }
    // What could not be withdrawn or revoked meanwhile is looked at again, and all find their order again.
    lifecycle_->request_sweep();
    validate_ready_again(cycle);
}

/// A proposal that its pusher waits for is returned, unless the problem is a fault of the host, which has the kind
/// `uncertain`. The rest stay queued.
void UpstreamPublisher::tell_of_problem(Cycle& cycle, ProposalId id, const Error& problem) {
    LiveProposal* live = lifecycle_->table().find(id);
    if (live == nullptr || live->waiters.empty()) {
        return;
    }
    Refusal refusal = refusal_for(problem, Next::wait);
    if (live->is<state::Sealed>()) {
        refusal.message = "it is not yet known whether the upstream has it: " + problem.message;
        refusal.hint = "do not redo it: the server will find out. Push the same commit again for the verdict";
    } else if (problem.kind != ErrorKind::uncertain && Lifecycle::push_of(cycle, *live).submission.options.wait) {
        lifecycle_->send_back(cycle, id, refusal_for(problem, Next::retry));
        return;
    }
    lifecycle_->dismiss_waiters(*live, std::move(refusal));
}

void UpstreamPublisher::tell_all_of_problem(Cycle& cycle, const Error& problem) {
    // Proposals at the gate are told when their checks have passed, unless the checks cannot even start.
    const bool is_stuck = outbox_.sealed() || outbox_.state().value().rewritten;
    std::set<ProposalId> affected;
    for (const auto& [id, live] : lifecycle_->table().all()) {
        if (live.is<state::Arrived, state::Ready, state::Sealed>() || affected.contains(live.follows) ||
            (live.is_kept_by(*batches_) && (is_stuck || batches_->has_passed(id)))) {
            affected.insert(id);
        }
    }
    std::ranges::for_each(affected, [&](ProposalId id) { tell_of_problem(cycle, id, problem); });
}

void UpstreamPublisher::begin_cycle(Cycle& cycle) {
    if (std::exchange(trunk_was_set_, false)) {
        validate_ready_again(cycle);
    }
    // A record moves trunk by landings or by adoptions, and never by both.
    if (!outbox_.seen_tip() || cycle.has_moved_trunk()) {
        return;
    }
    Ledger& ledger = cycle.ledger();
    const Oid tip = outbox_.seen_tip().value();
    const std::optional<Oid> rewritten = outbox_.state().value().rewritten;
    auto line =
        tip == ledger.head.tip ? std::vector<Oid>{} : line_between(ledger.head.tip, tip, ledger, cycle.objects());
    if (!line && !ledger.head.tip) {
        line.emplace();
    }
    if (!line) {
        if (rewritten != tip) {
            cycle.announce(
                {.kind = Event::Kind::upstream_rewritten, .text = describe_rewrite(tip).message, .commit = tip});
        }
        outbox_.forget_seen_tip(tip, ledger);
        return;
    }
    if (!line->empty() || rewritten) {
        validate_ready_again(cycle);
    }
    if (line->size() <= adopted_per_cycle_max) {
        outbox_.forget_seen_tip(std::nullopt, ledger);
    }
    for (const Oid& commit : *line | std::views::take(adopted_per_cycle_max)) {
        adopt(cycle, commit);
    }
}

void UpstreamPublisher::adopt(Cycle& cycle, const Oid& commit) {
    const Oid tree_before = cycle.ledger().head.tree;
    const Event adopted = cycle.adopt(commit);
    if (cycle.start().is_trunk() && outbox_.state().value().settings.pull_requests) {
        note_adopted(intents_->editor(cycle), commit);
    }
    if (intents_->table().size() > 0) {
        Trees trees(cycle.objects());
        std::vector<Path> written;
        std::ranges::transform(diff_trees(trees, tree_before, cycle.ledger().head.tree), std::back_inserter(written),
                               &Change::path);
        intents_->editor(cycle).landed(IntentId::none, ProposalId::none, {{}, adopted.user}, written, commit);
    }
}

}  // namespace ft
