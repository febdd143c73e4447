#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "ft/objects.hpp"
#include "notes/keys.hpp"

namespace ft {

inline constexpr std::string_view adoption_notes_ref = "refs/notes/firetrident-adopted";

/// The server's word that a commit of trunk came from the upstream; docs/reference/lineage.md gives its format.
struct AdoptionNote {
    std::string repository;
    Oid commit;
    /// Trunk before `commit`. One of its parents, but not the first if someone merged trunk into their own
    /// work.
    Oid follows;
    std::int64_t unix_seconds = 0;
    std::string accepted_by;  ///< The admin who accepted it as a rewritten trunk. It then follows nothing.
    std::vector<Oid> drops;   ///< The landings that the rewrite took off trunk.
    Oid merged_by;            ///< For a commit on the side of a merge: the adopted merge that brought it.
};

[[nodiscard]] std::string seal_adoption_note(const AdoptionNote& note, const Signer& signer);

/// Sound notes, by their commits.
using Adoptions = std::unordered_map<Oid, AdoptionNote>;

/// Reads the notes under the commit `tip`, which may be none. It leaves out what is not as one of `keys` signed it.
[[nodiscard]] Adoptions read_adoptions(const Objects& objects, const Oid& tip,
                                       const std::optional<std::vector<PublishedKey>>& keys);

/// As `read_adoptions`, for one commit.
[[nodiscard]] std::optional<AdoptionNote> read_adoption(const Objects& objects, const Oid& tip, const Oid& commit,
                                                        const std::optional<std::vector<PublishedKey>>& keys);

}  // namespace ft
