#pragma once

#include <semaphore>

#include <nlohmann/json.hpp>

#include "ft/error.hpp"
#include "gitd/auth/access.hpp"
#include "gitd/auth/provider_settings.hpp"
#include "hooks/http_client/client.hpp"

namespace ft {

/// Signing in by OpenID Connect's code flow, with PKCE. The browser keeps a secret *ticket*, from which the state, the
/// nonce and the verifier are derived, so any node can finish what another has begun. Safe to call from any thread.
class Provider {
public:
    Provider(ProviderSettings settings, const std::string& public_url, const Clock& clock)
        : settings_(std::move(settings)), return_url_(public_url + "/-/sign-in"), clock_(&clock) {}

    [[nodiscard]] const std::string& label() const { return settings_.label; }
    [[nodiscard]] const std::string& return_url() const { return return_url_; }

    struct Start {
        std::string url;  ///< Where the browser goes.
        std::string ticket;
    };
    [[nodiscard]] Result<Start> start() const;
    /// `code` and `state` are what the browser has come back with.
    [[nodiscard]] Result<VouchedPerson> finish(const std::string& ticket, const std::string& code,
                                               const std::string& state) const;

private:
    using Json = nlohmann::json;

    [[nodiscard]] Result<Json> ask(std::string_view what, http_client::Request request) const;
    [[nodiscard]] Result<Json> discover() const;
    [[nodiscard]] Result<Json> redeem(const Json& endpoints, const std::string& ticket, const std::string& code) const;
    [[nodiscard]] Result<Json> with_user_info(Json claims, const Json& endpoints, const Json& tokens) const;
    [[nodiscard]] VouchedPerson person_in(const Json& claims) const;

    static constexpr std::ptrdiff_t calls_running_max = 8;

    ProviderSettings settings_;
    std::string return_url_;
    const Clock* clock_;
    /// Anyone can begin a sign-in, and each call parks one of the API's threads.
    mutable std::counting_semaphore<calls_running_max> free_calls_{calls_running_max};
};

/// Whether `url` is HTTPS, or HTTP to this machine.
[[nodiscard]] bool is_safe_for_secrets(const std::string& url);

}  // namespace ft
