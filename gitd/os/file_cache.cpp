#include "gitd/os/file_cache.hpp"

#include <algorithm>
#include <vector>

namespace ft {
namespace {

// Bounds the time that it takes to look at them all.
constexpr std::size_t files_max = 10'000;

bool share(const fs::path& from, const fs::path& to) {
    std::error_code failure;
    fs::create_hard_link(from, to, failure);
    return !failure || fs::copy_file(from, to, failure);
}

}  // namespace

void FileCache::put(const fs::path& file, const std::string& name) const {
    fs::create_directories(directory_);
    std::error_code gone;
    fs::remove(path_of(name), gone);
    share(file, path_of(name));
    trim();
}

bool FileCache::touch(const std::string& name) const {
    std::error_code gone;
    fs::last_write_time(path_of(name), fs::file_time_type::clock::now(), gone);
    return !gone;
}

bool FileCache::take(const std::string& name, const fs::path& copy) const {
    return touch(name) && share(path_of(name), copy);
}

void FileCache::clear(std::string_view prefix) const {
    std::error_code gone;
    for (const fs::directory_entry& entry : fs::directory_iterator(directory_, gone)) {
        if (entry.path().filename().native().starts_with(prefix)) {
            fs::remove(entry.path(), gone);
        }
    }
}

void FileCache::trim() const {
    struct Item {
        fs::file_time_type used;
        std::uint64_t bytes;
        fs::path path;
    };
    std::vector<Item> items;
    std::error_code gone;
    for (const fs::directory_entry& entry : fs::directory_iterator(directory_, gone)) {
        if (Item item{entry.last_write_time(gone), entry.file_size(gone), entry.path()}; !gone) {
            items.push_back(std::move(item));
        }
    }
    std::ranges::sort(items, std::greater{}, &Item::used);
    const auto oldest = fs::file_time_type::clock::now() - kept_for;
    std::uint64_t bytes = 0;
    for (std::size_t at = 0; at < items.size(); ++at) {
        bytes += items[at].bytes;
        if (bytes > bytes_max_ || at >= files_max || items[at].used < oldest) {
            fs::remove(items[at].path, gone);
        }
    }
}

}  // namespace ft
