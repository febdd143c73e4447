#include "hooks/events/courier.hpp"

#include <cstring>

#include <curl/curl.h>
#include <fmt/core.h>
#include <netinet/in.h>

namespace ft {
namespace {

constexpr long connect_seconds_max = 10;
constexpr long post_seconds_max = 20;
constexpr std::size_t url_bytes_max = 2048;
// An answer's body is read only so that its connection can be used again.
constexpr std::size_t answer_bytes_max = 65'536;

constexpr std::string_view not_public = "the address is not public, and is not in the server's webhook-networks";

CURLM* new_multi() {
    ensure(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK, "libcurl starts");
    return curl_multi_init();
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

struct Courier::Transfer {
    std::string name;
    std::string body;
    const Networks* networks = nullptr;
    bool refused = false;
    bool opened = false;
    std::size_t answer_bytes = 0;
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers{nullptr, curl_slist_free_all};
    std::unique_ptr<CURL, void (*)(CURL*)> handle{curl_easy_init(), curl_easy_cleanup};

    /// The address is judged where it is used, so that a name cannot give one answer to a check and another to a call.
    static curl_socket_t open_socket(void* self, curlsocktype /*purpose*/, curl_sockaddr* address) {
        Transfer& transfer = *static_cast<Transfer*>(self);
        if (!transfer.networks->allow(ip_of(*address))) {
            transfer.refused = true;
            return CURL_SOCKET_BAD;
        }
        transfer.opened = true;
        return ::socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
    }

    static std::size_t discard(char* /*bytes*/, std::size_t /*one*/, std::size_t count, void* self) {
        return (static_cast<Transfer*>(self)->answer_bytes += count) > answer_bytes_max ? 0 : count;
    }

    [[nodiscard]] PostResult result(CURLcode code) const {
        PostResult result{name};
        curl_off_t seconds = 0;
        curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &result.status);
        curl_easy_getinfo(handle.get(), CURLINFO_RETRY_AFTER, &seconds);
        result.retry_after = std::chrono::seconds(seconds);
        if (result.status >= 300) {
            result.failure = fmt::format("it answered {}{}", result.status,
                                         result.status < 400 ? ", and redirects are not followed" : "");
        } else if (result.status < 200) {
            result.failure = refused && !opened ? not_public : curl_easy_strerror(code);
        }
        return result;
    }
};

Courier::Courier(Networks networks)
    : networks_(std::move(networks)), multi_(new_multi(), [](void* multi) { curl_multi_cleanup(multi); }) {}

Courier::~Courier() {
    for (const auto& [handle, transfer] : transfers_) {
        curl_multi_remove_handle(multi_.get(), handle);
    }
}

Result<void> Courier::check(const std::string& url) const {
    const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
    const bool is_url = url.size() <= url_bytes_max && !url.contains('\0') &&
                        curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
    const std::string scheme = part_of(parsed.get(), CURLUPART_SCHEME);
    if (!is_url || (scheme != "http" && scheme != "https")) {
        return fail(ErrorKind::invalid,
                    fmt::format("\"url\" must be an http or https URL within {} bytes", url_bytes_max),
                    "write it as https://HOST/PATH");
    }
    if (!part_of(parsed.get(), CURLUPART_USER).empty() || !part_of(parsed.get(), CURLUPART_PASSWORD).empty()) {
        return fail(ErrorKind::invalid, "\"url\" must not hold a user name or a password",
                    "have the receiver check the signature instead");
    }
    const std::string host = part_of(parsed.get(), CURLUPART_HOST);
    if (const auto ip = parse_ip(host.starts_with('[') ? host.substr(1, host.size() - 2) : host);
        ip && !networks_.allow(*ip)) {
        return fail(ErrorKind::forbidden, std::string(not_public),
                    "ask the operator to add its network to webhook-networks in config.toml");
    }
    return {};
}

void Courier::start(std::string name, Post post) {
    auto transfer = std::make_unique<Transfer>(std::move(name), std::move(post.body), &networks_);
    CURL* handle = transfer->handle.get();
    ensure(handle != nullptr, "libcurl makes a handle");
    post.headers.emplace_back("Expect:");
    for (const std::string& header : post.headers) {
        transfer->headers.reset(curl_slist_append(transfer->headers.release(), header.c_str()));
    }
    curl_easy_setopt(handle, CURLOPT_URL, post.url.c_str());
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    // A proxy from the environment would reach addresses that were never judged.
    curl_easy_setopt(handle, CURLOPT_PROXY, "");
    curl_easy_setopt(handle, CURLOPT_OPENSOCKETFUNCTION, &Transfer::open_socket);
    curl_easy_setopt(handle, CURLOPT_OPENSOCKETDATA, transfer.get());
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, &Transfer::discard);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer.get());
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, transfer->headers.get());
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, transfer->body.c_str());
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, connect_seconds_max);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT, post_seconds_max);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    // Otherwise giving up on a name waits for its resolver, and so would every other POST.
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
    ensure(curl_multi_add_handle(multi_.get(), handle) == CURLM_OK, "libcurl takes a handle");
    transfers_.emplace(handle, std::move(transfer));
}

std::vector<PostResult> Courier::wait(std::chrono::milliseconds patience) {
    int count = 0;
    curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(patience.count()), nullptr);
    curl_multi_perform(multi_.get(), &count);
    std::vector<PostResult> results;
    while (const CURLMsg* ended = curl_multi_info_read(multi_.get(), &count)) {
        const auto node = transfers_.extract(ended->easy_handle);
        results.push_back(node.mapped()->result(ended->data.result));
        curl_multi_remove_handle(multi_.get(), node.key());
    }
    return results;
}

void Courier::wake() {
    curl_multi_wakeup(multi_.get());
}

}  // namespace ft
