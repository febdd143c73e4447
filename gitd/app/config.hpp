#pragma once

#include <optional>
#include <string_view>

#include "ft/limits.hpp"
#include "gitd/auth/provider_settings.hpp"
#include "gitd/checks/settings.hpp"
#include "gitd/cluster/settings.hpp"
#include "gitd/http/socket.hpp"
#include "gitd/os/log.hpp"
#include "gitd/release/settings.hpp"
#include "gitd/upstream/access.hpp"
#include "hooks/events/networks.hpp"
#include "hooks/review/embeddings.hpp"
#include "hooks/review/model.hpp"

namespace ft {

/// How one server is run.
struct ServerConfig {
    fs::path data;
    Address http{"127.0.0.1", 8417};
    Address ssh{"127.0.0.1", 8422};
    std::optional<TlsFiles> tls;
    std::string public_url;   ///< Where clients reach `http`, if that is not plain from it.
    std::string preview_url;  ///< Has a `*` for the name of each preview.
    LogLevel log_level = LogLevel::info;
    Limits limits;
    Networks webhook_networks;
    CheckSettings checks;
    ClusterSettings cluster;
    ProviderSettings provider;
    std::vector<UpstreamAccess> upstreams;
    std::vector<ReleaseSettings> releases;
    std::vector<Model> models;  ///< The one that decides, then the one for when that is unsure.
    std::optional<EmbeddingModel> embeddings;
    fs::path file;  ///< The config file, which need not exist yet. Empty if none is followed.
    /// What the file says beside `[checks]` and the log's level. If that changes, the services are opened again.
    std::string service_settings;
};

/// Sets the limit called `name` to `value`: a whole number, with `K`, `M` or `G` for powers of 1024.
[[nodiscard]] Result<void> set_limit(Limits& limits, std::string_view name, std::string_view value);

/// Sets what the option `--NAME` and the key `NAME` of the config file both set. A relative path starts at `base`.
[[nodiscard]] Result<void> set_setting(ServerConfig& config, std::string_view name, std::string_view value,
                                       const fs::path& base);

/// Sets all that the TOML in `file` does. An error names the line and the key.
[[nodiscard]] Result<void> read_config_file(ServerConfig& config, const fs::path& file);

}  // namespace ft
