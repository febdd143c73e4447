#pragma once

#include "gitd/review/stored_proposal.hpp"
#include "hooks/review/brief.hpp"

namespace ft {

/// What `later` changes that its revision `earlier` did not. What only a newer base has brought is left out.
[[nodiscard]] Brief changes_since(const StoredProposal& earlier, const StoredProposal& later, Repository& repository,
                                  std::size_t bytes_max);

}  // namespace ft
