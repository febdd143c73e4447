#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "lanes/writer/branch.hpp"

namespace ft {

/// Learns whether what was asked of the writer has become durable.
using Done = std::function<void(Result<void>)>;

/// Work for the start of a cycle, such as a person's decision or the result of a run. It changes nothing if it fails.
using WriterCommand = std::move_only_function<Result<void>(Cycle&, Branch&)>;

/// A branch that the writer has in memory, with what waits for its next cycle.
struct LoadedBranch {
    struct Withdrawal {
        ProposalId id;
        Waiter waiter;
    };
    struct Command {
        WriterCommand command;
        Done done;
        Result<void> result;
    };

    LoadedBranch(Context own, const Head& seen, RepositoryState& shared)
        : context(std::move(own)),
          head(seen),
          branch(context, Ledger(*context.state, seen), shared),
          used(context.clock->now()) {}

    [[nodiscard]] bool has_callers() const { return !arrivals.empty() || !withdrawals.empty() || !commands.empty(); }

    Context context;
    BranchHead head;  ///< As of its last drafted cycle.
    Branch branch;
    std::vector<Arrival> arrivals;
    std::vector<Withdrawal> withdrawals;
    std::vector<Command> commands;
    bool is_woken = false;  ///< Another branch's cycle has changed something that it depends on.
    Time used;
};

/// Trunk, and the protected branches that have work or have lately had some. The others are only rows.
class LoadedBranches {
public:
    using ByName = std::map<std::string, LoadedBranch>;

    /// `head` is the writer's, as seen from trunk. All three must outlive this.
    LoadedBranches(const Context& context, const Head& head, RepositoryState& shared);

    /// Forgets all, and loads trunk and the branches that are busy.
    void load_afresh();
    /// Loads the branch if need be. Null if it is not protected. Trunk's name is empty.
    [[nodiscard]] LoadedBranch* find(const std::string& name);
    [[nodiscard]] LoadedBranch& trunk() { return by_name_.begin()->second; }
    [[nodiscard]] ByName& all() { return by_name_; }
    [[nodiscard]] const ByName& all() const { return by_name_; }

    /// When `loaded` needs a cycle, if ever.
    [[nodiscard]] std::optional<Time> next_due(const LoadedBranch& loaded) const;
    /// The branch whose turn it is for a cycle. Trunk, if none needs one.
    [[nodiscard]] LoadedBranch& take_turn();
    /// Whether a protected branch has anything under way once `cycle`, which is its own, is durable.
    [[nodiscard]] bool is_busy(const LoadedBranch& loaded, Cycle& cycle) const;
    void unload_idle();

    /// From now on nobody is kept waiting on any branch.
    void close();

private:
    const Context* context_;
    const Head* head_;
    RepositoryState* shared_;
    ByName by_name_;
    std::string served_last_;
    bool is_closing_ = false;
};

}  // namespace ft
