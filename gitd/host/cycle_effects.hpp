#pragma once

#include <memory>
#include <vector>

#include "ft/check.hpp"
#include "ft/outcome.hpp"
#include "ft/upstream.hpp"

namespace ft {

class Repository;
using RepositoryPtr = std::shared_ptr<Repository>;

/// Carries out what a durable cycle asks of the world outside its repository. Each call holds up the next cycle,
/// so it only starts the work. The result goes back through the command that is named here.
class CycleEffects {
public:
    virtual ~CycleEffects() = default;

    /// Each run that is started and not cancelled is answered by `report_run_result`.
    virtual void dispatch_runs(const RepositoryPtr& repository, std::vector<RunOrder> start,
                               const std::vector<RunId>& cancel) = 0;
    /// How many runs can be made at once.
    [[nodiscard]] virtual std::size_t runners() = 0;
    /// The proposal is stored. Answered by `report_models_answer`.
    virtual void consult_models(const RepositoryPtr& repository, ProposalId id) = 0;
    /// Answered by `report_upstream_result`, with the same `term`.
    virtual void contact_upstream(const RepositoryPtr& repository, UpstreamOperation operation, std::uint64_t term) = 0;
    /// Branches or tags have been pushed to a repository with an upstream. Nothing answers this.
    virtual void mirror_refs(const RepositoryPtr& repository) = 0;
};

}  // namespace ft
