#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ft/journal.hpp"
#include "gitd/os/files.hpp"

namespace ft {

/// How far one data directory has got in a cluster's journal.
struct JournalPlace {
    std::uint64_t cluster = 0;  ///< Drawn at random when the cluster is founded.
    std::uint64_t sequence = 0;
    std::uint64_t term = 0;  ///< Of the leader that wrote there.

    static auto fields(auto& self) { return std::tie(self.cluster, self.sequence, self.term); }
};

/// One commit to the database, as the other nodes of a cluster get it.
struct SharedRecord {
    std::string scope;
    std::vector<Row> rows;
    std::optional<std::string> moves;  ///< The bytes of its `JournalEntry`, if it has one.

    static auto fields(auto& self) { return std::tie(self.scope, self.rows, self.moves); }
};

/// Files that enter the repository of `scope` together, as the other nodes of a cluster get them.
struct SharedFiles {
    enum class Kind { pack, lfs_object };

    Kind kind = Kind::pack;
    std::string scope;
    std::string name;  ///< Of the pack, or the object's id.
    std::vector<fs::path> paths;
};

/// The journal that a database shares with those of other nodes. Safe to call from any thread.
class Replication {
public:
    /// Puts what has been appended on this node's disk. These calls come in the journal's order.
    using Keep = std::function<Result<void>(const JournalPlace&)>;

    virtual ~Replication() = default;

    /// Names this node's present time as the leader, and is never used twice. Zero while it does not lead.
    [[nodiscard]] virtual std::uint64_t term() const = 0;

    /// After an error of kind `uncertain` the record may yet turn up, as one of another node's would.
    [[nodiscard]] virtual Result<void> append(const SharedRecord& record, const Keep& keep) = 0;
    /// As `append`, for files that go into a repository.
    [[nodiscard]] virtual Result<void> append_files(const SharedFiles& files, const Keep& keep) = 0;
};

/// The files of a pack, in the order in which they are installed: git sees it once the last is there.
inline constexpr auto pack_extensions = std::to_array<std::string_view>({".pack", ".rev", ".idx"});

[[nodiscard]] inline Error not_leading() {
    return {ErrorKind::busy, "the cluster is changing its leader", "try again in a second"};
}

}  // namespace ft
