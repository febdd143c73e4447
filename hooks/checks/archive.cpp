#include "hooks/checks/archive.hpp"

#include <ctime>
#include <filesystem>
#include <fstream>
#include <memory>

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include "lanes/merge/line_diff.hpp"

namespace ft {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

constexpr std::size_t block_bytes = 65'536;
// Files are dated in the past, so that a runner whose clock is behind does not find any from the future.
constexpr std::time_t file_age_seconds = 3'600;

void check(const Archive& written, bool worked) {
    if (!worked) {
        const char* cause = archive_error_string(written.get());
        throw Fault(fmt::format("writing a tree for a check: {}", cause != nullptr ? cause : "it failed"));
    }
}

void add_data(const Archive& written, std::string_view data) {
    check(written, archive_write_data(written.get(), data.data(), data.size()) == std::ssize(data));
}

void add_data_from(const Archive& written, const std::string& source) {
    std::ifstream stream(source, std::ios::binary);
    for (std::string block(block_bytes, '\0'); stream;) {
        stream.read(block.data(), std::ssize(block));
        add_data(written, std::string_view(block).substr(0, static_cast<std::size_t>(stream.gcount())));
    }
    check(written, stream.eof() && !stream.bad());
}

void add_header(const Archive& written, const std::string& name, const Entry& file, const std::string& content,
                std::uint64_t size, std::time_t modified) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
    const Mode mode = file.mode;
    archive_entry_copy_pathname(entry.get(), name.c_str());
    archive_entry_set_filetype(entry.get(), file.is_file() ? AE_IFREG : mode == Mode::symlink ? AE_IFLNK : AE_IFDIR);
    archive_entry_set_perm(entry.get(), mode == Mode::file ? 0644 : 0755);
    archive_entry_set_mtime(entry.get(), modified, 0);
    if (mode == Mode::symlink) {
        archive_entry_copy_symlink(entry.get(), content.c_str());
    } else {
        archive_entry_set_size(entry.get(), static_cast<std::int64_t>(size));
    }
    check(written, archive_write_header(written.get(), entry.get()) >= ARCHIVE_WARN);
}

ArchiveItem item_of(archive_entry* entry) {
    const char* name = archive_entry_pathname(entry);
    ArchiveItem item{.name = name != nullptr ? name : "", .modified = archive_entry_mtime(entry)};
    if (const char* target = archive_entry_symlink(entry);
        archive_entry_filetype(entry) == AE_IFLNK && target != nullptr) {
        item.mode = Mode::symlink;
        item.size = std::string_view(target).size();
    } else if (archive_entry_filetype(entry) == AE_IFREG) {
        item.mode = (archive_entry_perm(entry) & S_IXUSR) != 0 ? Mode::executable : Mode::file;
        item.size = static_cast<std::uint64_t>(archive_entry_size(entry));
    }
    return item;
}

}  // namespace

Result<void> write_archive(const std::string& path, const std::vector<Change>& files, const Objects& objects,
                           std::uint64_t bytes_max, const ContentFile& content_file,
                           const std::function<bool(const Path&)>& is_outdated) {
    const std::time_t now = std::time(nullptr);
    const Archive written(archive_write_new(), archive_write_free);
    // This format keeps a name's bytes as they are, at any length.
    archive_write_set_format_gnutar(written.get());
    check(written, archive_write_open_filename(written.get(), path.c_str()) == ARCHIVE_OK);
    std::uint64_t bytes = 0;
    for (const Change& file : files) {
        const ObjectPtr content = content_of(objects, file.after);
        const std::string source = content_file ? content_file(file) : "";
        const std::uint64_t size = source.empty() ? content->data.size() : std::filesystem::file_size(source);
        bytes += size + archived_file_overhead_bytes;
        if (bytes > bytes_max) {
            return fail(ErrorKind::too_large,
                        fmt::format("the tree is larger than {} bytes (check_disk_bytes_max)", bytes_max));
        }
        add_header(written, "work/" + file.path.str(), file.after, content->data, size,
                   now - (is_outdated && is_outdated(file.path) ? 2 : 1) * file_age_seconds);
        if (file.after.is_file()) {
            source.empty() ? add_data(written, content->data) : add_data_from(written, source);
        }
    }
    check(written, archive_write_close(written.get()) == ARCHIVE_OK);
    return {};
}

void append_archive(const std::string& path, const std::map<std::string, std::string>& contents) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "abe"), std::fclose);
    const Archive written(archive_write_new(), archive_write_free);
    archive_write_set_format_gnutar(written.get());
    check(written, file && archive_write_open_FILE(written.get(), file.get()) == ARCHIVE_OK);
    for (const auto& [name, content] : contents) {
        add_header(written, name, {Mode::executable}, content, content.size(), std::time(nullptr) - file_age_seconds);
        add_data(written, content);
    }
    check(written, archive_write_close(written.get()) == ARCHIVE_OK && std::fflush(file.get()) == 0);
}

bool visit_archive(const std::string& path, const std::function<bool(const ArchiveItem&)>& visit) {
    const Archive read(archive_read_new(), archive_read_free);
    archive_read_support_format_tar(read.get());
    if (archive_read_open_filename(read.get(), path.c_str(), block_bytes) != ARCHIVE_OK) {
        return false;
    }
    archive_entry* entry = nullptr;
    int state = archive_read_next_header(read.get(), &entry);
    for (; state == ARCHIVE_OK || state == ARCHIVE_WARN; state = archive_read_next_header(read.get(), &entry)) {
        ArchiveItem item = item_of(entry);
        std::optional<std::string> content;
        bool is_cut_short = false;
        item.read = [&] {
            if (!content && item.mode == Mode::symlink) {
                content = archive_entry_symlink(entry);
            } else if (!content) {
                content.emplace(item.size, '\0');
                is_cut_short = archive_read_data(read.get(), content->data(), item.size) != std::ssize(*content);
            }
            return is_cut_short ? "" : *content;
        };
        if (!visit(item) || is_cut_short) {
            return false;
        }
    }
    return state == ARCHIVE_EOF;
}

void read_archive(const std::string& path, std::uint64_t bytes_max,
                  const std::function<bool(const std::string&, std::string)>& visit) {
    visit_archive(path, [&](const ArchiveItem& item) {
        if (!Entry{item.mode}.is_file() || item.name.empty() || item.size > bytes_max) {
            return true;
        }
        bytes_max -= item.size;
        std::string content = item.read();
        return content.size() == item.size && visit(item.name, std::move(content));
    });
}

}  // namespace ft
