#pragma once

#include <string>

#include "gitd/client/clone.hpp"
#include "hooks/agent/settings.hpp"

namespace ft::client {

/// Codex runs a hook only if its settings hold that very hook's hash. These functions trust the capture hook, and
/// neither a repository nor any other hook.

/// The directory of the user's Codex settings, which exists once Codex has run.
[[nodiscard]] fs::path codex_home();

/// Whether the user's settings trust the capture hook in `hooks_file`.
[[nodiscard]] bool is_trusted_by_codex(const fs::path& hooks_file);
/// Records that trust. Fails, and changes nothing, if the settings cannot be read or added to.
[[nodiscard]] Result<void> have_codex_trust(const fs::path& hooks_file);

/// A value for `codex --config` that gives one run the hook, trusted.
[[nodiscard]] std::string codex_hook_option(const std::string& command);

/// What the user's settings say of the model and its provider, for a Codex that is to see no more of them.
[[nodiscard]] std::string codex_model_settings();

/// A shell command that starts Codex with its sandbox open to the clone's git directory, and to the server.
[[nodiscard]] std::string codex_start_command(const Clone& clone);

}  // namespace ft::client
