#include "lanes/ledger/ledger.hpp"

namespace ft {
namespace {

// Long enough to look into a refusal after a weekend. What landed is remembered for good.
constexpr std::chrono::days returned_outcome_lifetime{7};
// About as many as a full cycle asks for.
constexpr std::size_t absent_keys_max = 4096;

}  // namespace

Head Ledger::load_head(const State& state) {
    return Ledger(state, {}).get_or_default<Head>(Table::head, {});
}

std::string Ledger::key_in(Table table, std::string_view key) {
    std::string whole;
    whole.reserve(key.size() + 1);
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
    state_->scan(key_in(table, {}), start,
                 [&](std::string_view key, std::string_view value) { return visit(key.substr(1), value); });
}

std::vector<Row> Ledger::take_rows() {
    positions_.clear();
    absent_.clear();
    return std::exchange(rows_, {});
}

std::optional<std::uint64_t> Ledger::height_of(const Oid& commit) const {
    return get<std::uint64_t>(Table::places, codec::sortable(head.epoch).append(commit.raw()));
}

Oid Ledger::commit_at(std::uint64_t height) const {
    const auto commit = get<Oid>(Table::heights, codec::sortable(head.epoch) + codec::sortable(height));
    ensure(commit.has_value(), "every height of trunk has a commit");
    return *commit;
}

void Ledger::put_place(const Oid& commit, std::uint64_t height, bool first_parent) {
    put(Table::places, codec::sortable(head.epoch).append(commit.raw()), height);
    if (first_parent) {
        put(Table::heights, codec::sortable(head.epoch) + codec::sortable(height), commit);
    }
}

std::optional<Receipt> Ledger::receipt(const Oid& original) const {
    auto receipt = get<Receipt>(Table::receipts, original.raw());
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
