#include <fmt/core.h>

#include "gitd/api/call.hpp"
#include "gitd/host/request_commands.hpp"
#include "gitd/os/log.hpp"
#include "hooks/review/embeddings.hpp"
#include "lanes/checks/commit_results.hpp"
#include "lanes/requests/request_view.hpp"
#include "lanes/work/spending.hpp"
#include "notes/secrets.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

constexpr std::uint64_t cap_max = std::uint64_t{1} << 52;
constexpr std::size_t embedded_requests_max = 500;

Json criterion_json(const Criterion& criterion, bool is_covered) {
    return {{"text", criterion.text},
            {"isCommand", criterion.is_command},
            {"state", Criterion::state_names.at(static_cast<std::size_t>(criterion.state))},
            {"reason", text_or_null(is_covered ? criterion.reason : "")},
            {"quotes", criterion.quotes},
            {"model", text_or_null(criterion.model)},
            {"tickedBy", text_or_null(criterion.ticked_by)},
            {"commit", to_json(criterion.commit)}};
}

/// A request's spending, release and logs are shown only to callers whose token covers the repository.
Json request_json(const RequestView& view, const Ledger& ledger, const Objects& objects, bool is_covered) {
    const Request& request = view.request;
    Json object{{"id", to_string(request.id)},
                {"text", request.text},
                {"stage", RequestView::stage_names.at(static_cast<std::size_t>(view.stage))},
                {"reason", text_or_null(view.reason)},
                {"needsPerson", view.needs_person},
                {"held", id_or_null(view.held)},
                {"createdBy", request.creator.user},
                {"created", to_json(request.created)},
                {"plan", to_string(request.plan)},
                {"exchanges", Json::array()},
                {"tasks", Json::array()},
                {"criteria",
                 json_list(request.criteria, [&](const Criterion& one) { return criterion_json(one, is_covered); })},
                {"spent", is_covered ? to_json(spent_on(ledger, request.id)) : Json()},
                {"budget", is_covered ? to_json(cap_of(ledger, request.id)) : Json()},
                {"release", is_covered && view.release ? to_json(*view.release) : Json()}};
    for (const Request::Exchange& exchange : request.exchanges) {
        object["exchanges"].push_back({{"questions", exchange.questions}, {"answer", text_or_null(exchange.answer)}});
    }
    for (const Intent& task : view.tasks) {
        Json& shown = object["tasks"].emplace_back(to_json(IntentView{task}));
        shown["certified"] = is_landing_certified(task.commit, ledger, objects);
    }
    return object;
}

Request named_request(const Call& call, const Repository& repository) {
    return or_not_found(find_request(repository.ledger(), RequestId{call.id_in_path()}), "there is no such request",
                        "list them with: git ft request list");
}

Json present_request(const Call& call, Repository& repository, RequestId id) {
    const Ledger ledger = repository.ledger();
    return request_json(view_of(find_request(ledger, id).value(), ledger, shipping_of(repository)), ledger,
                        repository.store(), belongs_to(call.request.caller, repository));
}

std::optional<RequestView> find_duplicate(const Call& call, Repository& repository, const std::string& text) {
    const Ledger ledger = repository.ledger();
    const Shipping shipping = shipping_of(repository);
    if (call.services.meanings == nullptr || ledger.head.requests == 0 || trim(text).empty() ||
        text.size() > request_bytes_max) {
        return likely_duplicate(text, ledger, shipping);
    }
    const std::vector<Request> latest = latest_requests(ledger, embedded_requests_max);
    std::vector<std::string> texts;
    std::ranges::transform(latest, std::back_inserter(texts), &Request::text);
    const auto alike = call.services.meanings->find_alike(mask_secrets(trim(text)), texts);
    if (!alike) {
        log_warning("the embeddings endpoint failed, so a request was compared by its words",
                    {{"cause", alike.error().message}});
        return likely_duplicate(text, ledger, shipping);
    }
    for (const std::size_t at : *alike) {
        if (RequestView view = view_of(latest[at], ledger, shipping); view.stage != RequestView::Stage::not_built) {
            return view;
        }
    }
    return std::nullopt;
}

ApiAnswer add_request(const Call& call, Repository& repository) {
    const Body body = call.body({"text", "force"});
    const std::string text = body.required_text("text");
    if (const auto like = body.flag("force").value_or(false) ? std::nullopt : find_duplicate(call, repository, text)) {
        Json object = request_json(*like, repository.ledger(), repository.store(), true);
        object["duplicate"] = true;
        return answer(object);
    }
    const RequestId id = or_fail(make_request(repository, text, call.caller().pusher));
    return answer(present_request(call, repository, id), 201);
}

