#include "notes/verify_notes.hpp"

#include <unordered_set>

#include "notes/git/commit.hpp"
#include "notes/keys.hpp"
#include "notes/note.hpp"

namespace ft {
namespace {

constexpr std::size_t fan_out_digits = 2;

struct Collector {
    const Objects* objects;
    std::string wanted;  ///< The one commit to look for, in hex; empty for all.
    FiledNotes notes;
    std::unordered_set<Oid> visited;

    [[nodiscard]] bool leads_on(std::string_view prefix, std::string_view name) const {
        return wanted.empty() || equal_ignoring_case(std::string_view(wanted).substr(prefix.size(), name.size()), name);
    }

    void add(const Oid& commit, const Oid& note) {
        std::vector<Oid>& filed = notes[commit];
        if (std::ranges::find(filed, note) == filed.end()) {
            filed.push_back(note);
        }
    }

    void descend(const Oid& directory, const std::string& prefix) {
        // No two commits share a note, and a few trees that repeat each other would describe billions.
        if (!visited.insert(directory).second) {
            throw Fault("the notes are damaged: they hold the tree " + directory.hex() + " twice");
        }
        Trees trees(*objects);
        for (const TreeItem& item : trees.at(directory).items()) {
            if (!leads_on(prefix, item.name)) {
                continue;
            }
            const std::string hex = prefix + std::string(item.name);
            if (item.entry.is_tree() && item.name.size() == fan_out_digits && hex.size() < Oid::size_hex) {
                descend(item.entry.id, hex);
            } else if (const auto commit = Oid::from_hex(hex); commit && item.entry.is_file()) {
                add(*commit, item.entry.id);
            }
        }
    }
};

}  // namespace

FiledNotes all_filed_notes(const Objects& objects, const Oid& root) {
    Collector collector{&objects, {}, {}, {}};
    collector.descend(root, "");
    return std::move(collector.notes);
}

std::vector<Oid> filed_notes_of(const Objects& objects, const Oid& root, const Oid& commit) {
    Collector collector{&objects, commit.hex(), {}, {}};
    collector.descend(root, "");
    return std::move(collector.notes[commit]);
}

NotesTip read_notes_tip(const Objects& objects, const Oid& tip) {
    if (!tip) {
        return {{}, 0};
    }
    const Commit commit = read_commit(objects, tip);
    // The server's notes commits end by naming the newest landing.
    const std::string_view message = trim(commit.message);
    const auto newest = Oid::from_hex(message.substr(message.rfind(' ') + 1));
    if (!newest || commit.committer.name() != committer_name) {
        return {commit.tree, std::nullopt};
    }
    const std::vector<Oid> notes = filed_notes_of(objects, commit.tree, *newest);
    return {commit.tree, notes.size() == 1 ? landing_in_note(objects, notes.front()) : std::nullopt};
}

std::optional<std::uint64_t> landing_in_note(const Objects& objects, const Oid& blob) {
    const auto note = parse_note(objects.read(blob, ObjectType::blob)->data);
    return note ? parse_number<std::uint64_t>(note->landing_id) : std::nullopt;
}

}  // namespace ft
