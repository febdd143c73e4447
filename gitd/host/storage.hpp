#pragma once

#include <atomic>

#include "gitd/auth/accounts.hpp"
#include "gitd/auth/signing_keys.hpp"
#include "gitd/os/file_cache.hpp"
#include "gitd/os/system_clock.hpp"
#include "gitd/store/data_directory.hpp"
#include "gitd/store/object_cache.hpp"

namespace ft {

/// One open data directory, apart from its repositories. Each part is safe to use from any thread.
struct Storage {
    Storage(DataDirectory data, const Limits& bounds) : directory(std::move(data)), limits(bounds) {}

    const DataDirectory directory;
    const Limits limits;
    const SystemClock clock;
    Database database{directory.state(), clock, limits};
    ObjectCache cache{48 * mebibyte};
    Accounts accounts{database, clock};
    SigningKeys keys{directory.keys(), database, clock};
    /// The logs and kept files of runs and releases.
    const FileCache evidence{directory.evidence(), limits.evidence_bytes_max};
    /// Set once, when the server begins to stop. Long work looks at it and gives up.
    std::atomic<bool> is_stopping{false};
};

}  // namespace ft
