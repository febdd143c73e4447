#include "gitd/app_helper/tab.hpp"

#include <fmt/core.h>

#include "ft/text.hpp"
#include "gitd/app_helper/page_script.hpp"
#include "hooks/checks/app_protocol.hpp"
#include "notes/text/encoding.hpp"

namespace ft::app_helper {
namespace {

using namespace std::chrono_literals;

constexpr auto quiet_time = 150ms;
// A page may poll for ever, so only its own loading has to end.
constexpr auto requests_patience = 5s;
constexpr auto load_patience = 30s;

std::string thrown_by(const Json& details) {
    const Json thrown = details.value("exception", Json::object());
    const std::string words =
        thrown.value("description", details.value("text", "") + ' ' + thrown.value("value", Json()).dump());
    return fmt::format("a script error: {} ({}:{})", cut(words, '\n').first, details.value("url", "script"),
                       details.value("lineNumber", 0) + 1);
}

/// The first line of an error that `call` of `console.error` has logged. After a call that was refused, or that went
/// to another host, a sound app logs errors too, so only the kinds count that a mistake in the code leads to.
std::optional<std::string> mistake_logged_by(const Json& call, bool has_failed_calls) {
    for (const Json& logged : call.value("type", "") == "error" ? call.value("args", Json::array()) : Json::array()) {
        const std::string kind = logged.value("className", "");
        std::string words(cut(logged.value("description", ""), '\n').first);
        const bool is_mistake = kind == "ReferenceError" || kind == "RangeError" ||
                                (kind == "TypeError" && !words.contains("Failed to fetch"));
        if (is_mistake || (!has_failed_calls && logged.value("subtype", "") == "error" && kind != "DOMException")) {
            return words;
        }
    }
    return std::nullopt;
}

bool is_apps(const std::string& url) {
    return url.starts_with(app_origin() + '/');
}

}  // namespace

std::string app_origin() {
    return fmt::format("http://localhost:{}", app_protocol::port);
}

std::string without_origin(std::string text) {
    for (std::size_t at = 0; (at = text.find(app_origin(), at)) != std::string::npos;) {
        text.erase(at, app_origin().size());
    }
    return text;
}

Tab::Tab() : browser_([this](const std::string& method, const Json& parameters) { on_event(method, parameters); }) {}

void Tab::on_event(const std::string& method, const Json& parameters) {
    const auto request = pending_.find(parameters.value("requestId", ""));
    if (method == "Runtime.exceptionThrown") {
        add_script_error(thrown_by(parameters.at("exceptionDetails")));
    } else if (method == "Runtime.consoleAPICalled") {
        if (const auto mistake = mistake_logged_by(parameters, has_failed_calls_)) {
            add_script_error("a script error, caught and logged: " + *mistake);
        }
        return;
    } else if (method == "Inspector.targetCrashed") {
        throw BrowserLost{"the page crashed"};
    } else if (method == "Page.javascriptDialogOpening") {
        browser_.send("Page.handleJavaScriptDialog", {{"accept", true}, {"promptText", "Sample"}});
    } else if (method == "Page.frameStartedLoading" || method == "Page.frameStoppedLoading") {
        is_loading_ = method == "Page.frameStartedLoading";
    } else if (method == "Network.requestWillBeSent") {
        on_request(parameters);
    } else if (request == pending_.end()) {
        return;
    } else if (method == "Network.responseReceived") {
        on_response(request->second, parameters.at("response"));
    } else if (method == "Network.loadingFinished" || method == "Network.loadingFailed") {
        if (method == "Network.loadingFailed" && !parameters.value("canceled", false)) {
            problems_.push_back(fmt::format("{} {} failed: {}", request->second.method, request->second.url,
                                            parameters.value("errorText", "")));
        }
        has_failed_calls_ = has_failed_calls_ || method == "Network.loadingFailed";
        pending_.erase(request);
    }
    last_activity_ = std::chrono::steady_clock::now();
}

void Tab::add_script_error(const std::string& words) {
    problems_.push_back(outside_script_.empty()
                            ? words
                            : fmt::format("{}; the page may need {}, which cannot load here, so serve it from the app",
                                          words, outside_script_));
}

void Tab::on_request(const Json& parameters) {
    const Json& request = parameters.at("request");
    const std::string url = request.at("url");
    const std::string type = parameters.value("type", "");
    pending_.erase(parameters.at("requestId"));
    // The browser asks for the icon whether or not the app has one.
    if (is_apps(url) && type != "EventSource" && !(url == app_origin() + "/favicon.ico" && type == "Other")) {
        pending_[parameters.at("requestId")] = {request.at("method"), url, type};
    } else if (!is_apps(url) && url.starts_with("http")) {
        remarks_.insert(fmt::format("{} is outside the sandbox, and was not loaded", clip(url, 200)));
        has_failed_calls_ = true;
        outside_script_ = type == "Script" ? clip(url, 200) : outside_script_;
    }
}

void Tab::on_response(const Pending& request, const Json& response) {
    if (const Json timing = response.value("timing", Json::object());
        !timing.empty() && !response.value("fromDiskCache", false)) {
        response_ms_.push_back(timing.value("receiveHeadersEnd", 0.0) - timing.value("sendStart", 0.0));
    }
    const int status = response.at("status");
    const bool is_refusal =
        status == 401 || status == 403 || (is_submitting && (status == 400 || status == 409 || status == 422));
    const std::string words = fmt::format("{} {} answered {}", request.method, request.url, status);
    if (is_refusal) {
        remarks_.insert(words + ", which is taken for a refusal");
        has_failed_calls_ = true;
    } else if (status >= 400) {
        problems_.push_back(words);
    }
}

void Tab::settle() {
    const Deadline start = last_activity_ = std::chrono::steady_clock::now();
    for (Deadline now = start;; now = std::chrono::steady_clock::now()) {
        const bool awaits_answer = std::ranges::any_of(pending_, [](const auto& request) {
            return request.second.type == "Document" || request.second.method != "GET";
        });
        const bool is_quiet = pending_.empty() && now - last_activity_ >= quiet_time;
        if (!is_loading_ && !awaits_answer && (is_quiet || now - start >= requests_patience)) {
            return;
        }
        if (now - start >= load_patience) {
            problems_.push_back(fmt::format("it had not loaded after {} s", load_patience.count()));
            return;
        }
        browser_.listen(now + 20ms);
    }
}

void Tab::load(const std::string& url) {
    // Otherwise an address that differs only after its # would not be loaded anew.
    if (url.contains('#')) {
        browser_.call("Page.navigate", {{"url", "about:blank"}});
    }
    pending_.clear();
    outside_script_.clear();
    has_failed_calls_ = false;
    browser_.call("Page.navigate", {{"url", url}});
    settle();
}

Json Tab::ask(std::string_view name, const Json& argument) {
    const std::string expression =
        fmt::format("(() => {{ {}\nreturn {}({}); }})()", page_script(), name, argument.dump());
    Json answer = browser_.call(
        "Runtime.evaluate",
        {{"expression", expression}, {"returnByValue", true}, {"awaitPromise", true}, {"userGesture", true}});
    return answer["result"]["value"];
}

Json Tab::act(std::string_view name, const Json& argument) {
    Json answer = ask(name, argument);
    settle();
    return answer;
}

void Tab::save_screenshot(const fs::path& file) {
    if (const Json taken = browser_.call("Page.captureScreenshot"); taken.contains("data")) {
        fs::create_directories(file.parent_path());
        NewFile(file).write(from_base64(taken["data"].get<std::string>()).value_or(""));
    }
}

}  // namespace ft::app_helper
