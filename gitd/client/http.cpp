#include "gitd/client/http.hpp"

#include <cstdlib>
#include <memory>

#include <curl/curl.h>
#include <fmt/core.h>

#include "ft/limits.hpp"

namespace ft::client {
namespace {

using std::chrono::steady_clock;

// A list of keys takes 200 bytes a key.
constexpr std::size_t document_bytes_max = mebibyte;
constexpr std::size_t answer_bytes_max = 256 * mebibyte;
// Short, because a command that can work offline waits this long to learn that it is.
constexpr long connect_seconds_max = 5;
constexpr long download_seconds_max = 20;
constexpr long redirects_max = 5;
constexpr int poll_milliseconds = 1000;

std::optional<std::string> http_setting(const Clone& clone, const std::string& url, const std::string& name,
                                        const std::string& type) {
    const Finished found = clone.try_git({"config", "--type=" + type, "--get-urlmatch", "http." + name, url});
    return found.exit_code == 0 ? std::optional(std::string(trim(found.output))) : std::nullopt;
}

/// One request, from its start until it is answered or given up.
class Transfer {
public:
    Transfer(const HttpSettings& settings, const HttpRequest& request) : request_(&request) {
        static const bool started = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
        easy_.reset(started ? curl_easy_init() : nullptr);
        multi_.reset(started ? curl_multi_init() : nullptr);
        ensure(easy_ && multi_, "libcurl starts");
        describe(request);
        follow(settings);
        curl_multi_add_handle(multi_.get(), easy_.get());
    }
    Transfer(const Transfer&) = delete;
    Transfer& operator=(const Transfer&) = delete;
    ~Transfer() { curl_multi_remove_handle(multi_.get(), easy_.get()); }

    Result<HttpAnswer> run() {
        const CURLcode code = perform();
        if (body_.size() > bytes_max()) {
            return fail(ErrorKind::too_large, fmt::format("the answer is longer than {} bytes", bytes_max()));
        }
        if (code != CURLE_OK) {
            return fail(info(CURLINFO_REQUEST_SIZE) > 0 ? ErrorKind::uncertain : ErrorKind::busy,
                        curl_easy_strerror(code));
        }
        return HttpAnswer{info(CURLINFO_RESPONSE_CODE), std::move(body_)};
    }

private:
    void set(CURLoption option, auto value) { curl_easy_setopt(easy_.get(), option, value); }

    [[nodiscard]] long info(CURLINFO name) const {
        long value = 0;
        curl_easy_getinfo(easy_.get(), name, &value);
        return value;
    }

    [[nodiscard]] std::size_t bytes_max() const {
        return request_->is_download ? document_bytes_max : answer_bytes_max;
    }

    void describe(const HttpRequest& request) {
        set(CURLOPT_URL, request.url.c_str());
        set(CURLOPT_USERAGENT, "git-ft/" FT_VERSION);
        set(CURLOPT_NOSIGNAL, 1L);
        set(CURLOPT_TCP_KEEPALIVE, 1L);
        set(CURLOPT_CONNECTTIMEOUT, connect_seconds_max);
        set(CURLOPT_WRITEFUNCTION, &Transfer::gather);
        set(CURLOPT_WRITEDATA, this);
        for (const std::string& header : request.headers) {
            headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
        }
        set(CURLOPT_HTTPHEADER, headers_.get());
        if (request.method != "GET") {
            set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
            set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
            set(CURLOPT_POSTFIELDS, request.body.c_str());
        }
        if (request.is_download) {
            set(CURLOPT_FOLLOWLOCATION, 1L);
            set(CURLOPT_MAXREDIRS, redirects_max);
            set(CURLOPT_REDIR_PROTOCOLS_STR, request.url.starts_with("https:") ? "https" : "http,https");
            set(CURLOPT_TIMEOUT, download_seconds_max);
        }
    }

    void follow(const HttpSettings& settings) {
        if (settings.proxy) {
            set(CURLOPT_PROXY, settings.proxy->c_str());
        }
        if (settings.authorities) {
            set(CURLOPT_CAINFO, settings.authorities->c_str());
        }
        if (!settings.verifies) {
            set(CURLOPT_SSL_VERIFYPEER, 0L);
            set(CURLOPT_SSL_VERIFYHOST, 0L);
        }
    }

    static std::size_t gather(char* bytes, std::size_t size, std::size_t count, void* target) {
        Transfer& self = *static_cast<Transfer*>(target);
        const std::string_view piece(bytes, size * count);
        self.heard_ = steady_clock::now();
        if (self.request_->stream && self.info(CURLINFO_RESPONSE_CODE) == 200) {
            return self.request_->stream(piece) ? piece.size() : 0;
        }
        self.body_ += piece;
        return self.body_.size() <= self.bytes_max() ? piece.size() : 0;
    }

    CURLcode perform() {
        const std::stop_callback wake(request_->stop, [this] { curl_multi_wakeup(multi_.get()); });
        while (!request_->stop.stop_requested()) {
            int count = 0;
            if (curl_multi_perform(multi_.get(), &count) != CURLM_OK) {
                return CURLE_FAILED_INIT;
            }
            if (const CURLMsg* done = curl_multi_info_read(multi_.get(), &count)) {
                return done->data.result;
            }
            if (steady_clock::now() - heard_ > request_->patience) {
                return CURLE_OPERATION_TIMEDOUT;
            }
            curl_multi_poll(multi_.get(), nullptr, 0, poll_milliseconds, nullptr);
        }
        return CURLE_ABORTED_BY_CALLBACK;
    }

    const HttpRequest* request_;
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
    std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_{nullptr, curl_multi_cleanup};
    std::unique_ptr<CURL, void (*)(CURL*)> easy_{nullptr, curl_easy_cleanup};
    std::string body_;
    steady_clock::time_point heard_ = steady_clock::now();
};

}  // namespace

bool is_http_url(std::string_view text) {
    return text.starts_with("http://") || text.starts_with("https://");
}

HttpSettings::HttpSettings(const Clone& clone, const std::string& url)
    : proxy(http_setting(clone, url, "proxy", "path")),
      verifies(std::getenv("GIT_SSL_NO_VERIFY") == nullptr &&
               http_setting(clone, url, "sslVerify", "bool") != "false") {
    const char* from_environment = std::getenv("GIT_SSL_CAINFO");
    authorities = from_environment != nullptr ? from_environment : http_setting(clone, url, "sslCAInfo", "path");
}

Result<HttpAnswer> exchange(const HttpSettings& settings, const HttpRequest& request) {
    return Transfer(settings, request).run();
}

Result<std::string> download(const Clone& clone, const std::string& url) {
    auto answer = exchange({clone, url}, {.url = url, .is_download = true});
    if (!answer) {
        // A download changes nothing, so it is always safe to try again.
        const ErrorKind kind = answer.error().kind;
        return fail(kind == ErrorKind::uncertain ? ErrorKind::busy : kind, answer.error().message);
    }
    if (answer->status != 200) {
        return fail(ErrorKind::not_found, fmt::format("the server answered with status {}", answer->status));
    }
    return std::move(answer->body);
}

}  // namespace ft::client
