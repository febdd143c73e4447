#include "gitd/http/socket.hpp"

#include <thread>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>

#include "gitd/os/log.hpp"

namespace ft {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Tcp = asio::ip::tcp;
// Naming the executor spares each operation a type-erased copy of it.
using TcpSocket = asio::basic_stream_socket<Tcp, asio::io_context::executor_type>;

auto completing(Socket::Done done) {
    return [done = std::move(done)](const error_code& error, std::size_t count) { done(error ? 0 : count); };
}

class AsioSocket final : public Socket {
public:
    AsioSocket(TcpSocket socket, std::optional<asio::ssl::context>& tls) : socket_(std::move(socket)) {
        if (tls) {
            tls_.emplace(socket_, *tls);
        }
    }

    void read_some(std::span<char> buffer, Done done) override {
        if (!tls_) {
            socket_.async_read_some(asio::buffer(buffer.data(), buffer.size()), completing(std::move(done)));
        } else if (std::exchange(has_begun_handshake_, true)) {
            tls_->async_read_some(asio::buffer(buffer.data(), buffer.size()), completing(std::move(done)));
        } else {
            // The client speaks first, so the first read is also the handshake.
            tls_->async_handshake(asio::ssl::stream_base::server,
                                  [this, buffer, done = std::move(done)](const error_code& error) {
                                      error ? done(0) : read_some(buffer, done);
                                  });
        }
    }

    void write_all(std::string_view bytes, Done done) override {
        if (tls_) {
            asio::async_write(*tls_, asio::buffer(bytes), completing(std::move(done)));
        } else {
            asio::async_write(socket_, asio::buffer(bytes), completing(std::move(done)));
        }
    }

    void watch_for_end(std::function<void()> done) override {
        auto on_readable = [descriptor = socket_.native_handle(), is_tls = tls_.has_value(),
                            done = std::move(done)](const error_code& error) {
            pollfd state{descriptor, POLLRDHUP, 0};
            // TLS says goodbye with a record of its own, which can come a moment before the connection ends.
            if (!error && (is_tls || poll(&state, 1, 0) > 0)) {
                done();
            }
        };
        socket_.async_wait(TcpSocket::wait_read, std::move(on_readable));
    }

    void finish_writing() override { std::ignore = socket_.shutdown(Tcp::socket::shutdown_send, ignored_); }
    void close() override { std::ignore = socket_.close(ignored_); }

private:
    TcpSocket socket_;
    std::optional<asio::ssl::stream<TcpSocket&>> tls_;
    bool has_begun_handshake_ = false;
    error_code ignored_;
};

asio::ssl::context load_tls(const TlsFiles& files) {
    asio::ssl::context context(asio::ssl::context::tls_server);
    SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
    // Without a callback, OpenSSL would ask for a passphrase on the terminal.
    context.set_password_callback([](std::size_t /*size*/, auto /*purpose*/) { return std::string{}; });
    error_code error;
    if (context.use_certificate_chain_file(files.certificate.string(), error)) {
        throw Fault(fmt::format("--tls-cert {} is not a readable PEM certificate: {}", files.certificate.string(),
                                error.message()));
    }
    if (context.use_private_key_file(files.key.string(), asio::ssl::context::pem, error) ||
        SSL_CTX_check_private_key(context.native_handle()) != 1) {
        throw Fault(fmt::format("--tls-key {} is not the certificate's key in PEM, readable and without a passphrase",
                                files.key.string()));
    }
    return context;
}

}  // namespace

struct Listener::Parts {
    void accept() {
        accepting = true;
        acceptor.async_accept(io, [this](const error_code& error, TcpSocket socket) {
            // Retrying at once would spin while descriptors are used up, so the next tick tries again.
            accepting = false;
            if (!error) {
                error_code ignored;
                std::ignore = socket.set_option(Tcp::no_delay(true), ignored);
                accepted(std::make_unique<AsioSocket>(std::move(socket), tls));
            }
            if (acceptor.is_open() && (!error || error == asio::error::connection_aborted)) {
                accept();
            }
        });
    }

    void wait_for_tick() {
        timer.expires_after(std::chrono::seconds(1));
        timer.async_wait([this](const error_code& /*error*/) {
            wait_for_tick();
            if (!accepting && acceptor.is_open()) {
                accept();
            }
            tick();
        });
    }

    void run() {
        pthread_setname_np(pthread_self(), "http");
        while (!io.stopped()) {
            guarded("a connection failed", {}, [&] { io.run(); });
        }
    }

    std::optional<asio::ssl::context> tls;
    asio::io_context io{1};
    Tcp::acceptor acceptor{io};
    Tcp::endpoint bound;
    asio::steady_timer timer{io};
    std::function<void(std::unique_ptr<Socket>)> accepted;
    std::function<void()> tick;
    bool accepting = false;
    std::thread thread;
};

Listener::Listener(const Address& address, const std::optional<TlsFiles>& tls, const Descriptor& kept)
    : parts_(std::make_unique<Parts>()) {
    if (tls) {
        parts_->tls = load_tls(*tls);
    }
    try {
        const Tcp::endpoint endpoint = Tcp::resolver(parts_->io)
                                           .resolve(address.host, std::to_string(address.port), Tcp::resolver::passive)
                                           ->endpoint();
        parts_->acceptor = kept
                               ? Tcp::acceptor(parts_->io, endpoint.protocol(), ::fcntl(kept.get(), F_DUPFD_CLOEXEC, 0))
                               : Tcp::acceptor(parts_->io, endpoint);
        parts_->bound = parts_->acceptor.local_endpoint();
    } catch (const boost::system::system_error& failure) {
        throw Fault(fmt::format("cannot listen on {}: {}; choose another address with --http HOST:PORT", address.str(),
                                failure.code().message()));
    }
}

Listener::~Listener() {
    stop();
}

Address Listener::address() const {
    return {parts_->bound.address().to_string(), parts_->bound.port()};
}

Descriptor Listener::keep() const {
    return Descriptor(::fcntl(parts_->acceptor.native_handle(), F_DUPFD_CLOEXEC, 0));
}

bool Listener::on_loopback() const {
    return parts_->bound.address().is_loopback();
}

void Listener::start(std::function<void(std::unique_ptr<Socket>)> accepted, std::function<void()> tick) {
    parts_->accepted = std::move(accepted);
    parts_->tick = std::move(tick);
    parts_->accept();
    parts_->wait_for_tick();
    parts_->thread = std::thread([parts = parts_.get()] { parts->run(); });
}

void Listener::post(Task task) {
    asio::post(parts_->io, std::move(task));
}

void Listener::stop_accepting() {
    post([parts = parts_.get()] { parts->acceptor.close(); });
}

void Listener::stop() {
    parts_->io.stop();
    if (parts_->thread.joinable()) {
        parts_->thread.join();
    }
}

}  // namespace ft
