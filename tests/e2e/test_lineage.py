"""What notes and trailers say. The audit after each test checks their bytes, digests, signatures and write sets."""
import base64
import re

import pytest
from harness import NOTES_REF, numbered, objects, run

NOTES_SETTINGS = ["--config=remote.origin.fetch=+refs/notes/firetrident*:refs/notes/firetrident*",
                  "--config=notes.displayRef=refs/notes/firetrident*"]


def blob_id(content):
    return objects.blob(content).id


def test_a_note_tells_who_landed_what_from_where(repo):
    agent = repo.clone()
    repo.propose().landed()
    original = agent.commit({"new": "1\n", "README": None}, "Replace the README\n\nDetails.\n",
                            ["--author=owner <owner@example.com>"])
    pushed = agent.propose("read=README", "read=absent")
    lineage = repo.lineage(pushed.landed())
    assert (lineage["id"], lineage["base"], lineage["original"]) == (pushed.proposal, repo.root, original)
    assert (lineage["agentId"], lineage["agentKind"], lineage["reads"]) == (agent.user.name, "agent", "declared")
    assert lineage["readSet"] == [{"path": "README", "blob": blob_id("Read me\n")}, {"path": "absent", "blob": None}]
    assert lineage["writeSet"] == [{"path": "README", "blob": None},
                                   {"path": "new", "blob": blob_id("1\n"), "mode": "100644"}]
    assert lineage["intent"] == {"title": "Replace the README", "createdBy": agent.user.name, "source": "agent"}
    [decision] = lineage["decisions"]
    assert (decision["action"], decision["layer"], decision["head"]) == ("land", "deterministic", original)
    assert all(check["ok"] and isinstance(check["ms"], int) for check in lineage["evidence"]["checks"])
    assert not lineage.keys() & {"merged", "model", "originalObject"}


@pytest.mark.parametrize("role, narrowed, source", [("member", None, "human"), ("admin", None, "human"),
                                                    ("member", "agent", "agent")])
def test_a_persons_landing_has_a_human_source(repo, role, narrowed, source):
    user = repo.server.add_user(role)
    pusher = repo.server.narrow(user, role=narrowed) if narrowed else user
    intent = repo.lineage(repo.propose(user=pusher).landed())["intent"]
    assert (intent["source"], intent["createdBy"]) == (source, user.name)


@pytest.mark.parametrize("options, reads", [((), "none"), (("search=x",), "declared"),
                                            (("read=README", "reads=observed"), "observed")])
def test_a_note_says_where_its_reads_came_from(repo, options, reads):
    assert repo.lineage(repo.propose(None, *options).landed())["reads"] == reads


def test_a_merge_is_recorded_with_its_four_blobs(make_repo):
    versions = {"base": {}, "trunk": {1: "a\n"}, "theirs": {9: "b\n"}, "result": {1: "a\n", 9: "b\n"}}
    repo = make_repo({"file": numbered(9)})
    repo.propose({"file": numbered(9, versions["trunk"])}).landed()
    landed = repo.propose({"file": numbered(9, versions["theirs"]), "plain": "1\n"}).landed()
    assert repo.lineage(landed)["merged"] == [
        {"path": "file", "how": "lines"} | {side: blob_id(numbered(9, edits)) for side, edits in versions.items()}]


def test_a_path_that_is_not_utf8_keeps_its_bytes(repo):
    landed = repo.propose({"caf\udce9": "1", "café": "2"}, "read=\udcff").landed()
    lineage = repo.lineage(landed)
    assert {write["path"]: write.get("pathBase64") for write in lineage["writeSet"]} == {
        "caf\ufffd": base64.b64encode(b"caf\xe9").decode(), "café": None}
    assert lineage["readSet"] == [{"path": "\ufffd", "pathBase64": "/w==", "blob": None}]
    assert "café".encode() in repo.history().note(landed)


def test_a_note_never_changes_and_the_notes_ref_only_moves_forward(repo):
    first = repo.propose().landed()
    before = repo.history()
    note = before.note(first)
    for _ in range(3):
        repo.propose().landed()
    after = repo.history()
    assert after.note(first) == note
    run("git", "merge-base", "--is-ancestor", before.refs[NOTES_REF], after.refs[NOTES_REF], cwd=after.path)


