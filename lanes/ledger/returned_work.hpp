#pragma once

#include <optional>
#include <vector>

#include "lanes/ledger/ledger.hpp"

namespace ft {

/// The commits of a returned proposal are kept for a week, apart from the repository, for its own user and for admins.

inline constexpr std::string_view returned_refs_prefix = "refs/returned/";

struct ReturnedWork {
    ProposalId proposal = ProposalId::none;
    Oid head;
    std::string user;

    [[nodiscard]] bool is_shown_to(const Pusher& reader) const {
        return reader.role >= Role::admin || reader.user == user;
    }

    static auto fields(auto& self) { return std::tie(self.proposal, self.head, self.user); }
};

/// `whole` has all the objects that the repository lacks.
void keep_returned_work(Ledger& ledger, ProposalId id, const Submission& whole, Time now);

/// The newest that `reader` may see.
[[nodiscard]] std::vector<ReturnedWork> list_returned_work(const Ledger& ledger, const Pusher& reader);
/// Each gives none unless `reader` may see it.
[[nodiscard]] std::optional<ReturnedWork> find_returned_work(const Ledger& ledger, ProposalId id, const Pusher& reader);
[[nodiscard]] std::optional<ReturnedWork> find_returned_work(const Ledger& ledger, const Oid& head,
                                                             const Pusher& reader);

[[nodiscard]] std::optional<Submission> returned_submission(const Ledger& ledger, ProposalId id);

}  // namespace ft
