#include <fmt/core.h>

#include "gitd/api/call.hpp"
#include "gitd/host/upkeep.hpp"
#include "gitd/os/log.hpp"
#include "gitd/upstream/import.hpp"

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
    const Caller& caller = call.caller(Role::admin);
    const Body body = call.body({"name", "trunk", "public", "upstream", "import"});
    const auto upstream = body.object("upstream", {"url", "intervalSeconds", "pollSeconds"});
    const auto once = body.object("import", {"url"});
    if (upstream && once) {
        invalid(R"("upstream" and "import" cannot both be given)", "an upstream is imported too, so give only that");
    }
    const std::optional<Body>& source = upstream ? upstream : once;
    const RepositorySettings settings{.name = body.required_text("name"),
                                      .trunk = body.text("trunk").value_or(source ? "" : "main"),
                                      .is_public = body.flag("public").value_or(false)};
    const Imported made =
        source ? or_fail(import_repository(call.catalog, caller, settings, upstream_in(*source), upstream.has_value()))
               : Imported{or_fail(call.catalog.create(caller, settings)), {}};
    log_info("repository made", {{"subject", settings.name}, {"by", caller.pusher.user}});
    Json object = repository_json(*made.repository, call);
    if (source) {
        object["skipped"] = made.skipped;
    }
    return answer(object, 201);
}

ApiAnswer list_repositories(const Call& call) {
    std::vector<Json> items;
    for (const RepositoryPtr& repository : call.catalog.all()) {
        if (repository->settings().is_public || belongs_to(call.request.caller, *repository)) {
            items.push_back(repository_json(*repository, call));
        }
    }
    return call.page(items, "name");
}

ApiAnswer delete_repository(const Call& call) {
    // Its pushers could no longer be told what became of that push.
    if (const auto opened = call.catalog.open(call.parts[0], call.caller(), Role::owner);
        opened && (*opened)->upstream() &&
        (*opened)->ask([](Writer& writer) { return writer.outbox().prepared() && !writer.outbox().is_in_doubt(); })) {
        throw CallFailed{{ErrorKind::busy, "a push to the upstream is under way", "pause landing, and try again"}};
    }
    or_fail(call.catalog.remove(call.caller(), call.parts[0]));
    log_info("repository deleted", {{"subject", call.parts[0]}, {"by", call.caller().pusher.user}});
    return answer({{"name", call.parts[0]}});
}

Json halt_json(Repository& repository, const Writer& writer) {
    if (const auto moved = repository.store().trunk_moved()) {
        return {{"reason", "something other than the server moved trunk on disk"}, {"tip", to_json(*moved)}};
    }
    const auto rewritten = writer.outbox().bond().value_or(Bond{}).rewritten;
    return rewritten ? Json{{"reason", describe_rewrite(*rewritten).message}, {"tip", to_json(*rewritten)}}
                     : Json(nullptr);
}

ApiAnswer show_status(const Call& call) {
    const RepositoryPtr repository = call.repository(Role::viewer);
    return answer(repository->ask([&](Writer& writer) {
        const auto& live = writer.live().all();
        const auto held =
            std::ranges::count_if(live, [](const auto& entry) { return entry.second.outcome.status == Status::held; });
        Json intents;
        for (const auto state :
             {Intent::State::blocked, Intent::State::open, Intent::State::taken, Intent::State::escalated}) {
            intents[std::string(name_of(state))] = writer.desk().board().in_state(state).size();
        }
        Json status{{"trunk", to_json(writer.head().tip)},
                    {"landings", writer.head().landings},
                    {"queued", std::ssize(live) - held},
                    {"held", held},
                    {"paused", to_json(writer.head().pause)},
                    {"intents", intents},
                    {"lastEvent", std::to_string(writer.head().events)},
                    {"upstream", belongs_to(call.request.caller, *repository)
                                     ? upstream_json(writer.outbox(), repository->ledger())
                                     : Json(nullptr)},
                    {"halted", halt_json(*repository, writer)}};
        status["uncertified"] =
            writer.head().height - repository->ledger().height_of(writer.head().certified).value_or(0);
        status["overBudget"] = writer.desk().board().over_budget().size();
        status.update(standing_json(writer));
        return status;
    }));
}

std::optional<Status> status_in_query(const Call& call) {
    const auto* found = std::ranges::find(status_names, call.query("status"));
    if (found == status_names.end() && !call.query("status").empty()) {
        throw CallFailed{
            {ErrorKind::invalid, "that is not a status", "the statuses are landed, returned, queued and held"}};
    }
    return found == status_names.end() ? std::nullopt
                                       : std::optional(static_cast<Status>(found - status_names.begin()));
}

ApiAnswer list_proposals(const Call& call) {
    const RepositoryPtr repository = call.covered_repository("proposals");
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
            page["items"].push_back(to_json(outcome));
        }
        last = outcome.proposal;
        return true;
    };
    if (status == Status::queued || status == Status::held) {
        repository->ask([&](Writer& writer) {
            const auto& live = writer.live().all();
            auto next = std::make_reverse_iterator(before ? live.lower_bound(*before) : live.end());
            while (next != live.rend() && visit(next->second.outcome)) {
                ++next;
            }
        });
    } else {
        repository->ledger().scan_outcomes(before, visit);
    }
    return answer(page);
}

