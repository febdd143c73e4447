"""Jujutsu, and a newer git than Debian's, as the manual describes them."""
import json
import os

import pytest
from harness import ENVIRONMENT, numbered, run
from test_capture import Agent

FILES = {"count": "0\n", "long": numbered(30)}


@pytest.fixture
def newer(tmp_path):
    env = {"PATH": f"{os.environ['FT_CLIENTS']}/bin:{ENVIRONMENT['PATH']}", "HOME": str(tmp_path),
           "XDG_CONFIG_HOME": str(tmp_path / "config"), "JJ_USER": "agent", "JJ_EMAIL": "agent@example.com"}
    assert "2.56" in run("git", "version", env=env).stdout
    return env


class Jujutsu:
    def __init__(self, repo, env):
        self.path, self.env = repo.folder / "jj", env
        run("jj", "git", "clone", "--colocate", repo.url(repo.server.add_user()), self.path, env=env)
        self.run("git", "ft", "setup")

    def run(self, *command, **options):
        return run(*command, cwd=self.path, env=self.env, **options)

    def commit(self, path, text):
        (self.path / path).write_text(text)
        self.run("jj", "commit", "--message", f"Change {path}")

    def propose(self):
        return json.loads(self.run("git", "ft", "propose", "--json", check=False).stdout)

    def follow(self):
        self.run("jj", "git", "fetch")
        self.run("jj", "rebase", "--destination", "trunk()")

    def change_ids(self, revisions):
        return self.run("jj", "log", "--no-graph", "-r", revisions, "-T", "change_id ++ ' '").stdout.split()


@pytest.mark.parametrize("command", ["git ft propose", "git push origin HEAD:refs/for/main",
                                     "jj gerrit upload -r @- --remote-branch main"])
def test_jujutsu_proposes_and_follows_its_landings(make_repo, newer, command):
    repo = make_repo(FILES)
    jj = Jujutsu(repo, newer)
    jj.commit("new", "New\n")
    jj.commit("long", numbered(30, {25: "mine\n"}))
    own = jj.change_ids("trunk()..@-")
    repo.propose({"long": numbered(30, {5: "theirs\n"})}).landed()
    jj.run(*command.split())
    jj.follow()
    assert (jj.path / "long").read_text() == numbered(30, {5: "theirs\n", 25: "mine\n"})
    assert jj.change_ids("trunk() | trunk()-") == own and jj.change_ids("trunk()..@- | divergent()") == []
    jj.commit("next", "Next\n")
    assert jj.propose()["status"] == "landed"
    jj.run("git", "fetch")
    jj.run("git", "ft", "verify", "--all")


def test_a_conflict_that_jujutsu_has_committed_does_not_land(make_repo, newer):
    repo = make_repo(FILES)
    jj = Jujutsu(repo, newer)
    jj.commit("count", "5\n")
    tip = repo.propose({"count": "1\n"}).landed()
    jj.follow()
    pushed = jj.run("git", "push", repo.url(repo.server.add_user()), "HEAD:refs/for/main", check=False)
    assert "not resolved" in pushed.stderr and repo.tip() == tip
    (jj.path / "count").write_text("6\n")
    jj.run("jj", "squash")
    assert jj.propose()["status"] == "landed" and repo.files() == FILES | {"count": "6\n"}


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_rebase_by_jujutsu_loses_no_update(make_repo, newer, is_committed):
    repo = make_repo(FILES)
    jj = Jujutsu(repo, newer)
    (jj.path / "count").write_text("1\n")
    jj.commit("mine", "") if is_committed else (jj.path / "mine").touch()
    repo.propose({"count": "1\n"}).landed()
    jj.follow()
    jj.commit("more", "")
    assert jj.propose()["code"] == "same-edit"
    jj.commit("count", "2\n")
    assert jj.propose()["status"] == "landed"


@pytest.mark.parametrize("ref_format", ["files", "reftable"])
def test_newer_git_proposes_is_told_and_follows_its_landings(make_repo, newer, ref_format):
    repo = make_repo(FILES)
    clone = repo.clone(f"--ref-format={ref_format}", env=newer)
    agent = Agent(clone)
    clone.run("switch", "--quiet", "--create", "topic")
    call = {"hook_event_name": "PostToolUse", "cwd": str(clone.path), "tool_name": "Read",
            "tool_input": {"file_path": "count"}}
    run("sh", "-c", agent.command, stdin=json.dumps(call), env=newer)
    repo.propose({"count": "1\n"}).landed()
    assert clone.change({"copy": "0\n"}).outcome["code"] == "stale-read"
    clone.run("ft", "follow", "--once")
    assert "+1" in run("sh", "-c", agent.command, stdin=json.dumps(call), env=newer).stdout
    clone.amend({"copy": "1\n"})
    landed = clone.propose().landed()
    clone.run("switch", "--quiet", "main")
    assert "deleted   the branch topic" in clone.git("ft", "sync") and clone.id() == landed
    clone.run("ft", "verify", "--all")
    clone.run("verify-commit", "HEAD")

    clone.commit({"count": "2\n", "mine": ""})
    repo.clone().land({"count": "2\n"})
    clone.run("pull", "--quiet", "--rebase")
    assert clone.propose().outcome["code"] == "same-edit"
