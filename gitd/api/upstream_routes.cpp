#include "gitd/api/call.hpp"
#include "gitd/os/log.hpp"
#include "gitd/upstream/import.hpp"

namespace ft {
namespace {

constexpr std::uint64_t interval_seconds_max = 3'600;
constexpr std::uint64_t poll_seconds_max = 86'400;

Json problem_json(const std::optional<Error>& problem) {
    return problem ? Json{{"message", problem->message}, {"hint", problem->hint}} : Json(nullptr);
}

ApiAnswer set_upstream(const Call& call, const std::optional<UpstreamSettings>& settings) {
    const RepositoryPtr repository = call.repository(Role::admin);
    or_fail(repository->have_done([&](Writer& writer, Done done) { writer.set_upstream(settings, std::move(done)); }));
    log_info(settings ? "upstream set" : "upstream given up",
             {{"repository", call.parts[0]}, {"by", call.caller().pusher.user}});
    return answer({{"upstream", to_json(settings)}});
}

ApiAnswer change_upstream(const Call& call) {
    const std::optional<UpstreamSettings> present = call.repository(Role::admin)->upstream();
    const UpstreamSettings wanted = upstream_in(call.body({"url", "intervalSeconds", "pollSeconds"}), present);
    if (!present || wanted.url != present->url) {
        or_fail(check_may_visit(call.caller(), wanted.url));
        or_fail(try_address(*call.repository(Role::admin), wanted.url));
    }
    return set_upstream(call, wanted);
}

/// A webhook has no token, and is told nothing about repositories whose secret it lacks.
RepositoryPtr repository_of_webhook(const Call& call) {
    const Facilities& facilities = call.catalog.facilities();
    for (const RepositoryPtr& repository : call.catalog.all()) {
        if (const auto upstream = repository->settings().name == call.parts[0] ? repository->upstream() : std::nullopt;
            upstream && is_from_upstream(call.request.proof, call.request.body,
                                         access_for(upstream->url, facilities.upstreams, {}).webhook_secret)) {
            return repository;
        }
    }
    throw CallFailed{{ErrorKind::unauthenticated, "no repository of that name has an upstream with that secret",
                      "give the webhook the webhook-secret that the server's config has under [[upstream]]"}};
}

ApiAnswer fetch_soon(const Call& call) {
    const RepositoryPtr repository =
        call.request.caller || call.request.proof.empty() ? call.repository(Role::agent) : repository_of_webhook(call);
    if (!repository->upstream()) {
        throw CallFailed{{ErrorKind::conflict, "this repository has no upstream", "there is nothing to fetch"}};
    }
    repository->post([](Writer& writer) { writer.look_at_upstream(); });
    return answer(Json::object());
}

}  // namespace

UpstreamSettings upstream_in(const Body& body, const std::optional<UpstreamSettings>& present) {
    const UpstreamSettings usual = present.value_or(UpstreamSettings{});
    return {present ? body.text("url").value_or(usual.url) : body.required_text("url"),
            body.count("intervalSeconds", interval_seconds_max, 0).value_or(usual.interval_seconds),
            body.count("pollSeconds", poll_seconds_max).value_or(usual.poll_seconds)};
}

Json to_json(const std::optional<UpstreamSettings>& settings) {
    return settings ? Json{{"url", settings->url},
                           {"intervalSeconds", settings->interval_seconds},
                           {"pollSeconds", settings->poll_seconds}}
                    : Json(nullptr);
}

Json upstream_json(const Outbox& outbox, const Ledger& ledger) {
    const std::optional<Bond>& bond = outbox.bond();
    if (!bond) {
        return nullptr;
    }
    const std::optional<Time> seen = outbox.seen();
    const std::optional<Prepared>& prepared = outbox.prepared();
    Json object = to_json(std::optional(bond->settings));
    object.update({{"seen", seen ? to_json(*seen) : Json(nullptr)},
                   {"pushed", bond->pushed != Time{} ? to_json(bond->pushed) : Json(nullptr)},
                   {"unsettled", to_json(prepared ? prepared->tip : Oid{})},
                   {"behind", Json::array()},
                   {"problem", problem_json(outbox.problem())},
                   {"followProblem", problem_json(outbox.follow_problem())}});
    std::ranges::for_each(outbox.behind(ledger), [&](const PushedRef& ref) { object["behind"].push_back(ref.name); });
    return object;
}

std::vector<Route> upstream_routes() {
    return {
        {"PATCH", "repos/*/upstream", change_upstream},
        {"DELETE", "repos/*/upstream", [](const Call& call) { return set_upstream(call, std::nullopt); }},
        {"POST", "repos/*/upstream/fetch", fetch_soon},
    };
}

}  // namespace ft
