#include "gitd/store/database.hpp"

#include <atomic>
#include <mutex>

#include <fmt/core.h>
#include <rocksdb/compaction_filter.h>
#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/checkpoint.h>

#include "ft/codec.hpp"
#include "ft/hash_map.hpp"
#include "gitd/os/log.hpp"

namespace ft {
namespace {

constexpr std::size_t memtable_bytes = 16 * mebibyte;
constexpr std::size_t block_cache_bytes = 32 * mebibyte;
// The last push of each of a thousand agents.
constexpr std::size_t recent_rows_bytes = 8 * mebibyte;

// Larger rows are held proposals and lists of events, which are seldom read again.
constexpr std::size_t recent_row_bytes_max = 2048;
// A scope, for the first 127 repositories, and the byte that names a table.
constexpr std::size_t table_prefix_bytes = 3;
constexpr std::string_view place_key = "nP";

/// A stored value is its row's expiry in Unix seconds, or 0 for none, as a varint, and then the row's own bytes.
std::string expiry_prefix(const Row& row) {
    return codec::encode(row.expires ? unix_seconds(*row.expires) : 0);
}

std::optional<std::string_view> unless_expired(std::string_view stored, const Clock& clock) {
    const auto last = std::ranges::find_if(stored, [](char byte) { return static_cast<unsigned char>(byte) < 0x80; });
    const auto expiry = codec::decode<std::int64_t>(stored);
    if (expiry != 0 && expiry < unix_seconds(clock.now())) {
        return std::nullopt;
    }
    return std::string_view(last + 1, stored.end());
}

class ExpiryFilter final : public rocksdb::CompactionFilter {
public:
    explicit ExpiryFilter(const Clock& clock) : clock_(&clock) {}

    bool Filter(int /*level*/, const rocksdb::Slice& /*key*/, const rocksdb::Slice& value, std::string* /*new_value*/,
                bool* /*changed*/) const override {
        return !unless_expired(value.ToStringView(), *clock_);
    }
    [[nodiscard]] const char* Name() const override { return "fasttrunk.expiry"; }

private:
    const Clock* clock_;
};

/// RocksDB would resume by itself once a full disk has room, on a log whose end is unknown.
class NoResuming final : public rocksdb::EventListener {
public:
    void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                              bool* resume) override {
        *resume = false;
    }
};

void check(const rocksdb::Status& status, std::string_view activity) {
    if (!status.ok()) {
        throw Fault(fmt::format("{}: {}", activity, status.ToString()));
    }
}

std::string join(std::string_view scope, std::string_view key) {
    std::string whole;
    whole.reserve(scope.size() + key.size());
    return std::move(whole.append(scope).append(key));
}

/// The first key after all that start with `prefix`.
std::string past_prefix(std::string prefix) {
    while (prefix.back() == '\xff') {
        prefix.pop_back();
    }
    prefix.back() = static_cast<char>(static_cast<unsigned char>(prefix.back()) + 1);
    return prefix;
}

/// What a checkpoint copies: all but the tables, which it links.
std::uint64_t unshared_bytes(const fs::path& directory) {
    std::uint64_t bytes = 0;
    for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
        std::error_code gone;
        const std::uint64_t size = entry.file_size(gone);
        bytes += gone || entry.path().extension() == ".sst" ? 0 : size;
    }
    return bytes;
}

std::vector<const Row*> in_key_order(std::span<const Row> rows) {
    std::vector<const Row*> ordered(rows.size());
    std::ranges::transform(rows, ordered.begin(), [](const Row& row) { return &row; });
    std::ranges::stable_sort(ordered, {}, &Row::key);
    return ordered;
}

Row place_row(const std::optional<JournalPlace>& place) {
    return {std::string(place_key), place ? std::optional(codec::encode(*place)) : std::nullopt, {}};
}

rocksdb::ColumnFamilyOptions journal_options() {
    rocksdb::ColumnFamilyOptions options;
    options.write_buffer_size = memtable_bytes;
    options.compression = rocksdb::kNoCompression;
    return options;
}

rocksdb::ColumnFamilyOptions state_options(const ExpiryFilter& filter) {
    rocksdb::ColumnFamilyOptions options = journal_options();
    options.compaction_filter = &filter;
    options.periodic_compaction_seconds = 7 * 24 * 3600;
    options.level_compaction_dynamic_level_bytes = true;
    options.bottommost_compression = rocksdb::kLZ4Compression;
    // Most lookups ask whether a new commit is known, and it is not: filters answer that without a search.
    options.memtable_prefix_bloom_size_ratio = 0.02;
    options.memtable_whole_key_filtering = true;
    // A record's rows come in order, so each is searched for from where the last one of its table went.
    options.memtable_insert_with_hint_prefix_extractor.reset(rocksdb::NewCappedPrefixTransform(table_prefix_bytes));
    rocksdb::BlockBasedTableOptions table;
    table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
    table.block_cache = rocksdb::NewLRUCache(block_cache_bytes);
    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
    return options;
}

}  // namespace

