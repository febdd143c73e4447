#include "gitd/ssh/listening_socket.hpp"

#include <array>
#include <memory>
#include <system_error>

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "ft/error.hpp"

namespace ft {
namespace {

[[noreturn]] void throw_cannot_listen(const Address& address, std::string_view cause) {
    throw Fault(
        fmt::format("cannot listen on {}: {}; choose another address with --ssh HOST:PORT", address.str(), cause));
}

void switch_on(int socket, int level, int option) {
    const int on = 1;
    ::setsockopt(socket, level, option, &on, sizeof on);
}

Descriptor listen_on(const Address& address) {
    const addrinfo wanted{.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int code = ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &wanted, &found)) {
        throw_cannot_listen(address, ::gai_strerror(code));
    }
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned(found, ::freeaddrinfo);
    Descriptor socket(::socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (socket) {
        // A restart must not have to wait for the last run's connections to time out.
        switch_on(socket.get(), SOL_SOCKET, SO_REUSEADDR);
    }
    if (!socket || ::bind(socket.get(), found->ai_addr, found->ai_addrlen) != 0 ||
        ::listen(socket.get(), SOMAXCONN) != 0) {
        throw_cannot_listen(address, std::system_category().message(errno));
    }
    return socket;
}

Address address_of(const Descriptor& socket) {
    sockaddr_storage storage{};
    auto* bound = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = sizeof storage;
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    if (::getsockname(socket.get(), bound, &size) != 0 ||
        ::getnameinfo(bound, size, host.data(), host.size(), port.data(), port.size(),
                      NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
        throw_system_fault("reading the SSH socket's address");
    }
    return {host.data(), parse_number<std::uint16_t>(port.data()).value_or(0)};
}

}  // namespace

ListeningSocket::ListeningSocket(const Address& address) : socket_(listen_on(address)), address_(address_of(socket_)) {}

std::optional<int> ListeningSocket::accept() {
    const int client = socket_ ? ::accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC) : -1;
    if (client < 0) {
        return std::nullopt;
    }
    switch_on(client, IPPROTO_TCP, TCP_NODELAY);
    return client;
}

}  // namespace ft
