#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "ft/clock.hpp"
#include "ft/error.hpp"
#include "ft/objects.hpp"

namespace ft {

/// One change to the state. Each module owns the rows under its own key prefixes.
struct Row {
    std::string key;
    std::optional<std::string> value;  ///< None deletes the row.
    std::optional<Time> expires;

    static auto fields(auto& self) { return std::tie(self.key, self.value, self.expires); }
};

/// Durable rows in key order. A row past its expiry reads as absent. Safe to call from any thread.
class State {
public:
    /// Returns false to end the scan.
    using Visitor = std::function<bool(std::string_view key, std::string_view value)>;

    virtual ~State() = default;
    [[nodiscard]] virtual std::optional<std::string> get(std::string_view key) const = 0;
    /// Visits the rows whose keys start with `prefix`, from `prefix + start` upwards.
    virtual void scan(std::string_view prefix, std::string_view start, const Visitor& visit) const = 0;
};

inline constexpr std::string_view branch_refs_prefix = "refs/heads/";
inline constexpr std::string_view tag_refs_prefix = "refs/tags/";

[[nodiscard]] inline std::string ref_of_branch(std::string_view name) {
    return std::string(branch_refs_prefix).append(name);
}

/// The rest of `ref` after `prefix`. Empty if it does not start so.
[[nodiscard]] inline std::string name_below(std::string_view prefix, std::string_view ref) {
    return ref.starts_with(prefix) ? std::string(ref.substr(prefix.size())) : std::string();
}

/// A repository's refs. Safe to call from any thread.
class Refs {
public:
    virtual ~Refs() = default;

    /// None if there is no such ref.
    [[nodiscard]] virtual Oid target_of(const std::string& name) const = 0;
    [[nodiscard]] virtual std::vector<std::string> names_from(const std::string& prefix) const = 0;
};

/// Moves a ref by compare-and-swap. An id of none stands for a ref that does not exist.
struct RefUpdate {
    std::string name;
    Oid from;
    Oid to;

    static auto fields(auto& self) { return std::tie(self.name, self.from, self.to); }
};

/// A ref's move with the objects that it newly reaches, each after the version that it replaces.
struct RefMove {
    RefUpdate update;
    std::vector<NewObject> objects;
    /// Blobs that it also newly reaches, but which the repository already has.
    std::vector<Oid> borrowed;
};

/// One durable change: all of it takes effect, or none. It is complete in itself, and applying it twice is harmless.
struct Record {
    std::vector<RefMove> moves;
    std::vector<Row> rows;
};

/// The one commit point.
class Journal {
public:
    virtual ~Journal() = default;

    /// On success `record` is synced and every later read sees it. After an error of kind `uncertain` it may yet turn
    /// up when the server restarts; after any other, nothing has changed.
    [[nodiscard]] virtual Result<void> commit(const Record& record) = 0;
};

}  // namespace ft
