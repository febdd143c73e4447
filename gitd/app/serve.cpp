#include "gitd/app/serve.hpp"

#include <climits>

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include "gitd/app/router.hpp"
#include "gitd/app/services.hpp"
#include "gitd/auth/provider.hpp"
#include "gitd/cluster/node.hpp"
#include "gitd/host/maintenance.hpp"
#include "gitd/http/http_server.hpp"
#include "gitd/os/on_exit.hpp"
#include "gitd/os/private_files.hpp"
#include "gitd/previews/previews.hpp"
#include "gitd/release/releaser.hpp"
#include "gitd/review/acceptor.hpp"
#include "gitd/review/violation_counter.hpp"
#include "gitd/ssh/commands.hpp"
#include "gitd/ssh/ssh_server.hpp"
#include "gitd/webhooks/webhooks.hpp"

namespace ft {
namespace {

// Long enough for waiting pushes to be answered; a clone that needs more is cut off.
constexpr std::chrono::seconds stop_grace{5};

/// Each connection takes a descriptor, and the usual soft limit is 1,024.
void raise_descriptor_limit() {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

CheckSettings check_settings(const ServerConfig& config, const DataDirectory& directory) {
    CheckSettings settings = config.checks;
    std::vector<fs::path>& hidden = settings.sandbox.hidden;
    hidden.push_back(directory.root());
    if (config.tls) {
        hidden.push_back(config.tls->key);
    }
    std::ranges::transform(config.models, std::back_inserter(hidden), &Model::key_file);
    for (const UpstreamAccess& access : config.upstreams) {
        hidden.insert(hidden.end(), {access.key_file, access.token_file, access.webhook_secret_file});
    }
    hidden.insert(hidden.end(), {config.cluster.credentials, config.cluster.key, config.provider.client_secret_file,
                                 config.embeddings.value_or(EmbeddingModel{}).key_file});
    std::erase(hidden, fs::path{});
    return settings;
}

ServerSecrets secrets_of(const ServerConfig& config, const DataDirectory& directory) {
    ServerSecrets secrets{
        check_settings(config, directory).sandbox.hidden,
        {config.cluster.secret, config.provider.client_secret, config.embeddings.value_or(EmbeddingModel{}).key},
        directory.root()};
    std::ranges::transform(config.models, std::back_inserter(secrets.values), &Model::key);
    for (const UpstreamAccess& access : config.upstreams) {
        secrets.values.insert(secrets.values.end(), {access.token, access.webhook_secret});
    }
    return secrets;
}

/// `git ft work` on the same machine reads the list, to hide those files from its agents.
void list_secret_paths(const ServerSecrets& secrets, const DataDirectory& directory) {
    std::string list;
    for (const fs::path& path : secrets.paths) {
        list += fs::absolute(path).string() + '\n';
    }
    if (const fs::path file = directory.root() / secret_paths_file; read_file(file) != list) {
        replace_file(file, list, 0600);
    }
}

/// The signals that stop the server, and whether one has come.
class StopSignal {
public:
    [[nodiscard]] bool has_come() const { return has_come_; }

    /// Waits until a signal comes, or `is_over` returns true.
    void wait(const std::function<bool()>& is_over) {
        constexpr timespec poll_pause{.tv_nsec = 20'000'000};
        while (!has_come_ && !is_over()) {
            has_come_ = sigtimedwait(&signals_, nullptr, &poll_pause) > 0;
        }
    }

    [[nodiscard]] bool poll() {
        constexpr timespec at_once{};
        has_come_ = has_come_ || sigtimedwait(&signals_, nullptr, &at_once) > 0;
        return has_come_;
    }

private:
    sigset_t signals_ = take_over_signals();
    bool has_come_ = false;
};

/// What outlasts one opening of the services.
struct ServerRun {
    ServerConfig config;
    ConfigFollower follower;
    StopSignal signal;
    /// The addresses that were bound for `config`'s, in which a port may be 0.
    Address http = config.http;
    Address ssh = config.ssh;
    std::optional<ServerConfig> next;  ///< A config that needs the services opened again.
    Descriptor kept_listener;
    bool has_opened = false;  ///< The services have opened with `config`.

    void adopt(ServerConfig other) {
        if (other.http.str() != config.http.str()) {
            http = other.http;
            kept_listener.close();
        }
        ssh = other.ssh.str() != config.ssh.str() ? other.ssh : ssh;
        config = std::move(other);
        has_opened = false;
        set_log_level(config.log_level);
    }
};

/// Takes up what it can of a changed config at once. Returns whether the services are now to be opened again.
bool follow_config(ServerRun& run, const std::string& fingerprint, Services& services, const Releaser& releaser) {
    if (auto changed = run.follower.poll()) {
        set_log_level(changed->log_level);
        services.checks.open(check_settings(*changed, services.hosting.storage.directory));
        run.config.checks = changed->checks;
        run.config.log_level = changed->log_level;
        run.next = services_fingerprint(*changed) != fingerprint ? std::move(changed) : std::nullopt;
        log_info(!run.next            ? "took up the changed config"
                 : releaser.is_busy() ? "the changed config waits for a release to end"
                                      : "the changed config needs the services opened again");
    }
    return run.next && !releaser.is_busy();
}

void stop_serving(Storage& storage, Catalog& catalog, cluster::Node* node) {
    storage.is_stopping = true;
    fs::remove(storage.directory.endpoints());
    for (const RepositoryPtr& repository : catalog.all()) {
        repository->stop_waiting();
    }
    if (node != nullptr) {
        node->hand_over();
    }
}

/// A server that listens on every address goes by the machine's name.
std::string public_url_of(const ServerConfig& config, const Listener& listener) {
    Address address = listener.address();
    if (std::array<char, HOST_NAME_MAX + 1> name{};
        (address.host == "0.0.0.0" || address.host == "::") && ::gethostname(name.data(), HOST_NAME_MAX) == 0) {
        address.host = name.data();
    }
    return config.public_url.empty() ? fmt::format("{}://{}", config.tls ? "https" : "http", address.str())
                                     : config.public_url;
}

/// Browsers take every name under localhost for their own machine, so those serve only there.
std::string preview_url_of(const ServerConfig& config, const Listener& listener) {
    const bool is_local = listener.on_loopback() && config.public_url.empty() && !config.tls;
    return config.preview_url.empty() && is_local ? fmt::format("http://*.localhost:{}", listener.address().port)
                                                  : config.preview_url;
}

void announce(const ServerConfig& config, const DataDirectory& directory, const Listener& listener,
              const SshServer& ssh) {
    const std::string url = fmt::format("{}://{}", config.tls ? "https" : "http", listener.address().str());
    if (!config.tls && !listener.on_loopback()) {
        log_warning(
            "plain HTTP is listening beyond loopback, so tokens cross the network in the clear; use --tls-cert and "
            "--tls-key",
            {{"http", url}});
    }
    const std::string ssh_url = "ssh://git@" + ssh.address().str();
    replace_file(directory.endpoints(), fmt::format("{{\"http\": \"{}\", \"ssh\": \"{}\"}}\n", url, ssh_url));
    log_info("serving", {{"version", FT_VERSION},
                         {"http", url},
                         {"ssh", ssh_url},
                         {"ssh_host_key", ssh.host_key_fingerprint()},
                         {"data", directory.root().string()}});
}

/// The work that recurs while a server runs, each kind on a thread of its own.
class Housekeeping {
public:
    Housekeeping(Catalog& catalog, Services& services)
        : maintenance_(catalog),
          violations_(catalog),
          runners_("runners", std::chrono::seconds(1), [&services] { services.checks.review(); }),
          caches_("caches", std::chrono::hours(1),
                  [&services] {
                      services.hosting.storage.evidence.trim();
                      services.checks.trim_setup_cache();
                  }),
          streams_("streams", std::chrono::seconds(1), [&catalog] {
              for (const RepositoryPtr& repository : catalog.all()) {
                  repository->watchers().notify();
              }
          }) {}

private:
    Maintenance maintenance_;
    ViolationCounter violations_;
    Ticker runners_;
    Ticker caches_;
    Ticker streams_;  ///< A stream on a quiet repository learns here that its token or its client has gone.
};

/// `node` is null for a single server. It also stops for a changed config, and a node when it needs a snapshot.
void serve_until_signal(ServerRun& run, Services& services, Catalog& catalog, cluster::Node* node) {
    const ServerConfig& config = run.config;
    StopSignal& signal = run.signal;
    const std::string fingerprint = services_fingerprint(config);
    Storage& storage = services.hosting.storage;
    const DataDirectory& directory = storage.directory;
    Pools& pools = services.pools;
    const ServerSecrets secrets = secrets_of(config, directory);
    list_secret_paths(secrets, directory);
    const Housekeeping housekeeping(catalog, services);
    UploadPack upload_pack(pools.git);
    const ReceivePack receive_pack(pools.git, node);
    Webhooks webhooks(catalog, config.webhook_networks);
    Listener listener(run.http, config.tls, run.kept_listener);
    const Provider provider(config.provider, public_url_of(config, listener), storage.clock);
    Previews previews(preview_url_of(config, listener), storage.limits, services.checks);
    const Ticker idle_previews("previews", std::chrono::seconds(1), [&previews] { previews.stop_idle(); });
    const auto meanings = config.embeddings ? std::make_unique<TextMeanings>(*config.embeddings) : nullptr;
    const Api api(catalog, {&services.checks, &services.upstreams, &services.sync, &webhooks, node,
                            config.provider.issuer.empty() ? nullptr : &provider, &previews, meanings.get(),
                            &run.follower.is_refused()});
    McpEndpoint mcp(catalog, api);
    const LfsEndpoint lfs(catalog, pools.transfers, node, config.public_url, config.tls.has_value());
    const Router router(catalog, upload_pack, receive_pack, api, mcp, lfs, pools.calls, node);
    const auto handler = [&](const HttpRequest& request, const std::shared_ptr<HttpReply>& reply) {
        return previews.takes(request) ? previews.serve(request, reply) : router(request, reply);
    };
    HttpServer http(listener, pools.requests, storage.limits, handler,
                    node != nullptr ? HttpGate(std::bind_front(&Router::catch_up, router)) : nullptr);
    // No task may outlive what it refers to.
    const OnExit stop_pools([&] { services.stop(); });
    // Declared after `stop_pools`: destroying the SSH server first frees the tasks that wait for its clients.
    SshServer ssh(run.ssh, {&storage.limits, &storage.accounts, &pools.requests, node, directory.keys(),
                            SshCommands(catalog, upload_pack, receive_pack, public_url_of(config, listener))});
    run.http = listener.address();
    run.ssh = ssh.address();
    run.kept_listener.close();
    run.has_opened = true;
    services.checks.open(check_settings(config, directory));
    const OnExit stop_node([node] {
        if (node != nullptr) {
            node->stop();
        }
    });
    if (node != nullptr) {
        node->start(std::bind_front(&Router::serve_forwarded, router), pools.requests, webhooks);
        signal.wait([node] { return node->is_ready() || node->needs_snapshot(); });
    }
    if (node == nullptr || !(signal.has_come() || node->needs_snapshot())) {
        announce(config, directory, listener, ssh);
    }

    // Declared after `stop_pools`: the releaser waits for the writers, so it must end while they still run.
    const Releaser releaser(catalog, config.releases, secrets);
    const Acceptor acceptor(catalog, services.checks, services.models);
    signal.wait([&] {
        return (node != nullptr && node->needs_snapshot()) || follow_config(run, fingerprint, services, releaser);
    });
    if (signal.has_come() || !run.next) {
        log_info(signal.has_come() ? "stopping" : "the journal has been trimmed past this node, which starts again");
    } else {
        run.kept_listener = listener.keep();
    }
    stop_serving(storage, catalog, node);
    ssh.stop(stop_grace);
    http.stop(stop_grace);
}

Result<void> serve_once(ServerRun& run) {
    const ServerConfig& config = run.config;
    StopSignal& signal = run.signal;
    auto directory = DataDirectory::open(config.data);
    if (!directory) {
        return pass_on(directory);
    }
    auto joined = config.cluster.is_wanted()
                      ? cluster::join(config.cluster, *directory, config.limits, [&] { return signal.poll(); })
                      : cluster::Joined{};
    if (!joined) {
        return signal.has_come() ? Result<void>{} : pass_on(joined);
    }
    Storage storage(std::move(*directory), config.limits);
    if (!config.cluster.is_wanted() && storage.database.place()) {
        return fail(ErrorKind::conflict, config.data.string() + " is the directory of a cluster's node",
                    "start it with --nats and --node, or make it a single server's for good: gitd cluster leave");
    }
    if (!config.cluster.is_wanted()) {
        storage.accounts.provide_owner_token(storage.directory.owner_token());
    }
    Services services(storage, config, Services::Use::server);
    Catalog catalog(services.hosting);
    const auto node = config.cluster.is_wanted()
                          ? std::make_unique<cluster::Node>(std::move(*joined), config.cluster, catalog)
                          : nullptr;
    // Recovery posts tasks too, which must not outlive the catalog and the node.
    const OnExit stop_pools([&] { services.stop(); });
    flush_all(catalog);
    serve_until_signal(run, services, catalog, node.get());
    if (!flush_all(catalog)) {
        return fail(ErrorKind::internal, "a bare repository could not be brought up to date",
                    "nothing is lost: mend the disk, and the next start writes it from the journal");
    }
    return {};
}

/// Serves with `run.next`. If the services cannot open with that, as on a port that is taken, the last config returns.
Result<void> serve_with_next(ServerRun& run) {
    ServerConfig last = run.config;
    const std::pair addresses(run.http, run.ssh);
    run.adopt(*std::exchange(run.next, std::nullopt));
    Error cause;
    try {
        auto served = serve_once(run);
        if (served || run.has_opened) {
            return served;
        }
        cause = served.error();
    } catch (const Fault& fault) {
        if (run.has_opened) {
            throw;
        }
        cause.message = fault.what();
    }
    run.follower.refuse(cause);
    run.adopt(std::move(last));
    std::tie(run.http, run.ssh) = addresses;
    return {};
}

}  // namespace

sigset_t take_over_signals() {
    sigset_t stopping;
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGTERM);
    sigaddset(&stopping, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stopping, nullptr);
    // A closed socket or a file past its size limit is an error to handle.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    return stopping;
}

Result<void> serve(const ServerConfig& config, ConfigReader read_again) {
    ServerRun run{config, {config, std::move(read_again)}};
    raise_descriptor_limit();
    set_log_level(config.log_level);
    Result<void> served;
    while (served && !run.signal.has_come()) {
        served = run.next ? serve_with_next(run) : serve_once(run);
    }
    if (config.cluster.is_wanted()) {
        cluster::finish_with_nats();
    }
    return served;
}

}  // namespace ft
