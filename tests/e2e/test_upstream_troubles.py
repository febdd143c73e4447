"""An upstream that is rewritten, overloaded or gone, and a server that has forgotten what it sent there."""
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import BIN, POLICY, run, wait_for
from harness.checks import check, status, together, wait_for_run
from harness.hosts import DaemonHost, Gateway, HttpsHost, caught_up, upstream_of
from harness.wire import FLUSH, packet
from test_client import ft
from test_upstream import results
from test_upstream_access import https_config, make_host  # noqa: F401


def gitd(repo, *arguments):
    return run(BIN / "gitd", *arguments, "--data", repo.server.data)


def accept_rewrite(repo, host, tip):
    host.git("update-ref", "refs/heads/main", tip)
    repo.api("POST", "/upstream/fetch")
    wait_for(lambda: status(repo)["halted"], "the halt")
    repo.api("POST", "/trunk/accept", {"tip": tip})


@pytest.fixture
def over_https(make_host, configured, make_repo):  # noqa: F811
    def make(**settings):
        host = make_host(HttpsHost)
        repo = make_repo(server=configured(https_config(host)), upstream={"url": host.url} | settings)
        repo.root, repo.initial_files = repo.tip(), repo.files()
        return repo, host
    return make


@pytest.mark.parametrize("origin", ["landed", "adopted"])
def test_a_rebase_does_not_bring_a_removed_commit_back(host, fronted, origin):
    repo = fronted(audit=False)
    agent = repo.clone()
    if origin == "landed":
        agent.land({"leak": "secret\n"})
    else:
        host.commit({"leak": "secret\n"})
        caught_up(repo, host)
        agent.catch_up()
    agent.commit({"mine": ""})
    host.person.git("reset", "--hard", host.root)
    tip = host.person.commit({"other": ""})
    host.push("--force", "HEAD:main")
    accept_rewrite(repo, host, tip)
    ft(agent, "sync")
    agent.propose().refused("already-landed")
    assert host.tip() == tip


def test_a_revert_that_was_queued_does_not_bring_removed_commits_back(signals, configured, host, fronted):
    base = host.commit({POLICY: check(signals.wait_while("stall"), when="before")})
    repo = fronted(audit=False, server=configured(signals.config))
    agent = repo.clone()
    landings = [agent.catch_up().land({name: "1\n"}) for name in ("leak", "b", "c")]
    signals.set("stall")
    with ThreadPoolExecutor() as pool:
        pool.submit(repo.call, "POST", f"/landings/{landings[1]}/revert", {"reason": "No."})
        wait_for_run(repo, purpose="gate", status="running")
        repo.server.restart()
    accept_rewrite(repo, host, base)
    signals.clear("stall")
    assert (results(repo, ["4"]), host.tip()) == (["already-landed"], base)


def test_what_has_landed_since_a_backup_does_not_land_again_after_a_restore(host, fronted, tmp_path):
    repo = fronted(audit=False)
    repo.api("POST", "/pause")
    queued = repo.propose({"b": "1\n"}, "wait=no").proposal
    gitd(repo, "backup", tmp_path / "backup")
    repo.api("POST", "/resume")
    assert results(repo, [queued]) == ["landed"]
    tip = host.commit({"b": None})
    repo.server.stop()
    shutil.rmtree(repo.server.data)
    gitd(repo, "restore", tmp_path / "backup")
    repo.server.start()
    repo.api("POST", "/resume")
    assert (results(repo, [queued]), host.tip()) == (["empty"], tip)
    assert "FT-Landing: 2\n" in host.history().commit(repo.propose().landed()).message


@pytest.mark.parametrize("way_out", ["detach", "move"])
def test_a_push_to_a_host_that_is_gone_does_not_block_for_good(host, fronted, start_server, make_host,  # noqa: F811
                                                               way_out):
    repo = fronted(server=start_server(limits={"upstream_doubt_seconds_max": 1}))
    host.stall("pre-receive")
    queued = repo.propose(None, "wait=no").proposal
    host.wait_until_stalled()
    repo.server.kill()
    host.down()
    repo.server.start()
    if way_out == "detach":
        wait_for(lambda: repo.call("DELETE", "/upstream").status == 200, "the doubt to end")
    else:
        other = make_host(DaemonHost, files=None)
        assert "no branch main" in repo.call("PATCH", "/upstream", {"url": other.url}).error(400)["message"]
        host.git("push", other.bare, "main")
        repo.api("PATCH", "/upstream", {"url": other.url})
    assert results(repo, [queued]) == ["landed"]


