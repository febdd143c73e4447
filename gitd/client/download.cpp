#include "gitd/client/download.hpp"

#include <cstdlib>
#include <memory>

#include <curl/curl.h>
#include <fmt/core.h>

#include "ft/limits.hpp"

namespace ft::client {
namespace {

// A list of keys takes 200 bytes a key.
constexpr std::size_t document_bytes_max = mebibyte;
// Short, because a command that can work offline waits this long to learn that it is.
constexpr long connect_seconds_max = 5;
constexpr long transfer_seconds_max = 20;
constexpr long redirects_max = 5;

std::size_t gather(char* bytes, std::size_t size, std::size_t count, void* target) {
    std::string& body = *static_cast<std::string*>(target);
    body.append(bytes, size * count);
    return body.size() <= document_bytes_max ? size * count : 0;
}

std::optional<std::string> http_setting(const Clone& clone, const std::string& url, const std::string& name,
                                        const std::string& type) {
    const Finished found = clone.try_git({"config", "--type=" + type, "--get-urlmatch", "http." + name, url});
    return found.exit_code == 0 ? std::optional(std::string(trim(found.output))) : std::nullopt;
}

void follow_git_settings(CURL* transfer, const Clone& clone, const std::string& url) {
    if (const auto proxy = http_setting(clone, url, "proxy", "path")) {
        curl_easy_setopt(transfer, CURLOPT_PROXY, proxy->c_str());
    }
    const char* from_environment = std::getenv("GIT_SSL_CAINFO");
    const auto authorities = from_environment != nullptr ? std::optional<std::string>(from_environment)
                                                         : http_setting(clone, url, "sslCAInfo", "path");
    if (authorities) {
        curl_easy_setopt(transfer, CURLOPT_CAINFO, authorities->c_str());
    }
    if (std::getenv("GIT_SSL_NO_VERIFY") != nullptr || http_setting(clone, url, "sslVerify", "bool") == "false") {
        curl_easy_setopt(transfer, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(transfer, CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

}  // namespace

bool is_http_url(std::string_view text) {
    return text.starts_with("http://") || text.starts_with("https://");
}

Result<std::string> download(const Clone& clone, const std::string& url) {
    static const bool started = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    const std::unique_ptr<CURL, void (*)(CURL*)> transfer(started ? curl_easy_init() : nullptr, curl_easy_cleanup);
    ensure(transfer != nullptr, "libcurl starts");
    std::string body;
    curl_easy_setopt(transfer.get(), CURLOPT_URL, url.c_str());
    curl_easy_setopt(transfer.get(), CURLOPT_USERAGENT, "git-ft/" FT_VERSION);
    curl_easy_setopt(transfer.get(), CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(transfer.get(), CURLOPT_MAXREDIRS, redirects_max);
    curl_easy_setopt(transfer.get(), CURLOPT_REDIR_PROTOCOLS_STR, url.starts_with("https:") ? "https" : "http,https");
    curl_easy_setopt(transfer.get(), CURLOPT_CONNECTTIMEOUT, connect_seconds_max);
    curl_easy_setopt(transfer.get(), CURLOPT_TIMEOUT, transfer_seconds_max);
    curl_easy_setopt(transfer.get(), CURLOPT_WRITEFUNCTION, gather);
    curl_easy_setopt(transfer.get(), CURLOPT_WRITEDATA, &body);
    follow_git_settings(transfer.get(), clone, url);

    const CURLcode code = curl_easy_perform(transfer.get());
    if (body.size() > document_bytes_max) {
        return fail(ErrorKind::too_large, fmt::format("the answer is longer than {} bytes", document_bytes_max));
    }
    if (code != CURLE_OK) {
        return fail(ErrorKind::busy, curl_easy_strerror(code));
    }
    long status = 0;
    curl_easy_getinfo(transfer.get(), CURLINFO_RESPONSE_CODE, &status);
    if (status != 200) {
        return fail(ErrorKind::not_found, fmt::format("the server answered with status {}", status));
    }
    return body;
}

}  // namespace ft::client
