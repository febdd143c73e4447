#pragma once

#include <memory>

#include "gitd/host/catalog.hpp"
#include "gitd/wire/stream.hpp"

namespace ft {

/// Git's receive-pack, after the advertisement: takes one push from the returned input and reports on `output`.
/// It knows where the push ends, and so needs no end of input. A node that does not lead passes the push on, and one
/// with a `lag` refuses it. `first_sent_after` is as in `Submission`.
[[nodiscard]] std::unique_ptr<Input> receive_pack(RepositoryPtr repository, Pusher pusher,
                                                  std::shared_ptr<Output> output, std::optional<Lag> lag,
                                                  std::optional<std::uint64_t> first_sent_after = {});

}  // namespace ft
