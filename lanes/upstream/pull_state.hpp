#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lanes/work/intent_editor.hpp"

/// What pull-request mode remembers. *Main* is the upstream's branch that pull requests go to.
namespace ft {

/// Why a pull request is not being merged: a failed status, or a request for changes.
struct Objection {
    std::string key;  ///< The same whenever the host reports the same one.
    bool is_status = false;
    std::string title;
    std::string text;
};

/// A pull request never gets another head. Newer work takes a new one.
struct PullRequest {
    struct Repair {
        std::string key;
        bool is_status = false;
        IntentId intent = IntentId::none;

        static auto fields(auto& self) { return std::tie(self.key, self.is_status, self.intent); }
    };

    Oid commit;                ///< The commit of trunk that it carries.
    Oid head;                  ///< `commit`, or a copy with the same tree.
    std::uint64_t number = 0;  ///< Zero until the host has given it one.
    std::string url;
    std::vector<Repair> repairs;
    Oid merged_as;

    /// Its branch on the upstream, as a short name.
    [[nodiscard]] std::string branch() const { return "fasttrunk/pull/" + head.hex().substr(0, 12); }

    static auto fields(auto& self) {
        return std::tie(self.commit, self.head, self.number, self.url, self.repairs, self.merged_as);
    }
};

struct PullState {
    Oid brought;  ///< The last tip of main that trunk has taken in.
    std::uint64_t brought_height = 0;
    Oid carried;  ///< Main has the work of trunk up to this commit.
    /// An earlier commit of trunk lacks main's copy of that work, and would offer it again.
    std::uint64_t needs_height = 0;
    Oid declined;                     ///< What the last pull request carried, if somebody closed it.
    std::vector<IntentId> conflicts;  ///< Until these end, a pull request would undo someone's change to main.
    std::optional<PullRequest> open;
    std::uint64_t replaces = 0;               ///< The pull request that the server has closed in favour of the next.
    std::vector<std::string> conflict_paths;  ///< Those of all `conflicts`.

    static auto fields(auto& self) {
        return std::tie(self.brought, self.brought_height, self.carried, self.needs_height, self.declined,
                        self.conflicts, self.open, self.replaces, self.conflict_paths);
    }
};

[[nodiscard]] PullState pull_state(const Ledger& ledger);
void forget_pull_state(Ledger& ledger);

/// Returns whether `main` has anything that must be brought back. Fails if it has no history in common with trunk.
[[nodiscard]] Result<bool> note_main(Cycle& cycle, const Oid& main);

/// Trunk has adopted `commit`. If that brings back main, each of its conflicts becomes part of an intent.
void note_adopted(IntentEditor intents, const Oid& commit);

/// The server is about to open `pull`, or the host has given it its number.
void note_pull(Cycle& cycle, const PullRequest& pull);

/// Opens an intent for each objection that is new, and withdraws those for statuses that no longer fail.
void note_objections(IntentEditor& intents, const Oid& head, std::span<const Objection> objections,
                     std::span<const std::string> passed_keys);

/// The host says that the open pull request has become `commit` on main.
void note_merged(Cycle& cycle, const Oid& head, const Oid& commit);

enum class PullEnding { merged, closed, replaced };

/// For `merged`, main must have been brought back since.
void end_pull(Cycle& cycle, const Oid& head, PullEnding ending);

}  // namespace ft
