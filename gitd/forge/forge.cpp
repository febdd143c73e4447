#include "gitd/forge/forge.hpp"

#include <fmt/format.h>

#include "ft/text.hpp"
#include "gitd/forge/rest_api.hpp"
#include "hooks/http_client/percent.hpp"

namespace ft {
namespace {

/// Each host has its own version at the end of its API's address. Throws unless that API has the repository.
std::unique_ptr<Forge> connect_at(const std::string& api_url, const ForgeAccess& access) {
    std::string path = WebAddress(access.git_url).path;
    // A host that is served below a path has that before the repository's, too.
    const std::string api_path = WebAddress(api_url).path;
    if (const std::string below = api_path.substr(0, api_path.rfind("api/")); path.starts_with(below)) {
        path.erase(0, below.size());
    }
    const bool is_gitea = api_url.ends_with("/api/v1");
    const bool is_gitlab = api_url.ends_with("/api/v4");
    auto api = std::make_unique<RestApi>(
        access, is_gitlab ? api_url + "/projects/" + percent_encoded(path) : api_url + "/repos/" + path,
        fmt::format("Authorization: {} {}", is_gitea ? "token" : "Bearer", access.token),
        is_gitea ? "limit=50" : "per_page=100");
    const std::string owner = text_at(api->get(""), "/owner/login");
    return is_gitlab  ? gitlab_forge(std::move(api))
           : is_gitea ? gitea_forge(std::move(api))
                      : github_forge(std::move(api), owner);
}

std::vector<std::string> api_addresses(const ForgeAccess& access) {
    const std::string origin = WebAddress(access.git_url).origin;
    if (!access.api_url.empty()) {
        return {access.api_url};
    }
    if (origin == "https://github.com" || origin == "https://ssh.github.com") {
        return {"https://api.github.com"};
    }
    if (origin == "https://gitlab.com") {
        return {origin + "/api/v4"};
    }
    return {origin + "/api/v1", origin + "/api/v4", origin + "/api/v3"};
}

}  // namespace

std::unique_ptr<Forge> connect_to_forge(const ForgeAccess& access) {
    if (access.token.empty()) {
        throw HostTrouble{{ErrorKind::forbidden, "the server has no token for the upstream's API",
                           "the operator gives it one, under [[upstream]] in its config; an SSH key is not enough"}};
    }
    std::optional<Error> refusal;
    for (const std::string& address : api_addresses(access)) {
        try {
            return connect_at(address, access);
        } catch (const HostTrouble& trouble) {
            if (trouble.error.kind == ErrorKind::busy) {
                throw;
            }
            // An API that a host does not have is not found. Any other answer is from the one that it has.
            refusal = !refusal || trouble.error.message.contains(" answered 401") ||
                              trouble.error.message.contains(" answered 403")
                          ? trouble.error
                          : *refusal;
        }
    }
    refusal->hint += "; if the API is not on the same host, at /api/v1, /api/v3 or /api/v4, give its api-url there too";
    throw HostTrouble{std::move(*refusal)};
}

}  // namespace ft
