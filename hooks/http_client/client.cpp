#include "hooks/http_client/client.hpp"

#include <cstring>
#include <filesystem>
#include <fstream>

#include <curl/curl.h>
#include <fcntl.h>
#include <netinet/in.h>

#include "ft/error.hpp"
#include "ft/text.hpp"

namespace ft::http_client {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

// Bounds how late an idle or cancelled request is noticed.
constexpr milliseconds poll_interval{1000};
// Keeps a header's number within what a duration holds.
constexpr double delay_ms_max = 1e12;

CURLM* new_multi() {
    static const bool started = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    CURLM* multi = started ? curl_multi_init() : nullptr;
    ensure(multi != nullptr, "libcurl starts");
    return multi;
}

IpAddress ip_of(const curl_sockaddr& address) {
    IpAddress ip{};
    const auto* bytes = reinterpret_cast<const unsigned char*>(&address.addr);
    if (address.family == AF_INET6) {
        std::memcpy(ip.data(), bytes + offsetof(sockaddr_in6, sin6_addr), ip.size());
    } else if (address.family == AF_INET) {
        ip[10] = ip[11] = 0xff;
        std::memcpy(&ip[12], bytes + offsetof(sockaddr_in, sin_addr), 4);
    }
    return ip;
}

/// Empty if the URL has no such part.
std::string part_of(CURLU* url, CURLUPart part) {
    char* found = nullptr;
    curl_url_get(url, part, &found, 0);
    const std::unique_ptr<char, void (*)(void*)> owned(found, curl_free);
    return found == nullptr ? "" : found;
}

}  // namespace

/// One request, from its start until it is answered or given up.
class Client::Transfer {
public:
    Transfer(CURLM* multi, std::string name, Request request)
        : multi_(multi), name_(std::move(name)), request_(std::move(request)) {
        ensure(handle() != nullptr, "libcurl makes a handle");
        set_message();
        set_connection();
        set_callbacks();
        ensure(curl_multi_add_handle(multi_, handle()) == CURLM_OK, "libcurl takes a handle");
    }
    Transfer(const Transfer&) = delete;
    Transfer& operator=(const Transfer&) = delete;
    ~Transfer() { curl_multi_remove_handle(multi_, handle()); }

    [[nodiscard]] CURL* handle() const { return handle_.get(); }
    [[nodiscard]] const std::string& name() const { return name_; }

    [[nodiscard]] Response finish(CURLcode code) {
        Response response{.was_sent = info(CURLINFO_REQUEST_SIZE) > 0, .status = info(CURLINFO_RESPONSE_CODE)};
        if (code != CURLE_OK) {
            code = went_idle_ ? CURLE_OPERATION_TIMEDOUT : code;
            response.error = {kind_of(code), curl_easy_strerror(code)};
        }
        for (curl_header* header = nullptr; (header = curl_easy_nextheader(handle(), CURLH_HEADER, -1, header));) {
            response.headers.emplace(ascii_lower(header->name), header->value);
            response.header_lines.emplace_back(ascii_lower(header->name), header->value);
        }
        response.body = std::move(body_);
        return response;
    }

private:
    void set(CURLoption option, auto value) { curl_easy_setopt(handle(), option, value); }

    [[nodiscard]] long info(CURLINFO name) const {
        long value = 0;
        curl_easy_getinfo(handle(), name, &value);
        return value;
    }

    void set_message() {
        set(CURLOPT_URL, request_.url.c_str());
        set(CURLOPT_PATH_AS_IS, static_cast<long>(request_.keep_dot_segments));
        // Without this, a large body waits for a "100 Continue".
        request_.headers.emplace_back("Expect:");
        for (const std::string& header : request_.headers) {
            headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
        }
        set(CURLOPT_HTTPHEADER, headers_.get());
        if (!request_.body_file.empty()) {
            set_body_file();
        } else if (request_.method != "GET") {
            set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
            set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
            set(CURLOPT_POSTFIELDS, request_.body.c_str());
        }
    }

