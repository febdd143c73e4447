#include "gitd/client/lineage.hpp"

#include "gitd/client/clone_objects.hpp"
#include "notes/adoption_note.hpp"
#include "notes/notes_tree.hpp"

namespace ft::client {

Lineage::Lineage(const Clone& clone, const Objects& objects, std::optional<std::vector<PublishedKey>> keys)
    : clone_(&clone), objects_(&objects) {
    const NotesTip tip = read_notes_tip(objects, clone.find_commit(std::string(notes_ref)));
    notes_tree_ = tip.tree;
    standard_ = {std::move(keys), tip.newest_landing, false};
}

Checked Lineage::verify(const Oid& commit) const {
    Trees trees(*objects_);
    return verify_commit(trees, commit, filed_notes_of(*objects_, notes_tree_, commit), standard_);
}

bool Lineage::is_adopted(const Oid& commit) const {
    return !has_note(commit) &&
           read_adoption(*objects_, clone_->find_commit(std::string(adoption_notes_ref)), commit, standard_.keys);
}

std::unordered_map<Oid, Oid> Lineage::landed_copies(const Oid& head, const Oid& trunk) const {
    std::unordered_map<Oid, Oid> copies;
    const std::vector<Oid> own = clone_->ids({"rev-list", "--first-parent", head.hex(), '^' + trunk.hex(), "--"});
    if (own.empty()) {
        return copies;
    }
    // Not since the merge base: a branch that has merged trunk may already contain the copies of its own commits.
    Words since_fork{"rev-list", "--first-parent", trunk.hex()};
    if (const Oid fork = read_commit(*objects_, own.back()).first_parent(); fork && objects_->type_of(fork)) {
        since_fork.push_back('^' + fork.hex());
    }
    since_fork.emplace_back("--");
    fetch_left_out_notes(*clone_);
    Trees trees(*objects_);
    for (const Oid& landing : clone_->ids(since_fork)) {
        const Commit commit = read_commit(*objects_, landing);
        const auto claim = claim_of(commit);
        if (!claim) {
            continue;
        }
        copies.emplace(claim->original, landing);
        const Oid blob = find_note(trees, notes_tree_, landing);
        const ObjectPtr bytes = blob ? objects_->find(blob) : nullptr;
        // Few notes have the field, and looking for its name is far cheaper than parsing them all.
        const auto note = bytes && bytes->data.contains("\"folded\"") ? parse_note(bytes->data) : Note{};
        for (const NotedProposal& proposal : note ? note->proposals : std::vector<NotedProposal>{}) {
            for (const Oid& folded : proposal.folded) {
                copies.emplace(folded, landing);
            }
        }
    }
    return copies;
}

}  // namespace ft::client
