#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "ft/error.hpp"
#include "gitd/os/files.hpp"

namespace ft {

/// How a server takes part in a cluster.
struct ClusterSettings {
    std::vector<std::string> servers;  ///< As `HOST:PORT`. None for a single server.
    bool needs_tls = false;
    std::string secret;  ///< `USER:PASSWORD`, or a token. It is never shown.
    fs::path credentials;
    fs::path authority;
    fs::path certificate;
    fs::path key;

    std::string node;
    std::string name = "fasttrunk";
    unsigned replicas = 0;  ///< Zero for as many of three as NATS can have.
    bool stale_reads = false;

    /// The first option that was given, which is of no use without `--nats`.
    std::string first_option;

    bool operator==(const ClusterSettings&) const = default;
    [[nodiscard]] bool is_wanted() const { return !servers.empty(); }
    [[nodiscard]] bool signs_in() const { return !secret.empty() || !credentials.empty() || !certificate.empty(); }
};

/// Each is an option after two dashes, and a key of the config file.
inline constexpr auto cluster_setting_names =
    std::to_array<std::string_view>({"nats", "node", "cluster", "nats-replicas", "nats-credentials", "nats-ca",
                                     "nats-cert", "nats-key", "stale-reads"});

/// A relative path starts at `base`.
[[nodiscard]] Result<void> set_cluster_setting(ClusterSettings& settings, std::string_view name, std::string_view value,
                                               const fs::path& base);

/// Whether all that has been set fits together.
[[nodiscard]] Result<void> check_cluster_settings(const ClusterSettings& settings);

}  // namespace ft
