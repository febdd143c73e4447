#pragma once

#include "gitd/http/message.hpp"

namespace ft {

/// What a node of a cluster needs before it can answer a request.
enum class Need {
    nothing,
    token,        ///< As `attempt` if it does not know the token, which may be newer than its disk.
    attempt,      ///< It tries to catch up, and answers even if it cannot.
    read,         ///< It must have caught up, unless it may serve stale reads.
    leader_read,  ///< The same, and the leader knows best.
    kept_file,    ///< The same, but only if it does not have the file itself.
    write,        ///< It must have caught up.
    leader_write,
    push,  ///< A write for the leader, which is refused in git's own report.
};

[[nodiscard]] Need need_of(const HttpRequest& request);

/// Whether a node that has not caught up must refuse at once.
[[nodiscard]] bool is_stopped_by(const Lag& lag, Need need);

}  // namespace ft
