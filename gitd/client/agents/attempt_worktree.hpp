#pragma once

#include "gitd/client/agents/agent_sandbox.hpp"
#include "gitd/client/api/server.hpp"
#include "gitd/client/remote.hpp"
#include "gitd/os/watched_run.hpp"

namespace ft::client {

/// What all the worktrees of one `git ft work` have in common.
struct WorkContext {
    const Clone* clone = nullptr;    ///< The operator's clone.
    const Server* server = nullptr;  ///< With the operator's token.
    Remote remote;
    std::string user;
    SandboxSettings sandbox;
    Words kept_variables;  ///< Variables to pass on, though they look like the operator's credentials.
};

/// A fresh worktree for one attempt, deleted with this. It is a repository of its own that borrows the clone's objects,
/// because a linked worktree would share the clone's settings, and so the operator's token.
class AttemptWorktree {
public:
    /// `worker` has the token that git is to use there. `tool` is the agent whose reads are to be captured, if any.
    AttemptWorktree(const WorkContext& context, const Server& worker, const Remote& target, const Oid& tip,
                    const std::string& tool, const std::string& intent);

    /// Runs `script` in the worktree with `sh -c`. After an agent has run, the hooks and settings there are the
    /// agent's,
    /// so every later git command goes through this too.
    [[nodiscard]] WatchedRun run(const std::string& script, const Words& arguments, std::string_view input,
                                 std::chrono::seconds timeout, const std::function<bool()>& abandon) const;

    /// What has been written to `$FT_USAGE`.
    [[nodiscard]] std::string usage() const;

private:
    [[nodiscard]] Command command(Words words) const;

    const WorkContext* context_;
    ScratchDirectory directory_;
    Words environment_;
    std::unique_ptr<Confinement> confinement_;  ///< Null without a sandbox.
};

}  // namespace ft::client
