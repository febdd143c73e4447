#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "gitd/app_helper/chromium.hpp"

namespace ft::app_helper {

/// A tab on the app, which watches for what goes wrong there.
class Tab {
public:
    Tab();

    /// Each of these waits until the page is quiet.
    void load(const std::string& url);
    /// Calls the function `name` of page.js with `argument`.
    Json act(std::string_view name, const Json& argument);
    /// As `act`, for a function that changes nothing.
    [[nodiscard]] Json ask(std::string_view name, const Json& argument = {});

    void save_screenshot(const fs::path& file);
    /// What has gone wrong since the last call.
    [[nodiscard]] std::vector<std::string> take_problems() { return std::exchange(problems_, {}); }
    [[nodiscard]] bool has_problems() const { return !problems_.empty(); }
    void add_problem(std::string problem) { problems_.push_back(std::move(problem)); }
    [[nodiscard]] const std::set<std::string>& remarks() const { return remarks_; }
    /// How long the app took to begin each response.
    [[nodiscard]] const std::vector<double>& response_ms() const { return response_ms_; }

    /// The app may refuse a form's sample data.
    bool is_submitting = false;

private:
    struct Pending {
        std::string method;
        std::string url;
        std::string type;
    };

    void on_event(const std::string& method, const Json& parameters);
    void add_script_error(const std::string& words);
    void on_request(const Json& parameters);
    void on_response(const Pending& request, const Json& response);
    void settle();

    std::map<std::string, Pending> pending_;
    bool is_loading_ = false;
    Deadline last_activity_;
    std::vector<std::string> problems_;
    std::set<std::string> remarks_;
    std::string outside_script_;     ///< One that this page has asked another host for.
    bool has_failed_calls_ = false;  ///< Of this page.
    std::vector<double> response_ms_;
    Chromium browser_;
};

[[nodiscard]] std::string app_origin();
/// `text` without the app's origin before each path.
[[nodiscard]] std::string without_origin(std::string text);

}  // namespace ft::app_helper
