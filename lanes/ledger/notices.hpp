#pragma once

#include <string>
#include <vector>

#include "lanes/ledger/ledger.hpp"

namespace ft {

/// Tells someone what has become of their work while no push of theirs was waiting.
struct Notice {
    enum class Kind { rejected, returned, reverted, commented };
    static constexpr std::array<std::string_view, 4> kind_names{"rejected", "returned", "reverted", "commented"};

    Kind kind = Kind::returned;
    ProposalId proposal = ProposalId::none;
    std::string by;  ///< Empty if no person or agent has caused it.
    std::string text;
    Time time;
    std::uint64_t id = 0;  ///< Counts from 1 in each repository.

    static auto fields(auto& self) {
        return std::tie(self.kind, self.proposal, self.by, self.text, self.time, self.id);
    }
};

/// Each agent's token has its own notices, since agents may share a user. A person has those of all their tokens.
void notify(Ledger& ledger, const Pusher& to, Notice notice);
/// The oldest that `reader` has not been told of.
[[nodiscard]] std::vector<Notice> unread_notices(const Ledger& ledger, const Pusher& reader);
void mark_notices_read(Ledger& ledger, const Pusher& reader, std::uint64_t up_to, Time now);

}  // namespace ft
