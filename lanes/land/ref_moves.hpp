#pragma once

#include <string>
#include <vector>

#include "lanes/land/cycle.hpp"

/// The record of refs that are pushed, mirrored or restored, rather than landed on.
namespace ft {

/// Moves of ordinary refs that one user has asked for.
struct RefEdit {
    std::vector<RefMove> moves;
    std::string by;
    bool is_from_upstream = false;
    std::vector<Row> rows;  ///< They go into the same record.
};

/// What a forced push or a deletion took from a ref.
struct RemovedRef {
    static constexpr std::chrono::days kept_for{30};

    std::uint64_t id = 0;  ///< That of the move's event.
    RefUpdate update;
    std::string by;
    Time time;

    static auto fields(auto& self) { return std::tie(self.id, self.update, self.by, self.time); }
};

/// `id` as a key. Newer removals sort first.
[[nodiscard]] inline std::string removal_key(std::uint64_t id) {
    return codec::sortable(~id);
}

/// How a branch or a tag stands with the upstream. A ref with no such row has not been pushed or mirrored.
struct MirroredRef {
    std::string url;       ///< Of the upstream that the rest is about.
    Oid agreed;            ///< Where both sides last had the ref.
    bool is_ours = false;  ///< It was made here, so it may be forced or deleted from here.

    bool operator==(const MirroredRef&) const = default;
    static auto fields(auto& self) { return std::tie(self.url, self.agreed, self.is_ours); }
};

/// Announces `update`, and remembers what it removes. `objects` has all that its new id reaches.
void record_ref_move(Cycle& cycle, const RefUpdate& update, const std::string& by, const Objects& objects);

/// Records each move of `edit`, and opens the protected branches that it makes. With `has_upstream`, it marks them to
/// be mirrored.
void record_ref_edit(Cycle& cycle, const RefEdit& edit, bool has_upstream);

}  // namespace ft
