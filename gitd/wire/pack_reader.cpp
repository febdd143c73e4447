#include "gitd/wire/pack_reader.hpp"

#include <array>
#include <atomic>
#include <map>

#include <fmt/core.h>

#include "notes/git/delta.hpp"

namespace ft {
namespace {

// A pack that would take more memory than this goes to a file. The bound is lower while many are arriving at once.
constexpr std::uint64_t held_bytes_max = 32 * mebibyte;
constexpr std::uint64_t crowded_held_bytes_max = 256 * kibibyte;
constexpr std::uint64_t crowded_from_bytes = 128 * mebibyte;
std::atomic<std::uint64_t> held_by_all{0};

// Enough of a delta to hold the two sizes at its start.
constexpr std::size_t delta_sizes_bytes = 20;

/// Whether a file's zlib stream is worth storing as it came: it is smaller than the file, or compressing did not help.
bool is_well_compressed(std::string_view stream, std::size_t file_bytes) {
    // Two bits of the header tell the effort. They are zero also for a client that does not compress at all.
    const bool has_tried = (static_cast<unsigned char>(stream.at(1)) >> 6) != 0;
    const std::size_t framing_bytes_max = 16 + file_bytes / 1000;
    return stream.size() < file_bytes || (has_tried && stream.size() <= file_bytes + framing_bytes_max);
}

std::unexpected<Error> past(std::string_view what, std::uint64_t most, std::string_view limit) {
    return fail(ErrorKind::too_large, fmt::format("{} is past the limit of {} ({})", what, most, limit));
}

class Resolver {
public:
    Resolver(std::vector<ReadEntry> entries, const Limits& limits) : entries_(std::move(entries)), limits_(&limits) {}

    Result<ObjectSet> run(const Objects& bases) {
        for (ReadEntry& entry : entries_) {
            if (entry.header.kind == EntryKind::offset_delta) {
                by_offset_.emplace(entry.offset - entry.header.base_distance, &entry);
            } else if (entry.header.kind == EntryKind::id_delta) {
                by_id_.emplace(entry.header.base, &entry);
            }
        }
        Result<void> resolved;
        for (auto entry = entries_.begin(); resolved && entry != entries_.end(); ++entry) {
            if (!entry->header.is_delta()) {
                const auto type = static_cast<ObjectType>(entry->header.kind);
                resolved = add(*entry, make_object(type, std::move(entry->data), std::move(entry->deflated)), 0);
            }
        }
        resolved = resolved ? drain() : resolved;
        // A thin pack leaves out the bases that the server is known to have.
        for (auto entry = entries_.begin(); resolved && entry != entries_.end(); ++entry) {
            const Oid& id = entry->header.base;
            if (const ObjectPtr base = id && by_id_.contains(id) ? bases.find(id) : nullptr) {
                release(by_id_, id, base, 1);
                resolved = drain();
            }
        }
        if (!resolved) {
            return pass_on(resolved);
        }
        if (!by_id_.empty()) {
            return fail(ErrorKind::not_found, fmt::format("object {} is missing", by_id_.begin()->first.hex()));
        }
        return by_offset_.empty() ? Result<ObjectSet>(std::move(objects_))
                                  : fail(ErrorKind::invalid, "a delta has no base");
    }

private:
    struct Ready {
        const ReadEntry* entry;
        ObjectPtr base;
        std::uint64_t depth;
    };

    template <typename Key>
    void release(std::multimap<Key, const ReadEntry*>& waiting, const Key& key, const ObjectPtr& base,
                 std::uint64_t depth) {
        while (const auto node = waiting.extract(key)) {
            ready_.push_back({node.mapped(), base, depth});
        }
    }

    Result<void> add(const ReadEntry& entry, const ObjectPtr& object, std::uint64_t depth) {
        auto id = hash_foreign_object(object->type, object->data);
        if (!id) {
            return pass_on(id);
        }
        objects_.add({*id, object, {}});
        release(by_offset_, entry.offset, object, depth + 1);
        release(by_id_, *id, object, depth + 1);
        return {};
    }

    Result<void> drain() {
        while (!ready_.empty()) {
            const Ready next = std::move(ready_.back());
            ready_.pop_back();
            if (next.depth > limits_->delta_depth_max) {
                return chain_too_long(*limits_);
            }
            auto data = apply_delta(next.base->data, next.entry->data, limits_->object_bytes_max);
            if (!data) {
                return pass_on(data);
            }
            if (auto added = add(*next.entry, make_object(next.base->type, std::move(*data)), next.depth); !added) {
                return added;
            }
        }
        return {};
    }

