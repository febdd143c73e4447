#include "gitd/auth/id_token.hpp"

#include <memory>
#include <span>

#include <cjose/cjose.h>

#include "notes/json.hpp"

namespace ft {
namespace {

using nlohmann::json;

// How far the provider's clock may be from the server's.
constexpr std::int64_t leeway_seconds = 60;
constexpr std::size_t depth_max = 32;

std::unexpected<Error> refused(const std::string& why, std::string hint = "sign in again") {
    return fail(ErrorKind::forbidden, "the provider's token " + why, std::move(hint));
}

/// The type of key for `algorithm`. Empty for `none` and for those with a shared secret, as which a public key could
/// pose.
std::string_view key_type_for(std::string_view algorithm) {
    return algorithm.starts_with("RS") || algorithm.starts_with("PS") ? "RSA" : algorithm.starts_with("ES") ? "EC" : "";
}

/// Null unless a signature holds.
json signed_claims(const std::string& token, const json& keys) {
    const std::unique_ptr<cjose_jws_t, decltype(&cjose_jws_release)> jws(
        cjose_jws_import(token.data(), token.size(), nullptr), cjose_jws_release);
    const char* algorithm =
        jws ? cjose_header_get(cjose_jws_get_protected(jws.get()), CJOSE_HDR_ALG, nullptr) : nullptr;
    const std::string_view type = key_type_for(algorithm != nullptr ? algorithm : "");
    for (const json& key : keys) {
        if (type.empty() || text_member(key, "kty") != type || text_member(key, "use") == "enc") {
            continue;
        }
        const std::string text = key.dump();
        const std::unique_ptr<cjose_jwk_t, decltype(&cjose_jwk_release)> jwk(
            cjose_jwk_import(text.data(), text.size(), nullptr), cjose_jwk_release);
        std::uint8_t* payload = nullptr;
        std::size_t size = 0;
        if (jwk && cjose_jws_verify(jws.get(), jwk.get(), nullptr) &&
            cjose_jws_get_plaintext(jws.get(), &payload, &size, nullptr)) {
            const std::span bytes(payload, size);
            return parse_object(std::string(bytes.begin(), bytes.end()));
        }
    }
    return {};
}

bool is_for(const json& claims, const std::string& client) {
    const json audience = claims.value("aud", json());
    const bool is_named = audience.is_array() ? std::ranges::count(audience, json(client)) > 0 : audience == client;
    // A token for several must say to which it was given.
    return is_named && (claims.contains("azp") ? claims["azp"] == client : audience.size() == 1);
}

}  // namespace

std::string text_member(const json& object, const std::string& name) {
    const auto found = object.find(name);
    return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

json parse_object(std::string_view text) {
    json parsed = json_nests_deeper_than(text, depth_max) ? json() : json::parse(text, nullptr, false);
    return parsed.is_object() ? std::move(parsed) : json();
}

Result<json> read_id_token(const std::string& token, const json& keys, const ExpectedClaims& expected) {
    json claims = signed_claims(token, keys);
    if (claims.is_null()) {
        return refused("is not signed with any of its published keys", "have the provider sign with an RSA or EC key");
    }
    if (text_member(claims, "iss") != expected.issuer) {
        return refused("names another issuer", "the operator corrects oidc.issuer");
    }
    if (!is_for(claims, expected.audience)) {
        return refused("is for another audience", "the operator corrects oidc.client-id");
    }
    if (text_member(claims, "nonce") != expected.nonce) {
        return refused("has the nonce of another sign-in");
    }
    const std::int64_t now = unix_seconds(expected.now);
    if (const json end = claims.value("exp", json()); !end.is_number() || end <= now - leeway_seconds) {
        return refused("has expired", "sign in again; if this repeats, compare the two machines' clocks");
    }
    if (const json start = claims.value("nbf", json(0)); !start.is_number() || start > now + leeway_seconds) {
        return refused("is not valid yet", "compare the two machines' clocks");
    }
    if (text_member(claims, "sub").empty()) {
        return refused("names no subject");
    }
    return claims;
}

}  // namespace ft
