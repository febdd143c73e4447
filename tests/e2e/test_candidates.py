"""Rival intents, of which only the best lands."""
import pytest
from harness import POLICY, wait_for
from harness.checks import SUITE, check, runs, settled, wait_for_run
from harness.crew import declare, intent, plan, script, stage, work
from test_client import ft

CHECKS = check() + check("grep -r fast src", "speed", optional=True)


@pytest.fixture
def repo(make_repo):
    return make_repo({POLICY: CHECKS, "src/a": "old\n"})


def race(repo, attempts):
    first = declare(repo, "Do it", paths=["src/a"])
    return [one["intent"] for one in repo.api("POST", f"/intents/{first}/contest", {"attempts": attempts})["entrants"]]


def enter(repo, number, files, *options):
    agent = repo.server.add_user()
    repo.api("POST", f"/intents/{number}/take", user=agent)
    outcome = repo.propose(files, f"intent={number}", *options, user=agent).failed("candidate").outcome
    assert (outcome["status"], outcome["next"]) == ("queued", "wait")
    return outcome["proposal"]


def fates(repo, proposals):
    wait_for(lambda: not repo.proposals("queued"), "the contest to end")
    return [repo.outcome(proposal).get("code", "landed") for proposal in proposals]


def await_checks(repo, proposal):
    wait_for(lambda: any(one["proposal"] == proposal and one["tested"]
                         for one in repo.api("GET", "/intents/1/contest")["entrants"]), "its checks")


def test_required_checks_decide_then_optional_ones_then_size_and_the_note_tells_why(repo):
    rivals = race(repo, 4)
    waiting = declare(repo, "Then this", after=rivals[:1])
    texts = ["BAD fast\n", "slow\n", "fast\nand\n", "fast\nand\nlong\n"]
    proposals = [enter(repo, number, {"src/a": text}) for number, text in zip(rivals, texts)]
    assert fates(repo, proposals) == ["withdrawn", "withdrawn", "landed", "withdrawn"]
    [landed] = repo.audit()
    note = repo.lineage(landed)
    assert [(rival["proposal"], rival["reason"]) for rival in note["rivals"]] == [
        (proposals[0], "the check unit failed with exit code 1"),
        (proposals[1], "it passed fewer optional checks: 0, against 1"),
        (proposals[3], "it changed more lines: 4, against 3")]
    assert (note["intent"]["id"], note["decisions"][0]["action"]) == (rivals[0], "choose")
    assert [intent(repo, number)["state"] for number in [*rivals, waiting]] == ["landed", *["withdrawn"] * 3, "open"]
    assert "it lost: it changed more lines" in ft(repo.clone(), "intent", "show", "1").stdout
    assert {run["check"] for run in runs(repo) if run["purpose"] != "candidate"} == {"unit"}


def test_unrelated_landings_and_a_restart_cost_a_candidate_nothing(start_server, make_repo):
    repo = make_repo({POLICY: CHECKS, "src/a": "old\n"}, server=start_server())
    first, second = race(repo, 2)
    best = enter(repo, first, {"src/a": "fast\n"})
    await_checks(repo, best)
    repo.propose({"src/other": ""}).landed()
    repo.server.restart()
    assert fates(repo, [best, enter(repo, second, {"src/a": "slow\n"})]) == ["landed", "withdrawn"]
    assert len(runs(repo, proposals=[best])) == 2


def test_checks_that_a_kill_cuts_short_are_run_again(signals, configured, make_repo):
    repo = make_repo({POLICY: check(f"{signals.wait_while('stall')}; {SUITE}"), "src/a": ""},
                     server=configured(signals.config))
    signals.set("stall")
    proposals = [enter(repo, number, {"src/a": text}) for number, text in zip(race(repo, 2), ("BAD", "good"))]
    wait_for_run(repo, purpose="candidate")
    repo.server.kill()
    signals.clear("stall")
    repo.server.start()
    assert fates(repo, proposals) == ["withdrawn", "landed"]


@pytest.mark.parametrize("deed", ["approve", "reject"])
def test_a_tie_goes_to_a_person(repo, deed):
    proposals = [enter(repo, number, {"src/a": f"{number}\n"}) for number in race(repo, 2)]
    assert fates(repo, proposals) == ["held"] * 2
    chosen = repo.outcome(proposals[1])
    assert "has to choose" in chosen["message"]
    repo.api("POST", f"/proposals/{chosen['proposal']}/{deed}",
             {"head": chosen["head"]} if deed == "approve" else {"reason": "No."})
    assert fates(repo, proposals) == (["withdrawn", "landed"] if deed == "approve" else ["landed", "rejected"])


def test_if_all_fail_all_go_back_with_the_log(repo):
    rivals = race(repo, 2)
    assert fates(repo, [enter(repo, number, {"src/a": f"BAD {number}"}) for number in rivals]) == ["check-failed"] * 2
    assert [(intent(repo, number)["state"], intent(repo, number)["failures"]) for number in rivals] == [("open", 1)] * 2
    assert "src/a:BAD 2" in repo.api("GET", "/intents/2/attempts")["items"][0]["text"]