struct Database::Parts {
    Parts(fs::path path, const Clock& time, const Limits& bounds)
        : directory(std::move(path)), clock(&time), limits(&bounds), filter(time) {}

    void visit_range(rocksdb::ColumnFamilyHandle* family, const std::string& prefix, std::string_view start,
                     const State::Visitor& visit) const {
        const std::string end = past_prefix(prefix);
        const rocksdb::Slice bound(end);
        rocksdb::ReadOptions options;
        options.iterate_upper_bound = &bound;
        const std::unique_ptr<rocksdb::Iterator> rows(db->NewIterator(options, family));
        for (rows->Seek(join(prefix, start));
             rows->Valid() && visit(rows->key().ToStringView(), rows->value().ToStringView());) {
            rows->Next();
        }
        check(rows->status(), "reading the state");
    }

    /// Makes a write other than a commit. If it fails, all writing stops, as after a failed commit.
    template <typename Write>
    void write(std::string_view activity, const Write& attempt) {
        const rocksdb::Status status = failed ? rocksdb::Status::Aborted("an earlier write failed") : attempt();
        if (!status.ok()) {
            failed = true;
        }
        check(status, activity);
    }

    /// `unscoped` is one more row, or null.
    Result<void> store(std::string_view scope, std::span<const Row> rows, const JournalEntry* entry,
                       const Row* unscoped, bool synced);
    Result<void> stop_writing(const rocksdb::Status& status);

    fs::path directory;
    const Clock* clock;
    const Limits* limits;
    ExpiryFilter filter;
    std::unique_ptr<rocksdb::DB> db;
    std::unique_ptr<rocksdb::ColumnFamilyHandle> state;
    std::unique_ptr<rocksdb::ColumnFamilyHandle> journal;
    /// The rows that were written last. A pusher's next push reads much of what its last one wrote, and this finds that
    /// in a fraction of the memtable's time. Reads never fill it, so it holds no older value than the database does.
    RecentMap<std::string, std::string, TextHash> recent{recent_rows_bytes};
    std::atomic<bool> failed{false};

    std::atomic<bool> is_node{false};
    std::atomic<Replication*> replication{nullptr};
    std::atomic<std::uint64_t> unsynced_writes{0};  ///< Since the start.
    std::atomic<std::chrono::steady_clock::time_point> synced_at;
    std::mutex sync_mutex;  ///< Guards `synced_writes`.
    std::uint64_t synced_writes = 0;
};

Result<void> Database::Parts::store(std::string_view scope, std::span<const Row> rows, const JournalEntry* entry,
                                    const Row* unscoped, bool synced) {
    rocksdb::WriteBatch batch;
    std::vector<Row> stored;
    stored.reserve(rows.size() + 1);
    const auto add = [&](std::string_view prefix, const Row& row) {
        const auto& [key, value, expires] = stored.emplace_back(
            Row{join(prefix, row.key), row.value ? std::optional(expiry_prefix(row) + *row.value) : std::nullopt, {}});
        check(value ? batch.Put(state.get(), key, *value) : batch.Delete(state.get(), key), "building a record");
    };
    for (const Row* row : in_key_order(rows)) {
        add(scope, *row);
    }
    if (unscoped != nullptr) {
        add({}, *unscoped);
    }
    if (entry != nullptr) {
        check(batch.Put(journal.get(), join(scope, codec::sortable(entry->sequence)), entry->bytes),
              "building a record");
    }
    rocksdb::WriteOptions options;
    options.sync = synced;
    if (const rocksdb::Status status = failed ? rocksdb::Status::Aborted() : db->Write(options, &batch); !status.ok()) {
        return stop_writing(status);
    }
    for (Row& row : stored) {
        if (row.value && row.value->size() <= recent_row_bytes_max) {
            const std::size_t bytes = row.key.size() + row.value->size();
            recent.put(std::move(row.key), std::move(*row.value), bytes);
        } else {
            recent.erase(row.key);
        }
    }
    unsynced_writes += synced ? 0 : 1;
    return {};
}

Result<void> Database::Parts::stop_writing(const rocksdb::Status& status) {
    if (!failed.exchange(true)) {
        log_error("the journal failed a write; no more are taken until a restart", {{"cause", status.ToString()}});
    }
    return fail(ErrorKind::uncertain, "the server's disk failed a write, so this may or may not have taken effect",
                "push the same commit again once the operator has restarted the server; it lands at most once");
}

