#include "notes/notes_tree.hpp"

#include <fmt/core.h>

#include "notes/git/commit.hpp"
#include "notes/git/hash.hpp"
#include "notes/git/tree_edit.hpp"
#include "notes/seal.hpp"

namespace ft {
namespace {

Path note_path(const Oid& commit) {
    return Path(commit.hex().insert(4, "/").insert(2, "/"));
}

void collect(const Objects& objects, const Oid& tree, const std::string& prefix, std::unordered_map<Oid, Oid>& notes) {
    Trees trees(objects);
    for (const TreeItem& item : trees.at(tree).items()) {
        const std::string hex = prefix + std::string(item.name);
        if (item.entry.is_tree() && hex.size() < Oid::size_hex) {
            collect(objects, item.entry.id, hex, notes);
        } else if (const auto commit = Oid::from_hex(hex); commit && item.entry.is_file()) {
            notes.emplace(*commit, item.entry.id);
        }
    }
}

}  // namespace

Oid add_notes(const Objects& objects, const Oid& tip, std::span<const NoteLink> links, Time time, ObjectSet& made,
              std::string_view subject) {
    std::vector<Change> changes;
    changes.reserve(links.size());
    for (const NoteLink& link : links) {
        changes.push_back({note_path(link.commit), {}, {Mode::file, link.note}});
    }
    Trees trees(objects);
    const Oid root = edit_tree(trees, tree_of_commit(objects, tip), changes, made);
    const std::string parent = tip ? fmt::format("parent {}\n", tip.hex()) : "";
    return add_object(made, ObjectType::commit,
                      fmt::format("tree {0}\n{1}author {2}\ncommitter {2}\n\n{4} {3}\n", root.hex(), parent,
                                  server_person(time), links.back().commit.hex(), subject));
}

Oid find_note(Trees& trees, const Oid& root, const Oid& commit) {
    const std::string hex = commit.hex();
    Oid directory = root;
    for (std::string_view rest = hex; directory && !rest.empty(); rest.remove_prefix(2)) {
        const Tree& tree = trees.at(directory);
        if (const Entry note = tree.find(rest); note.is_file()) {
            return note.id;
        }
        directory = tree.find(rest.substr(0, 2)).subtree();
    }
    return {};
}

std::unordered_map<Oid, Oid> list_notes(const Objects& objects, const Oid& root) {
    std::unordered_map<Oid, Oid> notes;
    collect(objects, root, "", notes);
    return notes;
}

}  // namespace ft
