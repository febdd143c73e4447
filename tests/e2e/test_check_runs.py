"""One run of a check: what it can reach, its limits, how it is judged, and what is kept of it."""
import os
import shutil
import socket
from pathlib import Path

import pytest
from harness import BIN, POLICY, executable, run, symlink, unique, wait_for
from harness.checks import check, log_of, runs, settled, status, wait_for_run
from test_client import ft, ft_json

JUNIT = "<testsuites><testsuite name='s'>{}</testsuite></testsuites>"
PASSING = "<testcase classname='c' name='works'/>"


@pytest.fixture
def tried(make_repo):
    """`tried(command, files, server, **keys)` runs one check on a new repository, and gives its first run and log."""
    def make(command, files=None, server=None, **keys):
        repo = make_repo({POLICY: check(command, **keys)} | (files or {}), server=server, audit=False)
        now = settled(repo)
        first = runs(repo)[0]
        assert (now["certified"] is not None) == (first["status"] == "passed") == (now["health"] == "green")
        return first | {"log": log_of(repo, first), "repo": repo}
    return make


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.setblocking(False)
        yield listening


def dial(listener):
    return f"bash -c 'echo hello > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}'"


def was_dialled(listener):
    try:
        listener.accept()[0].close()
    except BlockingIOError:
        return False
    return True


def processes_named(word):
    def command_of(process):
        try:
            return (process / "cmdline").read_bytes()
        except OSError:
            return b""
    return [process for process in Path("/proc").glob("[0-9]*") if word.encode() in command_of(process)]


def test_a_check_sees_exactly_its_tree_as_nobody(tried):
    files = {"run.sh": executable("#!/bin/sh\nid -u; cat link; ls -A; env\n"), "d/é f": "content\n",
             "link": symlink("d/é f"), ".gitattributes": "* export-ignore\n"}
    lines = tried("./run.sh", files)["log"].splitlines()
    assert lines[:7] == ["65534", "content", ".fasttrunk", ".gitattributes", "d", "link", "run.sh"]
    assert {line.split("=")[0] for line in lines[7:]} <= {
        "PATH", "HOME", "LANG", "CI", "FT_AFFECTED", "FT_CHANGED", "FT_TOOLS", "PWD", "OLDPWD", "SHLVL", "_"}


def test_a_check_cannot_reach_a_listener_on_loopback(tried, listener):
    run("sh", "-c", dial(listener))
    assert was_dialled(listener)
    assert "Connection refused" in tried(dial(listener))["log"]
    assert not was_dialled(listener)


def test_a_check_cannot_read_the_data_directory_even_inside_a_mount(signals, configured, tried):
    server = configured(signals.config, env={"MODEL_KEY": "a-key-of-the-server"})
    server.stop()
    server.data = signals.path / "data"
    server.start()
    signals.set("visible")
    for path in (server.data, server.data / "owner.token"):
        path.chmod(0o755)
    log = tried(f"find {signals.path}; cat {server.data}/owner.token /proc/*/environ", server=server)["log"]
    assert f"{signals.path}/visible" in log and "owner.token: No such file" in log
    assert f"{server.data}/state" not in log and "a-key-of-the-server" not in log


def test_a_check_writes_nothing_that_outlasts_it(signals, configured, tried):
    mark = unique(f"mark-{os.getpid()}")
    places = ["/", "/usr", "/etc", signals.path, "/tmp", "/dev/shm"]
    log = tried("; ".join(f"touch {place}/{mark} && echo wrote {place}" for place in places),
                server=configured(signals.config))["log"]
    assert [line for line in log.splitlines() if line.startswith("wrote")] == ["wrote /tmp", "wrote /dev/shm"]
    assert not [place for place in places if Path(place, mark).exists()]


@pytest.mark.parametrize("rest, ending", [("sleep 600", "timed-out"), ("true", "passed")])
def test_no_process_outlives_its_check(tried, rest, ending):
    seconds = f"600.{os.getpid()}{len(rest)}"
    assert tried(f"(trap '' TERM HUP; setsid sleep {seconds} &) ; {rest}", timeout=1)["status"] == ending
    wait_for(lambda: not processes_named(seconds), "the check's processes to go")


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_no_process_outlives_its_server(start_server, make_repo, end):
    seconds = f"601.{os.getpid()}"
    repo = make_repo({POLICY: check(f"sleep {seconds}")}, server=start_server(), audit=False)
    wait_for(lambda: processes_named(f"sleep\0{seconds}"), "the check to start")
    getattr(repo.server, end)()
    wait_for(lambda: not processes_named(seconds), "the check's processes to go")


@pytest.mark.parametrize("limit, value, command, said", [
    ("check_seconds_max", 1, "sleep 600", "timed out after 1 s"),
    ("check_memory_bytes_max", "32M", "python3 -c 'import time; a = b\"a\" * (64 << 20); time.sleep(600)'",
     "check_memory_bytes_max"),
    ("check_processes_max", 20, "for n in $(seq 40); do sleep 600 & done", "Cannot fork"),
    ("check_disk_bytes_max", "4M", "head -c 8000000 /dev/zero > big", "No space left"),
    ("check_log_bytes_max", "64K", "yes", "check_log_bytes_max"),
    ("check_files_bytes_max", "64K", "head -c 200000 /dev/zero > kept", "check_files_bytes_max"),
])
def test_past_a_limit_a_check_ends_and_has_not_passed(start_server, tried, limit, value, command, said):
    made = tried(command, server=start_server(limits={limit: value}), keep=["kept"])
    assert made["status"] != "passed" and said in made["summary"] + made["log"]
    assert len(made["log"]) <= 65536


