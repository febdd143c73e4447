#include "gitd/client/capture/read_log.hpp"

#include <map>
#include <ranges>
#include <unordered_set>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "ft/codec.hpp"
#include "ft/limits.hpp"
#include "ft/path.hpp"
#include "ft/text.hpp"
#include "notes/text/encoding.hpp"

namespace ft::client {
namespace {

constexpr const char* log_name = "reads";
constexpr const char* earlier_name = "earlier-reads";
constexpr const char* last_call_name = "last-call";
constexpr const char* notices_name = "notices";
// About 50,000 whole files. Past it, the log is compacted to half of this.
constexpr std::size_t log_bytes_max = 8 * mebibyte;

/// The newline in front ends whatever a writer that was killed left unfinished.
std::string line_of(const auto& value) {
    return '\n' + to_base64(codec::encode(value));
}

template <typename Value>
std::optional<Value> decode_line(std::string_view line) {
    try {
        return codec::decode<Value>(from_base64(line).value_or(""));
    } catch (const Fault&) {
        return std::nullopt;
    }
}

std::string lines_of(const std::vector<LoggedRead>& records) {
    std::string lines;
    for (const LoggedRead& record : records) {
        lines += line_of(record);
    }
    return lines;
}

/// A read of all that is in `directory`, at the version that `record` was of.
LoggedRead widened(const LoggedRead& record, const std::string& directory) {
    return {{.kind = agent::ObservedRead::Kind::everything, .path = directory},
            record.time,
            record.head,
            record.merging,
            record.shown};
}

/// Makes `wide` cover `path` too.
void widen_to(LoggedRead& wide, const std::string& path) {
    while (!below(wide.observed.path, path)) {
        wide.observed.path = Path(wide.observed.path).parent().str();
    }
}

}  // namespace

/// Drops repeats. Once the newest fill a quarter of the log, older reads of lines become reads of their whole files.
/// Once they fill half, the rest become one read for each version, of the directory that holds them all.
std::vector<LoggedRead> compacted(std::vector<LoggedRead> records) {
    std::vector<LoggedRead> kept;
    std::map<std::tuple<Oid, Oid, Oid>, LoggedRead> wide;
    std::unordered_set<std::string> known;
    std::size_t size_bytes = 0;
    for (LoggedRead& record : std::views::reverse(records)) {
        if (size_bytes > log_bytes_max / 4 && !record.observed.cuts.empty()) {
            record.observed.cuts.clear();
            record.observed.indirect = true;
            record.fingerprints.clear();
        }
        const Time time = std::exchange(record.time, {});
        const auto [line, is_new] = known.insert(line_of(record));
        record.time = time;
        if (is_new && size_bytes < log_bytes_max / 2) {
            size_bytes += line->size();
            kept.push_back(std::move(record));
        } else if (is_new) {
            const auto version = std::tuple(record.head, record.merging, record.shown);
            widen_to(wide.try_emplace(version, widened(record, record.observed.path)).first->second,
                     record.observed.path);
        }
    }
    std::ranges::copy(wide | std::views::values, std::back_inserter(kept));
    std::ranges::reverse(kept);
    return kept;
}

Descriptor ReadLog::lock() const {
    fs::create_directory(directory_);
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

std::vector<LoggedRead> ReadLog::load() const {
    const std::string text = read_file(directory_ / log_name).value_or("");
    std::vector<LoggedRead> records;
    std::vector<std::size_t> damaged;
    for (const std::string_view line : split(text, '\n')) {
        if (const auto record = decode_line<LoggedRead>(line)) {
            records.push_back(*record);
        } else if (!line.empty()) {
            damaged.push_back(records.size());
        }
    }
    // A lost record was of the version of one of its neighbours.
    const std::vector<LoggedRead> sound = damaged.empty() ? std::vector<LoggedRead>{} : records;
    for (const std::size_t next : damaged) {
        for (const std::size_t at : {next - 1, next}) {
            if (at < sound.size()) {
                records.insert(records.begin(), widened(sound[at], ""));
            }
        }
    }
    if (sound.empty() && !damaged.empty()) {
        records.push_back(widened({.head = last_call().head}, ""));
    }
    return records;
}

EarlierReads ReadLog::earlier() const {
    const auto bytes = read_file(directory_ / earlier_name);
    return bytes ? codec::decode<EarlierReads>(*bytes) : EarlierReads{};
}

void ReadLog::update(const std::function<void(std::vector<LoggedRead>&, EarlierReads&)>& change) const {
    const Descriptor held = lock();
    std::vector<LoggedRead> records = load();
    EarlierReads state = earlier();
    change(records, state);
    // Reads move from the log to this file, so it is written first.
    replace_file(directory_ / earlier_name, codec::encode(state));
    replace(log_name, lines_of(records));
}

void ReadLog::append(const std::vector<LoggedRead>& records) const {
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

std::size_t ReadLog::erase_if(const std::function<bool(const LoggedRead&)>& unwanted) const {
    if (!fs::exists(directory_ / log_name)) {
        return 0;
    }
    std::size_t erased = 0;
    update([&](std::vector<LoggedRead>& records, EarlierReads& state) {
        erased = std::erase_if(records, unwanted);
        for (KeptReads& kept : state.kept) {
            erased += std::erase_if(kept.records, unwanted);
        }
    });
    return erased;
}

LastCall ReadLog::last_call() const {
    return decode_line<LastCall>(trim(read_file(directory_ / last_call_name).value_or(""))).value_or(LastCall{});
}

void ReadLog::set_last_call(const LastCall& call) const {
    const Descriptor held = lock();
    replace(last_call_name, line_of(call));
}

Notices ReadLog::notices() const {
    return decode_line<Notices>(trim(read_file(directory_ / notices_name).value_or(""))).value_or(Notices{});
}

void ReadLog::update_notices(const std::function<void(Notices&)>& change) const {
    const Descriptor held = lock();
    Notices all = notices();
    change(all);
    if (all.waiting.empty() && all.shown.empty()) {
        fs::remove(directory_ / notices_name);
    } else {
        replace(notices_name, line_of(all));
    }
}

std::optional<std::string> below(const std::string& directory, const std::string& path) {
    if (directory.empty() || path == directory) {
        return path.substr(directory.size());
    }
    return path.starts_with(directory + '/') ? std::optional(path.substr(directory.size() + 1)) : std::nullopt;
}

}  // namespace ft::client
