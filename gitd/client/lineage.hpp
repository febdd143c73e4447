#pragma once

#include <unordered_map>

#include "gitd/client/clone.hpp"
#include "notes/verify.hpp"
#include "notes/verify_notes.hpp"

namespace ft::client {

/// The notes of a clone, for looking at a few commits.
class Lineage {
public:
    /// `clone` and `objects` must outlive it. Without `keys`, signatures go unchecked.
    Lineage(const Clone& clone, const Objects& objects, std::optional<std::vector<PublishedKey>> keys = {});

    [[nodiscard]] Checked verify(const Oid& commit) const;
    [[nodiscard]] bool has_note(const Oid& commit) const {
        return !filed_notes_of(*objects_, notes_tree_, commit).empty();
    }

    /// Whether the server has signed that `commit` did not land, and came from the upstream.
    [[nodiscard]] bool is_adopted(const Oid& commit) const;
    /// For each pushed commit that a landing between `head`'s fork and `trunk` stands for, that landing.
    /// Commits that were squashed into it, or dropped beside it as empty, count.
    [[nodiscard]] std::unordered_map<Oid, Oid> landed_copies(const Oid& head, const Oid& trunk) const;

private:
    const Clone* clone_;
    const Objects* objects_;
    Oid notes_tree_;
    VerifyOptions standard_;
};

}  // namespace ft::client
