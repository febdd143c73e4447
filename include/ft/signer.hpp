#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "ft/clock.hpp"

namespace ft {

using PublicKey = std::array<unsigned char, 32>;
using Signature = std::array<unsigned char, 64>;

/// An Ed25519 key.
class Signer {
public:
    virtual ~Signer() = default;
    [[nodiscard]] virtual const PublicKey& public_key() const = 0;
    [[nodiscard]] virtual Signature sign(std::string_view message) const = 0;
};

/// The keys that sign landings. Safe to call from any thread.
class Signers {
public:
    virtual ~Signers() = default;
    /// The key that is published as valid at `time`.
    [[nodiscard]] virtual std::shared_ptr<const Signer> at(Time time) const = 0;
};

}  // namespace ft
