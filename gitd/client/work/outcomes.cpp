#include "gitd/client/work/outcomes.hpp"

#include <fmt/core.h>

#include "gitd/client/failure.hpp"
#include "gitd/client/terminal.hpp"

namespace ft::client {

int say_outcome(const JsonView& outcome, const std::string& deed, bool as_json) {
    const std::string status = outcome["status"].str();
    const bool goes_on = status == "landed" || status == "queued";
    if (as_json) {
        say_json(outcome.json());
    } else if (goes_on) {
        const std::vector<JsonView> commits = outcome["commits"].items();
        say(commits.empty() ? fmt::format("{}: it is queued as proposal {}.", deed, outcome["proposal"].str())
                            : fmt::format("{}: it landed as {}.", deed, commits.back()["to"].str().substr(0, 7)));
    } else {
        say(fmt::format("{}, but it {}.", deed, status == "held" ? "is held again" : "was returned"));
        say(fmt::format("{}: {}", outcome["code"].str(), outcome["message"].str()));
        for (const JsonView& path : outcome["paths"].items()) {
            const std::string hunks = path["hunks"].str();
            if (const std::string mover = path["movedBy"].str(); !mover.empty()) {
                say(fmt::format("  {} was moved by {}", path["path"].str(), mover.substr(0, 7)));
            }
            std::ranges::for_each(split(hunks, '\n'), [](std::string_view line) { say(fmt::format("  {}", line)); });
        }
        say("hint: " + outcome["hint"].str());
    }
    return goes_on ? exit_done : exit_refused;
}

}  // namespace ft::client
