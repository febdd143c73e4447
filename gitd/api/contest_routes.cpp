// The attempts at an intent: one after another, and racing each other.

#include "gitd/api/call.hpp"
#include "gitd/host/intent_commands.hpp"
#include "lanes/requests/contests.hpp"
#include "lanes/work/spending.hpp"
#include "notes/excerpt.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

// Bounds the sums, and what a slip in one report can do to them.
constexpr std::uint64_t reported_max = std::uint64_t{1} << 40;

Intent named_intent(const Call& call, const Ledger& ledger) {
    auto intent = ledger.get<Intent>(Table::intents, key_of(parse_intent_id(call.parts[1])));
    if (!intent) {
        throw CallFailed{no_such_intent().error()};
    }
    return std::move(*intent);
}

ApiAnswer list_attempts(const Call& call, Repository& repository) {
    const Ledger ledger = repository.ledger();
    const Intent intent = named_intent(call, ledger);
    Json items = Json::array();
    for (const Attempt& attempt : intent.attempts) {
        items.push_back({{"ending", Attempt::ending_names.at(static_cast<std::size_t>(attempt.ending))},
                         {"user", attempt.user},
                         {"model", attempt.model},
                         {"text", attempt.text},
                         {"spent", to_json(attempt.spend)},
                         {"time", to_json(attempt.time)},
                         {"newFiles", attempt.new_files}});
    }
    const auto over = why_over_budget(ledger, intent, repository.now());
    return answer({{"items", items},
                   {"next", nullptr},
                   {"failures", intent.failures},
                   {"overBudget", over ? Json(*over) : Json()}});
}

ApiAnswer add_attempt(const Call& call, Repository& repository) {
    const Pusher& by = call.caller().pusher;
    const Body body = call.body({"ending", "text", "model", "tokens", "costMicros", "newFiles"});
    const auto ending = enum_or_invalid<Attempt::Ending>(Attempt::ending_names, body.required_text("ending"),
                                                         "that is not how an attempt ends",
                                                         "docs/use/running-agents.md lists the endings");
    Attempt attempt{
        ending,
        by.user,
        clip(body.text("model").value_or(""), 200),
        body.text("text").value_or(""),
        {body.count("tokens", reported_max, 0).value_or(0), body.count("costMicros", reported_max, 0).value_or(0)}};
    for (const std::string& path : body.texts("newFiles").value_or(std::vector<std::string>{})) {
        if (attempt.new_files.size() < Attempt::new_files_max) {
            attempt.new_files.push_back(masked_excerpt(path, 300));
        }
    }
    const IntentId id = named_intent(call, repository.ledger()).id;
    or_fail(report_attempt(repository, id, by, attempt));
    ApiAnswer listed = list_attempts(call, repository);
    listed.status = 201;
    return listed;
}

Json entrant_json(const Entrant& entrant) {
    const bool has_candidate = entrant.proposal != ProposalId::none;
    Json object{{"intent", to_string(entrant.intent)},
                {"proposal", id_or_null(entrant.proposal)},
                {"user", has_candidate ? Json(entrant.user) : Json()},
                {"changedLines", entrant.changed_lines},
                {"tested", entrant.is_tested},
                {"lostBecause", text_or_null(entrant.lost_because)},
                {"checks", Json::array()}};
    for (const Run& run : entrant.runs) {
        object["checks"].push_back({{"name", run.check.name},
                                    {"run", to_string(run.id)},
                                    {"ok", run.result.passed()},
                                    {"optional", run.check.when == Check::When::optional}});
    }
    return object;
}

ApiAnswer show_contest(const Call& call, Repository& repository) {
    const Ledger ledger = repository.ledger();
    const Contest contest = or_not_found(find_contest(ledger, named_intent(call, ledger).contest),
                                         "that intent has no rivals", "git ft intent race gives it some");
    return answer({{"id", to_string(contest.id)},
                   {"ended", contest.has_ended},
                   {"winner", id_or_null(contest.winner)},
                   {"entrants", json_list(contest.entrants, entrant_json)}});
}

ApiAnswer add_contest(const Call& call) {
    const auto attempts = call.body({"attempts"}).count("attempts", Contests::entrants_max, 2);
    // More attempts cost more, which is for a person to decide.
    const RepositoryPtr repository = attempts ? call.open_repository(Role::member) : call.repository();
    const IntentId id = named_intent(call, repository->ledger()).id;
    or_fail(start_contest(*repository, id, attempts.value_or(0)));
    return show_contest(call, *repository);
}

}  // namespace

std::vector<Route> contest_routes() {
    return {
        {"GET", "repos/*/intents/*/attempts", permit::not_public("attempts"), Need::leader_read, list_attempts},
        {"POST", "repos/*/intents/*/attempts", permit::in_repository(Role::agent), Need::leader_write, add_attempt},
        {"GET", "repos/*/intents/*/contest", permit::not_public("candidates"), Need::leader_read, show_contest},
        {"POST", "repos/*/intents/*/contest", permit::in_repository(Role::agent), Need::leader_write, add_contest},
    };
}

}  // namespace ft
