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
#include "gitd/release/releaser.hpp"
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
    hidden.insert(hidden.end(), {config.cluster.credentials, config.cluster.key, config.provider.client_secret_file});
    std::erase(hidden, fs::path{});
    return settings;
}

ServerSecrets secrets_of(const ServerConfig& config, const DataDirectory& directory) {
    ServerSecrets secrets{check_settings(config, directory).sandbox.hidden,
                          {config.cluster.secret, config.provider.client_secret},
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

    /// Waits until a signal comes, or `is_over` returns true. `is_over` may be null.
    void wait(const std::function<bool()>& is_over) {
        constexpr timespec poll_pause{.tv_nsec = 20'000'000};
        while (!has_come_ && !(is_over && is_over())) {
            has_come_ = sigtimedwait(&signals_, nullptr, is_over ? &poll_pause : nullptr) > 0;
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

/// `node` is null for a single server. A node also stops when it needs a snapshot, and leaves its ports in `config`.
void serve_until_signal(ServerConfig& config, Services& services, Catalog& catalog, cluster::Node* node,
                        StopSignal& signal) {
    Storage& storage = services.hosting.storage;
    const DataDirectory& directory = storage.directory;
    Pools& pools = services.pools;
    const ServerSecrets secrets = secrets_of(config, directory);
    list_secret_paths(secrets, directory);
    const Maintenance maintenance(catalog);
    const ViolationCounter violations(catalog);
    const Ticker runners("runners", std::chrono::seconds(1), [&services] { services.checks.review(); });
    const Ticker caches("caches", std::chrono::hours(1), [&] {
        storage.evidence.trim();
        services.checks.trim_setup_cache();
    });
    UploadPack upload_pack(pools.git);
    const ReceivePack receive_pack(pools.git, node);
    Webhooks webhooks(catalog, config.webhook_networks);
    // A stream on a quiet repository learns here that its token or its client has gone.
    const Ticker streams("streams", std::chrono::seconds(1), [&catalog] {
        for (const RepositoryPtr& repository : catalog.all()) {
            repository->watchers().notify();
        }
    });
    Listener listener(config.http, config.tls);
    const Provider provider(config.provider, public_url_of(config, listener), storage.clock);
    const Api api(catalog, {&services.checks, &services.upstreams, &services.sync, &webhooks, node,
                            config.provider.issuer.empty() ? nullptr : &provider});
    McpEndpoint mcp(catalog, api);
    const LfsEndpoint lfs(catalog, pools.transfers, node, config.public_url, config.tls.has_value());
    const Router router(catalog, upload_pack, receive_pack, api, mcp, lfs, pools.calls, node);
    HttpServer http(listener, pools.requests, storage.limits, router,
                    node != nullptr ? HttpGate(std::bind_front(&Router::catch_up, router)) : nullptr);
    // No task may outlive what it refers to.
    const OnExit stop_pools([&] { services.stop(); });
    // Declared after `stop_pools`: destroying the SSH server first frees the tasks that wait for its clients.
    SshServer ssh(config.ssh, {&storage.limits, &storage.accounts, &pools.requests, node, directory.keys(),
                               SshCommands(catalog, upload_pack, receive_pack, public_url_of(config, listener))});
    config.http = listener.address();
    config.ssh = ssh.address();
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
    signal.wait(node != nullptr ? std::function([node] { return node->needs_snapshot(); }) : nullptr);
    log_info(signal.has_come() ? "stopping" : "the journal has been trimmed past this node, which starts again");
    storage.is_stopping = true;
    fs::remove(directory.endpoints());
    for (const RepositoryPtr& repository : catalog.all()) {
        repository->stop_waiting();
    }
    if (node != nullptr) {
        node->hand_over();
    }
    ssh.stop(stop_grace);
    http.stop(stop_grace);
}

Result<void> serve_once(ServerConfig& config, StopSignal& signal) {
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
    serve_until_signal(config, services, catalog, node.get(), signal);
    if (!flush_all(catalog)) {
        return fail(ErrorKind::internal, "a bare repository could not be brought up to date",
                    "nothing is lost: mend the disk, and the next start writes it from the journal");
    }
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

Result<void> serve(const ServerConfig& config) {
    StopSignal signal;
    raise_descriptor_limit();
    set_log_level(config.log_level);
    ServerConfig current = config;
    Result<void> served;
    while (served && !signal.has_come()) {
        served = serve_once(current, signal);
    }
    if (config.cluster.is_wanted()) {
        cluster::finish_with_nats();
    }
    return served;
}

}  // namespace ft
