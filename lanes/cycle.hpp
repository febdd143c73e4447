#pragma once

#include <vector>

#include "ft/intent.hpp"
#include "lanes/landing.hpp"
#include "lanes/rebase.hpp"
#include "lanes/ticket.hpp"
#include "notes/adoption_note.hpp"
#include "notes/notes_tree.hpp"

namespace ft {

/// A proposal that has passed every check against the trunk of a cycle, as it stands.
struct Accepted {
    Rebased rebased;
    std::vector<std::string> remarks;
    const Intent* intent = nullptr;   ///< The live one that it names.
    std::vector<Decision> decisions;  ///< Those that came before the one to land.
    std::vector<std::string> noted_remarks;
    bool watch_for_undoing = false;
    std::vector<Evidence> evidence;  ///< The passes of the gate.
    std::vector<NotedRival> rivals;
};

/// The landings that move trunk and notes once, together, as they are being built. Nothing is durable until its record
/// is committed, so dropping a cycle undoes it.
class Cycle {
public:
    Cycle(const Context& context, const Head& head);

    [[nodiscard]] bool has_release() const { return context_->has_release; }

    [[nodiscard]] Ledger& ledger() { return ledger_; }
    [[nodiscard]] Time time() const { return time_; }
    /// The repository with what this cycle has added.
    [[nodiscard]] const Objects& objects() const { return objects_; }
    /// Only what it has added to trunk.
    [[nodiscard]] const ObjectSet& landed_objects() const { return landed_; }
    [[nodiscard]] const Policy& policy();
    /// It has changed the policy or grown large, and should take no more.
    [[nodiscard]] bool full() const;

    /// Decides `ticket` against trunk as the cycle has it so far, writing nothing. With the code `held`, `review` says
    /// who is awaited.
    [[nodiscard]] Refusable<Accepted> decide(Ticket& ticket, Review& review, const Objects& objects);

    /// Seals the commits of what `decide` has just accepted onto trunk.
    [[nodiscard]] std::vector<LandedCommit> land(const Ticket& ticket, ProposalId id, const Accepted& accepted,
                                                 const Objects& objects);

    /// Ends a cycle that has done nothing but `land`, without a record.
    [[nodiscard]] Prepared set_aside(std::vector<Landing> landings, std::uint64_t parts);
    /// Does what such a cycle did, on the trunk that it was built on.
    void absorb(const Prepared& prepared);

    /// Makes a child of trunk that the upstream has the tip. Returns the event that announces it.
    Event adopt(const Oid& commit);
    /// Signs and files `note`, which gets its repository and time here.
    void note_adoption(AdoptionNote note);

    /// Files a signed note of what `runs` made of a trunk commit, in place of any earlier one.
    void note_checks(const Oid& commit, std::span<const Run> runs, bool green, const std::string& accepted_by);

    /// Adds `event` to the feed, and returns it as the feed has it.
    const Event& announce(Event event);

    /// Ends the cycle. Afterwards the ledger's head is the one that the record leads to.
    [[nodiscard]] Record finish();

private:
    [[nodiscard]] Refusable<void> check_is_new(Ticket& ticket, const Objects& objects);
    /// What is left to decide once the change is known to apply.
    [[nodiscard]] Refusable<Accepted> clear(Ticket& ticket, Review& review, Screening screening, Rebased rebased,
                                            const Objects& objects);
    [[nodiscard]] const Signer& signer();
    void add_content(const Rebased& rebased, const Objects& objects);
    /// Returns the event that is to announce it.
    Event add_commit(const Step& step, NotedProposal noted, const Objects& objects);

    void close_notes();

    const Context* context_;
    Head start_;
    Time time_;
    Ledger ledger_;
    ObjectSet landed_;
    std::vector<Oid> borrowed_;
    ObjectSet notes_;
    std::vector<NoteLink> links_;
    ObjectSet check_notes_;
    std::vector<NoteLink> check_links_;
    ObjectSet adoption_notes_;
    std::vector<NoteLink> adoption_links_;
    std::vector<Event> events_;
    LayeredObjects objects_;
    std::shared_ptr<const Policy> policy_;
    std::shared_ptr<const Signer> signer_;
    bool policy_changed_ = false;
};

/// The sooner of two times at which a cycle is needed.
[[nodiscard]] inline std::optional<Time> earliest(std::optional<Time> left, std::optional<Time> right) {
    return !right || (left && *left < *right) ? left : right;
}

}  // namespace ft
