#pragma once

#include <atomic>
#include <list>

#include "gitd/host/catalog.hpp"
#include "gitd/release/settings.hpp"

namespace ft {

/// The name of a release's log among the evidence.
[[nodiscard]] std::string release_log_name(const Repository& repository, std::uint64_t release);

/// What the server's config holds or names, and no release command may have.
struct ServerSecrets {
    std::vector<fs::path> paths;
    std::vector<std::string> values;
    fs::path data_directory;
};

/// Runs the operator's release commands while it exists, on a thread for each repository that has one.
class Releaser {
public:
    /// `commands` outlive this.
    Releaser(Catalog& catalog, std::span<const ReleaseSettings> commands, ServerSecrets secrets);

    [[nodiscard]] bool is_busy() const { return working_ > 0; }

private:
    std::atomic<int> working_{0};
    ServerSecrets secrets_;
    std::list<Ticker> tickers_;
};

}  // namespace ft
