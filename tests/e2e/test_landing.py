"""What a proposal becomes on trunk, and what its pusher is told."""
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import NO_ID, executable, numbered, objects, submodule, symlink, wait_for
from harness.wire import push_body


def test_a_plain_push_lands_and_is_in_the_next_fetch(repo):
    agent = repo.clone()
    agent.commit({"new": "text\n"})
    pushed = agent.push("HEAD:refs/for/main")
    assert pushed.ok
    assert "ft: {" not in pushed.text and "error" not in pushed.text
    assert repo.tip()[:7] in pushed.text
    assert agent.fetch().git("show", "origin/main:new") == "text"


def test_the_outcome_maps_the_pushed_commit_to_the_landed_one(repo):
    agent = repo.clone()
    original = agent.commit({"new": "text\n"})
    outcome = agent.propose().outcome
    assert outcome["status"] == "landed" and isinstance(outcome["proposal"], str)
    assert outcome["commits"] == [{"from": original, "to": repo.tip()}]
    assert outcome["trunk"] == repo.tip()
    assert "code" not in outcome
    assert outcome.items() <= repo.outcome(outcome["proposal"]).items()


@pytest.mark.parametrize("ref", ["refs/for/main", "refs/for/main/topic", "refs/for/main/deep/topic",
                                 "refs/heads/proposals/topic"])
def test_a_proposal_ref_is_acknowledged_plainly_and_never_stored(repo, ref):
    pushed = repo.propose(ref=ref)
    pushed.landed()
    assert pushed.text.splitlines()[-2:] == ["unpack ok", f"ok {ref}"]
    assert set(repo.refs()) == {"HEAD", "refs/heads/main", "refs/notes/firetrident"}


def test_a_proposal_branch_can_be_pushed_again_and_again(repo):
    agent = repo.clone()
    for name in ("one", "two"):
        agent.commit({name: name})
        assert agent.push("HEAD:refs/heads/proposals/work").ok
    assert repo.files().keys() == {"README", "one", "two"}


def test_a_landing_leaves_the_tracking_ref_alone(repo):
    agent = repo.clone()
    agent.land({"new": "text\n"})
    assert agent.id("origin/main") == repo.root


def test_a_pull_with_rebase_drops_the_landed_original(repo):
    agent = repo.clone()
    repo.propose().landed()
    landed = agent.land({"new": "text\n"})
    agent.git("pull", "--rebase")
    assert agent.id() == landed


def test_author_date_and_message_are_kept(repo):
    author = "Zoë Ångström <zoe@example.com> 1234567890 +0545"
    message = "Füge 日本語 hinzu\n\nA body.\n\n    indented code\n# not a comment\n\nThe end.\n"
    landed = repo.propose(author=author, message=message).landed()
    commit = repo.history().commit(landed)
    assert commit.author == author
    assert commit.message.startswith(message + "\nFT-")
    assert commit.parents == [repo.root]


def test_a_message_in_another_encoding_stays_readable(repo):
    landed = repo.propose(message="caf\udce9\n", headers="encoding ISO-8859-1\n").landed()
    assert repo.clone().git("log", "-1", "--format=%s", landed) == "café"


ENTRIES = {
    "empty file": {"new": ""},
    "binary": {"new": "\0\1\udcff\r\n"},
    "no final newline": {"file": "one\r\ntwo"},
    "new executable": {"new": executable("#!/bin/sh\n")},
    "mode alone": {"file": executable("text\n")},
    "symlink": {"new": symlink("../outside")},
    "file to symlink": {"file": symlink("folder")},
    "submodule": {"vendor/library": submodule("1" * 40)},
    "submodule moved": {"module": submodule("2" * 40)},
    "submodule to directory": {"module": None, "module/inlined": "text\n"},
    "deletion": {"file": None},
    "last file of a directory": {"folder/inner/only": None},
    "file to directory": {"file": None, "file/inside": "text\n"},
    "directory to file": {"folder/inner/only": None, "folder": "text\n"},
    "rename": {"file": None, "renamed": "text\n"},
    "rename by letter case": {"file": None, "FILE": "text\n"},
    "names that sort around a slash": {"folder.c": "1", "folder-x": "2", "folder0": "3", "folder/z": "4"},
    "odd names": {name: name for name in ["a b", "tab\t", "line\nend", 'q"uote', "-dash", "*", ":", "naïve", "😀",
                                          "caf\udce9", ".gitx", "...", "x" * 255]},
    "deep path": {"/".join(["d"] * 100): "deep\n"},
}


