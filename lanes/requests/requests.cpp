#include "lanes/requests/requests.hpp"

#include <map>

#include <fmt/core.h>

#include "lanes/requests/acceptance.hpp"
#include "notes/secrets.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

constexpr std::size_t exchanges_max = 3;
constexpr std::size_t questions_max = 5;
constexpr std::size_t question_bytes_max = 300;
constexpr std::size_t answer_bytes_max = 1'500;
constexpr std::size_t plan_tasks_max = 100;

Result<void> check_text(std::string_view text, std::size_t bytes_max) {
    if (trim(text).empty() || text.size() > bytes_max) {
        return fail(ErrorKind::invalid, fmt::format("the text must have from 1 to {} bytes", bytes_max),
                    "say it in a few sentences, or point to a file in the repository");
    }
    return {};
}

void put_request(IntentEditor& intents, const Request& request, Event::Kind kind, const std::string& user,
                 std::string text) {
    store_request(intents.cycle().ledger(), request);
    intents.cycle().announce(
        {.kind = kind, .user = user, .text = std::move(text), .intent = request.plan, .request = request.id});
}

std::unexpected<Error> bad_plan(std::string message) {
    return fail(ErrorKind::invalid, std::move(message), "correct the plan, and give it again");
}

Result<void> check_keys(const Plan& plan) {
    std::set<std::string> keys;
    for (const Plan::Task& task : plan.tasks) {
        if (!keys.insert(task.key).second) {
            return bad_plan(fmt::format(R"(two tasks have the key "{}")", clip(task.key, 60)));
        }
    }
    for (const Plan::Task& task : plan.tasks) {
        for (const std::string& key : task.after) {
            if (!keys.contains(key)) {
                return bad_plan(fmt::format(R"(task "{}" is to come after "{}", which is no task's key)",
                                            clip(task.key, 60), clip(key, 60)));
            }
        }
        if (const auto spec = edited({}, task.spec); !spec) {
            return bad_plan(
                fmt::format(R"(task "{}": {}; {})", clip(task.key, 60), spec.error().message, spec.error().hint));
        }
    }
    return {};
}

/// The tasks, each after those that it needs, and otherwise as given.
Result<std::vector<const Plan::Task*>> in_order(const Plan& plan) {
    std::vector<const Plan::Task*> order;
    std::set<std::string> placed;
    const auto is_ready = [&](const Plan::Task& task) {
        return !placed.contains(task.key) &&
               std::ranges::all_of(task.after, [&](const std::string& key) { return placed.contains(key); });
    };
    for (auto next = plan.tasks.end(); (next = std::ranges::find_if(plan.tasks, is_ready)) != plan.tasks.end();) {
        placed.insert(next->key);
        order.push_back(&*next);
    }
    std::string stuck;
    for (const Plan::Task& task : plan.tasks) {
        stuck +=
            placed.contains(task.key) ? "" : fmt::format(R"({}"{}")", stuck.empty() ? "" : ", ", clip(task.key, 60));
    }
    if (!stuck.empty()) {
        return bad_plan(fmt::format(R"("after" makes a cycle, so these can never start: {})", stuck));
    }
    return order;
}

Result<void> declare_tasks(IntentEditor& intents, Request request, const Plan& plan, const Pusher& by) {
    if (plan.tasks.size() > plan_tasks_max) {
        return bad_plan(fmt::format("a plan has at most {} tasks", plan_tasks_max));
    }
    // The person may have listed some already.
    request.criteria.insert(request.criteria.end(), plan.criteria.begin(), plan.criteria.end());
    auto criteria = checked_criteria(std::move(request.criteria));
    if (!criteria) {
        return pass_on(criteria);
    }
    request.criteria = std::move(*criteria);
    auto keys = check_keys(plan);
    auto order = keys ? in_order(plan) : pass_on(keys);
    if (auto room = order ? intents.check_room(plan.tasks.size()) : pass_on(order); !room) {
        return room;
    }
    std::map<std::string, IntentId> ids;
    for (const Plan::Task* task : *order) {
        IntentSpec spec = edited({}, task->spec).value();
        spec.why = spec.why.empty() ? request.text : spec.why;
        std::ranges::transform(task->after, std::back_inserter(spec.after),
                               [&](const std::string& key) { return ids.at(key); });
        ids[task->key] = intents.add({.spec = std::move(spec), .creator = request.creator, .request = request.id});
        request.tasks.push_back(ids[task->key]);
    }
    const std::string summary = fmt::format("planned as {} task{}", ids.size(), ids.size() == 1 ? "" : "s");
    intents.finish(request.plan, true, summary);
    put_request(intents, request, Event::Kind::request_planned, by.user,
                fmt::format("request {} is {}", to_string(request.id), summary));
    return {};
}

