#include "gitd/previews/previews.hpp"

#include <fmt/core.h>

#include "gitd/auth/credentials.hpp"
#include "gitd/http/bodies.hpp"
#include "gitd/http/url.hpp"
#include "gitd/os/system_clock.hpp"
#include "gitd/previews/proxy.hpp"

namespace ft {
namespace {

constexpr std::string_view entrance = "/.fasttrunk/open";
constexpr std::string_view name_prefix = "preview-";
constexpr std::uint64_t preview_body_bytes_max = 16 * mebibyte;
// When all places are taken, a preview that has not been used for this long gives way.
constexpr std::chrono::seconds gives_way_after{60};

std::string_view without_port(std::string_view host) {
    return cut(host, ':').first;
}

}  // namespace

Previews::Previews(std::string address, const Limits& limits, Dispatcher& checks)
    : address_(std::move(address)),
      host_suffix_(without_port(cut(address_, '*').second)),
      limits_(&limits),
      checks_(&checks) {}

Result<std::string> Previews::open(const RepositoryPtr& repository, RunOrder order, const Caller& caller) {
    if (address_.empty()) {
        return fail(ErrorKind::conflict, "this server has no host names for previews",
                    R"(have the operator set preview-url = "https://*.DOMAIN" in its config)");
    }
    // A preview waits for its sandbox as it ends, which must not happen under the lock.
    PreviewPtr replaced;
    const std::scoped_lock lock(mutex_);
    auto found = std::ranges::find_if(
        by_name_, [&](const auto& entry) { return entry.second->is_of(*repository, order.run.tree); });
    if (found != by_name_.end() && found->second->ending()) {
        replaced = by_name_.extract(std::exchange(found, by_name_.end())).mapped();
    }
    if (found == by_name_.end() && by_name_.size() >= limits_->previews_running_max) {
        const auto last_use = [](const auto& entry) {
            return entry.second->ending() ? Time{} : entry.second->last_used();
        };
        const auto oldest = std::ranges::min_element(by_name_, {}, last_use);
        if (last_use(*oldest) > repository->now() - gives_way_after) {
            return fail(ErrorKind::busy, "all the server's previews are in use (previews_running_max)",
                        "try again in a minute");
        }
        replaced = by_name_.extract(oldest).mapped();
    }
    if (found == by_name_.end()) {
        found = by_name_
                    .emplace(std::string(name_prefix) + to_hex(random_bytes(12)),
                             std::make_shared<Preview>(repository, std::move(order), *checks_))
                    .first;
    }
    const auto [scheme, rest] = cut(address_, '*');
    return fmt::format("{}{}{}{}?ticket={}", scheme, found->first, rest, entrance, found->second->issue_ticket(caller));
}

void Previews::stop_idle() {
    const Time idle_since = SystemClock().now() - std::chrono::seconds(limits_->preview_idle_seconds_max);
    std::vector<PreviewPtr> stopped;
    const std::scoped_lock lock(mutex_);
    std::erase_if(by_name_, [&](const auto& entry) {
        return entry.second->last_used() <= idle_since && stopped.emplace_back(entry.second);
    });
}

std::optional<std::string> Previews::name_in(const HttpRequest& request) const {
    const std::string_view host = without_port(request.header("host"));
    if (!equal_ignoring_case(host.substr(0, name_prefix.size()), name_prefix) || address_.empty()) {
        return std::nullopt;
    }
    std::string name = ascii_lower(host);
    name.erase(name.find_last_not_of('.') + 1);
    return name.ends_with(host_suffix_) ? std::optional(name.substr(0, name.size() - host_suffix_.size()))
                                        : std::nullopt;
}

Previews::PreviewPtr Previews::find(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    const auto found = by_name_.find(name);
    return found != by_name_.end() ? found->second : nullptr;
}

void Previews::admit(Preview& preview, const HttpRequest& request, HttpReply& reply) const {
    const auto secret = preview.redeem(parse_query(request.query)["ticket"]);
    const std::string cookie =
        secret ? fmt::format("Set-Cookie: {}={}; Path=/; HttpOnly; SameSite=Lax{}\r\n", visitor_cookie, *secret,
                             address_.starts_with("https:") ? "; Secure" : "")
               : "";
    send_plain_page(reply, 303, {}, cookie + "Location: /\r\n");
}

std::unique_ptr<Input> Previews::serve(const HttpRequest& request, const std::shared_ptr<HttpReply>& reply) {
    const std::string name = name_in(request).value();
    const PreviewPtr preview = find(name);
    const auto is_visitors = [&](const std::string& secret) { return preview->admits(secret); };
    if (!preview) {
        send_plain_page(*reply, 410, "This preview has stopped. Open it again from FastTrunk, or with git ft preview.");
    } else if (request.path == entrance) {
        admit(*preview, request, *reply);
    } else if (std::ranges::none_of(visitor_secrets_in(request), is_visitors)) {
        send_plain_page(*reply, 403,
                        "A preview's link admits one browser, within ten minutes. Get your own from FastTrunk, or with "
                        "git ft preview.");
    } else {
        const auto done = [this, name, request, reply](std::string body) {
            pool_.post_for(name, [this, name, request, reply, body = std::move(body)]() mutable {
                if (const PreviewPtr living = find(name)) {
                    pass_to_app(*living, request, std::move(body), *reply,
                                [&] { return !find(name) || living->ending(); });
                }
            });
        };
        return whole_body(preview_body_bytes_max, done,
                          [reply](const Error& error) { send_plain_page(*reply, 413, error.message); });
    }
    return nullptr;
}

}  // namespace ft
