"""Checks that run before a landing."""
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import POLICY, wait_for
from harness.checks import SUITE, check, runs, settled, wait_for_run
from harness.objects import blob
from test_client import ft
from test_large_files import CONTENT, OTHER, bytes_in


@pytest.fixture
def gated(signals, configured, make_repo):
    """`gated(command)` gives a repository whose gate is on src/, and stalls while the signal `stall` is set."""
    def make(command=SUITE, more=""):
        policy = check(f"{signals.wait_while('stall')}; {command}", when="before", paths=["src/**"]) + more
        policy += "[gate]\nruns = 1\n"
        repo = make_repo({POLICY: policy, "src/a": "fine\n"}, server=configured(signals.config))
        # Run 1 certifies the imported commit.
        settled(repo)
        return repo
    return make


def queue_up(repo, signals, changes):
    """Has `changes` wait together, behind one that the stalled gate is testing. Returns their proposals."""
    signals.set("stall")
    repo.propose({"src/first": ""}, "wait=no")
    wait_for_run(repo, status="running")
    return [repo.propose(files, "wait=no").proposal for files in changes]


def results(repo, proposals):
    return [repo.verdict(proposal).get("code", "landed") for proposal in proposals]


def test_a_push_shows_progress_and_its_note_has_the_evidence(gated):
    repo = gated()
    agent = repo.clone()
    pushed = agent.change({"src/b": ""})
    assert "waiting at the gate for unit" in pushed.text and "running unit (run 2)" in pushed.text
    [evidence] = [made for made in repo.lineage(pushed.landed())["evidence"]["checks"] if made["name"] == "unit"]
    assert (evidence["ok"], evidence["run"], evidence["tree"]) == (True, "2", agent.id("HEAD^{tree}"))

    returned = agent.change({"src/b": "BAD\n"}).refused("check-failed")
    assert "src/b:BAD" in returned.text and returned.outcome["log"] == "src/b:BAD\n"
    assert ft(agent, "checks", "log", returned.outcome["run"]).stdout == "src/b:BAD\n"
    assert not repo.wire().can_fetch(agent.id("HEAD:src/b"))
    again = ft(agent, "propose", status=1)
    assert "src/b:BAD" in again.stdout + again.stderr


def test_what_waits_together_takes_one_run_and_lands_as_that_tree(signals, gated):
    repo = gated()
    proposals = queue_up(repo, signals, [{f"src/{number}": ""} for number in range(20)])
    signals.clear("stall")
    assert results(repo, proposals) == ["landed"] * 20
    _, batch = runs(repo, purpose="gate")
    assert (batch["proposals"], batch["tree"]) == (proposals, repo.history().commit(repo.tip()).tree)


@pytest.mark.parametrize("seed", range(3))
def test_only_the_guilty_go_back_and_each_tip_has_passed(signals, gated, seed):
    repo = gated()
    bad = random.Random(seed).sample(range(24), seed + 1)
    proposals = queue_up(repo, signals, [{f"src/{number}": "BAD" * (number in bad)} for number in range(24)])
    signals.clear("stall")
    assert results(repo, proposals) == ["check-failed" if number in bad else "landed" for number in range(24)]
    for number in bad:
        assert f"src/{number}:BAD" in repo.outcome(proposals[number])["log"]
    history, passed = repo.history(), {run["tree"] for run in runs(repo, status="passed")}
    cycles = history._git.walk(history.refs["refs/notes/firetrident"])
    assert {history.commit(cycle.message.split()[-1]).tree for cycle in cycles} <= passed
    assert len(runs(repo, purpose="gate")) <= 2 + 9 * len(bad)


def test_of_two_that_fail_only_together_the_later_goes_back(signals, gated):
    repo = gated("[ ! -e src/x/1 ] || [ ! -e src/y/1 ]")
    proposals = queue_up(repo, signals, [{"src/x/1": ""}, {"src/z": ""}, {"src/y/1": ""}])
    signals.clear("stall")
    assert results(repo, proposals) == ["landed", "landed", "check-failed"]


