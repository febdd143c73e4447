#pragma once

#include <string>

#include <nlohmann/json.hpp>

#include "ft/clock.hpp"
#include "ft/error.hpp"

namespace ft {

/// What an ID token must say to answer one sign-in.
struct ExpectedClaims {
    std::string issuer;
    std::string audience;
    std::string nonce;
    Time now;
};

/// The claims of `token`, if one of the key set `keys` has signed it and it is as expected.
[[nodiscard]] Result<nlohmann::json> read_id_token(const std::string& token, const nlohmann::json& keys,
                                                   const ExpectedClaims& expected);

/// Empty unless `object` is an object with a text of that name.
[[nodiscard]] std::string text_member(const nlohmann::json& object, const std::string& name);
/// Gives null for anything but a JSON object of a modest depth.
[[nodiscard]] nlohmann::json parse_object(std::string_view text);

}  // namespace ft
