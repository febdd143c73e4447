#include "gitd/auth/provider.hpp"

#include <fmt/format.h>

#include "ft/text.hpp"
#include "gitd/auth/credentials.hpp"
#include "gitd/auth/id_token.hpp"
#include "gitd/os/on_exit.hpp"
#include "hooks/http_client/percent.hpp"
#include "notes/git/hash.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

using Fields = std::vector<std::pair<std::string_view, std::string>>;

constexpr std::size_t ticket_bytes = 32;
constexpr std::size_t quoted_bytes_max = 200;
constexpr std::chrono::seconds call_timeout{15};

std::string digest_of(std::string_view text) {
    return to_base64(sha256(text), Base64::url_unpadded);
}

std::string derived(std::string_view purpose, const std::string& ticket) {
    return digest_of(fmt::format("{} {}", purpose, ticket));
}

std::string form_of(const Fields& fields) {
    std::string form;
    for (const auto& [name, value] : fields) {
        form += fmt::format("{}{}={}", form.empty() ? "" : "&", name, percent_encoded(value));
    }
    return form;
}

/// A claim that is one text stands for a list of one.
std::vector<std::string> texts_in(const nlohmann::json& claim) {
    std::vector<std::string> texts;
    for (const nlohmann::json& item : claim) {
        if (item.is_string()) {
            texts.push_back(item.get<std::string>());
        }
    }
    return texts;
}

}  // namespace

bool is_safe_for_secrets(const std::string& url) {
    const auto parts = http_client::parse_url(url);
    return parts && !parts->has_credentials &&
           (parts->scheme == "https" ||
            (parts->scheme == "http" &&
             (parts->host == "127.0.0.1" || parts->host == "::1" || parts->host == "localhost")));
}

Result<Provider::Json> Provider::ask(std::string_view what, http_client::Request request) const {
    if (!is_safe_for_secrets(request.url)) {
        return fail(ErrorKind::unsupported, fmt::format("the provider gives no HTTPS address for its {}", what),
                    "the operator corrects the provider's settings");
    }
    request.headers.emplace_back("Accept: application/json");
    request.total_timeout = call_timeout;
    request.response_bytes_max = mebibyte;
    if (!settings_.ca_file.empty()) {
        request.connection.ca_file = settings_.ca_file;
    }
    if (request.url.starts_with("http:")) {
        request.connection.proxy = "";
    }
    if (!free_calls_.try_acquire()) {
        return fail(ErrorKind::busy, "too many people are signing in at once", "try again in a moment");
    }
    const OnExit release([this] { free_calls_.release(); });
    const http_client::Response response = http_client::Client().send(std::move(request));
    if (response.error) {
        return fail(ErrorKind::busy,
                    fmt::format("the provider's {} cannot be reached: {}", what, response.error->message),
                    "try again, or sign in with a token");
    }
    Json object = parse_object(response.body);
    if (response.status != 200 || object.is_null()) {
        const std::string words = text_member(object, "error") + ' ' + text_member(object, "error_description");
        return fail(response.status >= 500 ? ErrorKind::busy : ErrorKind::forbidden,
                    fmt::format("the provider's {} answered {}: {}", what, response.status,
                                trim(words).empty() ? "nothing that can be read"
                                                    : clip(printable(trim(words)), quoted_bytes_max)),
                    "sign in again; if this repeats, the operator checks [oidc] in the server's config");
    }
    return object;
}

Result<Provider::Json> Provider::discover() const {
    const std::string base = settings_.issuer.substr(0, settings_.issuer.find_last_not_of('/') + 1);
    auto endpoints = ask("description", {.url = base + "/.well-known/openid-configuration"});
    if (!endpoints) {
        return endpoints;
    }
    // People leave out the slash at the end of an issuer, or add one.
    if (const std::string issuer = text_member(*endpoints, "issuer"); issuer != base && issuer != base + '/') {
        return fail(ErrorKind::forbidden,
                    fmt::format("the provider names another issuer, \"{}\"", clip(printable(issuer), quoted_bytes_max)),
                    "the operator corrects oidc.issuer");
    }
    return endpoints;
}

