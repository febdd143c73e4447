#pragma once

#include "gitd/upstream/upstream_link.hpp"

namespace ft {

/// Takes one repository's pull request a step further: it follows the open one, has main brought back, and opens the
/// next. docs/operate/pull-requests.md has the rules. For one thread at a time.
class PullRequests {
public:
    /// `seen` may be out of date.
    void update(const UpstreamLink& link, const Listing& seen);

private:
    /// How often a merged pull request has not been found on main.
    unsigned misses_ = 0;
};

}  // namespace ft
