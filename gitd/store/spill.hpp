#pragma once

#include <optional>

#include "gitd/store/pack_file.hpp"

namespace ft {

/// An object directory in memory, for what a failing disk would not take and git still has to serve.
class Spill {
public:
    /// Removes what a killed server left of an earlier spill for `repository`.
    explicit Spill(fs::path repository);

    /// Makes `pack` all that it holds, and returns the directory.
    [[nodiscard]] fs::path hold(const PackBuilder& pack);
    void clear() { directory_.reset(); }

private:
    fs::path repository_;
    std::optional<ScratchDirectory> directory_;
};

}  // namespace ft
