"""Protected branches take proposals as trunk does, under trunk's policy."""
import pytest
from harness import POLICY, numbered, wait_for
from harness.checks import check, events, repairs, runs
from harness.crew import WRITE_TITLE, declare, work
from harness.mcp import Agent
from test_client import ft, ft_json

PROTECT = "[branches]\nprotect = ['release/*']\n"
RELEASE = "release/1.0"


def start_branch(repo, name=RELEASE):
    pushed = repo.clone(role="member").push(f"HEAD:refs/heads/{name}")
    assert pushed.ok, pushed.text


@pytest.fixture
def branched(make_repo):
    """`branched(policy, files)` gives a repository whose release branch is where trunk is."""
    def make(policy="", files={}, **options):
        repo = make_repo({POLICY: PROTECT + policy, "src/a": numbered(20), "b": "1\n"} | files, **options)
        start_branch(repo)
        return repo
    return make


def tip_of(repo, branch=RELEASE):
    return repo.refs().get(f"refs/heads/{branch}")


def status_of(repo, branch=RELEASE):
    return repo.api("GET", f"/status?branch={branch}")


def edited(line, text):
    lines = numbered(20).splitlines(keepends=True)
    lines[line] = text + "\n"
    return "".join(lines)


def test_each_branch_has_its_own_reads_and_merges(branched):
    repo = branched()
    first, second, third = (clone.switch(RELEASE) for clone in repo.clones(3))
    on_trunk = repo.propose({"b": "trunk\n"}).landed()
    moved = first.land({"src/a": edited(1, "first")}, "read=b")
    assert second.change({"c": ""}, "read=src/a").refused("stale-read").paths == {"src/a": moved}
    push = third.change({"src/a": edited(18, "third")})
    assert (push.landed(), push.outcome["branch"], repo.tip()) == (tip_of(repo), RELEASE, on_trunk)
    assert "first" in repo.files(tip_of(repo))["src/a"] and repo.files(tip_of(repo))["b"] == "1\n"
    assert repo.note(moved)["branch"] == RELEASE and "branch" not in repo.note(on_trunk)
    assert [event["branch"] for event in events(repo, "proposal.landed")[1:]] == [RELEASE] * 2
    assert [item["commit"] for item in repo.api("GET", f"/landings?branch={RELEASE}")["items"]] == [
        tip_of(repo), moved, repo.root]


def test_a_topic_follows_the_branch_and_other_branches_take_no_proposals(branched):
    repo = branched()
    assert repo.propose(ref=f"refs/for/{RELEASE}/fix/it").outcome["branch"] == RELEASE
    start_branch(repo, "feature")
    for name in ("feature", "release/2.0", "release"):
        assert "not a protected branch" in repo.propose(ref=f"refs/for/{name}").failed("forbidden").text
    repo.call("GET", "/status?branch=feature").error(404)


@pytest.mark.parametrize("role", ["member", "admin"])
def test_nobody_pushes_forces_or_deletes_one(branched, role):
    repo = branched()
    clone = repo.clone(role=role)
    clone.commit({"c": ""})
    for refspec in (f"HEAD:{RELEASE}", f"+HEAD:{RELEASE}", f":{RELEASE}"):
        clone.push(refspec).failed("trunk-protected")
    for name in (f"refs/heads/certified-{RELEASE}", f"refs/tags/{RELEASE}", f"refs/heads/{RELEASE.title()}"):
        clone.push(f"HEAD^:{name}").failed("forbidden")
    assert tip_of(repo) == repo.root
    # A new one would start with a commit that has passed no stage.
    assert clone.push("HEAD:refs/heads/release/2.0").ok == (role == "admin")


def test_trunks_policy_rules_and_the_branchs_own_does_not(branched):
    repo = branched()
    admin, agent = repo.clone(role="admin"), repo.clone().switch(RELEASE)
    admin.land({POLICY: PROTECT + "[review]\nprotect = ['b']\n"})
    held = agent.change({"b": "2\n"}).refused("held")
    assert RELEASE in ft(admin, "review", "show", held.proposal).stdout
    assert "landed" in ft(admin, "review", "approve", held.proposal).stdout
    assert repo.files(tip_of(repo))["b"] == "2\n" and repo.files()["b"] == "1\n"


