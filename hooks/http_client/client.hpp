#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "ft/limits.hpp"

/// Makes all of the project's HTTP and HTTPS requests, with libcurl. It knows nothing of FastTrunk.
namespace ft::http_client {

/// An IPv6 address, or an IPv4 one in its mapped form.
using IpAddress = std::array<unsigned char, 16>;

struct ConnectionSettings {
    std::optional<std::string> proxy;    ///< None for the environment's proxy, and empty for no proxy.
    std::optional<std::string> ca_file;  ///< Certificates to trust in place of the system's.
    bool verify_tls = true;
};

/// A timeout of zero is no limit. The callbacks run on the thread that waits for the response, and must not throw.
struct Request {
    std::string method = "GET";
    std::string url;
    std::vector<std::string> headers;  ///< Each is `Name: value`.
    std::string body;
    std::string body_file;  ///< In place of `body`: a file that is sent as it is read.
    ConnectionSettings connection;
    /// An unconnected socket, as from another network namespace. The request uses a copy of the descriptor.
    std::optional<int> socket;
    bool keep_dot_segments = false;  ///< Sends `.` and `..` in the path as they are.

    std::chrono::seconds connect_timeout{10};
    std::chrono::seconds total_timeout{0};
    std::chrono::seconds idle_timeout{0};  ///< How long no byte of either body may move.
    std::size_t response_bytes_max = 256 * mebibyte;
    /// Only for a request with no secret, which a redirect would take elsewhere. HTTPS never leads to HTTP.
    long redirects_max = 0;

    /// Judges each address as a socket is opened for it, so that a name cannot resolve to one address for a check and
    /// to another for the request. With this set no proxy is used, since a proxy would reach addresses unjudged.
    std::function<bool(const IpAddress&)> allow_address;
    /// Asked once the connection is made. Nothing is sent unless it returns true.
    std::function<bool()> may_send;
    /// Gets the body of a 200 piece by piece, in place of `Response::body`, and returns false to hang up.
    std::function<bool(std::string_view)> on_body;
    /// Asked at least once a second, and returns true to hang up.
    std::function<bool()> is_cancelled;
};

/// Why no whole response came.
struct TransferError {
    enum class Kind { timed_out, too_large, address_refused, cancelled, other };

    Kind kind = Kind::other;
    std::string message;  ///< libcurl's words, which quote neither the URL nor the response.
};

struct Response {
    std::optional<TransferError> error;
    bool was_sent = false;  ///< Some of the request went out, so it may have taken effect.
    long status = 0;        ///< 0 if no status line came. With an `error`, the rest may be incomplete.
    std::map<std::string, std::string> headers;  ///< The first value of each, by its name in lower case.
    std::vector<std::pair<std::string, std::string>> header_lines;  ///< Every one, with its name in lower case.
    std::string body;

    /// Empty if there is no such header. `name` is in lower case.
    [[nodiscard]] std::string header(const std::string& name) const;
    /// The wait that a header such as `retry-after` asks for, as a number of `unit`s or as a date.
    [[nodiscard]] std::optional<std::chrono::milliseconds> delay_in(const std::string& name,
                                                                    std::chrono::milliseconds unit) const;
};

/// Runs any number of requests at once, on the one thread that calls it, and keeps their connections for later ones.
/// A kept connection is not judged again, so all requests of one client must have the same `allow_address`.
class Client {
public:
    Client();
    ~Client();

    /// Waits for the response, or until `stop` is requested. No other request may be under way.
    [[nodiscard]] Response send(Request request, const std::stop_token& stop = {});

    /// Returns at once. `wait` gives the response, with `name`.
    void start(std::string name, Request request);
    /// Returns once a request has ended, `wake` is called, or `timeout` is up; and at times sooner.
    [[nodiscard]] std::vector<std::pair<std::string, Response>> wait(std::chrono::milliseconds timeout);
    /// Safe to call from any thread.
    void wake();

private:
    class Transfer;

    std::unique_ptr<void, void (*)(void*)> multi_;
    std::map<void*, std::unique_ptr<Transfer>> transfers_;  ///< By libcurl's handle.
};

struct UrlParts {
    std::string scheme;
    std::string host;  ///< An IPv6 address has no brackets.
    bool has_credentials = false;
};

/// Reads `url` as a request would, so that a check of the URL cannot disagree with its use.
[[nodiscard]] std::optional<UrlParts> parse_url(const std::string& url);

}  // namespace ft::http_client