ApiAnswer list_requests(const Call& call, Repository& repository) {
    const Ledger ledger = repository.ledger();
    const Shipping shipping = shipping_of(repository);
    return answer(call.page_downwards(ledger.head.requests, [&](std::uint64_t id) {
        return request_json(view_of(find_request(ledger, RequestId{id}).value(), ledger, shipping), ledger,
                            repository.store(), belongs_to(call.request.caller, repository));
    }));
}

enum class Grouping { stage, person, need };

std::string group_of(const RequestView& view, Grouping grouping) {
    if (grouping == Grouping::need) {
        return view.needs_person ? "person" : "nobody";
    }
    return grouping == Grouping::person
               ? view.request.creator.user
               : std::string(RequestView::stage_names.at(static_cast<std::size_t>(view.stage)));
}

/// Counts all requests, and lists the newest of each group. The cursor is for the one group that the query names.
ApiAnswer list_request_groups(const Call& call, Repository& repository) {
    const auto grouping = enum_or_invalid<Grouping>(std::to_array<std::string_view>({"stage", "person", "need"}),
                                                    call.query("by").empty() ? "stage" : call.query("by"),
                                                    "that is not a grouping", "group by stage, person or need");
    const Ledger ledger = repository.ledger();
    const Shipping shipping = shipping_of(repository);
    const std::size_t size = call.page_size();
    const std::uint64_t from = call.cursor().value_or(ledger.head.requests);
    const std::string paged = call.query("group");
    struct Group {
        std::uint64_t count = 0;
        std::vector<Json> items;
        std::uint64_t next = 0;
    };
    std::map<std::string, Group> groups;
    for (std::uint64_t id = ledger.head.requests; id > 0; --id) {
        const RequestView view = view_of(find_request(ledger, RequestId{id}).value(), ledger, shipping);
        auto& [name, group] = *groups.try_emplace(group_of(view, grouping)).first;
        ++group.count;
        if (group.items.size() == size) {
            group.next = std::max(group.next, id);
        } else if (name != paged || id <= from) {
            group.items.push_back(
                request_json(view, ledger, repository.store(), belongs_to(call.request.caller, repository)));
        }
    }
    Json items = Json::array();
    for (const auto& [name, group] : groups) {
        items.push_back(
            {{"name", name}, {"count", group.count}, {"items", group.items}, {"next", id_or_null(group.next)}});
    }
    return answer({{"items", items}, {"next", nullptr}});
}

ApiAnswer show_request(const Call& call, Repository& repository) {
    return answer(present_request(call, repository, named_request(call, repository).id));
}

ApiAnswer give_answer(const Call& call, Repository& repository) {
    const Body body = call.body({"text", "round"});
    const std::string text = body.required_text("text");
    // Only the first questions can be told without a number.
    const std::uint64_t round = body.count("round", cap_max).value_or(1);
    const RequestId id = named_request(call, repository).id;
    or_fail(answer_request(repository, id, round, text));
    return show_request(call, repository);
}

Request own_request(const Call& call, const Repository& repository, std::string_view action) {
    const Pusher& by = call.caller().pusher;
    Request request = named_request(call, repository);
    if (request.creator.user != by.user && by.role < Role::admin) {
        throw CallFailed{{ErrorKind::forbidden, fmt::format("only its maker or an admin may {} a request", action),
                          "ask " + request.creator.user}};
    }
    return request;
}

