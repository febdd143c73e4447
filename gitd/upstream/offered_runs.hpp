#pragma once

#include "gitd/upstream/upstream_link.hpp"

namespace ft {

/// Shows the upstream what one repository's external checks are to test, each run on a branch of its own, and takes
/// their results from its commit statuses. For one thread at a time.
class OfferedRuns {
public:
    /// `seen` may be null. It has the branches that an earlier process has left behind.
    void update(const UpstreamLink& link, const Listing* seen);

    /// Whether a run waits for its result.
    [[nodiscard]] bool is_waiting() const { return is_waiting_; }

private:
    Listing pushed_;
    bool is_waiting_ = false;
};

}  // namespace ft
