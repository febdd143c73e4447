#pragma once

#include <vector>

#include "gitd/host/repository.hpp"
#include "hooks/review/budgets.hpp"
#include "hooks/review/model.hpp"
#include "hooks/review/sentence.hpp"

namespace ft {

/// Asks the configured models about proposals, within the budgets. Safe to call from any thread.
class ModelReviewer {
public:
    /// `pool` waits for the models.
    ModelReviewer(std::vector<Model> models, Storage& storage, Pool& pool)
        : models_(std::move(models)),
          pool_(&pool),
          spending_(storage.database, "b"),
          budgets_(spending_, spending_, storage.clock, storage.limits) {}

    /// Returns at once, and gives the writer the answer when it comes. If the server stops first, the writer asks again
    /// when it is back.
    void review(RepositoryPtr repository, ProposalId id);
    /// Waits for the models.
    [[nodiscard]] Criterion judge(Criterion sentence, const RequestDiff& diff, const std::function<bool()>& abandon) {
        return judge_sentence(std::move(sentence), diff, models_, budgets_, abandon);
    }

private:
    [[nodiscard]] std::optional<ModelsAnswer> answer_for(Repository& repository, ProposalId id);
    void account_for(const ModelsAnswer& answer, Repository& repository, ProposalId id);

    const std::vector<Model> models_;
    Pool* pool_;
    Scope spending_;
    Budgets budgets_;
};

}  // namespace ft
