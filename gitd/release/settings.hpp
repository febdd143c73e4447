#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace ft {

/// A `[[release]]` of the server's config.
struct ReleaseSettings {
    std::string repository;
    std::string run;
    std::chrono::seconds timeout{};
    std::uint32_t tries = 0;
    std::chrono::seconds pause{};  ///< Before the second try, and twice as long before each later one.
    bool newest_only = false;
};

}  // namespace ft
