#pragma once

#include <span>
#include <unordered_map>

#include "ft/clock.hpp"
#include "notes/git/tree.hpp"

namespace ft {

struct NoteLink {
    Oid commit;
    Oid note;
};

/// Adds to `made` one notes commit on top of `tip` (none for the first) that attaches `links`, and returns its id.
/// Its message is `subject` and the last of their commits.
/// Notes are filed as `ab/cd/rest`, so the cost follows their number here and not the number already there.
[[nodiscard]] Oid add_notes(const Objects& objects, const Oid& tip, std::span<const NoteLink> links, Time time,
                            ObjectSet& made, std::string_view subject = "Lineage up to");

/// The note of `commit` in the notes tree `root`, at whatever depth it is filed; none if it has no note.
[[nodiscard]] Oid find_note(Trees& trees, const Oid& root, const Oid& commit);

/// The note of every commit in the notes tree `root`.
[[nodiscard]] std::unordered_map<Oid, Oid> list_notes(const Objects& objects, const Oid& root);

}  // namespace ft
