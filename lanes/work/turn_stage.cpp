#include "lanes/work/turn_stage.hpp"

#include <fmt/core.h>

#include "lanes/validate/base.hpp"

namespace ft {
namespace {

constexpr std::chrono::hours retry_state_lifetime{1};
// A model needs this long to read a refusal, look at the files and answer, however quick its last attempt was.
constexpr std::chrono::seconds turn_min{60};
// Work that comes back after this many of the longest turns is taken for other work. No turn could help it anyway.
constexpr int attempt_turns_max = 5;
constexpr std::size_t covered_paths_max = 1000;
constexpr std::size_t retry_paths_max = 20;

constexpr auto anyone = [](const auto& /*owner*/) { return true; };

/// A refusal shows a listing with a slash, and the root as a dot.
std::vector<Path> paths_in(const Refusal& refusal) {
    std::vector<Path> paths;
    paths.reserve(refusal.paths.size());
    for (const PathProblem& problem : refusal.paths) {
        paths.push_back(Path::parse(problem.path.str()).value_or(Path{}));
    }
    return paths;
}

/// Stands for the names directly in `directory`, which a listing reads and an edit of a file leaves alone.
Path names_in(const Path& directory) {
    return directory / std::string_view("\0", 1);
}

/// The files that the proposal changes, and the names of each directory that it adds to or removes from.
std::vector<Path> writes_of(const Proposal& proposal, const Objects& objects) {
    Trees trees(objects);
    std::vector<Path> writes;
    for (const Step& step : proposal.steps) {
        for (const Change& change : step.changes) {
            writes.push_back(change.path);
            for (Path path = change.path; !path.is_root() && trees.find(step.tree_before, path).exists() !=
                                                                 trees.find(step.tree_after, path).exists();) {
                path = path.parent();
                writes.push_back(names_in(path));
            }
        }
    }
    return writes;
}

/// Most listings and searches never go stale, so they are covered only where they have sent the work back.
Footprint to_cover(const Proposal& proposal, const Refusal& refusal) {
    Footprint covered{paths_in(refusal), Footprint::of(proposal).writes};
    for (std::size_t at = 0; at < refusal.paths.size(); ++at) {
        if (refusal.paths[at].path.str().ends_with('/')) {
            covered.reads[at] = names_in(covered.reads[at]);
        }
    }
    for (const Read& read : proposal.reads) {
        if (!read.is<ListingRead>() && !read.is<SearchRead>()) {
            covered.reads.push_back(read.path());
        }
    }
    covered.reads.resize(std::min(covered.reads.size(), covered_paths_max));
    covered.writes.resize(std::min(covered.writes.size(), covered_paths_max));
    return covered;
}

/// The latest refusal's paths come first. The earlier ones are kept, because a pusher may go back and forth between
/// pieces of work.
std::vector<Path> joined(std::vector<Path> latest, const std::vector<Path>& earlier) {
    for (const Path& path : earlier) {
        if (std::ranges::find(latest, path) == latest.end()) {
            latest.push_back(path);
        }
    }
    latest.resize(std::min(latest.size(), retry_paths_max));
    return latest;
}

bool touches(const Proposal& proposal, const std::vector<Path>& paths) {
    const Footprint footprint = Footprint::of(proposal);
    return overlap(paths, footprint.writes) || overlap(paths, footprint.reads);
}

bool moved_after(std::uint64_t height, const Refusal& refusal, const Ledger& ledger) {
    return std::ranges::any_of(refusal.paths, [&](const PathProblem& problem) {
        return problem.moved_by && ledger.height_of(problem.moved_by->commit) > height;
    });
}

void tell_of_turn(Refusal& refusal, std::chrono::milliseconds left) {
    refusal.turn_seconds = static_cast<std::uint32_t>(std::chrono::ceil<std::chrono::seconds>(left).count());
    refusal.hint += fmt::format(". It is your turn: for {} s, others who write these paths wait", refusal.turn_seconds);
}

}  // namespace

TurnStage::TurnStage(const Context& context, const Ledger& ledger, Lifecycle& lifecycle)
    : context_(&context), lifecycle_(&lifecycle) {
    ledger.scan(Table::retry_states, {}, [&](std::string_view /*key*/, std::string_view value) {
        remember(codec::decode<RetryState>(value));
        return true;
    });
}

const Pusher* TurnStage::holder_ahead_of(const PreparedPush& push, const Objects& objects) const {
    const std::string& pusher = push.submission.pusher.id;
    const auto own = retry_states_.find(pusher);
    const RetryState* ahead = nullptr;
    // If two holders' redone work strays into each other's paths, the older goes first, so that they cannot deadlock.
    const bool waits = running_.any_clash({{}, writes_of(*push.proposal, objects)}, [&](const std::string& holder) {
        ahead = &retry_states_.at(holder);
        return own == retry_states_.end() || !own->second.turn_ends ||
               std::tie(ahead->first_arrived, holder) < std::tie(own->second.first_arrived, pusher);
    });
    return waits ? &ahead->pusher : nullptr;
}

Conclusion TurnStage::judge_arrived(Evaluation& evaluation) {
    PreparedPush& push = evaluation.push;
    // A revert is too urgent to wait, and a turn does not call back a proposal that is past this stage.
    if (!any_running() || push.submission.order || evaluation.is_second_look() ||
        !remeasure(push, evaluation.cycle.ledger(), evaluation.objects, *context_->limits)) {
        return Proceed{};
    }
    const Pusher* holder = holder_ahead_of(push, evaluation.objects);
    if (holder == nullptr) {
        return Proceed{};
    }
    return Park{fmt::format("waiting: {} has a turn on a path that this writes", holder->user), false};
}

void TurnStage::on_parked(Evaluation& evaluation) {
    const ProposalId id = evaluation.proposal.id();
    parked_behind_[holder_ahead_of(evaluation.push, evaluation.objects)->id].push_back(id);
    if (!parked_.contains(id)) {
        parked_uses_.add(parked_[id] = {{}, writes_of(*evaluation.push.proposal, evaluation.objects)}, id);
    }
}

std::optional<Park> TurnStage::on_refused(Evaluation& evaluation, Refusal& refusal) {
    Cycle& cycle = evaluation.cycle;
    const PreparedPush& push = evaluation.push;
    const Submission& submission = push.submission;
    const std::string& pusher = submission.pusher.id;
    leave(evaluation.proposal.id());
    if (refusal.next != Next::redo || refusal.paths.empty() || !push.proposal || !cycle.policy().leases().turns) {
        end_turn(pusher, cycle);
        return std::nullopt;
    }
    const std::vector<Path> refused_paths = paths_in(refusal);
    const auto found = retry_states_.find(pusher);
    const bool is_recent =
        found != retry_states_.end() &&
        submission.arrived <= found->second.told + attempt_turns_max * cycle.policy().leases().turn_max;
    const RetryState last = is_recent ? found->second : RetryState{};
    RetryState next{.pusher = submission.pusher,
                    .first_arrived = is_recent ? last.first_arrived : submission.arrived,
                    .told = cycle.time(),
                    .height = cycle.ledger().head.height,
                    .paths = joined(refused_paths, last.paths),
                    .base_height = trunk_within(push.proposal->base, cycle.ledger())};
    if (!touches(*push.proposal, last.paths) && !overlap(last.paths, refused_paths)) {
        end_turn(pusher, cycle);
        store(std::move(next), cycle);
        return std::nullopt;
    }
    // Only work that was redone after its refusal, and was overtaken again, has earned a turn.
    const bool was_redone = next.base_height > last.base_height && submission.arrived >= last.told;
    if (was_redone && moved_after(last.height, refusal, cycle.ledger()) && !requesting_pushers_.contains(pusher)) {
        next.covered = to_cover(*push.proposal, refusal);
        request_turn(evaluation.proposal.id(), std::move(next), submission.arrived - last.told, cycle);
        return Park{"this work has been overtaken again, so it queues for a turn", false};
    }
    if (last.turn_ends) {
        tell_of_turn(refusal, *last.turn_ends - cycle.time());
    } else if (was_redone) {
        store(std::move(next), cycle);
    }
    return std::nullopt;
}

void TurnStage::request_turn(ProposalId id, RetryState retry, std::chrono::milliseconds attempt, Cycle& cycle) {
    const std::string pusher = retry.pusher.id;
    const Place place(retry.first_arrived, id);
    requesting_pushers_.insert(pusher);
    requested_.add(retry.covered, place);
    requests_to_try_.insert(place);
    requests_.emplace(id, TurnRequest{place, std::move(retry), attempt});
    end_turn(pusher, cycle);
}

void TurnStage::on_moved(Cycle& cycle, const LiveProposal& live) {
    // A released proposal keeps its place until it is decided, so that no new turn gets ahead of it.
    if (live.is<state::Arrived, state::Queued>() || (live.is<state::Parked>() && live.is_kept_by(*this))) {
        return;
    }
    leave(live.id());
    // Others are not kept waiting for a review.
    if (live.is<state::Parked>() && live.outcome.review.awaits != Review::Awaits::nobody) {
        end_turn(live.outcome.pusher.id, cycle);
    }
}

void TurnStage::on_landed(Cycle& cycle, const LiveProposal& live, Landing& /*landing*/) {
    const PreparedPush& push = *live.push;
    const std::string& pusher = push.submission.pusher.id;
    if (!retry_states_.contains(pusher)) {
        return;
    }
    end_turn(pusher, cycle);
    RetryState retry = retry_states_.at(pusher);
    if (push.proposal && !touches(*push.proposal, retry.paths)) {
        // The landing is other work. Being overtaken by one's own landing earns no turn.
        retry.height = cycle.ledger().head.height;
        store(std::move(retry), cycle);
        return;
    }
    by_told_.erase({retry.told, pusher});
    retry_states_.erase(pusher);
    cycle.ledger().erase(Table::retry_states, pusher);
}

void TurnStage::leave(ProposalId id) {
    if (const auto node = parked_.extract(id)) {
        parked_uses_.remove(node.mapped(), id);
        wake_requests(node.mapped());
    }
    if (const auto node = requests_.extract(id)) {
        const TurnRequest& request = node.mapped();
        requested_.remove(request.retry.covered, request.place);
        requesting_pushers_.erase(request.retry.pusher.id);
        requests_to_try_.erase(request.place);
        wake_requests(request.retry.covered);
    }
}

void TurnStage::expire(Cycle& cycle) {
    const bool are_off = (any_running() || !requests_.empty()) && !cycle.policy().leases().turns;
    while (any_running() && (are_off || ends_.begin()->first <= cycle.time())) {
        end_turn(std::string(ends_.begin()->second), cycle);
    }
    while (are_off && !requests_.empty()) {
        freed_.push_back(requests_.begin()->first);
        leave(freed_.back());
    }
    while (!by_told_.empty() && by_told_.begin()->first + retry_state_lifetime <= cycle.time() &&
           !retry_states_.at(by_told_.begin()->second).turn_ends) {
        retry_states_.erase(by_told_.begin()->second);
        by_told_.erase(by_told_.begin());
    }
}

void TurnStage::release_freed(Cycle& cycle) {
    expire(cycle);
    for (const ProposalId id : std::exchange(freed_, {})) {
        if (const LiveProposal* live = lifecycle_->table().find(id); live != nullptr && live->is_kept_by(*this)) {
            lifecycle_->release(cycle, id);
        }
    }
}

void TurnStage::sweep(Cycle& cycle) {
    for (const auto& [ends, pusher] : std::set(ends_)) {
        if (!context_->screen->still_allowed(retry_states_.at(pusher).pusher)) {
            end_turn(pusher, cycle);
        }
    }
}

ProposalId TurnStage::next_to_decide(Cycle& cycle) {
    expire(cycle);
    if (!freed_paths_.empty()) {
        const std::vector<Path> paths(freed_paths_.begin(), freed_paths_.end());
        freed_paths_.clear();
        requests_to_try_.merge(requested_.reads.owners_of(paths));
        requests_to_try_.merge(requested_.writes.owners_of(paths));
    }
    while (!requests_to_try_.empty()) {
        const ProposalId id = requests_to_try_.extract(requests_to_try_.begin()).value().second;
        if (!can_start(requests_.at(id))) {
            continue;
        }
        TurnRequest request = requests_.at(id);
        leave(id);
        RetryState& retry = request.retry;
        const auto length = std::min<std::chrono::milliseconds>(
            std::max<std::chrono::milliseconds>(2 * request.attempt, turn_min), cycle.policy().leases().turn_max);
        retry.told = cycle.time();
        retry.height = cycle.ledger().head.height;
        retry.turn_ends = cycle.time() + length;
        cycle.announce({.kind = Event::Kind::turn_granted,
                        .user = retry.pusher.user,
                        .text = fmt::format("{} has a turn for {} s", retry.pusher.user,
                                            std::chrono::ceil<std::chrono::seconds>(length).count()),
                        .proposal = id,
                        .paths = retry.paths});
        store(std::move(retry), cycle);
        return id;
    }
    return ProposalId::none;
}

bool TurnStage::can_start(const TurnRequest& request) const {
    const Footprint& covered = request.retry.covered;
    return !running_.any_clash(covered, anyone) && !parked_uses_.any_clash(covered, anyone) &&
           !requested_.any_clash(covered, [&](const Place& other) { return other < request.place; });
}

std::optional<Time> TurnStage::next_due() const {
    if (!freed_.empty() || !requests_to_try_.empty() || !freed_paths_.empty()) {
        return Time{};
    }
    return any_running() ? std::optional(ends_.begin()->first) : std::nullopt;
}

/// Indexes `retry`, whose pusher must have no turn running.
void TurnStage::remember(RetryState retry) {
    const std::string pusher = retry.pusher.id;
    by_told_.erase({retry_states_[pusher].told, pusher});
    by_told_.emplace(retry.told, pusher);
    if (retry.turn_ends) {
        running_.add(retry.covered, pusher);
        ends_.emplace(*retry.turn_ends, pusher);
    }
    retry_states_[pusher] = std::move(retry);
}

void TurnStage::store(RetryState retry, Cycle& cycle) {
    cycle.ledger().put(Table::retry_states, retry.pusher.id, retry,
                       retry.turn_ends.value_or(retry.told) + retry_state_lifetime);
    remember(std::move(retry));
}

void TurnStage::end_turn(const std::string& pusher, Cycle& cycle) {
    const auto found = retry_states_.find(pusher);
    const std::optional<Time> ends = found == retry_states_.end() ? std::nullopt : found->second.turn_ends;
    if (!ends) {
        return;
    }
    RetryState retry = found->second;
    ends_.erase({*ends, pusher});
    running_.remove(retry.covered, pusher);
    wake_requests(std::exchange(retry.covered, {}));
    retry.turn_ends.reset();
    store(std::move(retry), cycle);
    if (const auto behind = parked_behind_.extract(pusher)) {
        std::ranges::copy_if(behind.mapped(), std::back_inserter(freed_),
                             [&](ProposalId id) { return parked_.contains(id); });
    }
}

void TurnStage::wake_requests(const Footprint& footprint) {
    if (!requests_.empty()) {
        freed_paths_.insert(footprint.reads.begin(), footprint.reads.end());
        freed_paths_.insert(footprint.writes.begin(), footprint.writes.end());
    }
}

}  // namespace ft
