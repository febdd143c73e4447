#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "ft/objects.hpp"

/// Trees go into a sandbox, and files come out of it, as tar archives. So a check never touches the host's disk.
namespace ft {

// Each file takes a page of the sandbox's memory, however short it is.
inline constexpr std::uint64_t archived_file_overhead_bytes = 4'096;

/// The file on disk that holds the content of a file of the tree. Empty if that is its blob.
using ContentFile = std::function<std::string(const Change&)>;

/// Writes each of `files` as `after` has it, below `work/`. Unlike `git archive`, it leaves nothing out, whatever the
/// attributes say. Fails with `too_large` past `bytes_max`. Files that `is_outdated` picks are dated before the others.
[[nodiscard]] Result<void> write_archive(const std::string& path, const std::vector<Change>& files,
                                         const Objects& objects, std::uint64_t bytes_max,
                                         const ContentFile& content_file = {},
                                         const std::function<bool(const Path&)>& is_outdated = {});

/// Adds a second archive to the file at `path`, with `contents` by their names. The sandbox unpacks both.
void append_archive(const std::string& path, const std::map<std::string, std::string>& contents);

struct ArchiveItem {
    std::string name;
    Mode mode = Mode::absent;   ///< Absent for all but a plain file or a symlink.
    std::uint64_t size = 0;     ///< Of what `read` gives.
    std::int64_t modified = 0;  ///< In Unix seconds.
    /// Gives a file's content or a symlink's target, during the visit.
    std::function<std::string()> read;
};

/// Visits each item of an archive until `visit` returns false. Returns whether it has read the archive to its end.
bool visit_archive(const std::string& path, const std::function<bool(const ArchiveItem&)>& visit);

/// Visits the plain files of an archive that a check has made, until `visit` returns false or `bytes_max` have been
/// read. What cannot be read is passed over.
void read_archive(const std::string& path, std::uint64_t bytes_max,
                  const std::function<bool(const std::string& name, std::string content)>& visit);

}  // namespace ft
