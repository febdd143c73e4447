"""git ft sync."""
import re

import pytest

from harness import numbered
from test_client import ft, ft_json


@pytest.fixture
def repo(make_repo):
    return make_repo({"count": "0\n", "long": numbered(20), "dir/a": "a\n"})


@pytest.fixture
def clone(repo):
    return repo.clone()


def state_of(clone):
    files = {path: path.read_bytes() for path in clone.path.rglob("*") if ".git" not in path.parts and path.is_file()}
    return clone.id(), clone.git("ls-files", "--stage"), files


def stopped(clone, code):
    """Asserts that a sync stops with `code` and changes nothing."""
    before = state_of(clone)
    assert f"{code}: " in ft(clone, "sync", status=1).stderr
    stop = ft_json(clone, "sync", status=1)
    assert (stop["status"], stop["code"]) == ("stopped", code) and state_of(clone) == before
    return stop


def test_landed_commits_go_where_a_rebase_would_conflict(repo, clone):
    first = clone.commit({"count": "1\n"})
    clone.commit({"count": "2\n"})
    repo.propose({"long": numbered(20, {1: "top\n"})}).landed()
    outcome = clone.propose("squash").outcome
    other = repo.clone()
    other.land({"count": "3\n"})
    kept = clone.commit({"dir/b": "b\n"}, message="Keep me\n\nAll of me\n", flags=["--author=Else <else@example.com>"])
    assert clone.run("pull", "--rebase", check=False).returncode != 0
    clone.run("rebase", "--abort")

    synced = ft_json(clone, "sync", within="dir")
    assert synced["landed"][0] == {"from": first, "to": outcome["commits"][-1]["to"]}
    assert synced["unlanded"] == [{"from": kept, "to": clone.id()}] and clone.id("HEAD^") == repo.tip()
    shown = [clone.git("show", "--format=%an %ae %ad%n%B", commit) for commit in (kept, "HEAD")]
    assert shown[0] == shown[1] and clone.git("status", "--short", "--branch") == "## main...origin/main [ahead 1]"
    assert ft_json(clone, "sync")["status"] == "unchanged"
    clone.propose().landed()


def test_dropped_and_partly_kept_squashes_count_as_landed(repo, clone):
    clone.commit({"count": "1\n"})
    clone.commit({})
    clone.propose().landed()
    assert ft_json(clone, "sync")["head"] == repo.tip()
    clone.commit({"count": "2\n"})
    clone.commit({"count": "3\n"})
    clone.propose("squash").landed()
    clone.run("reset", "--hard", "HEAD^")
    assert ft_json(clone, "sync")["head"] == repo.tip()


def test_merges_go_unless_they_hold_work_of_their_own(repo, clone):
    clone.land({"dir/b": "b\n"})
    clone.commit({"dir/c": "c\n"})
    repo.propose().landed()
    clone.run("pull", "--no-rebase", "--no-edit")
    plain = clone.id()
    clone.amend({"dir/d": "only in the merge\n"})
    stopped(clone, "merge")
    clone.run("reset", "--hard", plain)
    assert len(ft_json(clone, "sync")["unlanded"]) == 1
    assert clone.git("diff", "--name-only", "origin/main") == "dir/c"

    repo.propose().landed()
    clone.run("pull", "--no-rebase", "--no-edit")
    clone.propose().landed()
    assert ft_json(clone, "sync")["head"] == repo.tip()


@pytest.mark.parametrize("theirs, mine, path", [
    ({"count": "1\n"}, {"count": "1\n"}, "count"),
    ({"long": numbered(20, {5: "x\n", 18: "y\n"})}, {"long": numbered(20, {5: "x\n", 12: "z\n"}), "b": "b\n"}, "long"),
    ({"new": "same\n"}, {"new": "same\n"}, "new"),
    ({"count": None}, {"count": None}, "count"),
    ({"long": None, "moved": numbered(20, {5: "x\n"})}, {"long": numbered(20, {5: "x\n"})}, "moved"),
])
def test_an_edit_that_trunk_got_from_someone_else_is_never_folded(repo, clone, theirs, mine, path):
    mover = repo.propose(theirs).landed()
    commit = clone.commit(mine)
    stop = stopped(clone, "same-edit")
    assert (stop["commit"], stop["paths"]) == (commit, [{"path": path, "movedBy": mover}])
    assert "Never rebase" in stop["hint"]


