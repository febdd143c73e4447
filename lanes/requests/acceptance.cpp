#include "lanes/requests/acceptance.hpp"

#include <fmt/core.h>

#include "lanes/requests/request_view.hpp"
#include "notes/secrets.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

using CriterionState = Criterion::State;

constexpr std::size_t criteria_max = 20;
constexpr std::size_t criterion_bytes_max = 500;

Criterion* find_like(std::vector<Criterion>& criteria, const Criterion& sought) {
    const auto found =
        std::ranges::find_if(criteria, [&](const Criterion& one) { return one.asks_the_same_as(sought); });
    return found != criteria.end() ? &*found : nullptr;
}

IntentSpec repair_for(const Request& request) {
    std::string why = "The request's tasks have landed, but this is not yet true:\n";
    for (const Criterion& criterion : request.criteria) {
        if (criterion.state == CriterionState::unmet) {
            why += fmt::format("\n- {}{}\n  {}\n", criterion.is_command ? "This command exits with 0: " : "",
                               criterion.text, criterion.reason);
        }
    }
    return {.title = fmt::format("Complete request {}: {}", to_string(request.id),
                                 clip(trim(cut(request.text, '\n').first), 150)),
            .why = clip(why, 8'000)};
}

void announce_if_accepted(Cycle& cycle, const Request& request, const std::string& user) {
    if (std::ranges::all_of(request.criteria, [](const Criterion& one) { return one.state == CriterionState::met; })) {
        cycle.announce({.kind = Event::Kind::request_accepted,
                        .user = user,
                        .text = fmt::format("request {} meets all its criteria", to_string(request.id)),
                        .request = request.id});
    }
}

/// A task may have been reverted and have landed again since `commit` was judged.
bool has_every_task(const Oid& commit, const Request& request, const Ledger& ledger) {
    return std::ranges::all_of(request.tasks, [&](IntentId id) {
        const Intent task = ledger.get<Intent>(Table::intents, key_of(id)).value();
        return task.state != Intent::State::landed || is_within(task.commit, commit, ledger);
    });
}

/// The repair may undo what was met, so all that no person has ticked is judged again after it.
void open_repair(IntentEditor& intents, Request& request) {
    request.repair = intents.add({.spec = repair_for(request), .creator = request.creator, .request = request.id});
    request.tasks.push_back(request.repair);
    for (Criterion& criterion : request.criteria) {
        criterion = criterion.ticked_by.empty() ? criterion.unjudged() : criterion;
    }
}

}  // namespace

Result<std::vector<Criterion>> checked_criteria(std::vector<Criterion> typed) {
    std::vector<Criterion> criteria;
    for (Criterion& criterion : typed) {
        criterion.text = mask_secrets(trim(criterion.text));
        if (criterion.text.size() > criterion_bytes_max || criterion.text.contains('\0') ||
            typed.size() > criteria_max) {
            return fail(ErrorKind::invalid,
                        fmt::format("a request has at most {} criteria, each a text of up to {} bytes", criteria_max,
                                    criterion_bytes_max),
                        "keep those that matter most, and put a long command in a script");
        }
        if (!criterion.text.empty() && find_like(criteria, criterion) == nullptr) {
            criteria.push_back(std::move(criterion));
        }
    }
    return criteria;
}

Result<void> edit_criteria(Cycle& cycle, RequestId id, std::vector<Criterion> typed) {
    auto criteria = checked_criteria(std::move(typed));
    if (!criteria) {
        return pass_on(criteria);
    }
    Request request = find_request(cycle.ledger(), id).value();
    for (Criterion& criterion : *criteria) {
        const Criterion* known = find_like(request.criteria, criterion);
        criterion = known != nullptr && known->state == CriterionState::met ? *known : criterion;
    }
    request.criteria = std::move(*criteria);
    store_request(cycle.ledger(), request);
    return {};
}

Result<void> tick_criterion(Cycle& cycle, RequestId id, const std::string& text, const std::string& user) {
    Request request = find_request(cycle.ledger(), id).value();
    if (!request.cancelled.empty()) {
        return fail(ErrorKind::conflict, "the request is cancelled", "make a new one with git ft request");
    }
    const auto found = std::ranges::find(request.criteria, text, &Criterion::text);
    if (found == request.criteria.end()) {
        return fail(ErrorKind::conflict, "the request has no such criterion",
                    "git ft request show lists those that it has now");
    }
    *found = {.text = text,
              .is_command = found->is_command,
              .state = CriterionState::met,
              .ticked_by = user,
              .commit = cycle.ledger().head.tip};
    store_request(cycle.ledger(), request);
    announce_if_accepted(cycle, request, user);
    return {};
}

void settle_criteria(IntentEditor& intents, const Request& judged) {
    Cycle& cycle = intents.cycle();
    Request request = find_request(cycle.ledger(), judged.id).value();
    const auto is_live = [&](IntentId task) { return intents.table().find(task) != nullptr; };
    if (request.tasks != judged.tasks || !request.cancelled.empty() || std::ranges::any_of(request.tasks, is_live)) {
        return;
    }
    for (const Criterion& result : judged.criteria) {
        if (Criterion* own = find_like(request.criteria, result);
            own != nullptr && own->state == CriterionState::open &&
            has_every_task(result.commit, request, cycle.ledger())) {
            *own = result;
        }
    }
    if (const auto unmet = std::ranges::find(request.criteria, CriterionState::unmet, &Criterion::state);
        unmet != request.criteria.end()) {
        cycle.announce({.kind = Event::Kind::request_unmet, .text = "not met: " + unmet->text, .request = request.id});
        if (request.repair == IntentId::none && intents.check_room(1)) {
            open_repair(intents, request);
        }
    }
    store_request(cycle.ledger(), request);
    announce_if_accepted(cycle, request, {});
}

}  // namespace ft
