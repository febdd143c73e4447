#pragma once

#include "gitd/os/files.hpp"

namespace ft::client {

/// Replaces a file that its user also edits. It keeps the file's mode, and a link that leads to it.
inline void rewrite_settings(const fs::path& file, std::string_view text) {
    const fs::path target = fs::weakly_canonical(file);
    const auto mode = fs::exists(target) ? static_cast<mode_t>(fs::status(target).permissions()) : mode_t{0644};
    make_directories(target.parent_path());
    replace_file(target, text, mode);
}

}  // namespace ft::client
