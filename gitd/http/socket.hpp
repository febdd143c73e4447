#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "ft/error.hpp"
#include "gitd/os/address.hpp"
#include "gitd/os/files.hpp"
#include "gitd/os/pool.hpp"

/// Sockets, with or without TLS, on Boost.Asio. This keeps Asio, which is slow to compile, in one file.
namespace ft {

/// A client's connection. It is used, and calls back, on its listener's thread alone. At most one read and one write
/// are under way at a time, and whoever started one keeps the socket and the buffer alive until it calls back.
class Socket {
public:
    /// Gets the number of bytes moved, which is zero if the connection has ended.
    using Done = std::function<void(std::size_t)>;

    virtual ~Socket() = default;
    virtual void read_some(std::span<char> buffer, Done done) = 0;
    virtual void write_all(std::string_view bytes, Done done) = 0;
    /// Calls `done` if the next thing that the client does is to close its side. It reads nothing.
    virtual void watch_for_end(std::function<void()> done) = 0;
    /// Tells the client that no more will come, while still reading.
    virtual void finish_writing() = 0;
    virtual void close() = 0;
};

struct TlsFiles {
    fs::path certificate;
    fs::path key;
};

/// Accepts connections, and runs the one thread on which they all wait.
class Listener {
public:
    /// Binds, or goes on with `kept` if that is open. Throws `Fault` if it cannot, or if the TLS files are unusable.
    Listener(const Address& address, const std::optional<TlsFiles>& tls, const Descriptor& kept = {});
    ~Listener();

    [[nodiscard]] Address address() const;
    [[nodiscard]] bool on_loopback() const;

    /// The listening socket, for a later listener. Until then, new connections wait in it and none is refused.
    [[nodiscard]] Descriptor keep() const;

    /// Starts the thread. On it, `accepted` gets each connection and `tick` is called every second.
    void start(std::function<void(std::unique_ptr<Socket>)> accepted, std::function<void()> tick);
    /// Runs `task` on the thread. Safe to call from any thread.
    void post(Task task);
    void stop_accepting();
    /// Ends the thread.
    void stop();

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace ft
