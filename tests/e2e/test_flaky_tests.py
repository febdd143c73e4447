"""Failures that are chance. The test decides each run's result."""
import itertools

import pytest
from harness import POLICY, wait_for
from harness.checks import check, events, runs, settled, together
from test_client import ft


class Suite:
    """Two tests, of which `pays` fails in the runs that the test names, and `lists` if a file says BAD."""

    def __init__(self, signals):
        self.signals = signals
        self.command = (f"while [ ! -e {signals.path}/go ]; do sleep 0.02; done; "
                        f"grep -q fail {signals.path}/go && printf 'not '; echo ok 1 - pays; "
                        "grep -rq BAD src && printf 'not '; echo ok 2 - lists; echo 1..2; "
                        f"while [ -e {signals.path}/go ]; do sleep 0.02; done")

    def play(self, repo, until, fails):
        """Lets runs end one by one until `until()`. `fails(run)` says whether `pays` fails in it."""
        while run := wait_for(lambda: (until() and [None]) or runs(repo, status="running"), "a run")[0]:
            (self.signals.path / "next").write_text("fail" if fails(run) else "pass")
            (self.signals.path / "next").rename(self.signals.path / "go")
            log = f"/runs/{run['id']}/log?partial=true"
            wait_for(lambda: b"1..2" in repo.call("GET", log).body, "the run's tests")
            self.signals.clear("go")
            wait_for(lambda: repo.api("GET", f"/runs/{run['id']}")["status"] != "running", "the run to end")

    def decide(self, repo, files, own=(), trunk=()):
        """Proposes `files`. `own` and `trunk` say which runs fail, with the change and without it."""
        proposal = repo.propose(files, "wait=no").proposal
        own, trunk = iter(own), iter(trunk)
        self.play(repo, lambda: repo.outcome(proposal)["status"] != "queued",
                  lambda run: next(own if run["proposals"] else trunk, 0))
        return repo.outcome(proposal)


@pytest.fixture
def suite(signals):
    return Suite(signals)


@pytest.fixture
def make(suite, signals, configured, make_repo):
    def make_with(when):
        repo = make_repo({POLICY: check(suite.command, when=when), "src/a": ""},
                         server=configured(signals.config, limits={"checks_running_max": 1}))
        suite.play(repo, lambda: runs(repo, status="passed"), lambda run: False)
        return repo
    return make_with


def flaky_tests(repo):
    return repo.api("GET", "/tests")["items"]


def test_one_flake_returns_nothing_and_its_test_gets_one_intent(suite, make):
    repo = make("before")
    assert suite.decide(repo, {"src/b": ""}, own=[1])["status"] == "landed"
    assert len(runs(repo, purpose="gate")) == 5
    assert suite.decide(repo, {"src/c": ""}, own=[1, 1, 1])["status"] == "landed"
    [test] = flaky_tests(repo)
    [intent] = repo.api("GET", "/intents")["items"]
    assert (test["name"], test["flakes"], test["failures"], test["intent"]) == ("pays", 2, 4, intent["id"])
    assert "pays" in ft(repo.clone(), "checks", "tests").stdout and "pays" in intent["title"]
    repo.api("PATCH", f"/intents/{intent['id']}", {"title": "Fix the clock"})
    mend = repo.propose({"src/d": ""}, "wait=no", f"intent={intent['id']}").proposal
    suite.play(repo, lambda: repo.outcome(mend)["status"] == "landed", lambda run: False)
    assert flaky_tests(repo) == []


def test_a_change_that_makes_a_steady_test_flaky_is_returned_each_time(suite, make):
    repo = make("before")
    returned = suite.decide(repo, {"src/b": ""}, own=[1, 0, 0, 1, 1])
    assert "it failed 3 of 5 runs, and trunk alone none of 16" in returned["message"] and flaky_tests(repo) == []
    repo.server.restart()
    assert suite.decide(repo, {"src/b": ""}, own=[1, 1, 1])["code"] == "check-failed"


def test_a_change_that_fails_a_batch_is_not_cleared_by_one_pass_of_its_half(suite, make):
    repo = make("before")
    shaky, *others = together(repo, [{f"src/{number}": ""} for number in range(4)])
    every_third = itertools.cycle([1, 0, 0])
    suite.play(repo, lambda: all(repo.outcome(one)["status"] != "queued" for one in [shaky, *others]),
               lambda run: shaky in run["proposals"] and next(every_third))
    assert "and trunk alone none of 16" in repo.outcome(shaky)["message"] and flaky_tests(repo) == []
    assert [repo.outcome(one)["status"] for one in others] == ["landed"] * 3


def test_a_test_that_trunk_fails_at_times_too_is_no_fault_of_the_change(suite, make):
    repo = make("before")
    assert suite.decide(repo, {"src/b": ""}, own=[1, 0, 1, 1], trunk=[0, 1])["status"] == "landed"
    assert [test["name"] for test in flaky_tests(repo)] == ["pays"]


