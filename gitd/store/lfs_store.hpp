#pragma once

#include <mutex>
#include <string>

#include "gitd/os/files.hpp"
#include "gitd/store/database.hpp"
#include "notes/git/hash.hpp"
#include "notes/git/lfs_pointer.hpp"

namespace ft {

/// One repository's Git LFS objects, below `lfs/objects` in its directory, where git-lfs itself would keep them. An
/// object is there only once its hash has been checked, and never changes. Safe to call from any thread.
class LfsStore {
public:
    LfsStore(const fs::path& repository, std::string scope, Database& database)
        : directory_(repository / "lfs/objects"), scope_(std::move(scope)), database_(&database) {}

    [[nodiscard]] const fs::path& directory() const { return directory_; }
    [[nodiscard]] bool is_used() const { return fs::exists(directory_); }
    [[nodiscard]] fs::path path_of(const std::string& oid) const;
    [[nodiscard]] bool has(const LfsPointer& pointer) const;

    /// Moves a checked `file` in, durably, on this node alone.
    void install(const std::string& oid, const fs::path& file);
    /// As `install`, on every node of a cluster.
    [[nodiscard]] Result<void> add(const std::string& oid, const fs::path& file);

    /// Takes nothing more, because the repository is being deleted.
    void close();

private:
    fs::path directory_;
    std::string scope_;
    Database* database_;
    std::mutex mutex_;
    bool closed_ = false;
};

/// An LFS object that is arriving, in a scratch file that goes with this unless it has been moved.
class IncomingLfsObject {
public:
    IncomingLfsObject(const fs::path& scratch, std::string oid, std::uint64_t bytes_max)
        : directory_(scratch), file_(directory_.path() / "object"), oid_(std::move(oid)), bytes_max_(bytes_max) {}

    [[nodiscard]] Result<void> write(std::string_view bytes);
    /// Fails unless all that was written has the hash `oid`.
    [[nodiscard]] Result<void> finish();

    [[nodiscard]] const std::string& oid() const { return oid_; }
    [[nodiscard]] const fs::path& path() const { return file_.path(); }

private:
    ScratchDirectory directory_;
    NewFile file_;
    Hasher hasher_{Hasher::Algorithm::sha256};
    std::string oid_;
    std::uint64_t bytes_max_;
    std::uint64_t bytes_ = 0;
};

[[nodiscard]] Error lfs_object_too_large(std::uint64_t bytes_max);

}  // namespace ft
