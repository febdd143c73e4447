"""Writing checks, steering them from outside their sandbox, and reading what they came to."""
import json
import shutil
import tempfile
from pathlib import Path

from .programs import wait_for

# Fails while any file under src/ says BAD, and names that file.
SUITE = "! grep -r BAD src"
# One test for each file under tests/.
COUNTED = "n=0; for t in tests/*; do n=$((n+1)); grep -q BAD $t && printf 'not '; echo ok $n - $t; done; echo 1..$n"


def check(run=SUITE, name="unit", **keys):
    """One [[check]] of a policy."""
    keys = {"name": name, "run": run} | keys
    return "[[check]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items() if value)


class Signals:
    """A folder that checks can read, so that a test decides when they go on. The user nobody must reach it."""

    def __init__(self):
        self.path = Path(tempfile.mkdtemp(prefix="ft-signals-"))
        self.path.chmod(0o755)
        self.config = f"[checks]\nmounts = ['{self.path}']\n"

    def close(self):
        shutil.rmtree(self.path)

    def set(self, name):
        (self.path / name).touch()

    def clear(self, name):
        (self.path / name).unlink()

    def is_set(self, name):
        """A shell condition."""
        return f"[ -e {self.path}/{name} ]"

    def wait_while(self, name):
        """A shell command."""
        return f"while {self.is_set(name)}; do sleep 0.02; done"


def status(repo):
    return repo.api("GET", "/status")


def settled(repo):
    """The status, once the newest trunk has been tested and any bisect has ended."""
    def look():
        now = status(repo)
        return now["tested"] == now["trunk"] and not now["testing"] and not now["bisecting"] and now
    return wait_for(look, "trunk to be tested")


def together(repo, changes):
    """Proposes `changes` so that they are taken as one batch. Returns their proposals."""
    repo.api("POST", "/pause")
    proposals = [repo.propose(files, "wait=no").proposal for files in changes]
    repo.api("POST", "/resume")
    return proposals


def runs(repo, **fields):
    """The runs that have these fields, oldest first."""
    every = repo.server.items(f"/repos/{repo.name}/runs")[::-1]
    return [run for run in every if fields.items() <= run.items()]


def wait_for_run(repo, **fields):
    return wait_for(lambda: runs(repo, **fields), f"a run with {fields}")[-1]


def log_of(repo, run):
    response = repo.call("GET", f"/runs/{run['id']}/log")
    assert response.status == 200, response.body
    return response.body.decode()


def events(repo, kind):
    return [event for event in repo.server.items(f"/repos/{repo.name}/events") if event["type"] == kind]


def repairs(repo):
    return [intent for intent in repo.server.items(f"/repos/{repo.name}/intents") if intent["kind"] == "repair"]
