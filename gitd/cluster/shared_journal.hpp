#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>

#include "gitd/cluster/entry.hpp"
#include "gitd/cluster/stream.hpp"
#include "gitd/os/on_exit.hpp"
#include "gitd/store/database.hpp"

namespace ft::cluster {

/// This node's place in the cluster's journal, and the only way to move it: by appending, in a term of its own, or by
/// following what others have appended. Each append is conditional on that place, and one that fails ends the term. So
/// whatever the lease says, nothing is appended that was not drafted on top of all before it.
/// Safe to call from any thread.
class SharedJournal final : public Replication {
public:
    /// `moved` is called whenever the place has moved, and must not park the thread.
    SharedJournal(const Nats& nats, Database& database, GiveUp give_up, std::function<void()> moved);

    [[nodiscard]] const Stream& stream() const { return stream_; }
    [[nodiscard]] JournalPlace place() const;
    [[nodiscard]] std::uint64_t term() const override { return term_; }

    [[nodiscard]] Result<void> append(const SharedRecord& record, const Keep& keep) override;
    [[nodiscard]] Result<void> append_files(const SharedFiles& files, const Keep& keep) override;

    /// Starts a term with `first`, which is a few rows. That also settles every append that was in doubt.
    [[nodiscard]] Result<void> begin_term(const SharedRecord& first);
    void end_term(std::string_view why);
    /// Ends the term if the stream, which has been seen to reach `last`, has more than this node put there.
    void yield_to(std::uint64_t last);

    /// Has `apply` put `entry` on this node's disk, unless the place is no longer just before `sequence`. False if the
    /// entry continues another history.
    [[nodiscard]] bool follow(std::uint64_t sequence, const Entry& entry,
                              const std::function<void(const JournalPlace&)>& apply);

    /// The first entry that is needed on top of what the disk has now.
    [[nodiscard]] std::uint64_t first_needed() const;
    [[nodiscard]] bool is_uploading() const;

private:
    class Turn;

    /// Chunks that are appended while the result lives are not trimmed.
    [[nodiscard]] OnExit protect_chunks();
    [[nodiscard]] Result<void> append_in(std::uint64_t term, Entry entry, const Keep& keep);
    /// The caller holds a `Turn`.
    [[nodiscard]] Result<void> put(Entry entry, const Keep& keep);
    [[nodiscard]] Result<Upload> upload(std::uint64_t term, std::string_view bytes, const std::function<void()>& sent);
    void note_end_of_term(const JournalPlace& before, const JournalPlace& after);
    void move_to(const JournalPlace& place);

    const Nats* nats_;
    Stream stream_;
    Database* database_;
    GiveUp give_up_;
    std::function<void()> moved_;
    std::atomic<std::uint64_t> term_{0};

    mutable std::mutex mutex_;  ///< Guards the rest.
    std::condition_variable turn_passed_;
    std::deque<const Turn*> turns_;  ///< The first is held. Queueing lets appends in between an upload's chunks.
    JournalPlace place_;
    std::multiset<std::uint64_t> uploads_from_;
};

/// Whether `place` is in the history of a node's `database`.
[[nodiscard]] bool has_passed(const Database& database, const JournalPlace& place);

}  // namespace ft::cluster
