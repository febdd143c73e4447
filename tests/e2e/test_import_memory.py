"""An import streams. FT_IMPORT_MIB and FT_IMPORT_FILE_BYTES set its shape, and pytest's -s shows the figures."""
import contextlib
import os
import random
import re
import shlex
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import BIN, ENVIRONMENT, run
from test_ssh import Key

MEMORY_BYTES_MAX = 300_000_000
# By default a little more than the bound, so that holding the pack cannot pass.
IMPORT_BYTES = int(os.environ.get("FT_IMPORT_MIB", 320)) << 20
FILE_BYTES = int(os.environ.get("FT_IMPORT_FILE_BYTES", 16384))
FILES_PER_COMMIT = 5

pytestmark = pytest.mark.skipif(re.search(rb"lib[at]san\.so", (BIN / "gitd").read_bytes()) is not None,
                                reason="a sanitizer's own memory would be counted")


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A bare repository whose commits rewrite files, a few at a time, with bytes that do not compress."""
    folder, luck = tmp_path_factory.mktemp("history"), random.Random(1)
    run("git", "init", "--quiet", "--bare", "--initial-branch=main", folder)
    command = ["git", "-c", "pack.compression=0", "fast-import", "--quiet", "--big-file-threshold=1m"]
    with subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdin=subprocess.PIPE) as importer:
        for number in range(-(-IMPORT_BYTES // FILE_BYTES)):
            if number % FILES_PER_COMMIT == 0:
                importer.stdin.write(b"commit refs/heads/main\ncommitter a <a@example.com> %d +0000\ndata 0\n" % number)
                directory = b"%d/%d" % (luck.randrange(30), luck.randrange(30))
            importer.stdin.write(b"M 644 inline %s/%d\ndata %d\n" % (directory, number % 20, FILE_BYTES))
            importer.stdin.write(luck.randbytes(FILE_BYTES))
    assert importer.returncode == 0
    yield folder
    shutil.rmtree(folder)


def peak_bytes(server):
    """The most that the server has had resident, plus the same for each git that it is running now."""
    total = 0
    for file in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            status = file.read_text(errors="replace")
            if re.search(rf"^P?Pid:\s*{server.process.pid}$", status, re.MULTILINE):
                total += sum(int(size) << 10 for size in re.findall(r"VmHWM:\s*(\d+)", status))
    return total


@pytest.mark.parametrize("transport", ["http", "ssh"])
def test_an_import_shows_progress_and_takes_little_memory(start_server, make_repo, history, transport):
    server = start_server()
    repo, key = make_repo(None, server, audit=False), Key(server, "admin")
    url = repo.url(key.user) if transport == "http" else f"{server.endpoints['ssh']}/{repo.name}.git"
    peaks, started = [], time.monotonic()
    with ThreadPoolExecutor() as pool:
        push = pool.submit(run, "git", "-c", "pack.window=0", "push", "--progress", url, "main", cwd=history,
                           env={"GIT_SSH_COMMAND": shlex.join(key.program())})
        while not push.done():
            peaks.append(peak_bytes(server))
            time.sleep(0.05)
    alone = peak_bytes(server)
    stored = sum(pack.stat().st_size for pack in repo.bare.glob("objects/pack/*.pack"))
    objects = re.search(r"remote: Indexing objects: 100% \((\d+)/", push.result().stderr)
    print(f"\n{transport}: {stored >> 20} MiB, {objects[1]} objects, {time.monotonic() - started:.0f} s; "
          f"gitd {alone / 1e6:.0f} MB, with git {max(peaks) / 1e6:.0f} MB")
    assert stored >= IMPORT_BYTES and repo.tip() == run("git", "rev-parse", "main", cwd=history).stdout.strip()
    assert max(*peaks, alone) < MEMORY_BYTES_MAX
    server.stop()
    shutil.rmtree(server.data)
