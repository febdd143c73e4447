// How the server gets the address and a short-lived token for Git LFS from an upstream that it knows by SSH.

#include <array>
#include <memory>

#include <fmt/format.h>
#include <libssh/libssh.h>

#include "ft/text.hpp"
#include "gitd/upstream/lfs_client.hpp"
#include "notes/excerpt.hpp"

namespace ft {
namespace {

constexpr std::size_t printed_bytes_max = 64 * kibibyte;
constexpr unsigned ssh_port = 22;

using Session = std::unique_ptr<ssh_session_struct, decltype(&ssh_free)>;

struct SshAddress {
    explicit SshAddress(std::string_view url) {
        const bool has_scheme = url.starts_with("ssh://");
        const auto [authority, rest] = has_scheme ? cut(url.substr(6), '/') : cut(url, ':');
        const auto at = authority.find('@');
        user = at == std::string_view::npos ? "git" : authority.substr(0, at);
        const std::string_view place = authority.substr(at + 1);
        const bool is_bracketed = place.starts_with('[');
        host = is_bracketed ? cut(place.substr(1), ']').first : cut(place, ':').first;
        port =
            parse_number<unsigned>(cut(is_bracketed ? cut(place, ']').second : place, ':').second).value_or(ssh_port);
        path = (has_scheme ? "/" : "") + std::string(rest);
    }

    std::string user;
    std::string host;
    unsigned port = ssh_port;
    std::string path;  ///< `check_upstream_url` lets nothing into it that a shell would read.
};

/// Only the configured key and known hosts count, and none of the operator's own settings.
Result<void> sign_in(const Session& session, const SshAddress& address, const UpstreamAccess& access,
                     long timeout_seconds) {
    const bool reads_config = false;
    ssh_options_set(session.get(), SSH_OPTIONS_PROCESS_CONFIG, &reads_config);
    ssh_options_set(session.get(), SSH_OPTIONS_HOST, address.host.c_str());
    ssh_options_set(session.get(), SSH_OPTIONS_PORT, &address.port);
    ssh_options_set(session.get(), SSH_OPTIONS_USER, address.user.c_str());
    ssh_options_set(session.get(), SSH_OPTIONS_KNOWNHOSTS, access.known_hosts.c_str());
    ssh_options_set(session.get(), SSH_OPTIONS_GLOBAL_KNOWNHOSTS, access.known_hosts.c_str());
    ssh_options_set(session.get(), SSH_OPTIONS_TIMEOUT, &timeout_seconds);
    if (ssh_connect(session.get()) != SSH_OK) {
        return fail(ErrorKind::busy, fmt::format("the upstream cannot be reached: {}", ssh_get_error(session.get())),
                    "try again when it is back");
    }
    if (ssh_session_is_known_server(session.get()) != SSH_KNOWN_HOSTS_OK) {
        return fail(ErrorKind::busy, "the upstream's SSH host key is unknown or has changed",
                    "the operator checks keys/known_hosts");
    }
    ssh_key read = nullptr;
    ssh_pki_import_privkey_file(access.key_file.c_str(), "", nullptr, nullptr, &read);
    const std::unique_ptr<ssh_key_struct, decltype(&ssh_key_free)> key(read, ssh_key_free);
    if (!key || ssh_userauth_publickey(session.get(), nullptr, key.get()) != SSH_AUTH_SUCCESS) {
        return fail(ErrorKind::busy, "the upstream refuses the server's SSH key", "the operator checks keys/upstream");
    }
    return {};
}

std::string read_stream(ssh_channel channel, bool is_errors, long timeout_seconds) {
    std::string text;
    std::array<char, 4096> block{};
    for (int count = 1; count > 0 && text.size() < printed_bytes_max;) {
        count = ssh_channel_read_timeout(channel, block.data(), block.size(), is_errors ? 1 : 0,
                                         static_cast<int>(timeout_seconds * 1000));
        text.append(block.data(), static_cast<std::size_t>(std::max(count, 0)));
    }
    return text;
}

}  // namespace

Result<std::string> authenticate_over_ssh(const std::string& url, const UpstreamAccess& access,
                                          std::string_view operation, std::uint64_t silence_seconds_max) {
    const SshAddress address(url);
    const auto timeout_seconds = static_cast<long>(silence_seconds_max);
    const Session session(ssh_new(), ssh_free);
    if (auto signed_in = sign_in(session, address, access, timeout_seconds); !signed_in) {
        return pass_on(signed_in);
    }
    // The session owns its channel.
    ssh_channel channel = ssh_channel_new(session.get());
    const std::string command = fmt::format("git-lfs-authenticate {} {}", address.path, operation);
    if (channel == nullptr || ssh_channel_open_session(channel) != SSH_OK ||
        ssh_channel_request_exec(channel, command.c_str()) != SSH_OK) {
        return fail(ErrorKind::busy, fmt::format("the upstream cannot be reached: {}", ssh_get_error(session.get())),
                    "try again when it is back");
    }
    std::string printed = read_stream(channel, false, timeout_seconds);
    if (!trim(printed).empty()) {
        return printed;
    }
    const std::string complaint = read_stream(channel, true, 1);
    return fail(complaint.empty() ? ErrorKind::busy : ErrorKind::forbidden,
                "the upstream gives no access to Git LFS: " + printable(masked_excerpt(trim(complaint), 300)),
                "check that the repository has Git LFS turned on there");
}

}  // namespace ft