Database::Database(const fs::path& directory, const Clock& clock, const Limits& limits)
    : parts_(std::make_unique<Parts>(directory, clock, limits)) {
    make_directories(directory);
    rocksdb::DBOptions options;
    options.create_if_missing = true;
    options.create_missing_column_families = true;
    options.max_total_wal_size = 4 * memtable_bytes;
    // A sync of the log can wait for all that a new table has left unwritten.
    options.bytes_per_sync = mebibyte;
    options.max_open_files = 1024;
    options.max_file_opening_threads = 2;
    options.allow_fallocate = false;
    options.info_log_level = rocksdb::InfoLogLevel::WARN_LEVEL;
    options.keep_log_file_num = 2;
    options.stats_dump_period_sec = 0;
    options.max_bgerror_resume_count = 0;
    options.listeners.push_back(std::make_shared<NoResuming>());
    const std::vector<rocksdb::ColumnFamilyDescriptor> families{
        {rocksdb::kDefaultColumnFamilyName, state_options(parts_->filter)}, {"journal", journal_options()}};
    std::vector<rocksdb::ColumnFamilyHandle*> handles;
    rocksdb::DB* db = nullptr;
    check(rocksdb::DB::Open(options, directory.string(), families, &handles, &db), "opening " + directory.string());
    parts_->db.reset(db);
    parts_->state.reset(handles[0]);
    parts_->journal.reset(handles[1]);
    parts_->is_node = place().has_value();
}

Database::~Database() {
    // Closing touches the log again, and after a failed write RocksDB aborts on that. It is left open instead, as it
    // would be by a crash, and the next start recovers it.
    if (parts_->failed) {
        rocksdb::CancelAllBackgroundWork(parts_->db.get(), true);
        [[maybe_unused]] static const Parts* volatile left_open = nullptr;
        left_open = parts_.release();
    }
}

std::optional<std::string> Database::get(std::string_view scope, std::string_view key) const {
    const std::string whole_key = join(scope, key);
    // No stored value is empty, since each starts with its expiry.
    std::string stored = parts_->recent.find(whole_key).value_or("");
    if (stored.empty()) {
        const rocksdb::Status status = parts_->db->Get({}, parts_->state.get(), whole_key, &stored);
        if (status.IsNotFound()) {
            return std::nullopt;
        }
        check(status, "reading the state");
    }
    const auto value = unless_expired(stored, *parts_->clock);
    return value ? std::optional(std::move(stored.erase(0, stored.size() - value->size()))) : std::nullopt;
}

void Database::scan(std::string_view scope, std::string_view prefix, std::string_view start,
                    const State::Visitor& visit) const {
    parts_->visit_range(parts_->state.get(), join(scope, prefix), start,
                        [&](std::string_view key, std::string_view stored) {
                            const auto value = unless_expired(stored, *parts_->clock);
                            return !value || visit(key.substr(scope.size()), *value);
                        });
}

bool Database::has_failed() const {
    return parts_->failed;
}

std::optional<Error> Database::write_obstacle() const {
    if (parts_->failed) {
        return Error{ErrorKind::busy, "the server has stopped writing, because its disk failed a write",
                     "push again once the operator has mended the disk and restarted the server"};
    }
    std::error_code unknown;
    if (fs::space(parts_->directory, unknown).available < parts_->limits->disk_free_bytes_min) {
        return Error{ErrorKind::busy, "the server's disk is full (disk_free_bytes_min)",
                     "push again once the operator has made room"};
    }
    return std::nullopt;
}

Result<void> Database::commit(std::string_view scope, std::span<const Row> rows, const JournalEntry* entry) {
    // A disk that is nearly full stops repositories from growing, but not the revocation or deletion that helps.
    if (parts_->failed) {
        return std::unexpected(write_obstacle().value());
    }
    if (!parts_->is_node) {
        return parts_->store(scope, rows, entry, nullptr, true);
    }
    Replication* const replication = parts_->replication;
    if (replication == nullptr) {
        return std::unexpected(not_leading());
    }
    const SharedRecord record{
        std::string(scope), {rows.begin(), rows.end()}, entry != nullptr ? std::optional(entry->bytes) : std::nullopt};
    // The sync comes after the turn at the journal, so that the next record need not wait for it.
    auto appended =
        replication->append(record, [&](const JournalPlace& place) { return write_at(place, scope, rows, entry); });
    if (appended) {
        // If this fails, the record has taken effect all the same, and only this node stops.
        std::ignore = sync();
    }
    return appended;
}

