#pragma once

#include <chrono>
#include <map>
#include <string>

#include <nlohmann/json.hpp>

#include "gitd/forge/host_http.hpp"

namespace ft {

/// The calls below one repository in a host's REST API. A failure throws `HostTrouble`.
class RestApi {
public:
    using Json = nlohmann::json;

    /// `page_size` is the query that asks for the longest pages.
    RestApi(ForgeAccess access, std::string repository_url, std::string authorization, std::string page_size)
        : access_(std::move(access)),
          url_(std::move(repository_url)),
          authorization_(std::move(authorization)),
          page_size_(std::move(page_size)) {}

    [[nodiscard]] Json get(const std::string& path) { return get_page(path).body; }
    /// As `get`, but null where the host does not have the thing, or does not show it to this token.
    [[nodiscard]] Json get_if_shown(const std::string& path);
    /// The items of up to `pages_max` pages. With `member`, a page is an object that has them there.
    [[nodiscard]] Json list(const std::string& path, const char* member = nullptr, std::size_t pages_max = 20);
    Json send(const std::string& method, const std::string& path, const Json& body);

private:
    struct Page {
        Json body;
        std::string etag;
        bool has_next = false;
        std::size_t total = 0;
    };

    [[nodiscard]] Page get_page(const std::string& path);
    [[nodiscard]] http_client::Response call(const std::string& method, const std::string& path, std::string body,
                                             const std::string& etag);

    ForgeAccess access_;
    std::string url_;
    std::string authorization_;
    std::string page_size_;
    http_client::Client client_;
    /// GitHub does not count an answer that says "unchanged" against the rate.
    std::map<std::string, Page> last_pages_;
    std::chrono::steady_clock::time_point limited_until_;
    unsigned limits_in_a_row_ = 0;
    Error limit_;
};

/// The member at a JSON pointer such as `/user/login`. Empty if it is absent or no text.
[[nodiscard]] std::string text_at(const nlohmann::json& object, const char* pointer);

/// Sorts a list by its items' `id`, the highest first.
[[nodiscard]] nlohmann::json newest_first(nlohmann::json items);

/// A comment on a line, as a part of a review's text.
[[nodiscard]] std::string quote_comment(const std::string& path, const nlohmann::json& line, const std::string& text);

[[nodiscard]] std::unique_ptr<Forge> github_forge(std::unique_ptr<RestApi> api, std::string owner);
[[nodiscard]] std::unique_ptr<Forge> gitea_forge(std::unique_ptr<RestApi> api);
[[nodiscard]] std::unique_ptr<Forge> gitlab_forge(std::unique_ptr<RestApi> api);

}  // namespace ft
