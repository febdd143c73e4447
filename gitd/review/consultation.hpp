#pragma once

#include <memory>

#include "ft/proposal.hpp"

namespace ft {

class Repository;

/// Has the models asked about a proposal on a thread of its own, and gives the writer what comes of that. If the
/// server stops first, the writer asks again when it is back.
void consult_models(std::shared_ptr<Repository> repository, ProposalId id);

}  // namespace ft
