#include <ranges>

#include <fmt/core.h>

#include "gitd/api/call.hpp"
#include "gitd/host/proposal_commands.hpp"
#include "gitd/os/log.hpp"
#include "gitd/review/interdiff.hpp"
#include "gitd/review/learned_rule.hpp"
#include "gitd/review/stored_proposal.hpp"
#include "hooks/review/brief.hpp"
#include "hooks/screen/trunk_policy.hpp"
#include "lanes/land/orders.hpp"
#include "lanes/ledger/returned_work.hpp"
#include "lanes/review/deciders.hpp"
#include "notes/excerpt.hpp"
#include "notes/fold.hpp"
#include "notes/message.hpp"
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

void rule_on(const Call& call, Repository& repository, ProposalId id, const Decision& made, const Body& body,
             std::unique_ptr<PreparedPush> lesson = {}) {
    or_fail(rule_on_proposal(repository, id, made, reviewer_of(call, repository), body.text("version").value_or(""),
                             std::move(lesson)));
    log_info(made.approves()  ? "proposal approved"
             : made.rejects() ? "proposal rejected"
                              : "changes requested",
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

/// The revision that the query names, or else the latest on which the caller has commented or decided.
ProposalId revision_last_seen(const Call& call, const Outcome& outcome, const Ledger& ledger) {
    const std::vector<ProposalId>& earlier = outcome.review.earlier;
    if (const ProposalId named{parse_number<std::uint64_t>(call.query("since")).value_or(0)};
        std::ranges::count(earlier, named) > 0) {
        return named;
    }
    const std::vector<Comment> comments = earlier.empty() ? std::vector<Comment>{} : comments_on(outcome, ledger);
    for (const ProposalId id : earlier | std::views::reverse) {
        const auto is_theirs = [&](const Comment& comment) {
            return comment.proposal == id && comment.by.user == call.user();
        };
        if (std::ranges::any_of(comments, is_theirs) ||
            std::ranges::count(ledger.outcome(id).value_or(Outcome{}).review.decisions, call.user(), &Decision::by) >
                0) {
            return id;
        }
    }
    return ProposalId::none;
}

/// A returned change is shown to others only if it had been put up for review.
std::unique_ptr<StoredProposal> stored_for(const Call& call, const Outcome& outcome, Repository& repository) {
    if (outcome.status != Status::returned) {
        return StoredProposal::load(repository, outcome.proposal);
    }
    const bool is_shown =
        !outcome.subject.empty() || find_returned_work(repository.ledger(), outcome.proposal, call.caller().pusher);
    return is_shown ? StoredProposal::load_returned(repository, outcome.proposal) : nullptr;
}

bool may_approve(const Call& call, const Outcome& outcome, Repository& repository) {
    const Reviewer reviewer = reviewer_of(call, repository);
    const bool is_barred =
        reviewer.user == outcome.pusher.user && !repository.policy_at(repository.head().tree)->allows_self_approval();
    return call.caller().pusher.role >= Role::member &&
           (reviewer.is_admin ? !is_barred : !marks_for(reviewer, outcome).empty());
}

ApiAnswer show_review(const Call& call, Repository& repository) {
    const Outcome found = find_outcome(call, repository);
    const auto live = review_snapshot(repository, found.proposal);
    const Outcome& outcome = live ? live->outcome : found;
    Json shown = to_json(outcome, repository.settings().trunk);
    shown["version"] = live ? Json(live->version) : Json();
    shown["mayApprove"] = live && may_approve(call, outcome, repository);
    if (const auto stored = stored_for(call, outcome, repository)) {
        const Brief brief = write_brief(concerns_first(stored->proposal().steps, outcome.review.question.concerns),
                                        stored->objects(), shown_diff_bytes_max);
        shown["base"] = to_json(stored->proposal().base);
        shown["why"] = mask_secrets(stored->submission().options.why);
        shown["intent"] = mask_secrets(stored->submission().options.intent);
        shown["diff"] = brief.text;
        shown["omitted"] = text_or_null(brief.omission);
        shown["suggestedRule"] = suggestion_for(stored.get(), outcome);
        const Commit head = commit_to_land(stored->proposal().steps.back(), stored->objects());
        shown["subject"] = outcome.subject.empty() ? masked_excerpt(subject_of(head.message), 120) : outcome.subject;
        shown["body"] = body_of(head.message);
        const ProposalId seen = revision_last_seen(call, outcome, repository.ledger());
        if (const auto earlier = seen != ProposalId::none ? StoredProposal::load_returned(repository, seen) : nullptr) {
            const Brief changed = changes_since(*earlier, *stored, repository, shown_diff_bytes_max);
            shown["since"] = {
                {"proposal", to_string(seen)}, {"diff", changed.text}, {"omitted", text_or_null(changed.omission)}};
        }
    }
    return answer(shown);
}

/// For a decision that is about one pushed commit.
ApiAnswer rule_on_head(const Call& call, Repository& repository, const char* action, Reason need) {
    const Body body = call.body({"head", "version", "reason"});
    const Oid head = commit_in(body.required_text("head"), "\"head\"", "give the pushed commit that you looked at");
    rule_on(call, repository, find_outcome(call, repository).proposal,
            {layer::human, action, call.user(), head, reason_in(body, need)}, body);
    return answer(to_json(find_outcome(call, repository), repository.settings().trunk));
}

ApiAnswer approve(const Call& call, Repository& repository) {
    return rule_on_head(call, repository, "approve", Reason::optional);
}

ApiAnswer request_changes(const Call& call, Repository& repository) {
    return rule_on_head(call, repository, "request-changes", Reason::required);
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
        std::ignore = call.open_repository(Role::admin);
        const Lesson lesson{rule->texts("paths").value_or(std::vector<std::string>{}), rule->required_text("forbid")};
        learned = or_fail(order_rule(repository, lesson, before.proposal, by, made));
    }
    rule_on(call, repository, before.proposal, made, body, std::move(learned.push));
    Json after = to_json(find_outcome(call, repository), repository.settings().trunk);
    after[rule ? "rule" : "suggestedRule"] = rule ? Json{{"id", learned.id}, {"file", learned.file.str()}} : suggestion;
    return answer(after);
}

void revert(const Call& call, Repository& repository, const Responder& responder) {
    const Oid landing = commit_in(call.parts[1], "the landing", "git rev-parse gives it");
    const Body body = call.body({"reason", "wait"});
    Submission submission = or_fail(order_revert(landing, orderer_of(call), reason_in(body, Reason::required),
                                                 call.ledger_with(landing), repository.store(), repository.now()));
    submission.options.wait = body.flag("wait").value_or(true);
    submit_proposal(repository, std::move(submission), reply_with_outcome(responder, repository));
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

Reviewer reviewer_of(const Call& call, const Repository& repository) {
    return {call.user(), call.caller().pusher.role >= Role::admin,
            repository.find_person(call.user()).value_or(User{}).groups};
}

std::string body_of(std::string_view message) {
    constexpr std::size_t body_bytes_max = 4'000;
    const std::string plain = replace_ft_trailers(message, {});
    const auto gap = plain.find("\n\n");
    return gap == std::string::npos ? "" : masked_excerpt(trim(std::string_view(plain).substr(gap)), body_bytes_max);
}

Json to_json(const std::optional<Pause>& pause) {
    return pause ? Json{{"by", pause->by}, {"reason", pause->reason}, {"since", to_json(pause->since)}} : Json(nullptr);
}

std::vector<Route> review_routes() {
    return {
        {"GET", "repos/*/proposals/*/review", permit::not_public("proposals"), Need::leader_read, show_review},
        {"POST", "repos/*/proposals/*/approve", permit::in_repository(Role::member), Need::leader_write, approve},
        {"POST", "repos/*/proposals/*/request-changes", permit::in_repository(Role::member), Need::leader_write,
         request_changes},
        {"POST", "repos/*/proposals/*/reject", permit::in_repository(Role::member), Need::leader_write, reject},
        {"POST", "repos/*/landings/*/revert", permit::in_repository(Role::admin), Need::leader_write, revert},
        {"POST", "repos/*/pause", permit::in_repository(Role::admin), Need::leader_write, set_pause<true>},
        {"POST", "repos/*/resume", permit::in_repository(Role::admin), Need::leader_write, set_pause<false>},
        {"GET", "repos/*/rules", permit::in_repository(Role::viewer), Need::read, list_rules},
    };
}

}  // namespace ft
