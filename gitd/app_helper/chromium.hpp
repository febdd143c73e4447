#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <thread>

#include <nlohmann/json.hpp>

#include "gitd/os/process.hpp"

namespace ft::app_helper {

using Json = nlohmann::json;
using Deadline = std::chrono::steady_clock::time_point;

/// The browser has ended, or has not answered in time.
struct BrowserLost {
    std::string cause;
};

/// One tab of a headless Chromium, driven by the DevTools protocol over a pipe. Each call may throw `BrowserLost`.
class Chromium {
public:
    using Listener = std::function<void(const std::string& method, const Json& parameters)>;

    /// `listener` gets the tab's events, during the other calls.
    explicit Chromium(Listener listener);

    /// Gives the result, which is null if the browser refuses.
    Json call(const std::string& method, Json parameters = Json::object());
    /// Does not wait for the result, so a listener may use it.
    void send(const std::string& method, Json parameters);
    /// Passes on events until `deadline`, or until one has come.
    void listen(Deadline deadline);

private:
    [[nodiscard]] std::optional<Json> receive(Deadline deadline);

    Listener listener_;
    Child process_;
    Descriptor input_ = process_.take_input();
    Descriptor output_ = process_.take_output();
    std::string unread_;
    std::string session_;
    int calls_ = 0;
};

}  // namespace ft::app_helper
