#include "gitd/app_helper/app.hpp"

#include <array>
#include <cstring>
#include <thread>

#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gitd/os/files.hpp"
#include "hooks/checks/app_protocol.hpp"

namespace ft::app_helper {
namespace {

using namespace std::chrono_literals;

// An app that has not listened after this long is more likely on another port than still building.
constexpr auto start_patience = 120s;

template <typename Address>
bool takes_connections(int family, const Address& address) {
    const Descriptor socket(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    return socket.get() >= 0 &&
           ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

/// None if the app does not listen.
std::optional<int> apps_address_family() {
    const in_port_t port = htons(app_protocol::port);
    if (takes_connections(AF_INET, sockaddr_in{AF_INET, port, {htonl(INADDR_LOOPBACK)}})) {
        return AF_INET;
    }
    return takes_connections(AF_INET6, sockaddr_in6{AF_INET6, port, 0, in6addr_loopback}) ? std::optional(AF_INET6)
                                                                                          : std::nullopt;
}

bool send_to_server(const Descriptor& socket) {
    char byte = '.';
    iovec data{&byte, 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    const msghdr message{
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    const int number = socket.get();
    std::memcpy(CMSG_DATA(header), &number, sizeof number);
    return ::sendmsg(app_protocol::channel, &message, MSG_NOSIGNAL) == 1;
}

}  // namespace

Result<void> start_app(const std::string& script) {
    ::fcntl(app_protocol::channel, F_SETFD, FD_CLOEXEC);
    std::string shell = "sh";
    std::string option = "-c";
    std::string command = fmt::format("PORT={} exec sh {}", app_protocol::port, script);
    const std::array<char*, 4> arguments{shell.data(), option.data(), command.data(), nullptr};
    pid_t app = 0;
    if (::posix_spawnp(&app, "sh", nullptr, nullptr, arguments.data(), environ) != 0) {
        return fail(ErrorKind::internal, "sh could not be started");
    }
    for (const auto end = std::chrono::steady_clock::now() + start_patience; !apps_address_family();
         std::this_thread::sleep_for(20ms)) {
        // A command that ends well may have left the app in the background.
        if (int status = 0; ::waitpid(app, &status, WNOHANG) == app && status != 0) {
            return fail(ErrorKind::invalid,
                        fmt::format("the app ended with exit code {} before it listened on $PORT",
                                    WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status)));
        }
        if (std::chrono::steady_clock::now() > end) {
            return fail(ErrorKind::invalid,
                        fmt::format("the app did not listen on $PORT within {} s", start_patience.count()));
        }
    }
    return {};
}

Result<void> relay_connections() {
    char byte = '.';
    for (bool is_wanted = ::write(app_protocol::channel, &byte, 1) == 1;
         is_wanted && ::read(app_protocol::channel, &byte, 1) == 1;) {
        const auto family = apps_address_family();
        if (!family) {
            return fail(ErrorKind::invalid, "the app no longer listens on $PORT");
        }
        is_wanted = send_to_server(Descriptor(::socket(*family, SOCK_STREAM, 0)));
    }
    return {};
}

}  // namespace ft::app_helper
