#include "gitd/client/agents/reserved_port.hpp"

#include <random>

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "ft/error.hpp"

namespace ft::client {
namespace {

// Below the ports that Linux picks for outgoing connections, one of which could take it before the agent listens.
constexpr std::uint16_t first_port = 20'000;
constexpr std::uint16_t last_port = 29'999;
constexpr int port_tries_max = 1'000;

Descriptor bound_to(const auto& address, int family) {
    Descriptor made(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const bool is_bound = made && ::bind(made.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
    return is_bound ? std::move(made) : Descriptor{};
}

}  // namespace

ReservedPort::ReservedPort() {
    std::random_device random;
    for (int tries = 0; tries < port_tries_max; ++tries) {
        number_ = std::uniform_int_distribution(first_port, last_port)(random);
        // An abstract socket is a name that the whole machine shares, and that ends with its holder.
        sockaddr_un name{.sun_family = AF_UNIX};
        fmt::format_to(&name.sun_path[1], "fasttrunk-port-{}", number_);
        claim_ = bound_to(name, AF_UNIX);
        const sockaddr_in loopback{AF_INET, htons(number_), {htonl(INADDR_LOOPBACK)}};
        if (claim_ && bound_to(loopback, AF_INET)) {
            return;
        }
    }
    throw Fault(fmt::format("no port from {} to {} is free for an agent", first_port, last_port));
}

}  // namespace ft::client
