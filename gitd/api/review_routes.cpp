#include <fmt/core.h>

#include "gitd/api/call.hpp"
#include "gitd/host/proposal_commands.hpp"
#include "gitd/os/log.hpp"
#include "gitd/review/learned_rule.hpp"
#include "gitd/review/stored_proposal.hpp"
#include "hooks/review/brief.hpp"
#include "hooks/screen/trunk_policy.hpp"
#include "lanes/land/orders.hpp"
#include "notes/secrets.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

constexpr std::size_t reason_bytes_max = 2'000;
// Past this a person is better served by git, at `refs/held/ID`.
constexpr std::size_t shown_diff_bytes_max = mebibyte;

enum class Reason { required, optional };

/// The reason goes into a note, a commit message and a rule's hint.
std::string reason_in(const Body& body, Reason need) {
    const std::string reason(trim(body.text("reason").value_or("")));
    if (reason.empty() && need == Reason::required) {
        invalid("\"reason\" is missing", "say what was wrong, for whoever has to put it right");
    }
    if (reason.size() > reason_bytes_max || reason.contains('\0')) {
        invalid(fmt::format("\"reason\" must be text within {} bytes", reason_bytes_max), "shorten it");
    }
    return mask_secrets(reason);
}

Oid commit_in(std::string_view text, std::string_view what, std::string hint) {
    const auto id = Oid::from_hex(text);
    if (!id) {
        invalid(fmt::format("{} must be a full commit id", what), std::move(hint));
    }
    return *id;
}

/// What an admin orders may have to wait, and signing out of the web view revokes the token that the page used.
Pusher orderer_of(const Call& call) {
    return call.catalog.accounts().with_root_token(call.caller().pusher);
}

void rule_on(Repository& repository, ProposalId id, const Decision& made, const Body& body,
             std::unique_ptr<PreparedPush> lesson = {}) {
    or_fail(rule_on_proposal(repository, id, made, body.text("version").value_or(""), std::move(lesson)));
    log_info(made.approves() ? "proposal approved" : "proposal rejected",
             {{"repository", repository.settings().name}, {"subject", to_string(id)}, {"by", made.by}});
}

Json suggestion_for(const StoredProposal* stored, const Outcome& outcome) {
    const auto lesson = stored == nullptr ? std::nullopt
                                          : suggest_lesson(stored->proposal().steps, outcome.review.question.concerns,
                                                           stored->objects());
    return lesson ? Json{{"paths", lesson->paths}, {"forbid", lesson->forbid}} : Json(nullptr);
}

/// Puts the paths with concerns first, so that a large file cannot push what the change is held for out of the diff.
std::vector<Step> concerns_first(std::vector<Step> steps, const std::vector<Concern>& concerns) {
    for (Step& step : steps) {
        std::ranges::stable_partition(step.changes, [&](const Change& change) {
            return std::ranges::count(concerns, change.path, &Concern::path) > 0;
        });
    }
    return steps;
}

ApiAnswer show_review(const Call& call, Repository& repository) {
    const Outcome found = find_outcome(call, repository);
    const auto live = review_snapshot(repository, found.proposal);
    const Outcome& outcome = live ? live->outcome : found;
    Json shown = to_json(outcome, repository.settings().trunk);
    shown["version"] = live ? Json(live->version) : Json();
    if (const auto stored = StoredProposal::load(repository, outcome.proposal)) {
        const Brief brief = write_brief(concerns_first(stored->proposal().steps, outcome.review.question.concerns),
                                        stored->objects(), shown_diff_bytes_max);
        shown["base"] = to_json(stored->proposal().base);
        shown["why"] = mask_secrets(stored->submission().options.why);
        shown["intent"] = mask_secrets(stored->submission().options.intent);
        shown["diff"] = brief.text;
        shown["omitted"] = text_or_null(brief.omission);
        shown["suggestedRule"] = suggestion_for(stored.get(), outcome);
    }
    return answer(shown);
}

ApiAnswer approve(const Call& call, Repository& repository) {
    const Body body = call.body({"head", "version", "reason"});
    const Oid head = commit_in(body.required_text("head"), "\"head\"", "give the pushed commit that you looked at");
    rule_on(repository, find_outcome(call, repository).proposal,
            {layer::human, "approve", call.user(), head, reason_in(body, Reason::optional)}, body);
    return answer(to_json(find_outcome(call, repository), repository.settings().trunk));
}