@pytest.mark.parametrize("change", ENTRIES.values(), ids=ENTRIES)
def test_any_entry_lands_unchanged_on_a_trunk_that_moved(make_repo, change):
    start = {"file": "text\n", "folder/inner/only": "1\n", "module": submodule("3" * 40)}
    repo = make_repo(start)
    repo.propose({"elsewhere": "moved\n"}).landed()
    repo.propose(change).landed()
    expected = start | change | {"elsewhere": "moved\n"}
    assert repo.files() == {path: value for path, value in expected.items() if value is not None}


def test_deleting_everything_leaves_a_trunk_that_can_grow_again(repo):
    agent = repo.clone()
    agent.land({"README": None})
    assert repo.files() == {}
    agent.catch_up().land({"again": "1\n"})
    assert repo.files() == {"again": "1\n"}


def test_a_change_of_nothing_is_empty(repo):
    repo.clone().change({}).refused("empty")
    assert repo.tip() == repo.root


def test_history_with_nothing_in_common_is_unrelated(repo):
    repo.wire().propose(objects.revision({"other": "project\n"})).refused("unrelated")


def test_a_proposal_to_an_empty_trunk_names_the_import_command(make_repo):
    pushed = make_repo().clone().change({"first": "1\n"}).refused("unrelated")
    assert "git push" in pushed.text and "main" in pushed.text


def test_a_proposal_to_another_branch_names_the_right_ref(repo):
    for ref in ("refs/for/master", "refs/for/mainline"):
        assert "refs/for/main" in repo.propose(ref=ref).refused("forbidden").text.replace(ref, "")


def test_a_push_takes_one_proposal_ref(repo):
    agent = repo.clone()
    agent.commit({"new": "1\n"})
    pushed = agent.push("HEAD:refs/for/main/one", "HEAD:refs/for/main/two").failed("forbidden")
    assert pushed.text.count("[remote rejected]") == len(repo.audit()) == 1


def test_hanging_up_withdraws_nothing(repo):
    change = repo.change({"new": "1\n"})
    connection = repo.server.connect()
    connection.request("POST", f"/{repo.name}.git/git-receive-pack",
                       push_body([(NO_ID, change[0].id, "refs/for/main")], objects.pack(change)),
                       {"Authorization": f"Bearer {repo.server.add_user().token}",
                        "Content-Type": "application/x-git-receive-pack-request"})
    connection.close()
    wait_for(lambda: repo.tip() != repo.root, "the landing")
    assert repo.files()["new"] == "1\n"


def at_once(repo, changes, *options):
    """Proposes each of `changes` from the first commit, all together, each as its own agent."""
    pushes = [(repo.wire(), repo.change(change)) for change in changes]
    with ThreadPoolExecutor(len(pushes)) as pool:
        return list(pool.map(lambda push: push[0].propose(push[1], *options), pushes))


def test_many_agents_land_from_one_base(repo):
    changes = [{f"lane{number % 5}/file{number}": f"{number}\n"} for number in range(48)]
    landed = [push.landed() for push in at_once(repo, changes)]
    assert sorted(repo.audit()) == sorted(landed)
    assert len(repo.files()) == 49


def test_many_agents_edit_their_own_lines_of_one_file(make_repo):
    repo = make_repo({"hot": numbered(100)})
    edits = {line: f"edited {line}\n" for line in range(2, 98, 4)}
    for push in at_once(repo, [{"hot": numbered(100, {line: text})} for line, text in edits.items()]):
        push.landed()
    assert repo.files()["hot"] == numbered(100, edits)


def test_one_of_many_equal_increments_lands(make_repo):
    repo = make_repo({"count": "0\n"})
    pushes = at_once(repo, [{"count": "1\n"}] * 16)
    assert sorted(push.outcome.get("code", "landed") for push in pushes) == ["landed"] + ["same-edit"] * 15


def test_changes_in_different_lanes_that_read_each_other_do_not_both_land(make_repo):
    names = [f"lane{number}/on-call" for number in range(12)]
    repo = make_repo(dict.fromkeys(names, "yes\n"))
    pushes = at_once(repo, [{name: "no\n"} for name in names], *(f"read={name}" for name in names))
    assert sorted(push.outcome.get("code", "landed") for push in pushes) == ["landed"] + ["stale-read"] * 11


def test_no_increment_is_lost_by_agents_that_redo_their_work(make_repo):
    repo = make_repo({"count": "0\n"})

    def increment_twice(agent):
        done = 0
        for _ in range(40):
            count = int((agent.catch_up().path / "count").read_text())
            pushed = agent.change({"count": f"{count + 1}\n"})
            assert pushed.ok or pushed.outcome["next"] == "redo", pushed.text
            done += pushed.ok
            if done == 2:
                return

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(increment_twice, repo.clones(4)))
    assert repo.files() == {"count": "8\n"}
