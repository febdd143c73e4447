#pragma once

#include <memory>

#include "gitd/host/repository.hpp"

namespace ft {

/// A held or waiting proposal, read back from the journal and measured, away from the writer. For one thread.
class StoredProposal {
public:
    /// Null if the proposal is not stored, as once it has been decided, or can no longer be measured.
    [[nodiscard]] static std::unique_ptr<StoredProposal> load(Repository& repository, ProposalId id);

    /// As `load`, for one that has been returned within the last week.
    [[nodiscard]] static std::unique_ptr<StoredProposal> load_returned(Repository& repository, ProposalId id);
    StoredProposal(Repository& repository, Ledger ledger, Submission submission);

    [[nodiscard]] const Submission& submission() const { return push_.submission; }
    [[nodiscard]] const Proposal& proposal() const { return push_.proposal.value(); }
    [[nodiscard]] const Objects& objects() const { return objects_; }

private:
    [[nodiscard]] static std::unique_ptr<StoredProposal> measured(Repository& repository,
                                                                  std::optional<Submission> submission);

    Ledger ledger_;
    PreparedPush push_;
    PushObjects objects_;
};

}  // namespace ft
