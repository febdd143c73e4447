#pragma once

#include "gitd/os/address.hpp"
#include "gitd/os/files.hpp"

namespace ft {

/// The socket on which SSH connections arrive. Nothing here blocks.
class ListeningSocket {
public:
    /// Binds. Throws `Fault` if it cannot.
    explicit ListeningSocket(const Address& address);

    /// With the port that was picked.
    [[nodiscard]] const Address& address() const { return address_; }
    [[nodiscard]] int descriptor() const { return socket_.get(); }

    /// A new connection's descriptor, for the caller to close. None if there is no connection or no descriptor left.
    [[nodiscard]] std::optional<int> accept();
    void close() { socket_.close(); }

private:
    Descriptor socket_;
    Address address_;
};

}  // namespace ft
