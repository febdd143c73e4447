#pragma once

#include "gitd/client/capture/read_set.hpp"

namespace ft::client {

/// The captured reads that the work in one commit relies on, and what becomes of them when it lands. A landing ends
/// them, except for the work that it leaves behind, such as uncommitted edits.
class WorkReads {
public:
    enum class Uncommitted { left_out, included };

    /// Whether the worktree has any reads, for whatever work.
    [[nodiscard]] static bool exist(const Clone& clone);

    /// `clone` must outlive it. `trunk` tells which earlier pushes have landed since.
    WorkReads(const Clone& clone, const Oid& trunk, const Oid& head, Uncommitted uncommitted,
              ReadsFor purpose = ReadsFor::proposal);

    [[nodiscard]] const ReadSet& set() const { return set_; }

    /// For a push that carried `set()`. Returns whether it left no work behind.
    bool on_landed();
    /// For a push that carried `set()` and is queued or held. A later command looks whether it has landed.
    void on_undecided();

private:
    void settle_undecided() const;
    void retire(const PushedReads& pushed) const;
    void note_left_behind();

    const Clone* clone_;
    Oid trunk_;
    ReadLog log_;
    PushedReads pushed_;
    ReadSet set_;
};

}  // namespace ft::client
