#pragma once

#include "ft/codec.hpp"
#include "gitd/store/replication.hpp"

/// What the journal's stream holds; docs/develop/storage.md describes it.
namespace ft::cluster {

inline constexpr std::string_view journal_stream = "journal";
inline constexpr std::string_view entry_kind = "entry";

/// Something too large for one message, which earlier entries have brought.
struct Upload {
    std::uint64_t id = 0;
    std::vector<std::uint64_t> chunks;  ///< Their sequences.

    static auto fields(auto& self) { return std::tie(self.id, self.chunks); }
};

struct Entry {
    enum class Kind {
        founding,            ///< The first, by a node that had no data.
        founding_with_data,  ///< The first, by one whose data other nodes must get from a snapshot.
        record,              ///< `bytes` are a `SharedRecord`.
        chunk,               ///< `bytes` are the next of `upload`. It changes nothing.
        uploaded_record,     ///< The one of `uploads` is a `SharedRecord`.
        pack,                ///< `uploads` are the files of the pack named in `bytes`, for the repository of `scope`.
        lfs_object,          ///< The one of `uploads` is the LFS object named in `bytes`, likewise.
    };

    Kind kind = Kind::record;
    std::uint64_t cluster = 0;
    std::uint64_t term = 0;
    /// With it, a node can tell that its disk and the stream have the same history.
    std::uint64_t previous_term = 0;
    std::string bytes;
    std::uint64_t upload = 0;
    std::vector<Upload> uploads;
    std::string scope;

    static auto fields(auto& self) {
        return std::tie(self.kind, self.cluster, self.term, self.previous_term, self.bytes, self.upload, self.uploads,
                        self.scope);
    }
};

/// Where the first of the uploads that `entry` needs begins.
[[nodiscard]] inline std::optional<std::uint64_t> first_chunk_of(const Entry& entry) {
    return entry.uploads.empty() ? std::nullopt : std::optional(entry.uploads.front().chunks.at(0));
}

/// Never zero, and in practice never the same twice.
[[nodiscard]] std::uint64_t draw_id();

}  // namespace ft::cluster
