#include "lanes/checks/gate/queue.hpp"

#include <set>

#include <fmt/core.h>

#include "lanes/checks/gate/doubts.hpp"

namespace ft {
namespace {

// The rate of bad proposals is that of about this many of the latest.
constexpr std::uint32_t recent_decisions_max = 1'000;
// So many good proposals are assumed, so that one early failure does not end all batching.
constexpr std::size_t assumed_decisions = 20;
// A cleared proposal that has been in so many failed batches goes without untested ones, in case it is the cause.
constexpr std::uint32_t failures_while_cleared_max = 2;

}  // namespace

GateQueue::GateQueue(Stored stored, const Ledger& ledger, Lifecycle& lifecycle, Runs& runs, FlakeStage& flakes)
    : stored_(std::move(stored)), lifecycle_(&lifecycle), flakes_(&flakes), runner_(runs) {
    std::span<const ProposalId> left = stored_.suspects;
    for (std::size_t at = 0; !left.empty(); ++at) {
        const auto suspects = left.first(at < stored_.search_sizes.size() ? stored_.search_sizes[at] : left.size());
        searches_.push_back(GateSearch::resume(
            {suspects.begin(), suspects.end()}, stored_.checks,
            at < stored_.search_evidence.size() ? stored_.search_evidence[at] : std::vector<RunId>{}, ledger));
        left = left.subspan(suspects.size());
    }
    std::ranges::for_each(stored_.suspects, [&](ProposalId id) { add(id, 0); });
}

/// A follower is not stored as a suspect, since it waits for its leader again after a restart.
void GateQueue::save(Cycle& cycle, const std::string& key) {
    ProposalIds suspects;
    stored_.search_sizes.clear();
    const auto evidence_before = std::exchange(stored_.search_evidence, {});
    for (const GateSearch& search : searches_) {
        const std::size_t before = suspects.size();
        std::ranges::copy_if(search.proposals(), std::back_inserter(suspects),
                             [&](ProposalId id) { return lifecycle_->table().at(id).is<state::Parked>(); });
        stored_.search_sizes.push_back(static_cast<std::uint32_t>(suspects.size() - before));
        stored_.search_evidence.push_back(search.evidence());
    }
    if (std::exchange(stored_.suspects, suspects) != suspects || stored_.search_evidence != evidence_before) {
        suspects.empty() ? cycle.ledger().erase(Table::gate_searches, key)
                         : cycle.ledger().put(Table::gate_searches, key, stored_);
    }
}

void GateQueue::add(ProposalId id, std::uint32_t rank) {
    const auto last_ahead =
        std::find_if(waiting_.rbegin(), waiting_.rend(), [&](ProposalId other) { return rank_of(other) >= rank; });
    waiting_.insert(last_ahead.base(), id);
    members_[id] = {rank};
}

void GateQueue::remove(Cycle& cycle, ProposalId id, bool has_landed) {
    std::erase(waiting_, id);
    members_.erase(id);
    if (has_landed) {
        count_decision(false);
        std::ranges::for_each(line_, [&](GateTrial& trial) { trial.drop(id); });
        for (; !line_.empty() && line_.front().own.empty(); line_.pop_front()) {
            runner_.cancel(cycle, line_.front());
        }
    } else {
        const auto first = std::ranges::find_if(line_, [&](const GateTrial& trial) { return trial.has(id); });
        cut_line(cycle, static_cast<std::size_t>(first - line_.begin()));
    }
    std::ranges::for_each(searches_, [&](GateSearch& search) { search.drop(cycle, runner_, id); });
    if (waiting_.empty()) {
        cut_line(cycle, 0);
        runner_.forget_all();
    }
}

void GateQueue::cancel_all(Cycle& cycle) {
    cut_line(cycle, 0);
    std::ranges::for_each(searches_, [&](GateSearch& search) { search.cancel(cycle, runner_); });
    searches_.clear();
}

void GateQueue::cut_line(Cycle& cycle, std::size_t from) {
    for (; line_.size() > from; line_.pop_back()) {
        GateTrial& trial = line_.back();
        for (const ProposalId id : trial.has_passed() ? trial.own : ProposalIds{}) {
            if (members_.contains(id)) {
                members_.at(id).is_cleared = true;
            }
        }
        runner_.cancel(cycle, trial);
    }
}

bool GateQueue::take_result(Cycle& cycle, const Run& run) {
    for (std::size_t at = 0; at < line_.size(); ++at) {
        if (runner_.take_result(cycle, line_[at], run)) {
            cut_line(cycle, line_[at].failure ? at + 1 : line_.size());
            return true;
        }
    }
    return std::ranges::any_of(searches_, [&](GateSearch& search) { return search.take_result(cycle, runner_, run); });
}

void GateQueue::conclude(const GateTools& tools) {
    if (!line_.empty() && line_.front().failure) {
        GateTrial failed = std::move(line_.front());
        line_.clear();
        failed.could_not_run() ? send_back(tools.cycle, failed.own, refusal_for_run(*failed.failure))
                               : begin_search(std::move(failed), tools.cycle.ledger());
    }
    for (GateSearch& search : searches_) {
        const GateSearch::Findings findings = search.conclude(tools);
        std::ranges::for_each(findings.cleared, [&](ProposalId id) { members_.at(id) = {rank_of(id), true}; });
        if (findings.chance_failure) {
            flakes_->count_once_landed(*findings.chance_failure, findings.cleared, tools.cycle.ledger());
        }
        send_back(tools.cycle, findings.returned, findings.refusal);
    }
    searches_.remove_if([](const GateSearch& search) { return search.proposals().empty(); });
}

/// Proposals that have been cleared are not suspected, unless an untested one builds on them or there is no other.
void GateQueue::begin_search(GateTrial failed, const Ledger& ledger) {
    ProposalIds suspects;
    for (const ProposalId id : failed.own) {
        Member& member = members_.at(id);
        member.is_cleared ? void(++member.failures_since) : suspects.push_back(id);
    }
    const auto follows = [&](ProposalId id) { return lifecycle_->table().at(id).follows != ProposalId::none; };
    if (suspects.empty() || std::ranges::any_of(suspects, follows)) {
        suspects = std::move(failed.own);
    }
    const std::string name = failed.failure->check.name;
    const std::string notice =
        suspects.size() == 1
            ? fmt::format("waiting: {} has failed once; running it again, and on trunk alone", name)
            : fmt::format("waiting: one of {} changes fails {}; finding out which", suspects.size(), name);
    for (const ProposalId id : suspects) {
        members_.at(id).is_cleared = false;
        std::ranges::for_each(searches_, [&](GateSearch& search) { search.stop_relying_on(id); });
        lifecycle_->table().at(id).tell_waiters(notice);
    }
    searches_.emplace_back(std::move(suspects), checks(),
                           GateSearch::Failure{std::move(*failed.failure), failed.rehearsal.objects}, ledger);
}

void GateQueue::send_back(Cycle& cycle, const ProposalIds& ids, const Refusal& refusal) {
    if (!ids.empty()) {
        count_decision(true);
    }
    for (const ProposalId id : ids) {
        // A follower has gone back with its leader.
        if (members_.contains(id)) {
            lifecycle_->send_back(cycle, id, refusal);
        }
    }
}

void GateQueue::count_decision(bool is_returned) {
    stored_.recently_returned += is_returned ? 1 : 0;
    if (++stored_.recently_decided >= recent_decisions_max) {
        stored_.recently_decided /= 2;
        stored_.recently_returned /= 2;
    }
}

/// A run tells the most when it is as likely to pass as to fail, which is at ln 2 over the rate of bad proposals.
std::size_t GateQueue::untested_in_a_batch() const {
    const std::size_t bad = stored_.recently_returned + searches_.size();
    const std::size_t all = stored_.recently_decided + assumed_decisions * (1 + searches_.size());
    return bad == 0 ? waiting_.size() : std::max<std::size_t>(1, all * 7 / (bad * 10));
}

std::size_t GateQueue::runs_under_way() const {
    std::size_t runs = 0;
    std::ranges::for_each(line_, [&](const GateTrial& trial) { runs += trial.running.size(); });
    std::ranges::for_each(searches_, [&](const GateSearch& search) { runs += search.runs_under_way(); });
    return runs;
}

void GateQueue::start_trials(const GateTools& tools, const Bounds& bounds) {
    while (runs_under_way() < bounds.runs_max && start_next_trial(tools, bounds)) {
        conclude(tools);
    }
}

/// A free runner goes where a result is surest to count: to the first batch, then to a search that has none, and only
/// then to further parts of a search or to batches that build on others.
bool GateQueue::start_next_trial(const GateTools& tools, const Bounds& bounds) {
    const auto start_idle = [&](GateSearch& search) {
        return search.runs_under_way() == 0 && search.start_trial(tools);
    };
    const auto start_more = [&](GateSearch& search) { return search.start_trial(tools); };
    const bool is_line_idle = std::ranges::all_of(line_, &GateTrial::has_passed);
    return (is_line_idle && extend_line(tools, bounds)) || std::ranges::any_of(searches_, start_idle) ||
           (!is_line_idle && extend_line(tools, bounds)) || std::ranges::any_of(searches_, start_more);
}

ProposalIds GateQueue::next_batch(const Bounds& bounds) const {
    std::set<ProposalId> ahead;
    if (!line_.empty()) {
        ahead.insert(line_.back().rehearsal.proposals.begin(), line_.back().rehearsal.proposals.end());
    }
    std::set<ProposalId> suspects;
    std::ranges::for_each(searches_, [&](const GateSearch& search) {
        std::ranges::copy(search.proposals(), std::inserter(suspects, suspects.end()));
    });
    const auto is_free = [&](ProposalId id) {
        const ProposalId leader = lifecycle_->table().at(id).follows;
        return !ahead.contains(id) && !suspects.contains(id) && (leader == ProposalId::none || ahead.contains(leader));
    };
    const auto is_doubted = [&](ProposalId id) {
        return members_.at(id).is_cleared && members_.at(id).failures_since >= failures_while_cleared_max &&
               is_free(id);
    };
    // Searches that find no runner would only pile up.
    const bool takes_untested =
        searches_.size() + 1 < 2 * bounds.runs_max && std::ranges::none_of(waiting_, is_doubted);
    std::size_t untested_left = takes_untested ? untested_in_a_batch() : 0;
    ProposalIds batch;
    for (auto id = waiting_.begin(); id != waiting_.end() && batch.size() < bounds.proposals_max; ++id) {
        if (const bool is_cleared = members_.at(*id).is_cleared; (is_cleared || untested_left > 0) && is_free(*id)) {
            untested_left -= is_cleared ? 0 : 1;
            batch.push_back(*id);
            ahead.insert(*id);
        }
    }
    return batch;
}

bool GateQueue::extend_line(const GateTools& tools, const Bounds& bounds) {
    const bool has_room = line_.empty() || (!line_.back().failure && line_.size() < bounds.runs_max);
    const ProposalIds batch = has_room ? next_batch(bounds) : ProposalIds{};
    if (batch.empty()) {
        return false;
    }
    ProposalIds ids = line_.empty() ? ProposalIds{} : line_.back().rehearsal.proposals;
    const ProposalIds ahead = ids;
    ids.insert(ids.end(), batch.begin(), batch.end());
    const std::size_t members_before = members_.size();
    Rehearsal rehearsal = tools.rehearse(ids);
    const ProposalIds& tried = rehearsal.proposals;
    if (tried.size() <= ahead.size() || !std::equal(ahead.begin(), ahead.end(), tried.begin())) {
        return members_.size() != members_before;
    }
    ProposalIds own(tried.begin() + std::ssize(ahead), tried.end());
    const std::size_t others = tried.size() - 1;
    const GateTrial& trial =
        line_.emplace_back(is_any_in_doubt(tools.cycle.ledger(), own)
                               ? runner_.start_strict(tools.cycle, std::move(rehearsal), std::move(own), checks())
                               : runner_.start(tools.cycle, std::move(rehearsal), std::move(own), checks()));
    for (const ProposalId id : trial.has_ended() ? ProposalIds{} : trial.own) {
        lifecycle_->table().at(id).tell_waiters(
            fmt::format("running {} (run {}){}", names_of(checks()), to_string(trial.running.front()),
                        others == 0 ? "" : fmt::format(" on this and {} more", others)));
    }
    return true;
}

}  // namespace ft
