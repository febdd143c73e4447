#include "gitd/upstream/import.hpp"

#include <future>

#include <fmt/core.h>

#include "gitd/host/trunk_commands.hpp"
#include "gitd/upstream/large_files.hpp"
#include "hooks/receive/ref_rules.hpp"
#include "hooks/screen/trunk_policy.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

constexpr std::string_view branches = "refs/heads/";

/// The caller is allowed to ask: it is the address or the server's access that is wrong.
std::unexpected<Error> as_bad_request(Error error) {
    error.kind = error.kind == ErrorKind::forbidden ? ErrorKind::invalid : error.kind;
    return std::unexpected(std::move(error));
}

Result<std::string> choose_trunk(const RemoteResult& listed, const std::string& asked, bool may_be_empty) {
    const std::string usual = listed.head.starts_with(branches) ? listed.head.substr(branches.size()) : "main";
    std::string trunk = asked.empty() ? usual : asked;
    if (listed.find(std::string(branches) + trunk) || (may_be_empty && listed.refs.empty())) {
        return trunk;
    }
    return fail(ErrorKind::invalid, fmt::format("that repository has no branch {}", printable(trunk)),
                listed.refs.empty() ? "it is empty: make one here with gitd repo create"
                                    : "name one of its branches as the trunk");
}

Result<void> set_refs(Imported& imported, const CommitRefs& commit, const RemoteResult& fetched, const Pusher& by) {
    Repository& repository = *imported.repository;
    std::vector<RefMove> moves;
    Oid trunk;
    const Ledger empty(repository.state(), {});
    const auto policy = repository.policy_at({});
    for (const NamedId& ref : fetched.refs) {
        if (ref.name.starts_with(own_upstream_refs_prefix)) {
            continue;
        }
        const RefUpdate update{ref.name, {}, ref.id};
        const auto purpose = judge_ref(update, by, {repository.settings().trunk, &empty, policy.get()});
        if (!purpose || purpose->kind == RefPurpose::Kind::proposal) {
            imported.skipped.push_back(to_utf8(ref.name));
        } else if (!repository.store().refs().find(ref.name)) {
            // A poll may have brought trunk already.
            moves.push_back({update, {}, {}});
            trunk = purpose->kind == RefPurpose::Kind::import ? ref.id : trunk;
        }
    }
    return commit({std::move(moves), by.user}, trunk, repository.store());
}

Result<void> fill(const UpstreamClient& client, Imported& imported, const Pusher& by, const UpstreamSettings& source,
                  bool stays) {
    Repository& repository = *imported.repository;
    auto fetched = client.fetch(imported.repository, {RemoteCall::Kind::fetch_all, source.url});
    if (!fetched) {
        return as_bad_request(fetched.error());
    }
    // The upstream is set before trunk, so that no crash leaves a trunk on which changes land here alone.
    if (auto bound = stays ? set_upstream(repository, source) : Result<void>{}; !bound) {
        return bound;
    }
    std::packaged_task<Result<void>(const CommitRefs&)> edit(
        [&](const CommitRefs& commit) { return set_refs(imported, commit, *fetched, by); });
    auto result = edit.get_future();
    edit_refs(repository, std::move(edit));
    if (auto set = result.get(); !set || stays) {
        fetch_upstream_soon(repository);
        return set;
    }
    auto taken = take_all_large_files(client, repository, source.url);
    return taken ? taken : as_bad_request(std::move(taken.error()));
}

Result<void> try_api(const UpstreamClient& client, const UpstreamSettings& settings) {
    try {
        std::ignore = settings.pull_requests ? connect_to_forge(client.web_access_to(settings.url)) : nullptr;
        return {};
    } catch (const HostTrouble& trouble) {
        return as_bad_request(trouble.error);
    }
}

}  // namespace

Result<void> check_may_connect(const Caller& caller, const std::string& url) {
    if (caller.pusher.role < Role::admin || caller.reach) {
        return fail(ErrorKind::forbidden,
                    "this uses the server's own keys, so it needs an admin whose token covers every repository",
                    "ask the owner");
    }
    return check_upstream_url(url);
}

Result<void> try_upstream(const UpstreamClient& client, const Repository& repository,
                          const UpstreamSettings& settings) {
    const RemoteResult listed = client.list(settings.url);
    if (auto problem = problem_in(listed)) {
        return as_bad_request(std::move(*problem));
    }
    if (repository.head().tip && !listed.find(repository.context().trunk_ref())) {
        return fail(ErrorKind::invalid, "that repository has no branch " + repository.settings().trunk,
                    "push trunk there first, from a clone");
    }
    // Trunk has the server's merges, and perhaps landings, that the upstream's own trunk lacks.
    const auto present = repository.upstream();
    if (present && present->pull_requests && !settings.pull_requests &&
        listed.find(repository.context().trunk_ref()) != repository.head().tip) {
        return fail(
            ErrorKind::conflict, fmt::format("the upstream's {} is not where trunk is", repository.settings().trunk),
            fmt::format("pause landing, have someone who may do so push fasttrunk/{0} to {0} there, and try again",
                        repository.settings().trunk));
    }
    return try_api(client, settings);
}

Result<Imported> import_repository(const UpstreamClient& client, Catalog& catalog, const Caller& caller,
                                   RepositorySettings settings, const UpstreamSettings& source, bool stays) {
    if (auto allowed = check_may_connect(caller, source.url); !allowed) {
        return pass_on(allowed);
    }
    const RemoteResult listed = client.list(source.url);
    if (auto problem = problem_in(listed)) {
        return as_bad_request(std::move(*problem));
    }
    if (auto has_api = try_api(client, source); !has_api) {
        return pass_on(has_api);
    }
    auto trunk = choose_trunk(listed, settings.trunk, stays && !source.pull_requests);
    settings.trunk = trunk.value_or("");
    auto created = trunk ? catalog.create(caller, std::move(settings)) : pass_on(trunk);
    if (!created) {
        return pass_on(created);
    }
    Imported imported{std::move(*created), {}};
    Result<void> filled;
    try {
        filled = fill(client, imported, caller.pusher, source, stays);
    } catch (const std::exception&) {
        std::ignore = catalog.discard(*imported.repository);
        throw;
    }
    if (!filled) {
        std::ignore = catalog.discard(*imported.repository);
        return pass_on(filled);
    }
    return imported;
}

}  // namespace ft
