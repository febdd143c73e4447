"""git ft init, check, review, revert, pause and resume."""
import shlex
import subprocess

import pytest
from harness import ENVIRONMENT, POLICY
from harness.programs import PATIENCE_SECONDS
from test_client import ft, ft_json

RULES = ("[review]\nprotect = ['infra/**']\ndanger = true\n"
         "[[rule]]\nid = 'no-console'\nforbid = 'console\\.log'\nhint = 'Use the logger.'\n")


@pytest.fixture
def repo(make_repo):
    return make_repo({POLICY: RULES, "old.js": "console.log(1)\n", "a.test.js": "it('works', run)\n"})


@pytest.mark.parametrize("files, verdict, code", [
    ({"a.js": "work()\n"}, "clear", None), ({"go.mod": "x\n"}, "clear", None),
    ({"a.js": "console.log(2)\n"}, "returned", "rule"), ({"infra/a": ""}, "person", "held"),
    ({"a.test.js": None}, "model", "held"), ({POLICY: ""}, "person", "held"), ({POLICY: "[x"}, "returned", "rule"),
], ids=str)
def test_check_says_what_the_server_then_does(repo, files, verdict, code):
    agent = repo.clone()
    agent.commit(files)
    assert ft_json(agent, "check", status=1 if code else 0)["verdict"] == verdict
    assert agent.propose().outcome.get("code") == code


def test_check_leaves_out_what_has_landed_and_can_try_another_policy(repo):
    agent = repo.clone()
    agent.land({"a.js": "work()\n"})
    agent.fetch().commit({"b.js": "work()\n"})
    assert "1 commit beyond origin/main would pass" in ft(agent, "check").stdout
    (agent.path / "try.toml").write_text("[[rule]]\nid = 'idle'\nforbid = 'work'\n")
    tried = ft(agent, "check", "--policy", "try.toml", "--base", "HEAD~2", status=1)
    assert "a.js breaks the rule idle" in tried.stdout
    (agent.path / POLICY).write_text("[review]\ndangr = true\n")
    assert 'line 2: unknown key "review.dangr"' in ft(agent, "check", status=1).stdout


def test_review_lists_shows_and_approves(repo):
    admin = repo.clone(role="admin")
    assert "Nothing waits" in ft(admin, "review").stdout
    held = repo.propose({"infra/dns": "one\n\x1b[2J\n"}, "why=Move the site").refused("held").outcome
    assert "infra/dns is protected" in ft(admin, "review").stdout
    assert ft_json(admin, "review", "list")["items"][0]["head"] == held["head"]
    shown = ft(admin, "review", "show", held["proposal"]).stdout
    assert "+++ infra/dns\n@@ -0,0 +1,2 @@\n+one\n" in shown and "Move the site" in shown and "\x1b" not in shown
    ft(admin, "review", "approve", held["proposal"], "--head", repo.root, status=2)
    assert "role member" in ft(repo.clone(), "review", "approve", held["proposal"], status=2).stderr
    assert "it landed as" in ft(admin, *shlex.split(shown.splitlines()[-3])[2:]).stdout
    why = ft(admin.catch_up(), "why", "infra/dns").stdout
    assert f"approve     {admin.user.name}" in why and f"answerable  {admin.user.name}" in why


def test_the_command_that_reject_suggests_lands_the_rule(repo):
    admin = repo.clone(role="admin")
    held = repo.propose({"infra/net.tf": "cidr = 'any'\n"}).refused("held").proposal
    suggested = ft(admin, "review", "reject", held, "--reason", "Don't open it").stdout.splitlines()[-1]
    ft(admin, *shlex.split(suggested)[2:])
    assert "Don't open it" in repo.propose({"b.tf": "cidr='any'\n"}).refused("rule").text
    assert f"rejected-{held} (.fasttrunk/rules/rejected-{held}.toml)" in ft(admin, "review", "rules").stdout


def test_revert_takes_a_short_name_and_says_what_is_in_the_way(repo):
    admin, agent = repo.clone(role="admin"), repo.clone()
    agent.land({"f": "1\n"})
    later = agent.land({"f": "2\n"})
    admin.fetch()
    assert later[:7] in ft(admin, "revert", "origin/main^", "--reason", "Wrong", status=1).stdout
    assert "it landed as" in ft(admin, "revert", later[:7], "--reason", "Wrong").stdout
    assert repo.files()["f"] == "1\n"
    ft(admin.catch_up(), "verify", "--all")


def test_a_refused_revert_does_not_call_an_edit_a_move(make_repo):
    text = "".join(f"line {number}\n" for number in range(20))
    repo = make_repo({"old": text + "0\n", "other": "0\n"})
    admin, agent = repo.clone(role="admin"), repo.clone()
    bad = agent.land({"old": text + "1\n", "other": "1\n"})
    agent.land({"old": None, "new": text + "1\n"})
    edit = agent.land({"new": text + "2\n", "other": "2\n"})
    said = ft(admin, "revert", bad, "--reason", "Wrong", status=1).stdout
    assert "moved by" not in said and "(trunk moved it from old)" in said
    assert "conflict: other changed on both sides" in said and said.count(f"see {edit[:7]} on main") == 2


@pytest.mark.parametrize("end", ["resume", "stop"])
def test_a_push_waits_through_a_pause_and_is_told_why(start_server, make_repo, end):
    repo = make_repo({"README": ""}, server=start_server())
    admin, agent = repo.clone(role="admin"), repo.clone()
    ft(admin, "pause", "--reason", "Outage")
    assert "Outage" in ft(agent, "status").stdout
    agent.commit({"a": "1\n"})
    with subprocess.Popen(["git", "push", "--progress", "origin", "HEAD:refs/for/main"], cwd=agent.path,
                          env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as push:
        assert any("has paused landing: Outage" in line for line in push.stderr)
        if end == "stop":
            repo.server.restart()
        ft(admin.fetch(), "resume")
        assert push.wait(PATIENCE_SECONDS) == (0 if end == "resume" else 1)
    assert repo.verdict("1")["status"] == "landed"
