#include "gitd/cluster/settings.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "gitd/os/address.hpp"

namespace ft {
namespace {

constexpr std::size_t cluster_name_bytes_max = 64;
constexpr unsigned replicas_max = 5;
constexpr std::string_view usual_nats_port = ":4222";

/// No error repeats the URL, since it may hold a password.
Result<void> add_server(ClusterSettings& settings, std::string_view url) {
    const auto scheme_end = url.find("://");
    const std::string scheme = ascii_lower(url.substr(0, scheme_end));
    std::string_view rest = scheme_end == std::string_view::npos ? "" : url.substr(scheme_end + 3);
    const auto at = rest.rfind('@');
    const std::string secret(at == std::string_view::npos ? "" : rest.substr(0, at));
    rest = rest.substr(at + 1);
    rest.remove_suffix(rest.ends_with('/') ? 1 : 0);
    const bool has_port = rest.contains(':') && !rest.ends_with(']');
    const auto address = Address::parse(std::string(rest).append(has_port ? "" : usual_nats_port));
    if ((scheme != "nats" && scheme != "tls") || !address || address->port == 0 ||
        address->host.find_first_of("/ \t") != std::string::npos) {
        return fail(ErrorKind::invalid,
                    fmt::format("address {} is not that of a NATS server", settings.servers.size() + 1),
                    "write it as nats://HOST:4222 or tls://HOST:4222, with commas between several");
    }
    if (!secret.empty() && !settings.secret.empty() && secret != settings.secret) {
        return fail(ErrorKind::invalid, "the addresses have different passwords or tokens",
                    "give it once: it is used for all of them");
    }
    settings.secret = secret.empty() ? settings.secret : secret;
    settings.needs_tls = settings.needs_tls || scheme == "tls";
    settings.servers.push_back(address->str());
    return {};
}

Result<void> set_servers(ClusterSettings& settings, std::string_view urls) {
    settings.servers.clear();
    settings.secret.clear();
    settings.needs_tls = false;
    do {
        if (auto added = add_server(settings, trim(cut(urls, ',').first)); !added) {
            return added;
        }
        urls = trim(cut(urls, ',').second);
    } while (!urls.empty());
    return {};
}

/// It becomes a part of subjects, and of the names of streams.
Result<void> set_plain_name(std::string& name, std::string_view value) {
    constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyz0123456789-_";
    if (value.empty() || value.size() > cluster_name_bytes_max ||
        ascii_lower(value).find_first_not_of(allowed) != std::string::npos) {
        return fail(ErrorKind::invalid, fmt::format("\"{}\" is not a valid name", value),
                    fmt::format("use 1 to {} letters, digits, dashes and underscores", cluster_name_bytes_max));
    }
    name = value;
    return {};
}

}  // namespace

Result<void> set_cluster_setting(ClusterSettings& settings, std::string_view name, std::string_view value,
                                 const fs::path& base) {
    settings.first_option = settings.first_option.empty() ? name : settings.first_option;
    if (name == "nats") {
        return set_servers(settings, value);
    }
    if (name == "node" || name == "cluster") {
        return set_plain_name(name == "node" ? settings.node : settings.name, value);
    }
    if (name == "nats-replicas") {
        settings.replicas = parse_number<unsigned>(value).value_or(0);
        if (settings.replicas == 0 || settings.replicas > replicas_max) {
            return fail(ErrorKind::invalid, fmt::format("\"{}\" is not a number of replicas", value),
                        fmt::format("give one from 1 to {}", replicas_max));
        }
        return {};
    }
    if (name == "stale-reads") {
        settings.stale_reads = value == "true";
        return settings.stale_reads || value == "false"
                   ? Result<void>{}
                   : fail(ErrorKind::invalid, "the value must be true or false", "write it as stale-reads = true");
    }
    if (value.empty()) {
        return fail(ErrorKind::invalid, "the path is empty", "give a path, or leave the setting out");
    }
    (name == "nats-credentials" ? settings.credentials
     : name == "nats-ca"        ? settings.authority
     : name == "nats-cert"      ? settings.certificate
                                : settings.key) = fs::absolute(base / value);
    return {};
}

Result<void> check_cluster_settings(const ClusterSettings& settings) {
    if (!settings.is_wanted()) {
        return settings.first_option.empty()
                   ? Result<void>{}
                   : fail(ErrorKind::invalid, fmt::format("--{} is for a node of a cluster", settings.first_option),
                          "add --nats nats://HOST:4222, or leave it out");
    }
    if (settings.node.empty()) {
        return fail(ErrorKind::invalid, "a node of a cluster needs a name", "add --node NAME, with a name of its own");
    }
    if (settings.certificate.empty() != settings.key.empty()) {
        return fail(ErrorKind::invalid, "a client certificate for NATS needs its key",
                    settings.key.empty() ? "add --nats-key FILE" : "add --nats-cert FILE");
    }
    if (!settings.credentials.empty() && !settings.secret.empty()) {
        return fail(ErrorKind::invalid, "NATS is given both a credentials file and a password or token",
                    "keep the one that it asks for");
    }
    for (const fs::path& file : {settings.credentials, settings.authority, settings.certificate, settings.key}) {
        if (!file.empty() && (::access(file.c_str(), R_OK) != 0 || fs::is_directory(file))) {
            return fail(ErrorKind::invalid, "cannot read " + file.string(), "name a file that this user may read");
        }
    }
    return {};
}

}  // namespace ft
