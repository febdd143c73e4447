"""The demo behind `make run`, with its printed commands pasted into a shell."""
import contextlib
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import BIN, ENVIRONMENT, run, wait_for
from harness.programs import PATIENCE_SECONDS

DEMO = Path(__file__).parents[2] / "gitd/demo.sh"


@pytest.fixture
def build(tmp_path):
    folder = tmp_path / "a build"
    folder.mkdir()
    (folder / "bin").symlink_to(BIN)
    return folder


@contextlib.contextmanager
def demo(build):
    """Yields what the demo printed, then interrupts it."""
    output = build / "output"
    with output.open("w") as stream:
        process = subprocess.Popen([DEMO, build, "0"], env=ENVIRONMENT, stdout=stream, stderr=stream,
                                   preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    try:
        wait_for(lambda: process.poll() is not None or "Ctrl-C" in output.read_text(), "the demo to start")
        assert process.poll() is None, output.read_text()
        yield output.read_text()
    finally:
        process.send_signal(signal.SIGINT)
        status = process.wait(PATIENCE_SECONDS)
    assert status == 0


def test_the_printed_commands_work_on_every_run(build, tmp_path):
    # Within one second, the second run's commit would be taken for a rebased copy of the first's.
    for date in ("2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z"):
        with demo(build) as printed:
            commands = "\n".join(re.findall(r"^    .*", printed, re.MULTILINE))
            pasted = run("bash", cwd=tmp_path, stdin=commands, env={"TMPDIR": str(tmp_path), "GIT_AUTHOR_DATE": date})
        assert "landed" in pasted.stderr and "stale-read" in pasted.stderr
        assert "firetrident.lineage/v1" in pasted.stdout and 'Good "git" signature' in pasted.stderr


def test_a_taken_port_is_explained(build, server):
    done = run(DEMO, build, server.port, check=False)
    assert done.returncode == 1 and f"Port {server.port} is taken" in done.stderr
