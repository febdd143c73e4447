"""What stands between a change and trunk still does so with an upstream, across restarts and changes of policy."""
import pytest
from harness import POLICY, wait_for
from harness.checks import COUNTED, check, runs, settled, status, wait_for_run
from harness.hosts import caught_up

GATE = check("test ! -e bad", when="before")
# What is added to the policy, and what then becomes of a change that adds the file `bad`.
STAGES = {
    "gate": ({POLICY: GATE}, "check-failed"),
    "protect": ({POLICY: "[review]\nprotect = ['bad']\n"}, "held"),
}


def fate(repo, proposal):
    outcome = repo.verdict(proposal)
    return outcome.get("code", outcome["status"])


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_restart_does_not_open_the_gate(signals, configured, host, fronted, ending):
    signals.set("wait")
    host.commit({POLICY: check(f"test ! -e bad || {{ {signals.wait_while('wait')}; false; }}", when="before")})
    repo = fronted(configured(signals.config))
    proposal = repo.propose({"bad": ""}, "wait=no").proposal
    wait_for_run(repo, purpose="gate")
    getattr(repo.server, ending)()
    signals.clear("wait")
    repo.server.start()
    assert fate(repo, proposal) == "check-failed"
    assert host.tip() == repo.root


@pytest.mark.parametrize("bad", [None, 2])
@pytest.mark.parametrize("mishap", ["none", "foreign commit", "kill"])
def test_a_stack_reaches_the_upstream_once_and_up_to_its_bad_change(signals, configured, host, fronted, bad, mishap):
    host.commit({POLICY: check(f"{signals.wait_while('wait')}; {COUNTED}", when="before"), "tests/a": ""})
    repo = fronted(configured(signals.config))
    settled(repo)
    signals.set("wait")
    agent = repo.clone()
    repo.api("POST", "/pause")
    stack = [agent.change({"tests/a": "BAD" if number == bad else f"{number}", f"own/{number}": ""}, "wait=no").proposal
             for number in range(bad + 1 if bad else 4)]
    repo.api("POST", "/resume")
    wait_for_run(repo, proposals=stack)
    if mishap == "foreign commit":
        host.commit({"tests/foreign": ""})
    if mishap == "kill":
        repo.server.kill()
        repo.server.start()
    signals.clear("wait")
    landed = bad or 4
    assert [fate(repo, proposal) for proposal in stack] == ["landed"] * landed + ["check-failed"] * bool(bad)
    history = repo.history()
    assert host.tip() == repo.tip() and len(repo.audit()) == landed
    assert history.commit(host.tip()).tree in {run["tree"] for run in runs(repo, purpose="gate", status="passed")}


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("where", ["here", "upstream"])
def test_a_new_policy_binds_what_waits_for_the_next_push(host, fronted, stage, where):
    files, expected = STAGES[stage]
    repo = fronted(intervalSeconds=3600)
    repo.propose().landed()
    if where == "here":
        policy = repo.propose(files, "wait=no", user=repo.server.owner).proposal
    waiting = repo.propose({"bad": ""}, "wait=no").proposal
    if where == "upstream":
        host.person.catch_up()
        host.commit(files)
    repo.api("PATCH", "/upstream", {"intervalSeconds": 0})
    assert fate(repo, waiting) == expected
    assert where == "upstream" or fate(repo, policy) == "landed"
    assert "bad" not in host.history().files()


def test_a_pause_and_a_brake_outlast_a_restart(host, fronted):
    host.commit({POLICY: check("test ! -e src/bad") + "[red]\nbrake = true\n"})
    repo = fronted()
    settled(repo)
    broken = repo.propose({"src/bad": ""}).landed()
    wait_for(lambda: status(repo)["braked"], "the brake")
    braked = repo.propose({"src/next": ""}, "wait=no").proposal
    repo.api("POST", "/pause")
    paused = repo.propose({"docs/page": ""}, "wait=no").proposal
    repo.server.restart()
    caught_up(repo, host)
    assert host.tip() == broken
    repo.api("POST", "/resume")
    assert fate(repo, paused) == "landed"
    assert repo.outcome(braked)["status"] == "queued" and "src/next" not in host.history().files()
