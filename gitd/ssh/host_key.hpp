#pragma once

#include <string>

#include "gitd/os/files.hpp"
#include "gitd/ssh/handles.hpp"

namespace ft {

/// The key by which clients know this server, made in `directory` if it is not there. Throws `Fault` if it is damaged.
[[nodiscard]] libssh::Key provide_host_key(const fs::path& directory);

/// The public half of `key` in SSH's binary form, or nothing if libssh cannot write it.
[[nodiscard]] std::string public_key_bytes(ssh_key key);

}  // namespace ft
