#pragma once

#include <chrono>
#include <cstdint>

#include "gitd/os/files.hpp"

namespace ft {

/// A directory of files that can be done without, of which the least recently used go first. Any number of threads
/// and processes may use one.
class FileCache {
public:
    static constexpr std::chrono::days kept_for{14};

    FileCache(fs::path directory, std::uint64_t bytes_max) : directory_(std::move(directory)), bytes_max_(bytes_max) {}

    [[nodiscard]] fs::path path_of(const std::string& name) const { return directory_ / name; }
    /// Stores a copy of `file` as `name`, and trims the cache.
    void put(const fs::path& file, const std::string& name) const;
    /// Makes the file `name` the most recently used. False if there is none.
    [[nodiscard]] bool touch(const std::string& name) const;
    /// Makes `copy` a copy of the file `name`, which is then the most recently used. False if there is none.
    [[nodiscard]] bool take(const std::string& name, const fs::path& copy) const;
    /// Removes the files whose names start with `prefix`.
    void clear(std::string_view prefix) const;
    /// Removes what is too old or too much.
    void trim() const;

private:
    fs::path directory_;
    std::uint64_t bytes_max_;
};

}  // namespace ft
