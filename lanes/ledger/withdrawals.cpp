#include "lanes/ledger/withdrawals.hpp"

namespace ft {
namespace {

// A node resends within seconds of losing its leader, but a large pack then takes its time.
constexpr std::chrono::days withdrawal_lifetime{1};

struct WithdrawalRow {
    ProposalId proposal = ProposalId::none;
    std::uint64_t event = 0;

    static auto fields(auto& self) { return std::tie(self.proposal, self.event); }
};

}  // namespace

void remember_withdrawal(Ledger& ledger, const Outcome& outcome) {
    ledger.put(Table::withdrawals, outcome.head.raw(), WithdrawalRow{outcome.proposal, ledger.head.events},
               outcome.time + withdrawal_lifetime);
}

std::optional<Outcome> withdrawn_meanwhile(const Ledger& ledger, const Submission& submission) {
    if (!submission.first_sent_after) {
        return std::nullopt;
    }
    const auto row = ledger.get<WithdrawalRow>(Table::withdrawals, submission.head.raw());
    return row && row->event > *submission.first_sent_after ? ledger.outcome(row->proposal) : std::nullopt;
}

}  // namespace ft
