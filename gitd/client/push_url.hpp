#pragma once

#include "gitd/client/clone.hpp"

namespace ft::client {

/// Git hands a push to a URL that starts so to `git remote-fasttrunk`.
inline constexpr std::string_view helper_url_prefix = "fasttrunk::";

/// Sends the pushes to `remote` through `git ft remote-helper`. Push URLs that it had are kept as `ftPushUrl`.
void install_helper_url(const Clone& clone, const std::string& remote);

/// Restores that push URL in a clone that has been set up. A configuration that cannot be written is left as it is.
void keep_helper_url(const Clone& clone);

/// The name under which `direct_command` reaches the server.
inline constexpr const char* direct_remote = "fasttrunk-direct";

/// A git command for which `direct_remote` is `remote` without the helper, and fetches from where it pushes.
[[nodiscard]] Command direct_command(const Clone& clone, const std::string& remote, Words arguments);

/// Git LFS would take the helper for the place to upload to, so it is told the real one. The user's own choice stays.
void keep_lfs_url(const Clone& clone, const std::string& remote);

}  // namespace ft::client
