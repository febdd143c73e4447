#pragma once

#include <string>

#include "gitd/host/repository.hpp"

namespace ft {

/// Moves a ref back to where it was before the removal `id`, or with `as` makes that ref there. It blocks for the
/// writer.
[[nodiscard]] Result<RefUpdate> restore_ref(Repository& repository, std::uint64_t id, const std::string& as,
                                            const Pusher& by);

}  // namespace ft