def test_two_flakes_in_a_row_return_nothing(suite, make):
    assert suite.decide(make("before"), {"src/b": ""}, own=[1, 1])["status"] == "landed"


def test_a_change_is_not_blamed_for_a_set_up_that_trunk_has_from_the_cache(signals, configured, make_repo):
    setup = f"! {signals.is_set('outage')} && ! grep BAD manifest"
    repo = make_repo({POLICY: check("true", when="before", setup=setup, setup_files=["/manifest"]), "manifest": ""},
                     server=configured(signals.config))
    settled(repo)
    assert repo.propose({"manifest": "BAD"}).refused("check-failed").outcome["next"] == "fix"
    signals.set("outage")
    returned = repo.propose({"manifest": "more"}).refused("check-failed")
    assert returned.outcome["next"] == "retry" and "a registry that is down" in returned.text


def test_a_failure_is_not_blamed_on_a_change_if_trunk_has_it_too(suite, make):
    repo = make("before")
    returned = suite.decide(repo, {"src/b": ""}, own=itertools.repeat(1), trunk=itertools.repeat(1))
    assert returned["next"] == "retry" and "trunk fails it without this change too" in returned["message"]
    suite.play(repo, lambda: repo.api("GET", "/status")["repair"], lambda run: True)
    assert suite.decide(repo, {"src/b": "BAD"}, trunk=itertools.repeat(1))["next"] == "fix"


def test_a_quarantine_excuses_one_test_for_a_time_and_on_the_record(suite, make, browser):
    repo = make("before")
    suite.decide(repo, {"src/b": ""}, own=[1])
    [test], admin = flaky_tests(repo), repo.clone(role="admin")
    ft(repo.clone(role="member"), "checks", "quarantine", test["id"], "--reason", "Mine", status=2)
    assert "in quarantine until" in ft(admin, "checks", "quarantine", test["id"], "--reason", "The clock").stdout
    assert suite.decide(repo, {"src/c": ""}, own=itertools.repeat(1))["status"] == "landed"
    assert flaky_tests(repo)[0]["flakes"] == 1
    assert runs(repo)[-1]["summary"] == "passed, though 1 of 2 tests failed in quarantine"
    assert "lists, and 1 in quarantine" in suite.decide(repo, {"src/d": "BAD"}, own=itertools.repeat(1))["message"]
    browser.open(f"{repo.server.url}/{repo.name}/checks#token={repo.server.owner.token}")
    browser.see("The clock")
    browser.click("End quarantine")
    browser.click("End it")
    wait_for(lambda: len(events(repo, "test.quarantined")) == 2, "the quarantine to end")
    assert suite.decide(repo, {"src/d": ""}, own=itertools.repeat(1))["code"] == "check-failed"


def test_records_and_quarantines_pass_to_the_next_leader_and_outlast_a_restart(suite, signals, start_cluster):
    cluster = start_cluster(2, config=signals.config + "[limits]\nchecks_running_max = 1\n")
    leader, follower = cluster.roles()
    repo = cluster.repo(follower, {POLICY: check(suite.command, when="before"), "src/a": ""})
    suite.play(repo, lambda: runs(repo, status="passed"), lambda run: False)
    suite.decide(repo, {"src/b": ""}, own=[1])
    ft(repo.clone(role="admin"), "checks", "quarantine", flaky_tests(repo)[0]["id"], "--reason", "The clock")
    recorded = flaky_tests(repo)
    leader.kill()
    follower.restart()
    assert cluster.leader() is follower and flaky_tests(repo) == recorded
    assert suite.decide(repo, {"src/c": ""}, own=itertools.repeat(1))["status"] == "landed"


def test_the_bisect_blames_no_commit_for_one_failure(signals, configured, make_repo):
    # While `chance` is set, the good commits fail just as the bad one does.
    command = (f"[ -e src/0 ] || {signals.wait_while('start')}; if [ -e src/3 ]; then echo waits; false; "
               "elif [ -e src/0 ]; then "
               f"if {signals.is_set('chance')}; then echo waits; {signals.wait_while('chance')}; false; fi; fi")
    signals.set("start")
    signals.set("chance")
    repo = make_repo({POLICY: check(command), "src/a": ""}, server=configured(signals.config))
    landed = [repo.propose({f"src/{number}": ""}).landed() for number in range(4)]
    signals.clear("start")
    probe = wait_for(lambda: runs(repo, purpose="bisect"), "a probe")[0]
    wait_for(lambda: b"waits" in repo.call("GET", f"/runs/{probe['id']}/log?partial=true").body, "it to start")
    signals.clear("chance")
    assert settled(repo)["firstBad"] == landed[3] and runs(repo, id=probe["id"], status="failed")
