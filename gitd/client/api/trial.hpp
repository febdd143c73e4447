#pragma once

#include "ft/check.hpp"
#include "gitd/client/api/server.hpp"

namespace ft::client {

/// How a check has fared in the server's sandbox, on trunk's tip.
struct TrialResult {
    std::string status;
    std::string summary;  ///< Completes a sentence that starts with the check's name.
    std::string log;      ///< The end of its output.
    std::chrono::milliseconds time{};
    bool in_setup = false;
    bool has_setup_network = false;

    [[nodiscard]] bool passed() const { return status == "passed"; }
};

/// Has the server run `check`, and waits for that. It takes an admin.
[[nodiscard]] Result<TrialResult> run_trial(const Server& server, const Check& check);

}  // namespace ft::client