def test_changes_in_one_run_are_still_validated_against_each_other(signals, gated):
    repo = gated()
    proposals = queue_up(repo, signals, [{"src/a": "1\n"}, {"src/a": "1\n"}, {"src/a": "2\n"}, {"src/b": ""}])
    reader = repo.propose({"src/c": ""}, "read=src/a", "wait=no").proposal
    signals.clear("stall")
    assert results(repo, [*proposals, reader]) == ["landed", "same-edit", "conflict", "landed", "stale-read"]


def test_changes_outside_the_paths_do_not_wait_nor_spoil_a_pass(signals, gated):
    repo = gated()
    signals.set("stall")
    waiting = repo.propose({"src/b": ""}, "wait=no").proposal
    wait_for_run(repo, status="running")
    repo.propose({"docs/a": ""}).landed()
    signals.clear("stall")
    assert results(repo, [waiting]) == ["landed"] and len(runs(repo, purpose="gate")) == 1


def test_a_read_that_goes_stale_during_the_run_returns_the_change(signals, gated):
    repo = gated()
    signals.set("stall")
    waiting = repo.propose({"src/b": ""}, "read=docs/a", "wait=no").proposal
    wait_for_run(repo, status="running")
    repo.propose({"docs/a": ""}).landed()
    signals.clear("stall")
    assert results(repo, [waiting]) == ["stale-read"]


def test_a_pass_does_not_stand_once_another_queue_has_moved_its_paths(signals, gated):
    slow = check(f"{signals.wait_while('slow')}; [ ! -e src/b ]", name="slow", when="before", paths=["lib/**", "src/b"])
    repo = gated("[ ! -e src/x ] || [ ! -e src/y ]", slow)
    signals.set("slow")
    waiting = repo.propose({"src/x": "", "lib/a": ""}, "wait=no").proposal
    wait_for_run(repo, check="unit", purpose="gate", status="passed")
    repo.propose({"src/y": ""}).landed()
    signals.clear("slow")
    assert results(repo, [waiting]) == ["check-failed"]


def test_a_stack_goes_through_in_order(signals, gated):
    repo = gated()
    agent = repo.clone()
    signals.set("stall")
    proposals = [agent.change({"src/a": text}, "wait=no").proposal for text in ("1\n", "2\n", "BAD\n", "BAD too\n")]
    signals.clear("stall")
    assert results(repo, proposals) == ["landed", "landed", "check-failed", "check-failed"]


def test_a_withdrawal_ends_the_run_and_a_pause_holds_a_pass_back(signals, gated):
    repo = gated()
    [waiting] = queue_up(repo, signals, [{"src/b": ""}])
    repo.api("POST", "/proposals/1/withdraw")
    wait_for_run(repo, proposals=[waiting])
    assert runs(repo, purpose="gate")[0]["status"] == "cancelled"
    repo.api("POST", "/pause")
    signals.clear("stall")
    wait_for(lambda: not runs(repo, status="running"), "the run to end")
    assert repo.tip() == repo.root
    repo.api("POST", "/resume")
    assert results(repo, [waiting]) == ["landed"]


def test_an_admin_can_mend_a_gate_that_cannot_pass(signals, gated):
    repo = gated()
    waiting = queue_up(repo, signals, [{"src/b": "BAD\n"}])
    repo.propose({POLICY: check("true", when="before")}, user=repo.server.owner).landed()
    assert results(repo, waiting) == ["landed"]


def test_a_revert_goes_through_the_gate(gated):
    repo = gated("[ -e src/b ] || [ ! -e src/needs-b ]")
    first, second = (repo.propose({name: ""}).landed() for name in ("src/b", "src/needs-b"))
    outcomes = [repo.api("POST", f"/landings/{commit}/revert", {"reason": "No."}) for commit in (first, second)]
    assert [outcome.get("code", "landed") for outcome in outcomes] == ["check-failed", "landed"]


