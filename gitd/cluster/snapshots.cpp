#include "gitd/cluster/snapshots.hpp"

#include <thread>

#include <fmt/core.h>

#include "ft/codec.hpp"
#include "gitd/operate/data_files.hpp"

namespace ft::cluster {
namespace {

/// A directory, or the next bytes of a file.
struct Slice {
    std::string path;
    std::optional<std::string> bytes;

    static auto fields(auto& self) { return std::tie(self.path, self.bytes); }
};

using Part = std::vector<Slice>;

std::string manifest_kind(std::uint64_t cluster) {
    return fmt::format("manifest-{}", cluster);
}

std::unexpected<Error> not_stored() {
    return fail(ErrorKind::busy, "NATS did not take the snapshot",
                "try again; if it keeps failing, see that the NATS servers have room for it");
}

/// Gathers slices into parts of about one size, and has each of those sent.
class PartWriter {
public:
    PartWriter(std::size_t part_bytes, std::function<bool(std::string_view)> send)
        : part_bytes_(part_bytes), send_(std::move(send)) {}

    [[nodiscard]] bool add(const fs::path& root, const fs::path& path) {
        if (fs::is_directory(root / path)) {
            return add({path.string(), {}});
        }
        const MappedFile file(root / path);
        std::string_view rest = file.bytes();
        do {
            const std::string_view piece = rest.substr(0, part_bytes_ - filled_);
            rest.remove_prefix(piece.size());
            if (!add({path.string(), std::string(piece)})) {
                return false;
            }
            file.release_pages();
        } while (!rest.empty());
        return true;
    }

    [[nodiscard]] bool flush() {
        filled_ = 0;
        return send_(codec::encode(std::exchange(part_, {})));
    }

private:
    [[nodiscard]] bool add(Slice slice) {
        filled_ += sizeof slice + slice.path.size() + (slice.bytes ? slice.bytes->size() : 0);
        part_.push_back(std::move(slice));
        return filled_ < part_bytes_ || flush();
    }

    std::size_t part_bytes_;
    std::function<bool(std::string_view)> send_;
    Part part_;
    std::size_t filled_ = 0;
};

void write_part(const Part& part, const fs::path& root, std::optional<NewFile>& file) {
    for (const Slice& slice : part) {
        const fs::path path = fs::path(slice.path).lexically_normal();
        ensure(!path.empty() && (*path.begin() == "state" || *path.begin() == "repos"), "a snapshot holds only data");
        if (!slice.bytes) {
            fs::create_directories(root / path);
            continue;
        }
        if (!file || file->path() != root / path) {
            file.emplace(root / path);
        }
        file->write(*slice.bytes);
    }
}

}  // namespace

Result<std::optional<Manifest>> SnapshotStream::latest(std::uint64_t cluster) const {
    auto bytes = stream_.read_last(manifest_kind(cluster));
    if (!bytes) {
        return pass_on(bytes);
    }
    return *bytes ? std::optional(codec::decode<Manifest>(**bytes)) : std::nullopt;
}

Result<Manifest> SnapshotStream::store(const fs::path& root, std::uint64_t cluster, std::uint64_t sequence,
                                       const GiveUp& give_up) const {
    const auto extent = stream_.extent();
    const auto earlier = latest(cluster);
    if (!extent || !earlier || earlier->value_or(Manifest{}).sequence > sequence) {
        return not_stored();
    }
    Manifest manifest{sequence, extent->last + 1, extent->last, 0};
    PartWriter writer(nats_->piece_bytes(), [&](std::string_view bytes) {
        manifest.bytes += bytes.size();
        return !give_up() && stream_.append_after(manifest.last_part++, "part", bytes, give_up) == Appended::yes;
    });
    for (const char* folder : {"state", "repos"}) {
        for (const fs::path& path : data_files(root, folder)) {
            if (!writer.add(root, path)) {
                return not_stored();
            }
        }
    }
    if (!writer.flush() || stream_.append_after(manifest.last_part, manifest_kind(cluster), codec::encode(manifest),
                                                give_up) != Appended::yes) {
        return not_stored();
    }
    auto trimmed = stream_.trim(manifest.first_part);
    return trimmed ? Result<Manifest>(manifest) : pass_on(trimmed);
}

Result<void> SnapshotStream::fetch(const Manifest& manifest, const fs::path& root, const GiveUp& give_up) const {
    fs::remove_all(root);
    fs::create_directory(root);
    std::optional<NewFile> file;
    for (std::uint64_t sequence = manifest.first_part; sequence <= manifest.last_part; ++sequence) {
        std::optional<std::string> bytes;
        for (const Moment deadline = steady_now() + patience; !(bytes = stream_.read(sequence)) || give_up();) {
            const auto extent = stream_.extent();
            if (give_up() || steady_now() > deadline || (extent && extent->first > sequence)) {
                return fail(ErrorKind::busy, "NATS did not give all of the cluster's snapshot", "start the node again");
            }
            std::this_thread::sleep_for(retry_pause);
        }
        write_part(codec::decode<Part>(*bytes), root, file);
    }
    return {};
}

}  // namespace ft::cluster
