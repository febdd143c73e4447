#include "gitd/operate/local_http.hpp"

#include <memory>

#include <curl/curl.h>
#include <fmt/core.h>

#include "ft/text.hpp"

namespace ft::operate {
namespace {

constexpr long connect_seconds_max = 30;

std::string escaped(std::string_view text) {
    const std::unique_ptr<char, void (*)(void*)> result(
        curl_easy_escape(nullptr, std::string(text).c_str(), static_cast<int>(text.size())), curl_free);
    return result.get();
}

std::string url_for(std::string url, const ApiRequest& request) {
    for (const auto& [wildcard, loopback] :
         {std::pair<std::string_view, std::string_view>{"//0.0.0.0:", "//127.0.0.1:"}, {"//[::]:", "//[::1]:"}}) {
        if (const auto at = url.find(wildcard); at != std::string::npos) {
            url.replace(at, wildcard.size(), loopback);
        }
    }
    url += "/api";
    for (const std::string& part : request.path) {
        url += '/' + escaped(part);
    }
    for (const auto& [name, value] : request.query) {
        url += fmt::format("{}{}={}", url.contains('?') ? '&' : '?', name, escaped(value));
    }
    return url;
}

std::size_t gather(char* bytes, std::size_t size, std::size_t count, void* target) {
    static_cast<std::string*>(target)->append(bytes, size * count);
    return size * count;
}

int before_sending(void* server, char* /*peer*/, char* /*local*/, int /*peer_port*/, int /*local_port*/) {
    try {
        return static_cast<const LocalServer*>(server)->still_running() ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
    } catch (const std::exception&) {
        return CURL_PREREQFUNC_ABORT;
    }
}

}  // namespace

Result<ApiAnswer> call_over_http(const LocalServer& server, const ApiRequest& request) {
    static const bool started = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    const std::unique_ptr<CURL, void (*)(CURL*)> transfer(started ? curl_easy_init() : nullptr, curl_easy_cleanup);
    ensure(transfer != nullptr, "libcurl starts");
    const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
        curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
    ApiAnswer answer;
    curl_easy_setopt(transfer.get(), CURLOPT_URL, url_for(server.url, request).c_str());
    curl_easy_setopt(transfer.get(), CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(transfer.get(), CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(transfer.get(), CURLOPT_PROXY, "");
    curl_easy_setopt(transfer.get(), CURLOPT_CUSTOMREQUEST, request.method.c_str());
    curl_easy_setopt(transfer.get(), CURLOPT_HTTPHEADER, headers.get());
    if (!request.body.empty()) {
        curl_easy_setopt(transfer.get(), CURLOPT_POSTFIELDS, request.body.c_str());
    }
    curl_easy_setopt(transfer.get(), CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(transfer.get(), CURLOPT_XOAUTH2_BEARER, server.token.c_str());
    // The certificate is for the server's public name. That it has this port of this machine is the proof here.
    curl_easy_setopt(transfer.get(), CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(transfer.get(), CURLOPT_SSL_VERIFYHOST, 0L);
    curl_easy_setopt(transfer.get(), CURLOPT_PREREQFUNCTION, before_sending);
    curl_easy_setopt(transfer.get(), CURLOPT_PREREQDATA, &server);
    curl_easy_setopt(transfer.get(), CURLOPT_CONNECTTIMEOUT, connect_seconds_max);
    curl_easy_setopt(transfer.get(), CURLOPT_WRITEFUNCTION, gather);
    curl_easy_setopt(transfer.get(), CURLOPT_WRITEDATA, &answer.body);
    if (const CURLcode code = curl_easy_perform(transfer.get()); code != CURLE_OK) {
        return fail(ErrorKind::uncertain,
                    fmt::format("the server at {} did not answer: {}", server.url,
                                code == CURLE_ABORTED_BY_CALLBACK ? "it has stopped" : curl_easy_strerror(code)),
                    "run the command again, on the machine and in the container where the server runs");
    }
    long status = 0;
    curl_easy_getinfo(transfer.get(), CURLINFO_RESPONSE_CODE, &status);
    answer.status = static_cast<unsigned>(status);
    return answer;
}

}  // namespace ft::operate
