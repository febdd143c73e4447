#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "gitd/os/files.hpp"

namespace ft::bench {

struct Request {
    std::string_view method;
    std::string_view target;
    std::string_view token;
    std::string_view content_type;
    std::string_view body;
};

struct Response {
    int status = 0;
    std::string body;
};

/// One keep-alive HTTP/1.1 connection to a port on loopback, with one request in flight at a time.
class Connection {
public:
    explicit Connection(std::uint16_t port);
    /// None if nothing takes the connection.
    [[nodiscard]] static std::optional<Connection> attempt(std::uint16_t port);

    [[nodiscard]] std::uint16_t port() const { return port_; }
    [[nodiscard]] int descriptor() const { return socket_.get(); }
    /// Whether the server has closed the connection.
    [[nodiscard]] bool lost() const { return lost_; }

    void send(const Request& request);

    /// Takes what has arrived, without waiting, and gives the response once it is whole.
    [[nodiscard]] std::optional<Response> receive();

    /// Sends and waits. Throws `Fault` if no response comes.
    [[nodiscard]] Response exchange(const Request& request);

private:
    Descriptor socket_;
    std::uint16_t port_;
    std::string received_;
    bool lost_ = false;
};

}  // namespace ft::bench
