#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ft/upstream.hpp"
#include "lanes/land/cycle.hpp"

namespace ft {

/// A repository's upstream, and the state about it that outlasts a restart.
struct UpstreamState {
    UpstreamSettings settings;
    Time pushed;  ///< When a cycle last reached the upstream.
    /// The upstream's tip, while that does not reach trunk. An id of none if the upstream has no trunk.
    std::optional<Oid> rewritten;

    static auto fields(auto& self) { return std::tie(self.settings, self.pushed, self.rewritten); }
};

/// Whether landings go to the same ref of the same repository.
[[nodiscard]] inline bool is_same_place(const UpstreamSettings& one, const UpstreamSettings& other) {
    return one.url == other.url && one.pull_requests == other.pull_requests;
}

class Outbox;

/// What the outboxes of a repository's branches share. It outlasts them, since a failed cycle replaces them.
struct OperationSlot {
    UpstreamOperation last;     ///< Without its objects.
    bool is_under_way = false;  ///< Until a cycle has taken its report.
    bool has_ended = false;
    /// One cycle is sealed at a time, since all branches count their landings together and share their notes.
    const Outbox* sealed_by = nullptr;
};

/// Holds the one cycle that is on its way to the upstream, and says when to fetch from the upstream or push to it.
/// docs/operate/upstream.md has the rules. It does nothing in a repository with no upstream.
class Outbox {
public:
    [[nodiscard]] static std::optional<UpstreamState> stored_state(const Ledger& ledger);
    /// Takes up what `ledger` has. A cycle that was sealed is in doubt.
    Outbox(const Ledger& ledger, OperationSlot& slot, Time now);
    Outbox(const Outbox&) = delete;
    Outbox& operator=(const Outbox&) = delete;
    ~Outbox();

    [[nodiscard]] const std::optional<UpstreamState>& state() const { return state_; }
    /// Trunk's settings hold for every branch.
    [[nodiscard]] static std::optional<UpstreamSettings> settings_in(const Ledger& ledger);
    /// None gives the upstream up.
    void set_state(std::optional<UpstreamState> state, Ledger& ledger);

    /// Somebody has begun to wait, so the backoff after a failure is cut short.
    void hurry();

    /// Trunk is about to move, or may have done so, so nothing is worth testing or sealing on it.
    [[nodiscard]] bool is_unsettled() const { return sealed_ || seen_tip_; }
    /// When a new cycle may next be sealed, if nothing but time is in the way.
    [[nodiscard]] std::optional<Time> free_from() const;
    /// How many parts the next cycle may have. That is few during the search for a part that the upstream refuses.
    [[nodiscard]] std::uint64_t parts_max(std::uint64_t usual) const;
    [[nodiscard]] const std::optional<SealedCycle>& sealed() const { return sealed_; }
    /// The outbox of whichever branch has a sealed cycle, or null.
    [[nodiscard]] const Outbox* sealed_by() const { return slot_->sealed_by; }
    void put_sealed(SealedCycle sealed, Ledger& ledger);

    /// A sealed cycle ends by one of these: the upstream has it, or it is dropped.
    [[nodiscard]] SealedCycle take_arrived(Cycle& cycle);
    [[nodiscard]] SealedCycle take_dropped(Ledger& ledger);

    /// What is to be done after an operation, beside `seen_tip`.
    enum class Consequence {
        none,
        arrive,     ///< The upstream has the sealed cycle.
        redo,       ///< The upstream will never have the cycle. Its proposals are validated again.
        blame,      ///< The upstream refuses the cycle, which has a single part.
        blame_all,  ///< As `blame`, and the upstream seems to refuse any cycle.
        turn_away,  ///< The upstream takes nothing at present. Any cycle that is not in doubt is dropped.
    };
    [[nodiscard]] Consequence on_report(const UpstreamReport& report, Cycle& cycle, std::chrono::seconds doubt_lasts);
    /// An earlier push of the sealed cycle may have been taken, or may yet be.
    [[nodiscard]] bool is_in_doubt() const { return doubted_since_.has_value(); }

