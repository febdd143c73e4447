#include "lanes/ledger/ledger.hpp"

#include <algorithm>
#include <array>

namespace ft {
namespace {

// Long enough to look into a refusal after a weekend. What landed is remembered for good.
constexpr std::chrono::days returned_outcome_lifetime{7};
// About as many as a full cycle asks for.
constexpr std::size_t absent_keys_max = 4096;

/// Whether each branch has the table for itself. Every table is named, so two with one letter do not compile.
bool is_per_branch(Table table) {
    switch (table) {
        case Table::places:
        case Table::heights:
        case Table::receipts:
        case Table::amended:
        case Table::rebased:
        case Table::retry_states:
        case Table::past_landings:
        case Table::reverts:
        case Table::gate_searches:
        case Table::certification:
        case Table::certified_tests:
        case Table::upstream:
        case Table::removals:
        case Table::live_contests:
        case Table::withdrawals:
        case Table::backports:
        case Table::revisions:
            return true;
        case Table::head:
        case Table::outcomes:
        case Table::live:
        case Table::submissions:
        case Table::kept:
        case Table::haves:
        case Table::intents:
        case Table::live_intents:
        case Table::splits:
        case Table::events:
        case Table::rejections:
        case Table::violations:
        case Table::doubts:
        case Table::runs:
        case Table::passes:
        case Table::test_lists:
        case Table::requests:
        case Table::spending:
        case Table::contests:
        case Table::releases:
        case Table::branch_heads:
        case Table::branch_rows:
        case Table::removed_refs:
        case Table::mirrored_refs:
        case Table::offers:
        case Table::comments:
        case Table::notices:
        case Table::returned:
        case Table::failures:
        case Table::test_records:
        case Table::flake_intents:
        case Table::gate_doubts:
        case Table::webhooks:
        case Table::mcp_reads:
        case Table::unaccepted:
            break;
    }
    return false;
}

std::string prefix_of(const BranchHead& head) {
    return static_cast<char>(Table::branch_rows) + codec::sortable(head.branch_id);
}

std::string place_key(const BranchHead& head, const Oid& commit) {
    return codec::sortable(head.epoch).append(commit.raw());
}

std::string height_key(const BranchHead& head, std::uint64_t height) {
    return codec::sortable(head.epoch) + codec::sortable(height);
}

}  // namespace

Head Head::on(const BranchHead& other) const {
    Head seen = *this;
    seen.behind = other.is_trunk() ? nullptr : behind ? behind : std::make_shared<const BranchHead>(trunk());
    static_cast<BranchHead&>(seen) = other;
    return seen;
}

std::optional<Head> Ledger::load_head(const State& state, const std::string& branch) {
    // The branch is read first, so that the notes are no older than its tip.
    const auto own = Ledger(state, {}).get<BranchHead>(Table::branch_heads, branch);
    return own ? std::optional(load_head(state).on(*own)) : std::nullopt;
}

Head Ledger::load_head(const State& state) {
    return Ledger(state, {}).get_or_default<Head>(Table::head, {});
}

std::string Ledger::key_in(Table table, std::string_view key) const {
    std::string whole = !head.is_trunk() && is_per_branch(table) ? prefix_of(head) : "";
    whole.reserve(whole.size() + key.size() + 1);
    whole += static_cast<char>(table);
    whole += key;
    return whole;
}

std::optional<std::string> Ledger::get_bytes(std::string key) const {
    if (const auto drafted = positions_.find(key); drafted != positions_.end()) {
        return rows_[drafted->second].value;
    }
    auto value = absent_.contains(key) ? std::nullopt : state_->get(key);
    if (!value && absent_.size() < absent_keys_max) {
        absent_.insert(std::move(key));
    }
    return value;
}

void Ledger::draft(Row row) {
    const auto [position, is_new] = positions_.try_emplace(row.key, rows_.size());
    if (is_new) {
        rows_.push_back(std::move(row));
    } else {
        rows_[position->second] = std::move(row);
    }
}

void Ledger::scan(Table table, std::string_view start, const State::Visitor& visit) const {
    const std::string prefix = key_in(table, {});
    state_->scan(prefix, start,
                 [&](std::string_view key, std::string_view value) { return visit(key.substr(prefix.size()), value); });
}

std::vector<Row> Ledger::take_rows() {
    positions_.clear();
    absent_.clear();
    return std::exchange(rows_, {});
}

std::vector<BranchHead> Ledger::branch_heads() const {
    std::vector<BranchHead> heads;
    if (head.branches > 0) {
        scan(Table::branch_heads, {}, [&](std::string_view /*key*/, std::string_view value) {
            heads.push_back(codec::decode<BranchHead>(value));
            return true;
        });
    }
    return heads;
}

void Ledger::put_head() {
    if (head.is_trunk()) {
        put(Table::head, {}, head);
        return;
    }
    put<BranchHead>(Table::branch_heads, head.branch, head);
    put(Table::head, {}, head.on(head.trunk()));
}

void Ledger::erase_branch() {
    state_->scan(prefix_of(head), {}, [this](std::string_view key, std::string_view /*value*/) {
        draft({std::string(key), std::nullopt, std::nullopt});
        return true;
    });
    erase(Table::branch_heads, head.branch);
}

std::optional<std::uint64_t> Ledger::trunk_height_of(const Oid& commit) const {
    return get_of_trunk<std::uint64_t>(Table::places, place_key(head.trunk(), commit));
}

Oid Ledger::trunk_commit_at(std::uint64_t height) const {
    const auto commit = get_of_trunk<Oid>(Table::heights, height_key(head.trunk(), height));
    ensure(commit.has_value(), "every height of trunk has a commit");
    return *commit;
}

std::optional<std::uint64_t> Ledger::height_of(const Oid& commit) const {
    const auto shared = head.fork_height > 0 ? trunk_height_of(commit) : std::nullopt;
    return shared && *shared <= head.fork_height ? shared : get<std::uint64_t>(Table::places, place_key(head, commit));
}

Oid Ledger::commit_at(std::uint64_t height) const {
    if (height <= head.fork_height) {
        return trunk_commit_at(height);
    }
    const auto commit = get<Oid>(Table::heights, height_key(head, height));
    ensure(commit.has_value(), "every height of trunk has a commit");
    return *commit;
}

bool Ledger::is_on_line(const Oid& commit) const {
    const auto height = height_of(commit);
    return height && *height <= head.height && commit_at(*height) == commit;
}

void Ledger::put_place(const Oid& commit, std::uint64_t height, bool first_parent) {
    put(Table::places, place_key(head, commit), height);
    if (first_parent) {
        put(Table::heights, height_key(head, height), commit);
    }
}

std::optional<Receipt> Ledger::receipt(const Oid& original) const {
    auto receipt = get<Receipt>(Table::receipts, original.raw());
    const bool asks_trunk = !receipt && !head.is_trunk();
    receipt = asks_trunk ? get_of_trunk<Receipt>(Table::receipts, original.raw()) : receipt;
    if (asks_trunk && receipt) {
        receipt->epoch = 0;
        receipt->trunk_within = std::min(receipt->trunk_within, head.fork_height);
    }
    if (receipt && receipt->epoch != head.epoch) {
        const auto height = height_of(receipt->copy);
        if (!height) {
            return std::nullopt;
        }
        receipt->height = *height;
    }
    return receipt;
}

std::optional<Outcome> Ledger::outcome(ProposalId id) const {
    return get<Outcome>(Table::outcomes, key_of(id));
}

void Ledger::put_outcome(const Outcome& outcome) {
    const bool expires = outcome.status == Status::returned;
    put(Table::outcomes, key_of(outcome.proposal), outcome,
        expires ? std::optional(outcome.time + returned_outcome_lifetime) : std::nullopt);
}

void Ledger::scan_outcomes(std::optional<ProposalId> before, const std::function<bool(Outcome)>& visit) const {
    scan(Table::outcomes, before ? key_of(*before) + '\0' : "",
         [&](std::string_view /*key*/, std::string_view value) { return visit(codec::decode<Outcome>(value)); });
}

}  // namespace ft
