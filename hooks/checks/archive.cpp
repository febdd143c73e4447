#include "hooks/checks/archive.hpp"

#include <ctime>
#include <memory>

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include "lanes/merge/line_diff.hpp"

namespace ft {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

constexpr std::size_t block_bytes = 65'536;
// Each file takes a page of the sandbox's memory, however short it is.
constexpr std::uint64_t file_overhead_bytes = 4'096;

void check(const Archive& written, bool worked) {
    if (!worked) {
        const char* cause = archive_error_string(written.get());
        throw Fault(fmt::format("writing a tree for a check: {}", cause != nullptr ? cause : "it failed"));
    }
}

void add_file(const Archive& written, const Change& file, const std::string& content) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
    const Mode mode = file.after.mode;
    archive_entry_copy_pathname(entry.get(), ("work/" + file.path.str()).c_str());
    archive_entry_set_filetype(entry.get(), file.after.is_file()    ? AE_IFREG
                                            : mode == Mode::symlink ? AE_IFLNK
                                                                    : AE_IFDIR);
    archive_entry_set_perm(entry.get(), mode == Mode::file ? 0644 : 0755);
    // In the past, so that a runner whose clock is behind does not find files from the future.
    archive_entry_set_mtime(entry.get(), std::time(nullptr) - 3600, 0);
    if (mode == Mode::symlink) {
        archive_entry_copy_symlink(entry.get(), content.c_str());
    } else {
        archive_entry_set_size(entry.get(), std::ssize(content));
    }
    check(written, archive_write_header(written.get(), entry.get()) >= ARCHIVE_WARN);
    if (file.after.is_file()) {
        check(written, archive_write_data(written.get(), content.data(), content.size()) == std::ssize(content));
    }
}

}  // namespace

Result<void> write_archive(const std::string& path, const std::vector<Change>& files, const Objects& objects,
                           std::uint64_t bytes_max) {
    const Archive written(archive_write_new(), archive_write_free);
    // This format keeps a name's bytes as they are, at any length.
    archive_write_set_format_gnutar(written.get());
    check(written, archive_write_open_filename(written.get(), path.c_str()) == ARCHIVE_OK);
    std::uint64_t bytes = 0;
    for (const Change& file : files) {
        const ObjectPtr content = content_of(objects, file.after);
        bytes += content->data.size() + file_overhead_bytes;
        if (bytes > bytes_max) {
            return fail(ErrorKind::too_large,
                        fmt::format("the tree is larger than {} bytes (check_disk_bytes_max)", bytes_max));
        }
        add_file(written, file, content->data);
    }
    check(written, archive_write_close(written.get()) == ARCHIVE_OK);
    return {};
}

void read_archive(const std::string& path, std::uint64_t bytes_max,
                  const std::function<bool(const std::string&, std::string)>& visit) {
    const Archive read(archive_read_new(), archive_read_free);
    archive_read_support_format_tar(read.get());
    if (archive_read_open_filename(read.get(), path.c_str(), block_bytes) != ARCHIVE_OK) {
        return;
    }
    archive_entry* entry = nullptr;
    for (int state = archive_read_next_header(read.get(), &entry); state == ARCHIVE_OK || state == ARCHIVE_WARN;
         state = archive_read_next_header(read.get(), &entry)) {
        const auto size = static_cast<std::uint64_t>(archive_entry_size(entry));
        const char* name = archive_entry_pathname(entry);
        if (archive_entry_filetype(entry) != AE_IFREG || name == nullptr || size > bytes_max) {
            continue;
        }
        bytes_max -= size;
        std::string content(size, '\0');
        if (archive_read_data(read.get(), content.data(), size) != std::ssize(content) ||
            !visit(name, std::move(content))) {
            return;
        }
    }
}

}  // namespace ft
