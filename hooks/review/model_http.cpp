#include "hooks/review/model_http.hpp"

#include <memory>

#include <curl/curl.h>
#include <fmt/core.h>

#include "ft/text.hpp"

namespace ft {
namespace {

constexpr std::size_t answer_bytes_max = 1 << 20;

std::size_t collect(char* bytes, std::size_t /*one*/, std::size_t count, void* body) {
    return static_cast<std::string*>(body)->append(bytes, count).size() > answer_bytes_max ? 0 : count;
}

int check_abandon(void* abandon, curl_off_t /*down*/, curl_off_t /*got*/, curl_off_t /*up*/, curl_off_t /*sent*/) {
    return (*static_cast<const std::function<bool()>*>(abandon))() ? 1 : 0;
}

std::string header_of(CURL* handle, const char* name) {
    curl_header* header = nullptr;
    return curl_easy_header(handle, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value : "";
}

std::optional<double> number_in(const std::string& text) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc{} && end == text.data() + text.size() && number >= 0 ? std::optional(number)
                                                                                   : std::nullopt;
}

/// `Retry-After` is seconds or a date. Both providers may add the same in milliseconds.
std::optional<std::chrono::milliseconds> retry_after(CURL* handle) {
    const std::string after = header_of(handle, "retry-after");
    auto ms = number_in(header_of(handle, "retry-after-ms"));
    if (const auto seconds = number_in(after); !ms && seconds) {
        ms = *seconds * 1000;
    }
    if (const time_t date = ms ? -1 : curl_getdate(after.c_str(), nullptr); date >= 0) {
        ms = std::max(0.0, std::difftime(date, std::time(nullptr)) * 1000);
    }
    constexpr double ms_max = 1e12;
    return ms ? std::optional(std::chrono::milliseconds(static_cast<std::int64_t>(std::min(*ms, ms_max))))
              : std::nullopt;
}

}  // namespace

ModelResponse post_to_model(const ModelRequest& request, const std::function<bool()>& abandon) {
    static const bool started = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    const std::unique_ptr<CURL, void (*)(CURL*)> owned(started ? curl_easy_init() : nullptr, curl_easy_cleanup);
    CURL* handle = owned.get();
    ensure(handle != nullptr, "libcurl makes a handle");
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(curl_slist_append(nullptr, "Expect:"),
                                                               curl_slist_free_all);
    for (const std::string& header : request.headers) {
        headers.reset(curl_slist_append(headers.release(), header.c_str()));
    }
    ModelResponse response;
    curl_easy_setopt(handle, CURLOPT_URL, request.url.c_str());
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers.get());
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request.body.c_str());
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, &response.body);
    curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, check_abandon);
    curl_easy_setopt(handle, CURLOPT_XFERINFODATA, &abandon);
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT, static_cast<long>(request.timeout.count()));
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    const CURLcode code = curl_easy_perform(handle);

    long sent_bytes = 0;
    curl_easy_getinfo(handle, CURLINFO_REQUEST_SIZE, &sent_bytes);
    response.was_sent = sent_bytes > 0;
    if (code != CURLE_OK) {
        response.failure = code == CURLE_OPERATION_TIMEDOUT
                               ? fmt::format("no answer came in {} s", request.timeout.count())
                           : code == CURLE_WRITE_ERROR ? "its answer is too long"
                                                       : curl_easy_strerror(code);
        return response;
    }
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &response.status);
    response.retry_after = retry_after(handle);
    if (const std::string said = header_of(handle, "x-should-retry"); said == "true" || said == "false") {
        response.should_retry = said == "true";
    }
    return response;
}

}  // namespace ft
