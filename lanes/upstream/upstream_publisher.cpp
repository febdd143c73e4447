#include "lanes/upstream/upstream_publisher.hpp"

#include <ranges>

#include <fmt/core.h>

#include "lanes/upstream/pull_state.hpp"
#include "lanes/upstream/rewrite.hpp"

namespace ft {

UpstreamPublisher::UpstreamPublisher(const Context& context, const Ledger& ledger, OperationSlot& slot,
                                     Lifecycle& lifecycle, Pipeline& pipeline, BatchStage& batches,
                                     IntentService& intents)
    : context_(&context),
      lifecycle_(&lifecycle),
      pipeline_(&pipeline),
      batches_(&batches),
      intents_(&intents),
      outbox_(ledger, slot, context.clock->now()) {}

Result<void> UpstreamPublisher::set_upstream(Cycle& cycle, const std::optional<UpstreamSettings>& settings) {
    const UpstreamSettings present = outbox_.state().value_or(UpstreamState{}).settings;
    const bool moves = !settings || !is_same_place(*settings, present);
    // A cycle that is in doubt can be settled at a new address. With none, the old one is given its time first.
    const std::chrono::seconds doubt_lasts(context_->limits->upstream_doubt_seconds_max);
    if (const Outbox* sealed = outbox_.sealed_by();
        moves && sealed != nullptr &&
        !(settings ? sealed->is_in_doubt() && settings->pull_requests == present.pull_requests
                   : sealed->has_outlasted_doubt(cycle.time(), doubt_lasts))) {
        return fail(ErrorKind::conflict, "a push to the upstream has not been settled",
                    "pause landing, and try again once the status has nothing unsettled, or after "
                    "upstream_doubt_seconds_max");
    }
    if (!settings || settings->pull_requests != present.pull_requests) {
        forget_pull_state(cycle.ledger());
    }
    take_settings(cycle, settings);
    return {};
}

void UpstreamPublisher::follow_trunks_settings(Cycle& cycle) {
    const auto wanted = Outbox::settings_in(cycle.ledger());
    if (wanted ? !outbox_.state() || outbox_.state()->settings != *wanted : outbox_.state().has_value()) {
        take_settings(cycle, wanted);
    }
}

void UpstreamPublisher::take_settings(Cycle& cycle, const std::optional<UpstreamSettings>& settings) {
    if (!settings && outbox_.sealed()) {
        for (const ProposalId id : drop_sealed_cycle(cycle)) {
            lifecycle_->release(cycle, id);
        }
    }
    UpstreamState next = outbox_.state().value_or(UpstreamState{});
    next.rewritten = settings && is_same_place(*settings, next.settings) ? next.rewritten : std::nullopt;
    next.settings = settings.value_or(UpstreamSettings{});
    outbox_.set_state(settings ? std::optional(next) : std::nullopt, cycle.ledger());
    outbox_.fetch_soon();
    validate_ready_again(cycle);
}

Result<void> UpstreamPublisher::follow_main(Cycle& cycle, const Oid& main) {
    if (!outbox_.state() || !outbox_.state()->settings.pull_requests || outbox_.state()->rewritten) {
        return {};
    }
    auto has_news = note_main(cycle, main);
    if (has_news && *has_news) {
        outbox_.bring_back(main);
    }
    return has_news ? Result<void>{} : pass_on(has_news);
}

void UpstreamPublisher::accept_rewrite(Cycle& cycle, const std::string& by) {
    record_rewrite(cycle, Ledger(*context_->state, cycle.start()), by);
    outbox_.draft_rewrite_accepted(cycle.ledger());
}

void UpstreamPublisher::on_trunk_set(const Ledger& ledger) {
    outbox_.reload(ledger);
    trunk_was_set_ = true;
}

bool UpstreamPublisher::has_sealed(ProposalId id) const {
    return outbox_.sealed() && std::ranges::count(outbox_.sealed()->landings, id, &Landing::proposal) > 0;
}

void UpstreamPublisher::publish(Cycle& cycle, LiveProposal& live, const Cleared& /*cleared*/,
                                const Objects& /*objects*/) {
    lifecycle_->move(cycle, live, state::Ready{});
    const UpstreamState& upstream = outbox_.state().value();
    const auto left = std::chrono::ceil<std::chrono::seconds>(upstream.pushed - cycle.time()).count() +
                      static_cast<std::int64_t>(upstream.settings.interval_seconds);
    if (left > 0 && !std::exchange(live.has_been_ready, true)) {
        live.tell_waiters(fmt::format("waiting: the next push to the upstream is in {} s", left));
    }
}

std::vector<ProposalId> UpstreamPublisher::ready() const {
    const auto ids = lifecycle_->table().ready() | std::views::values;
    return {ids.begin(), ids.end()};
}

/// Releases the ready proposals, so that one which no longer applies is returned now, and not at the next push.
void UpstreamPublisher::validate_ready_again(Cycle& cycle) {
    std::ranges::for_each(ready(), [&](ProposalId id) { lifecycle_->release(cycle, id); });
    batches_->wake();
}

void UpstreamPublisher::end_cycle(Cycle& cycle) {
    if (lifecycle_->is_closing()) {
        return;
    }
    if (const auto rewritten = outbox_.state().value().rewritten) {
        tell_all_of_problem(cycle, describe_rewrite(*rewritten));
    } else if (const Outbox* other = outbox_.sealed_by();
               other != nullptr && other != &outbox_ && other->is_in_doubt() && other->problem()) {
        tell_all_of_problem(cycle, *other->problem());
    }
    if (!cycle.has_moved_trunk() && cycle.start().tip && !outbox_.is_unsettled()) {
        const bool is_free = outbox_.free_from().value_or(Time::max()) <= cycle.time() &&
                             !outbox_.owes_follow(cycle.ledger(), cycle.time());
        const auto batch =
            batches_->take_batch(cycle, outbox_.parts_max(context_->limits->cycle_proposals_max), is_free);
        if (is_free) {
            seal_cycle(cycle, batch);
        }
    }
    outbox_.plan(cycle);
}

/// Seals `batch`, and then each ready proposal that still passes every stage on top of those before it.
void UpstreamPublisher::seal_cycle(Cycle& cycle, const std::vector<Cleared>& batch) {
    Cycle sealed = cycle.trial();
    std::vector<Landing> landings;
    const auto add = [&](const Cleared& cleared) {
        LiveProposal& live = lifecycle_->table().at(cleared.id());
        const PushObjects objects(*live.push, sealed.objects(), sealed.ledger());
        landings.push_back(lifecycle_->seal(cycle, sealed, live, cleared, objects));
        lifecycle_->store_soon(live.id());
    };
    std::ranges::for_each(batch, add);
    const std::uint64_t parts_max = outbox_.parts_max(context_->limits->cycle_proposals_max);
    for (const ProposalId id : ready()) {
        if (landings.size() >= parts_max || sealed.full()) {
            break;
        }
        if (const auto cleared = pipeline_->clear_on_trial(cycle, sealed, lifecycle_->table().at(id))) {
            add(*cleared);
        } else if (landings.empty()) {
            // The proposal does not pass on trunk itself, and gets its verdict in the usual way.
            lifecycle_->release(cycle, id);
        }
    }
    if (!landings.empty()) {
        outbox_.put_sealed(sealed.set_aside(std::move(landings)), cycle.ledger());
    }
}

std::vector<ProposalId> UpstreamPublisher::drop_sealed_cycle(Cycle& cycle) {
    std::vector<ProposalId> ids;
    for (const Landing& landing : outbox_.take_dropped(cycle.ledger()).landings) {
        lifecycle_->unseal(cycle, landing.proposal);
        ids.push_back(landing.proposal);
    }
    return ids;
}

std::optional<Time> UpstreamPublisher::next_due(const Ledger& ledger) const {
    if (lifecycle_->is_closing()) {
        return std::nullopt;
    }
    if (trunk_was_set_ || (batches_->has_work() && !outbox_.is_unsettled() && ledger.head.tip)) {
        return Time{};
    }
    return outbox_.next_due(ledger, batches_->has_passed() || !lifecycle_->table().ready().empty());
}

}  // namespace ft