Result<Provider::Start> Provider::start() const {
    auto endpoints = discover();
    if (!endpoints) {
        return pass_on(endpoints);
    }
    const std::string page = text_member(*endpoints, "authorization_endpoint");
    if (!is_safe_for_secrets(page)) {
        return fail(ErrorKind::unsupported, "the provider gives no HTTPS address for its sign-in page",
                    "the operator corrects the provider's settings");
    }
    const std::string ticket = to_base64(random_bytes(ticket_bytes), Base64::url_unpadded);
    const Fields query{{"response_type", "code"},
                       {"client_id", settings_.client_id},
                       {"redirect_uri", return_url_},
                       {"scope", std::string(trim(fmt::format("openid {}", fmt::join(settings_.scopes, " "))))},
                       {"state", derived("state", ticket)},
                       {"nonce", derived("nonce", ticket)},
                       {"code_challenge", digest_of(derived("verifier", ticket))},
                       {"code_challenge_method", "S256"}};
    return Start{page + (page.contains('?') ? '&' : '?') + form_of(query), ticket};
}

Result<Provider::Json> Provider::redeem(const Json& endpoints, const std::string& ticket,
                                        const std::string& code) const {
    Fields form{{"grant_type", "authorization_code"},
                {"code", code},
                {"redirect_uri", return_url_},
                {"code_verifier", derived("verifier", ticket)}};
    std::vector<std::string> headers{"Content-Type: application/x-www-form-urlencoded"};
    const auto methods =
        texts_in(endpoints.value("token_endpoint_auth_methods_supported", Json("client_secret_basic")));
    if (settings_.client_secret.empty()) {
        form.emplace_back("client_id", settings_.client_id);
    } else if (std::ranges::count(methods, "client_secret_basic") > 0) {
        headers.push_back("Authorization: Basic " + to_base64(percent_encoded(settings_.client_id) + ':' +
                                                              percent_encoded(settings_.client_secret)));
    } else {
        form.insert(form.end(), {{"client_id", settings_.client_id}, {"client_secret", settings_.client_secret}});
    }
    return ask("token endpoint", {.method = "POST",
                                  .url = text_member(endpoints, "token_endpoint"),
                                  .headers = std::move(headers),
                                  .body = form_of(form)});
}

/// Some providers keep the name and the groups out of the ID token.
Result<Provider::Json> Provider::with_user_info(Json claims, const Json& endpoints, const Json& tokens) const {
    const std::string url = text_member(endpoints, "userinfo_endpoint");
    if (url.empty() || (claims.contains(settings_.name_claim) && claims.contains(settings_.groups_claim))) {
        return claims;
    }
    auto info =
        ask("user info",
            {.url = url, .headers = {"Authorization: Bearer " + printable(text_member(tokens, "access_token"))}});
    if (!info) {
        return info;
    }
    if (text_member(*info, "sub") != text_member(claims, "sub")) {
        return fail(ErrorKind::forbidden, "the provider's user info is about someone else", "sign in again");
    }
    info->update(claims);
    return info;
}

VouchedPerson Provider::person_in(const Json& claims) const {
    VouchedPerson person{text_member(claims, "iss") + '#' + text_member(claims, "sub"),
                         std::string(cut(text_member(claims, settings_.name_claim), '@').first),
                         texts_in(claims.value(settings_.groups_claim, Json()))};
    // The roles come in rising order.
    for (const auto& [role, groups] : settings_.groups) {
        if (std::ranges::find_first_of(person.groups, groups) != person.groups.end()) {
            person.role = role;
        }
    }
    return person;
}

Result<VouchedPerson> Provider::finish(const std::string& ticket, const std::string& code,
                                       const std::string& state) const {
    if (ticket.size() < ticket_bytes || state != derived("state", ticket)) {
        return fail(ErrorKind::forbidden, "the state is not that of a sign-in which this browser began",
                    "sign in again");
    }
    auto endpoints = discover();
    const auto tokens = endpoints ? redeem(*endpoints, ticket, code) : endpoints;
    auto keys = tokens ? ask("keys", {.url = text_member(*endpoints, "jwks_uri")}) : tokens;
    if (!keys) {
        return pass_on(keys);
    }
    auto claims = read_id_token(
        text_member(*tokens, "id_token"), keys->value("keys", Json()),
        {text_member(*endpoints, "issuer"), settings_.client_id, derived("nonce", ticket), clock_->now()});
    claims = claims ? with_user_info(std::move(*claims), *endpoints, *tokens) : std::move(claims);
    return claims ? Result<VouchedPerson>(person_in(*claims)) : pass_on(claims);
}

}  // namespace ft