ApiAnswer cancel(const Call& call, Repository& repository) {
    const std::string reason = mask_secrets(clip(call.body({"reason"}).text("reason").value_or(""), 1'000));
    or_fail(cancel_request(repository, own_request(call, repository, "cancel").id, reason, call.caller().pusher));
    return show_request(call, repository);
}

std::vector<Criterion> criteria_in(const Body& body) {
    std::vector<Criterion> criteria;
    for (const bool is_command : {false, true}) {
        for (std::string& text :
             body.texts(is_command ? "mustPass" : "mustBeTrue").value_or(std::vector<std::string>{})) {
            criteria.push_back({std::move(text), is_command});
        }
    }
    return criteria;
}

ApiAnswer set_criteria(const Call& call, Repository& repository) {
    const std::vector<Criterion> criteria = criteria_in(call.body({"mustBeTrue", "mustPass"}));
    or_fail(edit_criteria(repository, own_request(call, repository, "edit the criteria of").id, criteria));
    return show_request(call, repository);
}

ApiAnswer tick(const Call& call, Repository& repository) {
    const std::string text = call.body({"text"}).required_text("text");
    or_fail(tick_criterion(repository, own_request(call, repository, "tick the criteria of").id, text, call.user()));
    return show_request(call, repository);
}

Plan plan_in(const Body& body) {
    Plan plan{.questions = body.texts("questions").value_or(std::vector<std::string>{}), .criteria = criteria_in(body)};
    for (const Body& task : body.objects("tasks", {"key", "title", "why", "paths", "priority", "after", "claims"})
                                .value_or(std::vector<Body>{})) {
        const std::string place = std::to_string(plan.tasks.size() + 1);
        try {
            plan.tasks.push_back({task.text("key").value_or(place), spec_without_order_in(task),
                                  task.texts("after").value_or(std::vector<std::string>{})});
        } catch (const CallFailed& failed) {
            invalid(fmt::format("task number {}: {}", place, failed.error.message), failed.error.hint);
        }
    }
    return plan;
}

ApiAnswer give_plan(const Call& call, Repository& repository) {
    const Plan plan = plan_in(call.body({"tasks", "questions", "mustBeTrue", "mustPass"}));
    const RequestId id = or_fail(submit_plan(repository, parse_intent_id(call.parts[1]), plan, call.caller().pusher));
    return answer(present_request(call, repository, id));
}

CapEdit cap_edit_in(const std::optional<Body>& body) {
    return body ? CapEdit{body->count("tokens", cap_max, 0), body->count("costMicros", cap_max, 0)} : CapEdit{};
}

ApiAnswer set_request_budget(const Call& call, Repository& repository) {
    const CapEdit edit = cap_edit_in(call.body({"tokens", "costMicros"}));
    const RequestId id = named_request(call, repository).id;
    or_fail(edit_request_cap(repository, id, edit));
    return show_request(call, repository);
}

ApiAnswer show_budgets(const Call& call, Repository& repository) {
    const Ledger ledger = repository.ledger();
    const Caps caps = caps_of(ledger);
    const Time now = repository.now();
    return answer({{"request", to_json(caps.request)},
                   {"user", to_json(caps.user)},
                   {"repository", to_json(caps.repository)},
                   {"spentForYou", to_json(spent_today(ledger, call.user(), now))},
                   {"spentInAll", to_json(spent_today(ledger, {}, now))}});
}

ApiAnswer set_budgets(const Call& call, Repository& repository) {
    const Body body = call.body({"request", "user", "repository"});
    const auto edit_of = [&](const char* name) { return cap_edit_in(body.object(name, {"tokens", "costMicros"})); };
    or_fail(edit_caps(repository, {edit_of("request"), edit_of("user"), edit_of("repository")}));
    return show_budgets(call, repository);
}

}  // namespace

std::vector<Route> request_routes() {
    return {
        {"POST", "repos/*/requests", permit::in_repository(Role::member), Need::leader_write, add_request},
        {"GET", "repos/*/requests", permit::in_repository(Role::viewer), Need::leader_read, list_requests},
        {"GET", "repos/*/request-groups", permit::in_repository(Role::viewer), Need::leader_read, list_request_groups},
        {"GET", "repos/*/requests/*", permit::in_repository(Role::viewer), Need::leader_read, show_request},
        {"POST", "repos/*/requests/*/answer", permit::in_repository(Role::member), Need::leader_write, give_answer},
        {"POST", "repos/*/requests/*/cancel", permit::in_repository(Role::member), Need::leader_write, cancel},
        {"PUT", "repos/*/requests/*/criteria", permit::in_repository(Role::member), Need::leader_write, set_criteria},
        {"POST", "repos/*/requests/*/tick", permit::in_repository(Role::member), Need::leader_write, tick},
        {"PATCH", "repos/*/requests/*/budget", permit::in_repository(Role::admin), Need::leader_write,
         set_request_budget},
        {"POST", "repos/*/intents/*/plan", permit::in_repository(Role::agent), Need::leader_write, give_plan},
        {"GET", "repos/*/budgets", permit::not_public("budgets"), Need::read, show_budgets},
        {"PATCH", "repos/*/budgets", permit::in_repository(Role::admin), Need::leader_write, set_budgets},
    };
}

}  // namespace ft
