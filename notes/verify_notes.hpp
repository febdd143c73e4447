#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "notes/git/tree.hpp"

/// A notes tree that anyone may have written, read as git reads it. Git finds a note at any depth and in either
/// letter case, and shows all that it finds for a commit joined into one, so a verifier must see them all too.
namespace ft {

/// The distinct notes of each commit.
using FiledNotes = std::unordered_map<Oid, std::vector<Oid>>;

[[nodiscard]] FiledNotes all_filed_notes(const Objects& objects, const Oid& root);

/// The distinct notes of one commit. It reads only the trees on the way to them.
[[nodiscard]] std::vector<Oid> filed_notes_of(const Objects& objects, const Oid& root, const Oid& commit);

/// How far a clone's notes reach.
struct NotesTip {
    Oid tree;
    /// The newest landing that they cover: 0 without notes, and none if the server was not the last to write them.
    std::optional<std::uint64_t> newest_landing;
};

/// `tip` is the commit that the notes ref names, or none.
[[nodiscard]] NotesTip read_notes_tip(const Objects& objects, const Oid& tip);

/// The landing's number in the note `blob`, if it is a note and has one.
[[nodiscard]] std::optional<std::uint64_t> landing_in_note(const Objects& objects, const Oid& blob);

}  // namespace ft
