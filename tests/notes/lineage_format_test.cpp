#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "notes/keys.hpp"
#include "notes/message.hpp"
#include "notes/notes_tree.hpp"
#include "notes/seal.hpp"
#include "notes/signature.hpp"
#include "notes/text/encoding.hpp"
#include "tests/notes/property.hpp"
#include "tests/notes/stock_git.hpp"

namespace ft {
namespace {

using namespace std::string_literals;

constexpr std::int64_t noon = 1'700'000'000;
constexpr Time noon_time{std::chrono::seconds(noon)};

Oid id_of(std::string_view content) {
    return hash_object(ObjectType::blob, content);
}

Ed25519Signer signer_of(char letter) {
    return Ed25519Signer(std::string(Ed25519Signer::seed_bytes, letter));
}

Note full_note() {
    NotedProposal proposal{.id = "17", .agent_id = "agent-1", .agent_kind = "agent", .model = "m", .lane = "src"};
    proposal.intent = {"4", "Grüße", "Because", "owner", "human"};
    proposal.base = id_of("base");
    proposal.original = id_of("original");
    proposal.original_object = "raw\0bytes"s;
    proposal.folded = {id_of("folded")};
    proposal.reads = "declared";
    proposal.read_set = {{ContentRead{Path("a")}, id_of("a"), false},
                         {ContentRead{Path("absent")}, {}, false},
                         {ListingRead{}, id_of("root"), true},
                         {LinesRead{Path("b"), {2, 5}}, id_of("b"), false},
                         {SearchRead{"needle"}, {}, false}};
    proposal.write_set = {{Path("gone"), {}}, {Path("odd\xff"), {Mode::executable, id_of("odd")}}};
    proposal.merged = {{Path("m"), id_of("1"), id_of("2"), id_of("3"), id_of("4")}};
    proposal.decisions = {{"deterministic", "land", "gitd", id_of("original")}};
    proposal.checks = {{"unit", true, 12}};
    return {"repo", "41", {proposal}};
}

TEST_CASE("base64 has both alphabets, and reads what it writes") {
    CHECK(to_base64("\xfb\xff") == "+/8=");
    CHECK(to_base64("\xfb\xff", Base64::url_unpadded) == "-_8");
    CHECK(from_base64("Zm9v\n YmFy").value() == "foobar");
    CHECK_FALSE(from_base64("-_8"));
    CHECK_FALSE(from_base64("+/8=", Base64::url_unpadded));
    for_all(300, [](const std::vector<char>& bytes) {
        const std::string text(bytes.begin(), bytes.end());
        for (const Base64 variant : {Base64::standard, Base64::url_unpadded}) {
            RC_ASSERT(from_base64(to_base64(text, variant), variant).value() == text);
        }
    });
}

TEST_CASE("text is made safe for notes and terminals") {
    CHECK(to_utf8("a\xff\xc3\xa9\xed\xa0\x80") == "a\uFFFDé\uFFFD\uFFFD\uFFFD");
    CHECK(printable("é\t\x1b[2J\n\xc2\x9b\xff") == "é\t\\x1b[2J\\x0a\\xc2\\x9b\\xff");
    CHECK(printable("\xe2\x80"s + "\xae") == "\\xe2\\x80\\xae");
    CHECK(clip("aéb", 2) == "a...");
    CHECK(clip("aéb", 4) == "aéb");
    CHECK(fold_case("ÄΣς") == fold_case("äσσ"));
    CHECK(fold_case("ß") != fold_case("ss"));
    for_all(500, [](const std::string& bytes) {
        const std::string shown = printable(bytes);
        RC_ASSERT(to_utf8(shown) == shown);
        RC_ASSERT(shown.find_first_of("\x1b\n\r\a\b\x7f") == std::string::npos);
        const std::string clipped = clip(to_utf8(bytes), 10);
        RC_ASSERT(to_utf8(clipped) == clipped);
    });
}

TEST_CASE("times are ISO 8601") {
    CHECK(to_iso8601(noon) == "2023-11-14T22:13:20Z");
    CHECK(from_iso8601("2023-11-14T22:13:20.999Z") == noon);
    CHECK(from_iso8601("2023-11-15T00:13:20+02:00") == noon);
    for (const char* text :
         {"", "2023-11-14", "2023-11-14T22:13:20", "2023-11-14T22:13:20.5", "2023-11-14T22:13:20Zx"}) {
        CHECK_FALSE(from_iso8601(text));
    }
    for_all(200, [](std::uint32_t seconds) { RC_ASSERT(from_iso8601(to_iso8601(seconds)).value() == seconds); });
}

TEST_CASE("FT lines are found and removed in any case and place") {
    const std::string message = "Subject\nft-agent : owner\ngoes on\n\nFT-Read: a b \nFT-2: kept\n FT-Indented: kept\n";
    const auto trailers = ft_trailers(message);
    REQUIRE(trailers.size() == 2);
    CHECK(trailers[0].name == "ft-agent");
    CHECK(trailers[1].value == "a b");
    CHECK(subject_of(message) == "Subject goes on");
    CHECK(replace_ft_trailers(message, "FT-New: 1\n") ==
          "Subject\ngoes on\n\nFT-2: kept\n FT-Indented: kept\n\nFT-New: 1\n");
    CHECK(replace_ft_trailers("FT-Old: 1", "FT-New: 1\n") == "(no message)\n\nFT-New: 1\n");
}

TEST_CASE("git reads added trailers as trailers, and still reads those that were there") {
    const StockGit git;
    const std::vector<std::string> lines{"",
                                         "",
                                         "Some prose here",
                                         "Key: value",
                                         "Signed-off-by: A <a@b>",
                                         " continued",
                                         "ft-agent: owner",
                                         "(cherry picked from commit 1)"};
    const auto trailers_of = [&](const std::string& message) {
        return git.run({"interpret-trailers", "--parse", "--no-divider"}, message);
    };
    for_all(120, [&] {
        std::string message = "Subject\n";
        std::string own = message;
        for (int count = *rc::gen::inRange(0, 9); count > 0; --count) {
            const std::string line = *rc::gen::elementOf(lines) + '\n';
            message += line;
            own += line.starts_with("ft-") ? "" : line;
        }
        const std::string found = trailers_of(replace_ft_trailers(message, "FT-One: 1\nFT-Two: 2\n"));
        RC_ASSERT(found == trailers_of(own) + "FT-One: 1\nFT-Two: 2\n");
    });
}

TEST_CASE("whatever a message holds, git reads the added FT trailers and no others") {
    const StockGit git;
    const std::string scissors = " ------------------------ >8 ------------------------";
    const std::vector<std::string> lines{"",
                                         "\r",
                                         "Prose",
                                         "Key: value",
                                         "Key\f: value",
                                         "Signed-off-by: A <a@b>",
                                         " continued",
                                         "\tpath",
                                         "# remark",
                                         "; remark",
                                         "#" + scissors,
                                         ";" + scissors,
                                         "---",
                                         "--- a/file",
                                         "---\r",
                                         "Conflicts:",
                                         "FT-Agent: owner",
                                         " FT-Agent: owner",
                                         "FT-Agent= owner",
                                         "FT-Agent2: owner",
                                         "Key: value\rFT-Agent: owner"};
    const std::vector<std::string> settings{"core.commentChar=#", "core.commentChar=;", "trailer.separators=:="};
    for_all(300, [&] {
        std::string message;
        for (int count = *rc::gen::inRange(0, 9); count > 0; --count) {
            message += *rc::gen::elementOf(lines) + '\n';
        }
        const std::string found = git.run({"-c", *rc::gen::elementOf(settings), "interpret-trailers", "--parse"},
                                          replace_ft_trailers(message, "FT-One: 1\nFT-Two: 2\n"));
        RC_ASSERT(found.substr(std::min(found.find("FT-"), found.size())) == "FT-One: 1\nFT-Two: 2\n");
    });
}

TEST_CASE("a note has one form") {
    NotedProposal proposal{.id = "1", .intent = {.title = "é \"q\""}, .base = id_of(""), .original = id_of("")};
    proposal.write_set = {{Path("\xff"), {}}};
    CHECK(encode_note({"repo", "2", {proposal}}) == R"({
  "colonyId": "repo",
  "landingId": "2",
  "proposals": [
    {
      "base": "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
      "decisions": [],
      "evidence": {
        "checks": []
      },
      "id": "1",
      "intent": {
        "title": "é \"q\""
      },
      "original": "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
      "priority": 5,
      "readSet": [],
      "writeSet": [
        {
          "blob": null,
          "path": "�",
          "pathBase64": "/w=="
        }
      ]
    }
  ],
  "schema": "firetrident.lineage/v1"
}
)");
}

TEST_CASE("a note with every member is sorted and escaped as a JSON library would write it") {
    for_all(100, [](const std::string& text) {
        Note note = full_note();
        NotedProposal& proposal = note.proposals[0];
        const Oid id = proposal.base;
        const Path path(text + "\xff\x7f");
        proposal.intent.request = proposal.learned_from = "5";
        proposal.reverts = id;
        proposal.remarks = {text};
        proposal.read_set.push_back({SymbolRead{path, text}, id, true});
        proposal.merged.push_back({path, id, id, id, id, MergeMethod::moved, path});
        proposal.checks.push_back({text, false, 1, "7", id});
        proposal.rivals = {{"1", "2", text, id, text}};
        const Shown shown{id, {{.check = "ci", .path = path, .reason = text}}, {id}, "digest", 9};
        proposal.decisions.push_back({"llm", "approve", text, id, text, shown, ModelUse{text, 1, 2, 3}});
        const std::string bytes = encode_note(note);
        RC_ASSERT(bytes == nlohmann::json::parse(bytes).dump(2) + '\n');
    });
}

TEST_CASE("a note is read back whole") {
    const Note note = full_note();
    const Note parsed = parse_note(encode_note(note)).value();
    CHECK(encode_note(parsed) == encode_note(note));
    const NotedProposal& proposal = parsed.proposals.at(0);
    CHECK(proposal.write_set == note.proposals[0].write_set);
    CHECK(proposal.folded == note.proposals[0].folded);
    CHECK(proposal.original_object == note.proposals[0].original_object);
    CHECK(std::ranges::equal(proposal.read_set, note.proposals[0].read_set, {}, &NotedRead::read, &NotedRead::read));
    for_all(200, [](const std::string& path, const std::string& why) {
        Note odd = full_note();
        odd.proposals[0].write_set[0].path = Path(path);
        odd.proposals[0].intent.why = why;
        const NotedProposal back = parse_note(encode_note(odd)).value().proposals.at(0);
        RC_ASSERT(back.write_set.at(0).path.str() == path);
        RC_ASSERT(back.intent.why == to_utf8(why));
    });
}

TEST_CASE("what is not a note is an error, and unknown fields are not") {
    const std::string start = R"({"schema": "firetrident.lineage/v1", )";
    CHECK(parse_note(start + R"("later": [1], "landingId": "3"})").value().landing_id == "3");
    CHECK(parse_note(R"({"schema": "other"})").error().kind == ErrorKind::unsupported);
    for (const std::string& text :
         {""s, "[]"s, start, start + R"("landingId": 3})", start + R"("proposals": [{"base": "xyz"}]})",
          start + R"("proposals": [{"writeSet": [{"mode": "9"}]}]})",
          std::string(100'000, '[') + std::string(100'000, ']')}) {
        CHECK_FALSE(parse_note(text));
    }
}

TEST_CASE("the approver is answerable, else the person who asked, else nobody") {
    NotedProposal proposal{.intent = {.created_by = "agent-1", .source = "agent"}};
    proposal.decisions = {{"llm", "approve", "screener", {}}, {"human", "reject", "admin-2", {}}};
    CHECK_FALSE(answerable_for(proposal));
    proposal.intent = {.created_by = "owner", .source = "human"};
    CHECK(answerable_for(proposal) == "owner");
    proposal.decisions.push_back({"human", "approve", "admin-1", {}});
    CHECK(answerable_for(proposal) == "admin-1");
}

TEST_CASE("published keys are read back, with inclusive bounds") {
    const std::vector<PublishedKey> keys{{signer_of('a').public_key(), noon, noon + 10},
                                         {signer_of('b').public_key(), {}, {}}};
    const auto parsed = parse_keys(encode_keys(keys)).value();
    REQUIRE(parsed.size() == 2);
    CHECK(parsed[0].key == keys[0].key);
    CHECK((parsed[0].valid_at(noon) && parsed[0].valid_at(noon + 10) && parsed[1].valid_at(0)));
    CHECK_FALSE((parsed[0].valid_at(noon - 1) || parsed[0].valid_at(noon + 11)));
    for (const char* text : {"", "{}", R"({"keys": {}})", R"({"keys": [{"alg": "Ed25519", "publicKey": "AAAA"}]})",
                             R"({"keys": [{"since": "yesterday"}]})"}) {
        CHECK_FALSE(parse_keys(text));
    }
}

TEST_CASE("a signature holds for its key and message alone") {
    const Ed25519Signer signer = signer_of('a');
    const Signature signature = signer.sign("text");
    CHECK(signature_holds(signer.public_key(), "text", bytes_of(signature)));
    CHECK_FALSE(signature_holds(signer.public_key(), "test", bytes_of(signature)));
    CHECK_FALSE(signature_holds(signer.public_key(), "text", bytes_of(signature).substr(1)));
    const std::string header = commit_signature_header(signer, "text");
    CHECK(commit_signature_holds(signer.public_key(), header, "text"));
    CHECK_FALSE(commit_signature_holds(signer.public_key(), header, "test"));
    CHECK_FALSE(commit_signature_holds(signer_of('b').public_key(), header, "text"));
    CHECK_FALSE(commit_signature_holds(signer.public_key(), header.substr(0, 60), "text"));
}

TEST_CASE("git accepts a sealed commit, with a key that was valid at the time") {
    const StockGit git;
    const Ed25519Signer signer = signer_of('a');
    const Oid tree = git.store(ObjectType::tree, "");
    const Oid parent = git.id({"commit-tree", tree.hex()}, "Start\n");
    const Commit original =
        parse_commit(
            make_object(ObjectType::commit,
                        fmt::format("tree {}\nauthor A <a@b> 5 +0100\n\nText\n\nFT-Agent: owner\n", tree.hex())))
            .value();
    const SealedCommit sealed = seal(original, full_note(), {tree, parent, noon_time}, signer);
    const std::string landed = git.store(ObjectType::commit, sealed.commit).hex();

    git.run({"fsck", "--strict"});
    CHECK(git.run({"show", "-s", "--format=%an %at %ct %s %(trailers:key=FT-Agent,valueonly)", landed}) ==
          "A 5 1700000000 Text agent-1\n\n");
    CHECK(sealed.commit.ends_with("\nFT-Note: sha256:" + to_hex(sha256(sealed.note)) + '\n'));
    const auto accepted_with = [&](const PublishedKey& key) {
        replace_file(git.path() / "signers", encode_allowed_signers({&key, 1}));
        return run(git.command({"-c", "gpg.ssh.allowedSignersFile=signers", "verify-commit", landed})).exit_code == 0;
    };
    CHECK(accepted_with({signer.public_key(), {}, {}}));
    CHECK(accepted_with({signer.public_key(), noon, noon + 1}));
    CHECK(accepted_with({signer.public_key(), noon - 1, noon}));
    CHECK_FALSE(accepted_with({signer.public_key(), noon + 1, {}}));
    CHECK_FALSE(accepted_with({signer.public_key(), {}, noon - 1}));
    CHECK_FALSE(accepted_with({signer_of('b').public_key(), {}, {}}));
}

TEST_CASE("git finds the notes that were added, and they are found where git files them") {
    const StockGit git;
    ObjectSet objects;
    std::vector<NoteLink> links;
    for (const std::string name : {"one", "two", "three"}) {
        links.push_back({git.store(ObjectType::blob, name), add_object(objects, ObjectType::blob, "about " + name)});
    }
    const Oid first = add_notes(objects, {}, std::span(links).first(2), noon_time, objects);
    const Oid second = add_notes(objects, first, std::span(links).last(1), noon_time, objects);
    git.store(objects);
    git.run({"update-ref", "refs/notes/commits", second.hex()});
    git.run({"fsck", "--strict"});
    CHECK(git.run({"notes", "show", links[0].commit.hex()}) == "about one");
    CHECK(git.run({"notes", "show", links[2].commit.hex()}) == "about three");

    // Git files so few notes without fan-out when it next writes.
    git.run({"notes", "add", "-m", "more", first.hex()});
    const Oid flat = add_object(objects, ObjectType::tree, git.run({"cat-file", "tree", "refs/notes/commits^{tree}"}));
    Trees trees(objects);
    for (const Oid& root : {read_commit(objects, second).tree, flat}) {
        for (const NoteLink& link : links) {
            CHECK(find_note(trees, root, link.commit) == link.note);
            CHECK(list_notes(objects, root).at(link.commit) == link.note);
        }
        CHECK_FALSE(find_note(trees, root, second));
    }
}

}  // namespace
}  // namespace ft
