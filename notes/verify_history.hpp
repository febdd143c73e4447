#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "notes/adoption_note.hpp"
#include "notes/verify.hpp"
#include "notes/verify_notes.hpp"

namespace ft {

/// The lines of history to check. They are followed by the first parents written in each commit, or by what an
/// adoption says.
struct Tips {
    Oid trunk;
    Oid named;               ///< Offered as trunk, so all of it needs lineage. May be none.
    std::vector<Oid> local;  ///< May hold work that has not landed; only what poses as a landing is checked.
    bool rewound = false;    ///< A fetch has just moved trunk backwards or sideways.
    std::map<std::string, Oid> branches;  ///< The protected branches that are to be checked too, by name.
};

/// Which commits must have lineage, and what became of the notes that belong to none of them.
struct Survey {
    std::vector<Oid> commits;  ///< Each goes through `verify_commit`. Neighbours are mostly parent and child.
    std::vector<Oid> lost;     ///< Commits that have notes and should be on trunk, but are not.
    std::size_t imported = 0;
    std::size_t adopted = 0;  ///< From the upstream.
    std::size_t dropped = 0;  ///< Landings that a rewrite of the upstream took off trunk, as an admin accepted.
    std::size_t unlanded = 0;
    std::size_t notes_ahead = 0;                     ///< Of landings that are newer than this copy of trunk.
    std::map<std::string, std::size_t> on_branches;  ///< The landings of each branch that is checked.
    std::size_t elsewhere = 0;                       ///< Landings on branches that are not.
    Oid cut_at;                                      ///< The commit whose parent is absent, if that hides any landing.
};

[[nodiscard]] Survey survey_history(const Objects& objects, const Tips& tips, const FiledNotes& notes,
                                    const Adoptions& adoptions = {});

}  // namespace ft