ApiAnswer withdraw(const Call& call) {
    const RepositoryPtr repository = call.repository(Role::agent);
    const Pusher& caller = call.caller().pusher;
    const Outcome before = find_outcome(call, *repository);
    // Agents that share a user stay apart; a person can take back what any of their tokens pushed.
    if (before.pusher.id != caller.id &&
        caller.role < (before.pusher.user == caller.user ? Role::member : Role::admin)) {
        throw CallFailed{{ErrorKind::forbidden, "only its pusher or an admin may withdraw a proposal", "ask an admin"}};
    }
    const auto decided = std::make_shared<std::promise<Outcome>>();
    auto result = decided->get_future();
    repository->post([&, decided](Writer& writer) {
        writer.withdraw(before.proposal, caller, [decided](const Outcome& outcome) { decided->set_value(outcome); });
    });
    const Outcome after = result.get();
    if (after.landed()) {
        throw CallFailed{{ErrorKind::conflict, "the proposal has already landed", "undo it with git ft revert"}};
    }
    if (after.refusal && after.refusal->code == Code::busy) {
        throw CallFailed{{ErrorKind::busy, after.refusal->message, after.refusal->hint}};
    }
    return answer(to_json(after));
}

Result<void> accept_rewrite(Repository& repository, Writer& writer, const Oid& tip, const std::string& by) {
    if (repository.store().trunk_moved()) {
        return fail(ErrorKind::conflict, "trunk was moved on disk, and only the upstream's counts",
                    fmt::format("move it back to {} with git update-ref", writer.head().tip.hex()));
    }
    if (const auto rewritten = writer.outbox().bond().value().rewritten; !tip || rewritten != tip) {
        return fail(ErrorKind::conflict,
                    rewritten ? describe_rewrite(*rewritten).message : "the upstream's trunk has not been rewritten",
                    "look at it, and accept exactly the tip that the status has under halted");
    }
    return repository.set_trunk(writer, tip, {{{repository.context().trunk_ref(), writer.head().tip, tip}, {}, {}}},
                                repository.store(), by);
}

Result<void> accept_tip(Repository& repository, Writer& writer, const Oid& tip) {
    if (repository.facilities().database.place()) {
        return fail(ErrorKind::conflict,
                    "a trunk that was moved on one node's disk is unknown to the rest of the cluster",
                    "move it back there with git update-ref, or give that node a new directory");
    }
    GitStore& store = repository.store();
    const auto moved = store.trunk_moved();
    if (moved != tip) {
        return fail(
            ErrorKind::conflict,
            moved ? fmt::format("trunk on disk is at {}", moved->hex()) : "trunk on disk is where the server left it",
            "look at it, and accept exactly the tip that is there");
    }
    store.disk().reload();
    if (store.type_of(tip) != ObjectType::commit ||
        run(store.git({"rev-list", "--objects", "--quiet", tip.hex()})).exit_code != 0) {
        return fail(ErrorKind::conflict, "that tip is not a commit whose history is whole",
                    "move trunk back on disk with git update-ref");
    }
    return repository.set_trunk(writer, tip, {{{repository.context().trunk_ref(), writer.head().tip, tip}, {}, {}}},
                                store);
}

ApiAnswer accept_trunk(const Call& call) {
    const RepositoryPtr repository = call.repository(Role::admin);
    const auto tip = Oid::from_hex(call.body({"tip"}).required_text("tip"));
    if (!tip) {
        throw CallFailed{
            {ErrorKind::invalid, "\"tip\" must be a full commit id", "the repository's status has it, under halted"}};
    }
    or_fail(repository->ask([&](Writer& writer) {
        return writer.outbox().bond() ? accept_rewrite(*repository, writer, *tip, call.caller().pusher.user)
                                      : accept_tip(*repository, writer, *tip);
    }));
    log_warning("a trunk that was moved from outside was accepted",
                {{"repository", call.parts[0]}, {"tip", tip->hex()}, {"by", call.caller().pusher.user}});
    return show_status(call);
}

ApiAnswer maintain_now(const Call& call) {
    const RepositoryPtr repository = call.repository(Role::admin);
    maintain(*repository);
    return answer({{"packs", repository->store().disk().packs().size()}});
}

}  // namespace

/// Asks the writer, which also knows those that are waiting in memory, and which answers only between cycles.
Outcome find_outcome(const Call& call, Repository& repository) {
    const ProposalId id{parse_number<std::uint64_t>(call.parts[1]).value_or(0)};
    auto outcome = repository.ask([&](Writer& writer) {
        const auto live = writer.live().all().find(id);
        return live != writer.live().all().end() ? live->second.outcome : repository.ledger().outcome(id);
    });
    if (!outcome) {
        throw CallFailed{
            {ErrorKind::not_found, "there is no such proposal", "returned proposals are forgotten after a week"}};
    }
    return std::move(*outcome);
}

std::vector<Route> repository_routes() {
    return {
        {"POST", "repos", create_repository},
        {"GET", "repos", list_repositories},
        {"GET", "repos/*",
         [](const Call& call) { return answer(repository_json(*call.repository(Role::viewer), call)); }},
        {"DELETE", "repos/*", delete_repository},
        {"GET", "repos/*/status", show_status},
        {"GET", "repos/*/proposals", list_proposals},
        {"GET", "repos/*/proposals/*",
         [](const Call& call) { return answer(to_json(find_outcome(call, *call.covered_repository("proposals")))); }},
        {"POST", "repos/*/proposals/*/withdraw", withdraw},
        {"POST", "repos/*/trunk/accept", accept_trunk},
        {"POST", "repos/*/maintain", maintain_now},
    };
}

}  // namespace ft
