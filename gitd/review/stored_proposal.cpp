#include "gitd/review/stored_proposal.hpp"

#include "lanes/ledger/returned_work.hpp"

namespace ft {

StoredProposal::StoredProposal(Repository& repository, Ledger ledger, Submission submission)
    : ledger_(std::move(ledger)), push_(std::move(submission)), objects_(push_, repository.store(), ledger_) {}

std::unique_ptr<StoredProposal> StoredProposal::load(Repository& repository, ProposalId id) {
    return measured(repository, repository.ledger().get<Submission>(Table::submissions, key_of(id)));
}

std::unique_ptr<StoredProposal> StoredProposal::load_returned(Repository& repository, ProposalId id) {
    return measured(repository, returned_submission(repository.ledger(), id));
}

std::unique_ptr<StoredProposal> StoredProposal::measured(Repository& repository, std::optional<Submission> submission) {
    auto ledger = repository.ledger_of(submission ? submission->branch : "");
    if (!submission || !ledger) {
        return nullptr;
    }
    auto stored = std::make_unique<StoredProposal>(repository, std::move(*ledger), std::move(*submission));
    const bool is_measured =
        remeasure(stored->push_, stored->ledger_, stored->objects_, repository.limits()).has_value();
    return is_measured ? std::move(stored) : nullptr;
}

}  // namespace ft
