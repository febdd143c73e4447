#include "lanes/checks/gate/gate_stage.hpp"

#include "notes/git/hash.hpp"

namespace ft {
namespace {

/// The checks of the gate that depend on what the proposal changes.
std::vector<Check> checks_needed_by(Evaluation& evaluation) {
    const std::vector<Step>& steps = evaluation.accepted.rebased.steps;
    std::vector<Check> checks = gate_checks_of(evaluation.cycle.policy());
    std::erase_if(checks, [&](const Check& check) {
        return std::ranges::none_of(steps, [&](const Step& step) { return touches(check, step.changes); });
    });
    return checks;
}

Park wait_for(const std::vector<Check>& checks) {
    return {"waiting at the gate for " + names_of(checks)};
}

std::size_t runs_max_in(Cycle& cycle) {
    const std::size_t set = cycle.policy().gate_runs_max();
    return std::max<std::size_t>(1, set > 0 ? set : cycle.context().runners());
}

}  // namespace

GateStage::GateStage(const Ledger& ledger, Lifecycle& lifecycle, Pipeline& pipeline, Runs& runs, FlakeStage& flakes)
    : lifecycle_(&lifecycle),
      pipeline_(&pipeline),
      runs_(&runs),
      flakes_(&flakes),
      was_paused_(ledger.head.pause.has_value()),
      braked_(ledger.head.braked) {
    ledger.scan(Table::gate_searches, {}, [&](std::string_view key, std::string_view value) {
        const auto stored = codec::decode<GateQueue::Stored>(value);
        Slot& slot = slots_.emplace(key, Slot{{stored, ledger, lifecycle, runs, flakes}}).first->second;
        std::ranges::for_each(stored.suspects, [&](ProposalId id) { places_[id] = {&slot}; });
        checks_ = stored.policy;
        return true;
    });
}

/// Releases every proposal if the policy's checks have changed. A new pause or brake does so too, so that no run goes
/// on what cannot land.
void GateStage::follow_trunk(Cycle& cycle) {
    const Head& head = cycle.ledger().head;
    const bool is_stopped = (head.pause && !was_paused_) || (!head.braked.empty() && head.braked != braked_);
    was_paused_ = head.pause.has_value();
    braked_ = head.braked;
    std::vector<Check> checks = gate_checks_of(cycle.policy());
    if (checks == checks_ && !is_stopped) {
        return;
    }
    for (auto& [key, slot] : std::exchange(slots_, {})) {
        slot.queue.cancel_all(cycle);
        slot.queue.save(cycle, key);
    }
    checks_ = std::move(checks);
    for (const auto& [id, place] : std::exchange(places_, {})) {
        if (!place.is_rider) {
            lifecycle_->release(cycle, id);
        }
    }
}

void GateStage::end_cycle(Cycle& cycle) {
    follow_trunk(cycle);
    std::ranges::for_each(slots_, [&](auto& entry) { entry.second.queue.save(cycle, entry.first); });
}

Conclusion GateStage::judge_validated(Evaluation& evaluation) {
    const std::vector<Check> needed = checks_needed_by(evaluation);
    if (rehearsing_ != nullptr) {
        const auto is_run = [&](const Check& check) { return std::ranges::count(rehearsing_->checks(), check) > 0; };
        return std::ranges::all_of(needed, is_run) ? Conclusion(Proceed{}) : wait_for(needed);
    }
    if (!is_tested(evaluation, needed)) {
        return needed.empty() && !passed_ ? Conclusion(Proceed{}) : wait_for(needed);
    }
    std::vector<Evidence> passes;
    for (const Run& run : passed_->runs) {
        passes.push_back({run.check.name, true, run.result.ms, to_string(run.id), run.tree});
    }
    std::vector<Evidence>& evidence = evaluation.accepted.evidence;
    evidence.insert(evidence.begin(), passes.begin(), passes.end());
    return Proceed{};
}

/// A batch is cleared whole or not at all, so it is enough that its last proposal ends on the tested tree.
bool GateStage::is_tested(const Evaluation& evaluation, const std::vector<Check>& needed) const {
    if (!passed_) {
        return false;
    }
    const auto has_pass = [&](const Check& check) { return std::ranges::count(passed_->runs, check, &Run::check) > 0; };
    return std::ranges::all_of(needed, has_pass) &&
           (evaluation.proposal.id() != passed_->trial.proposals.back() ||
            evaluation.accepted.rebased.steps.back().tree_after == passed_->trial.tree);
}

void GateStage::on_parked(Evaluation& evaluation) {
    follow_trunk(evaluation.cycle);
    const ProposalId id = evaluation.proposal.id();
    const Submission& submission = evaluation.push.submission;
    const std::vector<Check> needs = checks_needed_by(evaluation);
    GateQueue fresh({checks_, needs}, evaluation.cycle.ledger(), *lifecycle_, *runs_, *flakes_);
    Slot& slot = slots_.try_emplace(sha256(codec::encode(needs)), Slot{std::move(fresh)}).first->second;
    if (const auto place = places_.find(id); place != places_.end() && place->second.slot == &slot) {
        place->second.is_rider = false;
        slot.is_due = true;
        return;
    }
    leave(evaluation.cycle, id, false);
    join(slot, id, submission.order ? priority_max + 1 : submission.options.priority, false);
}

void GateStage::join(Slot& slot, ProposalId id, std::uint32_t rank, bool is_rider) {
    slot.queue.add(id, rank);
    slot.is_due = true;
    places_[id] = {&slot, is_rider};
    for (const ProposalId follower : lifecycle_->table().followers_of(id)) {
        if (lifecycle_->table().at(follower).is<state::Following>() && !places_.contains(follower)) {
            join(slot, follower, rank, true);
        }
    }
}

void GateStage::leave(Cycle& cycle, ProposalId id, bool has_landed) {
    const auto place = places_.extract(id);
    if (!place) {
        return;
    }
    Slot& slot = *place.mapped().slot;
    slot.queue.remove(cycle, id, has_landed);
    slot.is_due = true;
    for (const ProposalId follower : has_landed ? ProposalIds{} : lifecycle_->table().followers_of(id)) {
        leave(cycle, follower, false);
    }
}

std::optional<Park> GateStage::find_parked(ProposalId id) const {
    return places_.contains(id) ? std::optional(wait_for(places_.at(id).slot->queue.checks())) : std::nullopt;
}

/// A rider keeps its place and its runs while it goes from its landed leader through its lane to the gate.
bool GateStage::stays(const LiveProposal& live) const {
    const Place& place = places_.at(live.id());
    if (live.is_kept_by(*this) || !place.is_rider) {
        return live.is_kept_by(*this);
    }
    return live.is<state::Following>() ? places_.contains(live.follows) && places_.at(live.follows).slot == place.slot
                                       : live.is<state::Arrived, state::Queued, state::Sealed>();
}

void GateStage::on_moved(Cycle& cycle, const LiveProposal& live) {
    if (places_.contains(live.id()) && !stays(live)) {
        leave(cycle, live.id(), live.is<state::Landed>());
    }
    if (live.is<state::Following>() && !places_.contains(live.id()) && places_.contains(live.follows)) {
        Slot& slot = *places_.at(live.follows).slot;
        join(slot, live.id(), slot.queue.rank_of(live.follows), true);
    }
}

void GateStage::on_run_finished(Cycle& cycle, const Run& run) {
    for (auto& [key, slot] : slots_) {
        slot.is_due = slot.queue.take_result(cycle, run) || slot.is_due;
    }
}

bool GateStage::has_work() const {
    return std::ranges::any_of(slots_, [](const auto& entry) { return entry.second.is_due; });
}

void GateStage::wake() {
    std::ranges::for_each(slots_, [](auto& entry) { entry.second.is_due = true; });
}

bool GateStage::has_passed() const {
    return std::ranges::any_of(slots_, [&](const auto& entry) { return is_ready(entry.second); });
}

GateTools GateStage::tools_for(GateQueue& queue, Cycle& cycle) {
    return {cycle, queue.runner(), [this, &queue, &cycle](const ProposalIds& ids) {
                rehearsing_ = &queue;
                Rehearsal rehearsal = pipeline_->rehearse(cycle, ids);
                rehearsing_ = nullptr;
                return rehearsal;
            }};
}

std::vector<Cleared> GateStage::take_batch(Cycle& cycle, std::size_t proposals_max, bool may_land) {
    follow_trunk(cycle);
    for (auto& [key, slot] : slots_) {
        if (!std::exchange(slot.is_due, false) && !(may_land && is_ready(slot))) {
            continue;
        }
        GateQueue& queue = slot.queue;
        const GateTools tools = tools_for(queue, cycle);
        queue.conclude(tools);
        if (auto passed = may_land && is_ready(slot) ? take_passed(slot, cycle, proposals_max) : std::nullopt) {
            slot.goes_first_since.reset();
            wake();
            return clear_batch(cycle, std::move(*passed));
        }
        queue.start_trials(tools, {runs_max_in(cycle), proposals_max});
        slot.is_due = slot.is_due || (may_land && is_ready(slot));
        if (!queue.has_line() && std::exchange(slot.goes_first_since, std::nullopt)) {
            wake();
        }
    }
    return {};
}

std::optional<GateStage::Passed> GateStage::take_passed(Slot& slot, Cycle& cycle, std::size_t proposals_max) {
    GateQueue& queue = slot.queue;
    const ProposalIds ids = queue.passed_batch()->rehearsal.proposals;
    Passed passed{tools_for(queue, cycle).rehearse(ids)};
    for (const Check& check : queue.checks()) {
        if (auto pass = queue.runner().pass_for(cycle, check, passed.trial)) {
            passed.runs.push_back(std::move(*pass));
        }
    }
    if (!ids.empty() && passed.trial.proposals == ids && ids.size() <= proposals_max &&
        passed.runs.size() == queue.checks().size()) {
        return passed;
    }
    queue.restart_line(cycle);
    slot.goes_first_since = slot.goes_first_since ? slot.goes_first_since : ++priority_claims_;
    return std::nullopt;
}

/// The proposals stay in their queue until they land.
std::vector<Cleared> GateStage::clear_batch(Cycle& cycle, Passed passed) {
    passed_ = std::move(passed);
    std::vector<Cleared> batch = pipeline_->clear_together(cycle, passed_->trial.proposals);
    // If a stage objects only now, the next rehearsal would pass and fail to clear again.
    for (const ProposalId id : batch.empty() ? passed_->trial.proposals : ProposalIds{}) {
        leave(cycle, id, false);
        lifecycle_->release(cycle, id);
    }
    passed_.reset();
    return batch;
}

bool GateStage::is_ready(const Slot& slot) const {
    return slot.queue.passed_batch() != nullptr && std::ranges::none_of(slots_, [&](const auto& entry) {
               const Slot& other = entry.second;
               return other.goes_first_since &&
                      *other.goes_first_since < slot.goes_first_since.value_or(priority_claims_ + 1) &&
                      std::ranges::find_first_of(other.queue.checks(), slot.queue.checks()) !=
                          other.queue.checks().end();
           });
}

}  // namespace ft
