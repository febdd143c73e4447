#pragma once

#include <map>
#include <mutex>

#include "gitd/host/browse.hpp"
#include "gitd/host/catalog.hpp"

namespace ft {

struct FileSize {
    std::size_t lines = 0;
    std::size_t bytes = 0;
};

/// What an agent last saw of one path, one search that it made, or one definition that it asked for.
struct ObservedRead {
    enum class State {
        relied_on,  ///< The agent's next proposal depends on the read.
        known,      ///< The read is of earlier work, and counts only as the version that a write starts from.
        unseen,     ///< The agent's write was merged into this version, which the agent has not been shown.
    };

    Path path;
    std::string search;
    Oid commit;  ///< Trunk at the time.
    Entry entry;
    std::vector<LineRange> lines;  ///< Empty for all.
    State state = State::relied_on;
    std::uint64_t order = 0;
    std::string written_by;  ///< The digest of the agent's own call that landed this version.
    ProposalId proposal = ProposalId::none;
    std::vector<LineRange> bytes;  ///< The bytes that were shown; empty for all. A page may end within a line.
    std::string symbol;
    /// A later trunk, up to which notices have shown all that changed under the read. A write still starts from
    /// `entry`.
    Oid shown;
    bool is_told_stale = false;  ///< A notice has named a change that it could not show.
    /// A part of a later version has been read since, which may not show what has changed in this one.
    bool is_earlier = false;

    [[nodiscard]] bool is_whole() const { return lines.empty() && bytes.empty(); }
    /// What the agent relies on, measured at `commit`.
    [[nodiscard]] std::vector<Read> reads() const;
    /// The same, measured at `shown`. Lines have other numbers there, so the whole file stands for them.
    [[nodiscard]] std::vector<Read> reads_since_shown() const;

    static auto fields(auto& self) {
        return std::tie(self.path, self.search, self.commit, self.entry.mode, self.entry.id, self.lines, self.state,
                        self.order, self.written_by, self.proposal, self.bytes, self.symbol, self.shown,
                        self.is_told_stale, self.is_earlier);
    }
};

/// A proposal that has been handed to the writer, and is not known to have ended.
struct SentProposal {
    struct Write {
        Path path;
        Oid before;
        Oid after;

        static auto fields(auto& self) { return std::tie(self.path, self.before, self.after); }
    };

    std::string digest;  ///< Of the call's arguments, by which a repeat is known.
    Oid head;
    std::vector<Write> writes;
    std::uint64_t order = 0;

    static auto fields(auto& self) { return std::tie(self.digest, self.head, self.writes, self.order); }
};

/// One token's recorded reads on one branch. While one exists, other threads wait to open that token's.
class McpReadSet {
public:
    /// Also applies the landings since the set was last open, so that a kill after a landing loses nothing.
    /// Each branch has its own set. Throws `Fault` if `branch` is neither empty, for trunk, nor protected.
    McpReadSet(Repository& repository, const Pusher& pusher, const std::string& branch);

    /// No older than any landing that has been applied to the set.
    [[nodiscard]] const Head& head() const { return head_; }
    [[nodiscard]] const std::map<std::string, ObservedRead>& all() const { return observed_; }
    /// Null if nothing is recorded.
    [[nodiscard]] const ObservedRead* find(const Path& path) const;

    /// Adds to an older read of the same version. It replaces one of another version if it covers as much.
    [[nodiscard]] Result<void> record(ObservedRead observed, FileSize size);
    /// Relies only on the definition of `symbol`. What was `shown` with it is the version that a write starts from.
    [[nodiscard]] Result<void> record_symbol(ObservedRead shown, std::string symbol, FileSize size);
    /// For one of `all()`, once a notice has told of every change to it up to `head()`, with all their diffs or not.
    void note_told(ObservedRead observed, bool is_whole);
    /// Stops relying on the reads of `path` or the search for `search`; with neither, on all.
    void forget(const std::optional<Path>& path = {}, const std::string& search = {});

    /// The proposal that the same call has landed, unless the agent has seen one of `written` change since.
    [[nodiscard]] ProposalId landed(const std::string& digest, const std::vector<Path>& written) const;
    /// The submission that the same call has made, if its outcome is not known yet.
    [[nodiscard]] std::optional<Submission> pending(const std::string& digest) const;
    void begin(SentProposal attempt, const Submission& submission);
    /// Forgets an attempt that will never land.
    void abandon(const Oid& head);

    /// Makes the changes durable.
    [[nodiscard]] Result<void> save();

private:
    void apply_landing(const SentProposal& attempt, const Receipt& receipt);
    void stop_relying_on(const ObservedRead& observed);
    void forget_symbols(const Path& path);
    void forget_earlier(const ObservedRead& newer);
    void put(const ObservedRead& observed);
    void erase(const ObservedRead& observed);
    void end(const SentProposal& attempt);
    void stage_row(char table, const std::string& key, std::optional<std::string> value, bool expires = true);

    std::unique_lock<std::mutex> lock_;
    Repository* repository_;
    std::string prefix_;
    Head head_;
    std::map<std::string, ObservedRead> observed_;
    std::map<std::uint64_t, SentProposal> attempts_;  ///< By order.
    std::uint64_t last_order_ = 0;
    std::vector<Row> rows_;
};

}  // namespace ft
