#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <shared_mutex>

#include "gitd/os/process.hpp"
#include "gitd/store/ahead_packs.hpp"
#include "gitd/store/database.hpp"
#include "gitd/store/disk_objects.hpp"
#include "gitd/store/memory_packs.hpp"
#include "gitd/store/move_log.hpp"
#include "gitd/store/object_cache.hpp"
#include "gitd/store/pack_readers.hpp"
#include "gitd/store/ref_table.hpp"
#include "gitd/store/trunk_guard.hpp"

namespace ft {

/// One repository's objects and refs: the bare repository on disk, with the journal's records on top of it until a
/// flush writes them there. Records are committed by one thread at a time; all else is safe from any thread.
class GitStore final : public Objects, public Journal, public Refs {
public:
    struct Place {
        fs::path directory;
        std::string trunk_ref;
        std::uint64_t id = 0;
        std::string scope;  ///< In the database.
    };

    /// Recovers: applies what the journal still holds.
    GitStore(Place place, Database& database, ObjectCache& cache);

    [[nodiscard]] ObjectPtr find(const Oid& id) const override;
    [[nodiscard]] std::optional<ObjectType> type_of(const Oid& id) const override;
    [[nodiscard]] Oid target_of(const std::string& name) const override { return refs_.find(name); }
    [[nodiscard]] std::vector<std::string> names_from(const std::string& prefix) const override {
        return refs_.names_from(prefix);
    }
    [[nodiscard]] Result<void> commit(const Record& record) override;

    /// Takes a record that another node has committed, in the way that recovery does. In place of a `commit`.
    void follow(const SharedRecord& record, const JournalPlace& place);

    [[nodiscard]] const fs::path& directory() const { return place_.directory; }
    [[nodiscard]] const RefTable& refs() const { return refs_; }
    [[nodiscard]] const DiskObjects& disk() const { return disk_; }
    [[nodiscard]] const MoveLog& trunk_log() const { return trunk_log_; }
    [[nodiscard]] const MoveLog& notes_log() const { return notes_log_; }
    [[nodiscard]] const MoveLog& check_notes_log() const { return check_notes_log_; }

    /// Serves a ref that the writer owns as it has it, whatever the disk says.
    void serve_as(const std::string& name, const Oid& id) { refs_.set(std::array{Ref{name, id, {}}}); }
    /// Where the disk has trunk, if something else has moved it. For the thread that commits.
    [[nodiscard]] std::optional<Oid> trunk_moved();

    /// Writes objects, then other refs, then notes, then trunk to disk, and trims the journal. Afterwards a git that
    /// reads the directory sees all that was committed before the call. Throws `Fault` if the disk fails; nothing is
    /// lost then, and a later call tries again.
    void flush();
    /// Keeps the refs on disk as they are, and the journal untrimmed, for as long as the lock is held.
    [[nodiscard]] auto pause_flushes() { return std::unique_lock(flush_mutex_); }
    /// Flushes for a git that is about to read. If the disk fails, what it lacks goes to an object directory in memory,
    /// which is returned, so that all that was acknowledged can still be cloned.
    [[nodiscard]] fs::path flush_for_reading();
    /// Whether so much is staged that a flush is due before its usual time.
    [[nodiscard]] bool holds_much() const;

    /// Moves a checked pack into the repository, durably.
    void install_pack(const fs::path& pack);
    /// As `install_pack`, for a pack with new objects, which the other nodes of a cluster need too.
    [[nodiscard]] Result<void> add_pack(const fs::path& pack);
    /// Lets the record that brings all of `pack`'s objects use it.
    void offer_pack(const AheadPackPtr& pack) { ahead_packs_.offer(pack); }
    /// Takes away a pack that no later git needs, sparing the gits that are reading it.
    void retire_pack(const fs::path& pack) { readers_.retire(pack); }
    /// Frees the memory that serves fetches, for a repository that has gone quiet.
    void forget_moves();

    /// Refuses every later record and flushes no more, for a repository that is being deleted.
    void close();

    /// A git command in this repository, with none of the operator's own configuration. No pack is deleted under it.
    [[nodiscard]] Command git(std::vector<std::string> arguments) const;

private:
    struct Unflushed {
        std::uint64_t sequence = 0;
        std::vector<MovePtr> moves;
        std::size_t staged_bytes = 0;
    };

    struct Backlog {
        std::vector<std::uint64_t> sequences;
        std::vector<MovePtr> moves;
    };

    /// Makes an entry's objects readable, and returns it for `apply`.
    [[nodiscard]] Unflushed recover(const JournalEntry& entry);
    [[nodiscard]] bool needs_flush_now() const;
    [[nodiscard]] Result<void> make_room();
    [[nodiscard]] bool try_flush();
    [[nodiscard]] Result<void> add_ahead_packs(std::span<const AheadPackPtr> packs);
    /// Syncs and applies a record, whose objects are `brought`.
    [[nodiscard]] Result<void> journal(std::span<const Row> rows, Unflushed record, const ObjectSet& brought);
    /// Also adds the moves' objects to `brought`. Those that are `packed` get no entry.
    [[nodiscard]] std::vector<MovePtr> encode(const std::vector<RefMove>& moves, const HashSet<Oid>& packed,
                                              ObjectSet& brought) const;
    /// `earlier` has the base of an `object` that is held as a delta.
    void remember(const NewObject& object, const ObjectSet& earlier);
    void keep_in_cache(std::span<const MovePtr> moves) const;
    void unstage(std::span<const MovePtr> moves);
    void apply(Unflushed record);
    [[nodiscard]] Backlog backlog() const;
    [[nodiscard]] PackBuilder pack_of(std::span<const MovePtr> moves) const;
    void write_pack(const PackBuilder& pack);
    std::size_t write_refs(std::span<const MovePtr> moves);
    [[nodiscard]] Ref describe(const std::string& name, const Oid& id) const;
    [[nodiscard]] ObjectPtr find_in_memory(const Oid& id) const;

    Place place_;
    Database* database_;
    ObjectCache* cache_;
    DiskObjects disk_;
    mutable PackReaders readers_;
    AheadPacks ahead_packs_;
    RefFiles files_;
    TrunkGuard guard_;
    RefTable refs_;
    MoveLog trunk_log_;
    MoveLog notes_log_;
    MoveLog check_notes_log_;
    std::uint64_t sequence_ = 0;

    struct Staged {
        ObjectPtr held;
        ObjectPtr base;         ///< If set, `held` is a delta from it.
        std::size_t moves = 0;  ///< How many unflushed moves bring it.
    };
    mutable std::shared_mutex mutex_;  ///< Guards `staged_` and `unflushed_`.
    HashMap<Oid, Staged> staged_;
    std::deque<Unflushed> unflushed_;
    std::atomic<std::size_t> staged_bytes_{0};
    std::atomic<bool> closed_{false};
    std::mutex closing_mutex_;
    std::mutex flush_mutex_;  ///< Also guards `memory_packs_`.
    MemoryPacks memory_packs_;
};

/// The environment variable that lets a git command read from other object directories too.
[[nodiscard]] std::string alternates_variable(const std::vector<fs::path>& directories);

}  // namespace ft
