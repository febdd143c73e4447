#pragma once

#include <string>

#include "gitd/host/catalog.hpp"

namespace ft {

/// A key's claim on one repository. A connection can outlast a key, a role or a repository, so the claim is checked
/// before each thing that is done with it.
struct SshAccess {
    struct Granted {
        Caller caller;
        RepositoryPtr repository;
    };

    [[nodiscard]] Result<Granted> check() const;

    Catalog* catalog;
    std::string key;
    std::string repository;
    Role role = Role::viewer;
};

/// Whose `key` is now.
[[nodiscard]] Result<Caller> holder_of(const Catalog& catalog, std::string_view key);

}  // namespace ft
