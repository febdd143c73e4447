#pragma once

#include <functional>
#include <span>
#include <vector>

#include "ft/error.hpp"
#include "gitd/os/files.hpp"
#include "lanes/validate/prepared_push.hpp"
#include "notes/git/lfs_pointer.hpp"
#include "notes/git/tree.hpp"

/// The files of a repository that are in Git LFS.
namespace ft {

class Repository;

/// The LFS objects of a repository's upstream. Each call parks its thread.
class UpstreamFiles {
public:
    /// Gets each piece of an object, and returns false to stop.
    using Sink = std::function<bool(std::string_view)>;

    virtual ~UpstreamFiles() = default;

    /// Those of `wanted` that the upstream lacks too. All of them if there is no upstream.
    [[nodiscard]] virtual Result<std::vector<LfsPointer>> missing(Repository& repository,
                                                                  std::span<const LfsPointer> wanted) const = 0;
    /// Brings an object into this node's store. `sink` may be null.
    [[nodiscard]] virtual Result<void> fetch(Repository& repository, const LfsPointer& wanted,
                                             const Sink& sink) const = 0;
};

struct LargeFile {
    Path path;
    LfsPointer pointer;
};

/// The object that git-lfs would ask this server for, to check out `file` of the tree `root`. None if it would not.
[[nodiscard]] std::optional<LfsPointer> lfs_object_of(const Change& file, const Oid& root, Trees& trees);

/// Refuses a measured push that puts content where `.gitattributes` wants a pointer. In every clone, git would call
/// that file modified, and commit it with whatever comes next.
[[nodiscard]] Refusable<void> check_pointers(const PreparedPush& push, const Ledger& ledger, Repository& repository);

/// The files that a measured push writes, and whose objects this node lacks.
[[nodiscard]] std::vector<LargeFile> find_absent_files(const PreparedPush& push, const Ledger& ledger,
                                                       Repository& repository);

/// Refuses `absent`, unless the upstream has them all. It parks the thread if there is one.
[[nodiscard]] Refusable<void> check_upstream_has(std::span<const LargeFile> absent, Repository& repository);

/// Where the content of `file` is on this node's disk. It is fetched from the upstream if need be.
[[nodiscard]] Result<fs::path> provide_large_file(const LargeFile& file, Repository& repository);

/// Stores `content` as an LFS object, and returns its pointer.
[[nodiscard]] Result<LfsPointer> store_large_file(std::string_view content, Repository& repository);

}  // namespace ft
