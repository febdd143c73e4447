#pragma once

#include "gitd/upstream/upstream_client.hpp"

namespace ft {

/// Makes the fetch or push that a writer has asked for in `term`, and tells it what came of that. It parks the thread.
/// Returns the refs that the upstream has, after a fetch for trunk that has worked.
std::optional<std::vector<NamedId>> carry_out(const UpstreamClient& client, const RepositoryPtr& repository,
                                              const UpstreamOperation& operation, std::uint64_t term);

}  // namespace ft