    std::vector<ReadEntry> entries_;
    const Limits* limits_;
    std::multimap<std::uint64_t, const ReadEntry*> by_offset_;
    std::multimap<Oid, const ReadEntry*> by_id_;
    std::vector<Ready> ready_;
    ObjectSet objects_;
};

}  // namespace

PackReader::PackReader(const Limits& limits, fs::path scratch) : limits_(&limits), scratch_(std::move(scratch)) {}

PackReader::~PackReader() {
    held_by_all -= held_bytes_;
}

Result<void> PackReader::feed(std::string_view bytes) {
    const std::string joined = carried_.empty() ? "" : std::exchange(carried_, {}).append(bytes);
    bytes = joined.empty() ? bytes : joined;
    for (bool moved = true; moved && !complete();) {
        auto stepped = step(bytes);
        if (!stepped) {
            return pass_on(stepped);
        }
        if (offset_ > limits_->pack_bytes_max) {
            return past("the pack's size in bytes", limits_->pack_bytes_max, "pack_bytes_max");
        }
        moved = *stepped;
    }
    carried_ = complete() ? "" : bytes;
    if (file_) {
        file_->write(raw_);
        raw_.clear();
    }
    return {};
}

/// Returns false when it needs more bytes to go on.
Result<bool> PackReader::step(std::string_view& bytes) {
    if (stage_ == Stage::checksum) {
        if (bytes.size() < Oid::size_bytes) {
            return false;
        }
        const std::string_view checksum = bytes.substr(0, Oid::size_bytes);
        if (checksum != hasher_.finish()) {
            return fail(ErrorKind::invalid, "the pack's checksum is wrong");
        }
        raw_ += checksum;
        stage_ = Stage::complete;
        return true;
    }
    return stage_ == Stage::header         ? read_header(bytes)
           : stage_ == Stage::entry_header ? read_entry_header(bytes)
                                           : read_entry_data(bytes);
}

Result<bool> PackReader::read_header(std::string_view& bytes) {
    if (bytes.size() < pack_header_bytes) {
        return false;
    }
    const std::uint32_t version = big_endian(bytes.substr(4));
    if (!bytes.starts_with("PACK") || (version != 2 && version != 3)) {
        return fail(ErrorKind::invalid, "what follows the commands is not a pack");
    }
    entries_left_ = big_endian(bytes.substr(8));
    if (entries_left_ > limits_->pack_objects_max) {
        return past("the number of objects", limits_->pack_objects_max, "pack_objects_max");
    }
    consume(bytes.substr(0, pack_header_bytes));
    bytes.remove_prefix(pack_header_bytes);
    stage_ = entries_left_ > 0 ? Stage::entry_header : Stage::checksum;
    return true;
}

Result<bool> PackReader::read_entry_header(std::string_view& bytes) {
    const std::string_view start = bytes;
    auto header = take_entry_header(bytes);
    if (!header || !*header) {
        return header ? Result<bool>(false) : pass_on(header);
    }
    entry_ = {**header, offset_, {}};
    if (auto counted = count_inflated(entry_.header.inflated_bytes); !counted) {
        return pass_on(counted);
    }
    consume(start.substr(0, start.size() - bytes.size()));
    inflater_.reset();
    inflated_in_entry_ = 0;
    stream_offset_ = offset_;
    stage_ = Stage::entry_data;
    return true;
}

Result<bool> PackReader::read_entry_data(std::string_view& bytes) {
    std::array<char, 32768> buffer;
    const std::string_view start = bytes;
    auto made = inflater_.step(bytes, buffer);
    if (!made) {
        return pass_on(made);
    }
    consume(start.substr(0, start.size() - bytes.size()));
    inflated_in_entry_ += made->size();
    if (inflated_in_entry_ > entry_.header.inflated_bytes ||
        (inflater_.done() && inflated_in_entry_ < entry_.header.inflated_bytes)) {
        return fail(ErrorKind::invalid, "an entry is not the size that its header says");
    }
    if (!file_ || entry_.data.size() < delta_sizes_bytes) {
        entry_.data += *made;
    }
    if (!inflater_.done()) {
        return !bytes.empty() || made->size() == buffer.size();
    }
    auto ended = end_entry();
    return ended ? Result<bool>(true) : pass_on(ended);
}

Result<void> PackReader::end_entry() {
    if (entry_.header.is_delta()) {
        const auto result_bytes = delta_result_bytes(entry_.data);
        auto counted = result_bytes ? count_inflated(*result_bytes) : fail(ErrorKind::invalid, "a delta is cut short");
        if (!counted) {
            return counted;
        }
    }
    if (!file_ && entry_.header.kind == EntryKind::blob) {
        if (const auto stream = std::string_view(raw_).substr(stream_offset_);
            is_well_compressed(stream, entry_.data.size())) {
            entry_.deflated = stream;
            hold(stream.size());
        }
    }
    if (!file_) {
        entries_.push_back(std::move(entry_));
    }
    stage_ = --entries_left_ > 0 ? Stage::entry_header : Stage::checksum;
    return {};
}

Result<void> PackReader::count_inflated(std::uint64_t object_bytes) {
    if (object_bytes > limits_->object_bytes_max) {
        return past(fmt::format("an object of {} bytes", object_bytes), limits_->object_bytes_max, "object_bytes_max");
    }
    inflated_total_ += object_bytes;
    if (inflated_total_ > limits_->inflated_bytes_max) {
        return past("the pack's inflated size in bytes", limits_->inflated_bytes_max, "inflated_bytes_max");
    }
    hold(object_bytes + 2 * sizeof(ReadEntry));
    return {};
}

void PackReader::consume(std::string_view bytes) {
    hasher_.add(bytes);
    offset_ += bytes.size();
    raw_ += bytes;
    hold(bytes.size());
}

void PackReader::hold(std::uint64_t bytes) {
    if (file_) {
        return;
    }
    held_bytes_ += bytes;
    const bool crowded = (held_by_all += bytes) > crowded_from_bytes;
    if (held_bytes_ > (crowded ? crowded_held_bytes_max : held_bytes_max)) {
        spool();
    }
}

void PackReader::spool() {
    file_.emplace(directory_.emplace(scratch_).path() / "incoming.pack");
    file_->write(std::exchange(raw_, {}));
    entries_ = std::vector<ReadEntry>{};
    held_by_all -= std::exchange(held_bytes_, 0);
}

std::unexpected<Error> chain_too_long(const Limits& limits) {
    return past("a chain of deltas", limits.delta_depth_max, "delta_depth_max");
}

Result<ObjectSet> resolve_pack(std::vector<ReadEntry> entries, const Objects& bases, const Limits& limits) {
    return Resolver(std::move(entries), limits).run(bases);
}

}  // namespace ft