std::optional<JournalPlace> Database::place() const {
    const auto stored = get({}, place_key);
    return stored ? std::optional(codec::decode<JournalPlace>(*stored)) : std::nullopt;
}

Result<void> Database::set_place(const std::optional<JournalPlace>& place) {
    const Row row = place_row(place);
    parts_->is_node = place.has_value();
    return parts_->store({}, {}, nullptr, &row, true);
}

void Database::replicate_through(Replication* replication) {
    parts_->replication = replication;
}

std::uint64_t Database::term() const {
    const Replication* const replication = parts_->replication;
    return replication != nullptr ? replication->term() : parts_->is_node ? 0 : 1;
}

Result<void> Database::write_at(const JournalPlace& place, std::string_view scope, std::span<const Row> rows,
                                const JournalEntry* entry) {
    const Row row = place_row(place);
    return parts_->store(scope, rows, entry, &row, false);
}

Result<void> Database::sync() {
    const std::uint64_t wanted = parts_->unsynced_writes;
    const std::scoped_lock lock(parts_->sync_mutex);
    if (parts_->synced_writes >= wanted) {
        return {};
    }
    const std::uint64_t covered = parts_->unsynced_writes;
    if (const rocksdb::Status status = parts_->failed ? rocksdb::Status::Aborted() : parts_->db->SyncWAL();
        !status.ok()) {
        return parts_->stop_writing(status);
    }
    parts_->synced_writes = covered;
    parts_->synced_at = std::chrono::steady_clock::now();
    return {};
}

std::chrono::steady_clock::time_point Database::synced_at() const {
    return parts_->synced_at;
}

Result<void> Database::share_files(const SharedFiles& files, const std::function<void()>& install) {
    if (!parts_->is_node) {
        install();
        return {};
    }
    Replication* const replication = parts_->replication;
    if (replication == nullptr) {
        return std::unexpected(not_leading());
    }
    return replication->append_files(files, [&](const JournalPlace& place) {
        install();
        return write_at(place);
    });
}

void Database::replay(std::string_view scope, const std::function<void(const JournalEntry&)>& visit) const {
    parts_->visit_range(parts_->journal.get(), std::string(scope), {},
                        [&](std::string_view key, std::string_view bytes) {
                            visit({codec::from_sortable(key.substr(scope.size())), std::string(bytes)});
                            return true;
                        });
}

void Database::trim(std::string_view scope, std::span<const std::uint64_t> sequences) {
    rocksdb::WriteBatch batch;
    for (const std::uint64_t sequence : sequences) {
        check(batch.Delete(parts_->journal.get(), join(scope, codec::sortable(sequence))), "trimming the journal");
    }
    if (!parts_->failed && !parts_->db->Write({}, &batch).ok()) {
        parts_->failed = true;
        log_error("the journal could not be trimmed; no more writes are taken until a restart");
    }
}

void Database::drop(std::string_view scope) {
    parts_->recent.clear();
    for (auto* family : {parts_->state.get(), parts_->journal.get()}) {
        parts_->write("deleting a repository's state",
                      [&] { return parts_->db->DeleteRange({}, family, scope, past_prefix(std::string(scope))); });
    }
}

void Database::compact() {
    rocksdb::CompactRangeOptions options;
    options.exclusive_manual_compaction = false;
    for (auto* family : {parts_->state.get(), parts_->journal.get()}) {
        parts_->write("flushing the state", [&] { return parts_->db->Flush({}, family); });
        parts_->write("compacting the state",
                      [&] { return parts_->db->CompactRange(options, family, nullptr, nullptr); });
    }
}

void Database::checkpoint(const fs::path& directory) const {
    // A checkpoint touches the log, which must be left alone after a failed write.
    if (parts_->failed) {
        throw Fault("its disk has failed a write");
    }
    // It may draw on the room that `disk_free_bytes_min` holds back, but must leave the log some.
    if (fs::space(directory.parent_path()).available < unshared_bytes(parts_->directory) + 2 * memtable_bytes) {
        throw Fault("its disk has no room for a copy of the journal");
    }
    rocksdb::Checkpoint* made = nullptr;
    check(rocksdb::Checkpoint::Create(parts_->db.get(), &made), "starting a checkpoint");
    // It copies the log rather than flushing the memtables, which could make writers wait.
    constexpr auto never_flush = std::numeric_limits<std::uint64_t>::max();
    check(std::unique_ptr<rocksdb::Checkpoint>(made)->CreateCheckpoint(directory.string(), never_flush),
          "taking a checkpoint");
}

void Database::verify() const {
    check(parts_->db->VerifyChecksum(), "reading the state");
}

}  // namespace ft
