#include "gitd/checks/runner_link.hpp"

#include <curl/curl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace ft {
namespace {

constexpr long connect_seconds_max = 10;
// The server may take this long to write the inputs of a large tree.
constexpr long silence_seconds_max = 120;

CURL* new_handle() {
    static const bool started = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    CURL* handle = started ? curl_easy_init() : nullptr;
    ensure(handle != nullptr, "libcurl makes a handle");
    return handle;
}

std::size_t collect(char* bytes, std::size_t /*one*/, std::size_t count, void* body) {
    static_cast<std::string*>(body)->append(bytes, count);
    return count;
}

std::unexpected<Error> error_in(long status, const std::string& body) {
    const nlohmann::json answer = nlohmann::json::parse(body, nullptr, false);
    if (!answer.contains("error") || !answer["error"].is_object()) {
        return fail(status >= 500 ? ErrorKind::busy : ErrorKind::invalid,
                    fmt::format("the server answered {}, and not as FastTrunk does", status),
                    "give --server its address alone, as in https://ft.example.com");
    }
    const ErrorKind kind = status == 404   ? ErrorKind::not_found
                           : status >= 500 ? ErrorKind::busy
                                           : ErrorKind::forbidden;
    return fail(kind, answer["error"].value("message", ""), answer["error"].value("hint", ""));
}

}  // namespace

RunnerLink::RunnerLink(std::string url, std::string token, std::string authorities)
    : url_(std::move(url)),
      token_(std::move(token)),
      authorities_(std::move(authorities)),
      handle_(new_handle(), curl_easy_cleanup) {
    url_.erase(url_.find_last_not_of('/') + 1);
}

Result<std::string> RunnerLink::call(const char* method, const std::string& path, std::string_view body) const {
    CURL* handle = handle_.get();
    const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
        curl_slist_append(curl_slist_append(nullptr, "Expect:"), "Content-Type: application/octet-stream"),
        curl_slist_free_all);
    std::string answer;
    curl_easy_reset(handle);
    curl_easy_setopt(handle, CURLOPT_URL, (url_ + "/api/v1/" + path).c_str());
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers.get());
    if (std::string_view(method) != "GET") {
        curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, method);
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
        curl_easy_setopt(handle, CURLOPT_COPYPOSTFIELDS, std::string(body).c_str());
    }
    if (!authorities_.empty()) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, authorities_.c_str());
    }
    curl_easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(handle, CURLOPT_XOAUTH2_BEARER, token_.c_str());
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, connect_seconds_max);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, silence_seconds_max);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, &answer);
    if (const CURLcode code = curl_easy_perform(handle); code != CURLE_OK) {
        return fail(ErrorKind::busy, fmt::format("no answer from {}: {}", url_, curl_easy_strerror(code)));
    }
    long status = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    return status / 100 == 2 ? Result<std::string>(std::move(answer)) : error_in(status, answer);
}

}  // namespace ft