def test_a_twin_with_the_same_name_second_and_subject_is_someone_else(repo, clone):
    twin = repo.clone()
    repo.propose().landed()
    twin.catch_up()
    same = {"message": "Count\n", "flags": ["--author=Bot <bot@example.com>", "--date=1800000000 +0000"]}
    twin.commit({"count": "1\n"}, **same)
    twin.propose().landed()
    clone.commit({"count": "1\n"}, **same)
    stopped(clone, "same-edit")


def test_a_same_edit_behind_a_conflict_comes_first(repo, clone):
    repo.propose({"count": "1\n", "dir/a": "theirs\n"}).landed()
    clone.commit({"dir/a": "mine\n"})
    clone.commit({"count": "1\n"})
    stopped(clone, "same-edit")


def test_a_conflict_names_the_rebase_that_skips_what_landed(repo, clone):
    clone.land({"count": "1\n"})
    repo.clone().land({"count": "2\n", "dir/a": "theirs\n"})
    clone.commit({"dir/a": "mine\n"})
    command = re.search(r"git (rebase .*)", stopped(clone, "conflict")["hint"])[1]
    clone.run(*command.split(), check=False)
    assert clone.git("diff", "--name-only", "--diff-filter=U") == "dir/a"
    assert "in progress" in ft(clone, "sync", status=2).stderr


@pytest.mark.parametrize("path, setting, mine", [
    ("x.lock", {}, {18: "mine\n"}),
    ("data", {".gitattributes": "data -merge\n"}, {18: "mine\n"}),
    ("LIST", {".gitattributes": "LIST merge=union\n"}, {3: "mine\n"})])
def test_what_the_server_would_not_merge_is_a_conflict(make_repo, path, setting, mine):
    repo = make_repo({path: numbered(20)} | (setting if path == "LIST" else {}))
    clone = repo.clone()
    repo.clone().land({path: numbered(20, {2: ""})} | setting)
    clone.change({path: numbered(20, mine)}).refused("conflict")
    [named] = stopped(clone, "conflict")["paths"]
    assert named["path"] == path and named["reason"]


def test_insertions_are_kept_where_trunks_policy_says_so(make_repo):
    repo = make_repo({"routes": "a\n"})
    clone = repo.clone()
    repo.clone(role="admin").land({"routes": "a\nb\n", ".fasttrunk/policy.toml": '[merge]\ninsertions = ["routes"]\n'})
    clone.commit({"routes": "a\nc\n"})
    ft(clone, "sync")
    assert (clone.path / "routes").read_text() == "a\nb\nc\n" and clone.git("status", "--short") == ""


@pytest.mark.parametrize("fault", ["filter", "branch lock", "index lock"])
def test_a_checkout_that_fails_half_way_is_undone(repo, clone, fault):
    repo.clone().land({"added/new": "1\n", "count": "1\n", "dir/a": None, "dir": "a file\n", "long": "short\n"})
    clone.stage({"staged": "staged\n"})
    (clone.path / "untracked").write_text("untracked\n")
    if fault == "filter":
        (clone.path / ".git/info").mkdir(exist_ok=True)
        (clone.path / ".git/info/attributes").write_text("long filter=broken\n")
        for name, value in ("clean", "cat"), ("smudge", "false"), ("required", "true"):
            clone.run("config", f"filter.broken.{name}", value)
    else:
        (clone.path / (".git/refs/heads/main.lock" if fault == "branch lock" else ".git/index.lock")).touch()
    stopped(clone, "uncommitted")
    assert clone.git("status", "--short") == "A  staged\n?? untracked" and not (clone.path / "added").exists()


def test_an_ignored_file_in_a_directory_that_trunk_replaces_stops_it(repo, clone):
    repo.clone().land({"dir/a": None, "dir": "a file\n"})
    (clone.path / "dir/.gitignore").write_text("*\n")
    assert [item["path"] for item in stopped(clone, "uncommitted")["paths"]] == ["dir/.gitignore"]
    (clone.path / "dir/.gitignore").unlink()
    ft(clone, "sync")


def test_a_commit_that_landed_under_its_earlier_id_goes(repo, clone):
    original = clone.commit({"long": numbered(20, {5: "mine\n"})})
    repo.propose({"long": numbered(20, {1: "one\nmore\n"})}).landed()
    ft(clone, "sync")
    clone.propose(head=original).landed()
    assert ft_json(clone, "sync")["head"] == repo.tip()


def test_amending_a_landed_commit_loses_nothing(repo, clone):
    clone.land({"count": "1\n"})
    clone.amend({"dir/b": "forgotten\n"})
    clone.run(*re.search(r"git (reset --soft \w+)", stopped(clone, "same-edit")["hint"])[1].split())
    clone.commit({})
    ft(clone, "sync")
    assert clone.git("diff", "--name-only", "origin/main") == "dir/b"


