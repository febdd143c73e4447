#include <ranges>

#include "gitd/api/call.hpp"
#include "gitd/host/trunk_commands.hpp"
#include "gitd/os/log.hpp"
#include "gitd/upstream/import.hpp"
#include "gitd/upstream/large_files.hpp"
#include "gitd/upstream/upstream_sync.hpp"
#include "lanes/upstream/pull_state.hpp"

namespace ft {
namespace {

constexpr std::uint64_t interval_seconds_max = 3'600;
constexpr std::uint64_t poll_seconds_max = 86'400;
constexpr std::size_t clashes_shown_max = 100;

Json problem_json(const std::optional<Error>& problem) {
    return problem ? Json{{"message", problem->message}, {"hint", problem->hint}} : Json(nullptr);
}

Json clash_json(const std::pair<const std::string, Clash>& entry) {
    const auto& [ref, clash] = entry;
    return {{"ref", ref},
            {"here", to_json(clash.ours)},
            {"there", to_json(clash.theirs)},
            {"message", ref + ' ' + clash.reason},
            {"hint", clash.hint}};
}

/// The open pull request, and the live intents that it or the next one waits for.
Json pull_json(const Ledger& ledger) {
    PullState state = pull_state(ledger);
    Json pull;
    if (const auto& open = state.open; open && open->number != 0) {
        pull = {{"number", open->number},
                {"url", open->url},
                {"commit", to_json(open->commit)},
                {"head", to_json(open->head)}};
        std::ranges::transform(open->repairs, std::back_inserter(state.conflicts), &PullRequest::Repair::intent);
    }
    std::erase_if(state.conflicts,
                  [&](IntentId id) { return !ledger.get_or_default<Intent>(Table::intents, key_of(id)).is_live(); });
    return {{"pullRequest", pull},
            {"carried", to_json(state.carried)},
            {"awaitedIntents", json_list(state.conflicts, [](IntentId id) { return to_string(id); })}};
}

ApiAnswer store_upstream(const Call& call, Repository& repository, const std::optional<UpstreamSettings>& settings) {
    or_fail(set_upstream(repository, settings));
    log_info(settings ? "upstream set" : "upstream given up", {{"repository", call.parts[0]}, {"by", call.user()}});
    return answer({{"upstream", to_json(settings)}});
}

ApiAnswer change_upstream(const Call& call, Repository& repository) {
    const std::optional<UpstreamSettings> present = repository.upstream();
    const UpstreamSettings wanted =
        upstream_in(call.body({"url", "intervalSeconds", "pollSeconds", "pullRequests"}), present);
    if (!present || wanted.url != present->url || wanted.pull_requests != present->pull_requests) {
        or_fail(check_may_connect(call.caller(), wanted.url));
        or_fail(try_upstream(*call.services.upstreams, repository, wanted));
    }
    return store_upstream(call, repository, wanted);
}

/// Until now the upstream has served the LFS objects that nobody had asked this server for.
ApiAnswer give_up_upstream(const Call& call, Repository& repository) {
    const bool takes_objects = !call.body({"leaveLfs"}).flag("leaveLfs").value_or(false);
    if (const auto present = repository.upstream(); present && takes_objects) {
        if (auto taken = take_all_large_files(*call.services.upstreams, repository, present->url); !taken) {
            throw CallFailed{{ErrorKind::conflict, "its LFS objects must come here first, and " + taken.error().message,
                              "try again when it is back; or, if it is gone for good, add --leave-lfs"}};
        }
    }
    return store_upstream(call, repository, std::nullopt);
}

/// A webhook has no token, and is told nothing about repositories whose secret it lacks.
RepositoryPtr repository_of_webhook(const Call& call) {
    for (const RepositoryPtr& repository : call.catalog.all()) {
        if (const auto upstream = repository->settings().name == call.parts[0] ? repository->upstream() : std::nullopt;
            upstream && is_from_upstream(call.request.proof, call.request.body,
                                         call.services.upstreams->webhook_secret_for(upstream->url))) {
            return repository;
        }
    }
    throw CallFailed{{ErrorKind::unauthenticated, "no repository of that name has an upstream with that secret",
                      "give the webhook the webhook-secret that the server's config has under [[upstream]]"}};
}

ApiAnswer fetch_soon(const Call& call) {
    const RepositoryPtr repository = call.request.caller || call.request.proof.empty()
                                         ? call.open_repository(Role::agent)
                                         : repository_of_webhook(call);
    if (!repository->upstream()) {
        throw CallFailed{{ErrorKind::conflict, "this repository has no upstream", "there is nothing to fetch"}};
    }
    fetch_upstream_soon(*repository);
    return answer(Json::object());
}

}  // namespace

UpstreamSettings upstream_in(const Body& body, const std::optional<UpstreamSettings>& present) {
    const UpstreamSettings usual = present.value_or(UpstreamSettings{});
    return {present ? body.text("url").value_or(usual.url) : body.required_text("url"),
            body.count("intervalSeconds", interval_seconds_max, 0).value_or(usual.interval_seconds),
            body.count("pollSeconds", poll_seconds_max).value_or(usual.poll_seconds),
            body.flag("pullRequests").value_or(usual.pull_requests)};
}

Json to_json(const std::optional<UpstreamSettings>& settings) {
    return settings ? Json{{"url", settings->url},
                           {"intervalSeconds", settings->interval_seconds},
                           {"pollSeconds", settings->poll_seconds},
                           {"pullRequests", settings->pull_requests}}
                    : Json(nullptr);
}

Json upstream_json(const Call& call, const UpstreamStatus& upstream) {
    const SyncStatus sync = call.services.sync->status_of(*call.repository());
    Json object = to_json(std::optional(upstream.settings));
    object.update({{"seen", upstream.seen ? to_json(*upstream.seen) : Json(nullptr)},
                   {"pushed", upstream.pushed ? to_json(*upstream.pushed) : Json(nullptr)},
                   {"unsettled", to_json(upstream.unsettled)},
                   {"behind", upstream.behind},
                   {"problem", problem_json(upstream.problem)},
                   {"followProblem", problem_json(upstream.follow_problem)},
                   {"mirrorProblem", problem_json(sync.mirror_problem)},
                   {"checksProblem", problem_json(sync.checks_problem)},
                   {"pullProblem", problem_json(sync.pull_problem)},
                   {"clashes", json_list(sync.clashes | std::views::take(clashes_shown_max), clash_json)}});
    object.update(pull_json(call.repository()->ledger()));
    return object;
}

std::vector<Route> upstream_routes() {
    return {
        {"PATCH", "repos/*/upstream", permit::in_repository(Role::admin), Need::leader_write, change_upstream},
        {"DELETE", "repos/*/upstream", permit::in_repository(Role::admin), Need::leader_write, give_up_upstream},
        // It takes an agent's token, or the secret of the upstream's webhook.
        {"POST", "repos/*/upstream/fetch", permit::anyone, Need::leader_write, fetch_soon},
    };
}

}  // namespace ft