    /// The sealed cycle has been in doubt for `doubt_lasts`, with no push in that time whose result is unknown.
    [[nodiscard]] bool has_outlasted_doubt(Time now, std::chrono::seconds doubt_lasts) const {
        return doubted_since_ && now >= *doubted_since_ + doubt_lasts;
    }
    /// The notes have waited so long for a gap between cycles that the next cycle waits for them.
    [[nodiscard]] bool owes_follow(const Ledger& ledger, Time now) const;

    /// A tip that was seen on the upstream, and that trunk has yet to be compared with.
    [[nodiscard]] const std::optional<Oid>& seen_tip() const { return seen_tip_; }
    void forget_seen_tip(std::optional<Oid> rewritten, Ledger& ledger);

    /// Drafts that an admin has accepted the rewritten trunk. `reload` takes that up once it is durable.
    void draft_rewrite_accepted(Ledger& ledger) const;
    void reload(const Ledger& ledger);

    /// For the end of each cycle: decides on the next operation, which is to be made once that cycle is durable.
    void plan(Cycle& cycle);
    [[nodiscard]] std::optional<UpstreamOperation> take_operation();
    [[nodiscard]] bool is_under_way() const { return slot_->is_under_way || planned_; }
    [[nodiscard]] bool has_own_operation() const {
        return planned_ || (slot_->is_under_way && slot_->last.branch == branch_);
    }
    void fetch_soon() { fetch_due_ = Time{}; }
    /// Has `main` merged into trunk before the next cycle is sealed. It is tried once.
    void bring_back(const Oid& main) { to_bring_back_ = main; }
    /// `has_ready` says that proposals wait to be sealed.
    [[nodiscard]] std::optional<Time> next_due(const Ledger& ledger, bool has_ready) const;

    [[nodiscard]] const std::optional<Error>& problem() const { return problem_; }
    [[nodiscard]] const std::optional<Error>& follow_problem() const { return follow_problem_; }
    [[nodiscard]] std::optional<Time> seen() const { return seen_; }
    /// The refs that follow trunk, and that the upstream has yet to get.
    [[nodiscard]] std::vector<PushedRef> behind(const Ledger& ledger) const;

private:
    [[nodiscard]] Consequence on_report_of_sealed(const UpstreamReport& report, Cycle& cycle,
                                                  std::chrono::seconds doubt_lasts);
    [[nodiscard]] Consequence on_refusal();
    void on_report_of_followers(const UpstreamReport& report, Time now);
    [[nodiscard]] std::optional<UpstreamOperation::Kind> next_operation(const Ledger& ledger, Time now) const;
    void back_off(const Error& problem, Time now);

    OperationSlot* slot_;
    std::string branch_;
    std::optional<UpstreamState> state_;
    std::optional<SealedCycle> sealed_;
    std::optional<Time> doubted_since_;  ///< The last push whose result is unknown.
    std::uint32_t doubtful_pushes_ = 0;
    Time first_doubted_;
    bool only_fetches_ = false;   ///< The sealed cycle is pushed no more, so that the doubt can end.
    std::uint64_t suspects_ = 0;  ///< The parts of a refused cycle that have not reached the upstream since.
    bool has_blamed_ = false;     ///< The last push had a single part, and was refused.
    std::optional<Oid> seen_tip_;
    Oid to_bring_back_;
    std::optional<std::map<std::string, Oid>> followers_;  ///< As the upstream has them, once that is known.

    std::optional<UpstreamOperation> planned_;
    /// A protected branch does not poll, unless it has been rewritten: the mirror sees when it moves.
    std::optional<Time> fetch_due_;
    Time follow_due_;
    Time next_try_;
    Time failed_;
    std::optional<Time> seen_;
    std::optional<Error> problem_;
    bool problem_is_of_push_ = false;
    std::optional<Error> follow_problem_;
};

}  // namespace ft
