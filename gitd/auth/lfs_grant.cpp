#include "gitd/auth/lfs_grant.hpp"

#include "ft/codec.hpp"
#include "ft/text.hpp"
#include "notes/signature.hpp"

namespace ft {
namespace {

/// The same key signs landings, so the first line says what this signature is for.
std::string signed_text(std::string_view payload) {
    return "firetrident-lfs-grant v1\n" + std::string(payload);
}

}  // namespace

std::string sign_lfs_grant(const LfsGrant& grant, const SigningKeys& keys, Time now) {
    const std::string payload = to_base64(codec::encode(grant), Base64::url_unpadded);
    return payload + '.' + to_base64(bytes_of(keys.at(now)->sign(signed_text(payload))), Base64::url_unpadded);
}

Result<Caller> holder_of_lfs_grant(std::string_view text, const SigningKeys& keys, const Accounts& accounts, Time now) {
    const auto [payload, encoded] = cut(text, '.');
    const std::string signature = from_base64(encoded, Base64::url_unpadded).value_or("");
    const std::string message = signed_text(payload);
    const bool is_signed = std::ranges::any_of(keys.published(), [&](const PublishedKey& published) {
        return published.valid_at(unix_seconds(now)) && signature_holds(published.key, message, signature);
    });
    const LfsGrant grant =
        is_signed ? codec::decode<LfsGrant>(from_base64(payload, Base64::url_unpadded).value()) : LfsGrant{};
    if (grant.expires <= now) {
        return fail(ErrorKind::unauthenticated, "this grant for Git LFS has expired, or is not this server's",
                    "run the command again");
    }
    auto caller = accounts.by_ssh_key(grant.ssh_key);
    if (caller) {
        caller->reach =
            reaches(caller->reach, grant.repository) ? std::vector{grant.repository} : std::vector<std::string>{};
        caller->pusher.role = grant.may_upload ? caller->pusher.role : Role::viewer;
    }
    return caller;
}

}  // namespace ft
