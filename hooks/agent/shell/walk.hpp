#pragma once

#include <string_view>

#include "hooks/agent/sight.hpp"

namespace ft::agent::shell {

/// What a script that has just run did, as far as its text and the files tell.
struct Walk {
    Sights sights;
    fs::path directory;         ///< Where it ended. Empty if that is unknown.
    bool lost_its_way = false;  ///< A `cd` named no directory.
};

/// Follows `script` from `directory`. It runs nothing, takes any text, and stops after a bounded amount of work.
[[nodiscard]] Walk walk(std::string_view script, const fs::path& directory, const fs::path& home);

}  // namespace ft::agent::shell
