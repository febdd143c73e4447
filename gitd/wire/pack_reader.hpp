#pragma once

#include <optional>
#include <vector>

#include "ft/limits.hpp"
#include "gitd/os/files.hpp"
#include "gitd/wire/inflater.hpp"
#include "gitd/wire/pack_entry.hpp"
#include "notes/git/hash.hpp"

namespace ft {

/// An entry as it came, inflated.
struct ReadEntry {
    EntryHeader header;
    std::uint64_t offset = 0;
    std::string data;
    std::string deflated;  ///< Only of a whole file, and only if that needs no more compressing.
};

/// Reads a pack as it arrives, holding it to the limits and finding its end. A small pack stays in memory, inflated.
/// A large one is checked as it streams by and goes to a file, so that memory does not follow its size.
class PackReader {
public:
    /// The file, if one is needed, is made in a directory of its own under `scratch`.
    PackReader(const Limits& limits, fs::path scratch);
    ~PackReader();

    /// Bytes past the pack's end are ignored.
    [[nodiscard]] Result<void> feed(std::string_view bytes);
    [[nodiscard]] bool complete() const { return stage_ == Stage::complete; }

    /// The entries of a complete pack that stayed in memory.
    [[nodiscard]] std::vector<ReadEntry> take_entries() { return std::move(entries_); }
    /// The file of a pack that did not stay in memory, or an empty path. The file lasts as long as the reader.
    [[nodiscard]] fs::path spooled_file() const { return file_ ? file_->path() : fs::path{}; }

private:
    enum class Stage { header, entry_header, entry_data, checksum, complete };

    [[nodiscard]] Result<bool> step(std::string_view& bytes);
    [[nodiscard]] Result<bool> read_header(std::string_view& bytes);
    [[nodiscard]] Result<bool> read_entry_header(std::string_view& bytes);
    [[nodiscard]] Result<bool> read_entry_data(std::string_view& bytes);
    [[nodiscard]] Result<void> end_entry();
    [[nodiscard]] Result<void> count_inflated(std::uint64_t object_bytes);
    void consume(std::string_view bytes);
    void hold(std::uint64_t bytes);
    void spool();

    const Limits* limits_;
    fs::path scratch_;
    Stage stage_ = Stage::header;
    std::string carried_;  ///< The start of a header that was cut by the end of a piece.
    Hasher hasher_{Hasher::Algorithm::sha1};
    Inflater inflater_{Inflater::Format::zlib};
    std::uint64_t offset_ = 0;
    std::uint64_t entries_left_ = 0;
    std::uint64_t inflated_total_ = 0;
    std::uint64_t inflated_in_entry_ = 0;
    std::uint64_t stream_offset_ = 0;  ///< Where the entry's zlib stream starts.
    ReadEntry entry_;

    std::uint64_t held_bytes_ = 0;
    std::vector<ReadEntry> entries_;
    std::string raw_;  ///< What has not been written to the file.
    std::optional<ScratchDirectory> directory_;
    std::optional<NewFile> file_;
};

/// The refusal for `delta_depth_max`, which can be judged only once every object's id is known.
[[nodiscard]] std::unexpected<Error> chain_too_long(const Limits& limits);

/// The objects of a pack that was read into memory, each hashed. Bases that it lacks come from `bases`.
[[nodiscard]] Result<ObjectSet> resolve_pack(std::vector<ReadEntry> entries, const Objects& bases,
                                             const Limits& limits);

}  // namespace ft
