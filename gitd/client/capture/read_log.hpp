#pragma once

#include <functional>
#include <vector>

#include "ft/clock.hpp"
#include "ft/oid.hpp"
#include "gitd/os/files.hpp"
#include "hooks/agent/reads/observed_read.hpp"

namespace ft::client {

/// A read, with the version of the worktree that was read. The worktree is HEAD plus the agent's own edits, so HEAD
/// tells which of other people's changes the agent could see.
struct LoggedRead {
    agent::ObservedRead observed;  ///< Its path starts at the worktree's root.
    Time time;
    Oid head;
    Oid merging;  ///< The other side of a merge in progress.
    Oid shown;    ///< The commit that git showed the file from, if it did.
    /// The file's lines at that moment, if only some were read: own edits may have moved them.
    std::vector<std::uint32_t> fingerprints;
    std::string call;  ///< The id of the tool call in `transcript`, if that can tell when the model saw the result.
    std::string transcript;

    static auto fields(auto& self) {
        return std::tie(self.observed, self.time, self.head, self.merging, self.shown, self.fingerprints, self.call,
                        self.transcript);
    }
};

/// How the last tool call left a worktree. A hook runs after its call, and this is how it knows what came before.
struct LastCall {
    Oid head;
    std::string directory;
    bool landed_since = false;

    bool operator==(const LastCall&) const = default;
    static auto fields(auto& self) { return std::tie(self.head, self.directory, self.landed_since); }
};

/// Names work by the files that it has changed but not committed, and by its commits.
struct WorkMarks {
    std::vector<std::string> paths;
    std::vector<std::string> commits;  ///< Each by its author and date, which outlast a rebase.

    [[nodiscard]] bool empty() const { return paths.empty() && commits.empty(); }
    static auto fields(auto& self) { return std::tie(self.paths, self.commits); }
};

/// Reads from before a landing, which count only for the work that it left behind.
struct KeptReads {
    Time id;  ///< The `PushedReads::until` of the push that landed.
    WorkMarks work;
    std::vector<LoggedRead> records;

    static auto fields(auto& self) { return std::tie(self.id, self.work, self.records); }
};

/// A push that carried the worktree's reads.
struct PushedReads {
    Oid head;
    Time until;                  ///< When the last of its reads was made.
    std::vector<Time> kept_ids;  ///< The `KeptReads` that the push carried too.
    WorkMarks left_behind;

    static auto fields(auto& self) { return std::tie(self.head, self.until, self.kept_ids, self.left_behind); }
};

/// What earlier pushes have left of a worktree's reads.
struct EarlierReads {
    Time last_landing;  ///< The `until` of the latest push that has landed.
    std::vector<PushedReads> undecided;
    std::vector<KeptReads> kept;

    static auto fields(auto& self) { return std::tie(self.last_landing, self.undecided, self.kept); }
};

/// A change on trunk that a notice tells of.
struct NoticedChange {
    /// A long diff is `begun` by one notice or more, and the one with its end makes it `whole`.
    enum class Extent { named, begun, whole };

    std::string path;
    Oid before;
    Oid after;
    Extent extent = Extent::named;

    static auto fields(auto& self) { return std::tie(self.path, self.before, self.after, self.extent); }
};

/// A text for the agent, on what has landed under its reads.
struct PreparedNotice {
    std::string text;  ///< Dropped once it is shown.
    std::string marker;
    std::vector<NoticedChange> changes;
    Time shown;
    std::string session;  ///< The agent's session that was shown it, and that session's transcript.
    std::string transcript;

    static auto fields(auto& self) {
        return std::tie(self.text, self.marker, self.changes, self.shown, self.session, self.transcript);
    }
};

/// The follower prepares notices, and the hook shows them, oldest first.
struct Notices {
    std::vector<PreparedNotice> waiting;
    std::vector<PreparedNotice> shown;

    static auto fields(auto& self) { return std::tie(self.waiting, self.shown); }
};

/// `records` within the log's bound. Older ones get coarser, and none is left out.
[[nodiscard]] std::vector<LoggedRead> compacted(std::vector<LoggedRead> records);

/// The captured reads of one worktree, oldest first. Any number of processes may use it at once.
/// The log is not synced to disk: a damaged record counts as a read of everything.
class ReadLog {
public:
    explicit ReadLog(const fs::path& git_directory) : directory_(git_directory / "fasttrunk") {}

    [[nodiscard]] std::vector<LoggedRead> load() const;
    void append(const std::vector<LoggedRead>& records) const;
    [[nodiscard]] EarlierReads earlier() const;
    void update(const std::function<void(std::vector<LoggedRead>&, EarlierReads&)>& change) const;
    /// Returns how many records went, kept ones included.
    std::size_t erase_if(const std::function<bool(const LoggedRead&)>& unwanted) const;

    [[nodiscard]] LastCall last_call() const;
    void set_last_call(const LastCall& call) const;

    /// Damaged ones count as none, so the reads that they would have renewed stay as they were made.
    [[nodiscard]] Notices notices() const;
    void update_notices(const std::function<void(Notices&)>& change) const;

private:
    [[nodiscard]] Descriptor lock() const;
    void replace(const char* name, std::string_view bytes) const;

    fs::path directory_;
};

/// The rest of `path` below `directory`: empty if they are the same, and none if it is elsewhere.
[[nodiscard]] std::optional<std::string> below(const std::string& directory, const std::string& path);

}  // namespace ft::client
