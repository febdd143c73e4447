// How a cycle takes up a commit that someone else has put on the upstream's trunk.

#include "lanes/land/cycle.hpp"
#include "notes/git/commit.hpp"
#include "notes/git/hash.hpp"
#include "notes/message.hpp"
#include "notes/text/encoding.hpp"
#include "notes/verify.hpp"

namespace ft {
namespace {

/// Makes `commit`, a child of the tip, the tip, and indexes all that it brings. Returns the commits that it merges in.
std::vector<Oid> extend_trunk(Ledger& ledger, const Oid& commit, const Objects& objects) {
    std::vector<Oid> brought;
    Head& head = ledger.head;
    head.tip = commit;
    head.tree = read_commit(objects, commit).tree;
    ++head.height;
    for (std::vector<Oid> waiting{commit}; !waiting.empty();) {
        const Oid id = waiting.back();
        waiting.pop_back();
        if (!ledger.height_of(id)) {
            ledger.put_place(id, head.height, id == commit);
            std::ranges::copy(read_commit(objects, id).parents, std::back_inserter(waiting));
            brought.push_back(id);
        }
    }
    std::erase(brought, commit);
    return brought;
}

/// If the adopted commit is this repository's next landing, the server has been restored from a backup that is older
/// than that landing, and must not land the same work again.
void recall_landing(Ledger& ledger, const Commit& adopted) {
    Head& head = ledger.head;
    const Attribution claim = claim_of(adopted).value_or(Attribution{});
    if (claim.landing == head.landings + 1 && claim.original && !ledger.receipt(claim.original)) {
        ++head.landings;
        ledger.put(Table::receipts, claim.original.raw(),
                   Receipt{.copy = head.tip, .height = head.height, .epoch = head.epoch});
    }
}

}  // namespace

Event Cycle::adopt(const Oid& commit) {
    const Oid follows = ledger_.head.tip;
    // Another branch may have had a commit first. Its note stays, unless the first parent would then mislead.
    if (!has_lineage(commit) || read_commit(objects_, commit).first_parent() != follows) {
        note_adoption({.commit = commit, .follows = follows});
    }
    for (const Oid& merged : extend_trunk(ledger_, commit, objects_)) {
        if (!has_lineage(merged)) {
            note_adoption({.commit = merged, .merged_by = commit});
        }
    }
    ++ledger_.head.adoptions;
    policy_.reset();
    const Commit adopted = read_commit(objects_, commit);
    recall_landing(ledger_, adopted);
    return announce({.kind = Event::Kind::upstream_adopted,
                     .user = clip(adopted.author.name(), 60),
                     .text = subject_of(adopted.message),
                     .commit = commit,
                     .ref = context_->ref_of(ledger_.head.branch),
                     .old = follows});
}

bool Cycle::has_lineage(const Oid& commit) const {
    Trees trees(objects_);
    const Head& head = ledger_.head;
    return head.branches > 0 && (find_note(trees, tree_of_commit(objects_, head.notes), commit) ||
                                 find_note(trees, tree_of_commit(objects_, head.adoption_notes), commit));
}

void Cycle::note_adoption(AdoptionNote note) {
    note.repository = context_->repository;
    note.unix_seconds = unix_seconds(time_);
    adoption_links_.push_back(
        {note.commit, add_object(adoption_notes_, ObjectType::blob, seal_adoption_note(note, signer()))});
}

}  // namespace ft
