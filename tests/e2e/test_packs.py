"""Damaged packs and objects that must never enter a repository."""
import random

import pytest
from harness import NO_ID, objects, symlink
from harness.objects import GitObject, blob, commit, delta, ofs_delta, pack, pack_entry, ref_delta, tree

README = blob("Read me\n")
PERSON = "a <a@example.com> 1700000000 +0000"


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0x55]) + data[at:][1:]


# Each takes the objects of a good change.
DAMAGED_PACKS = {
    "no pack": lambda good: b"",
    "not a pack": lambda good: b"JUNK" + pack(good)[4:],
    "unknown version": lambda good: pack(good, version=9),
    "cut short": lambda good: pack(good)[:-40],
    "no checksum": lambda good: pack(good)[:-20],
    "wrong checksum": lambda good: flipped(pack(good), -1),
    "count too high": lambda good: pack(good, count=len(good) + 1)[:-20],
    "count too low": lambda good: pack(good, count=len(good) - 1),
    "unknown type": lambda good: pack([*good, pack_entry(5, b"x")]),
    "size too small": lambda good: pack([*good, pack_entry("blob", b"12345", size=2)]),
    "size too large": lambda good: pack([*good, pack_entry("blob", b"12345", size=9)]),
    "broken deflate": lambda good: pack([*good, flipped(pack_entry("blob", b"12345"), 1)]),
    "delta without its base": lambda good: pack([*good, ref_delta("1" * 40, delta(1, 1, b"\x01x"))]),
    "delta on itself": lambda good: pack([*good, ofs_delta(0, delta(1, 1, b"\x01x"))]),
    "delta before the pack": lambda good: pack([*good, ofs_delta(99_999, delta(1, 1, b"\x01x"))]),
    "delta into an entry": lambda good: pack([*good, ofs_delta(3, delta(1, 1, b"\x01x"))]),
    "delta for another size": lambda good: pack([*good, ref_delta(README.id, delta(99, 1, b"\x01x"))]),
    "delta copying past the end": lambda good: pack([*good, ref_delta(README.id, delta(8, 99, b"\x90\x63"))]),
    "delta with a short result": lambda good: pack([*good, ref_delta(README.id, delta(8, 5, b"\x01x"))]),
    "delta with a reserved code": lambda good: pack([*good, ref_delta(README.id, delta(8, 1, b"\x00\x01x"))]),
    "tree missing": lambda good: pack([good[0], *good[2:]]),
    "blob missing": lambda good: pack(good[:-1]),
}


def assert_refused_everywhere(repo, head, data):
    """As a proposal and as a branch."""
    member = repo.wire(repo.server.add_user("member"))
    assert member.propose_pack(head, data).refused("invalid-object").proposal is None
    member.push([(NO_ID, head, "refs/heads/side")], data).failed("invalid-object")
    assert repo.tip() == repo.root and "refs/heads/side" not in repo.refs()
    assert not member.can_fetch(head)


@pytest.mark.parametrize("damage", DAMAGED_PACKS.values(), ids=DAMAGED_PACKS)
def test_a_damaged_pack_changes_nothing(repo, damage):
    good = repo.change({"new": "text\n"})
    assert_refused_everywhere(repo, good[0].id, damage(good))
    repo.wire().propose(good).landed()


def test_no_damaged_byte_gets_through(repo):
    good, agent, chance = repo.change({"new": "text\n"}), repo.wire(), random.Random(1)
    data = pack(good)
    for at in chance.sample(range(len(data)), 100):
        agent.propose_pack(good[0].id, flipped(data, at)).failed("(invalid-object|too-large)")
    assert repo.tip() == repo.root


def test_deltas_of_both_kinds_in_any_order_and_against_trunk(repo):
    texts = [README.data + b"more\n" * count for count in range(4)]
    change = repo.change({f"file{count}": texts[count] for count in (1, 2, 3)})
    grow = [objects.append_delta(text, b"more\n") for text in texts]
    second = ref_delta(blob(texts[1]).id, grow[1])
    entries = [second, ofs_delta(len(second), grow[2]), ref_delta(README.id, grow[0]), *change[:2]]
    repo.wire().propose_pack(change[0].id, pack(entries)).landed()
    assert repo.files()["file3"] == texts[3].decode()


def test_objects_that_a_proposal_does_not_reach_stay_out(repo):
    stowaway = blob("stowaway\n")
    repo.wire().propose([*repo.change(), stowaway]).landed()
    assert not repo.wire().can_fetch(stowaway.id)


def test_objects_of_a_refused_ref_stay_out_when_another_ref_is_accepted(repo):
    kept, refused = repo.change(), repo.change({"secret": "refused\n"})
    repo.wire(repo.server.owner).push([(NO_ID, kept[0].id, "refs/heads/side"),
                                       (NO_ID, refused[0].id, "refs/heads/certified")],
                                      pack(dict.fromkeys(kept + refused)))
    assert "refs/heads/side" in repo.refs()
    assert not repo.wire().can_fetch(blob("refused\n").id)


