#include "gitd/previews/proxy.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include "hooks/checks/app_protocol.hpp"
#include "hooks/http_client/client.hpp"

namespace ft {
namespace {

constexpr std::chrono::seconds app_patience{60};
constexpr std::size_t app_response_bytes_max = 32 * mebibyte;

/// Headers that are about one connection, or that the server writes itself.
bool is_passed_on(std::string_view name) {
    constexpr auto own = std::to_array<std::string_view>({"connection", "keep-alive", "transfer-encoding", "te",
                                                          "trailer", "upgrade", "expect", "content-length",
                                                          "cache-control", "alt-svc", "strict-transport-security"});
    return std::ranges::find(own, name) == own.end();
}

std::string apps_cookies_in(std::string_view header) {
    std::string kept;
    for (const std::string_view cookie : split(header, ';')) {
        if (trim(cut(cookie, '=').first) != visitor_cookie) {
            kept.append(kept.empty() ? "" : "; ").append(trim(cookie));
        }
    }
    return kept;
}

http_client::Request request_to_app(const HttpRequest& request, std::string body, const Descriptor& socket) {
    int family = AF_INET;
    socklen_t size = sizeof family;
    ::getsockopt(socket.get(), SOL_SOCKET, SO_DOMAIN, &family, &size);
    // The server sends no body in answer to HEAD. Without a value, a header is left out.
    http_client::Request passed{
        .method = request.method == "HEAD" ? "GET" : request.method,
        .url = fmt::format("http://{}:{}{}{}{}", family == AF_INET6 ? "[::1]" : "127.0.0.1", app_protocol::port,
                           request.path, request.query.empty() ? "" : "?", request.query),
        .headers = {"Connection: close"},
        .body = std::move(body),
        .connection = {.proxy = ""},
        .socket = socket.get(),
        .keep_dot_segments = true,
        .total_timeout = app_patience,
        .response_bytes_max = app_response_bytes_max};
    for (const auto& [name, value] : request.headers) {
        if (is_passed_on(name)) {
            passed.headers.push_back(fmt::format("{}: {}", name, name == "cookie" ? apps_cookies_in(value) : value));
        }
    }
    if (request.header("content-type").empty()) {
        passed.headers.emplace_back("Content-Type:");
    }
    return passed;
}

HttpHead head_of(const http_client::Response& response) {
    HttpHead head{static_cast<unsigned>(response.status), {}, "Referrer-Policy: same-origin\r\n"};
    for (const auto& [name, value] : response.header_lines) {
        const bool is_one_line = (name + value).find_first_of("\r\n") == std::string::npos;
        if (is_passed_on(name) && is_one_line &&
            !(name == "set-cookie" && trim(cut(value, '=').first) == visitor_cookie)) {
            head.other_headers += fmt::format("{}: {}\r\n", name, value);
        }
    }
    return head;
}

}  // namespace

void send_plain_page(HttpReply& reply, unsigned status, std::string text, std::string other_headers) {
    reply.send({status, "text/plain; charset=utf-8", std::move(other_headers)}, std::move(text) + '\n');
}

std::vector<std::string> visitor_secrets_in(const HttpRequest& request) {
    std::vector<std::string> secrets;
    for (const std::string_view cookie : split(request.header("cookie"), ';')) {
        if (const auto [name, value] = cut(trim(cookie), '='); name == visitor_cookie) {
            secrets.emplace_back(value);
        }
    }
    return secrets;
}

void pass_to_app(Preview& preview, const HttpRequest& request, std::string body, HttpReply& reply,
                 const std::function<bool()>& abandon) {
    if (auto ending = preview.ending()) {
        return send_plain_page(reply, 502, std::move(*ending));
    }
    const Descriptor socket = preview.is_ready() ? preview.new_socket() : Descriptor{};
    if (!socket) {
        return send_plain_page(reply, 503, "The preview is starting.", "Refresh: 1\r\nRetry-After: 1\r\n");
    }
    if (!request.header("upgrade").empty() || !request.path.starts_with('/')) {
        return send_plain_page(reply, 501, "A preview takes only plain requests, and no WebSocket.");
    }
    http_client::Request passed = request_to_app(request, std::move(body), socket);
    passed.is_cancelled = abandon;
    http_client::Response response = http_client::Client().send(std::move(passed));
    if (response.error || response.status < 200) {
        return send_plain_page(reply, 502,
                               "The app gave no whole answer" + (response.error ? ": " + response.error->message : ""));
    }
    reply.send(head_of(response), std::move(response.body));
}

}  // namespace ft
