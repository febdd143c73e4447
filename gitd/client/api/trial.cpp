#include "gitd/client/api/trial.hpp"

#include <thread>

#include "ft/text.hpp"

namespace ft::client {
namespace {

constexpr std::chrono::milliseconds trial_poll_max{500};
// Beside the time that its set-up and its command may take. A server that has no runner would never start it.
constexpr std::chrono::seconds trial_start_patience{30};

}  // namespace

Result<TrialResult> run_trial(const Server& server, const Check& check) {
    auto trial = server.try_call("POST", server.in_repository("/trials"),
                                 Json::object({{"run", check.run},
                                               {"setup", check.setup},
                                               {"setupFiles", check.setup_files},
                                               {"reports", check.reports},
                                               {"timeout", check.timeout_seconds}}));
    const auto deadline =
        std::chrono::steady_clock::now() + trial_start_patience + 2 * std::chrono::seconds(check.timeout_seconds);
    for (std::chrono::milliseconds pause{10}; trial && json_text(*trial, "status") == "running";
         pause = std::min(2 * pause, trial_poll_max)) {
        if (std::chrono::steady_clock::now() > deadline) {
            const bool is_local = json_member(*trial, "local") == true;
            return fail(
                ErrorKind::busy, is_local ? "the server is busy with other checks" : "no runner has taken it",
                is_local ? "try again later" : "start one with gitd runner, or set local = true under [checks]");
        }
        std::this_thread::sleep_for(pause);
        trial = server.try_call("GET", server.in_repository("/trials/" + json_text(*trial, "id")));
    }
    if (!trial) {
        return pass_on(trial);
    }
    return TrialResult{json_text(*trial, "status"),
                       json_text(*trial, "summary"),
                       json_text(*trial, "log"),
                       std::chrono::milliseconds(parse_number<std::int64_t>(json_text(*trial, "ms")).value_or(0)),
                       json_member(*trial, "inSetup") == true,
                       json_member(*trial, "setupNetwork") == true};
}

}  // namespace ft::client