    void set_body_file() {
        body_file_.open(request_.body_file, std::ios::binary);
        set(CURLOPT_UPLOAD, 1L);
        set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
        set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(std::filesystem::file_size(request_.body_file)));
        set(CURLOPT_READDATA, &body_file_);
        set(
            CURLOPT_READFUNCTION, +[](char* into, std::size_t size, std::size_t count, void* from) -> std::size_t {
                auto& file = *static_cast<std::ifstream*>(from);
                file.read(into, static_cast<std::streamsize>(size * count));
                return file.fail() && !file.eof() ? CURL_READFUNC_ABORT : static_cast<std::size_t>(file.gcount());
            });
    }

    void set_connection() {
        const ConnectionSettings& settings = request_.connection;
        set(CURLOPT_PROTOCOLS_STR, "http,https");
        if (request_.allow_address || settings.proxy) {
            set(CURLOPT_PROXY, request_.allow_address ? "" : settings.proxy->c_str());
        }
        if (settings.ca_file) {
            set(CURLOPT_CAINFO, settings.ca_file->c_str());
        }
        if (!settings.verify_tls) {
            set(CURLOPT_SSL_VERIFYPEER, 0L);
            set(CURLOPT_SSL_VERIFYHOST, 0L);
        }
        if (request_.redirects_max > 0) {
            set(CURLOPT_FOLLOWLOCATION, 1L);
            set(CURLOPT_MAXREDIRS, request_.redirects_max);
            set(CURLOPT_REDIR_PROTOCOLS_STR, request_.url.starts_with("https:") ? "https" : "http,https");
        }
        set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(request_.connect_timeout.count()));
        set(CURLOPT_TIMEOUT, static_cast<long>(request_.total_timeout.count()));
        set(CURLOPT_TCP_KEEPALIVE, 1L);
        set(CURLOPT_NOSIGNAL, 1L);
        // Without this, giving up on a name waits for its resolver, and so would every other request of the client.
        set(CURLOPT_QUICK_EXIT, 1L);
    }

    void set_callbacks() {
        set(CURLOPT_OPENSOCKETFUNCTION, &Transfer::open_socket);
        set(CURLOPT_PREREQFUNCTION, &Transfer::on_connected);
        set(CURLOPT_WRITEFUNCTION, &Transfer::on_bytes);
        set(CURLOPT_XFERINFOFUNCTION, &Transfer::on_progress);
        set(CURLOPT_NOPROGRESS, 0L);
        for (const CURLoption data :
             {CURLOPT_OPENSOCKETDATA, CURLOPT_PREREQDATA, CURLOPT_WRITEDATA, CURLOPT_XFERINFODATA}) {
            set(data, this);
        }
    }

    static curl_socket_t open_socket(void* data, curlsocktype /*purpose*/, curl_sockaddr* address) {
        Transfer& self = *static_cast<Transfer*>(data);
        if (self.request_.socket) {
            return ::fcntl(*self.request_.socket, F_DUPFD_CLOEXEC, 0);
        }
        if (self.request_.allow_address && !self.request_.allow_address(ip_of(*address))) {
            self.refused_an_address_ = true;
            return CURL_SOCKET_BAD;
        }
        self.allowed_an_address_ = true;
        return ::socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
    }

    static int on_connected(void* data, char* /*peer*/, char* /*local*/, int /*peer_port*/, int /*local_port*/) {
        const auto& may_send = static_cast<Transfer*>(data)->request_.may_send;
        return !may_send || may_send() ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
    }

    static std::size_t on_bytes(char* bytes, std::size_t /*one*/, std::size_t count, void* data) {
        Transfer& self = *static_cast<Transfer*>(data);
        if (self.request_.on_body && self.info(CURLINFO_RESPONSE_CODE) == 200) {
            return self.request_.on_body({bytes, count}) ? count : 0;
        }
        return self.body_.append(bytes, count).size() <= self.request_.response_bytes_max ? count : 0;
    }

    static int on_progress(void* data, curl_off_t /*to_get*/, curl_off_t got, curl_off_t /*to_send*/, curl_off_t sent) {
        Transfer& self = *static_cast<Transfer*>(data);
        const Request& request = self.request_;
        const auto now = steady_clock::now();
        if (std::exchange(self.moved_bytes_, got + sent) != got + sent) {
            self.last_moved_ = now;
        }
        self.went_idle_ = request.idle_timeout.count() > 0 && now - self.last_moved_ > request.idle_timeout;
        return self.went_idle_ || (request.is_cancelled && request.is_cancelled()) ? 1 : 0;
    }

    [[nodiscard]] TransferError::Kind kind_of(CURLcode code) const {
        using enum TransferError::Kind;
        return body_.size() > request_.response_bytes_max    ? too_large
               : refused_an_address_ && !allowed_an_address_ ? address_refused
               : code == CURLE_OPERATION_TIMEDOUT            ? timed_out
               : code == CURLE_ABORTED_BY_CALLBACK           ? cancelled
                                                             : other;
    }

    CURLM* multi_;
    std::string name_;
    Request request_;
    std::ifstream body_file_;
    std::string body_;
    curl_off_t moved_bytes_ = 0;
    steady_clock::time_point last_moved_ = steady_clock::now();
    bool went_idle_ = false;
    bool refused_an_address_ = false;
    bool allowed_an_address_ = false;
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
    std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl_easy_init(), curl_easy_cleanup};
};

