"""Checks that run behind the landings: certification, and what a red trunk leads to."""
import hashlib
import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from harness import POLICY, wait_for
from harness.audit import from_base64url
from harness.checks import COUNTED, SUITE, check, events, log_of, repairs, runs, settled, status, wait_for_run
from test_client import ft, published_keys

CHECK_NOTES = "refs/notes/firetrident-checks"


@pytest.fixture
def green(make_repo):
    """`green(policy, files)` gives a repository whose first commit is certified."""
    def make(policy=check(), files=None, **options):
        repo = make_repo({POLICY: policy, "src/a": "fine\n"} | (files or {}), **options)
        assert settled(repo)["certified"] == repo.root
        return repo
    return make


@pytest.fixture
def steered(signals, configured, green):
    """A green repository whose check stalls while the signal `stall` is set."""
    return green(check(f"{signals.wait_while('stall')}; {SUITE}"), server=configured(signals.config))


def land_many(repo, count, bad_at):
    agent = repo.server.add_user()
    return [repo.propose({f"src/{number % 30}/{number}": "BAD\n" if number == bad_at else "fine\n"},
                         f"why=Reason {number}", user=agent).landed() for number in range(count)]


def test_no_landing_waits_and_only_the_newest_trunk_is_tested_next(signals, steered):
    signals.set("stall")
    landings = land_many(steered, 5, None)
    assert (status(steered)["certified"], status(steered)["testing"]) == (steered.root, landings[0])
    signals.clear("stall")
    assert settled(steered)["certified"] == steered.refs()["refs/heads/certified"] == landings[-1]
    assert [run["commit"] for run in runs(steered)] == [steered.root, landings[0], landings[-1]]
    assert [event["commit"] for event in events(steered, "trunk.certified")] == [run["commit"] for run in runs(steered)]


def test_a_pass_is_reused_for_the_same_tree_and_for_changes_outside_its_paths(green):
    repo = green(check(paths=["src/**"]))
    agent = repo.clone()
    for files, count in (({"docs/a": ""}, 1), ({"src/b": ""}, 2), ({"src/b": None, "docs/a": None}, 2)):
        landed = agent.land(files)
        assert (settled(repo)["certified"], len(runs(repo))) == (landed, count)


def test_results_are_signed_notes_that_verify_reads(green):
    repo = green()
    # Notes are read in the order of their commits' ids, and this one's must not be the last.
    commits = [repo.root]
    while commits[-1] == max(commits):
        commits.append(repo.propose({f"src/{len(commits)}": ""}).landed())
        settled(repo)
    landed, clone = commits[-1], repo.clone().fetch()
    note = json.loads(clone.git("notes", f"--ref={CHECK_NOTES}", "show", landed))
    [result] = note["checks"]
    assert (note["commit"], note["certified"], result["tree"]) == (landed, True, clone.id("HEAD^{tree}"))
    assert result["logSha256"] == hashlib.sha256(log_of(repo, {"id": result["run"]}).encode()).hexdigest()
    unsigned = json.dumps({key: note[key] for key in note.keys() - {"signature"}}, indent=2, sort_keys=True) + "\n"
    Ed25519PublicKey.from_public_bytes(from_base64url(published_keys(repo.server)[0]["publicKey"])).verify(
        from_base64url(note["signature"].split()[2]),
        f"firetrident-checks-signature v1\n{hashlib.sha256(unsigned.encode()).hexdigest()}\n".encode())
    for arguments in ([], ["--all"]):
        assert f"is certified: unit passed in run {len(commits)}" in ft(clone, "verify", *arguments).stdout

    result["ms"] += 1
    clone.git("notes", f"--ref={CHECK_NOTES}", "add", "-f", "-F", "-", landed,
              stdin=json.dumps(note, indent=2, sort_keys=True))
    for arguments in ([], ["--all"]):
        assert "bad signature" in ft(clone, "verify", *arguments, status=1).stdout


