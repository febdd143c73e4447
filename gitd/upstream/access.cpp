#include "gitd/upstream/access.hpp"

#include "ft/text.hpp"
#include "hooks/events/webhook.hpp"
#include "hooks/scan/pattern.hpp"
#include "notes/git/hash.hpp"

namespace ft {
namespace {

constexpr std::size_t url_bytes_max = 1024;

/// `https://host/team` must not stand for `https://host/team-2`, nor `https://host` for `https://host.example`.
bool covers(std::string_view start, std::string_view url) {
    const std::string_view rest = url.substr(std::min(start.size(), url.size()));
    return url.starts_with(start) && (rest.empty() || rest == ".git" || rest.starts_with('/') || start.ends_with('/') ||
                                      (start.ends_with(':') && !start.contains('/') && start.contains('@')));
}

}  // namespace

Result<void> check_upstream_url(std::string_view url) {
    static const Pattern with_password(R"(^https?://[^/]*@|^\w+://[^/:]*:[^/]*@)");
    static const Pattern sound(
        R"(^((https?://|git://|ssh://([\w.-]+@)?)(\w[\w.-]*|\[[0-9a-fA-F:]+\])(:\d{1,5})?/|[\w.-]+@\w[\w.-]*:)[\w./~+@%-]+$)");
    static const Pattern climbing(R"((?i)[/:]\.\.(/|$)|%(2e|2f|5c|25|[01]))");
    if (with_password.found_in(url)) {
        return fail(ErrorKind::invalid, "the address holds a user or a password, which would be stored and shown",
                    "leave that out, and put the token under [[upstream]] in the server's config");
    }
    if (url.size() > url_bytes_max || !sound.found_in(url) || climbing.found_in(url)) {
        return fail(ErrorKind::invalid, "that is not the address of a repository on another host",
                    "write it as https://HOST/PATH, ssh://USER@HOST/PATH, USER@HOST:PATH or git://HOST/PATH; bring in "
                    "a local one with git push --mirror");
    }
    return {};
}

bool is_plain_web_address(const std::string& url) {
    return (url.starts_with("http://") || url.starts_with("https://")) && check_upstream_url(url + "/path").has_value();
}

UpstreamAccess access_for(std::string_view url, std::span<const UpstreamAccess> known, const fs::path& keys) {
    UpstreamAccess best;
    for (const UpstreamAccess& access : known) {
        if (covers(access.url, url) && access.url.size() > best.url.size()) {
            best = access;
        }
    }
    best.key_file = best.key_file.empty() ? fs::absolute(keys / "upstream").string() : best.key_file;
    best.known_hosts = best.known_hosts.empty() ? fs::absolute(keys / "known_hosts").string() : best.known_hosts;
    return best;
}

bool is_from_upstream(std::string_view proof, std::string_view body, std::string_view secret) {
    // Comparing digests takes the same time however much of a guess is right.
    const std::string given = sha256(proof);
    return !secret.empty() &&
           (given == sha256(secret) || given == sha256("sha256=" + to_hex(hmac_sha256(secret, body))));
}

}  // namespace ft