def test_the_gate_guards_it_and_it_is_certified_by_itself(branched):
    repo = branched(check(when="before"))
    agent = repo.clone().switch(RELEASE)
    agent.change({"src/c": "BAD\n"}).refused("check-failed")
    landed = agent.catch_up().land({"src/c": "good\n"})
    wait_for(lambda: tip_of(repo, f"certified-{RELEASE}") == landed, "the branch to be certified")
    assert tip_of(repo, "certified") in (None, repo.root)
    assert runs(repo, purpose="gate", branch=RELEASE)
    assert f"{RELEASE}, certified at {landed[:7]}" in ft(agent, "branches").stdout


def test_a_red_branch_is_bisected_and_repaired_on_that_branch(branched):
    repo = branched(check())
    agent = repo.clone().switch(RELEASE)
    bad = agent.land({"src/c": "BAD\n"})
    agent.catch_up().land({"d": ""})
    [repair] = wait_for(lambda: repairs(repo), "a repair")
    assert (repair["branch"], status_of(repo)["firstBad"]) == (RELEASE, bad)
    assert repo.api("GET", "/status")["health"] != "red"
    assert RELEASE in repo.propose(None, f"intent={repair['id']}").refused("bad-option").outcome["message"]
    ft(repo.clone(role="admin"), "revert", bad, "--reason", "It is bad")
    wait_for(lambda: status_of(repo)["certified"] == tip_of(repo), "the branch to be green")
    assert "src/c" not in repo.files(tip_of(repo)) and repo.tip() == repo.root


def test_a_backport_merges_names_its_source_and_lands_once(branched):
    repo = branched()
    agent = repo.clone()
    agent.land({"src/a": edited(1, "only on trunk")})
    fix = agent.catch_up().land({"src/a": edited(1, "only on trunk").replace("18", "fixed")}, "why=It crashed")
    copy = ft_json(agent.fetch(), "backport", fix[:10], RELEASE)["commits"][-1]["to"]
    assert repo.files(copy)["src/a"] == numbered(20).replace("18", "fixed") and copy == tip_of(repo)
    assert (repo.lineage(copy)["backportOf"], repo.lineage(copy)["intent"]["why"]) == (fix, "It crashed")
    assert ft_json(agent, "backport", fix, RELEASE, status=1)["code"] == "already-landed"
    repo.api("POST", f"/landings/{copy}/revert", {"reason": "Too soon"})
    assert ft_json(agent, "backport", fix, RELEASE)["status"] == "landed"
    assert f"of {fix[:7]}" in ft(agent.switch(RELEASE), "why", "src/a").stdout


def test_a_backport_that_does_not_fit_comes_back_and_is_made_by_hand(branched):
    repo = branched()
    agent = repo.clone()
    agent.land({"b": "2\n"})
    relying = agent.catch_up().land({"c": ""}, "read=b")
    clashing = agent.catch_up().land({"b": "3\n"})
    assert ft_json(agent.fetch(), "backport", relying, RELEASE, status=1)["code"] == "stale-read"
    said = ft(agent, "backport", clashing, RELEASE, status=1).stdout
    assert f"--backport {clashing[:7]}" in said and f"on {RELEASE}" in said
    agent.switch(RELEASE).commit({"b": "3\n"})
    copy = ft_json(agent, "propose", "--backport", clashing[:7])["commits"][-1]["to"]
    assert (copy, repo.lineage(copy)["backportOf"]) == (tip_of(repo), clashing)


def test_work_from_one_branch_does_not_bring_its_history_to_another(branched):
    repo = branched()
    agent = repo.clone()
    agent.land({"feature": ""})
    agent.catch_up().commit({"fix": ""})
    assert "another branch" in agent.push(f"HEAD:refs/for/{RELEASE}").failed("unrelated").text
    for command in ("sync", "propose"):
        assert "another branch" in ft(agent, command, "--branch", RELEASE, status=2).stderr
    assert tip_of(repo) == repo.root


