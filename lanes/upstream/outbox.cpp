#include "lanes/upstream/outbox.hpp"

#include "lanes/upstream/foreign_commits.hpp"
#include "notes/adoption_note.hpp"
#include "notes/check_note.hpp"

namespace ft {
namespace {

using namespace std::chrono_literals;
using PushResult = UpstreamReport::PushResult;
using Kind = UpstreamOperation::Kind;
using std::chrono::seconds;

constexpr std::string_view state_row = "b";
constexpr std::string_view sealed_row = "p";

// The pause after a failure, with and without a push that waits for its answer.
constexpr auto short_backoff = 1s;
constexpr auto long_backoff = 10s;
// An upstream that hangs up on a cycle so many times, and for as long as doubt lasts, is taken to refuse it.
constexpr std::uint32_t doubtful_pushes_max = 3;
// Hosts count every push, so notes go less often than cycles.
constexpr std::uint64_t intervals_per_follow = 6;
constexpr auto follow_patience = 5s;

}  // namespace

std::optional<UpstreamState> Outbox::stored_state(const Ledger& ledger) {
    return ledger.get<UpstreamState>(Table::upstream, state_row);
}

std::optional<UpstreamSettings> Outbox::settings_in(const Ledger& ledger) {
    return ledger.get_of_trunk<UpstreamState>(Table::upstream, state_row).transform([](const UpstreamState& state) {
        return state.settings;
    });
}

Outbox::Outbox(const Ledger& ledger, OperationSlot& slot, Time now)
    : slot_(&slot),
      branch_(ledger.head.branch),
      state_(stored_state(ledger)),
      sealed_(ledger.get<SealedCycle>(Table::upstream, sealed_row)),
      doubted_since_(sealed_ ? std::optional(now) : std::nullopt),
      fetch_due_(branch_.empty() ? std::optional(Time{}) : std::nullopt) {
    slot_->sealed_by = sealed_ ? this : slot_->sealed_by;
}

Outbox::~Outbox() {
    slot_->sealed_by = slot_->sealed_by == this ? nullptr : slot_->sealed_by;
}

void Outbox::set_state(std::optional<UpstreamState> state, Ledger& ledger) {
    if (!state || !state_ || !is_same_place(state->settings, state_->settings)) {
        followers_.reset();
        seen_tip_.reset();
        problem_.reset();
        follow_problem_.reset();
        next_try_ = {};
        if (slot_->last.branch == branch_) {
            slot_->last.url.clear();
        }
        to_bring_back_ = {};
        only_fetches_ = false;
    }
    if (state && state_ && state->settings.interval_seconds != state_->settings.interval_seconds) {
        follow_due_ = {};
    }
    state_ = std::move(state);
    state_ ? ledger.put(Table::upstream, state_row, *state_) : ledger.erase(Table::upstream, state_row);
}

void Outbox::hurry() {
    next_try_ = std::min(next_try_, failed_ + short_backoff);
}

std::optional<Time> Outbox::free_from() const {
    if (!state_ || state_->rewritten || is_unsettled() || is_under_way() || slot_->sealed_by != nullptr ||
        to_bring_back_) {
        return std::nullopt;
    }
    return std::max<Time>(next_try_, state_->pushed + seconds(state_->settings.interval_seconds));
}

std::uint64_t Outbox::parts_max(std::uint64_t usual) const {
    return has_blamed_ ? 1 : suspects_ > 0 ? std::max<std::uint64_t>(1, suspects_ / 2) : usual;
}

void Outbox::put_sealed(SealedCycle sealed, Ledger& ledger) {
    ledger.put(Table::upstream, sealed_row, sealed);
    sealed_ = std::move(sealed);
    slot_->sealed_by = this;
}

SealedCycle Outbox::take_arrived(Cycle& cycle) {
    suspects_ -= std::min(suspects_, sealed_.value().parts);
    has_blamed_ = false;
    problem_.reset();
    next_try_ = {};
    UpstreamState state = state_.value();
    state.pushed = cycle.time();
    set_state(std::move(state), cycle.ledger());
    return take_dropped(cycle.ledger());
}

SealedCycle Outbox::take_dropped(Ledger& ledger) {
    ledger.erase(Table::upstream, sealed_row);
    slot_->sealed_by = nullptr;
    doubted_since_.reset();
    doubtful_pushes_ = 0;
    only_fetches_ = false;
    return std::exchange(sealed_, std::nullopt).value();
}

void Outbox::back_off(const Error& problem, Time now) {
    problem_ = problem;
    problem_is_of_push_ = true;
    failed_ = now;
    next_try_ = now + long_backoff;
}

Outbox::Consequence Outbox::on_report(const UpstreamReport& report, Cycle& cycle, seconds doubt_lasts) {
    // The report may be from an upstream that has since been given up.
    if (!state_ || slot_->last.url != state_->settings.url) {
        return Consequence::none;
    }
    const Time now = cycle.time();
    if (report.tip) {
        seen_ = now;
        seen_tip_ = report.tip;
        followers_.emplace();
        std::ranges::for_each(report.followers, [&](const NamedId& ref) { (*followers_)[ref.name] = ref.id; });
    }
    if (slot_->last.kind == Kind::push_followers) {
        on_report_of_followers(report, now);
    } else if (sealed_) {
        return on_report_of_sealed(report, cycle, doubt_lasts);
    } else if (report.problem) {
        problem_ = report.problem;
        problem_is_of_push_ = false;
    } else if (problem_ && (!problem_is_of_push_ || problem_->kind != ErrorKind::forbidden)) {
        // That the upstream can be read says nothing of whether it takes pushes.
        problem_.reset();
    }
    return Consequence::none;
}

void Outbox::on_report_of_followers(const UpstreamReport& report, Time now) {
    follow_problem_ = report.problem;
    const seconds gap(state_.value().settings.interval_seconds * intervals_per_follow);
    follow_due_ = report.problem                            ? now + std::max<seconds>(gap, long_backoff)
                  : report.push_result == PushResult::taken ? now + gap
                                                            : now;
}

Outbox::Consequence Outbox::on_report_of_sealed(const UpstreamReport& report, Cycle& cycle, seconds doubt_lasts) {
    const SealedCycle& sealed = sealed_.value();
    const Time now = cycle.time();
    // The cycle's first commit is enough: if the rest are gone, that is a rewrite of what has landed.
    if (report.push_result == PushResult::taken ||
        (report.tip && line_between(sealed.events.front().commit, *report.tip, cycle.ledger(), cycle.objects()))) {
        return Consequence::arrive;
    }
    // No push of the cycle that is still on its way can succeed now.
    if (report.tip && report.tip != sealed.from) {
        return Consequence::redo;
    }
    if (report.push_result == PushResult::unknown) {
        doubted_since_ = now;
        first_doubted_ = ++doubtful_pushes_ == 1 ? now : first_doubted_;
        only_fetches_ = doubtful_pushes_ >= doubtful_pushes_max && now >= first_doubted_ + doubt_lasts;
    }
    back_off(
        report.problem ? *report.problem : problem_.value_or(Error{ErrorKind::busy, "the upstream has not taken it"}),
        now);
    const bool is_refused = report.push_result == PushResult::refused || slot_->last.kind == Kind::fetch;
    if (is_refused && report.tip && has_outlasted_doubt(now, doubt_lasts)) {
        doubted_since_.reset();
    }
    if (report.push_result == PushResult::unknown && doubtful_pushes_ == 1) {
        next_try_ = now + short_backoff;
    }
    // However long a fault of the host lasts, it is no objection to the cycle.
    const bool is_fault = problem_.value().kind == ErrorKind::uncertain;
    return is_refused && !doubted_since_ && !is_fault ? on_refusal() : Consequence::turn_away;
}

/// The upstream may mind one change, such as a file that is too large, or all. Two refusals in a row of a single part
/// are taken to mean all.
Outbox::Consequence Outbox::on_refusal() {
    const std::uint64_t parts = sealed_.value().parts;
    suspects_ = parts > 1 ? parts : 0;
    if (parts == 1 && std::exchange(has_blamed_, true)) {
        return Consequence::blame_all;
    }
    next_try_ = {};
    return parts > 1 ? Consequence::redo : Consequence::blame;
}

void Outbox::forget_seen_tip(std::optional<Oid> rewritten, Ledger& ledger) {
    seen_tip_.reset();
    if (UpstreamState state = state_.value(); std::exchange(state.rewritten, rewritten) != rewritten) {
        set_state(std::move(state), ledger);
    }
}

void Outbox::draft_rewrite_accepted(Ledger& ledger) const {
    UpstreamState accepted = state_.value();
    accepted.rewritten.reset();
    ledger.put(Table::upstream, state_row, accepted);
}

void Outbox::reload(const Ledger& ledger) {
    if (state_ && state_->rewritten && !stored_state(ledger).value().rewritten) {
        state_->rewritten.reset();
        seen_tip_.reset();
    }
}

std::vector<PushedRef> Outbox::behind(const Ledger& ledger) const {
    std::vector<PushedRef> refs;
    if (!state_ || state_->rewritten || !followers_ || !branch_.empty()) {
        return refs;
    }
    const Head& head = ledger.head;
    for (const auto& [name, ours] : {std::pair{notes_ref, head.notes},
                                     {adoption_notes_ref, head.adoption_notes},
                                     {check_notes_ref, head.check_notes},
                                     {certified_ref, head.certified}}) {
        const auto found = followers_->find(std::string(name));
        const Oid theirs = found != followers_->end() ? found->second : Oid{};
        const bool is_removed = theirs != ours && ledger.is_removed(theirs);
        if (is_removed || (ours && theirs != ours)) {
            refs.push_back({std::string(name), ours, is_removed ? theirs : Oid{}});
        }
    }
    return refs;
}

bool Outbox::owes_follow(const Ledger& ledger, Time now) const {
    return now >= follow_due_ + follow_patience && !behind(ledger).empty();
}

void Outbox::plan(Cycle& cycle) {
    if (!state_) {
        return;
    }
    const Time now = cycle.time();
    const Time next_poll = now + seconds(state_->settings.poll_seconds);
    fetch_due_ = !fetch_due_ && state_->rewritten ? next_poll : fetch_due_;
    const auto kind = is_under_way() || seen_tip_ ? std::nullopt : next_operation(cycle.ledger(), now);
    if (!kind) {
        return;
    }
    const std::string& name = cycle.context().name_of(branch_);
    const bool is_own_ref = branch_.empty() && state_->settings.pull_requests;
    UpstreamOperation operation{.kind = *kind,
                                .url = state_->settings.url,
                                .trunk = cycle.ledger().head.tip,
                                .branch = branch_,
                                .ref = is_own_ref ? std::string(own_upstream_refs_prefix) + name : ref_of_branch(name)};
    if (kind == Kind::push_cycle) {
        operation.refs = {{operation.ref, sealed_.value().tip}};
    } else if (kind == Kind::push_followers) {
        operation.refs = behind(cycle.ledger());
    } else if (kind == Kind::bring_back) {
        operation.main = std::exchange(to_bring_back_, {});
    } else {
        fetch_due_ = branch_.empty() ? std::optional(next_poll) : std::nullopt;
    }
    slot_->last = operation;
    operation.objects = kind == Kind::push_cycle ? sealed_.value().objects : std::vector<NewObject>{};
    planned_ = std::move(operation);
}

std::optional<Kind> Outbox::next_operation(const Ledger& ledger, Time now) const {
    if (sealed_) {
        // To push the cycle again cannot land it twice, and settles a doubt that looking cannot: the first push may
        // still be running.
        return now < next_try_ ? std::nullopt : std::optional(only_fetches_ ? Kind::fetch : Kind::push_cycle);
    }
    if (to_bring_back_) {
        return Kind::bring_back;
    }
    if (fetch_due_ && now >= *fetch_due_) {
        return Kind::fetch;
    }
    return now >= follow_due_ && !behind(ledger).empty() ? std::optional(Kind::push_followers) : std::nullopt;
}

std::optional<UpstreamOperation> Outbox::take_operation() {
    slot_->is_under_way = is_under_way();
    return std::exchange(planned_, std::nullopt);
}

std::optional<Time> Outbox::next_due(const Ledger& ledger, bool has_ready) const {
    if (!state_ || is_under_way()) {
        return std::nullopt;
    }
    if (is_unsettled()) {
        return seen_tip_ ? Time{} : next_try_;
    }
    if (to_bring_back_) {
        return Time{};
    }
    const auto follow = behind(ledger).empty() ? std::nullopt : std::optional(follow_due_);
    return earliest(earliest(fetch_due_, follow), has_ready ? free_from() : std::nullopt);
}

}  // namespace ft
