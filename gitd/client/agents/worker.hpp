#pragma once

#include <atomic>
#include <mutex>
#include <stop_token>

#include "gitd/client/agents/agent_command.hpp"
#include "gitd/client/agents/attempt_edits.hpp"

namespace ft::client {

/// How `git ft work` was asked to work.
struct WorkSettings {
    WorkContext context;
    std::vector<AgentCommand> agents;  ///< The cheapest first.
    std::vector<AgentCommand> planners;
    fs::path prompts;
    std::uint32_t tries = 0;
    std::chrono::seconds timeout{};
};

/// One short-lived `agent` token.
struct AgentToken {
    Server server;
    std::string id;
};

/// Makes attempts at one leased intent, until the intent lands, is escalated or is released.
class Worker {
public:
    enum class IntentResult { done, waiting, escalated, released };

    Worker(const WorkSettings& settings, AgentToken token, Json intent, std::stop_token stop);

    /// With `waiting`, its proposal is live, and would be returned if the token were revoked.
    [[nodiscard]] IntentResult carry_out();

private:
    /// How an attempt has ended, as the API names that.
    struct AttemptResult {
        std::string ending;
        std::string text;
        AgentOutput reported;
        Words new_files;
    };

    [[nodiscard]] IntentResult work_through_tries();
    [[nodiscard]] const AgentCommand& command_after(const Json& history) const;
    /// The intent's held proposal, if a reviewer has asked for changes to it. Null otherwise.
    [[nodiscard]] Json proposal_to_revise() const;
    [[nodiscard]] std::string task_after(const Json& history, const Json& revised) const;
    [[nodiscard]] AttemptResult attempt(const Json& history);
    [[nodiscard]] AttemptResult submit_plan(const AgentOutput& reported) const;
    /// Returns the set-up's leftovers. Throws `Failure` if it fails, as it would for every intent.
    [[nodiscard]] Words set_up(const AttemptWorktree& worktree) const;
    /// How the attempt ends, if the command did not succeed.
    [[nodiscard]] std::optional<AttemptResult> failure_of(const WatchedRun& run, const AgentOutput& reported) const;
    [[nodiscard]] AttemptResult propose(const AttemptWorktree& worktree, const Result<AttemptEdits>& edits,
                                        const Oid& start, const AgentOutput& reported, bool is_captured) const;
    [[nodiscard]] Json push(const AttemptWorktree& worktree, Words arguments, const std::string& model) const;
    void account_for(const AttemptWorktree& worktree, const Result<AttemptEdits>& edits, AttemptResult& result) const;
    [[nodiscard]] bool must_stop() const { return stop_.stop_requested() || has_lost_lease_; }
    void renew_until(const std::stop_token& stop);
    /// A call about the intent, repeated while the server is away.
    [[nodiscard]] Result<Json> call(const std::string& method, const std::string& path, const Json& body = {}) const;
    [[nodiscard]] std::string progress_line(std::string_view line) const;
    void tell_progress(std::string_view line) const;

    const WorkSettings* settings_;
    AgentToken token_;
    Json intent_;
    std::stop_token stop_;
    Job job_;
    bool is_revising_ = false;
    std::atomic<bool> has_lost_lease_{false};
};

}  // namespace ft::client
