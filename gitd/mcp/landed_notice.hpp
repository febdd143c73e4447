#pragma once

#include "gitd/mcp/tool_call.hpp"

namespace ft {

/// `responder`, but a result that it sends also tells, as `landed`, what has landed on the caller's reads since it was
/// last told. A read whose changes are shown whole is renewed.
[[nodiscard]] Responder with_landed_notice(Responder responder, RepositoryPtr repository, Pusher pusher,
                                           std::string branch);

}  // namespace ft
