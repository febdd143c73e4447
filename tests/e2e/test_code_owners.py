"""The paths in trunk's CODEOWNERS wait for their owners."""
import pytest
from harness import POLICY
from test_conversation import decide, inbox

OWNED = {POLICY: "[review]\nowners = true\n"}


def deciders(repo, path):
    """Who beside an admin may decide on a change to `path`; None if it lands."""
    outcome = repo.propose({path: "new\n"}).outcome
    return outcome["review"]["concerns"][0]["deciders"] if outcome["status"] == "held" else None


FILE = """# Who reviews what
*.js       @ann
/pay/      @Bob @org/Money  # and no more
/pay/free
docs/*     ann@example.com
**/logs    @ann
my\\ file   @bob
"""


@pytest.mark.parametrize("saved", [FILE, "\ufeff" + FILE.replace("\n", "\r\n"), FILE.replace("  ", "\t").rstrip(),
                                   FILE.replace("@ann", "@ANN").replace("  @", " \xa0@")])
def test_the_last_line_that_fits_decides_however_the_file_is_saved(make_repo, saved):
    repo = make_repo(OWNED | {"CODEOWNERS": saved})
    expected = {"src/a.js": ["ann"], "pay/a.js": ["bob", "org/money"], "pay/free/a.js": None, "src/pay/a": None,
                "docs/a": ["ann@example.com"], "docs/deep/a": None, "a/logs/b": ["ann"], "my file": ["bob"]}
    assert {path: deciders(repo, path) for path in expected} == expected


@pytest.mark.parametrize("line, path", [
    ("/pay/ bob", "pay/a"), ("/pay/[ab] @bob", "pay/a"), ("!/pay/ @bob", "pay/a"), ("[Money] @bob", "a"),
    ("/my pay/ @bob", "my pay/a"), ("/pay/@bob", "pay/a"), ("/pay/ @bob".encode("utf-16"), "a"),
    ("/caf\xe9/ @bob".encode("latin-1"), "caf\xe9/a")])
def test_a_faulty_line_leaves_its_paths_to_an_admin(make_repo, line, path):
    assert deciders(make_repo(OWNED | {"CODEOWNERS": line}), path) == []


def test_the_first_place_counts_and_each_place_is_guarded(make_repo):
    repo = make_repo(OWNED | {".github/CODEOWNERS": "/a @ann\n", "CODEOWNERS": "/b @bob\n"})
    assert [deciders(repo, path) for path in ("a", "b", "CODEOWNERS", "docs/CODEOWNERS")] == [["ann"], None, [], []]
    repo.propose({".github/CODEOWNERS": "/c @cat\n"}, user=repo.server.owner).landed()
    assert deciders(repo, "c") == ["cat"]
    assert deciders(make_repo({"CODEOWNERS": "* @ann\n"}), "a") is None


def test_each_part_takes_one_of_its_owners_and_a_protected_path_an_admin(make_repo, server):
    ann, bob = server.add_user("member"), server.add_user("member")
    server.api("PATCH", f"/users/{bob.name}", {"groups": ["org:Money"]})
    repo = make_repo({POLICY: "[review]\nowners = true\nprotect = ['infra']\n",
                      "CODEOWNERS": f"/web/ @{ann.name}\n/pay/ @org/money\n"})
    held = repo.propose({"web/a": "", "pay/a": "", "infra": ""}).refused("held").outcome
    seen = {"head": held["head"], "version": "1"}
    for user in (ann, ann, bob):
        # Both have looked at the same version, and one's approval does not outdate the other's look.
        answer = repo.api("POST", f"/proposals/{held['proposal']}/approve", seen, user)
        assert answer["status"] == "held" and inbox(repo, user) == []
    assert [concern["path"] for concern in answer["review"]["concerns"]] == ["infra"]
    decide(repo, server.owner, "approve", held)
    [landed] = repo.verdict(held["proposal"])["commits"]
    approvers = [made["by"] for made in repo.lineage(landed["to"])["decisions"] if made["action"] == "approve"]
    assert approvers == [ann.name, bob.name, "owner"]


def test_an_approval_by_one_who_owns_the_path_no_longer_does_not_land_it(make_repo, server):
    ann, bob = server.add_user("member"), server.add_user("member")
    repo = make_repo(OWNED | {"CODEOWNERS": f"/a @{ann.name}\n"})
    held = repo.propose({"a": ""}).refused("held").outcome
    repo.propose({"CODEOWNERS": f"/a @{bob.name}\n"}, user=server.owner).landed()
    decide(repo, ann, "approve", held)
    assert repo.verdict(held["proposal"])["status"] == "held" and inbox(repo, bob) == [("review", held["proposal"])]
