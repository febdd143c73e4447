#pragma once

#include <string>

#include "gitd/auth/accounts.hpp"
#include "gitd/auth/signing_keys.hpp"

namespace ft {

/// Lets the holder of an SSH key use one repository's Git LFS objects over HTTP, for a while. It is signed and not
/// stored, so any node can give or take one. The key's access is looked up at each use.
struct LfsGrant {
    static constexpr std::string_view scheme = "FastTrunk-LFS";
    static constexpr std::chrono::hours lifetime{1};

    std::string ssh_key;
    std::string repository;
    bool may_upload = false;
    Time expires;

    static auto fields(auto& self) { return std::tie(self.ssh_key, self.repository, self.may_upload, self.expires); }
};

/// The value of an `Authorization` header, after the scheme.
[[nodiscard]] std::string sign_lfs_grant(const LfsGrant& grant, const SigningKeys& keys, Time now);

/// Who shows the signed grant `text`, with no more access than it gives.
[[nodiscard]] Result<Caller> holder_of_lfs_grant(std::string_view text, const SigningKeys& keys,
                                                 const Accounts& accounts, Time now);

}  // namespace ft
