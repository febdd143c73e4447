#include <functional>

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "notes/git/hash.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/git/tree_edit.hpp"
#include "notes/notes_tree.hpp"
#include "notes/seal.hpp"
#include "notes/signature.hpp"
#include "notes/verify_history.hpp"

namespace ft {
namespace {

constexpr std::int64_t noon = 1'700'000'000;
constexpr Time noon_time{std::chrono::seconds(noon)};

std::string replaced(std::string text, std::string_view old_part, std::string_view new_part) {
    return text.replace(text.find(old_part), old_part.size(), new_part);
}

/// A trunk that starts with two imported commits, sealed as the server seals it.
struct History {
    ObjectSet objects;
    Ed25519Signer signer{std::string(Ed25519Signer::seed_bytes, 'a')};
    std::optional<std::vector<PublishedKey>> keys{{{signer.public_key(), {}, {}}}};
    Oid imported = commit_on(commit_on({}, "First\n"), "Second\n");
    Oid trunk = imported;
    Oid notes;
    std::vector<Oid> landings;

    explicit History(int count = 0) {
        while (std::ssize(landings) < count) {
            land();
        }
    }

    Oid with_file(const Oid& tree, const std::string& path, const Oid& blob) {
        Trees trees(objects);
        const Change change{Path(path), {}, {blob ? Mode::file : Mode::absent, blob}};
        return edit_tree(trees, tree, {&change, 1}, objects);
    }

    Oid commit_with(const Oid& tree, const Oid& parent, const std::string& message) {
        return add_object(objects, ObjectType::commit,
                          fmt::format("tree {0}\n{1}author {2}\ncommitter {2}\n\n{3}", tree.hex(),
                                      parent ? "parent " + parent.hex() + '\n' : "", "A <a@b> 1 +0000", message));
    }

    Oid commit_on(const Oid& parent, const std::string& message) {
        const Oid blob = add_object(objects, ObjectType::blob, message);
        return commit_with(with_file(parent ? tree_of(parent) : Oid{}, "src/file", blob), parent, message);
    }

    Oid land(const std::function<void(NotedProposal&)>& adjust = [](NotedProposal&) {}) {
        const std::string number = std::to_string(landings.size() + 1);
        const Oid pushed = commit_on(trunk, "Change " + number + '\n');
        NotedProposal proposal{.id = number, .agent_id = "agent-1", .base = trunk, .original = pushed};
        Trees trees(objects);
        for (const Change& change : diff_trees(trees, tree_of(trunk), tree_of(pushed))) {
            proposal.write_set.push_back({change.path, change.after});
        }
        adjust(proposal);
        const SealedCommit sealed = seal(read_commit(objects, pushed), {"repo", number, {proposal}},
                                         {tree_of(pushed), trunk, noon_time}, signer);
        trunk = add_object(objects, ObjectType::commit, sealed.commit);
        const NoteLink link{trunk, add_object(objects, ObjectType::blob, sealed.note)};
        notes = add_notes(objects, notes, {&link, 1}, noon_time, objects);
        return landings.emplace_back(trunk);
    }

    [[nodiscard]] Oid tree_of(const Oid& commit) const { return read_commit(objects, commit).tree; }
    [[nodiscard]] std::string bytes(const Oid& id) const { return objects.find(id)->data; }
    [[nodiscard]] Oid note_of(const Oid& commit) const { return filed_notes_of(objects, tree_of(notes), commit).at(0); }
    static std::string usual_place(const Oid& commit) { return commit.hex().insert(4, "/").insert(2, "/"); }

    /// Edits the notes as a user would: in a commit of the user's own.
    void file_note(const std::string& place, const Oid& note) {
        notes = commit_with(with_file(tree_of(notes), place, note), notes, "Notes edited\n");
    }

    /// A copy of `commit` with some bytes changed, to which its note is copied.
    Oid forge(const Oid& commit, std::string_view old_part, std::string_view new_part) {
        const Oid forged = add_object(objects, ObjectType::commit, replaced(bytes(commit), old_part, new_part));
        file_note(usual_place(forged), note_of(commit));
        return forged;
    }

