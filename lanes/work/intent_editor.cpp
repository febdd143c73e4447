#include "lanes/work/intent_editor.hpp"

#include <fmt/core.h>

#include "ft/text.hpp"
#include "lanes/land/protected_branches.hpp"
#include "lanes/work/request.hpp"

namespace ft {
namespace {

using Verb = IntentCall::Verb;
using Kind = Event::Kind;

bool is_holder(const Intent& intent, const Pusher& pusher) {
    return intent.state == Intent::State::taken && intent.holder.id == pusher.id;
}

std::unexpected<Error> in_wrong_state(const Intent& intent, std::string hint) {
    const std::string by = intent.state == Intent::State::taken ? " by " + intent.holder.user : "";
    return fail(ErrorKind::conflict, fmt::format("intent {} is {}{}", to_string(intent.id), name_of(intent.state), by),
                std::move(hint));
}

/// Whether its request could not be built without it, as it can without one of several attempts.
bool is_needed_by_request(const Intent& intent) {
    return intent.request != RequestId::none && intent.attempt_at == IntentId::none;
}

Result<void> check_permission(const Intent& intent, const IntentCall& call, const Ledger& ledger) {
    const Pusher& by = call.by;
    const bool is_person = by.role >= Role::member;
    const bool is_creator = intent.creator.user == by.user;
    const auto only = [](std::string_view who, std::string_view what, std::string hint) {
        return fail(ErrorKind::forbidden, fmt::format("only {} may {}", who, what), std::move(hint));
    };
    if (call.verb == Verb::edit && !is_person && !is_creator && !is_holder(intent, by)) {
        return only("its creator, its holder or a member", "edit an intent", "take it first, or declare another");
    }
    if (call.verb == Verb::withdraw && !is_person && !is_creator) {
        return only("its creator or a member", "withdraw an intent", "escalate it, and a person will decide");
    }
    if (call.verb == Verb::withdraw && is_needed_by_request(intent) && by.role < Role::admin) {
        if (const std::string maker = find_request(ledger, intent.request).value().creator.user; maker != by.user) {
            return only("the request's maker or an admin", "withdraw its plan or its tasks",
                        "escalate it, or ask " + maker);
        }
    }
    if (call.verb == Verb::reopen && !is_person) {
        return only("a member", "reopen an intent", "it waits for a person; take another");
    }
    // Agents that share a user stay apart; a person can take back what any of their tokens holds.
    if ((call.verb == Verb::release || call.verb == Verb::escalate) && intent.state == Intent::State::taken &&
        !is_holder(intent, by) && by.role < (intent.holder.user == by.user ? Role::member : Role::admin)) {
        return only("its holder or an admin", "end a lease", "it ends by itself if the holder stays silent");
    }
    return {};
}

}  // namespace

std::unexpected<Error> no_such_intent() {
    return fail(ErrorKind::not_found, "there is no such intent", "list them with: git ft intent list");
}

Result<IntentView> IntentEditor::apply(const IntentCall& call) {
    if (call.verb == Verb::declare) {
        return declare(call);
    }
    auto intent = table_->load(call.id, cycle_->ledger());
    if (!intent) {
        return no_such_intent();
    }
    if (!intent->is_live()) {
        return in_wrong_state(*intent, "it has ended; take another, or declare what is left to do");
    }
    auto done = check_permission(*intent, call, cycle_->ledger());
    if (done) {
        done = call.verb == Verb::edit   ? edit(std::move(*intent), call)
               : call.verb == Verb::take ? take(*intent, call.by)
                                         : change_state(std::move(*intent), call);
    }
    return done ? Result<IntentView>(view(call.id)) : pass_on(done);
}

Result<IntentView> IntentEditor::declare(const IntentCall& call) {
    if (!call.spec.branch.empty() && !cycle_->ledger().branch_head(call.spec.branch)) {
        return no_such_branch(call.spec.branch);
    }
    auto spec = edited({.branch = call.spec.branch}, call.spec);
    if (!spec) {
        return pass_on(spec);
    }
    if (auto sound = check_dependencies(IntentId::none, spec->after); !sound) {
        return pass_on(sound);
    }
    if (const Intent* first = call.force ? nullptr : table_->like(*spec)) {
        IntentView given = view(first->id);
        given.duplicate = true;
        return given;
    }
    if (auto room = check_room(1); !room) {
        return pass_on(room);
    }
    return view(add({.spec = std::move(*spec), .creator = call.by}));
}

Result<void> IntentEditor::check_room(std::size_t more) const {
    if (table_->size() + more > limits_->live_intents_max) {
        return fail(ErrorKind::busy,
                    fmt::format("the repository has {} live intents (live_intents_max)", table_->size()),
                    "land or withdraw some, or ask the operator to raise that limit");
    }
    return {};
}

IntentId IntentEditor::open(Intent::Kind kind, IntentSpec spec) {
    spec.branch = cycle_->start().branch;
    return check_room(1) ? add({.kind = kind, .spec = std::move(spec), .creator = the_server()}) : IntentId::none;
}

IntentId IntentEditor::add(Intent intent) {
    const IntentId id{++cycle_->ledger().head.intents};
    const Intent::State state = untaken_state(intent.spec);
    const std::string user = intent.creator.user;
    intent.id = id;
    intent.created = cycle_->time();
    record(std::move(intent), state, Kind::intent_declared, user);
    tell_of_conflicts(id, {}, user);
    return id;
}

Result<void> IntentEditor::edit(Intent intent, const IntentCall& call) {
    auto spec = edited(intent.spec, call.spec);
    if (!spec) {
        return pass_on(spec);
    }
    if (auto sound = call.spec.after ? check_dependencies(intent.id, spec->after) : Result<void>{}; !sound) {
        return sound;
    }
    const auto known = table_->claims().against(intent);
    const bool is_waiting = intent.state == Intent::State::blocked || intent.state == Intent::State::open;
    const Intent::State state = is_waiting ? untaken_state(*spec) : intent.state;
    intent.spec = std::move(*spec);
    record(std::move(intent), state, Kind::intent_edited, call.by.user);
    tell_of_conflicts(call.id, known, call.by.user);
    return {};
}

Result<void> IntentEditor::take(const Intent& intent, const Pusher& by) {
    if (is_holder(intent, by)) {
        return {};
    }
    if (intent.state != Intent::State::open) {
        return in_wrong_state(intent, "take without an id, to get the best one that is open");
    }
    if (const auto obstacle = table_->queue().obstacle(leased_by(intent.spec))) {
        const std::string_view held = cut(obstacle->first.str(), '/').second;
        return fail(ErrorKind::conflict,
                    fmt::format("{} holds {} for intent {}", view(obstacle->second).intent.holder.user,
                                held.empty() ? "every path" : held, to_string(obstacle->second)),
                    "take without an id, to get one whose paths are free");
    }
    if (stop_if_over_budget(intent.id)) {
        return fail(ErrorKind::conflict, table_->find(intent.id)->reason, "an admin raises it with git ft budget");
    }
    lease(intent.id, by);
    return {};
}

IntentView IntentEditor::lease(IntentId id, const Pusher& to) {
    Intent intent = view(id).intent;
    intent.holder = to;
    // An earlier holder may have yet to report what it spent.
    constexpr std::size_t holders_kept_max = 3;
    intent.last_holders.insert(intent.last_holders.begin(), to.id);
    intent.last_holders.resize(std::min(intent.last_holders.size(), holders_kept_max));
    record(std::move(intent), Intent::State::taken, Kind::intent_taken, to.user);
    return view(id);
}

Result<void> IntentEditor::change_state(Intent intent, const IntentCall& call) {
    if (call.verb == Verb::renew) {
        return is_holder(intent, call.by)
                   ? Result<void>{}
                   : in_wrong_state(intent, "you hold no lease on it; take it again, or another");
    }
    if (call.verb == Verb::release && intent.state != Intent::State::taken) {
        return in_wrong_state(intent, "there is no lease to release");
    }
    if (call.verb == Verb::reopen && intent.state != Intent::State::escalated) {
        return in_wrong_state(intent, "only an escalated intent can be reopened");
    }
    const Intent::State untaken = untaken_state(intent.spec);
    intent.reason = call.reason;
    intent.failures = call.verb == Verb::reopen ? 0 : intent.failures;
    if (call.verb == Verb::withdraw) {
        if (is_needed_by_request(intent)) {
            intent.reason = call.by.user + (call.reason.empty() ? " gave no reason" : " said: " + call.reason);
        }
        withdraw(std::move(intent), call.by);
    } else if (call.verb == Verb::escalate) {
        record(std::move(intent), Intent::State::escalated, Kind::intent_escalated, call.by.user);
    } else {
        record(std::move(intent), untaken, call.verb == Verb::release ? Kind::intent_released : Kind::intent_opened,
               call.by.user);
    }
    return {};
}

void IntentEditor::withdraw(Intent intent, const Pusher& by) {
    const IntentId id = intent.id;
    record(std::move(intent), Intent::State::withdrawn, Kind::intent_withdrawn, by.user);
    // An intent that needed this one can neither wait for ever nor go ahead without it.
    for (const IntentId dependent : table_->dependents_of(id)) {
        if (Intent waiting = view(dependent).intent; waiting.state == Intent::State::blocked) {
            waiting.reason = fmt::format("it was to come after intent {}, which was withdrawn", to_string(id));
            record(std::move(waiting), Intent::State::escalated, Kind::intent_escalated, by.user);
        }
    }
}

void IntentEditor::close(Intent intent, const std::string& user, const Oid& commit) {
    const IntentId id = intent.id;
    intent.commit = commit ? commit : cycle_->ledger().head.tip;
    record(std::move(intent), Intent::State::landed, Kind::intent_landed, user);
    for (const IntentId dependent : table_->dependents_of(id)) {
        const Intent& waiting = *table_->find(dependent);
        if (waiting.state == Intent::State::blocked && untaken_state(waiting.spec) == Intent::State::open) {
            record(waiting, Intent::State::open, Kind::intent_opened, user);
        }
    }
}

void IntentEditor::finish(IntentId id, bool is_done, std::string reason) {
    Intent intent = view(id).intent;
    intent.reason = std::move(reason);
    is_done ? close(std::move(intent), the_server().user) : withdraw(std::move(intent), the_server());
}

void IntentEditor::retitle(IntentId id, std::string title) {
    Intent intent = view(id).intent;
    const Intent::State state = intent.state;
    intent.spec.title = std::move(title);
    record(std::move(intent), state, Kind::intent_edited, the_server().user);
}

void IntentEditor::reopen(IntentId id, std::string reason, const std::string& user) {
    Intent intent = view(id).intent;
    const Intent::State state = untaken_state(intent.spec);
    intent.reason = std::move(reason);
    intent.proposal = ProposalId::none;
    intent.commit = {};
    // The server's own reopening keeps the count, or work that lands and does no good would be redone for ever.
    intent.failures = user == the_server().user ? intent.failures : 0;
    intent.add_attempt(
        {.ending = Attempt::Ending::returned, .user = user, .text = intent.reason, .time = cycle_->time()});
    record(std::move(intent), state, Kind::intent_opened, user);
    for (const IntentId dependent : table_->dependents_of(id)) {
        if (const Intent& waiting = *table_->find(dependent); waiting.state == Intent::State::open) {
            record(waiting, Intent::State::blocked, Kind::intent_edited, user);
        }
    }
}

void IntentEditor::reverted(const Order& order) {
    const auto intent = table_->load(parse_intent_id(order.reopens), cycle_->ledger());
    if (!intent || intent->state != Intent::State::landed || intent->proposal != order.about ||
        intent->spec.branch != cycle_->start().branch) {
        return;
    }
    auto request = find_request(cycle_->ledger(), intent->request);
    if (request && !request->cancelled.empty()) {
        return;
    }
    reopen(intent->id, fmt::format("{} was reverted: {}", order.reverts.abbreviated(), order.decision.reason),
           order.decision.by);
    if (request) {
        // What met the criteria may be what has gone.
        std::ranges::transform(request->criteria, request->criteria.begin(), &Criterion::unjudged);
        store_request(cycle_->ledger(), *request);
    }
}

void IntentEditor::end_lease(IntentId id, const std::string& reason) {
    Intent intent = view(id).intent;
    const Intent::State state = untaken_state(intent.spec);
    intent.reason = reason;
    record(std::move(intent), state, Kind::lease_expired, {});
}

Refusable<const Intent*> IntentEditor::named_by(const Submission& submission, std::vector<std::string>& remarks) const {
    const IntentId id = parse_intent_id(submission.options.intent);
    const Intent* intent = table_->find(id);
    if (auto unwanted = why_unwanted(id)) {
        return std::unexpected(std::move(*unwanted));
    }
    if (intent != nullptr && intent->kind == Intent::Kind::plan) {
        remarks.push_back(fmt::format("no intent was closed: intent {} asks for a plan", to_string(id)));
        return nullptr;
    }
    if (intent == nullptr) {
        if (id != IntentId::none) {
            const auto ended = table_->load(id, cycle_->ledger());
            remarks.push_back(
                fmt::format("no intent was closed: intent {} {}", to_string(id),
                            ended ? fmt::format("is already {}", name_of(ended->state)) : "does not exist"));
        }
        return nullptr;
    }
    if (intent->spec.branch != submission.branch) {
        const std::string& name = cycle_->context().name_of(intent->spec.branch);
        return refuse(
            Code::bad_option, fmt::format("intent {} is to land on {}", to_string(id), name),
            fmt::format("make the change on origin/{0} and push it to refs/for/{0}, or push without intent=", name));
    }
    if (const auto fades = table_->leases().fades(id);
        fades && cycle_->time() < *fades && intent->holder.user != submission.pusher.user) {
        return refuse(Code::forbidden,
                      fmt::format("{} holds the lease on intent {}", intent->holder.user, to_string(id)),
                      "push without intent=, or wait until that lease is released or fades");
    }
    return intent->attempt_at != IntentId::none ? table_->find(intent->attempt_at) : intent;
}

void IntentEditor::landed(IntentId served, ProposalId proposal, const Pusher& pusher, std::span<const Path> written,
                          const Oid& commit) {
    if (served != IntentId::none) {
        Intent intent = view(served).intent;
        intent.proposal = proposal;
        intent.reason.clear();
        close(std::move(intent), pusher.user, commit);
    }
    if (table_->leases().empty()) {
        return;
    }
    for (const IntentId id : table_->leases().covering(on_branch(cycle_->start().branch, written))) {
        const Intent& held = *table_->find(id);
        if (held.holder.id == pusher.id) {
            continue;
        }
        Event notice{.kind = Kind::lease_moved, .user = pusher.user, .proposal = proposal, .commit = commit};
        const std::vector<Path> leased = paths_of(held.spec);
        std::ranges::copy_if(written, std::back_inserter(notice.paths),
                             [&](const Path& path) { return overlap({&path, 1}, leased); });
        notice.text = fmt::format("{} moved {}, which {} holds", commit.abbreviated(), notice.paths.at(0).str(),
                                  held.holder.user);
        notify(id, std::move(notice));
    }
}

Result<void> IntentEditor::check_dependencies(IntentId id, const std::vector<IntentId>& after) const {
    for (const IntentId first : after) {
        const auto named = table_->load(first, cycle_->ledger());
        if (!named || named->state == Intent::State::withdrawn) {
            return fail(ErrorKind::invalid,
                        fmt::format("\"after\" names intent {}, which {}", to_string(first),
                                    named ? "was withdrawn" : "does not exist"),
                        "declare first what must land first, and give its id");
        }
        // Nothing can depend on an intent that is only now being declared.
        if (id != IntentId::none && (first == id || table_->comes_after(first, id))) {
            return fail(ErrorKind::invalid,
                        fmt::format("that makes a cycle: intent {} cannot come after intent {}, which needs it",
                                    to_string(id), to_string(first)),
                        "leave that one out of \"after\"");
        }
    }
    return {};
}

Intent::State IntentEditor::untaken_state(const IntentSpec& spec) const {
    return spec.waits_for != IntentSpec::Wait::nothing ||
                   std::ranges::any_of(spec.after, [&](IntentId first) { return table_->find(first) != nullptr; })
               ? Intent::State::blocked
               : Intent::State::open;
}

void IntentEditor::record(Intent intent, Intent::State state, Event::Kind kind, const std::string& user) {
    const bool gives_reason = !intent.reason.empty() && kind != Kind::intent_taken && kind != Kind::intent_edited &&
                              kind != Kind::intent_opened;
    cycle_->announce(
        {.kind = kind,
         .user = user,
         .text = gives_reason ? fmt::format("{} ({})", intent.spec.title, intent.reason) : intent.spec.title,
         .proposal = intent.proposal,
         .intent = intent.id,
         .holder = intent.holder.user,
         .commit = intent.commit,
         .paths = paths_of(intent.spec),
         .request = intent.request,
         .branch = intent.spec.branch});
    intent.state = state;
    intent.updated = cycle_->time();
    intent.holder = state == Intent::State::taken ? intent.holder : Pusher{};
    table_->save(std::move(intent), cycle_->time());
}

void IntentEditor::tell_of_conflicts(IntentId id, const std::map<IntentId, std::string>& known,
                                     const std::string& user) {
    for (const auto& [other, resource] : table_->claims().against(*table_->find(id))) {
        if (known.contains(other)) {
            continue;
        }
        for (const auto& [told, of] : {std::pair(id, other), std::pair(other, id)}) {
            notify(told, {.kind = Kind::intent_conflict,
                          .user = user,
                          .text = fmt::format("intent {} disagrees about {}: {}", to_string(of), resource,
                                              table_->find(of)->spec.title),
                          .other = of});
        }
    }
}

void IntentEditor::notify(IntentId id, Event notice) {
    notice.intent = id;
    notice.holder = table_->find(id)->holder.user;
    table_->add_notice(id, cycle_->announce(std::move(notice)));
}

IntentView IntentEditor::view(IntentId id) const {
    auto intent = table_->load(id, cycle_->ledger());
    if (!intent) {
        throw Fault("an intent that is referred to is missing");
    }
    return table_->view(std::move(*intent));
}

}  // namespace ft