@pytest.mark.parametrize("signs_out, result", [(True, "landed"), (False, "forbidden")])
def test_a_waiting_revert_outlasts_a_sign_out_and_not_its_admin(signals, gated, signs_out, result):
    repo = gated()
    landed, admin = repo.propose({"src/b": ""}).landed(), repo.server.add_user("admin")
    # Otherwise the revert would restore a tree that has passed already.
    repo.propose({"src/c": ""}).landed()
    browser = repo.server.narrow(admin)
    signals.set("stall")
    with ThreadPoolExecutor() as pool:
        ordered = pool.submit(repo.api, "POST", f"/landings/{landed}/revert", {"reason": "No."}, browser)
        wait_for_run(repo, status="running")
        token = repo.server.api("GET", "/me", user=browser)["tokenId"]
        repo.server.api("DELETE", f"/tokens/{token}" if signs_out else f"/users/{admin.name}")
        signals.clear("stall")
        assert ordered.result().get("code", "landed") == result


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_restart_resumes_the_search_for_the_guilty_change(signals, gated, end):
    # The search tests 0 to 15, then 0 to 7, and then 8 to 11.
    repo = gated(f"if [ -e src/11 ] && [ ! -e src/12 ]; then {signals.wait_while('probe')}; fi; {SUITE}")
    signals.set("probe")
    proposals = queue_up(repo, signals, [{f"src/{number}": "BAD" * (number == 9)} for number in range(16)])
    signals.clear("stall")
    wait_for(lambda: runs(repo)[-1]["proposals"][-1:] == [proposals[11]], "the third run of the search")
    before = len(runs(repo))
    getattr(repo.server, end)()
    signals.clear("probe")
    repo.server.start()
    assert results(repo, proposals) == ["check-failed" if number == 9 else "landed" for number in range(16)]
    assert runs(repo)[before]["proposals"] == proposals[8:12]


def test_a_push_that_waits_through_a_stop_is_told_that_it_is_queued(signals, gated):
    repo = gated()
    agent = repo.clone()
    signals.set("stall")
    with ThreadPoolExecutor() as pool:
        pushing = pool.submit(agent.change, {"src/b": ""})
        wait_for_run(repo, status="running")
        repo.server.stop()
    assert not pushing.result().ok and pushing.result().outcome["status"] == "queued"
    signals.clear("stall")
    repo.server.start()
    landed = agent.propose().landed()
    assert repo.audit() == [landed]


def test_a_queue_is_in_order_of_priority(signals, gated):
    repo = gated()
    [low] = queue_up(repo, signals, [{"src/a": "low\n"}])
    high = repo.propose({"src/a": "high\n"}, "wait=no", "priority=9", user=repo.server.owner).proposal
    signals.clear("stall")
    assert results(repo, [low, high]) == ["conflict", "landed"]


def test_a_brake_holds_what_is_at_the_gate_already(signals, gated):
    repo = gated(more=check("[ ! -e lib/bad ]", "after") + "[red]\nbrake = true\n[lanes]\nall = ['**']\n")
    signals.set("stall")
    waiting = repo.propose({"src/b": ""}, "wait=no").proposal
    repo.propose({"lib/bad": ""}).landed()
    assert settled(repo)["braked"] == ["all"]
    assert [run["status"] for run in runs(repo, purpose="gate")] == ["cancelled"]
    signals.clear("stall")
    repo.clone(role="admin").land({"lib/bad": None})
    assert results(repo, [waiting]) == ["landed"]


def test_a_large_file_enters_the_repository_only_if_it_passes_the_gate(gated):
    repo = gated()
    repo.propose({"src/b": "BAD\n", "large": OTHER}).refused("check-failed")
    assert bytes_in(repo.bare) < len(OTHER)
    repo.propose({"src/b": "", "large": CONTENT}).landed()
    repo.server.kill()
    repo.server.start()
    assert repo.history().read(blob(CONTENT).id) == CONTENT
