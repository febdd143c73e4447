#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ft/codec.hpp"
#include "ft/hash_map.hpp"
#include "ft/journal.hpp"
#include "ft/outcome.hpp"

namespace ft {

/// The first byte of the key of each kind of a repository's rows; docs/develop/storage.md lists them.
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
    branch_heads = 'g',
    branch_rows = 'b',
    backports = 'k',
    removed_refs = 'o',
    mirrored_refs = 'r',
    offers = 'e',
    revisions = 'v',
    comments = 'a',
    notices = 'i',
    returned = 'u',
    failures = 'f',
    test_records = 'y',
    flake_intents = 'z',
    gate_doubts = 'j',
    webhooks = 'w',
    mcp_reads = 'm',
    unaccepted = 'p',
};

/// Where trunk or a protected branch stands. Whatever lands changes calls its branch trunk, whichever that is.
struct BranchHead {
    std::string branch;           ///< Empty for the repository's trunk.
    std::uint64_t branch_id = 0;  ///< Marks the branch's own rows, and is never used twice.
    Oid tip;                      ///< None until the first import.
    Oid tree;
    std::uint64_t height = 0;  ///< The number of commits from the root to the tip along first parents.
    /// Names the index of its commits in force. A new one is built whenever it is set rather than landed on.
    std::uint64_t epoch = 0;
    Oid certified;
    std::vector<std::string> braked;  ///< The lanes that wait for it to be green.
    /// The height of the last landing for which a person has answered that it removes tests.
    std::uint64_t test_loss_agreed_at = 0;
    bool has_removals = false;  ///< A rewrite of the upstream has taken commits off it.
    std::uint64_t adoptions = 0;

    /// Up to this height a protected branch is trunk, and uses trunk's index.
    std::uint64_t fork_height = 0;
    std::uint64_t protected_at = 0;  ///< Its height when it came to be protected.
    bool is_busy = false;            ///< It has work under way, which a new writer must take up.
    bool has_certified_ref = true;   ///< False if another ref was in the way of that name.

    [[nodiscard]] bool is_trunk() const { return branch.empty(); }

    static auto fields(auto& self) {
        return std::tie(self.branch, self.branch_id, self.tip, self.tree, self.height, self.epoch, self.certified,
                        self.braked, self.test_loss_agreed_at, self.has_removals, self.adoptions, self.fork_height,
                        self.protected_at, self.is_busy, self.has_certified_ref);
    }
};

/// Where a repository stands, as seen from one branch. It is stored as seen from trunk.
struct Head : BranchHead {
    Oid notes;
    std::uint64_t landings = 0;
    std::uint64_t proposals = 0;
    std::uint64_t intents = 0;
    std::uint64_t events = 0;
    std::optional<Pause> pause;
    std::uint64_t runs = 0;
    Oid check_notes;
    Oid adoption_notes;
    std::uint64_t requests = 0;
    bool has_spending = false;
    std::uint64_t releases = 0;
    std::uint64_t releases_ended = 0;  ///< Releases end in order.
    std::uint64_t live_release = 0;    ///< The last release that succeeded.
    std::uint64_t branches = 0;        ///< How many have ever been protected.
    std::uint64_t comments = 0;
    std::uint64_t notices = 0;
    bool has_held = false;                     ///< Until a proposal has been held, no push can be a revision.
    std::shared_ptr<const BranchHead> behind;  ///< Trunk, while another branch is in front.

    [[nodiscard]] const BranchHead& trunk() const { return behind ? *behind : *this; }
    /// The same repository, as seen from `other`.
    [[nodiscard]] Head on(const BranchHead& other) const;

    static auto fields(auto& self) {
        return std::tie(self.tip, self.tree, self.notes, self.height, self.epoch, self.landings, self.proposals,
                        self.intents, self.events, self.pause, self.runs, self.certified, self.check_notes, self.braked,
                        self.test_loss_agreed_at, self.adoption_notes, self.has_removals, self.adoptions, self.requests,
                        self.has_spending, self.releases, self.releases_ended, self.live_release, self.branches,
                        self.comments, self.notices, self.has_held);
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

/// One repository's rows, with the changes that are being drafted on top of them. Of a table that each branch has for
/// itself, it shows that of its head's branch. For one task on one thread: it may not see a row that is committed while
/// it lives.
class Ledger {
public:
    Ledger(const State& state, const Head& current) : head(current), state_(&state) {}

    [[nodiscard]] static Head load_head(const State& state);
    /// The head as seen from `branch`. None if that is not protected.
    [[nodiscard]] static std::optional<Head> load_head(const State& state, const std::string& branch);

    template <typename Value>
    [[nodiscard]] std::optional<Value> get(Table table, std::string_view key) const {
        const auto bytes = get_bytes(key_in(table, key));
        return bytes ? std::optional(codec::decode<Value>(*bytes)) : std::nullopt;
    }

    template <typename Value>
    [[nodiscard]] Value get_or_default(Table table, std::string_view key) const {
        return get<Value>(table, key).value_or(Value{});
    }

    /// Trunk's row, whichever branch the head is on.
    template <typename Value>
    [[nodiscard]] std::optional<Value> get_of_trunk(Table table, std::string_view key) const {
        const auto bytes = get_bytes(static_cast<char>(table) + std::string(key));
        return bytes ? std::optional(codec::decode<Value>(*bytes)) : std::nullopt;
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

    [[nodiscard]] std::optional<BranchHead> branch_head(const std::string& name) const {
        return head.branches > 0 ? get<BranchHead>(Table::branch_heads, name) : std::nullopt;
    }
    /// The durable heads of the protected branches, by name.
    [[nodiscard]] std::vector<BranchHead> branch_heads() const;
    /// Drafts the head's own rows.
    void put_head();
    /// Drafts the end of every durable row that the head's branch has for itself.
    void erase_branch();

    /// When `commit` became reachable from trunk, if it is.
    [[nodiscard]] std::optional<std::uint64_t> height_of(const Oid& commit) const;
    /// Trunk's commit at `height`, which is from 1 to the head's. It is a parent of the next: the first, unless that
    /// next is an adopted merge.
    [[nodiscard]] Oid commit_at(std::uint64_t height) const;
    void put_place(const Oid& commit, std::uint64_t height, bool first_parent);
    /// Whether `commit` is one of those that `commit_at` gives.
    [[nodiscard]] bool is_on_line(const Oid& commit) const;
    /// `height_of` and `commit_at` for the repository's trunk, whichever branch the head is on.
    [[nodiscard]] std::optional<std::uint64_t> trunk_height_of(const Oid& commit) const;
    [[nodiscard]] Oid trunk_commit_at(std::uint64_t height) const;

    /// Whether a rewrite of the upstream took `commit` off trunk, and nothing has brought it back.
    [[nodiscard]] bool is_removed(const Oid& commit) const {
        return head.has_removals && get<bool>(Table::removals, commit.raw()) && !height_of(commit);
    }

    /// None also if trunk has since lost the copy. A branch has trunk's receipts for the copies that it contains.
    [[nodiscard]] std::optional<Receipt> receipt(const Oid& original) const;

    [[nodiscard]] std::optional<Outcome> outcome(ProposalId id) const;
    void put_outcome(const Outcome& outcome);
    /// Visits the durable outcomes from the newest before `before`, until `visit` returns false.
    void scan_outcomes(std::optional<ProposalId> before, const std::function<bool(Outcome)>& visit) const;

    Head head;

private:
    [[nodiscard]] std::string key_in(Table table, std::string_view key) const;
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
