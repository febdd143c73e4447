#pragma once

#include <map>
#include <optional>
#include <shared_mutex>
#include <span>
#include <string>
#include <vector>

#include "ft/journal.hpp"

namespace ft {

struct Ref {
    std::string name;
    Oid id;
    Oid peeled;  ///< What it comes to if it is an annotated tag.
};

/// A repository's refs as clients see them, which is ahead of the disk. Safe to call from any thread.
class RefTable {
public:
    /// Sets all of `refs` at once. One whose id is none is deleted.
    void set(std::span<const Ref> refs);

    [[nodiscard]] Oid find(const std::string& name) const;
    [[nodiscard]] std::vector<std::string> names_from(const std::string& prefix) const;
    /// Those that start with any of `prefixes`, as they were at one moment, in order.
    [[nodiscard]] std::vector<Ref> list(std::span<const std::string> prefixes) const;

    /// For each of `updates`, why it cannot be made after those before it that can, if so.
    [[nodiscard]] std::vector<std::optional<std::string>> obstacles(std::span<const RefUpdate> updates) const;

private:
    mutable std::shared_mutex mutex_;
    std::map<std::string, Ref> refs_;
};

}  // namespace ft