def test_a_failure_that_does_not_repeat_is_flaky_and_certifies(signals, configured, green):
    flaky = f"if {signals.is_set('flake')}; then echo flaking; {signals.wait_while('flake')}; exit 1; fi"
    repo = green(check(flaky), server=configured(signals.config))
    signals.set("flake")
    landed = repo.propose({"src/b": ""}).landed()
    wait_for(lambda: any(log.stat().st_size for log in repo.server.data.glob("scratch/*/log")), "the check to start")
    signals.clear("flake")
    assert (settled(repo)["certified"], repairs(repo)) == (landed, [])
    assert [(run["purpose"], run["status"]) for run in runs(repo)[1:]] == [("certify", "failed"), ("again", "passed")]
    assert len(events(repo, "check.flaky")) == 1


def test_one_bad_landing_among_a_thousand_is_found_in_thirteen_runs(signals, steered):
    signals.set("stall")
    last_green = steered.propose({"src/b": ""}).landed()
    landings = land_many(steered, 1000, 617)
    signals.clear("stall")
    now = settled(steered)
    assert (now["health"], now["certified"], now["firstBad"]) == ("red", last_green, landings[617])
    assert len(runs(steered)) - 2 <= 13
    [repair] = repairs(steered)
    assert (repair["id"], repair["priority"], repair["state"]) == (now["repair"], 10, "open")
    assert "Reason 617" in repair["why"] and "src/17/617:BAD" in repair["why"]


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_culprits_are_named_before_the_bisect_which_a_restart_resumes(signals, configured, green, end):
    # The bisect's first probe is of landing 7, and its second of landing 11.
    stall = f"if [ -e src/11/11 ] && [ ! -e src/12/12 ]; then {signals.wait_while('probe')}; fi"
    repo = green(check(f"{signals.wait_while('stall')}; {stall}; {SUITE}"), server=configured(signals.config))
    signals.set("stall")
    signals.set("probe")
    repo.propose({"src/b": ""}).landed()
    landings = land_many(repo, 16, 9)
    signals.clear("stall")
    wait_for_run(repo, commit=landings[11])
    now = status(repo)
    assert (now["health"], now["culprits"], now["firstBad"], now["bisecting"]) == ("red", [landings[9]], None, 8)
    before = len(runs(repo))
    getattr(repo.server, end)()
    signals.clear("probe")
    repo.server.start()
    assert settled(repo)["firstBad"] == landings[9]
    assert [run["commit"] for run in runs(repo)[before:]] == [landings[at] for at in (11, 9, 8, 9)]
    assert len(repairs(repo)) == 1 and not runs(repo, status="running")


def test_two_landings_that_fail_only_together_are_both_named(green):
    repo = green(check("if [ -e src/use ] && grep -q new src/a; then echo src/use needs src/a; exit 1; fi"))
    renamed = repo.propose({"src/a": "new\n"}).landed()
    repo.propose({"src/other": ""}).landed()
    settled(repo)
    used = repo.propose({"src/use": ""}).landed()
    assert settled(repo)["culprits"] == [used, renamed]


def test_one_repair_stays_until_trunk_is_green(green):
    repo = green(check(COUNTED), {"tests/a": "", "tests/b": ""})
    agent = repo.clone()
    bad = agent.land({"tests/b": "BAD\n"})
    settled(repo)
    agent.land({"src/b": ""})
    settled(repo)
    [repair] = repairs(repo)
    assert "Failing tests:\n- tests/b" in repair["why"]
    assert repo.api("POST", "/intents/take", {}, agent.user)["id"] == repair["id"]
    agent.land({"tests/b": "still BAD\n"}, f"intent={repair['id']}")
    assert settled(repo)["firstBad"] == bad
    assert [intent["state"] for intent in repairs(repo)] == ["open"]
    mended = agent.land({"tests/b": "fine\n"})
    now = settled(repo)
    assert (now["health"], now["certified"], now["firstBad"], now["culprits"]) == ("green", mended, None, [])
    assert [intent["state"] for intent in repairs(repo)] == ["landed"]


def test_a_check_that_has_never_passed_blames_nobody(make_repo):
    repo = make_repo({"README": ""})
    repo.propose({POLICY: check("false") + "[red]\nrevert = true\n"}, user=repo.server.owner).landed()
    now = settled(repo)
    assert (now["health"], now["firstBad"], now["landings"]) == ("red", None, 1)
    assert "has never passed" in repairs(repo)[0]["why"]
    repo.clone(user=repo.server.owner).land({POLICY: ""})
    assert (status(repo)["health"], repairs(repo)[0]["state"]) == ("unknown", "withdrawn")


