#include "bench/drive/nats.hpp"

#include <cstdlib>
#include <span>

#include <fmt/core.h>
#include <unistd.h>

#include "bench/drive/http.hpp"
#include "bench/drive/ports.hpp"
#include "ft/error.hpp"
#include "ft/text.hpp"

namespace ft::bench {
namespace {

std::string nats_urls(std::span<const std::uint16_t> ports) {
    std::string urls;
    for (const std::uint16_t port : ports) {
        urls += fmt::format("{}nats://127.0.0.1:{}", urls.empty() ? "" : ",", port);
    }
    return urls;
}

}  // namespace

fs::path find_nats_server() {
    const char* path = std::getenv("PATH");
    const std::string directories = fmt::format("{}:/usr/sbin", path != nullptr ? path : "");
    for (const std::string_view directory : split(directories, ':')) {
        const fs::path program = fs::path(directory) / "nats-server";
        if (!directory.empty() && ::access(program.c_str(), X_OK) == 0) {
            return program;
        }
    }
    throw Fault(
        "there is no nats-server on PATH or in /usr/sbin; install the package nats-server, or name one with "
        "--nats-server");
}

NatsServers::NatsServers(const fs::path& program, const fs::path& home) {
    const std::vector<std::uint16_t> ports = free_ports(2 * count);
    const auto clients = std::span(ports).first(count);
    const auto routes = std::span(ports).last(count);
    urls_ = nats_urls(clients);
    for (std::size_t at = 0; at < count; ++at) {
        const std::string name = fmt::format("nats-{}", at + 1);
        const std::vector<std::string> arguments{"--server_name=" + name,
                                                 "--addr=127.0.0.1",
                                                 fmt::format("--port={}", clients[at]),
                                                 "--jetstream",
                                                 "--store_dir=" + (home / name).string(),
                                                 "--cluster_name=bench",
                                                 "--cluster=" + nats_urls(routes.subspan(at, 1)),
                                                 "--routes=" + nats_urls(routes)};
        Daemon& server = servers_.try_emplace(name, program, arguments, home / name / "nats.log").first->second;
        server.start([&] { return Connection::attempt(clients[at]).has_value(); });
    }
}

void NatsServers::kill(const std::string& name) {
    const auto found = servers_.find(name);
    if (found == servers_.end()) {
        throw Fault(fmt::format("no NATS server is named {}", name));
    }
    found->second.kill();
}

}  // namespace ft::bench
