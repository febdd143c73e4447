#include "gitd/forge/rest_api.hpp"

#include <thread>

#include <fmt/format.h>

#include "ft/text.hpp"
#include "notes/json.hpp"

namespace ft {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t remembered_pages_max = 200;
constexpr int read_tries_max = 3;
constexpr auto first_retry_pause = 250ms;
constexpr unsigned limit_doublings_max = 5;
constexpr int json_depth_max = 64;

RestApi::Json json_in(const http_client::Response& response, const std::string& path) {
    auto body = RestApi::Json::parse(json_nests_deeper_than(response.body, json_depth_max) ? "" : response.body,
                                     nullptr, false);
    if (body.is_discarded()) {
        throw HostTrouble{
            {ErrorKind::forbidden, fmt::format("the upstream's API did not answer {} with JSON", cut(path, '?').first),
             "the operator gives the API's address as api-url, under [[upstream]] in the server's config"}};
    }
    return body;
}

}  // namespace

http_client::Response RestApi::call(const std::string& method, const std::string& path, std::string body,
                                    const std::string& etag) {
    if (std::chrono::steady_clock::now() < limited_until_) {
        throw HostTrouble{limit_};
    }
    http_client::Request request = request_to_host(access_, method, url_ + path);
    request.headers = {authorization_, "Accept: application/json", "Content-Type: application/json",
                       "User-Agent: fasttrunk", "X-GitHub-Api-Version: 2022-11-28"};
    if (!etag.empty()) {
        request.headers.push_back("If-None-Match: " + etag);
    }
    request.body = std::move(body);
    http_client::Response response = client_.send(request);
    for (int tries = 1;
         method == "GET" && response.status >= 500 && response.header("retry-after").empty() && tries < read_tries_max;
         ++tries) {
        std::this_thread::sleep_for(first_retry_pause * tries);
        response = client_.send(request);
    }
    if (!response.error && (response.status / 100 == 2 || (response.status == 304 && !etag.empty()))) {
        limits_in_a_row_ = 0;
        return response;
    }
    const Error error = trouble_in(response,
                                   fmt::format("the upstream's API, asked to {} {},", method,
                                               path.empty() ? "the repository" : cut(path, '?').first),
                                   access_);
    if (const auto pause = response.status >= 500 ? response.delay_in("retry-after", 1s) : rate_limit_in(response)) {
        // A host that names no time and goes on refusing is left alone for twice as long each time.
        const bool names_time =
            !response.header("retry-after").empty() || response.header("x-ratelimit-remaining") == "0";
        limited_until_ = std::chrono::steady_clock::now() +
                         std::min<std::chrono::milliseconds>(
                             *pause * (1U << (names_time ? 0 : std::min(limits_in_a_row_++, limit_doublings_max))), 1h);
        limit_ = error;
    }
    throw HostTrouble{error};
}

RestApi::Page RestApi::get_page(const std::string& path) {
    const auto last = last_pages_.find(path);
    const http_client::Response response = call("GET", path, {}, last != last_pages_.end() ? last->second.etag : "");
    if (response.status == 304) {
        return last->second;
    }
    Page page{json_in(response, path), response.header("etag"),
              response.header("link").contains("rel=\"next\"") || !response.header("x-next-page").empty(),
              parse_number<std::size_t>(response.header("x-total-count")).value_or(0)};
    if (last_pages_.size() >= remembered_pages_max) {
        last_pages_.clear();
    }
    // A full page may have got a next one without changing itself.
    if (!page.etag.empty() && !page.has_next && page.body.size() < 100) {
        last_pages_[path] = page;
    } else {
        last_pages_.erase(path);
    }
    return page;
}

RestApi::Json RestApi::get_if_shown(const std::string& path) {
    try {
        return get(path);
    } catch (const HostTrouble& trouble) {
        if (trouble.error.kind != ErrorKind::forbidden) {
            throw;
        }
        return nullptr;
    }
}

/// Pages are asked for by number. A `Link` has the address that the host believes it has, and the token goes to no
/// other than the configured one.
RestApi::Json RestApi::list(const std::string& path, const char* member, std::size_t pages_max) {
    Json items = Json::array();
    for (std::size_t number = 1; number <= pages_max; ++number) {
        const Page page =
            get_page(fmt::format("{}{}{}&page={}", path, path.contains('?') ? '&' : '?', page_size_, number));
        const Json& more = member != nullptr ? page.body.at(member) : page.body;
        std::ranges::copy(more, std::back_inserter(items));
        if (more.empty() || (!page.has_next && items.size() >= page.total)) {
            break;
        }
    }
    return items;
}

RestApi::Json RestApi::send(const std::string& method, const std::string& path, const Json& body) {
    return json_in(call(method, path, body.dump(-1, ' ', false, Json::error_handler_t::replace), {}), path);
}

std::string text_at(const nlohmann::json& object, const char* pointer) {
    const nlohmann::json::json_pointer place(pointer);
    return object.contains(place) && object[place].is_string() ? object[place].get<std::string>() : "";
}

nlohmann::json newest_first(nlohmann::json items) {
    std::ranges::sort(items.get_ref<nlohmann::json::array_t&>(), std::greater{},
                      [](const nlohmann::json& item) { return item.at("id").get<std::uint64_t>(); });
    return items;
}

std::string quote_comment(const std::string& path, const nlohmann::json& line, const std::string& text) {
    return path.empty()
               ? "\n\n" + text
               : fmt::format("\n\n{}{}: {}", path, line.is_number() && line != 0 ? ':' + line.dump() : "", text);
}

}  // namespace ft
