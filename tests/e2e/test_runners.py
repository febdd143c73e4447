"""gitd runner."""
import subprocess

import pytest
from harness import BIN, ENVIRONMENT, POLICY, User, run, unique, wait_for
from harness.apps import SERVE, app_files
from harness.checks import SUITE, check, log_of, runs, settled, wait_for_run
from harness.programs import PATIENCE_SECONDS


class Runner:
    def __init__(self, server, folder, mount, *flags):
        self.name = unique("runner")
        self.token = run(BIN / "gitd", "token", "runner", self.name, "--data", server.data, *flags).stdout.strip()
        self.folder = folder / self.name
        self.folder.mkdir()
        (self.folder / "token").write_text(self.token + "\n")
        with (self.folder / "log").open("wb") as log:
            self.process = subprocess.Popen(
                [BIN / "gitd", "runner", "--server", server.url, "--token-file", self.folder / "token", "--cache",
                 self.folder / "cache", "--mount", mount], env=ENVIRONMENT, stdout=log, stderr=log)

    def wait_to_log(self, text):
        wait_for(lambda: text in (self.folder / "log").read_text(), f"the runner to log {text!r}")

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE_SECONDS)


@pytest.fixture
def server(signals, configured):
    return configured("[checks]\nlocal = false\n", limits={"runner_silence_seconds_max": 2})


@pytest.fixture
def start_runner(server, signals, tmp_path):
    started = []

    def start(*flags):
        started.append(Runner(server, tmp_path, signals.path, *flags))
        return started[-1]

    yield start
    for runner in started:
        runner.stop()
        assert runner.token not in (runner.folder / "log").read_text() + server.log


def test_a_runner_gates_and_certifies_and_sends_its_evidence(start_runner, make_repo):
    big = "".join(f"{number}\n" for number in range(1_300_000))
    policy = check(f"cat made; cp big copy; {SUITE}", setup="echo set up > made", keep=["copy"])
    repo = make_repo({POLICY: policy + check(when="before"), "src/a": "", "big": big})
    runner = start_runner()
    assert settled(repo)["certified"] == repo.root
    first, _ = runs(repo)
    assert (first["runner"], log_of(repo, first)) == (runner.name, "set up\n")
    assert repo.call("GET", "/runs/1/file?name=copy").body == big.encode()
    agent = repo.clone()
    agent.land({"src/b": ""})
    assert "src/b:BAD" in agent.change({"src/b": "BAD\n"}).refused("check-failed").text
    assert runner.stop() == 0


def test_a_runner_uses_the_app_in_a_browser_and_sends_its_screenshots(start_runner, make_repo):
    repo = make_repo({POLICY: check(None, serve=SERVE), **app_files("link")})
    runner = start_runner()
    failed = wait_for_run(repo, id="1", status="failed")
    assert failed["runner"] == runner.name and "GET /gone answered 404" in failed["summary"]
    [shot] = [file["name"] for file in failed["files"] if "problem" in file["name"]]
    assert repo.call("GET", f"/runs/1/file?name={shot}").body.startswith(b"\x89PNG")


def test_a_runner_is_told_what_a_change_reaches(start_runner, make_repo):
    policy = check("echo all", when="before", run_affected="cat $FT_AFFECTED")
    repo = make_repo({POLICY: policy, "a.js": "", "a.test.js": "import './a.js'", "b.js": ""})
    start_runner()
    repo.propose({"a.js": "let a"}).landed()
    assert log_of(repo, runs(repo, purpose="gate")[0]) == "a.js\na.test.js\n"


@pytest.mark.parametrize("end", ["kill", "terminate"])
def test_the_run_of_a_runner_that_dies_is_handed_on(signals, start_runner, make_repo, end):
    signals.set("stall")
    repo = make_repo({POLICY: check(signals.wait_while("stall"))})
    first = start_runner()
    first.wait_to_log("run 1")
    second = start_runner()
    getattr(first.process, end)()
    second.wait_to_log("run 1")
    signals.clear("stall")
    assert settled(repo)["certified"] == repo.root
    assert [(made["status"], made["runner"]) for made in runs(repo)] == [("passed", second.name)]


def test_a_run_may_take_longer_than_a_runner_may_be_silent(start_runner, make_repo):
    repo = make_repo({POLICY: check("sleep 3")})
    start_runner()
    assert settled(repo)["certified"] == repo.root and "fell silent" not in repo.server.log


def test_a_runners_token_takes_only_its_repositories_runs_and_nothing_else_takes_any(server, start_runner, make_repo):
    other, own = (make_repo({POLICY: check("true")}) for _ in range(2))
    runner = start_runner("--repos", own.name)
    wait_for_run(own, status="passed")
    assert runs(other)[0]["status"] == "running"
    as_runner = User("owner", runner.token)
    assert not own.propose(user=as_runner).ok
    for user in (server.owner, server.add_user(), server.narrow(as_runner)):
        server.call("POST", "/leases", user=user).error(403)
    server.call("POST", "/runners", {"name": "mine"}, server.add_user("member")).error(403)

    run(BIN / "gitd", "token", "revoke", runner.token, "--data", server.data)
    assert runner.process.wait(PATIENCE_SECONDS) == 2
    runner.wait_to_log("hint:")


@pytest.mark.parametrize("flags, said", [(["--server", "localhost"], "not an http"), (["--jobs", "0"], "--jobs"),
                                         (["--token-file", "absent"], "gitd token runner"),
                                         (["--mount", "absent"], "correct the mounts")])
def test_a_runner_names_a_mistake(server, tmp_path, flags, said):
    (tmp_path / "token").write_text("a-token")
    given = {"--server": server.url, "--token-file": "token", "--cache": "cache"} | dict([flags])
    done = run(BIN / "gitd", "runner", *(word for pair in given.items() for word in pair), cwd=tmp_path, check=False)
    assert done.returncode == 2 and said in done.stderr
