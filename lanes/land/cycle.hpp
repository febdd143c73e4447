#pragma once

#include <functional>
#include <span>
#include <vector>

#include "lanes/land/cleared.hpp"
#include "lanes/land/landing.hpp"
#include "lanes/validate/prepared_push.hpp"
#include "notes/adoption_note.hpp"
#include "notes/notes_tree.hpp"

namespace ft {

/// The draft of one journal record: rows, events, and the commits and notes that move trunk once. Nothing is durable
/// until the record is committed, so dropping a cycle undoes it.
class Cycle {
public:
    Cycle(const Context& context, const Head& head);
    Cycle(const Cycle&) = delete;
    Cycle& operator=(const Cycle&) = delete;

    /// A second cycle on the same trunk, to be dropped or set aside. This cycle must not have moved trunk.
    [[nodiscard]] Cycle trial() const;

    [[nodiscard]] Ledger& ledger() { return ledger_; }
    /// The head as it was before the cycle.
    [[nodiscard]] const Head& start() const { return start_; }
    [[nodiscard]] bool has_moved_trunk() const { return ledger_.head.tip != start_.tip; }
    [[nodiscard]] Time time() const { return time_; }
    [[nodiscard]] const Context& context() const { return *context_; }
    /// The repository with what this cycle has added.
    [[nodiscard]] const Objects& objects() const { return objects_; }
    [[nodiscard]] const SyntaxCache& syntax() const { return *context_->syntax; }
    /// Only what this cycle has added to trunk.
    [[nodiscard]] const ObjectSet& landed_objects() const { return landed_; }
    /// The policy of the repository's trunk, as the cycle has it so far. It holds for every branch.
    [[nodiscard]] const Policy& policy() { return *shared_policy(); }
    [[nodiscard]] const std::shared_ptr<const Policy>& shared_policy();
    /// Whether the cycle has changed the policy or grown large, and should take no more landings.
    [[nodiscard]] bool full() const;

    /// Puts a proposal's commits on trunk, each signed and with its note.
    [[nodiscard]] Landing seal(const Cleared& cleared, const PreparedPush& push, const Objects& objects);
    /// Puts unsigned commits on trunk, to see what trunk would be. The cycle can then only be dropped.
    void rehearse(ProposalId id, const PreparedPush& push, const Accepted& accepted, const Objects& objects);

    /// Ends a trial that has done nothing but `seal`, without a record.
    [[nodiscard]] SealedCycle set_aside(std::vector<Landing> landings);
    /// Repeats what the trial that was set aside did, on the trunk that it was built on.
    void absorb(const SealedCycle& sealed);

    /// Moves trunk to `commit`, a child of its tip that the upstream has. Returns the event that announces it.
    Event adopt(const Oid& commit);
    /// Signs and files `note`, which gets its repository and time here.
    void note_adoption(AdoptionNote note);

    /// Files a signed note of what `runs` made of a trunk commit, in place of any earlier one.
    void note_checks(const Oid& commit, std::span<const Run> runs, bool green, const std::string& accepted_by);

    /// Adds `event` to the feed, and returns it as the feed has it.
    const Event& announce(Event event);

    /// Makes the cycle's protected branch an ordinary one, and forgets its rows.
    void close_branch() { closes_branch_ = true; }

    /// Ends the cycle. Afterwards the ledger's head is the one that the record leads to.
    [[nodiscard]] Record finish();

private:
    /// Makes the trunk commit for the step at `at`, which holds the work of the pushed commits `originals`.
    using MakeCommit = std::function<Oid(std::size_t at, std::span<const Oid> originals)>;

    void add_steps(ProposalId id, const PreparedPush& push, const Accepted& accepted, const Objects& objects,
                   const MakeCommit& make_commit);
    void add_content(const Rebased& rebased, const Objects& objects);
    /// Returns the event that is to announce the commit.
    Event add_signed_commit(const Step& step, NotedProposal noted, const Objects& objects);
    [[nodiscard]] const Signer& signer();
    void close_notes();
    /// Whether a cycle of another branch has signed for `commit`, as a landing or as adopted.
    [[nodiscard]] bool has_lineage(const Oid& commit) const;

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
    LayeredObjects with_notes_;  ///< After `absorb`, the head's notes are not yet in the repository.
    LayeredObjects objects_;
    std::shared_ptr<const Policy> policy_;
    std::shared_ptr<const Signer> signer_;
    bool policy_changed_ = false;
    bool has_rehearsed_ = false;
    bool closes_branch_ = false;
};

}  // namespace ft
