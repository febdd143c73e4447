#pragma once

#include <functional>

#include "gitd/demo/demo_user.hpp"

namespace ft::cli {

/// The demo's project, and what its scripted agents do to it.
class DemoScript {
public:
    /// Waits for a while, and throws if the demo is ending.
    using Pause = std::function<void()>;

    /// Makes the repository and its users, and imports the project.
    DemoScript(const std::string& url, const std::string& owner_token, const fs::path& clones, Pause pause);

    /// The visitor's tokens: of the admin `you`, and of the agent `agent-1`.
    [[nodiscard]] const std::string& admin_token() const { return admin_token_; }
    [[nodiscard]] const std::string& agent_token() const { return agent_token_; }

    /// Landings, a stale read, a held change, a merge by syntax and an escalation.
    void open();
    /// Gives a link to the running shop.
    [[nodiscard]] std::string start_preview() const;
    /// One more piece of work. Some rounds collide, one breaks trunk and a later one mends it.
    void run_round(std::size_t round);

private:
    struct Task {
        std::string title;
        std::string why;
        std::string path;
        std::string line;  ///< Added at the file's end.
    };

    std::string declare(const Task& task, const std::vector<std::string>& after = {}) const;
    static void write(const DemoUser& agent, const Task& task);
    bool propose(const DemoUser& agent, const std::string& intent, std::vector<std::string> options = {}) const;
    void carry_out(const DemoUser& agent, const Task& task, const std::string& intent) const;
    /// Two agents edit the same line, which git could not merge.
    void import_on_one_line() const;
    void race_on_the_counter() const;
    void mend_trunk() const;

    Pause pause_;
    std::string admin_token_;
    std::string agent_token_;
    std::unique_ptr<DemoUser> planner_;
    std::vector<std::unique_ptr<DemoUser>> agents_;
};

}  // namespace ft::cli