def test_landing_goes_on_after_a_short_outage(over_https):
    repo, host = over_https()
    agent = repo.clone()
    agent.commit({"a": ""})
    host.lose = "request"
    assert [agent.propose().outcome["status"] for _ in range(4)] == ["queued"] * 4
    host.lose = None
    assert agent.propose().landed() == host.tip()


def test_of_a_trial_at_the_gate_only_the_change_that_the_upstream_minds_is_returned(host, fronted):
    host.commit({POLICY: check("true", when="before")})
    repo = fronted()
    host.hook("pre-receive", "! git grep HUGE $new")
    proposals = together(repo, [{f"d/{number}": "HUGE" * (number == 3)} for number in range(6)])
    assert results(repo, proposals) == ["upstream" if number == 3 else "landed" for number in range(6)]


def test_notes_follow_though_changes_never_stop_waiting(host, fronted, start_server):
    repo = fronted(server=start_server(limits={"cycle_proposals_max": 1}))
    host.hook("pre-receive", "git rev-parse -q --verify refs/notes/firetrident || [ $old = %s ]" % host.root)
    assert results(repo, together(repo, [{f"d/{number}": ""} for number in range(4)])) == ["landed"] * 4


def test_too_many_requests_is_no_objection_to_a_change(over_https, monkeypatch):
    repo, host = over_https()

    def turn_away(self):
        if not self.path.endswith("receive-pack"):
            return Gateway.do_GET(self)
        self.body()
        return self.answer(429, {})
    with monkeypatch.context() as patched:
        patched.setattr(Gateway, "do_POST", turn_away)
        queued = together(repo, [{"a": ""}, {"b": ""}])
        assert "429" in repo.propose().refused("upstream").text
    repo.propose().landed()
    assert results(repo, queued) == ["landed"] * 2


def answer_pushes(patched, reason, remarks, unpack="ok"):
    """Has the HTTPS host print `remarks` and reject each push with `reason`. A number is an HTTP status."""
    def reject(self):
        if not self.path.endswith("receive-pack"):
            return Gateway.do_GET(self)
        self.body()
        if isinstance(reason, int):
            return self.answer(reason, {})
        progress = "".join(f"Resolving deltas: {done}/300\r" for done in range(300)) + "Resolving deltas: done.\n"
        report = packet(f"unpack {unpack}\n") + packet(f"ng refs/heads/main {reason}\n") + FLUSH
        return self.answer(200, {"Content-Type": "application/x-git-receive-pack-result"},
                           packet(f"\2{progress}{remarks}\n") + packet(b"\1" + report) + FLUSH)
    patched.setattr(Gateway, "do_POST", reject)


DECLINED = "pre-receive hook declined"
FAULTS = {
    "GitHub's outage": ("failure", "fatal error in commit_refs"),
    "GitHub's timeout": ("Unable to determine if workflow can be created or updated due to timeout", ""),
    "GitLab's API": (DECLINED, "GitLab: Internal API unreachable"),
    "GitLab's maintenance": (DECLINED, "GitLab: The repository is temporarily read-only. Please try again later."),
    "Gitea's server": (DECLINED, "Gitea: Internal Server Connection Error"),
    "a lock": ("failed to update ref", "error: cannot lock ref 'refs/heads/main'"),
    "a full disk": ("unpacker error", "fatal: write error: No space left on device", "index-pack abnormal exit"),
    "a gateway": (502, ""),
}
REFUSALS = {
    "a protected branch": ("protected branch hook declined", "error: GH006: Protected branch update failed"),
    "a ruleset": ("push declined due to repository rule violations", "error: GH013: Repository rule violations found"),
    "a hook that quotes a subject": (DECLINED, "GitLab: No ticket in the message 'Internal Server Error is gone'"),
    "a large pack": ("unpacker error", "fatal: pack exceeds maximum allowed size", "index-pack abnormal exit"),
}