@pytest.mark.parametrize("command, ending, summary", [
    ("exit 3", "failed", "failed with exit code 3"),
    ("kill -SEGV $$", "crashed", "was ended by signal 11"),
    ("no-such-program", "failed", "failed with exit code 127"),
    ("echo 1..2; echo ok 1; echo 'ok 2 # SKIP'", "passed", "passed 1 test"),
    ("echo 1..0", "no-tests", "ran no tests"),
    ("echo 1..1; echo 'ok 1 # skip no disk'", "no-tests", "skipped all its tests"),
    ("echo 1..2; echo ok 1; echo not ok 2 - adds up", "failed", "failed 1 of 2 tests: adds up"),
    ("echo 1..3; echo ok 1", "failed", "plans 3 tests and has 1"),
])
def test_only_a_whole_success_is_a_pass(tried, command, ending, summary):
    made = tried(command)
    assert made["status"] == ending and summary in made["summary"]


@pytest.mark.parametrize("report, ending", [
    (JUNIT.format(PASSING), "passed"), (JUNIT.format(""), "no-tests"), (None, "no-tests"),
    (JUNIT.format("<testcase name='a'><skipped/></testcase>"), "no-tests"),
    (JUNIT.format(PASSING + "<testcase name='b'><error/></testcase>"), "failed"),
    (JUNIT.format(PASSING)[:-5], "failed"), ("", "failed"), ("1..1\nok 1\n", "passed"),
])
def test_a_report_must_be_new_and_have_a_test_that_ran(tried, report, ending):
    files = {"out/old.xml": JUNIT.format(PASSING)} | ({} if report is None else {"made": report})
    assert tried("cp made out/new.xml; true", files, reports=["out/*.xml"])["status"] == ending


def test_logs_and_named_files_are_kept_with_secrets_masked(tried):
    token = "ghp_" + "a1B2" * 9
    made = tried(f"mkdir -p shots/a; printf '\\0\\1' > 'shots/a/b c.png'; echo key {token[:9]}''{token[9:]}; exit 1",
                 keep=["shots/**/*.png"])
    assert made["log"] == "key [masked]\n" and made["files"] == [{"name": "shots/a/b c.png", "bytes": 2}]
    clone = made["repo"].clone(role="viewer")
    assert "unit failed with exit code 1" in ft(clone, "checks").stdout
    assert ft_json(clone, "checks")["health"] == "red"
    assert "shots/a/b c.png (2 bytes)" in ft(clone, "checks", "show", "1").stdout
    assert ft(clone, "checks", "log", "1").stdout == made["log"]
    ft(clone, "checks", "get", "1", "shots/a/b c.png")
    assert (clone.path / "b c.png").read_bytes() == b"\0\1"
    assert "already here" in ft(clone, "checks", "get", "1", "shots/a/b c.png", status=2).stderr
    assert "no such evidence" in ft(clone, "checks", "get", "1", "other", status=2).stderr
    assert "no such run" in ft(clone, "checks", "log", "99", status=2).stderr


def test_evidence_needs_a_token_even_in_a_public_repository(make_repo):
    repo = make_repo({POLICY: check("true")}, public=True)
    settled(repo)
    for path in ("runs", "runs/1", "runs/1/log", "runs/1/file?name=a"):
        repo.server.request("GET", f"/api/v1/repos/{repo.name}/{path}").error(401)


def test_the_oldest_evidence_makes_room(start_server, tried):
    server = start_server(limits={"evidence_bytes_max": "50K"})
    repos = [tried("seq 6000", server=server)["repo"] for _ in range(2)]
    assert "no longer kept" in repos[0].call("GET", "/runs/1/log").error(404)["message"]
    assert runs(repos[0])[0]["status"] == "passed"


def test_a_set_up_sees_only_its_files_and_is_cached_by_them(make_repo):
    policy = check("cat made $HOME/stamp", setup="ls > made; date +%N > $HOME/stamp", setup_files=["/lock"])
    repo = make_repo({POLICY: policy, "lock": "1\n", "a": ""})
    settled(repo)
    for files in ({"a": "changed\n"}, {"lock": "2\n"}):
        repo.propose(files).landed()
        settled(repo)
    first, second, third = (log_of(repo, made) for made in runs(repo))
    assert first.startswith("lock\nmade\n") and first == second != third


def test_a_set_up_has_the_network_only_if_the_server_allows_it(configured, tried, listener):
    refused = tried("true", setup=dial(listener))
    assert "in its set-up, which has no network" in refused["summary"] and not was_dialled(listener)
    server = configured("[checks]\nsetup-network = true\n")
    assert tried(f"! {dial(listener)}", server=server, setup=dial(listener))["status"] == "passed"
    assert was_dialled(listener) and not was_dialled(listener)


