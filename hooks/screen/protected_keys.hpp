#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ft/objects.hpp"
#include "lanes/merge/glob.hpp"

namespace ft {

/// Parts of JSON or TOML files that only a person may let change, where the rest of each file is open to agents.
struct ProtectedKeys {
    GlobList files;                 ///< In lower case.
    std::vector<std::string> keys;  ///< A dot leads into a table.
};

/// Why `change` needs a person, to follow its path in a sentence. A version that cannot be read may have any keys.
[[nodiscard]] std::optional<std::string> find_protected_key(std::span<const ProtectedKeys> all, const Change& change,
                                                            const Objects& objects);

}  // namespace ft
