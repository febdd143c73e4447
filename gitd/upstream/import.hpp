#pragma once

#include "gitd/host/catalog.hpp"
#include "gitd/upstream/upstream_client.hpp"

namespace ft {

struct Imported {
    RepositoryPtr repository;
    std::vector<std::string> skipped;  ///< Refs whose names are reserved here.
};

/// Makes a repository with the branches, tags and notes of the one at `source`, which with `stays` remains the source
/// of truth. An empty `settings.trunk` stands for its default branch. On failure no repository is left.
[[nodiscard]] Result<Imported> import_repository(const UpstreamClient& client, Catalog& catalog, const Caller& caller,
                                                 RepositorySettings settings, const UpstreamSettings& source,
                                                 bool stays);

/// Whether `caller` may have the server connect to `url`.
[[nodiscard]] Result<void> check_may_connect(const Caller& caller, const std::string& url);

/// Whether `repository`, which is here already, can have the upstream of `settings`.
[[nodiscard]] Result<void> try_upstream(const UpstreamClient& client, const Repository& repository,
                                        const UpstreamSettings& settings);

}  // namespace ft
