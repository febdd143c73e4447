#pragma once

#include <string>

#include "ft/signer.hpp"
#include "notes/git/commit.hpp"
#include "notes/note.hpp"

namespace ft {

/// Where and when a commit lands.
struct Placement {
    Oid tree;
    Oid parent;
    Time time;
};

/// The bytes of a landed commit and of its note.
struct SealedCommit {
    std::string commit;
    std::string note;
};

/// Makes the trunk commit that copies `original`'s author and message, tied to `note` and signed twice by `signer`.
/// `note` holds exactly one proposal.
/// It has no `encoding` header, with which git would show other text than the server has judged.
[[nodiscard]] SealedCommit seal(const Commit& original, const Note& note, const Placement& placement,
                                const Signer& signer);

/// The server as the author or committer of a commit made at `time`.
[[nodiscard]] std::string server_person(Time time);

}  // namespace ft
