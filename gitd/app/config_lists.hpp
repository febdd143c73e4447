#pragma once

#include "gitd/app/config_table.hpp"
#include "gitd/auth/provider_settings.hpp"
#include "gitd/release/settings.hpp"
#include "gitd/upstream/access.hpp"
#include "hooks/review/model.hpp"

/// Reads the `[[model]]`, `[[upstream]]`, `[[release]]` and `[oidc]` tables of the config file `file`. Each function
/// throws `ConfigTable::Mistake`, which names the line and the key, and never a secret.
namespace ft {

[[nodiscard]] std::vector<Model> read_models(const toml::node& tables, const fs::path& file);
[[nodiscard]] EmbeddingModel read_embeddings(const toml::node& node, const fs::path& file);
[[nodiscard]] std::vector<UpstreamAccess> read_upstreams(const toml::node& tables, const fs::path& file);
[[nodiscard]] std::vector<ReleaseSettings> read_releases(const toml::node& tables, const fs::path& file);
[[nodiscard]] ProviderSettings read_provider(const toml::node& node, const fs::path& file);

}  // namespace ft
