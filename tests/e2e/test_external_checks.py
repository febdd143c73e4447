"""Another system tests the tree that is offered to it, and reports through the API."""
import pytest
from harness import POLICY, run, unique, wait_for
from harness.checks import log_of, runs, settled, status


def external(reporter="", **keys):
    keys = {"name": '"ci"', "external": '"build"'} | ({"reporter": f'"{reporter}"'} if reporter else {}) | keys
    return "[[check]]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items())


class Ci:
    """Fetches what is offered with stock git, and fails a tree that has the file `bad`."""

    def __init__(self, make_repo, server, **keys):
        self.user = server.add_user("viewer")
        self.repo = make_repo({POLICY: external(self.user.name, **keys)}, server=server)

    def next_run(self, **fields):
        return wait_for(lambda: runs(self.repo, status="running", **fields), "an offer")[0]

    def report(self, offer, status, user=None, **fields):
        return self.repo.call("POST", f"/runs/{offer['id']}/result", {"status": status} | fields, user or self.user)

    def files_of(self, offer):
        folder = self.repo.folder / unique("ci")
        run("git", "init", "--quiet", folder)
        run("git", "fetch", "--quiet", self.repo.url(self.user), offer["ref"], cwd=folder)
        assert run("git", "rev-parse", "FETCH_HEAD", cwd=folder).stdout.strip() == offer["offered"]
        return run("git", "ls-tree", "--name-only", "FETCH_HEAD", cwd=folder).stdout.split()

    def serve_until(self, condition):
        def serve():
            for offer in runs(self.repo, status="running"):
                self.report(offer, "failed" if "bad" in self.files_of(offer) else "passed", log="It has bad")
            return condition()
        return wait_for(serve, "the checks to end")


@pytest.fixture
def gate(make_repo, start_server):
    ci = Ci(make_repo, start_server(), when='"before"')
    ci.serve_until(lambda: status(ci.repo)["certified"])
    return ci


def test_the_gate_waits_for_the_named_reporter_and_the_offered_commit(gate):
    repo = gate.repo
    proposal = repo.propose({"a": ""}, "wait=no").proposal
    offer = gate.next_run(purpose="gate")
    assert "a" in gate.files_of(offer)
    for user in (repo.server.owner, repo.server.add_user()):
        gate.report(offer, "passed", user).error(403)
    gate.report(offer, "passed", commit=repo.root).error(409)
    gate.report(offer, "fine").error(400)
    assert gate.report(offer, "pending").status == 200 and repo.outcome(proposal)["status"] == "queued"
    for _ in range(2):
        assert gate.report(offer, "passed", url="https://ci.example/1").json["url"] == "https://ci.example/1"
    assert repo.verdict(proposal)["status"] == "landed"
    gate.report(offer, "failed").error(409)
    assert offer["ref"] not in repo.refs()


def test_a_failure_returns_the_change_with_the_log(gate):
    good, bad = (gate.repo.propose({name: ""}, "wait=no").proposal for name in ("good", "bad"))
    gate.serve_until(lambda: not status(gate.repo)["queued"])
    assert gate.repo.outcome(good)["status"] == "landed"
    assert (gate.repo.outcome(bad)["code"], gate.repo.outcome(bad)["log"].strip()) == ("check-failed", "It has bad")
    assert "It has bad" in log_of(gate.repo, runs(gate.repo, status="failed")[-1])


def test_an_offer_is_made_again_after_a_restart(gate):
    proposal = gate.repo.propose({"a": ""}, "wait=no").proposal
    gate.next_run(purpose="gate")
    gate.repo.server.kill()
    gate.repo.server.start()
    gate.serve_until(lambda: gate.repo.outcome(proposal)["status"] == "landed")


def test_silence_is_never_a_pass(make_repo, start_server):
    repo = Ci(make_repo, start_server(), when='"before"', timeout=1).repo
    outcome = repo.verdict(repo.propose(None, "wait=no").proposal)
    assert outcome["status"] == "returned" and "build" in outcome["message"]
    assert status(repo)["certified"] is None


def test_it_certifies_and_bisects(make_repo, start_server):
    ci = Ci(make_repo, start_server())
    ci.serve_until(lambda: status(ci.repo)["certified"])
    landings = [ci.repo.propose({name: ""}).landed() for name in ("a", "b", "bad", "c", "d")]
    assert ci.serve_until(lambda: status(ci.repo)["firstBad"]) == landings[2]
    assert settled(ci.repo)["health"] == "red" and runs(ci.repo, purpose="bisect")


@pytest.mark.parametrize("keys, words", [({"run": '"make"'}, "does not go with"), ({"setup": '"make"'}, "check.setup")])
def test_a_check_is_either_run_or_reported(repo, keys, words):
    assert words in repo.propose({POLICY: external(**keys)}, user=repo.server.owner).refused("rule").text
