#include "lanes/checks/gate_stage.hpp"

#include <set>

#include <fmt/core.h>

#include "notes/git/hash.hpp"

namespace ft {
namespace {

std::string key_for(const std::vector<Check>& checks) {
    return sha256(codec::encode(checks));
}

std::vector<Check> gate_checks_of(const Policy& policy) {
    std::vector<Check> checks;
    std::ranges::copy_if(policy.checks(), std::back_inserter(checks),
                         [](const Check& check) { return check.when == Check::When::before; });
    return checks;
}

std::string names_of(const std::vector<Check>& checks) {
    std::string names;
    std::ranges::for_each(checks,
                          [&](const Check& check) { names.append(names.empty() ? "" : ", ").append(check.name); });
    return names;
}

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

}  // namespace

GateStage::GateStage(const Ledger& ledger, Lifecycle& lifecycle, Pipeline& pipeline, Runs& runs)
    : lifecycle_(&lifecycle),
      pipeline_(&pipeline),
      runs_(&runs),
      was_paused_(ledger.head.pause.has_value()),
      braked_(ledger.head.braked) {
    ledger.scan(Table::gate_searches, {}, [&](std::string_view key, std::string_view value) {
        Queue& queue = queues_[std::string(key)] = codec::decode<Queue>(value);
        queue.key = key;
        queue.waiting = queue.suspects;
        std::ranges::for_each(queue.waiting, [&](ProposalId id) { places_[id] = {&queue}; });
        checks_ = queue.policy;
        return true;
    });
}

void GateStage::save(Queue& queue, Cycle& cycle) {
    if (queue.suspects.empty()) {
        queue.failures = 0;
        queue.failure.reset();
        cycle.ledger().erase(Table::gate_searches, queue.key);
    } else {
        cycle.ledger().put(Table::gate_searches, queue.key, queue);
    }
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
    for (auto& [key, queue] : queues_) {
        end_trial(queue, cycle);
        queue.suspects.clear();
        save(queue, cycle);
    }
    queues_.clear();
    checks_ = std::move(checks);
    for (const auto& [id, place] : std::exchange(places_, {})) {
        lifecycle_->release(cycle, id);
    }
}

Conclusion GateStage::judge_validated(Evaluation& evaluation) {
    const std::vector<Check> needed = checks_needed_by(evaluation);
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

/// Queues the proposal before those of a lower rank.
void GateStage::on_parked(Evaluation& evaluation) {
    follow_trunk(evaluation.cycle);
    const ProposalId id = evaluation.proposal.id();
    const Submission& submission = evaluation.push.submission;
    const std::uint32_t rank = submission.order ? priority_max + 1 : submission.options.priority;
    const std::vector<Check> needs = checks_needed_by(evaluation);
    const std::string key = key_for(needs);
    Queue& queue = queues_.try_emplace(key, Queue{.policy = checks_, .checks = needs, .key = key}).first->second;
    const auto last_ahead = std::find_if(queue.waiting.rbegin(), queue.waiting.rend(),
                                         [&](ProposalId other) { return places_.at(other).rank >= rank; });
    queue.waiting.insert(last_ahead.base(), id);
    queue.is_due = queue.is_due || queue.on_trial.empty();
    places_[id] = {&queue, rank};
}

std::optional<Park> GateStage::find_parked(ProposalId id) const {
    return places_.contains(id) ? std::optional(wait_for(places_.at(id).queue->checks)) : std::nullopt;
}

void GateStage::on_moved(Cycle& cycle, const LiveProposal& live) {
    const ProposalId id = live.id();
    if (live.is_kept_by(*this) || !places_.contains(id)) {
        return;
    }
    Queue& queue = *places_.extract(id).mapped().queue;
    std::erase(queue.waiting, id);
    if (queue.waiting.empty()) {
        queue.passes.clear();
        queue.has_passed = false;
    }
    if (std::ranges::count(queue.on_trial, id) > 0) {
        end_trial(queue, cycle);
    }
    if (std::erase(queue.suspects, id) > 0) {
        save(queue, cycle);
    }
}

void GateStage::end_trial(Queue& queue, Cycle& cycle) {
    std::ranges::for_each(std::exchange(queue.running, {}), [&](RunId id) { runs_->cancel(cycle, id); });
    queue.on_trial.clear();
    queue.trial_objects.reset();
    queue.is_due = true;
    if (std::exchange(queue.goes_first_since, std::nullopt)) {
        wake();
    }
}

void GateStage::on_run_finished(Cycle& cycle, const Run& run) {
    for (auto& [key, queue] : queues_) {
        if (std::erase(queue.running, run.id) == 0) {
            continue;
        }
        queue.is_due = true;
        if (run.result.passed()) {
            std::erase_if(queue.passes, [&](const KnownRun& known) { return known.run.check == run.check; });
            queue.passes.push_back({run, queue.trial_objects});
            return;
        }
        queue.suspects = queue.on_trial;
        queue.failure = {run, queue.trial_objects};
        ++queue.failures;
        end_trial(queue, cycle);
        save(queue, cycle);
    }
}

bool GateStage::has_work() const {
    return std::ranges::any_of(queues_, [](const auto& entry) { return entry.second.is_due; });
}

void GateStage::wake() {
    std::ranges::for_each(queues_, [](auto& entry) { entry.second.is_due = true; });
}

bool GateStage::has_passed() const {
    return std::ranges::any_of(queues_, [](const auto& entry) { return entry.second.has_passed; });
}

std::vector<Cleared> GateStage::take_batch(Cycle& cycle, std::size_t proposals_max, bool may_land) {
    follow_trunk(cycle);
    for (auto& [key, queue] : queues_) {
        if (!std::exchange(queue.is_due, false) && !(queue.has_passed && may_land)) {
            continue;
        }
        auto passed =
            queue.running.empty() && !queue.waiting.empty() ? step(queue, cycle, proposals_max) : std::nullopt;
        queue.has_passed = passed.has_value();
        if (passed && may_land) {
            end_trial(queue, cycle);
            return clear_batch(cycle, std::move(*passed));
        }
    }
    return {};
}

/// The proposals stay in their queue until they land.
std::vector<Cleared> GateStage::clear_batch(Cycle& cycle, Passed passed) {
    passed_ = std::move(passed);
    std::vector<Cleared> batch = pipeline_->clear_together(cycle, passed_->trial.proposals);
    // If a proposal has come to need another check, the next rehearsal would pass and fail to clear again.
    for (const ProposalId id : batch.empty() ? passed_->trial.proposals : std::vector<ProposalId>{}) {
        lifecycle_->release(cycle, id);
    }
    passed_.reset();
    return batch;
}

/// Sends back the proposals of the last failed run, if it had only one or could not be made. Returns whether it did.
bool GateStage::settle_failure(Queue& queue, Cycle& cycle) {
    const Run run = queue.failure->run;
    if (run.result.status != RunResult::Status::error && run.proposals.size() > 1) {
        return false;
    }
    queue.suspects.clear();
    save(queue, cycle);
    for (const ProposalId id : run.proposals) {
        if (places_.contains(id)) {
            lifecycle_->send_back(cycle, id, refusal_for_run(run));
        }
    }
    queue.is_due = true;
    return true;
}

std::optional<GateStage::Passed> GateStage::step(Queue& queue, Cycle& cycle, std::size_t proposals_max) {
    if (queue.failure && settle_failure(queue, cycle)) {
        return std::nullopt;
    }
    // The first half of the suspects either passes and lands, or holds the guilty one.
    const bool was_tried = !queue.on_trial.empty();
    const std::vector<ProposalId>& source = was_tried                ? queue.on_trial
                                            : queue.suspects.empty() ? queue.waiting
                                                                     : queue.suspects;
    const std::size_t count = &source == &queue.suspects ? std::max<std::size_t>(1, source.size() / 2)
                                                         : std::min(source.size(), proposals_max);
    // A proposal that the rehearsal releases leaves `source`.
    const std::vector tried(source.begin(), source.begin() + static_cast<std::ptrdiff_t>(count));
    Rehearsal trial = pipeline_->rehearse(cycle, tried, *this);
    if (trial.proposals.empty()) {
        queue.is_due = true;
        return std::nullopt;
    }
    const LayeredObjects trial_objects(*trial.objects, cycle.objects());
    const auto stands = [&](const KnownRun& known) {
        return stands_for(known.run, trial.tree, LayeredObjects(*known.objects, trial_objects));
    };
    // If only one run of this search has failed, that may be chance, so the last suspect gets a run of its own.
    if (queue.suspects.size() == 1 && queue.failure && queue.failures > 1 && stands(*queue.failure)) {
        queue.failure->run.proposals = queue.suspects;
        settle_failure(queue, cycle);
        return std::nullopt;
    }
    std::vector<Run> passes;
    std::vector<Check> unknown;
    for (const Check& check : queue.checks) {
        const auto known = std::ranges::find_if(
            queue.passes, [&](const KnownRun& pass) { return pass.run.check == check && stands(pass); });
        const auto pass = known != queue.passes.end() ? known->run : known_pass(cycle.ledger(), check, trial.tree);
        pass ? passes.push_back(*pass) : unknown.push_back(check);
    }
    queue.on_trial = trial.proposals;
    if (!unknown.empty()) {
        queue.goes_first_since =
            was_tried && !queue.goes_first_since ? std::optional(++priority_claims_) : queue.goes_first_since;
        start_runs(queue, trial, unknown, cycle);
    }
    return unknown.empty() && !must_yield(queue) ? std::optional(Passed{std::move(trial), std::move(passes)})
                                                 : std::nullopt;
}

void GateStage::start_runs(Queue& queue, const Rehearsal& trial, const std::vector<Check>& checks, Cycle& cycle) {
    queue.trial_objects = trial.objects;
    for (const Check& check : checks) {
        queue.running.push_back(runs_->start(
            cycle, {.check = check, .purpose = Run::Purpose::gate, .tree = trial.tree, .proposals = trial.proposals},
            trial.objects));
    }
    const std::size_t others = trial.proposals.size() - 1;
    const std::string running = fmt::format("running {} (run {}){}", names_of(checks), to_string(queue.running.front()),
                                            others == 0 ? "" : fmt::format(" on this and {} more", others));
    const std::string searching = fmt::format("waiting: one of {} changes fails {}; finding out which",
                                              queue.suspects.size(), names_of(queue.checks));
    const std::set tried(trial.proposals.begin(), trial.proposals.end());
    for (const ProposalId id : queue.suspects.empty() ? trial.proposals : queue.suspects) {
        lifecycle_->table().at(id).tell_waiters(tried.contains(id) ? running : searching);
    }
}

bool GateStage::must_yield(const Queue& queue) const {
    return std::ranges::any_of(queues_, [&](const auto& entry) {
        const Queue& other = entry.second;
        return other.goes_first_since &&
               *other.goes_first_since < queue.goes_first_since.value_or(priority_claims_ + 1) &&
               std::ranges::find_first_of(other.checks, queue.checks) != other.checks.end();
    });
}

}  // namespace ft
