#pragma once

#include <map>
#include <memory>
#include <string>

#include "gitd/upstream/upstream_client.hpp"

namespace ft {

/// The refs that an upstream had at one moment, by name.
using Listing = std::map<std::string, Oid>;

[[nodiscard]] Listing listing_of(const std::vector<NamedId>& refs);

[[nodiscard]] inline Oid listed(const Listing& listing, const std::string& name) {
    const auto found = listing.find(name);
    return found != listing.end() ? found->second : Oid{};
}

/// Ends a piece of work for the upstream with `HostTrouble`, unless `result` has a value.
template <typename Value>
Value or_trouble(Result<Value> result) {
    if (!result) {
        throw HostTrouble{std::move(result.error())};
    }
    if constexpr (!std::is_void_v<Value>) {
        return std::move(*result);
    }
}

/// One repository's way to its upstream, for the work beside landing. Each call throws `HostTrouble` if it fails.
struct UpstreamLink {
    /// Connects at the first call.
    [[nodiscard]] Forge& forge() const;
    /// Moves each ref only forwards, or from the value that it `replaces`.
    void push(std::vector<PushedRef> refs, std::span<const NewObject> objects = {}) const;

    const UpstreamClient* client;
    RepositoryPtr repository;
    UpstreamSettings settings;
    std::unique_ptr<Forge>* known_forge;
};

}  // namespace ft
