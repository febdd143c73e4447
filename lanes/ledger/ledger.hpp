#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ft/codec.hpp"
#include "ft/hash_map.hpp"
#include "ft/journal.hpp"
#include "ft/outcome.hpp"

namespace ft {

/// The first byte of the key of each kind of row that landing keeps; docs/develop/storage.md lists them.
enum class Table : char {
    head = 'H',
    places = 'T',
    heights = 'N',
    receipts = 'R',
    outcomes = 'O',
    live = 'L',
    submissions = 'S',
    kept = 'K',
    haves = 'V',
    amended = 'A',
    rebased = 'B',
    intents = 'I',
    live_intents = 'W',
    retry_states = 'U',
    splits = 'P',
    events = 'E',
    past_landings = 'Y',
    rejections = 'J',
    reverts = 'D',
    violations = 'X',
    doubts = 'F',
    runs = 'Q',
    passes = 'Z',
    gate_searches = 'G',
    certification = 'C',
    test_lists = 'n',
    certified_tests = 't',
    upstream = 'M',
    removals = 'x',
    requests = 'q',
    spending = 's',
    contests = 'c',
    live_contests = 'l',
    releases = 'd',
    withdrawals = 'h',
};

/// Where one repository's trunk stands.
struct Head {
    Oid tip;  ///< None until the first import.
    Oid tree;
    Oid notes;
    std::uint64_t height = 0;  ///< The number of commits from the root to the tip along first parents.
    /// Names the index of trunk's commits in force. A new one is built whenever trunk is set rather than landed on.
    std::uint64_t epoch = 0;
    std::uint64_t landings = 0;
    std::uint64_t proposals = 0;
    std::uint64_t intents = 0;
    std::uint64_t events = 0;
    std::optional<Pause> pause;
    std::uint64_t runs = 0;
    Oid certified;
    Oid check_notes;
    std::vector<std::string> braked;  ///< The lanes that wait for trunk to be green.
    /// The height of the last landing for which a person has answered that it removes tests.
    std::uint64_t test_loss_agreed_at = 0;
    Oid adoption_notes;
    bool has_removals = false;  ///< A rewrite of the upstream has taken commits off trunk.
    std::uint64_t adoptions = 0;
    std::uint64_t requests = 0;
    bool has_spending = false;
    std::uint64_t releases = 0;
    std::uint64_t releases_ended = 0;  ///< Releases end in order.
    std::uint64_t live_release = 0;    ///< The last release that succeeded.

    static auto fields(auto& self) {
        return std::tie(self.tip, self.tree, self.notes, self.height, self.epoch, self.landings, self.proposals,
                        self.intents, self.events, self.pause, self.runs, self.certified, self.check_notes, self.braked,
                        self.test_loss_agreed_at, self.adoption_notes, self.has_removals, self.adoptions, self.requests,
                        self.has_spending, self.releases, self.releases_ended, self.live_release);
    }
};

/// Proof that a pushed commit has landed.
struct Receipt {
    Oid copy;  ///< The first trunk commit that has its work.
    Oid parent;
    ProposalId proposal = ProposalId::none;
    std::uint32_t position = 0;  ///< Among the proposal's commits.
    std::string pusher;
    std::uint64_t height = 0;  ///< Of `copy`, in `epoch`.
    std::uint64_t epoch = 0;
    std::uint64_t trunk_within = 0;  ///< The greatest height of trunk in the original's own history.

    static auto fields(auto& self) {
        return std::tie(self.copy, self.parent, self.proposal, self.position, self.pusher, self.height, self.epoch,
                        self.trunk_within);
    }
};

/// One repository's rows, with the changes that are being drafted on top of them. For one task on one thread: it may
/// not see a row that is committed while it lives.
class Ledger {
public:
    Ledger(const State& state, const Head& current) : head(current), state_(&state) {}

    [[nodiscard]] static Head load_head(const State& state);

    template <typename Value>
    [[nodiscard]] std::optional<Value> get(Table table, std::string_view key) const {
        const auto bytes = get_bytes(key_in(table, key));
        return bytes ? std::optional(codec::decode<Value>(*bytes)) : std::nullopt;
    }

    template <typename Value>
    [[nodiscard]] Value get_or_default(Table table, std::string_view key) const {
        return get<Value>(table, key).value_or(Value{});
    }

    template <typename Value>
    void put(Table table, std::string_view key, const Value& value, std::optional<Time> expires = {}) {
        draft({key_in(table, key), codec::encode(value), expires});
    }

    void erase(Table table, std::string_view key) { draft({key_in(table, key), std::nullopt, std::nullopt}); }

    void draft(Row row);

    /// Visits the durable rows of `table` from `start`; drafts are not seen. Keys come without the table's byte.
    void scan(Table table, std::string_view start, const State::Visitor& visit) const;

    [[nodiscard]] std::size_t drafted_rows() const { return rows_.size(); }
    [[nodiscard]] std::vector<Row> take_rows();

    /// When `commit` became reachable from trunk, if it is.
    [[nodiscard]] std::optional<std::uint64_t> height_of(const Oid& commit) const;
    /// Trunk's commit at `height`, which is from 1 to the head's. It is a parent of the next: the first, unless that
    /// next is an adopted merge.
    [[nodiscard]] Oid commit_at(std::uint64_t height) const;
    void put_place(const Oid& commit, std::uint64_t height, bool first_parent);

    /// Whether a rewrite of the upstream took `commit` off trunk, and nothing has brought it back.
    [[nodiscard]] bool is_removed(const Oid& commit) const {
        return head.has_removals && get<bool>(Table::removals, commit.raw()) && !height_of(commit);
    }

    /// None also if trunk has since lost the copy.
    [[nodiscard]] std::optional<Receipt> receipt(const Oid& original) const;

    [[nodiscard]] std::optional<Outcome> outcome(ProposalId id) const;
    void put_outcome(const Outcome& outcome);
    /// Visits the durable outcomes from the newest before `before`, until `visit` returns false.
    void scan_outcomes(std::optional<ProposalId> before, const std::function<bool(Outcome)>& visit) const;

    Head head;

private:
    [[nodiscard]] static std::string key_in(Table table, std::string_view key);
    [[nodiscard]] std::optional<std::string> get_bytes(std::string key) const;

    const State* state_;
    std::vector<Row> rows_;
    HashMap<std::string, std::size_t> positions_;
    /// Keys that the state lacked. A landing asks for several such more than once, and a miss is the slowest lookup.
    mutable HashSet<std::string> absent_;
};

/// `id` as a key. Newer proposals sort first.
[[nodiscard]] inline std::string key_of(ProposalId id) {
    return codec::sortable(~static_cast<std::uint64_t>(id));
}

[[nodiscard]] inline ProposalId proposal_of(std::string_view key) {
    return ProposalId{~codec::from_sortable(key)};
}

}  // namespace ft
