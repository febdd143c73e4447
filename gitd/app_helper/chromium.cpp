#include "gitd/app_helper/chromium.hpp"

#include <array>

#include <poll.h>
#include <unistd.h>

namespace ft::app_helper {
namespace {

using namespace std::chrono_literals;

constexpr auto answer_patience = 60s;

// Chromium cannot make a sandbox within the check's. It takes the protocol on descriptors 3 and 4.
constexpr const char* launch_script = R"(for name in chromium-headless-shell chromium chromium-browser google-chrome; do
    command -v $name >/dev/null && exec $name --headless --no-sandbox --disable-gpu --no-first-run --window-size=1280,800 \
        --disable-background-networking --disable-component-update --disable-features=BackForwardCache \
        --user-data-dir=/tmp/.fasttrunk/profile --remote-debugging-pipe about:blank 3<&0 4>&1 >/dev/null 2>&1
done)";

}  // namespace

Chromium::Chromium(Listener listener)
    : listener_(std::move(listener)), process_({.arguments = {"sh", "-c", launch_script}}) {
    call("Browser.setDownloadBehavior", {{"behavior", "deny"}});
    const Json tab = call("Target.createTarget", {{"url", "about:blank"}});
    session_ = call("Target.attachToTarget", {{"targetId", tab.at("targetId")}, {"flatten", true}}).at("sessionId");
    for (const char* domain : {"Page.enable", "Runtime.enable", "Network.enable"}) {
        call(domain);
    }
}

void Chromium::send(const std::string& method, Json parameters) {
    Json message{{"id", ++calls_}, {"method", method}, {"params", std::move(parameters)}};
    if (!session_.empty()) {
        message["sessionId"] = session_;
    }
    if (!input_.write_all(message.dump() + '\0')) {
        throw BrowserLost{"the browser has ended"};
    }
}

Json Chromium::call(const std::string& method, Json parameters) {
    send(method, std::move(parameters));
    const int id = calls_;
    const Deadline deadline = std::chrono::steady_clock::now() + answer_patience;
    while (auto message = receive(deadline)) {
        if (message->value("id", 0) == id) {
            return std::move((*message)["result"]);
        }
    }
    throw BrowserLost{"it did not answer within " + std::to_string(answer_patience.count()) + " s"};
}

void Chromium::listen(Deadline deadline) {
    std::ignore = receive(deadline);
}

std::optional<Json> Chromium::receive(Deadline deadline) {
    std::size_t end = unread_.find('\0');
    while (end == std::string::npos) {
        pollfd readable{output_.get(), POLLIN, 0};
        const auto left = std::max(std::int64_t{0}, (deadline - std::chrono::steady_clock::now()) / 1ms);
        if (::poll(&readable, 1, static_cast<int>(left)) <= 0) {
            return std::nullopt;
        }
        std::array<char, 65536> buffer{};
        const ssize_t count = ::read(output_.get(), buffer.data(), buffer.size());
        if (count <= 0) {
            throw BrowserLost{"the browser has ended"};
        }
        const std::size_t searched = unread_.size();
        end = unread_.append(buffer.data(), static_cast<std::size_t>(count)).find('\0', searched);
    }
    Json message = Json::parse(std::string_view(unread_).substr(0, end), nullptr, false);
    unread_.erase(0, end + 1);
    if (!message.is_object()) {
        return Json::object();
    }
    if (message.contains("method")) {
        listener_(message["method"], message["params"]);
    }
    return message;
}

}  // namespace ft::app_helper
