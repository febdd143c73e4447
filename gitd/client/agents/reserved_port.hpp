#pragma once

#include <cstdint>

#include "gitd/os/files.hpp"

namespace ft::client {

/// A TCP port that was free when this was made, and that no other agent on the machine is given while this lives.
class ReservedPort {
public:
    ReservedPort();

    [[nodiscard]] std::uint16_t number() const { return number_; }

private:
    std::uint16_t number_ = 0;
    Descriptor claim_;
};

}  // namespace ft::client
