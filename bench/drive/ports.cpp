#include "bench/drive/ports.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include "gitd/os/files.hpp"

namespace ft::bench {

std::vector<std::uint16_t> free_ports(std::size_t count) {
    std::vector<Descriptor> probes;
    std::vector<std::uint16_t> ports;
    while (ports.size() < count) {
        const Descriptor& probe = probes.emplace_back(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
        sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof(address);
        auto* general = reinterpret_cast<sockaddr*>(&address);
        if (!probe || ::bind(probe.get(), general, size) != 0 || ::getsockname(probe.get(), general, &size) != 0) {
            throw_system_fault("looking for a free port");
        }
        ports.push_back(ntohs(address.sin_port));
    }
    return ports;
}

}  // namespace ft::bench