def test_uncommitted_work_stays_as_it_is(repo, clone):
    clone.land({"count": "1\n"})
    repo.propose({"dir/a": "theirs\n"}).landed()
    clone.stage({"count": "staged\n"})
    (clone.path / "count").write_text("unstaged\n")
    (clone.path / "untracked").write_text("untracked\n")
    ft(clone, "sync")
    assert clone.id() == repo.tip() and clone.git("status", "--short") == "MM count\n?? untracked"
    assert (clone.git("show", ":count"), (clone.path / "count").read_text()) == ("staged", "unstaged\n")


@pytest.mark.parametrize("path, staged", [("count", False), ("count", True), ("new", False), ("ignored", False),
                                          ("folder", False)])
def test_uncommitted_work_in_the_way_stops_it(repo, clone, path, staged):
    repo.propose({"count": "1\n", "new": "1\n", "ignored": "1\n", "folder/file": "1\n"}).landed()
    clone.run("config", "core.excludesFile", repo.folder / "ignore")
    (repo.folder / "ignore").write_text("ignored\nfolder\n")
    (clone.path / path).write_text("1\n")
    if staged:
        clone.run("add", path)
    stopped(clone, "uncommitted")


@pytest.mark.parametrize("trailer, warns", [
    ("FT-Read: count", True), ("FT-Read: dir/a", False), ("FT-Read: dir/", True), ("FT-Search: row 9", True),
    ("FT-Search: row 8", False), ("FT-Read-Lines: 9-10:long", True), ("FT-Read-Lines: 1-3:long", False),
    ("FT-Read-Lines: 15-16:long", True)])
def test_reads_that_a_replay_carries_over_a_change_are_reported(repo, clone, trailer, warns):
    repo.propose({"count": "1\n", "dir/b": "b\n", "long": numbered(20, {9: "two\nlines\n"})}).landed()
    clone.commit({"mine": "mine\n"}, message=f"Rely\n\n{trailer}\n")
    assert ("warning: " in ft(clone, "sync").stderr) == warns
    assert trailer in clone.git("show", "-s")


@pytest.mark.parametrize("flags", [[], ["--depth=1"], ["--filter=blob:none"], ["--filter=tree:0"]])
def test_every_kind_of_clone_syncs_a_detached_head(repo, flags):
    repo.propose().landed()
    clone = repo.clone(*flags)
    clone.run("checkout", "--detach")
    clone.land({"count": "1\n"})
    clone.commit({"long": numbered(20, {20: "end\n"})})
    repo.propose({"long": numbered(20, {1: "top\n"})}).landed()
    ft(clone, "sync")
    assert clone.id("HEAD^") == repo.tip()
    assert (clone.path / "long").read_text() == numbered(20, {1: "top\n", 20: "end\n"})


def test_a_clone_made_before_the_import_moves_onto_trunk(make_repo):
    repo = make_repo()
    clone, stranger, owner = repo.clone(), repo.clone(), repo.clone(user=repo.server.owner)
    assert "no trunk yet" in ft(clone, "sync", status=2).stderr
    owner.commit({"a": "a\n"})
    assert owner.push("HEAD:refs/heads/main").ok
    ft(clone, "sync")
    assert (clone.path / "a").read_text() == "a\n"
    stranger.commit({"b": "b\n"})
    assert "shares no history" in ft(stranger, "sync", status=2).stderr


def test_sync_deletes_the_branches_that_have_landed_and_no_other(repo, tmp_path):
    clone = repo.clone()

    def branch(name, lands=True):
        clone.run("switch", "--quiet", "--no-track", "--create", name, repo.root)
        clone.commit({name: name})
        return lands and clone.propose().landed()

    for name in ("landed", "continued", "elsewhere", "synced"):
        branch(name)
    ft(clone, "sync", "--keep-branches")
    branch("unlanded", lands=False)
    clone.run("switch", "--quiet", "continued")
    clone.commit({"more": ""})
    clone.run("switch", "--quiet", "main")
    clone.run("branch", "--no-track", "fresh", "origin/main")
    clone.run("worktree", "add", "--quiet", tmp_path / "other", "elsewhere")
    tips = {name: clone.id(name) for name in ("landed", "synced")}
    assert {gone["name"]: gone["tip"] for gone in ft_json(clone, "sync")["deletedBranches"]} == tips
    assert clone.git("branch", "--format=%(refname:short)").split() == [
        "continued", "elsewhere", "fresh", "main", "unlanded"]