def test_a_rival_that_gives_up_blocks_nothing_and_cannot_land_late(repo):
    first, second = race(repo, 2)
    proposal = enter(repo, second, {"src/a": "new\n"})
    await_checks(repo, proposal)
    repo.api("POST", f"/intents/{first}/escalate", {"reason": "Too hard"})
    assert fates(repo, [proposal]) == ["landed"]
    assert "Too hard" in repo.lineage(repo.tip())["rivals"][0]["reason"]
    for number in (first, second):
        repo.propose({"src/b": ""}, f"intent={number}").refused("withdrawn")


def test_a_winner_whose_read_has_gone_stale_is_redone_and_loses_no_update(repo):
    first, second = race(repo, 2)
    best = enter(repo, first, {"src/a": "fast\n"}, "read=rate")
    repo.propose({"rate": "2\n"}).landed()
    other = enter(repo, second, {"src/a": "slow\n"})
    assert repo.verdict(best)["code"] == "stale-read" and intent(repo, first)["state"] == "open"
    assert fates(repo, [enter(repo, first, {"src/a": "fast again\n"}), other]) == ["landed", "withdrawn"]


def test_the_winner_still_passes_the_gate_and_a_hold(make_repo):
    repo = make_repo({POLICY: check(when="before") + "[review]\nprotect = ['infra']\n", "src/a": ""})
    first, second = race(repo, 2)
    held = repo.propose({"infra": "1\n"}, f"intent={first}").refused("held").outcome
    other = enter(repo, second, {"src/a": "1\n2\n"})
    repo.api("POST", f"/proposals/{held['proposal']}/approve", {"head": held["head"]})
    assert fates(repo, [held["proposal"], other]) == ["landed", "withdrawn"]


def test_withdrawing_the_intent_ends_its_attempts(repo):
    first, second = race(repo, 2)
    proposal = enter(repo, second, {"src/a": "new\n"})
    repo.api("POST", f"/intents/{first}/withdraw")
    assert fates(repo, [proposal]) == ["withdrawn"] and intent(repo, second)["state"] == "withdrawn"
    assert repo.api("GET", f"/intents/{first}/contest")["ended"]


def test_of_two_requests_that_contradict_each_other_one_is_not_built(repo):
    for number, shape in ((1, "list"), (3, "table")):
        repo.api("POST", "/requests", {"text": f"Keep orders as a {shape}", "force": True})
        repo.api("POST", f"/intents/{number}/take")
        repo.api("POST", f"/intents/{number}/plan", {"tasks": [
            {"title": shape, "paths": ["src/a"], "claims": [{"resource": "orders", "action": "add", "shape": shape}]}]})
    agent = repo.server.add_user()
    repo.call("POST", "/intents/2/contest", {"attempts": 2}, agent).error(403)
    repo.api("POST", "/intents/2/contest", user=agent)
    assert fates(repo, [enter(repo, 2, {"src/a": "slow\n"}), enter(repo, 4, {"src/a": "fast\n"})]) == [
        "withdrawn", "landed"]
    assert stage(repo, 1) == "not-built" and wait_for(lambda: stage(repo, 2) == "shipped", "it to ship")


def design(key, shape, *after):
    return {"key": key, "title": key, "paths": [key], "after": after,
            "claims": [{"resource": "orders", "action": "add", "shape": shape}] if shape else []}


@pytest.mark.parametrize("tasks, landed", [
    ([design("list", "list"), design("a", "table"), design("b", "table")], {"a", "b"}),
    ([design("list", "list"), design("db", None), design("a", "table", "db")], {"db", "a"}),
    ([design("b", "table"), design("list", "list"), design("list-2", "list", "list")], {"b"}),
], ids=["allies", "a blocked rival", "a later part"])
def test_one_design_lands_whole(make_repo, tasks, landed):
    repo = make_repo({"README": ""})
    repo.api("POST", "/requests", {"text": "Keep orders"})
    work(repo.clone(), "--planner", plan(*tasks), "--agent",
         script("Path(task['title']).write_text('line\\n' * (ord(task['title'][0]) - 96))"))
    assert set(repo.files()) == {"README"} | landed and stage(repo) == "shipped"


def test_a_candidate_does_not_lose_for_a_trunk_that_was_red(repo):
    first, second = race(repo, 2)
    repo.propose({"src/other": "BAD\n"}).landed()
    smaller = enter(repo, first, {"src/a": "1\n"})
    await_checks(repo, smaller)
    repo.clone().land({"src/other": None})
    assert fates(repo, [smaller, enter(repo, second, {"src/a": "1\n2\n"})]) == ["landed", "withdrawn"]


def test_attempts_at_a_repair_pass_the_brake_and_do_not_build_on_each_other(make_repo):
    repo = make_repo({POLICY: check() + "[red]\nbrake = true\n", "src/a": ""})
    settled(repo)
    agent = repo.clone()
    agent.land({"src/a": "BAD\n"})
    repo.api("POST", f"/intents/{settled(repo)['repair']}/contest", {"attempts": 2})
    longer = agent.change({"src/a": "1\n2\n"}, "intent=1").failed("candidate").proposal
    assert "from trunk" in agent.change({"src/a": "1\n"}, "intent=2").refused("forbidden").text
    shorter = agent.catch_up().change({"src/a": "1\n"}, "intent=2").failed("candidate").proposal
    assert fates(repo, [longer, shorter]) == ["withdrawn", "landed"]
