#include "gitd/client/capture/read_log.hpp"

#include <ranges>
#include <unordered_set>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "ft/codec.hpp"
#include "ft/limits.hpp"
#include "notes/encoding.hpp"

namespace ft::client {
namespace {

constexpr const char* log_name = "reads";
constexpr const char* last_call_name = "last-call";
// About 50,000 whole files. Past it, the log is compacted to half of this.
constexpr std::size_t log_bytes_max = 8 * mebibyte;

/// The newline in front ends whatever a writer that was killed left unfinished.
std::string line_of(const auto& value) {
    return '\n' + to_base64(codec::encode(value));
}

template <typename Value>
std::vector<Value> decode_lines(const std::optional<std::string>& text) {
    std::vector<Value> values;
    for (const std::string_view line : split(text ? *text : std::string_view{}, '\n')) {
        try {
            values.push_back(codec::decode<Value>(from_base64(line).value_or("")));
        } catch (const Fault&) {
            continue;
        }
    }
    return values;
}

std::string lines_of(const std::vector<Seen>& records) {
    std::string lines;
    for (const Seen& record : records) {
        lines += line_of(record);
    }
    return lines;
}

/// Drops repeats. Once the newest fill a quarter of the log, older reads of lines become reads of their whole files,
/// and once they fill half, the rest go.
std::vector<Seen> compacted(std::vector<Seen> records) {
    std::vector<Seen> kept;
    std::unordered_set<std::string> known;
    std::size_t size_bytes = 0;
    for (Seen& record : std::views::reverse(records)) {
        if (size_bytes > log_bytes_max / 4) {
            record.sight.cuts.clear();
            record.fingerprints.clear();
        }
        const Time time = std::exchange(record.time, {});
        if (const auto [line, is_new] = known.insert(line_of(record)); is_new && size_bytes < log_bytes_max / 2) {
            size_bytes += line->size();
            record.time = time;
            kept.push_back(std::move(record));
        }
    }
    std::ranges::reverse(kept);
    return kept;
}

}  // namespace

Descriptor ReadLog::lock() const {
    fs::create_directories(directory_);
    Descriptor held(::open((directory_ / "reads.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (!held || ::flock(held.get(), LOCK_EX) != 0) {
        throw_system_fault("locking the captured reads in " + directory_.string());
    }
    return held;
}

void ReadLog::replace(const char* name, std::string_view bytes) const {
    NewFile staged(directory_ / (std::string(name) + ".new"));
    staged.write(bytes);
    fs::rename(staged.path(), directory_ / name);
}

std::vector<Seen> ReadLog::load() const {
    return decode_lines<Seen>(read_file(directory_ / log_name));
}

void ReadLog::append(const std::vector<Seen>& records) const {
    if (records.empty()) {
        return;
    }
    const std::string lines = lines_of(records);
    const Descriptor held = lock();
    const fs::path path = directory_ / log_name;
    const Descriptor log(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
    if (!log || ::write(log.get(), lines.data(), lines.size()) != std::ssize(lines)) {
        throw_system_fault("writing " + path.string());
    }
    if (fs::file_size(path) > log_bytes_max) {
        replace(log_name, lines_of(compacted(load())));
    }
}

std::size_t ReadLog::erase_if(const std::function<bool(const Seen&)>& unwanted) const {
    if (!fs::exists(directory_ / log_name)) {
        return 0;
    }
    const Descriptor held = lock();
    std::vector<Seen> records = load();
    const std::size_t erased = std::erase_if(records, unwanted);
    replace(log_name, lines_of(records));
    return erased;
}

LastCall ReadLog::last_call() const {
    const auto calls = decode_lines<LastCall>(read_file(directory_ / last_call_name));
    return calls.empty() ? LastCall{} : calls.back();
}

void ReadLog::set_last_call(const LastCall& call) const {
    const Descriptor held = lock();
    replace(last_call_name, line_of(call));
}

}  // namespace ft::client