@pytest.mark.parametrize("breaking", [{"tests/a": "BAD\n"}, {"tests/new": "BAD\n"}])
def test_policy_can_revert_the_first_bad_landing(green, breaking):
    repo = green(check(COUNTED) + "[red]\nrevert = true\n", {"tests/a": ""})
    bad = repo.propose(breaking).landed()
    repo.propose({"src/b": ""}).landed()
    wait_for(lambda: status(repo)["landings"] == 3, "the revert")
    assert settled(repo)["certified"] == repo.tip()
    assert repo.files() == repo.initial_files | {"src/b": ""}
    assert [repo.lineage(commit).get("reverts") for commit in repo.audit()].count(bad) == 1


def test_policy_can_brake_the_guilty_lane_for_all_but_its_repair(start_server, green):
    repo = green(check() + "[red]\nbrake = true\n", server=start_server())
    agent = repo.clone()
    agent.land({"src/a": "BAD\n"})
    now = settled(repo)
    assert now["braked"] == ["src"]
    waiting = repo.propose({"src/b": ""}, "wait=no").proposal
    repo.propose({"docs/a": ""}).landed()
    repo.server.restart()
    settled(repo)
    assert repo.outcome(waiting)["status"] == "queued"
    agent.land({"src/a": "mended\n"}, f"intent={now['repair']}")
    assert repo.verdict(waiting)["status"] == "landed" and settled(repo)["braked"] == []


def test_certified_is_in_the_bare_repository_and_a_restart_runs_nothing_again(start_server, green):
    repo = green(server=start_server())
    landed = repo.propose({"src/b": ""}).landed()
    settled(repo)
    repo.server.stop()
    assert (repo.bare / "refs/heads/certified").read_text().strip() == landed
    repo.server.start()
    assert (settled(repo)["certified"], len(runs(repo))) == (landed, 2)


def certified_tip(repo, landings):
    wait_for(lambda: status(repo)["landings"] == landings, f"{landings} landings")
    return settled(repo)["certified"] == repo.tip()


def test_a_second_bad_landing_is_found_once_the_first_is_reverted(signals, configured, green):
    policy = check(f"{signals.wait_while('stall')}; {SUITE}") + "[red]\nrevert = true\n"
    repo = green(policy, server=configured(signals.config))
    signals.set("stall")
    landings = [repo.propose({f"src/{number}": "BAD" * (number in (2, 6))}).landed() for number in range(9)]
    signals.clear("stall")
    assert certified_tip(repo, 11)
    assert [event["commit"] for event in events(repo, "trunk.bisected")] == [landings[2], landings[6]]
    assert [intent["state"] for intent in repairs(repo)] == ["landed"] * 2


def test_a_commit_that_its_proposal_mends_is_not_blamed_and_a_guilty_proposal_goes_whole(signals, configured, green):
    policy = check(f"{signals.wait_while('stall')}; {SUITE}") + "[red]\nrevert = true\n"
    repo = green(policy, server=configured(signals.config))
    agent = repo.clone()
    signals.set("stall")
    agent.land({"src/first": ""})
    for number in range(6):
        agent.commit({"src/a": f"BAD {number}\n"})
    agent.land({"src/a": "mended\n"})
    innocent = repo.files()
    agent.commit({"src/b": ""})
    agent.commit({"src/c": "BAD\n"})
    bad = agent.change({"src/d": ""}).outcome["commits"][1]["to"]
    signals.clear("stall")
    assert certified_tip(repo, 12) and repo.files() == innocent
    assert [event["commit"] for event in events(repo, "trunk.bisected")] == [bad]


def test_a_script_beside_the_policy_is_tested_like_any_file(green):
    repo = green(check("sh .fasttrunk/check.sh"), {".fasttrunk/check.sh": "true\n"})
    bad = repo.propose({".fasttrunk/check.sh": "false\n"}, user=repo.server.owner).landed()
    assert settled(repo)["firstBad"] == bad


