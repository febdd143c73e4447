#include "lanes/checks/gate/search.hpp"

#include <set>

#include "lanes/checks/gate/doubts.hpp"

namespace ft {

GateSearch::GateSearch(ProposalIds suspects, std::vector<Check> checks, std::optional<Failure> failure,
                       const Ledger& ledger)
    : suspects_(std::move(suspects)), checks_(std::move(checks)) {
    if (failure) {
        take_failure(std::move(*failure), ledger);
    }
}

GateSearch GateSearch::resume(ProposalIds suspects, std::vector<Check> checks, std::span<const RunId> evidence,
                              const Ledger& ledger) {
    GateSearch search(std::move(suspects), std::move(checks), std::nullopt, ledger);
    for (const RunId id : evidence) {
        const auto run = ledger.get<Run>(Table::runs, key_of(id));
        if (!run) {
            break;
        }
        if (!search.failure_) {
            search.take_failure({*run}, ledger);
        } else if (search.suspects_.size() == 1) {
            search.open_hearing().add_own_run(*run);
            search.standard_ =
                search.standard_ == Standard::one_pass_clears ? search.standard_ : Standard::several_passes_clear;
        }
    }
    return search;
}

std::vector<RunId> GateSearch::evidence() const {
    if (!failure_ || !hearing_ || !doubted_.empty()) {
        return failure_ ? std::vector{failure_->run.id} : std::vector<RunId>{};
    }
    std::vector<RunId> ids;
    std::ranges::transform(hearing_->evidence().failures, std::back_inserter(ids), &Run::id);
    std::ranges::transform(hearing_->evidence().passes, std::back_inserter(ids), &Run::id);
    return ids;
}

Hearing& GateSearch::open_hearing() {
    return hearing_ ? *hearing_
                    : hearing_.emplace(checks_, failure_.transform([](const Failure& failure) { return failure.run; }),
                                       is_known_to_vary_);
}

void GateSearch::take_failure(Failure failure, const Ledger& ledger) {
    checks_ = {failure.run.check};
    if (standard_ != Standard::several_passes_clear) {
        standard_ =
            names_a_steady_test(failure.run, ledger) ? Standard::one_pass_leaves_doubt : Standard::one_pass_clears;
    }
    failure_ = std::move(failure);
}

ProposalIds GateSearch::proposals() const {
    ProposalIds all = doubted_;
    all.insert(all.end(), suspects_.begin(), suspects_.end());
    return all;
}

std::size_t GateSearch::runs_under_way() const {
    return parts_.runs_under_way() + repeats_.runs_under_way() + (hearing_ ? hearing_->runs_under_way() : 0);
}

bool GateSearch::take_result(Cycle& cycle, TrialRunner& runner, const Run& run) {
    return parts_.take_result(cycle, runner, run) || repeats_.take_result(cycle, runner, run) ||
           (hearing_ && hearing_->take_result(cycle, runner, run));
}

GateSearch::Findings GateSearch::conclude(const GateTools& tools) {
    Findings findings;
    while (auto part = parts_.take_ended()) {
        if (part->could_not_run()) {
            findings.returned = std::exchange(suspects_, {});
            findings.refusal = refusal_for_run(*part->failure);
        } else {
            narrow(std::move(*part), tools.cycle.ledger());
        }
        end_needless_trials(tools.cycle, tools.runner);
    }
    if (const auto repeat = repeats_.take_ended()) {
        is_known_to_vary_ |= repeat->has_varied();
        repeat->failure ? start_over(tools) : clear_all(tools.cycle.ledger(), findings);
    }
    if (hearing_) {
        conclude_hearing(tools, findings);
    }
    if (suspects_.empty() || standard_ != Standard::one_pass_leaves_doubt) {
        findings.cleared = std::exchange(doubted_, {});
        cleared_.insert(cleared_.end(), findings.cleared.begin(), findings.cleared.end());
    }
    if (standard_ != Standard::one_pass_clears) {
        lift_doubt(tools.cycle.ledger(), findings.cleared);
        if (!std::exchange(has_marked_doubts_, true)) {
            mark_in_doubt(tools.cycle, proposals());
        }
    }
    return findings;
}

/// After a failure, the suspects that were not in the part are as likely to be bad as any new proposal.
void GateSearch::narrow(GateTrial part, Ledger& ledger) {
    is_known_to_vary_ |= part.has_varied();
    const std::set tested(part.own.begin(), part.own.end());
    std::erase_if(suspects_, [&](ProposalId id) { return tested.contains(id); });
    if (!part.failure) {
        doubted_.insert(doubted_.end(), part.own.begin(), part.own.end());
        return;
    }
    if (names_a_steady_test(*part.failure, ledger)) {
        lift_doubt(ledger, suspects_);
    }
    suspects_ = std::move(part.own);
    take_failure({std::move(*part.failure), part.rehearsal.objects}, ledger);
}

void GateSearch::end_needless_trials(Cycle& cycle, TrialRunner& runner) {
    const std::set suspected(suspects_.begin(), suspects_.end());
    parts_.all.remove_if([&](GateTrial& part) {
        std::erase_if(part.own, [&](ProposalId id) { return !suspected.contains(id); });
        const bool is_needless = part.own.empty() || part.own.size() == suspects_.size();
        if (is_needless) {
            runner.cancel(cycle, part);
        }
        return is_needless;
    });
}

void GateSearch::conclude_hearing(const GateTools& tools, Findings& findings) {
    if (const auto ruling = hearing_->conclude(tools)) {
        cancel(tools.cycle, tools.runner);
        if (ruling->refusal) {
            findings.returned = std::exchange(suspects_, {});
            findings.refusal = *ruling->refusal;
        } else {
            clear_all(tools.cycle.ledger(), findings);
            findings.chance_failure = findings.chance_failure ? findings.chance_failure : ruling->chance_failure;
        }
        return;
    }
    const std::vector<Run>& passes = hearing_->evidence().passes;
    if (standard_ != Standard::one_pass_leaves_doubt || passes.empty()) {
        return;
    }
    const bool repeats_the_failure =
        passes.back().tree == failure_->run.tree && passes.back().check == failure_->run.check;
    if (!repeats_the_failure || !doubted_.empty()) {
        repeat_failure(tools);
    }
}

void GateSearch::clear_all(Ledger& ledger, Findings& findings) {
    if (failure_) {
        findings.chance_failure = take_disproved_failure(ledger, failure_->run.check, failure_->run.tree);
    }
    doubted_ = proposals();
    suspects_.clear();
}

void GateSearch::repeat_failure(const GateTools& tools) {
    if (!failure_->objects) {
        start_over(tools);
        return;
    }
    cancel(tools.cycle, tools.runner);
    repeats_.all.push_back(tools.runner.repeat(tools.cycle, failure_->run, failure_->objects));
}

/// The doubted proposals are tested first, and all together, since the one after them may well be the cause.
void GateSearch::start_over(const GateTools& tools) {
    cancel(tools.cycle, tools.runner);
    standard_ = Standard::several_passes_clear;
    suspects_ = proposals();
    if (const std::size_t count = std::exchange(doubted_, {}).size(); count > 0) {
        start_part(tools, count);
    }
}

bool GateSearch::start_trial(const GateTools& tools) {
    return suspects_.size() > 1
               ? start_split(tools)
               : suspects_.size() == 1 && cleared_.empty() && repeats_.all.empty() && start_in_hearing(tools);
}

/// Halves the longest stretch of suspects that no trial under way divides.
bool GateSearch::start_split(const GateTools& tools) {
    std::set<std::size_t> cuts{0, suspects_.size()};
    std::ranges::for_each(parts_.all, [&](const GateTrial& part) { cuts.insert(part.own.size()); });
    std::size_t longest = 1;
    std::size_t count = 0;
    for (auto end = std::next(cuts.begin()); end != cuts.end(); ++end) {
        if (const std::size_t length = *end - *std::prev(end); length > longest) {
            longest = length;
            count = *std::prev(end) + length / 2;
        }
    }
    if (count > 0) {
        start_part(tools, count);
    }
    return count > 0;
}

/// Tests the first `count` suspects, or else lets go of those among them that no longer apply.
void GateSearch::start_part(const GateTools& tools, std::size_t count) {
    const ProposalIds part(suspects_.begin(), suspects_.begin() + static_cast<std::ptrdiff_t>(count));
    ProposalIds ids = cleared_;
    ids.insert(ids.end(), doubted_.begin(), doubted_.end());
    ids.insert(ids.end(), part.begin(), part.end());
    Rehearsal rehearsal = tools.rehearse(ids);
    const std::set tried(rehearsal.proposals.begin(), rehearsal.proposals.end());
    const auto is_left_out = [&](ProposalId id) { return std::ranges::count(part, id) > 0 && !tried.contains(id); };
    if (std::ranges::any_of(part, is_left_out)) {
        std::erase_if(suspects_, is_left_out);
        end_needless_trials(tools.cycle, tools.runner);
        return;
    }
    parts_.all.push_back(standard_ == Standard::several_passes_clear
                             ? tools.runner.start_strict(tools.cycle, std::move(rehearsal), part, checks_)
                             : tools.runner.start(tools.cycle, std::move(rehearsal), part, checks_));
    if (is_known_to_vary_) {
        parts_.all.back().passes_needed = passes_after_a_steady_test_failed_again;
    }
}

bool GateSearch::start_in_hearing(const GateTools& tools) {
    if (hearing_ && !hearing_->needs_own_trial(tools.cycle.ledger())) {
        return hearing_->start_trunk_trial(tools);
    }
    Rehearsal alone = tools.rehearse(ProposalIds(suspects_));
    if (!alone.proposals.empty()) {
        open_hearing().start_own_trial(tools, std::move(alone));
    } else if (standard_ == Standard::one_pass_leaves_doubt && !doubted_.empty()) {
        // It builds on a doubted proposal, so it cannot be tested alone.
        repeat_failure(tools);
    } else {
        suspects_.clear();
        cancel(tools.cycle, tools.runner);
    }
    return true;
}

void GateSearch::drop(Cycle& cycle, TrialRunner& runner, ProposalId id) {
    std::erase(cleared_, id);
    std::erase(doubted_, id);
    if (std::erase(suspects_, id) > 0) {
        // The failure may have been that proposal's.
        failure_.reset();
        standard_ = Standard::one_pass_clears;
        is_known_to_vary_ = false;
        cancel(cycle, runner);
    }
}

void GateSearch::cancel(Cycle& cycle, TrialRunner& runner) {
    parts_.cancel(cycle, runner);
    repeats_.cancel(cycle, runner);
    if (auto hearing = std::exchange(hearing_, std::nullopt)) {
        hearing->cancel(cycle, runner);
    }
}

}  // namespace ft