def test_an_object_of_another_repository_cannot_be_borrowed(repo, make_repo):
    make_repo({"secret": "private\n"})
    change = repo.change({"copy": "private\n"})
    assert_refused_everywhere(repo, change[0].id, pack(change[:2]))


def test_a_held_object_cannot_be_borrowed_by_id(repo):
    repo.propose({".fasttrunk/notes": "held text\n"}).refused("held")
    change = repo.change({"copy": "held text\n"})
    assert_refused_everywhere(repo, change[0].id, pack(change[:2]))


FORBIDDEN_NAMES = ["..", ".", "", "a/b", ".git", ".GIT", ".Git", ".git ", ".git.", "git~1", "GIT~1",
                   ".git::$INDEX_ALLOCATION", ".git\\config", "a\\.git", ".g\u200cit", "\ufeff.git"]


def test_forbidden_names_never_land_at_any_depth(repo):
    for name in FORBIDDEN_NAMES:
        bad = tree(("100644", name, README.id))
        for root in (bad, tree(("40000", "folder", bad.id))):
            head = commit(root.id, repo.root)
            assert_refused_everywhere(repo, head.id, pack(dict.fromkeys([head, root, bad])))


def test_a_forbidden_name_in_an_earlier_commit_or_an_import(repo, make_repo):
    bad = objects.revision({".git/hooks/post-checkout": "x"}, repo.root)
    cover = objects.revision({"README": "clean\n"}, bad[0].id)
    assert_refused_everywhere(repo, cover[0].id, pack(cover + bad))
    empty, history = make_repo(), objects.revision({".git/config": "x"})
    empty.wire(repo.server.owner).push([(NO_ID, history[0].id, "refs/heads/main")],
                                       pack(history)).failed("invalid-object")


INNER = tree(("100644", "inner", README.id))
BAD_TREES = {
    "duplicate names": tree(("100644", "a", README.id), ("100644", "a", README.id)),
    "a file and a directory of one name": tree(("100644", "a", README.id), ("100644", "a.b", README.id),
                                               ("40000", "a", INNER.id)),
    "out of order": tree(("100644", "b", README.id), ("100644", "a", README.id)),
    "a mode that is no number": tree(("10064x", "a", README.id)),
    "a null id": tree(("100644", "a", NO_ID)),
    "a blob as a directory": tree(("40000", "a", README.id)),
    "a tree as a file": tree(("100644", "a", INNER.id)),
    "cut short": GitObject("tree", INNER.data[:-1]),
}


@pytest.mark.parametrize("root", BAD_TREES.values(), ids=BAD_TREES)
def test_malformed_trees(repo, root):
    head = commit(root.id, repo.root)
    assert_refused_everywhere(repo, head.id, pack([head, root, INNER]))


BAD_COMMITS = {
    "no tree": "parent {parent}\nauthor {person}\ncommitter {person}\n\nA\n",
    "a blob as its tree": "tree {blob}\nparent {parent}\nauthor {person}\ncommitter {person}\n\nA\n",
    "a missing parent": "tree {tree}\nparent " + "1" * 40 + "\nauthor {person}\ncommitter {person}\n\nA\n",
    "a tree as its parent": "tree {tree}\nparent {tree}\nauthor {person}\ncommitter {person}\n\nA\n",
    "no author": "tree {tree}\nparent {parent}\ncommitter {person}\n\nA\n",
    "a NUL in a header": "tree {tree}\nparent {parent}\nauthor \0{person}\ncommitter {person}\n\nA\n",
}


@pytest.mark.parametrize("form", BAD_COMMITS.values(), ids=BAD_COMMITS)
def test_malformed_commits(repo, form):
    head = GitObject("commit", form.format(tree=INNER.id, parent=repo.root, blob=README.id, person=PERSON).encode())
    assert_refused_everywhere(repo, head.id, pack([head, INNER]))


def test_a_branch_or_proposal_must_name_a_commit(repo):
    assert_refused_everywhere(repo, INNER.id, pack([INNER]))


def test_nothing_lands_that_strict_fsck_would_flag(repo):
    """A clone with transfer.fsckObjects could never again fetch such a trunk."""
    agent = repo.wire()
    changes = [repo.change(author=author) for author in ("no email 1700000000 +0000", "a <a@example.com> soon +0000",
                                                         "a <a@example.com> 1700000000 +5")]
    changes += [repo.change(message="a NUL\0 in the message\n"), repo.change({".gitmodules": symlink("elsewhere")})]
    changes += [repo.change({".gitmodules": f'[submodule "{name}"]\n\tpath = a\n\turl = {url}\n'})
                for name, url in (("../../hooks", "./a"), ("a", "--option"))]
    for change in changes:
        agent.propose(change).refused("invalid-object")
