#include "gitd/forge/host_http.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "ft/limits.hpp"
#include "ft/text.hpp"
#include "notes/excerpt.hpp"
#include "notes/json.hpp"

namespace ft {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t answer_bytes_max = 16 * mebibyte;
constexpr std::size_t quoted_bytes_max = 600;
// GitHub asks for this much where it names no time. Its longest window is the bound.
constexpr auto rate_pause_default = 60s;
constexpr auto rate_pause_max = 1h;

/// The hosts put their words under `message`, `errors` or `error`, as text or as lists.
std::string words_in(const std::string& body) {
    const auto said = json_or_null(body.substr(0, 64 * kibibyte));
    std::string words;
    for (const char* key : {"message", "errors", "error", "error_description"}) {
        if (said.is_object() && said.contains(key) && !said[key].is_null()) {
            words.append(words.empty() ? "" : " ")
                .append(said[key].is_string() ? said[key].get<std::string>() : said[key].dump());
        }
    }
    return said.is_null() && !trim(body).starts_with('<') ? std::string(trim(body)) : words;
}

}  // namespace

WebAddress::WebAddress(std::string_view git_url) {
    const auto scheme_end = git_url.find("://");
    const bool has_scheme = scheme_end != std::string_view::npos;
    const auto [authority, rest] = has_scheme ? cut(git_url.substr(scheme_end + 3), '/') : cut(git_url, ':');
    if (git_url.starts_with("http") && has_scheme) {
        origin = fmt::format("{}://{}", git_url.substr(0, scheme_end), authority);
    } else {
        const std::string_view host = authority.substr(authority.find('@') + 1);
        origin = fmt::format("https://{}",
                             host.starts_with('[') ? host.substr(0, host.find(']') + 1) : cut(host, ':').first);
    }
    path = rest.substr(std::min(rest.size(), rest.find_first_not_of('/')));
    path.erase(path.find_last_not_of('/') + 1);
    path.resize(path.size() - (path.ends_with(".git") ? 4 : 0));
}

http_client::Request request_to_host(const ForgeAccess& access, std::string method, std::string url) {
    http_client::Request request{.method = std::move(method),
                                 .url = std::move(url),
                                 .idle_timeout = std::chrono::seconds(access.silence_seconds_max),
                                 .response_bytes_max = answer_bytes_max,
                                 .is_cancelled = access.is_cancelled};
    // As with git itself, a proxy would see the token of a plain HTTP request.
    request.connection.proxy = request.url.starts_with("https:") ? std::nullopt : std::optional<std::string>("");
    request.connection.ca_file = access.ca_file.empty() ? std::nullopt : std::optional(access.ca_file);
    return request;
}

std::optional<std::chrono::milliseconds> rate_limit_in(const http_client::Response& response) {
    const bool is_used_up =
        response.header("x-ratelimit-remaining") == "0" || response.header("ratelimit-remaining") == "0";
    auto pause = response.delay_in("retry-after", 1s);
    if (response.status != 429 &&
        !(response.status == 403 && (is_used_up || pause || response.body.contains("rate limit")))) {
        return std::nullopt;
    }
    for (const char* name : {"x-ratelimit-reset", "ratelimit-reset"}) {
        if (const auto reset = parse_number<std::uint32_t>(response.header(name)); reset && is_used_up && !pause) {
            pause = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::seconds(*reset) -
                                                                 std::chrono::system_clock::now().time_since_epoch());
        }
    }
    return std::clamp<std::chrono::milliseconds>(pause.value_or(rate_pause_default), 1s, rate_pause_max);
}

Error trouble_in(const http_client::Response& response, std::string_view what, const ForgeAccess& access) {
    if (response.error) {
        return {ErrorKind::busy, fmt::format("{} cannot be reached: {}", what, response.error->message),
                "the server tries again; if the host is up, the operator checks its address and ca-file under "
                "[[upstream]]"};
    }
    std::string words = words_in(response.body);
    boost::replace_all(words, access.token, "*");
    std::ranges::replace(words, '\n', ' ');
    const std::string message = fmt::format("{} answered {}{}{}", what, response.status, words.empty() ? "" : ": ",
                                            printable(masked_excerpt(words, quoted_bytes_max)));
    if (const auto pause = rate_limit_in(response)) {
        return {ErrorKind::busy, message,
                fmt::format("it limits the rate, so the server waits {} s; a longer --poll asks less often",
                            std::chrono::ceil<std::chrono::seconds>(*pause).count())};
    }
    if (response.status >= 500 || response.status == 408) {
        return {ErrorKind::busy, message, "that is a fault of the host, and the server tries again"};
    }
    if (response.status == 401 || response.status == 403 || response.status == 404) {
        return {ErrorKind::forbidden, message,
                "the operator checks the address, and gives the server a token that may do this there, under "
                "[[upstream]] in its config"};
    }
    return {ErrorKind::invalid, message,
            response.status < 400 ? "if the repository has moved, give its new address with gitd repo upstream --url"
                                  : "mend on the host what it objects to"};
}

}  // namespace ft