std::string Response::header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
}

std::optional<milliseconds> Response::delay_in(const std::string& name, milliseconds unit) const {
    const std::string text = header(name);
    double ms = 0;
    if (const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), ms);
        fault == std::errc{} && end == text.data() + text.size() && ms >= 0) {
        ms *= static_cast<double>(unit.count());
    } else if (const time_t date = curl_getdate(text.c_str(), nullptr); date >= 0) {
        ms = std::difftime(date, std::time(nullptr)) * 1000;
    } else {
        return std::nullopt;
    }
    return milliseconds(static_cast<std::int64_t>(std::clamp(ms, 0.0, delay_ms_max)));
}

Client::Client() : multi_(new_multi(), [](void* multi) { curl_multi_cleanup(multi); }) {}

Client::~Client() = default;

Response Client::send(Request request, const std::stop_token& stop) {
    ensure(transfers_.empty(), "no other request is under way");
    const std::stop_callback wake_on_stop(stop, [this] { wake(); });
    start({}, std::move(request));
    while (!stop.stop_requested()) {
        if (auto ended = wait(poll_interval); !ended.empty()) {
            return std::move(ended.front().second);
        }
    }
    return transfers_.extract(transfers_.begin()).mapped()->finish(CURLE_ABORTED_BY_CALLBACK);
}

void Client::start(std::string name, Request request) {
    auto transfer = std::make_unique<Transfer>(multi_.get(), std::move(name), std::move(request));
    CURL* handle = transfer->handle();
    transfers_.emplace(handle, std::move(transfer));
}

std::vector<std::pair<std::string, Response>> Client::wait(milliseconds timeout) {
    timeout = transfers_.empty() ? timeout : std::min(timeout, poll_interval);
    int count = 0;
    curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(timeout.count()), nullptr);
    curl_multi_perform(multi_.get(), &count);
    std::vector<std::pair<std::string, Response>> responses;
    while (const CURLMsg* ended = curl_multi_info_read(multi_.get(), &count)) {
        const auto node = transfers_.extract(ended->easy_handle);
        responses.emplace_back(node.mapped()->name(), node.mapped()->finish(ended->data.result));
    }
    return responses;
}

void Client::wake() {
    curl_multi_wakeup(multi_.get());
}

std::optional<UrlParts> parse_url(const std::string& url) {
    const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
    if (url.contains('\0') || curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) {
        return std::nullopt;
    }
    const std::string host = part_of(parsed.get(), CURLUPART_HOST);
    return UrlParts{part_of(parsed.get(), CURLUPART_SCHEME),
                    host.starts_with('[') ? host.substr(1, host.size() - 2) : host,
                    !(part_of(parsed.get(), CURLUPART_USER) + part_of(parsed.get(), CURLUPART_PASSWORD)).empty()};
}

}  // namespace ft::http_client
