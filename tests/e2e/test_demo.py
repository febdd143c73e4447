"""The demo behind `make run`, and the commands that it and the README tell a newcomer to paste."""
import contextlib
import json
import re
import signal
import socket
import subprocess
import urllib.request
from pathlib import Path

from harness import BIN, ENVIRONMENT, run, wait_for
from harness.programs import PATIENCE_SECONDS
from test_previews import Visitor

PROJECT = Path(__file__).parents[2]
README = re.findall(r"```sh\n(.*?)```", (PROJECT / "README.md").read_text(), re.DOTALL)


@contextlib.contextmanager
def running(command, folder, ready, env):
    """Yields what the command has printed once that has `ready`, then interrupts it."""
    output = folder / "output"
    with output.open("w") as stream:
        process = subprocess.Popen(command, env=ENVIRONMENT | env, stdout=stream, stderr=stream,
                                   preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    try:
        wait_for(lambda: process.poll() is not None or ready in output.read_text(), "it to start")
        assert process.poll() is None, output.read_text()
        yield output.read_text()
    finally:
        process.send_signal(signal.SIGINT)
        status = process.wait(PATIENCE_SECONDS)
    assert status == 0 and "left out" not in output.read_text(), output.read_text()


def demo(folder):
    return running([BIN / "gitd", "demo", "--http", "127.0.0.1:0"], folder, "Ctrl-C", {"TMPDIR": str(folder)})


def test_scripted_agents_land_are_returned_and_are_held(tmp_path):
    with demo(tmp_path) as printed:
        url, token = re.search(r"(http://\S+)/demo#token=(\S+)", printed).groups()
        request = urllib.request.Request(f"{url}/api/v1/repos/demo/proposals",
                                         headers={"Authorization": f"Bearer {token}"})

        def outcomes():
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
                return json.load(answer)["items"][::-1]
        wait_for(lambda: len(outcomes()) >= 5, "five proposals")
        assert [(outcome["user"], outcome.get("code", "landed")) for outcome in outcomes()[:4]] == [
            ("scripted-1", "landed"), ("scripted-2", "stale-read"), ("scripted-2", "landed"), ("scripted-3", "held")]
        link = wait_for(lambda: re.search(r"http://preview-\S+", (tmp_path / "output").read_text()), "a preview")[0]
        assert "Welcome to the shop" in Visitor(link).enter().page()
        assert [outcome["status"] for outcome in outcomes()[5:7]] == ["landed"] * 2
    assert [path.name for path in tmp_path.iterdir()] == ["output"]


def test_the_printed_commands_work_and_are_those_of_the_readme(tmp_path):
    with demo(tmp_path) as printed:
        commands = re.findall(r"^    (.*)", printed, re.MULTILINE)
        pasted = run("bash", cwd=tmp_path, stdin="\n".join(commands), env={"TMPDIR": str(tmp_path)})
    assert "landed" in pasted.stderr and "stale-read" in pasted.stderr
    assert "firetrident.lineage/v1" in pasted.stdout and 'Good "git" signature' in pasted.stderr
    assert [line for line in README[1].splitlines() if line and line[0] != "#"] == commands[-5:]


def test_the_readme_names_targets_that_make_has():
    for line in README[0].splitlines():
        assert "ninja" in run(*line.partition("#")[0].split(), "--dry-run", cwd=PROJECT).stdout


def test_the_readme_serves_a_repository_of_ones_own(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve, use = (block.replace("8417", str(port)) for block in README[2:])
    project = tmp_path / "src/web"
    run("git", "init", "--quiet", "--initial-branch=main", project)
    home = {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path / ".local/share")}
    serve, create, init, *_ = serve.splitlines()
    (project / "test.sh").write_text("true\n")
    run("git", "add", ".", cwd=project)
    run("git", "-c", "user.name=owner", "-c", "user.email=owner@localhost", "commit", "--quiet", "--message=Start",
        cwd=project)
    command = f"exec {serve.partition('&')[0]} --http 127.0.0.1:{port} --ssh 127.0.0.1:0"
    with running(["sh", "-c", command], tmp_path, "serving", home):
        run("bash", "-e", cwd=project, stdin=f"{create}\n{init}", env=home)
        run("bash", "-e", cwd=tmp_path, stdin=use, env=home)
    subjects = run("git", "log", "--notes", "--format=%s", cwd=tmp_path / "web").stdout
    assert subjects == "Add the FastTrunk policy\nStart\n"


def test_a_taken_port_and_a_used_directory_are_explained(server):
    taken = run(BIN / "gitd", "demo", "--http", f"127.0.0.1:{server.port}", check=False)
    assert taken.returncode == 2 and str(server.port) in taken.stderr and "hint: " in taken.stderr
    used = run(BIN / "gitd", "demo", "--data", server.data, check=False)
    assert used.returncode == 2 and "is not empty" in used.stderr
