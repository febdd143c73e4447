#include "gitd/store/disk_objects.hpp"

#include <git2/odb.h>

#include "gitd/store/packed_objects.hpp"
#include "notes/git/libgit2.hpp"

namespace ft {
namespace {

// Packs may be joined, and the result repacked, while one object is read.
constexpr int read_attempts_max = 3;

ObjectPtr read_loose_object(git_odb* odb, const git_oid& id) {
    libgit2::Handle<git_odb_object, git_odb_object_free> object;
    if (object.open([&](git_odb_object** out) { return git_odb_read(out, odb, &id); }) != 0) {
        return nullptr;
    }
    return make_object(
        static_cast<ObjectType>(git_odb_object_type(object.get())),
        {static_cast<const char*>(git_odb_object_data(object.get())), git_odb_object_size(object.get())});
}

std::optional<ObjectType> read_loose_type(git_odb* odb, const git_oid& id) {
    git_object_t type = GIT_OBJECT_INVALID;
    std::size_t size = 0;
    const bool is_read = git_odb_read_header(&size, &type, odb, &id) == 0;
    return is_read ? std::optional(static_cast<ObjectType>(type)) : std::nullopt;
}

bool has_loose_objects(const fs::path& directory) {
    const auto holds_loose = [](const fs::directory_entry& entry) {
        return entry.path().filename().string().size() == 2;
    };
    return std::ranges::any_of(fs::directory_iterator(directory), holds_loose);
}

}  // namespace

struct DiskObjects::View {
    Packs packs;  ///< Largest last: what is new is asked for most.
    /// Open only if there are loose objects, which the server never writes.
    libgit2::Handle<git_odb, git_odb_free> odb;

    /// The pack that has `id`, or null, and the offset there.
    [[nodiscard]] std::pair<const PackIndex*, std::uint64_t> locate(const Oid& id) const {
        for (const auto& pack : packs) {
            if (const auto offset = pack->offset_of(id)) {
                return {pack.get(), *offset};
            }
        }
        return {};
    }

    [[nodiscard]] bool is_loose(const git_oid& id) const {
        return odb.get() != nullptr && git_odb_exists_ext(odb.get(), &id, GIT_ODB_LOOKUP_NO_REFRESH) != 0;
    }
};

DiskObjects::DiskObjects(fs::path directory) : directory_(std::move(directory)) {
    libgit2::start();
    reload();
}

std::shared_ptr<const DiskObjects::View> DiskObjects::view() const {
    const std::scoped_lock lock(view_mutex_);
    return view_;
}

void DiskObjects::reload() const {
    const std::scoped_lock reloading(reload_mutex_);
    const Packs known = view() ? packs() : Packs{};
    auto next = std::make_shared<View>();
    for (const fs::path& pack : list_packs(pack_directory())) {
        const auto same = std::ranges::find_if(known, [&](const auto& index) { return index->pack() == pack; });
        try {
            next->packs.push_back(same != known.end() ? *same : std::make_shared<const PackIndex>(pack));
        } catch (const Fault&) {
            // A pack that a repack has just replaced is no loss.
            if (fs::exists(file_of(pack, ".idx")) && fs::exists(file_of(pack, ".pack"))) {
                throw;
            }
        }
    }
    std::ranges::sort(next->packs, {}, &PackIndex::pack_bytes);
    if (has_loose_objects(directory_)) {
        libgit2::check(next->odb.open([&](git_odb** out) { return git_odb_open(out, directory_.c_str()); }),
                       "opening " + directory_.string());
    }
    std::shared_ptr<const View> previous;  // Closed after the lock is released.
    const std::scoped_lock lock(view_mutex_);
    previous = std::exchange(view_, std::move(next));
}

/// An object that an index lists is never reported as missing. If its file has gone, a repack has put it in another.
template <typename ReadPacked, typename ReadLoose>
auto DiskObjects::look_up(const Oid& id, const ReadPacked& read_packed, const ReadLoose& read_loose) const {
    const git_oid converted = libgit2::from_oid(id);
    for (int attempt = 0; attempt < read_attempts_max; ++attempt) {
        const auto current = view();
        const auto [pack, offset] = current->locate(id);
        if (pack == nullptr && !current->is_loose(converted)) {
            return decltype(read_packed(*pack, offset)){};
        }
        if (auto found = pack != nullptr ? read_packed(*pack, offset) : read_loose(current->odb.get(), converted)) {
            return found;
        }
        reload();
    }
    throw Fault("object " + id.hex() + " cannot be read from " + directory_.string());
}

ObjectPtr DiskObjects::find(const Oid& id) const {
    return look_up(id, read_packed_object, read_loose_object);
}

std::optional<ObjectType> DiskObjects::type_of(const Oid& id) const {
    return look_up(id, read_packed_type, read_loose_type);
}

bool DiskObjects::is_packed(const Oid& id) const {
    return view()->locate(id).first != nullptr;
}

DiskObjects::Packs DiskObjects::packs() const {
    return view()->packs;
}

std::uint64_t total_bytes(const DiskObjects::Packs& packs) {
    std::uint64_t bytes = 0;
    for (const auto& index : packs) {
        bytes += index->pack_bytes();
    }
    return bytes;
}

}  // namespace ft
