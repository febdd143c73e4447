#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lanes/land/cycle.hpp"
#include "lanes/work/intent_spec.hpp"
#include "lanes/work/intent_table.hpp"

namespace ft {

/// What someone asks to have done with an intent.
struct IntentCall {
    enum class Verb { declare, edit, take, renew, release, escalate, reopen, withdraw };

    Verb verb = Verb::declare;
    Pusher by;
    IntentId id = IntentId::none;
    IntentSpecEdit spec;
    bool force = false;  ///< Declares the intent even if a live one is like it.
    std::string reason;
};

/// The life of intents: each change of state that a call, a landing or silence causes, made in one cycle and announced.
class IntentEditor {
public:
    IntentEditor(IntentTable& table, Cycle& cycle, const Limits& limits)
        : table_(&table), cycle_(&cycle), limits_(&limits) {}

    [[nodiscard]] const IntentTable& table() const { return *table_; }
    [[nodiscard]] Cycle& cycle() const { return *cycle_; }

    [[nodiscard]] Result<IntentView> apply(const IntentCall& call);
    /// Leases the open intent `id` to `to`.
    IntentView lease(IntentId id, const Pusher& to);
    /// Takes the intent from a holder who has not asked for that.
    void end_lease(IntentId id, const std::string& reason);
    /// Opens an intent of the server's own, for the cycle's branch, unless the table is full.
    [[nodiscard]] IntentId open(Intent::Kind kind, IntentSpec spec);
    /// Opens an intent that has landed again.
    void reopen(IntentId id, std::string reason, const std::string& user);
    /// `id` is live.
    void retitle(IntentId id, std::string title);
    /// Ends a live intent as landed at trunk's tip, or as withdrawn.
    void finish(IntentId id, bool is_done, std::string reason);

    [[nodiscard]] Result<void> check_room(std::size_t more) const;
    /// Declares an intent that has all but its id, state and times.
    IntentId add(Intent intent);

    // In intent_editor_requests.cpp.
    /// Saves a changed copy of a live intent. If it is blocked or open, or with `frees`, its state follows its spec.
    void amend(Intent intent, bool frees = false);
    void escalate(IntentId id, std::string reason);
    /// Withdraws an intent whose rival has landed.
    void supersede(IntentId id, const Intent& winner, std::string reason);
    /// Records an attempt, and counts what it has spent. The intent may have ended.
    void add_attempt(Intent intent, Attempt attempt);
    /// Blocks an open intent, and returns true, if a budget that it counts against is used up.
    bool stop_if_over_budget(IntentId id);
    /// Unblocks the intents that wait for a budget. Each is looked at again when it is next to be taken.
    void end_waits_for_budget();
    /// Why no change may land for `id` any more, if that is so: its request was cancelled, or a rival has won.
    [[nodiscard]] std::optional<Refusal> why_unwanted(IntentId id) const;

    /// The live intent that `submission` names, or null. For one more attempt, it is the intent attempted. If it names
    /// one that is not live, `remarks` gets a word on that.
    [[nodiscard]] Refusable<const Intent*> named_by(const Submission& submission,
                                                    std::vector<std::string>& remarks) const;
    /// Closes `served`, unless that is none, and tells the other holders of `written`. Trunk's tip is the landing.
    void landed(IntentId served, ProposalId proposal, const Pusher& pusher, std::span<const Path> written,
                const Oid& commit);
    /// Reopens the intent that the landing which `order` has reverted had closed.
    void reverted(const Order& order);

private:
    [[nodiscard]] Result<IntentView> declare(const IntentCall& call);
    [[nodiscard]] Result<void> edit(Intent intent, const IntentCall& call);
    [[nodiscard]] Result<void> take(const Intent& intent, const Pusher& by);
    [[nodiscard]] Result<void> change_state(Intent intent, const IntentCall& call);
    void withdraw(Intent intent, const Pusher& by);
    /// With no `commit`, the intent is closed at trunk's tip.
    void close(Intent intent, const std::string& user, const Oid& commit = {});

    [[nodiscard]] Result<void> check_dependencies(IntentId id, const std::vector<IntentId>& after) const;
    /// The state of an intent with `spec` that nobody holds: `blocked` or `open`.
    [[nodiscard]] Intent::State untaken_state(const IntentSpec& spec) const;
    /// Saves `intent` in `state`, and announces that.
    void record(Intent intent, Intent::State state, Event::Kind kind, const std::string& user);
    void tell_of_conflicts(IntentId id, const std::map<IntentId, std::string>& known, const std::string& user);
    void notify(IntentId id, Event notice);
    [[nodiscard]] IntentView view(IntentId id) const;

    IntentTable* table_;
    Cycle* cycle_;
    const Limits* limits_;
};

[[nodiscard]] std::unexpected<Error> no_such_intent();

}  // namespace ft
