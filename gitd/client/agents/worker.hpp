#pragma once

#include <atomic>
#include <mutex>
#include <stop_token>

#include "gitd/client/agents/agent_command.hpp"
#include "gitd/client/agents/attempt_worktree.hpp"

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
    };

    [[nodiscard]] IntentResult work_through_tries();
    [[nodiscard]] const AgentCommand& command_after(const Json& history) const;
    /// The intent's held proposal, if a reviewer has asked for changes to it. Null otherwise.
    [[nodiscard]] Json proposal_to_revise() const;
    [[nodiscard]] std::string task_after(const Json& history, const Json& revised) const;
    [[nodiscard]] AttemptResult attempt(const Json& history);
    [[nodiscard]] AttemptResult submit_plan(const AgentOutput& reported) const;
    [[nodiscard]] AttemptResult propose(const AttemptWorktree& worktree, const Oid& trunk,
                                        const AgentOutput& reported) const;
    [[nodiscard]] Json push(const AttemptWorktree& worktree, const std::string& model) const;
    void renew_until(const std::stop_token& stop);
    /// A call about the intent, repeated while the server is away.
    [[nodiscard]] Result<Json> call(const std::string& method, const std::string& path, const Json& body = {}) const;
    void tell_progress(std::string_view line) const;

    const WorkSettings* settings_;
    AgentToken token_;
    Json intent_;
    std::stop_token stop_;
    Job job_;
    bool is_revising_ = false;
    std::atomic<bool> has_lost_lease_{false};
};

/// Returns false if a stop was requested first.
bool sleep_unless_stopped(std::chrono::milliseconds time, const std::stop_token& stop);

}  // namespace ft::client
