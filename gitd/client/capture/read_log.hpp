#pragma once

#include <functional>
#include <vector>

#include "ft/clock.hpp"
#include "ft/oid.hpp"
#include "gitd/os/files.hpp"
#include "hooks/agent/sight.hpp"

namespace ft::client {

/// A sight, with the version of the worktree that it was of. The worktree is HEAD plus the agent's own edits, so HEAD
/// tells which of other people's changes the agent could see.
struct Seen {
    agent::Sight sight;  ///< Its path starts at the worktree's root.
    Time time;
    Oid head;
    Oid merging;  ///< The other side of a merge in progress.
    Oid shown;    ///< The commit that git showed the file from, if it did.
    /// The file's lines at that moment, if only some were read: own edits may have moved them.
    std::vector<std::uint32_t> fingerprints;

    static auto fields(auto& self) {
        return std::tie(self.sight, self.time, self.head, self.merging, self.shown, self.fingerprints);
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

/// The captured reads of one worktree, oldest first. Any number of processes may use it at once.
/// It is not synced to disk: a damaged record is passed over, and costs only itself.
class ReadLog {
public:
    explicit ReadLog(const fs::path& git_directory) : directory_(git_directory / "fasttrunk") {}

    [[nodiscard]] std::vector<Seen> load() const;
    void append(const std::vector<Seen>& records) const;
    /// Returns how many records went.
    std::size_t erase_if(const std::function<bool(const Seen&)>& unwanted) const;

    [[nodiscard]] LastCall last_call() const;
    void set_last_call(const LastCall& call) const;

private:
    [[nodiscard]] Descriptor lock() const;
    void replace(const char* name, std::string_view bytes) const;

    fs::path directory_;
};

}  // namespace ft::client
