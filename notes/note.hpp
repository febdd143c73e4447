#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ft/proposal.hpp"

namespace ft {

inline constexpr std::string_view notes_ref = "refs/notes/firetrident";
inline constexpr std::string_view note_schema = "firetrident.lineage/v1";

/// A read with what it found.
struct NotedRead {
    Read read;
    Oid found;  ///< The blob or directory that was read; none for an absence or a search.
    bool is_directory = false;
};

struct NotedWrite {
    Path path;
    Entry entry;  ///< Absent for a deletion.

    bool operator==(const NotedWrite&) const = default;
};

/// How a file that both trunk and the change had touched came to be what landed.
enum class MergeMethod {
    lines,      ///< The edits were apart, or were insertions into a plain list.
    folded,     ///< As `lines`, but an edit that both sides made was taken once.
    structure,  ///< Lines collided, and imports, keys or definitions were merged one by one.
    entries,    ///< A lockfile was merged entry by entry.
    generated,  ///< A command of the policy made the file again.
    moved,      ///< One side only moved the file, and the other's edit followed it.
};

/// As a note has them, in the same order.
inline constexpr auto merge_method_names =
    std::to_array<std::string_view>({"lines", "folded", "structure", "entries", "generated", "moved"});

/// The blobs of a file that both trunk and the change had touched. A side that has no such file has none.
struct NotedMerge {
    Path path;
    Oid base;
    Oid trunk;
    Oid theirs;
    Oid result;
    MergeMethod how = MergeMethod::lines;
    Path moved_from;  ///< The file's path at the base, if a side has moved it.
};

struct Evidence {
    std::string name;
    bool ok = true;
    std::uint64_t ms = 0;
    std::string run;  ///< Only for a check of the policy, as is `tree`.
    Oid tree;
};

/// A candidate that lost to the landing.
struct NotedRival {
    std::string intent;
    std::string proposal;  ///< Empty if it never got that far, as are the next two.
    std::string agent_id;
    Oid head;
    std::string reason;
};

struct NotedIntent {
    std::string id;
    std::string title;
    std::string why;
    std::string created_by;
    std::string source;  ///< `human` or `agent`.
    std::string request;
};

/// One proposal's part in a landing. Texts that do not apply are empty.
struct NotedProposal {
    std::string id;
    std::string agent_id;
    std::string agent_kind;  ///< `human` or `agent`.
    std::string model;
    std::string lane;
    std::uint32_t priority = priority_default;
    NotedIntent intent;
    Oid base;
    Oid original;
    std::string original_object;  ///< The raw pushed commit, if it was signed.
    std::vector<Oid> folded;      ///< Other pushed commits that this landing stands for: squashed or dropped.
    std::string reads;            ///< `observed`, `declared` or `none`.
    std::vector<NotedRead> read_set;
    std::vector<NotedWrite> write_set;
    std::vector<NotedMerge> merged;
    std::vector<Decision> decisions;
    std::vector<Evidence> checks;
    std::vector<std::string> remarks;  ///< What screening noticed and asked nobody about.
    Oid reverts;
    std::string learned_from;  ///< For a rule, the proposal whose rejection taught it.
    std::vector<NotedRival> rivals;
    Oid backport_of;  ///< The commit of another branch that it repeats.
    std::string sponsor;
    std::string worker;
};

/// The lineage of one landed commit; docs/reference/lineage.md gives its format.
struct Note {
    std::string repository;
    std::string landing_id;
    std::vector<NotedProposal> proposals;
    std::string branch;           ///< Empty for trunk.
    std::uint64_t branch_id = 0;  ///< Greater each time that a branch of that name comes to be protected.
};

/// The note's one canonical form, which is what is hashed and signed.
[[nodiscard]] std::string encode_note(const Note& note);

/// A decision as a note has it, in JSON.
[[nodiscard]] std::string encode_decision(const Decision& decision);

/// Passes over fields that it does not know, and leaves empty those that are not there.
[[nodiscard]] Result<Note> parse_note(std::string_view bytes);

/// The person who approved it, else the person who asked for its intent, else the pusher's sponsor, else nobody.
[[nodiscard]] std::optional<std::string> answerable_for(const NotedProposal& proposal);

}  // namespace ft
