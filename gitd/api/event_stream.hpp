#pragma once

#include "gitd/host/catalog.hpp"
#include "gitd/http/message.hpp"

namespace ft {

/// Sends the events after `after` as server-sent events, until the client, its access, the repository or the server
/// goes. It returns at once, and the stream holds no thread.
void stream_events(const RepositoryPtr& repository, const Caller& caller, std::uint64_t after,
                   const std::shared_ptr<HttpReply>& reply);

}  // namespace ft
