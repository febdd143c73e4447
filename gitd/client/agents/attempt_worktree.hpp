#pragma once

#include "gitd/client/agents/agent_sandbox.hpp"
#include "gitd/client/agents/reserved_port.hpp"
#include "gitd/client/api/server.hpp"
#include "gitd/client/remote.hpp"
#include "gitd/os/watched_run.hpp"
#include "hooks/screen/policy_file.hpp"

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
    AttemptWorktree(const AttemptWorktree&) = delete;
    AttemptWorktree& operator=(const AttemptWorktree&) = delete;
    ~AttemptWorktree();

    /// Runs `script` in the worktree with `sh -c`. After a set-up or an agent has run, the hooks and settings there are
    /// theirs, so every later git command goes through this too. `input_file`, if given, takes the place of `input`.
    [[nodiscard]] WatchedRun run(const std::string& script, const Words& arguments, std::string_view input,
                                 std::chrono::seconds timeout, const std::function<bool()>& abandon,
                                 const fs::path& input_file = {}) const;

    [[nodiscard]] const Clone& clone() const { return *context_->clone; }
    [[nodiscard]] const Oid& tip() const { return tip_; }
    /// Holds the worktree, as `work`, and all else that commands may change.
    [[nodiscard]] const fs::path& directory() const { return directory_.path(); }
    /// What the policy says at `tip()`.
    [[nodiscard]] const WorkSetup& setup() const { return setup_; }
    /// None unless a command has left a plain file of that name in `directory()`.
    [[nodiscard]] std::optional<fs::path> plain_file(const std::string& name) const;
    [[nodiscard]] bool was_hook_called() const;

    /// What has been written to `$FT_USAGE`.
    [[nodiscard]] std::string usage() const;

private:
    [[nodiscard]] Command command(Words words) const;
    void make_repository(const Server& worker, const Remote& target, const std::string& intent) const;
    void set_up_capture(const std::string& tool) const;
    void confine(const Server& worker, const std::string& tool);

    const WorkContext* context_;
    Oid tip_;
    WorkSetup setup_;
    ScratchDirectory directory_;
    ReservedPort port_;
    Words environment_;
    Words command_variables_;  ///< What only the commands of `run` get, as `NAME=value`.
    Words sandbox_options_;
    std::unique_ptr<Confinement> confinement_;  ///< Null without a sandbox.
};

}  // namespace ft::client
