#include "notes/adoption_note.hpp"

#include <nlohmann/json.hpp>

#include "notes/git/commit.hpp"
#include "notes/notes_tree.hpp"
#include "notes/signed_note.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

using nlohmann::json;

constexpr std::string_view adopted_kind = "adopted";

Oid id_in(const json& value) {
    return Oid::from_hex(value.get<std::string>()).value();
}

std::optional<AdoptionNote> open(const Objects& objects, const Oid& blob, const Oid& commit,
                                 const std::optional<std::vector<PublishedKey>>& keys) {
    try {
        const auto object = open_signed_note(adopted_kind, objects.read(blob, ObjectType::blob)->data, commit, keys);
        if (!object) {
            return std::nullopt;
        }
        AdoptionNote note{object->at("colonyId"), commit,
                          object->contains("follows") ? id_in(object->at("follows")) : Oid{},
                          from_iso8601(object->at("time").get<std::string>()).value(), object->value("acceptedBy", "")};
        note.merged_by = object->contains("mergedBy") ? id_in(object->at("mergedBy")) : Oid{};
        for (const json& dropped : object->value("drops", json::array())) {
            note.drops.push_back(id_in(dropped));
        }
        return note;
    } catch (const std::exception&) {
        return std::nullopt;
    }
}

}  // namespace

std::string seal_adoption_note(const AdoptionNote& note, const Signer& signer) {
    json fields = json::object();
    if (note.follows) {
        fields["follows"] = note.follows.hex();
    }
    if (note.merged_by) {
        fields["mergedBy"] = note.merged_by.hex();
    }
    if (!note.accepted_by.empty()) {
        fields["acceptedBy"] = note.accepted_by;
    }
    for (const Oid& dropped : note.drops) {
        fields["drops"].push_back(dropped.hex());
    }
    return seal_signed_note(adopted_kind, std::move(fields), note.repository, note.commit, note.unix_seconds, signer);
}

Adoptions read_adoptions(const Objects& objects, const Oid& tip, const std::optional<std::vector<PublishedKey>>& keys) {
    Adoptions adoptions;
    for (const auto& [commit, blob] : list_notes(objects, tree_of_commit(objects, tip))) {
        if (auto note = open(objects, blob, commit, keys)) {
            adoptions.emplace(commit, std::move(*note));
        }
    }
    return adoptions;
}

std::optional<AdoptionNote> read_adoption(const Objects& objects, const Oid& tip, const Oid& commit,
                                          const std::optional<std::vector<PublishedKey>>& keys) {
    Trees trees(objects);
    const Oid blob = find_note(trees, tree_of_commit(objects, tip), commit);
    return blob ? open(objects, blob, commit, keys) : std::nullopt;
}

}  // namespace ft
