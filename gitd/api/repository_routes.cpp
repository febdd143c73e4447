#include "gitd/api/call.hpp"
#include "gitd/host/maintenance.hpp"
#include "gitd/host/proposal_commands.hpp"
#include "gitd/host/trunk_commands.hpp"
#include "gitd/os/log.hpp"
#include "gitd/upstream/import.hpp"
#include "hooks/screen/trunk_policy.hpp"

namespace ft {
namespace {

// A page for a rare status ends after looking at this many, with a cursor to go on from.
constexpr std::size_t scanned_outcomes_max = 50'000;

Json repository_json(const Repository& repository, const Call& call) {
    const RepositorySettings& settings = repository.settings();
    return {{"name", settings.name},
            {"trunk", settings.trunk},
            {"public", settings.is_public},
            {"upstream", to_json(belongs_to(call.request.caller, repository) ? repository.upstream() : std::nullopt)},
            {"created", to_json(settings.created)}};
}

ApiAnswer create_repository(const Call& call) {
    const Caller& caller = call.caller();
    const Body body = call.body({"name", "trunk", "public", "upstream", "import"});
    const auto upstream = body.object("upstream", {"url", "intervalSeconds", "pollSeconds", "pullRequests"});
    const auto once = body.object("import", {"url"});
    if (upstream && once) {
        invalid(R"("upstream" and "import" cannot both be given)", "an upstream is imported too, so give only that");
    }
    const std::optional<Body>& source = upstream ? upstream : once;
    const RepositorySettings settings{.name = body.required_text("name"),
                                      .trunk = body.text("trunk").value_or(source ? "" : "main"),
                                      .is_public = body.flag("public").value_or(false)};
    const Imported made = source ? or_fail(import_repository(*call.services.upstreams, call.catalog, caller, settings,
                                                             upstream_in(*source), upstream.has_value()))
                                 : Imported{or_fail(call.catalog.create(caller, settings)), {}};
    log_info("repository made", {{"subject", settings.name}, {"by", caller.pusher.user}});
    Json object = repository_json(*made.repository, call);
    if (source) {
        object["skipped"] = made.skipped;
    }
    return answer(object, 201);
}

ApiAnswer list_repositories(const Call& call) {
    Json items = Json::array();
    for (const RepositoryPtr& repository : call.catalog.all()) {
        if (repository->settings().is_public || belongs_to(call.request.caller, *repository)) {
            items.push_back(repository_json(*repository, call));
        }
    }
    return call.page(items, "name");
}

ApiAnswer delete_repository(const Call& call) {
    // After a deletion during a push to the upstream, pushers could not be told what became of their proposals.
    if (const auto opened = call.catalog.open(call.parts[0], call.caller(), Role::owner);
        opened && (*opened)->upstream() &&
        request_status(**opened).get().upstream.value_or(UpstreamStatus{}).is_pushing) {
        throw CallFailed{{ErrorKind::busy, "a push to the upstream is under way", "pause landing, and try again"}};
    }
    or_fail(call.catalog.remove(call.caller(), call.parts[0]));
    log_info("repository deleted", {{"subject", call.parts[0]}, {"by", call.user()}});
    return answer({{"name", call.parts[0]}});
}

ApiAnswer show_status(const Call& call, Repository& repository) {
    const RepositoryStatus status = request_status(repository, call.ledger().head.branch).get();
    Json intents;
    for (const auto& [state, count] : status.live_intents) {
        intents[std::string(name_of(state))] = count;
    }
    const bool shows_upstream = status.upstream && belongs_to(call.request.caller, repository);
    Json object{
        {"trunk", to_json(status.head.tip)},
        {"branch", repository.context().name_of(status.head.branch)},
        {"landings", status.head.landings},
        {"queued", status.queued},
        {"held", status.held},
        {"paused", to_json(status.head.pause)},
        {"intents", intents},
        {"lastEvent", std::to_string(status.head.events)},
        {"upstream", shows_upstream ? upstream_json(call, *status.upstream) : Json()},
        {"halted", status.halt ? Json{{"reason", status.halt->reason}, {"tip", to_json(status.halt->tip)}} : Json()},
        {"uncertified", status.uncertified},
        {"overBudget", status.intents_over_budget}};
    object.update(to_json(status.checks));
    const auto policy = repository.policy_at(repository.head().tree);
    object["hasPreview"] = policy->settings() && policy->settings()->preview;
    return answer(object);
}

std::optional<Status> status_in_query(const Call& call) {
    if (call.query("status").empty()) {
        return std::nullopt;
    }
    return enum_or_invalid<Status>(status_names, call.query("status"), "that is not a status",
                                   "the statuses are landed, returned, queued and held");
}

ApiAnswer list_proposals(const Call& call, Repository& repository) {
    const auto status = status_in_query(call);
    const auto cursor = call.cursor();
    const auto before = cursor ? std::optional(ProposalId{*cursor}) : std::nullopt;
    const std::size_t size = call.page_size();
    Json page{{"items", Json::array()}, {"next", nullptr}};
    std::size_t scanned = 0;
    ProposalId last = ProposalId::none;
    const auto visit = [&](const Outcome& outcome) {
        const bool wanted = outcome.status == status.value_or(outcome.status);
        if ((wanted && page["items"].size() == size) || ++scanned > scanned_outcomes_max) {
            page["next"] = to_string(last);
            return false;
        }
        if (wanted) {
            page["items"].push_back(to_json(outcome, repository.settings().trunk));
        }
        last = outcome.proposal;
        return true;
    };
    if (status == Status::queued || status == Status::held) {
        scan_live_outcomes(repository, before, visit);
    } else {
        repository.ledger().scan_outcomes(before, visit);
    }
    return answer(page);
}

ApiAnswer withdraw(const Call& call, Repository& repository) {
    const Pusher& caller = call.caller().pusher;
    const Outcome before = find_outcome(call, repository);
    // Agents that share a user stay apart; a person can take back what any of their tokens pushed.
    if (before.pusher.id != caller.id &&
        caller.role < (before.pusher.user == caller.user ? Role::member : Role::admin)) {
        throw CallFailed{{ErrorKind::forbidden, "only its pusher or an admin may withdraw a proposal", "ask an admin"}};
    }
    const Outcome after = withdraw_proposal(repository, before.proposal, caller);
    if (after.landed()) {
        throw CallFailed{{ErrorKind::conflict, "the proposal has already landed", "undo it with git ft revert"}};
    }
    if (after.refusal && after.refusal->code == Code::busy) {
        throw CallFailed{{ErrorKind::busy, after.refusal->message, after.refusal->hint}};
    }
    return answer(to_json(after, repository.settings().trunk));
}

ApiAnswer accept_trunk(const Call& call, Repository& repository) {
    const auto tip = Oid::from_hex(call.body({"tip"}).required_text("tip"));
    if (!tip) {
        invalid("\"tip\" must be a full commit id", "the repository's status has it, under halted");
    }
    or_fail(accept_moved_trunk(repository, call.ledger().head.branch, *tip, call.user()));
    log_warning("a trunk that was moved from outside was accepted",
                {{"repository", call.parts[0]}, {"tip", tip->hex()}, {"by", call.user()}});
    return show_status(call, repository);
}

ApiAnswer maintain_now(const Call& call, Repository& repository) {
    maintain(repository, call.catalog.database());
    return answer({{"packs", repository.store().disk().packs().size()}});
}

}  // namespace

Outcome find_outcome(const Call& call, Repository& repository) {
    const ProposalId id{call.id_in_path()};
    return or_not_found(current_outcome(repository, id), "there is no such proposal",
                        "returned proposals are forgotten after a week");
}

std::vector<Route> repository_routes() {
    return {
        {"POST", "repos", permit::signed_in(Role::admin), Need::leader_write, create_repository},
        {"GET", "repos", permit::anyone, Need::read, list_repositories},
        {"GET", "repos/*", permit::in_repository(Role::viewer), Need::read,
         [](const Call& call) { return answer(repository_json(*call.repository(), call)); }},
        // The catalog asks for an owner itself, since a broken repository cannot be opened.
        {"DELETE", "repos/*", permit::signed_in(), Need::leader_write, delete_repository},
        {"GET", "repos/*/status", permit::in_repository(Role::viewer), Need::leader_read, show_status},
        {"GET", "repos/*/proposals", permit::not_public("proposals"), Need::leader_read, list_proposals},
        {"GET", "repos/*/proposals/*", permit::not_public("proposals"), Need::leader_read,
         [](const Call& call, Repository& repository) {
             return answer(to_json(find_outcome(call, repository), repository.settings().trunk));
         }},
        {"POST", "repos/*/proposals/*/withdraw", permit::in_repository(Role::agent), Need::leader_write, withdraw},
        {"POST", "repos/*/trunk/accept", permit::in_repository(Role::admin), Need::leader_write, accept_trunk},
        {"POST", "repos/*/maintain", permit::in_repository(Role::admin), Need::attempt, maintain_now},
    };
}

}  // namespace ft