def test_a_quick_failure_does_not_hide_that_a_slow_check_is_mended(signals, configured, green):
    policy = check(f"{signals.wait_while('stall')}; {SUITE}", "slow") + check("[ ! -e src/quick ]", "quick")
    repo = green(policy, server=configured(signals.config + "[limits]\nchecks_running_max = 3\n"))
    agent = repo.clone()
    agent.land({"src/a": "BAD\n"})
    settled(repo)
    signals.set("stall")
    second = agent.land({"src/a": "mended\n", "src/quick": ""})
    wait_for_run(repo, check="quick", purpose="again", status="failed")
    signals.clear("stall")
    assert settled(repo)["firstBad"] == second
    assert sorted(intent["state"] for intent in repairs(repo)) == ["landed", "open"]


def test_an_edit_of_the_check_does_not_keep_the_culprit_from_being_found(signals, configured, green):
    command = f"{signals.wait_while('stall')}; {SUITE}"
    repo = green(check(command), server=configured(signals.config))
    signals.set("stall")
    landings = land_many(repo, 5, 2)
    repo.propose({POLICY: check(command, timeout=90)}, user=repo.server.owner).landed()
    signals.clear("stall")
    assert settled(repo)["firstBad"] == landings[2]


def test_a_failed_set_up_reverts_nothing(green):
    repo = green(check(setup="! grep BAD lock", setup_files=["/lock"]) + "[red]\nrevert = true\n", {"lock": ""})
    bad = repo.propose({"lock": "BAD\n"}).landed()
    assert settled(repo)["firstBad"] == bad
    repo.propose({"src/b": ""}).landed()
    assert status(repo)["landings"] == 2


def is_called_certified(repo, commit):
    [listed] = [item for item in repo.api("GET", "/landings")["items"] if item["commit"] == commit]
    assert listed["certified"] == repo.api("GET", f"/landings/{commit}")["certified"]
    return listed["certified"]


def test_only_a_commit_that_has_itself_passed_is_called_certified(signals, steered):
    agent = steered.clone()
    signals.set("stall")
    good, bad, untested, red = (agent.land(files) for files in (
        {"src/b": ""}, {"src/a": "BAD\n"}, {"src/c": ""}, {"src/d": ""}))
    signals.clear("stall")
    assert settled(steered)["firstBad"] == bad
    mended = agent.land({"src/a": "mended\n"})
    assert settled(steered)["certified"] == mended
    assert [is_called_certified(steered, commit) for commit in (good, bad, untested, red, mended)] == [
        True, False, False, False, True]
    assert "is red: unit failed" in ft(agent.fetch(), "verify", bad).stdout


def test_with_only_a_gate_its_passes_certify_and_nothing_is_run_twice(green):
    repo = green(check(when="before", paths=["src/**"]))
    agent = repo.clone()
    for files in ({"src/b": ""}, {"docs/a": ""}):
        landed = agent.land(files)
        assert settled(repo)["certified"] == repo.refs()["refs/heads/certified"] == landed
    assert [run["purpose"] for run in runs(repo)] == ["certify", "gate"]
    assert "is certified: unit passed in run 2" in ft(agent.catch_up(), "verify", "--all").stdout


@pytest.mark.parametrize("beside", ["", check("true")])
def test_what_never_passed_the_gate_is_tested_before_it_is_certified(make_repo, beside):
    repo = make_repo({POLICY: check(when="before") + beside, "src/a": "BAD\n"})
    now = settled(repo)
    assert (now["health"], now["certified"]) == ("red", None)
    admin = repo.clone(role="admin")
    mended = admin.land({"src/a": "fine\n"})
    assert settled(repo)["certified"] == mended
    admin.land({POLICY: check("! grep -r fine src", when="before") + beside})
    now = settled(repo)
    assert (now["health"], now["certified"]) == ("red", mended)


def test_with_no_check_that_must_pass_nothing_is_certified(make_repo):
    repo = make_repo({POLICY: check("true", optional=True)})
    landed = repo.propose({"src/a": ""}).landed()
    assert (status(repo)["certified"], runs(repo), is_called_certified(repo, landed)) == (None, [], False)
