#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "ft/upstream.hpp"
#include "lanes/cycle.hpp"

namespace ft {

/// What outlasts a restart of a repository's bond with its upstream.
struct Bond {
    UpstreamSettings settings;
    Time pushed;                   ///< When a cycle last reached it.
    std::optional<Oid> rewritten;  ///< Its tip, while that does not reach trunk. None within if it has no trunk.

    static auto fields(auto& self) { return std::tie(self.settings, self.pushed, self.rewritten); }
};

/// Holds the proposals that are ready for the upstream and the one cycle that is on its way there, and says when to
/// visit it and for what. docs/upstream.md has the rules. It does nothing in a repository with no upstream.
class Outbox {
public:
    [[nodiscard]] static std::optional<Bond> stored_bond(const Ledger& ledger);
    /// Takes up what `ledger` has. A cycle that was prepared is in doubt. A trip that is under way stays so.
    void restore(const Ledger& ledger, Time now);

    [[nodiscard]] const std::optional<Bond>& bond() const { return bond_; }
    /// None ends the bond.
    void set_bond(std::optional<Bond> bond, Ledger& ledger);

    void admit(ProposalId id);
    /// Somebody has begun to wait, so a rest after a failure is cut short.
    void hurry();
    void leave(ProposalId id) { waiting_.erase(id); }
    /// In the order in which they came.
    [[nodiscard]] std::vector<ProposalId> take_waiting();
    /// It waits, or is in the prepared cycle.
    [[nodiscard]] bool holds(ProposalId id) const { return is_sent(id) || waiting_.contains(id); }
    /// The upstream may have it, so it can be neither withdrawn nor returned.
    [[nodiscard]] bool is_sent(ProposalId id) const { return sent_.contains(id); }

    /// Trunk is about to move, or may have done so, so nothing is worth testing or sealing on it.
    [[nodiscard]] bool is_unsettled() const { return prepared_ || sighting_; }
    /// When a new cycle may next be prepared, if nothing but time is in the way.
    [[nodiscard]] std::optional<Time> free_from() const;
    /// How many parts it may have. That is few while the part that the upstream refuses is being looked for.
    [[nodiscard]] std::uint64_t parts_max(std::uint64_t usual) const;
    [[nodiscard]] const std::optional<Prepared>& prepared() const { return prepared_; }
    void prepare(Prepared prepared, Ledger& ledger);

    /// How a prepared cycle ends.
    [[nodiscard]] Prepared take_arrived(Cycle& cycle);
    [[nodiscard]] Prepared take_dropped(Ledger& ledger);

    /// What is to be done after a trip, beside `sighting`.
    enum class Consequence {
        none,
        arrive,     ///< The upstream has the prepared cycle.
        redo,       ///< It does not, and never will. Its proposals are validated again.
        blame,      ///< It refuses that cycle, which has a single part.
        blame_all,  ///< The same, and it seems to refuse any.
        turn_away,  ///< It takes nothing at present. Any cycle that is not in doubt is dropped.
    };
    [[nodiscard]] Consequence hear(const TripReport& report, Cycle& cycle, std::chrono::seconds doubt_lasts);
    /// An earlier push of the prepared cycle may have been taken, or may yet be.
    [[nodiscard]] bool is_in_doubt() const { return doubted_since_.has_value(); }

    /// It has been so for `doubt_lasts`, with no push in that time whose fate is unknown.
    [[nodiscard]] bool has_outlasted_doubt(Time now, std::chrono::seconds doubt_lasts) const {
        return doubted_since_ && now >= *doubted_since_ + doubt_lasts;
    }
    /// The notes have waited so long for a gap between cycles that the next cycle waits for them.
    [[nodiscard]] bool owes_follow(const Ledger& ledger, Time now) const;

    /// A tip that was seen on the upstream, and that trunk has yet to be compared with.
    [[nodiscard]] const std::optional<Oid>& sighting() const { return sighting_; }
    void end_sighting(std::optional<Oid> rewritten, Ledger& ledger);

    /// For the end of each cycle: decides on the next trip, which is to be made once that cycle is durable.
    void plan(Cycle& cycle, const std::string& trunk_ref);
    [[nodiscard]] std::optional<Trip> take_trip();
    [[nodiscard]] bool is_under_way() const { return under_way_ || planned_; }
    void end_trip() { under_way_ = false; }
    void look_soon() { look_due_ = Time{}; }
    /// `others_wait` says that the gate has something to push.
    [[nodiscard]] std::optional<Time> next_due(const Ledger& ledger, bool others_wait) const;

    [[nodiscard]] const std::optional<Error>& problem() const { return problem_; }
    [[nodiscard]] const std::optional<Error>& follow_problem() const { return follow_problem_; }
    [[nodiscard]] std::optional<Time> seen() const { return seen_; }
    /// The refs that follow trunk, and that the upstream has yet to get.
    [[nodiscard]] std::vector<PushedRef> behind(const Ledger& ledger) const;

private:
    [[nodiscard]] Consequence hear_of_prepared(const TripReport& report, Cycle& cycle,
                                               std::chrono::seconds doubt_lasts);
    [[nodiscard]] Consequence hear_refusal();
    void hear_of_followers(const TripReport& report, Time now);
    void rest(const Error& problem, Time now);

    std::optional<Bond> bond_;
    std::set<ProposalId> waiting_;
    std::vector<ProposalId> order_;  ///< It may also have some that have left.
    std::optional<Prepared> prepared_;
    std::set<ProposalId> sent_;
    std::optional<Time> doubted_since_;  ///< The last push whose fate is unknown.
    std::uint32_t doubtful_pushes_ = 0;
    Time first_doubted_;
    bool only_looks_ = false;     ///< The prepared cycle is pushed no more, so that the doubt can end.
    std::uint64_t suspects_ = 0;  ///< The parts of a refused cycle that have not reached the upstream since.
    bool has_blamed_ = false;     ///< The last push had a single part, and was refused.
    std::optional<Oid> sighting_;
    std::optional<std::map<std::string, Oid>> followers_;  ///< As the upstream has them, once that is known.

    std::optional<Trip> planned_;
    Trip last_;  ///< Without its objects.
    bool under_way_ = false;
    Time look_due_;
    Time follow_due_;
    Time rests_until_;
    Time failed_;
    std::optional<Time> seen_;
    std::optional<Error> problem_;
    bool problem_is_of_push_ = false;
    std::optional<Error> follow_problem_;
};

}  // namespace ft
