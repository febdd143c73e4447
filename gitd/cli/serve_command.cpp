#include <fmt/core.h>
#include <unistd.h>

#include "gitd/app/serve.hpp"
#include "gitd/cli/commands.hpp"
#include "gitd/os/process.hpp"

namespace ft::cli {
namespace {

void check_option(std::string_view option, const Result<void>& set) {
    if (!set) {
        give_up(set.error().kind, fmt::format("{}: {}", option, set.error().message), set.error().hint);
    }
}

void read_file_settings(ServerConfig& config, const Arguments& arguments) {
    const fs::path data = config.data;
    const fs::path file = arguments.value("--config").value_or(data / "config.toml");
    config.file = file;
    if (!arguments.has("--config") && !fs::exists(file)) {
        return;
    }
    or_give_up(read_config_file(config, file));
    // The other commands would look in the directory that holds the file, and find no server there.
    if (!arguments.has("--config") && fs::weakly_canonical(config.data) != data) {
        give_up(ErrorKind::invalid, fmt::format("{}: data: a data directory's own file names another", file.string()),
                "remove the key, or name the file with --config");
    }
}

void read_options(ServerConfig& config, const Arguments& arguments) {
    for (const std::string option :
         {"--data", "--http", "--ssh", "--tls-cert", "--tls-key", "--public-url", "--log-level"}) {
        if (const auto value = arguments.value(option)) {
            check_option(option, set_setting(config, option.substr(2), *value, {}));
        }
    }
    for (const std::string_view name : cluster_setting_names) {
        const std::string option = fmt::format("--{}", name);
        if (const auto value = arguments.value(option)) {
            check_option(option, set_setting(config, name, name == "stale-reads" ? "true" : *value, {}));
        }
    }
    config.checks.setup_network = config.checks.setup_network || arguments.has("--setup-network");
    for (const std::string& limit : arguments.all("--limit")) {
        if (!limit.contains('=')) {
            give_up(ErrorKind::invalid, fmt::format("--limit: \"{}\" is not NAME=VALUE", limit),
                    "write it as --limit object_bytes_max=64M; docs/reference/limits.md lists the names");
        }
        check_option("--limit", set_limit(config.limits, cut(limit, '=').first, cut(limit, '=').second));
    }
}

void check_tls(const TlsFiles& tls) {
    if (tls.certificate.empty() || tls.key.empty()) {
        give_up(ErrorKind::invalid, "HTTPS needs both a certificate and its key",
                tls.key.empty() ? "add --tls-key FILE" : "add --tls-cert FILE");
    }
    for (const fs::path& file : {tls.certificate, tls.key}) {
        if (::access(file.c_str(), R_OK) != 0) {
            give_up(ErrorKind::invalid,
                    fmt::format("cannot read {}: {}", file.string(), std::generic_category().message(errno)),
                    "give --tls-cert and --tls-key PEM files that this user may read");
        }
    }
}

void warn_without_git() {
    try {
        run_or_throw({.arguments = {"git", "--version"}, .isolate_git = true});
    } catch (const Fault& failure) {
        log_warning("git cannot be run, so clones, large pushes and repacking will fail; install it, or mend PATH",
                    {{"cause", failure.what()}});
    }
}

ServerConfig read_config(const Arguments& arguments) {
    ServerConfig config{.data = data_directory(arguments)};
    read_file_settings(config, arguments);
    read_options(config, arguments);
    if (config.tls) {
        check_tls(*config.tls);
    }
    or_give_up(check_cluster_settings(config.cluster));
    if (config.cluster.is_wanted() && !config.cluster.signs_in() && config.checks.local &&
        config.checks.setup_network) {
        give_up(ErrorKind::invalid,
                "with setup-network, a check could reach NATS, which asks this node for no credentials",
                "have NATS require a password, a .creds file or a client certificate, or turn setup-network off");
    }
    return config;
}

int run_server(const Arguments& arguments) {
    const ServerConfig config = read_config(arguments);
    set_log_level(config.log_level);
    warn_without_git();
    or_give_up(serve(config, [&]() -> Result<ServerConfig> {
        try {
            return read_config(arguments);
        } catch (const Failure& failure) {
            return std::unexpected(failure.error());
        } catch (const std::exception& fault) {
            return fail(ErrorKind::invalid, fault.what(), "let the server's user read it, then save it again");
        }
    }));
    return exit_done;
}

}  // namespace

Subcommand serve_command() {
    return {"serve",
            "Run the server until SIGTERM",
            {{"--http", "HOST:PORT", "Where to serve HTTP; default 127.0.0.1:8417. Port 0 picks a free one"},
             {"--ssh", "HOST:PORT", "Where to serve SSH; default 127.0.0.1:8422"},
             {"--public-url", "URL", "Where clients reach HTTP, for Git LFS and sign-in; default by --http"},
             {"--tls-cert", "FILE", "Serve HTTPS with this PEM certificate chain"},
             {"--tls-key", "FILE", "The certificate's private key"},
             {"--limit", "NAME=VALUE", "Set a limit from docs/reference/limits.md; may be repeated",
              Parameter::Count::repeated},
             {"--setup-network", "", "Let the set-ups of checks use the network, to install packages"},
             {"--log-level", "LEVEL", "debug, info (the default), warning or error"},
             {"--config", "FILE", "Settings in TOML, which options override; default DIR/config.toml"},
             {"--nats", "URL[,URL]", "Be a node of a cluster, with its journal on these NATS servers"},
             {"--node", "NAME", "This node's name"},
             {"--cluster", "NAME", "Tells clusters on the same NATS servers apart; default fasttrunk"},
             {"--nats-replicas", "N", "Copies of a new cluster's journal; default 3, or 1 on a lone NATS server"},
             {"--nats-credentials", "FILE", "Sign in to NATS with this .creds file"},
             {"--nats-ca", "FILE", "The authority of the NATS servers' certificates; default the system's"},
             {"--nats-cert", "FILE", "This node's client certificate for NATS"},
             {"--nats-key", "FILE", "That certificate's private key"},
             {"--stale-reads", "", "Go on serving reads while NATS has no quorum"}},
            "  gitd serve\n"
            "  gitd serve --data /srv/fasttrunk --http 0.0.0.0:8417 --tls-cert chain.pem --tls-key key.pem\n"
            "  gitd serve --limit object_bytes_max=64M --limit connections_max=500\n"
            "  gitd serve --nats nats://a:4222,nats://b:4222,nats://c:4222 --node one",
            run_server,
            {},
            /*takes_json=*/false};
}

}  // namespace ft::cli
