#pragma once

#include <functional>
#include <mutex>

#include "ft/journal.hpp"
#include "lanes/land/ref_moves.hpp"

namespace ft {

class Repository;
class Writer;

/// A push that moves ordinary refs, and has been checked but for what can still change.
struct RefPush {
    std::vector<std::string> names;  ///< Of all the refs that it may move.
    /// Called when nothing else can move those refs. An error refuses the push.
    std::function<Result<RefEdit>()> choose_moves;
    /// Learns whether the moves are durable.
    std::function<void(const Result<void>&)> done;
};

/// Commits the pushes to one repository's ordinary refs. Those that wait together share a record, and so a sync. Safe
/// to call from any thread.
class RefPushes {
public:
    explicit RefPushes(Repository& repository) : repository_(&repository) {}

    /// Does not wait.
    void add(RefPush push);
    /// As `add`, and blocks until the moves are durable.
    [[nodiscard]] Result<void> add_and_wait(std::vector<std::string> names,
                                            std::function<Result<RefEdit>()> choose_moves);

private:
    void commit_waiting(Writer& writer);

    Repository* repository_;
    std::mutex mutex_;
    std::vector<RefPush> waiting_;
};

}  // namespace ft
