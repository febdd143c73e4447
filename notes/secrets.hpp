#pragma once

#include <optional>
#include <string>
#include <string_view>

/// Knows credentials by their looks. It is here, at the bottom, because notes and refusals both have to mask them.
namespace ft {

/// What kind of secret `line` holds, with its article. A token in its issuer's own format always counts. A random
/// value given to a name such as `password` counts only with `guesses`, since tests and manuals are full of them.
[[nodiscard]] std::optional<std::string_view> secret_in(std::string_view line, bool guesses = true);

/// `text` with `[masked]` in place of each secret, guesses and the lines of a private key included.
/// Mask before clipping: half a token is no longer known as one.
[[nodiscard]] std::string mask_secrets(std::string_view text);

}  // namespace ft