@pytest.mark.parametrize("answer", FAULTS.values(), ids=FAULTS)
def test_a_fault_of_the_host_leaves_work_queued(over_https, monkeypatch, answer):
    repo, host = over_https()
    with monkeypatch.context() as patched:
        answer_pushes(patched, *answer)
        unattended = repo.propose(None, "wait=no").proposal
        waiting = repo.propose().failed("upstream").outcome
        assert (waiting["status"], waiting["next"]) == ("queued", "wait")
        assert "fault of its own" in waiting["message"] and answer[1] in waiting["message"]
    repo.propose().landed()
    assert results(repo, [unattended, waiting["proposal"]]) == ["landed"] * 2 and repo.tip() == host.tip()


@pytest.mark.parametrize("answer", REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_by_the_host_returns_work(over_https, monkeypatch, answer):
    repo, host = over_https()
    answer_pushes(monkeypatch, *answer)
    outcome = repo.verdict(repo.propose(None, "wait=no").proposal)
    assert (outcome["status"], outcome["code"]) == ("returned", "upstream") and answer[1] in outcome["message"]


def test_a_fault_that_outlasts_the_doubt_returns_nothing(make_host, configured, make_repo, monkeypatch):  # noqa: F811
    host = make_host(HttpsHost)
    repo = make_repo(server=configured(https_config(host), limits={"upstream_doubt_seconds_max": 1}),
                     upstream={"url": host.url})
    agent = repo.clone()
    agent.commit({"a": ""})
    with monkeypatch.context() as patched:
        answer_pushes(patched, 503, "")
        last = wait_for(lambda: "not yet known" not in (pushed := agent.propose()).text and pushed, "the doubt to end")
        assert last.outcome["status"] == "queued"
    assert wait_for(lambda: (pushed := agent.propose()).ok and pushed, "the landing").proposal == last.proposal


def test_a_push_that_was_taken_though_the_host_reported_a_fault_has_landed(over_https, monkeypatch):
    repo, host = over_https()
    answer = Gateway.answer
    taken, failed = (packet(b"\1" + packet("unpack ok\n") + packet(f"{status}\n") + FLUSH)
                     for status in ("ok refs/heads/main", "ng refs/heads/main failure"))
    replaced = []

    def fail_afterwards(self, status, headers, body=b""):
        replaced.append(taken in body)
        answer(self, status, headers, body.replace(taken, failed))
    monkeypatch.setattr(Gateway, "answer", fail_afterwards)
    assert repo.propose().landed() == host.tip() and any(replaced)


def test_a_problem_that_a_poll_found_ends_with_a_poll_that_works(over_https):
    repo, host = over_https(pollSeconds=1)
    token, host.token = host.token, "another"
    wait_for(lambda: upstream_of(repo)["problem"], "the problem")
    host.token = token
    assert wait_for(lambda: upstream_of(repo)["problem"] is None, "the problem to end")


def test_a_repository_is_not_deleted_in_the_middle_of_a_push(host, fronted):
    repo = fronted()
    host.stall("pre-receive")
    queued = repo.propose(None, "wait=no").proposal
    host.wait_until_stalled()
    repo.call("DELETE", "").error(503)
    host.go_on()
    assert results(repo, [queued]) == ["landed"]


def test_history_that_another_repository_landed_is_imported_as_sound(host, fronted):
    repo = fronted()
    repo.propose().landed()
    gitd(repo, "repo", "import", host.url)
    assert "without lineage" in gitd(repo, "check").stdout


def test_what_has_been_sent_gets_no_rivals_that_would_land_beside_it(host, fronted):
    repo = fronted()
    number = repo.api("POST", "/intents", {"title": "Do it"})["id"]
    host.stall("pre-receive")
    sent = repo.propose({"a": ""}, "wait=no", f"intent={number}").proposal
    host.wait_until_stalled()
    assert "on its way" in repo.call("POST", f"/intents/{number}/contest", {"attempts": 2}).error(503)["message"]
    host.go_on()
    assert repo.verdict(sent)["status"] == "landed"
    assert not repo.api("GET", "/intents?state=open")["items"]