def test_the_client_follows_the_branch_that_the_work_tracks(branched):
    repo = branched()
    agent = repo.clone()
    ft(agent, "setup")
    other = repo.clone().switch(RELEASE).land({"other": ""})
    agent.run("switch", "--quiet", "--create", "fix", f"origin/{RELEASE}")
    agent.commit({"c": ""})
    assert f"refs/for/{RELEASE}" in agent.push("HEAD:refs/for/main").text and repo.tip() == repo.root
    assert ft_json(agent, "sync")["trunk"] == other
    assert ft_json(agent, "propose")["branch"] == RELEASE
    ft(agent, "sync")
    agent.commit({"d": ""})
    assert agent.push(f"HEAD:refs/for/{RELEASE}/topic").ok
    repo.propose().landed()
    verified = ft_json(agent.fetch(), "verify", "--all")
    assert (verified["verdict"], verified["intact"], verified["branches"]) == ("intact", 4, {RELEASE: 3})


def test_an_intent_takes_its_agent_to_the_branch(branched):
    repo = branched()
    repo.propose({"b": "trunk\n"}).landed()
    declare(repo, "by-a-worker", branch=RELEASE)
    work(repo.clone(role="admin"), "--agent", WRITE_TITLE)
    agent = Agent(repo)
    agent.call("declare", title="Over MCP", branch=RELEASE)
    assert agent.call("take")["branch"] == RELEASE
    assert agent.call("read", path="b")["content"] == "1\n"
    agent.land({"b": "release\n"})
    assert repo.files(tip_of(repo)).items() >= {"b": "release\n", "by-a-worker": "by-a-worker\n"}.items()
    assert repo.files()["b"] == "trunk\n" and "by-a-worker" not in repo.files()


def test_verify_notices_a_landing_that_a_branch_has_lost(branched):
    repo = branched()
    agent = repo.clone().switch(RELEASE)
    first = agent.land({"c": ""})
    agent.catch_up().land({"d": ""})
    ft(agent.catch_up(), "setup")
    agent.run("rebase", "--quiet", "--onto", f"{first}^", first)
    agent.run("update-ref", f"refs/remotes/origin/{RELEASE}", "HEAD")
    assert ft(agent, "verify", "--all", status=1)


def test_a_branch_opens_and_closes_with_the_policy(make_repo):
    repo = make_repo({"README": "1\n"})
    start_branch(repo)
    admin = repo.clone(role="admin")
    admin.land({POLICY: PROTECT + "[review]\nprotect = ['b']\n"})
    agent = repo.clone().switch(RELEASE)
    agent.land({"a": ""})
    held = agent.catch_up().change({"b": ""}).refused("held")
    intent = declare(repo, "Later", branch=RELEASE)
    admin.catch_up().land({POLICY: ""})
    wait_for(lambda: repo.outcome(held.proposal)["status"] == "returned", "the proposal to come back")
    assert repo.api("GET", f"/intents/{intent}")["state"] == "escalated"
    member = repo.clone(role="member").switch(RELEASE)
    member.commit({"c": ""})
    assert member.push(f"HEAD:{RELEASE}").ok
    admin.catch_up().land({POLICY: PROTECT})
    agent.catch_up().land({"d": ""})
    ft(agent.catch_up(), "setup")
    assert ft_json(agent, "verify", "--all").items() >= {"branches": {RELEASE: 1}, "elsewhere": 1}.items()


def test_waiting_proposals_of_a_branch_outlast_a_restart(branched, start_server):
    repo = branched(server=start_server())
    repo.api("POST", "/pause")
    waiting = repo.propose(None, "wait=no", ref=f"refs/for/{RELEASE}").proposal
    repo.server.restart()
    assert status_of(repo)["queued"] == 1
    repo.api("POST", "/resume")
    assert repo.verdict(waiting)["commits"][-1]["to"] == tip_of(repo)


def test_with_an_upstream_a_branch_lands_there_and_adopts_from_there(host, fronted):
    host.commit({POLICY: PROTECT})
    host.push(f"HEAD:refs/heads/{RELEASE}")
    repo = fronted()
    agent = repo.clone().switch(RELEASE)
    assert agent.land({"a": ""}) == host.git("rev-parse", RELEASE)
    foreign = host.person.switch(RELEASE).commit({"README": "Theirs\n"})
    host.push(f"HEAD:{RELEASE}")
    assert agent.catch_up().change({"b": ""}, "read=README").refused("stale-read").paths == {"README": foreign}
    agent.catch_up().land({"c": ""})
    ft(agent.catch_up(), "setup")
    assert ft_json(agent, "verify", "--all")["branches"] == {RELEASE: 2}