ApiAnswer reject(const Call& call, Repository& repository) {
    const Pusher by = orderer_of(call);
    const Body body = call.body({"reason", "version", "rule"});
    const auto rule = body.object("rule", {"paths", "forbid"});
    const Outcome before = find_outcome(call, repository);
    const Decision made{layer::human,          "reject", by.user, before.head, reason_in(body, Reason::required),
                        before.review.question};
    // The suggestion is made first, since a rejection deletes the proposal's commits.
    const Json suggestion =
        rule ? Json(nullptr) : suggestion_for(StoredProposal::load(repository, before.proposal).get(), before);
    LearnedRule learned;
    if (rule) {
        const Lesson lesson{rule->texts("paths").value_or(std::vector<std::string>{}), rule->required_text("forbid")};
        learned = or_fail(order_rule(repository, lesson, before.proposal, by, made));
    }
    rule_on(repository, before.proposal, made, body, std::move(learned.push));
    Json after = to_json(find_outcome(call, repository), repository.settings().trunk);
    after[rule ? "rule" : "suggestedRule"] = rule ? Json{{"id", learned.id}, {"file", learned.file.str()}} : suggestion;
    return answer(after);
}

void revert(const Call& call, Repository& repository, const Responder& responder) {
    const Oid landing = commit_in(call.parts[1], "the landing", "git rev-parse gives it");
    const std::string reason = reason_in(call.body({"reason"}), Reason::required);
    submit_proposal(repository,
                    or_fail(order_revert(landing, orderer_of(call), reason, call.ledger_with(landing),
                                         repository.store(), repository.now())),
                    reply_with_outcome(responder, repository));
}

std::optional<Pause> pause_in(const Body& body) {
    const auto given = body.object("paused", {"by", "reason", "since"});
    if (!given) {
        return std::nullopt;
    }
    const auto since = from_iso8601(given->required_text("since"));
    if (!since) {
        invalid(R"("since" is not a time)", R"(give "paused" as the status has it)");
    }
    return Pause{given->required_text("by"), given->text("reason").value_or(""), Time(std::chrono::seconds(*since))};
}

template <bool Pauses>
ApiAnswer set_pause(const Call& call, Repository& repository) {
    const std::string& by = call.user();
    const Body body = Pauses ? call.body({"reason"}) : call.body({"paused"});
    const auto pause =
        Pauses ? std::optional(Pause{by, reason_in(body, Reason::optional), repository.now()}) : std::nullopt;
    or_fail(set_landing_pause(repository, pause, pause_in(body), by));
    log_info(Pauses ? "landing paused" : "landing resumed", {{"repository", call.parts[0]}, {"by", by}});
    return answer({{"paused", to_json(pause)}});
}

ApiAnswer list_rules(const Call& /*call*/, Repository& repository) {
    const Ledger ledger = repository.ledger();
    std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> counts;
    scan_violations(ledger, {}, [&](const Violations& found) {
        counts[found.rule].first += found.lines;
        ++counts[found.rule].second;
    });
    const auto policy = repository.policy_at(ledger.head.tree);
    Json items = Json::array();
    for (const Rule& rule : policy->rules().all()) {
        items.push_back({{"id", rule.id},
                         {"file", to_utf8(rule.file)},
                         {"paths", rule.paths},
                         {"forbid", rule.forbid ? Json(rule.forbid->source()) : Json(nullptr)},
                         {"imports", rule.imports},
                         {"replace", rule.replace ? Json(*rule.replace) : Json(nullptr)},
                         {"hint", rule.advice()},
                         {"violations", rule.cleanup ? Json(counts[rule.id].first) : Json(nullptr)},
                         {"files", rule.cleanup ? Json(counts[rule.id].second) : Json(nullptr)}});
    }
    return answer({{"items", items}, {"next", nullptr}});
}

}  // namespace

Json to_json(const std::optional<Pause>& pause) {
    return pause ? Json{{"by", pause->by}, {"reason", pause->reason}, {"since", to_json(pause->since)}} : Json(nullptr);
}

std::vector<Route> review_routes() {
    return {
        {"GET", "repos/*/proposals/*/review", permit::not_public("proposals"), Need::leader_read, show_review},
        {"POST", "repos/*/proposals/*/approve", permit::in_repository(Role::admin), Need::leader_write, approve},
        {"POST", "repos/*/proposals/*/reject", permit::in_repository(Role::admin), Need::leader_write, reject},
        {"POST", "repos/*/landings/*/revert", permit::in_repository(Role::admin), Need::leader_write, revert},
        {"POST", "repos/*/pause", permit::in_repository(Role::admin), Need::leader_write, set_pause<true>},
        {"POST", "repos/*/resume", permit::in_repository(Role::admin), Need::leader_write, set_pause<false>},
        {"GET", "repos/*/rules", permit::in_repository(Role::viewer), Need::read, list_rules},
    };
}

}  // namespace ft
