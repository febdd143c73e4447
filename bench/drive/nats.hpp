#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "bench/drive/daemon.hpp"

namespace ft::bench {

/// `nats-server` on `PATH`, or else where Debian puts it. Throws `Fault` if it is in neither place.
[[nodiscard]] fs::path find_nats_server();

/// Real NATS servers on loopback that form one JetStream cluster, with their usual settings.
class NatsServers {
public:
    static constexpr std::size_t count = 3;

    /// Keeps their data and logs below `home`. They may still be electing when this returns.
    NatsServers(const fs::path& program, const fs::path& home);

    /// The value for `gitd serve --nats`.
    [[nodiscard]] const std::string& urls() const { return urls_; }

    /// SIGKILL for the one with that `server_name`.
    void kill(const std::string& name);

private:
    std::map<std::string, Daemon> servers_;
    std::string urls_;
};

}  // namespace ft::bench
