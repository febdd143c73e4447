#pragma once

#include <map>
#include <set>
#include <span>

#include "ft/proposal.hpp"
#include "gitd/client/capture/read_log.hpp"
#include "gitd/client/capture/shown_changes.hpp"
#include "lanes/validate/read_tracking.hpp"
#include "notes/git/tree.hpp"

namespace ft::client {

/// A range that ends a line past the file's last also stands for the fact that the file ends there.
using LineRanges = std::vector<LineRange>;

/// Something that the work relies on, once repeated and replaced reads are taken out.
struct ResolvedRead {
    agent::ObservedRead observed;
    Oid commit;                     ///< The base that the worktree had at the time of the read.
    Oid blob;                       ///< The file's version in that base; none for a miss.
    LineRanges lines;               ///< The lines read in that version; empty for all.
    std::vector<Path> outdated_by;  ///< Files whose changes the branch has moved past since the read.
    std::vector<Read> reads;        ///< What is sent to the server.
    bool contested = false;         ///< Trunk has moved in a way that may make the read stale.
    /// Those of `reads` that only stand in for what the server cannot check, so that it must not go by their meaning.
    std::vector<Read> exact;
    /// The changes, from the versions that the agent knows to trunk's, that may make the read stale.
    std::vector<Change> unseen;
};

/// A record, and the base that the worktree had then.
struct ReadAtBase {
    const LoggedRead* logged = nullptr;
    Oid commit;
    Oid tree;
};

/// The trees that the server will compare.
struct ComparedTrees {
    Trees* trees = nullptr;
    Oid base;
    Oid trunk;
    Oid head;
    const ShownChanges* shown = nullptr;
    bool finds_unseen = false;  ///< Whether to work out `ResolvedRead::unseen` for files, which may take parsing.

    /// `version` of `path` as the agent knows it by now. A read of trunk's own version outdates earlier notices.
    [[nodiscard]] Entry known(const Path& path, const Entry& version, const ReadAtBase& record) const {
        const Entry on_trunk = trees->find(trunk, path);
        const Oid id = shown->carried(path, version.id, version.id == on_trunk.id ? record.logged->time : Time{});
        if (id == version.id || id == on_trunk.id) {
            return id == version.id ? version : on_trunk;
        }
        return id ? Entry{version.exists() ? version.mode : Mode::file, id} : Entry{};
    }
};

/// Adds what the reads of one file come to. `records` has the newest first.
/// Returns whether the agent has read all of the version that the file has at the present base.
bool resolve_file_reads(const ComparedTrees& compared, std::span<const ReadAtBase> records,
                        std::vector<ResolvedRead>& resolved_reads);

/// Turns listings and searches into reads. The server knows only an exact text anywhere, so scopes, patterns and letter
/// case are checked here against the files that have moved, and the server gets reads that fail where those do.
class SearchResolver {
public:
    /// A change to one of the `fresh` files, before the present base, has been seen.
    SearchResolver(const ComparedTrees& compared, std::set<Path> fresh)
        : compared_(compared), fresh_(std::move(fresh)) {}

    [[nodiscard]] ResolvedRead resolve(const ReadAtBase& record);

private:
    struct Move {
        Change change;
        std::optional<std::string> lines;  ///< The lines that came or went, filled in on first use.
        std::string lower_lines;
    };

    [[nodiscard]] std::vector<Move>& moves(const Oid& from, const Oid& to);
    /// `text` as it is spelled in a line that came or went.
    [[nodiscard]] std::optional<std::string> find_text(Move& move, const std::string& text, bool ignore_case);
    /// What the server can be told so that it sees `move` change the result. None if the result stays.
    [[nodiscard]] std::optional<Read> effect(const agent::ObservedRead& observed, Move& move, const Oid& from,
                                             const Oid& to);
    void add_passed_moves(const ReadAtBase& record, ResolvedRead& resolved);
    /// Returns how many files came into what was searched, less those that left it.
    [[nodiscard]] std::ptrdiff_t add_trunk_moves(const ReadAtBase& record, ResolvedRead& resolved);
    void add_guards(ResolvedRead& resolved);

    ComparedTrees compared_;
    std::set<Path> fresh_;
    std::map<std::pair<Oid, Oid>, std::vector<Move>> moves_;
};

}  // namespace ft::client
