#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "ft/journal.hpp"
#include "ft/limits.hpp"
#include "gitd/store/replication.hpp"

namespace ft {

/// The part of a record that is still to be written into a git repository.
struct JournalEntry {
    std::uint64_t sequence = 0;
    std::string bytes;
};

/// The server's one RocksDB: the state, and the journal. Safe to call from any thread.
/// Each scope, which is a prefix that no other scope starts with, has its own rows and its own journal.
class Database {
public:
    /// Throws `Fault` if it cannot be opened.
    Database(const fs::path& directory, const Clock& clock, const Limits& limits);
    ~Database();

    [[nodiscard]] std::optional<std::string> get(std::string_view scope, std::string_view key) const;
    void scan(std::string_view scope, std::string_view prefix, std::string_view start,
              const State::Visitor& visit) const;

    /// Writes `rows` and `entry` as one, and syncs them. After a failed write or sync it refuses every later one, since
    /// what the disk holds is then unknown until a restart reads it. On a node, they go to the cluster's journal first.
    [[nodiscard]] Result<void> commit(std::string_view scope, std::span<const Row> rows,
                                      const JournalEntry* entry = nullptr);

    /// None unless this is the database of a cluster's node.
    [[nodiscard]] std::optional<JournalPlace> place() const;
    /// Durably makes this a node's database, or with no `place` a single server's.
    [[nodiscard]] Result<void> set_place(const std::optional<JournalPlace>& place);
    /// A node's database takes no commit without a `replication`. Set it to null again before that is destroyed.
    void replicate_through(Replication* replication);
    /// `Replication::term`. A single server always leads, in one term.
    [[nodiscard]] std::uint64_t term() const;
    [[nodiscard]] bool leads() const { return term() != 0; }

    /// Writes what the cluster's journal has at `place`. It is on disk after the next `sync`.
    [[nodiscard]] Result<void> write_at(const JournalPlace& place, std::string_view scope = {},
                                        std::span<const Row> rows = {}, const JournalEntry* entry = nullptr);
    [[nodiscard]] Result<void> sync();
    /// When the disk last finished a `sync`. It never waits.
    [[nodiscard]] std::chrono::steady_clock::time_point synced_at() const;
    /// Calls `install` once every node is sure to get `files`.
    [[nodiscard]] Result<void> share_files(const SharedFiles& files, const std::function<void()>& install);
    /// A write or a sync has failed.
    [[nodiscard]] bool has_failed() const;
    /// Why writes are refused at present, if they are.
    [[nodiscard]] std::optional<Error> write_obstacle() const;

    void replay(std::string_view scope, const std::function<void(const JournalEntry&)>& visit) const;
    /// Drops entries whose content is now synced elsewhere. It needs no sync itself: an entry can be applied twice.
    void trim(std::string_view scope, std::span<const std::uint64_t> sequences);
    /// Drops all of a scope that is no longer in use.
    void drop(std::string_view scope);

    /// Gives back the space of what has expired or been trimmed.
    void compact();

    /// Makes `directory` a database that holds every commit so far, while writes go on. It shares files with this one.
    void checkpoint(const fs::path& directory) const;
    /// Reads every stored block. Throws `Fault` for one that fails its checksum.
    void verify() const;

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

/// One scope of the database, for a module whose records are rows alone.
class Scope final : public State, public Journal {
public:
    Scope(Database& database, std::string name) : database_(&database), name_(std::move(name)) {}

    [[nodiscard]] std::optional<std::string> get(std::string_view key) const override {
        return database_->get(name_, key);
    }
    void scan(std::string_view prefix, std::string_view start, const Visitor& visit) const override {
        database_->scan(name_, prefix, start, visit);
    }
    [[nodiscard]] Result<void> commit(const Record& record) override {
        ensure(record.moves.empty(), "only a repository has refs");
        return database_->commit(name_, record.rows);
    }

private:
    Database* database_;
    std::string name_;
};

}  // namespace ft
