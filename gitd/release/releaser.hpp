#pragma once

#include <list>

#include "gitd/host/catalog.hpp"

namespace ft {

/// The name of a release's log among the evidence.
[[nodiscard]] std::string release_log_name(const Repository& repository, std::uint64_t release);

/// Runs the operator's release commands while it exists, on a thread for each repository that has one.
class Releaser {
public:
    explicit Releaser(Catalog& catalog);

private:
    std::list<Ticker> tickers_;
};

}  // namespace ft
