#pragma once

#include <map>
#include <mutex>

#include "gitd/os/files.hpp"
#include "gitd/store/git_store.hpp"
#include "lanes/checks/runs.hpp"
#include "lanes/ledger/ledger.hpp"

namespace ft {

/// Makes held proposals fetchable at `refs/held/ID`, and what external checks are to test at `refs/checks/ID`. Git
/// serves any object that it can find to anyone who names it, so these stay out of the repository, in a directory that
/// git is shown only for callers who have signed in.
class HeldRefs {
public:
    HeldRefs(fs::path scratch, GitStore& store) : scratch_(std::move(scratch)), store_(&store) {}

    /// Shows the proposals `held`, and every stored offer. `show_only` and `follow` are for one thread at a time; the
    /// rest is safe from any thread.
    void show_only(std::span<const ProposalId> held, const Ledger& ledger);
    /// Applies the rows of a committed record, which `ledger` has too.
    void follow(std::span<const Row> rows, const Ledger& ledger);

    [[nodiscard]] std::vector<Ref> list() const;
    /// An object directory with all that they reach outside the repository; empty if none is held.
    [[nodiscard]] fs::path objects() const;

private:
    struct Held {
        Oid head;
        fs::path pack;
    };

    /// Reads what a ref is to show. Null for one that is to go.
    using Load = std::function<Offer(const Ledger&)>;

    void show(ProposalId id, bool is_held);
    void show(RunId id, bool is_offered);
    void apply_pending(const Ledger& ledger);
    [[nodiscard]] fs::path write_pack(const std::string& ref, const Offer& offer);

    fs::path scratch_;
    GitStore* store_;
    std::optional<ScratchDirectory> directory_;
    std::map<std::string, Load> pending_;
    mutable std::mutex mutex_;
    std::map<std::string, Held> held_;
};

}  // namespace ft