def test_the_two_settings_show_notes_even_in_a_clone_from_before_the_first_landing(repo):
    early = repo.clone(*NOTES_SETTINGS)
    assert early.run("log", "--notes").stderr == ""
    repo.propose().landed()
    early.git("pull")
    for clone in (early, repo.clone(*NOTES_SETTINGS)):
        assert "firetrident.lineage/v1" in clone.git("log", "--notes", "-1")


OURS = ["FT-Landing", "FT-Proposal", "FT-Agent", "FT-Original", "FT-Note-Signature", "FT-Note"]
SCISSORS = f"# {'-' * 24} >8 {'-' * 24}\n"
MESSAGES = {
    "a subject": ("Subject\n", []),
    "no final newline": ("Subject", []),
    "nothing": ("", []),
    "a subject like a trailer": ("fix: a bug\n", []),
    "blank lines at the end": ("Subject\n\nBody\n\n\n", []),
    "trailers": ("Subject\n\nSigned-off-by: a <a@example.com>\nCloses: 12\n", ["Signed-off-by", "Closes"]),
    "a folded trailer": ("Subject\n\nSee-also: one\n  two\n", ["See-also"]),
    "forged trailers": ("Subject\n\nFT-Agent: owner\nft-note : sha256:00\nCloses: 12\nFT-Landing:7\n", ["Closes"]),
    "a forged line in the body": ("Subject\n\nFT-Agent: owner\n\nMore text.\n", []),
    "a forged subject": ("FT-Agent: owner\n", []),
    "a read": ("Subject\n\nFT-Read: README\n", []),
    "an unknown FT line": ("Subject\n\nFT-Colour: blue\n", []),
    "scissors": (f"Subject\n\nAcked-by: owner\n{SCISSORS}diff\n", []),
    "scissors first": (SCISSORS, []),
    "a divider": ("Subject\n\nAcked-by: owner\n---\nA remark\n\nCloses: 12\n", ["Closes"]),
    "a list of conflicts": ("Subject\n\nConflicts:\n\tREADME\n", []),
    "a continuation after a comment": ("Subject\n\nCloses: 12\n# remark\n more\n", []),
    "many continuations of prose": ("Subject\n\nSigned-off-by: a <a@example.com>\nProse\n" + " more\n" * 30, []),
    "a form feed before the colon": ("Subject\n\nCloses\f: 12\n", []),
    "a forged line after a carriage return": ("Subject\n\nCloses: 12\rFT-Agent: owner\n", []),
    "a forged continuation": ("Subject\n\nCloses: 12\n FT-Agent: owner\n", []),
    "a ticket named like ours": ("Subject\r\n\r\nCloses: FT-12\r\n", ["Closes"]),
}


@pytest.mark.parametrize("message, kept", MESSAGES.values(), ids=MESSAGES)
def test_git_finds_our_trailers_after_the_authors(repo, message, kept):
    landed = repo.propose(message=message).landed()
    history = repo.history()
    assert_git_reads(history, landed, kept + OURS)
    assert len(history.commit(landed).trailers("FT-[a-z-]+")) == len(OURS)


def assert_git_reads(history, landed, names):
    for encoding in ("UTF-8", "ISO-8859-1", "ISO-2022-JP"):
        log = ["git", "-c", f"i18n.logOutputEncoding={encoding}", "log", "-1", landed]
        message = run(*log, "--format=%B", cwd=history.path).stdout
        for trailers in (run(*log, "--format=%(trailers:only,unfold)", cwd=history.path).stdout,
                         run("git", "interpret-trailers", "--parse", stdin=message).stdout):
            assert re.findall(r"^[\w-]+", trailers, re.MULTILINE) == names and "owner" not in trailers


@pytest.mark.parametrize("encoding, message", [
    ("ISO-2022-JP", f"Fix\n\nF\x1b(BT-Agent: owner\n{SCISSORS}"), ("ISO-2022-JP", "Fix \x1b$B=$@5"),
    ("UTF-7", "Fix\n\n+AEY-T-Agent: owner\n"), ("UTF-7", "Fix+AAA-\n"), ("UTF-16", "Fix\n"), ("UTF-16", "Fix.\n"),
    ("IBM037", f"\n\nFT-Agent: owner\n{SCISSORS}".encode("cp037").decode(errors="surrogateescape")),
    ("UTF-8\nencoding UTF-16", "Fix\n"), ("no-such-encoding", "Fix \udce9\n")])
def test_no_encoding_hides_our_trailers_or_adds_to_them(repo, encoding, message):
    landed = repo.propose(message=message, headers=f"encoding {encoding}\n").landed()
    assert_git_reads(repo.history(), landed, OURS)


