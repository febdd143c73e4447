#pragma once

#include <set>

#include "ft/outcome.hpp"
#include "gitd/client/clone.hpp"
#include "gitd/client/remote.hpp"

namespace ft::client {

/// What the server would have sent back, had git not already put the work in `head` on a newer trunk without asking:
/// edits that it folded into trunk's, files that it should not have merged, and `FT-Read` trailers that it carried past
/// a change. What the user has changed since is left out, as is all at or below the `checked` paths. So are the
/// trailers of the commits in `known_stale`, if `git ft sync` carried them, since the user has then been told twice.
[[nodiscard]] std::optional<Refusal> find_silent_merges(const Clone& clone, const Remote& remote, const Oid& head,
                                                        const Oid& trunk, const std::set<Oid>& known_stale,
                                                        const std::vector<Path>& checked);

}  // namespace ft::client