def test_without_a_sandbox_nothing_runs_and_the_cure_is_named(signals, start_server, make_repo):
    for program in ("git", "env", "setpriv"):
        (signals.path / program).symlink_to(shutil.which(program))
    policy = check("true") + check("true", when="before", paths=["src/**"])
    repo = make_repo({POLICY: policy}, server=start_server(env={"PATH": str(signals.path)}))
    assert "install bubblewrap" in wait_for(lambda: status(repo)["checkProblem"], "the problem to show")
    outcome = repo.propose({"src/a": ""}).refused("check-failed").outcome
    assert outcome["next"] == "retry" and "install bubblewrap" in outcome["message"]
    assert (status(repo)["health"], status(repo)["certified"]) == ("unknown", None)

    (signals.path / "bwrap").symlink_to(shutil.which("bwrap"))
    repo.api("POST", "/checks/again")
    wait_for_run(repo, status="passed")
    assert settled(repo)["checkProblem"] is None


@pytest.mark.parametrize("text, said", [("local = 'no'", ":2: checks.local"), ("mounts = ['tools']", "absolute"),
                                        ("network = true", "setup-network")])
def test_a_mistake_in_the_sandboxs_config_is_named(tmp_path, text, said):
    (tmp_path / "config.toml").write_text(f"[checks]\n{text}\n")
    done = run(BIN / "gitd", "serve", "--data", tmp_path / "data", "--http", "127.0.0.1:0", "--ssh", "127.0.0.1:0",
               "--config", tmp_path / "config.toml", check=False)
    assert done.returncode == 2 and said in done.stderr


@pytest.mark.parametrize("written, ending", [("one.xml", "no-tests"), ("one.xml out/two.xml", "passed")])
def test_each_pattern_of_reports_must_be_written(tried, written, ending):
    command = f"mkdir out; tee {written} < made"
    assert tried(command, {"made": JUNIT.format(PASSING)}, reports=["/one.xml", "out/**/*.xml"])["status"] == ending


@pytest.mark.parametrize("line, ending", [("not ok 2 - counts #skipped rows", "failed"),
                                          ("not ok 2 - later # skip", "passed"), ("ok 2 # skipped", "passed")])
def test_only_a_directive_excuses_a_failure_in_tap(tried, line, ending):
    assert tried("cat tap", {"tap": f"ok 1\n{line}\n1..2\n"})["status"] == ending


ATTRIBUTES = {
    ".gitattributes": "[attr]windows text eol=crlf\n*.bat windows\n*.auto text=auto eol=crlf\n*.id ident\n"
                      "*.ps1 text eol=crlf working-tree-encoding=UTF-16LE-BOM\n*.sh text eol=lf\n*.big filter=lfs\n"
                      "*.bat export-ignore export-subst\n",
    "sub/.gitattributes": "plain.bat -text\n", "sub/plain.bat": "a\n", "sub/é\n two.bat": "$Format:%H$\nb\r\n",
    "run.bat": executable("a\nb\n"), "link.bat": symlink("run.bat"), "text.auto": "a\n", "binary.auto": "\0\n",
    "mixed.auto": "a\r\nb\n", "version.id": "$Id$\n", "é.ps1": "é\n", "run.sh": "a\n", "data.big": "pointer\n"}


def test_a_check_and_its_set_up_see_files_as_a_checkout_has_them(tried):
    listing = "find . -path ./.git -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0 sha1sum; ls -F *.bat"
    made = tried(listing, ATTRIBUTES, setup="test $(wc -c < run.bat) = 6", setup_files=["/run.bat"])
    clone = made["repo"].clone()
    assert (clone.path / "é.ps1").read_bytes() == "\ufeffé\r\n".encode("utf-16-le")
    assert made["log"] == run("sh", "-c", listing, cwd=clone.path).stdout


def test_attributes_outside_a_checks_paths_still_go_through_its_gate(make_repo):
    policy = check("test $(wc -c < src/a) = 2", when="before", paths=["src/**"])
    repo = make_repo({POLICY: policy, "src/a": "a\n"})
    assert "exit code 1" in repo.propose({".gitattributes": "a eol=crlf\n"}).refused("check-failed").outcome["message"]
    refused = repo.propose({".gitattributes": "a working-tree-encoding\n"}).refused("check-failed").outcome
    assert "git cannot check it out" in refused["message"] and refused["next"] == "fix"


def test_a_checkout_that_would_outgrow_the_disk_is_not_made(start_server, make_repo):
    repo = make_repo({POLICY: check("true"), ".gitattributes": "ids ident\n", "ids": "$Id$" * 100_000},
                     server=start_server(limits={"check_disk_bytes_max": "2M"}))
    assert settled(repo)["health"] == "red" and "check_disk_bytes_max" in runs(repo)[0]["summary"]


def test_the_account_of_a_check_has_its_home(tried):
    assert tried("getent passwd $(id -u) | cut -d: -f1,6; id -gn")["log"] == "nobody:/tmp/home\nnogroup\n"