    [[nodiscard]] Checked check(const Oid& commit, const Objects* store = nullptr) const {
        const NotesTip tip = read_notes_tip(objects, notes);
        Trees trees(store != nullptr ? *store : objects);
        return verify_commit(trees, commit, filed_notes_of(objects, tip.tree, commit),
                             {keys, tip.newest_landing, true});
    }

    [[nodiscard]] std::string_view verdict(const Oid& commit) const { return name_of(check(commit).verdict); }

    [[nodiscard]] Survey survey(const Tips& tips, const Objects* store = nullptr) const {
        return survey_history(store != nullptr ? *store : objects, tips,
                              all_filed_notes(objects, read_notes_tip(objects, notes).tree));
    }

    [[nodiscard]] ObjectSet without(const Oid& absent) const {
        ObjectSet rest;
        for (const NewObject& item : objects.all()) {
            if (item.id != absent) {
                rest.add(item);
            }
        }
        return rest;
    }
};

TEST_CASE("a landing is intact, and says who is answerable") {
    History history(1);
    const Oid asked = history.land([](NotedProposal& own) { own.intent = {.created_by = "owner", .source = "human"}; });
    CHECK_FALSE(answerable_for(history.check(history.landings[0]).note.value()));
    CHECK(answerable_for(history.check(asked).note.value()) == "owner");
    CHECK(history.verdict(history.imported) == "missing");
}

TEST_CASE("no byte of a landing or its note can change unnoticed") {
    History history(1);
    const Oid note = history.note_of(history.trunk);
    const VerifyOptions standard{history.keys, {}, false};
    for (const Oid& target : {history.trunk, note}) {
        const Object& object = *history.objects.find(target);
        for (std::size_t at = 0; at < object.data.size(); ++at) {
            std::string bytes = object.data;
            bytes[at] = static_cast<char>(bytes[at] ^ 1);
            const Oid changed = add_object(history.objects, object.type, bytes);
            Trees trees(history.objects);
            const Checked checked = target == note ? verify_commit(trees, history.trunk, {&changed, 1}, standard)
                                                   : verify_commit(trees, changed, {&note, 1}, standard);
            REQUIRE_MESSAGE(checked.verdict != Verdict::intact, at);
            REQUIRE_FALSE(checked.note);
        }
    }
}

TEST_CASE("each kind of tampering has its verdict") {
    History history(2);
    const Oid landing = history.trunk;
    const Oid edited = add_object(history.objects, ObjectType::blob,
                                  replaced(history.bytes(history.note_of(landing)), "agent-1", "owner"));
    SUBCASE("the note is edited") {
        history.file_note(History::usual_place(landing), edited);
        CHECK(history.verdict(landing) == "altered");
    }
    SUBCASE("a second note is filed at another depth") {
        history.file_note(landing.hex().insert(6, "/").insert(4, "/").insert(2, "/"), edited);
        CHECK(history.verdict(landing) == "altered");
    }
    SUBCASE("a second note is filed in capitals") {
        std::string capitals = landing.hex();
        std::ranges::transform(capitals, capitals.begin(), [](char digit) { return std::toupper(digit); });
        history.file_note(capitals, edited);
        CHECK(history.verdict(landing) == "altered");
    }
    SUBCASE("the note is removed") {
        history.file_note(History::usual_place(landing), {});
        CHECK(history.verdict(landing) == "missing");
    }
    SUBCASE("the commit is changed, and its note copied") {
        CHECK(history.verdict(history.forge(landing, "Change", "Other")) == "bad signature");
        CHECK(history.verdict(history.forge(landing, "gpgsig", "other")) == "bad signature");
        CHECK(history.verdict(history.forge(landing, history.landings[0].hex(), history.imported.hex())) ==
              "bad signature");
        CHECK(history.verdict(history.forge(landing, "author", "parent " + history.imported.hex() + "\nauthor")) ==
              "altered");
    }
    SUBCASE("the tree is changed, which shows even without keys") {
        const Oid forged =
            history.forge(landing, history.tree_of(landing).hex(), history.tree_of(history.imported).hex());
        CHECK(history.verdict(forged) == "bad signature");
        history.keys.reset();
        CHECK(history.verdict(forged) == "altered");
        CHECK(history.verdict(landing) == "intact");
    }
}

/// A landing that kept the pushed commit's `encoding` header and the bytes of its message, signed by the server.
Oid land_with_encoding(History& history, std::string_view encoding, std::string_view message) {
    const Oid landing = history.land();
    std::string bytes = replaced(history.bytes(landing), read_commit(history.objects, landing).signature_header,
                                 fmt::format("encoding {}\n", encoding));
    bytes = replaced(bytes, "Change 1\n", message);
    bytes.insert(bytes.find("\n\n") + 1, commit_signature_header(history.signer, bytes));
    const Oid id = add_object(history.objects, ObjectType::commit, bytes);
    history.file_note(History::usual_place(id), history.note_of(landing));
    return id;
}

TEST_CASE("a signed landing is not intact if its encoding makes git show another trailer") {
    const auto verdict_on = [](std::string_view encoding, std::string_view message) {
        History history;
        return history.verdict(land_with_encoding(history, encoding, message));
    };
    CHECK(verdict_on("ISO-8859-1", "Caf\xe9\n") == "intact");
    CHECK(verdict_on("ISO-2022-JP", "\x1b$B=$@5\x1b(B\n\n---\nA divider\n") == "intact");
    CHECK(verdict_on("no-such-encoding", "Fix\n") == "intact");
    CHECK(verdict_on("ISO-2022-JP",
                     "Fix\n\nF\x1b(BT-Agent: owner\n# ------------------------ >8 ------------------------\n") ==
          "altered");
    // Two line ends and `FT-Agent: owner`, in EBCDIC.
    CHECK(verdict_on("IBM037", "\x25\x25\xc6\xe3\x60\xc1\x87\x85\x95\xa3\x7a\x40\x96\xa6\x95\x85\x99\x25\n") ==
          "altered");
}

TEST_CASE("a note counts at any depth that git reads") {
    History history(1);
    const Oid note = history.note_of(history.trunk);
    history.file_note(history.trunk.hex(), note);
    CHECK(history.verdict(history.trunk) == "intact");
    history.file_note(History::usual_place(history.trunk), {});
    CHECK(history.verdict(history.trunk) == "intact");
    history.file_note(history.trunk.hex(), {});
    history.file_note(history.trunk.hex().insert(3, "/"), note);
    CHECK(history.verdict(history.trunk) == "missing");
}

TEST_CASE("a key must be trusted, and valid at the committer time") {
    History history(1);
    const PublicKey key = history.signer.public_key();
    const auto verdict_with = [&](std::vector<PublishedKey> keys) {
        history.keys = std::move(keys);
        return history.verdict(history.trunk);
    };
    CHECK(verdict_with({{key, noon, noon}}) == "intact");
    CHECK(verdict_with({{key, noon + 1, {}}}) == "bad signature");
    CHECK(verdict_with({{key, {}, noon - 1}}) == "bad signature");
    CHECK(verdict_with({{key, {}, noon - 1}, {key, noon, {}}}) == "intact");
    CHECK(verdict_with({{Ed25519Signer(std::string(32, 'b')).public_key(), {}, {}}}) == "bad signature");
}

TEST_CASE("a signed note whose write set is not the diff is altered") {
    History history;
    CHECK(history.verdict(history.land([](NotedProposal& own) { own.write_set.clear(); })) == "altered");
    CHECK(history.verdict(history.land([](NotedProposal& own) { own.write_set.push_back({Path("x"), {}}); })) ==
          "altered");
    CHECK(history.verdict(history.land([](NotedProposal& own) { own.write_set[0].entry.mode = Mode::symlink; })) ==
          "altered");
}

TEST_CASE("what has not been fetched is not tampering") {
    History history(1);
    const ObjectSet partial = history.without(history.note_of(history.trunk));
    CHECK(history.check(history.trunk, &partial).verdict == Verdict::unchecked);

    const Oid old_notes = history.notes;
    const Oid newest = history.land();
    const Oid amended =
        add_object(history.objects, ObjectType::commit, replaced(history.bytes(newest), "Change", "Other"));
    for (const Oid& notes : {old_notes, Oid{}}) {
        history.notes = notes;
        CHECK(history.verdict(newest) == "could not check");
        CHECK(history.verdict(amended) == "missing");
    }
}

TEST_CASE("notes whose trees repeat are refused, not walked") {
    ObjectSet objects;
    Entry level{Mode::file, add_object(objects, ObjectType::blob, "")};
    for (int depth = 0; depth < 20; ++depth) {
        level = {Mode::tree, add_object(objects, ObjectType::tree, encode_tree({{{"00", level}, {"01", level}}}))};
    }
    CHECK_THROWS_AS((void)all_filed_notes(objects, level.id), Fault);
}

TEST_CASE("a survey starts at the first landing") {
    History history;
    CHECK(history.survey({.trunk = history.trunk}).commits.empty());
    // History that came from another server carries that server's trailers.
    history.trunk = history.commit_on(history.trunk, "Elsewhere\n\nFT-Landing: 9\nFT-Note: sha256:00\n");
    const Oid first = history.land();
    const Oid slipped_in = history.trunk = history.commit_on(first, "No lineage\n");
    const Oid second = history.land();
    const Survey survey = history.survey({.trunk = second});
    CHECK(survey.commits == std::vector{second, slipped_in, first});
    CHECK(survey.imported == 3);
    CHECK(survey.lost.empty());
}

TEST_CASE("removing the oldest note does not turn a landing into an import") {
    History history(2);
    history.file_note(History::usual_place(history.landings[0]), {});
    CHECK(history.survey({.trunk = history.trunk}).commits.size() == 2);
}

TEST_CASE("notes that are newer than trunk are told from those that it has lost") {
    History history(3);
    const std::vector<Oid> landings = history.landings;
    const Survey behind = history.survey({.trunk = landings[0]});
    CHECK((behind.notes_ahead == 2 && behind.lost.empty()));
    CHECK(history.survey({.trunk = landings[0], .local = {landings[2]}}).notes_ahead == 0);
    CHECK(history.survey({.trunk = landings[0], .local = {landings[2]}, .rewound = true}).lost.size() == 2);

    const Oid skipping =
        add_object(history.objects, ObjectType::commit,
                   replaced(history.bytes(landings[2]), "parent " + landings[1].hex(), "parent " + landings[0].hex()));
    CHECK(history.survey({.trunk = skipping}).lost.size() == 2);
    const Oid squashed = history.commit_on(history.imported, "All in one\n");
    CHECK(history.survey({.trunk = squashed}).lost == std::vector{landings[0]});
}

TEST_CASE("local work is passed over unless it poses as a landing or is named") {
    History history(2);
    const Oid own = history.commit_on(history.landings[0], "Work\n");
    const Survey local = history.survey({.trunk = history.trunk, .local = {own}});
    CHECK((local.commits.size() == 2 && local.unlanded == 1));
    CHECK(history.survey({.trunk = history.trunk, .named = own}).commits.back() == own);
    const Oid amended =
        add_object(history.objects, ObjectType::commit, replaced(history.bytes(history.trunk), "Change", "Other"));
    CHECK(history.survey({.trunk = history.trunk, .local = {history.commit_on(amended, "Work\n")}}).commits.back() ==
          amended);
}

TEST_CASE("a shallow history loses no notes, and is cut only if that hides a landing") {
    const History history(3);
    const ObjectSet shallow = history.without(history.landings[0]);
    const Survey cut = history.survey({.trunk = history.trunk}, &shallow);
    CHECK((cut.cut_at == history.landings[1] && cut.lost.empty() && cut.notes_ahead == 0));
    const ObjectSet deeper = history.without(read_commit(history.objects, history.imported).first_parent());
    CHECK_FALSE(history.survey({.trunk = history.trunk}, &deeper).cut_at);
}

}  // namespace
}  // namespace ft
