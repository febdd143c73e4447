"""Whatever fails between sealing a cycle and answering it, a change lands once with its note or not at all."""
import contextlib
import errno
import http.client
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import Repo, wait_for
from harness.hosts import HttpsHost, caught_up, upstream_of
from test_crash import UPSTREAM_STEPS, await_death, disk, server  # noqa: F401
from test_upstream_access import https_config


class Attempt:
    """One change, pushed as often as a test likes."""

    def __init__(self, server, host, folder):  # noqa: F811
        self.server, self.host = server, host
        self.repo = Repo(server, folder, upstream={"url": host.url, "pollSeconds": 3600})
        self.repo.root, self.repo.initial_files = host.root, self.repo.files()
        self.intent = self.repo.api("POST", "/intents", {"title": "Do it"})["id"]
        self.wire, self.change = self.repo.wire(), self.repo.change({"a": "1\n"})
        wait_for(lambda: upstream_of(self.repo)["seen"], "the first look")

    def push(self):
        """None if the server died first."""
        with contextlib.suppress(OSError, http.client.HTTPException):
            return self.wire.propose(self.change, f"intent={self.intent}")

    def is_in_doubt(self):
        outcome = self.push().failed("upstream").outcome
        return (outcome["status"], outcome["next"]) == ("queued", "wait")

    def assert_lands_once(self):
        landed = self.push().landed()
        caught_up(self.repo, self.host)
        assert self.repo.audit() == [landed] == list(self.host.history().note_blobs())
        assert self.host.git("log", "--format=%H", "main", "--", "a") == landed
        assert self.repo.api("GET", f"/intents/{self.intent}")["commit"] == landed
        assert self.repo.propose().landed() == self.host.tip()
        return landed


@pytest.fixture
def attempt(server, host, tmp_path):  # noqa: F811
    return Attempt(server.start(), host, tmp_path)


@pytest.mark.parametrize("meanwhile", ["nothing", "a foreign commit"])
@pytest.mark.parametrize("end", ["kill", "power-cut"])
@pytest.mark.parametrize("step", [*UPSTREAM_STEPS[:2], "cycle-sealed", "cycle-journaled", "cycle-applied",
                                  "cycle-answered"])
def test_a_crash_at_each_step(attempt, host, disk, step, end, meanwhile):  # noqa: F811
    attempt.server.stop()
    attempt.server.env["FT_CRASH_AT"] = step
    attempt.server.start()
    del attempt.server.env["FT_CRASH_AT"]
    answer = attempt.push()
    await_death(attempt.server)
    pushed = host.tip()
    assert (pushed == host.root) == (step == "upstream-prepared") and (answer is None or answer.landed() == pushed)
    if end == "power-cut":
        disk.cut_power()
    foreign = meanwhile != "nothing" and host.commit({"b": ""})
    attempt.server.start()
    # It needs no second push.
    assert attempt.repo.verdict("1")["status"] == "landed"
    assert pushed in (host.root, attempt.assert_lands_once())
    assert not foreign or foreign in host.git("rev-list", "main")


@pytest.mark.parametrize("end", ["kill", "power-cut"])
@pytest.mark.parametrize("step", [UPSTREAM_STEPS[2], "cycle-journaled"])
def test_a_crash_during_an_adoption(attempt, host, disk, step, end):  # noqa: F811
    attempt.server.stop()
    foreign = host.commit({"b": ""})
    attempt.server.env["FT_CRASH_AT"] = step
    with contextlib.suppress(AssertionError):
        attempt.server.start()
    del attempt.server.env["FT_CRASH_AT"]
    if attempt.server.running:
        await_death(attempt.server)
    if end == "power-cut":
        disk.cut_power()
    attempt.server.start()
    assert host.history().commit(attempt.assert_lands_once()).parents == [foreign]


@pytest.mark.parametrize("end", ["kill", "stop"])
@pytest.mark.parametrize("hook", ["pre-receive", "post-receive"])
def test_an_end_while_the_upstream_is_still_working_on_the_push(attempt, host, hook, end):
    host.stall(hook)
    with ThreadPoolExecutor() as pool:
        pushing = pool.submit(attempt.push)
        host.wait_until_stalled()
        getattr(attempt.server, end)()
    assert pushing.result() is None or pushing.result().outcome["status"] in ("queued", "landed")
    attempt.server.start()
    attempt.repo.verdict("1")
    host.go_on()
    attempt.assert_lands_once()


def test_a_push_that_is_taken_long_after_it_was_given_up_on_is_not_called_returned(attempt, host):
    attempt.server.flags.append("--limit=upstream_silence_seconds_max=1")
    attempt.server.restart()
    host.stall("pre-receive")
    with ThreadPoolExecutor() as pool:
        pushing = pool.submit(attempt.is_in_doubt)
        host.wait_until_stalled()
        host.hook("pre-receive", "exit 1")
        assert pushing.result()
    assert attempt.is_in_doubt() and host.tip() == host.root
    attempt.repo.propose().refused("upstream")
    host.go_on()
    host.hook("pre-receive", None)
    assert host.tip() == attempt.assert_lands_once()


def test_a_cycle_that_could_not_be_journaled_is_not_pushed(attempt, host, disk):  # noqa: F811
    with disk.failing(errno.EIO, "sync", "state"):
        assert attempt.push().failed("busy").outcome["status"] == "queued"
    attempt.server.kill()
    assert host.tip() == host.root
    attempt.server.start()
    attempt.assert_lands_once()


def test_a_result_that_could_not_be_journaled_is_not_called_returned(attempt, host, disk):  # noqa: F811
    host.stall("pre-receive")
    with ThreadPoolExecutor() as pool:
        pushing = pool.submit(attempt.push)
        host.wait_until_stalled()
        with disk.failing(errno.EIO, "sync", "state"):
            host.go_on()
            assert pushing.result().outcome["status"] == "queued"
    attempt.server.kill()
    disk.cut_power()
    attempt.server.start()
    assert host.tip() == attempt.assert_lands_once()


@pytest.fixture
def lossy(configured, tmp_path):
    with contextlib.closing(HttpsHost(tmp_path)) as host:
        yield Attempt(configured(https_config(host), limits={"upstream_doubt_seconds_max": 1}), host, tmp_path)


def test_a_lost_reply_is_settled_by_a_fetch(lossy):
    lossy.host.lose = "reply"
    assert lossy.push().landed() == lossy.host.tip()
    lossy.assert_lands_once()


def test_a_lost_request_stays_in_doubt_while_the_upstream_is_down_and_other_work_goes_on(lossy):
    lossy.host.lose = "request"
    assert lossy.is_in_doubt()
    lossy.host.down()
    assert lossy.is_in_doubt()
    lossy.repo.call("POST", "/proposals/1/withdraw").error(503)
    assert lossy.repo.propose().refused("upstream").outcome["next"] == "retry"
    lossy.repo.api("POST", "/intents", {"title": "Other work"})
    lossy.host.lose = None
    lossy.host.up()
    lossy.assert_lands_once()


def test_a_cycle_that_the_upstream_always_hangs_up_on_is_returned_in_the_end(lossy):
    lossy.host.lose = "request"
    wait_for(lambda: not lossy.is_in_doubt(), "the doubt to end")
    assert (lossy.repo.outcome("1")["status"], lossy.host.tip()) == ("returned", lossy.host.root)
    lossy.host.lose = None
    lossy.assert_lands_once()