Result<void> put_questions(IntentEditor& intents, Request request, const Plan& plan, const Pusher& by) {
    if (request.exchanges.size() == exchanges_max) {
        return bad_plan(fmt::format("the person has answered {} times already, so give tasks now", exchanges_max));
    }
    if (plan.questions.size() > questions_max || std::ranges::any_of(plan.questions, [](const std::string& text) {
            return !check_text(text, question_bytes_max);
        })) {
        return bad_plan(
            fmt::format("ask at most {} questions, of 1 to {} bytes each", questions_max, question_bytes_max));
    }
    Intent intent = *intents.table().find(request.plan);
    intent.spec.waits_for = IntentSpec::Wait::answer;
    intent.failures = 0;
    intents.amend(std::move(intent), true);
    request.exchanges.push_back({plan.questions});
    put_request(intents, request, Event::Kind::request_questioned, by.user, plan.questions.front());
    return {};
}

}  // namespace

Result<RequestId> make_request(IntentEditor& intents, const std::string& text, const Pusher& by) {
    const auto sound = check_text(text, request_bytes_max);
    if (auto room = sound ? intents.check_room(1) : sound; !room) {
        return pass_on(room);
    }
    Request request{RequestId{++intents.cycle().ledger().head.requests}, mask_secrets(trim(text)), by,
                    intents.cycle().time()};
    const std::string gist = clip(trim(cut(request.text, '\n').first), 200);
    request.plan = intents.add({.kind = Intent::Kind::plan,
                                .spec = {.title = "Plan: " + gist, .why = request.text},
                                .creator = by,
                                .request = request.id});
    put_request(intents, request, Event::Kind::request_made, by.user, gist);
    return request.id;
}

Result<RequestId> take_plan(IntentEditor& intents, IntentId id, const Plan& plan, const Pusher& by) {
    const Intent* intent = intents.table().find(id);
    if (intent == nullptr || intent->kind != Intent::Kind::plan || intent->holder.id != by.id) {
        return fail(ErrorKind::conflict, fmt::format("you hold no lease on a plan intent {}", to_string(id)),
                    "take one first; if you had, the lease has ended or the request was cancelled");
    }
    if (plan.tasks.empty() == plan.questions.empty()) {
        return bad_plan(R"(a plan has either some "tasks" or some "questions")");
    }
    const Request request = find_request(intents.cycle().ledger(), intent->request).value();
    auto taken = (plan.tasks.empty() ? put_questions : declare_tasks)(intents, request, plan, by);
    return taken ? Result<RequestId>(request.id) : pass_on(taken);
}

Result<void> answer_request(IntentEditor& intents, RequestId id, std::uint64_t round, const std::string& text) {
    Request request = find_request(intents.cycle().ledger(), id).value();
    const Intent* plan = intents.table().find(request.plan);
    if (plan == nullptr || plan->spec.waits_for != IntentSpec::Wait::answer) {
        return fail(ErrorKind::conflict, "the request has no question that waits for an answer",
                    "git ft request show tells where it stands");
    }
    if (round != request.exchanges.size()) {
        return fail(ErrorKind::conflict,
                    fmt::format("this answers round {} of the planner's questions, and round {} is the one that waits",
                                round, request.exchanges.size()),
                    "read those questions, on the request's page or with git ft request show, and answer them; "
                    "in the API, give their \"round\"");
    }
    if (auto sound = check_text(text, answer_bytes_max); !sound) {
        return sound;
    }
    Request::Exchange& exchange = request.exchanges.back();
    exchange.answer = mask_secrets(trim(text));
    Intent intent = *plan;
    intent.spec.why += '\n';
    std::ranges::for_each(exchange.questions,
                          [&](const std::string& question) { intent.spec.why += "\nQuestion: " + question; });
    intent.spec.why += "\nAnswer: " + exchange.answer;
    intent.spec.waits_for = IntentSpec::Wait::nothing;
    intents.amend(std::move(intent), true);
    store_request(intents.cycle().ledger(), request);
    return {};
}

Result<void> cancel_request(IntentEditor& intents, RequestId id, const std::string& reason, const Pusher& by) {
    Request request = find_request(intents.cycle().ledger(), id).value();
    // The last task is withdrawn first, so that none is escalated for want of an earlier one.
    std::vector<IntentId> live(request.tasks.rbegin(), request.tasks.rend());
    live.push_back(request.plan);
    std::erase_if(live, [&](IntentId intent) { return intents.table().find(intent) == nullptr; });
    const auto is_met = [](const Criterion& criterion) { return criterion.state == Criterion::State::met; };
    if (live.empty() && (!request.cancelled.empty() || std::ranges::all_of(request.criteria, is_met))) {
        return !request.cancelled.empty() ? Result<void>{}
                                          : fail(ErrorKind::conflict, "nothing of the request is left to do",
                                                 "undo what has landed with git ft revert");
    }
    request.cancelled = fmt::format("{} cancelled it{}{}", by.user, reason.empty() ? "" : ": ", reason);
    for (const IntentId intent : live) {
        intents.finish(intent, false, fmt::format("{} cancelled request {}", by.user, to_string(id)));
    }
    put_request(intents, request, Event::Kind::request_cancelled, by.user, request.cancelled);
    return {};
}

}  // namespace ft
