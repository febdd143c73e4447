#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "lanes/proposals/cycle_result.hpp"
#include "lanes/work/intent_editor.hpp"

namespace ft {

/// Gets the answer to a call, once, when that is durable. A take that found nothing gets none.
using IntentReply = std::function<void(Result<std::optional<IntentView>>)>;

/// Someone who waits for the best open intent.
struct Taker {
    Pusher by;
    Time until;
    IntentReply reply;
    Wanted wanted = Wanted::any;
};

/// Queues calls about intents for the writer's next cycle, and keeps takers waiting until an intent is open.
class IntentService {
public:
    IntentService(const Context& context, const Head& head);

    [[nodiscard]] const IntentTable& table() const { return *table_; }
    /// Safe to use from any thread.
    [[nodiscard]] HolderActivity& activity() { return activity_; }
    [[nodiscard]] IntentEditor editor(Cycle& cycle) { return {*table_, cycle, *context_->limits}; }

    /// Calls and takes are carried out in the next cycle.
    void call(IntentCall call, IntentReply reply) { calls_.emplace_back(std::move(call), std::move(reply)); }
    /// `number` is the caller's name for this wait. Takers are served from the lowest.
    void take(std::uint64_t number, Taker taker);
    /// Forgets a taker that has not been answered, and never answers it.
    void cancel_take(std::uint64_t number);
    /// Has faded leases judged again. Call it when `HolderActivity::record_call` returns true.
    void holder_is_back() { holder_is_back_ = true; }

    void renew_leases(const Pusher& pusher, Time now) {
        holder_is_back_ = activity_.record_call(pusher.id, now) || holder_is_back_;
    }

    [[nodiscard]] bool has_calls() const { return !calls_.empty() || has_new_taker_; }
    /// When a cycle is next needed though nothing new comes.
    [[nodiscard]] std::optional<Time> next_due() const;

    /// Takes up the policy's rules, ends the leases of those who have lost their access, and turns such takers away.
    void sweep(Cycle& cycle);
    /// Carries out the calls, reviews leases, serves takers, and drafts the rows. With `closing`, every taker is
    /// answered. A lease does not end while `is_proposed` says that the work for its intent awaits a verdict.
    void work(Cycle& cycle, bool closing, const std::function<bool(const Intent&)>& is_proposed);
    /// In place of `work`, for a cycle of a protected branch: drafts the rows. Returns whether there were any.
    bool write(Cycle& cycle);
    /// The answers of the cycle that has just been drafted.
    [[nodiscard]] std::vector<PendingAnswer> take_answers();
    /// No cycle is in flight any more.
    void on_all_committed() { ahead_of_journal_ = false; }
    /// After a failure: the answers for everyone who waits, each to be given the error.
    [[nodiscard]] std::vector<PendingAnswer> give_up_calls();
    /// Forgets what failed cycles have changed.
    void forget_uncommitted(const Head& head);
    /// Reads the table again, and renews every lease.
    void start_over(const Head& head);

private:
    using CallResult = Result<std::optional<IntentView>>;

    void restore(const Head& head);
    void follow_policy(Cycle& cycle);
    void serve_takers(Cycle& cycle, bool closing);
    void answer_taker(std::uint64_t number, CallResult result);

    const Context* context_;
    HolderActivity activity_;
    std::unique_ptr<IntentTable> table_;
    std::vector<std::pair<IntentCall, IntentReply>> calls_;
    std::map<std::uint64_t, Taker> takers_;
    std::set<std::pair<Time, std::uint64_t>> deadlines_;
    std::vector<std::pair<IntentReply, CallResult>> answers_;
    Time budget_day_;  ///< The start of the day on which budgets were last looked at afresh.
    bool has_new_taker_ = false;
    bool holder_is_back_ = false;
    /// The table may hold changes that are in a record which has not been committed.
    bool ahead_of_journal_ = false;
};

}  // namespace ft
