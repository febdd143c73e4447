// Git's objects, and the lineage that is attached to them.

#include <set>

#include "hooks/receive/fsck.hpp"
#include "notes/git/hash.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/message.hpp"
#include "notes/seal.hpp"
#include "notes/signature.hpp"
#include "notes/text/encoding.hpp"
#include "notes/verify.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace ft::fuzz {
namespace {

/// Stands for the check of connectivity that comes first in a push: every id names a blob.
class AnyBlob final : public Objects {
public:
    [[nodiscard]] ObjectPtr find(const Oid& /*id*/) const override { return make_object(ObjectType::blob, {}); }
};

bool passes(const ObjectPtr& object, Strictness strictness) {
    const NewObject pushed{hash_object(object->type, object->data), object, {}};
    ObjectSet objects;
    objects.add(pushed);
    return check_objects(objects, strictness, AnyBlob{}).has_value();
}

void check_safe_names(const Tree& parsed) {
    std::set<std::string_view> names;
    for (const auto& [name, entry] : parsed.items()) {
        ensure(names.insert(name).second, "no name passes twice");
        ensure(name != "." && name != ".." && !name.contains('/'), "no name leaves its directory");
        ensure(!equal_ignoring_case(name, ".git") && !equal_ignoring_case(name, "git~1"), "no name is git's own");
        ensure(entry.is_file() || !equal_ignoring_case(name, ".gitmodules"), ".gitmodules is a plain file");
        ensure(parsed.find(name) == entry, "each entry is found by its name");
    }
}

void check_sealing(const Commit& original) {
    static const Ed25519Signer signer(std::string(Ed25519Signer::seed_bytes, 's'));
    const Oid parent = hash_object(ObjectType::commit, "parent");
    const Note noted{"repository",
                     "7",
                     {{.id = "9",
                       .agent_id = "agent-1",
                       .intent = {.title = subject_of(original.message)},
                       .original = parent,
                       .original_object = original.signature_header.empty() ? "" : original.object->data}}};
    const SealedCommit sealed = seal(original, noted, {original.tree, parent, Time{}}, signer);
    ObjectSet objects;
    const Oid id = add_object(objects, ObjectType::commit, sealed.commit);
    const Oid note_id = add_object(objects, ObjectType::blob, sealed.note);
    const Commit landed = read_commit(objects, id);
    ensure(passes(landed.object, Strictness::strict), "a sound commit lands as a sound commit");
    ensure(landed.author.line == original.author.line, "a landing keeps its author");
    ensure(landed.parents == std::vector{parent}, "a landing has one parent");
    ensure(ft_trailers(landed.message).size() == 6, "a landing has the server's trailers and no others");
    ensure(claim_of(landed).value().agent == "agent-1", "a message cannot speak for the server");

    Trees trees(objects);
    const VerifyOptions standard{.keys = std::vector<PublishedKey>{{signer.public_key(), {}, {}}}};
    ensure(verify_commit(trees, id, {&note_id, 1}, standard).verdict == Verdict::intact, "a landing verifies");
}

void check_text(std::string_view input) {
    const std::string text = to_utf8(input);
    ensure(to_utf8(text) == text, "mended text is valid");
    ensure(printable(input).find_first_of("\n\r\x1b") == std::string::npos, "shown text cannot steer a terminal");
    ensure(to_utf8(clip(text, 9)) == clip(text, 9), "text is clipped between characters");
    ensure(from_base64(to_base64(input)) == input, "base64 reads back");
    std::ignore = fold_case(input);
    std::ignore = from_iso8601(input);
}

}  // namespace

void tree(std::string_view input) {
    const ObjectPtr object = make_object(ObjectType::tree, std::string(input));
    const auto parsed = parse_tree(object);
    const bool strict = passes(object, Strictness::strict);
    const bool lenient = passes(object, Strictness::history);
    ensure((lenient || !strict) && (parsed || !lenient), "each check is within the last");
    if (!parsed) {
        return;
    }
    const auto items = parsed->items();
    const std::string encoded = encode_tree(std::vector(items.begin(), items.end()));
    ensure(parsed->is_canonical() == (encoded == input), "a tree is canonical exactly if it encodes to itself");
    ensure(parsed->is_canonical() || !strict, "a proposal's trees are canonical");
    const Tree again = parse_tree(make_object(ObjectType::tree, encoded)).value();
    ensure(again.is_canonical() && for_each_difference(*parsed, again, [](auto&&...) { return false; }),
           "encoding keeps every entry");
    if (lenient) {
        check_safe_names(*parsed);
    }
}

/// The input is read both as a commit and as a tag.
void commit(std::string_view input) {
    if (parse_tag_target(input)) {
        const ObjectPtr tag = make_object(ObjectType::tag, std::string(input));
        ensure(passes(tag, Strictness::history) || !passes(tag, Strictness::strict), "history may hold any sound tag");
    }
    const auto parsed = parse_commit(make_object(ObjectType::commit, std::string(input)));
    if (!parsed) {
        return;
    }
    ensure(input.ends_with(parsed->raw_message), "the message is the commit's end");
    std::ignore = claim_of(*parsed);
    std::ignore = parsed->author.name();
    std::ignore = to_iso8601(parsed->committer.seconds());
    std::ignore = commit_signature_holds({}, parsed->signature_header, input);
    const std::string replaced = replace_ft_trailers(parsed->message, "FT-Mark: 1\n");
    ensure(ft_trailers(replaced).size() == 1, "every FT- line is removed");
    ensure(subject_of(replaced) == subject_of(parsed->message) || subject_of(parsed->message).empty(),
           "trailers leave the subject alone");
    if (passes(parsed->object, Strictness::strict)) {
        ensure(parsed->author.well_formed() && parsed->committer.well_formed(), "what was checked is what is read");
        check_sealing(*parsed);
    }
}

/// The input is read as a note, as a list of keys, and as text that goes into a note.
void note(std::string_view input) {
    if (const auto parsed = parse_note(input)) {
        // A note from another tool may say more, so it is the first copy that must stay the same.
        const std::string encoded = encode_note(parse_note(encode_note(*parsed)).value());
        const Note again = parse_note(encoded).value();
        ensure(encode_note(again) == encoded, "a note reads back");
        ensure(answerable_for(again) == answerable_for(*parsed), "a copy names the same people");
    }
    if (const auto keys = parse_keys(input)) {
        const std::string encoded = encode_keys(*keys);
        ensure(encode_keys(parse_keys(encoded).value()) == encoded, "keys read back");
        ensure(split(encode_allowed_signers(*keys), '\n').size() == keys->size(), "each key has one line");
    }
    const std::string text(input.substr(0, 64));
    check_text(text);
    const NotedWrite write{Path(text), {Mode::file, hash_object(ObjectType::blob, text)}};
    const Note made{"repository", "1", {{.model = text, .intent = {.title = text}, .write_set = {write}}}};
    ensure(parse_note(encode_note(made)).value().proposals.at(0).write_set.at(0) == write, "any path reads back");
}

}  // namespace ft::fuzz
