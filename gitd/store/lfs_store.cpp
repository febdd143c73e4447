#include "gitd/store/lfs_store.hpp"

#include <fmt/format.h>

#include "ft/text.hpp"

namespace ft {

fs::path LfsStore::path_of(const std::string& oid) const {
    ensure(is_lfs_oid(oid), "an LFS object is named by its hash");
    return directory_ / oid.substr(0, 2) / oid.substr(2, 2) / oid;
}

bool LfsStore::has(const LfsPointer& pointer) const {
    std::error_code absent;
    return fs::file_size(path_of(pointer.oid), absent) == pointer.size && !absent;
}

void LfsStore::install(const std::string& oid, const fs::path& file) {
    const fs::path path = path_of(oid);
    sync_path(file);
    // The directory may by now be that of a new repository with the same name.
    if (const std::scoped_lock lock(mutex_); !closed_) {
        make_directories(path.parent_path());
        fs::rename(file, path);
        sync_path(path.parent_path());
    }
}

Result<void> LfsStore::add(const std::string& oid, const fs::path& file) {
    if (auto obstacle = database_->write_obstacle()) {
        return std::unexpected(std::move(*obstacle));
    }
    return database_->share_files({SharedFiles::Kind::lfs_object, scope_, oid, {file}}, [&] { install(oid, file); });
}

void LfsStore::close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
}

Result<void> IncomingLfsObject::write(std::string_view bytes) {
    bytes_ += bytes.size();
    if (bytes_ > bytes_max_) {
        return std::unexpected(lfs_object_too_large(bytes_max_));
    }
    hasher_.add(bytes);
    file_.write(bytes);
    return {};
}

Result<void> IncomingLfsObject::finish() {
    if (const std::string found = to_hex(hasher_.finish()); found != oid_) {
        return fail(ErrorKind::invalid, fmt::format("the content that came for {} has the hash {}", oid_, found),
                    "run git lfs fsck where it came from, then send it again");
    }
    return {};
}

Error lfs_object_too_large(std::uint64_t bytes_max) {
    return {ErrorKind::too_large, fmt::format("an LFS object has at most {} bytes (lfs_object_bytes_max)", bytes_max),
            "split the file, or ask the operator to raise that limit"};
}

}  // namespace ft