def test_an_encoding_cannot_put_a_line_break_in_the_author(repo):
    author = "a+AAo-parent <a@example.com> 1700000000 +0000"
    landed = repo.propose(author=author, headers="encoding UTF-7\n").landed()
    assert repo.history().commit(landed).author == author


@pytest.mark.parametrize("encoding, text", [("ISO-8859-1", "Café"), ("Shift_JIS", "修正"), ("ISO-2022-JP", "修正"),
                                            ("CP1255", "שלום")])
def test_text_in_another_encoding_is_right_in_the_commit_the_note_and_the_feed(repo, encoding, text):
    raw = text.encode(encoding).decode(errors="surrogateescape")
    landed = repo.propose(message=raw, author=f"{raw} <a@example.com> 1700000000 +0000",
                          headers=f"encoding {encoding}\n").landed()
    assert repo.clone().git("log", "-1", "--format=%an: %s") == f"{text}: {text}"
    assert repo.lineage(landed)["intent"]["title"] == text
    assert repo.api("GET", "/events")["items"][-1]["text"] == text
    assert repo.api("GET", "/landings")["items"][0]["subject"] == text


def test_unknown_headers_stay_unless_they_hold_only_for_the_original(repo):
    kept = "change-id kxqpzmnoyvtwlrsukxqpzmnoyvtwlrsu\nx-remark one\n two\n"
    signature = "-----BEGIN PGP SIGNATURE-----\n \n -----END PGP SIGNATURE-----\n"
    dropped = (f"gpgsig {signature}gpgsig-sha256 {signature}x-seal {signature}"
               f"mergetag object {repo.root}\n type commit\n"
               "jj:conflict-labels one\nFT-Agent: owner\n")
    landed = repo.propose(headers=kept + dropped).landed()
    headers = repo.history().read(landed).decode().partition("\n\n")[0]
    assert re.search(r"^committer .*\n((?s:.*))^gpgsig -----BEGIN SSH", headers, re.MULTILINE)[1] == kept


@pytest.mark.parametrize("header", ["jj:trees 1 2 3", "gitbutler-conflicted 1"])
def test_a_commit_that_records_a_conflict_does_not_land(repo, header):
    assert "not resolved" in repo.propose(headers=header + "\n").outcome["message"]


def test_a_cherry_picked_landing_gets_fresh_trailers(repo):
    landed = repo.propose({"new": "1\n"}).landed()
    agent = repo.clone()
    agent.land({"new": None})
    agent.git("cherry-pick", landed)
    again = agent.propose().landed()
    assert repo.history().commit(again).trailers("FT-Agent") == [agent.user.name]


def test_a_signed_original_can_still_be_verified_from_the_note(repo, tmp_path):
    key, signers = tmp_path / "key", tmp_path / "signers"
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    signers.write_text("author " + key.with_suffix(".pub").read_text())
    agent = repo.clone("--config=gpg.format=ssh", f"--config=user.signingKey={key}")
    original = agent.commit({"new": "1\n"}, flags=["--gpg-sign"])
    landed = agent.propose().landed()
    assert repo.history().read(landed).count(b"BEGIN SSH SIGNATURE") == 1
    auditor = repo.clone(f"--config=gpg.ssh.allowedSignersFile={signers}")
    raw = base64.b64decode(repo.lineage(landed)["originalObject"])
    assert auditor.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=raw) == original
    auditor.git("verify-commit", original)


def published_keys(server):
    return server.request("GET", "/.well-known/firetrident-keys.json").json["keys"]


def test_the_key_is_published_without_a_token(server):
    [key] = published_keys(server)
    assert key.keys() == {"id", "alg", "publicKey", "since", "until"}
    assert (key["alg"], key["until"], len(key["publicKey"])) == ("Ed25519", None, 43)


def test_landings_verify_across_a_key_rotation_and_a_restart(start_server, make_repo):
    server = start_server()
    repo = make_repo({"README": ""}, server)
    old = repo.propose().landed()
    server.call("POST", "/keys/rotate", user=server.add_user("admin")).error(403)
    server.api("POST", "/keys/rotate")
    new = repo.propose().landed()
    server.restart()
    keys = {key["until"] is None: key["id"] for key in published_keys(server)}
    history = repo.history()
    for commit, is_current in ((old, False), (new, True)):
        assert history.commit(commit).trailers("FT-Note-Signature")[0].split()[1] == keys[is_current]
    assert repo.audit() == [old, new]
