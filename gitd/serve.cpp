#include "gitd/serve.hpp"

#include <csignal>

#include <fmt/core.h>
#include <sys/resource.h>

#include "gitd/host/upkeep.hpp"
#include "gitd/host/webhooks.hpp"
#include "gitd/http/http_server.hpp"
#include "gitd/http/router.hpp"
#include "gitd/release/releaser.hpp"
#include "gitd/review/surveyor.hpp"
#include "gitd/ssh/commands.hpp"
#include "gitd/ssh/ssh_server.hpp"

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

/// Stops the pools when it goes, so that no task outlives what it refers to.
class PoolsRunning {
public:
    explicit PoolsRunning(Facilities& facilities) : facilities_(&facilities) {}
    PoolsRunning(const PoolsRunning&) = delete;
    PoolsRunning& operator=(const PoolsRunning&) = delete;
    ~PoolsRunning() {
        facilities_->stopping = true;
        facilities_->pools.stop();
    }

private:
    Facilities* facilities_;
};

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
    std::erase(hidden, fs::path{});
    return settings;
}

void serve_until_signal(const ServerConfig& config, Catalog& catalog, const sigset_t& stopping) {
    Facilities& facilities = catalog.facilities();
    const Upkeep upkeep(catalog);
    const Surveyor surveyor(catalog);
    const Ticker runners("runners", std::chrono::seconds(1), [&facilities] { facilities.dispatcher.review(); });
    const Ticker shelves("shelves", std::chrono::hours(1), [&facilities] {
        facilities.evidence.trim();
        facilities.setup_cache.trim();
    });
    UploadPack upload_pack;
    Webhooks webhooks(catalog, config.webhook_networks);
    // A stream on a quiet repository learns here that its token or its client has gone.
    const Ticker streams("streams", std::chrono::seconds(1), [&catalog] {
        for (const RepositoryPtr& repository : catalog.all()) {
            repository->watchers().ring();
        }
    });
    const Api api(catalog, &webhooks);
    McpEndpoint mcp(catalog, api);
    Listener listener(config.http, config.tls);
    HttpServer http(listener, facilities.pools.requests, facilities.limits, Router(catalog, upload_pack, api, mcp));
    const PoolsRunning running(facilities);
    // It goes before the pools stop, which frees the tasks that wait for its clients.
    SshServer ssh(config.ssh, facilities, SshCommands(catalog, upload_pack));

    facilities.dispatcher.open(check_settings(config, facilities.directory));

    const std::string url = fmt::format("{}://{}", config.tls ? "https" : "http", listener.address().str());
    if (!config.tls && !listener.on_loopback()) {
        log_warning(
            "plain HTTP is listening beyond loopback, so tokens cross the network in the clear; use --tls-cert and "
            "--tls-key",
            {{"http", url}});
    }
    const std::string ssh_url = "ssh://git@" + ssh.address().str();
    replace_file(facilities.directory.endpoints(),
                 fmt::format("{{\"http\": \"{}\", \"ssh\": \"{}\"}}\n", url, ssh_url));
    log_info("serving", {{"version", FT_VERSION},
                         {"http", url},
                         {"ssh", ssh_url},
                         {"ssh_host_key", ssh.host_key_fingerprint()},
                         {"data", facilities.directory.root().string()}});

    // It waits for the writers, so it goes before the pools stop.
    const Releaser releaser(catalog);
    int signal = 0;
    sigwait(&stopping, &signal);
    log_info("stopping");
    facilities.stopping = true;
    fs::remove(facilities.directory.endpoints());
    for (const RepositoryPtr& repository : catalog.all()) {
        repository->stop_waiting();
    }
    ssh.stop(stop_grace);
    http.stop(stop_grace);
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
    const sigset_t stopping = take_over_signals();
    raise_descriptor_limit();
    set_log_level(config.log_level);
    auto directory = DataDirectory::open(config.data);
    if (!directory) {
        return pass_on(directory);
    }
    Facilities facilities(std::move(*directory), config.limits, config.models, config.upstreams, config.releases);
    facilities.accounts.provide_owner_token(facilities.directory.owner_token());
    Catalog catalog(facilities);
    const PoolsRunning recovering(facilities);
    flush_all(catalog);
    serve_until_signal(config, catalog, stopping);
    if (!flush_all(catalog)) {
        return fail(ErrorKind::internal, "a bare repository could not be brought up to date",
                    "nothing is lost: mend the disk, and the next start writes it from the journal");
    }
    return {};
}

}  // namespace ft
