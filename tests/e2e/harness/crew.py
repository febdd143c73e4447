"""Running `git ft work` with scripted commands."""
import contextlib
import json
import shlex
import signal
import subprocess
import sys

from .programs import ENVIRONMENT, PATIENCE_SECONDS

PRELUDE = "import json, os, subprocess, sys, time\nfrom pathlib import Path\ntask = json.load(sys.stdin)\n"


def script(code):
    """A command that runs Python with the intent in `task`."""
    return shlex.join([sys.executable, "-c", PRELUDE + code])


def plan(*tasks):
    return shlex.join(["echo", json.dumps({"tasks": tasks})])


WRITE_TITLE = script("Path(task['title']).write_text(task['title'] + '\\n')")


def work(clone, *flags, **options):
    """Runs it until it is idle."""
    return clone.run("ft", "work", "--until-idle", *flags, **options)


@contextlib.contextmanager
def working(clone, *flags, env=None):
    """Runs it meanwhile, and then presses Ctrl-C."""
    process = subprocess.Popen(["git-ft", "work", *flags], cwd=clone.path, env=ENVIRONMENT | (env or {}))
    try:
        yield process
    finally:
        was_running = process.poll() is None
        process.send_signal(signal.SIGINT)
        status = process.wait(PATIENCE_SECONDS)
    assert status == 0 or not was_running


def declare(repo, title, **fields):
    return repo.api("POST", "/intents", {"title": title, "force": True} | fields)["id"]


def intent(repo, number):
    return repo.api("GET", f"/intents/{number}")


def endings(repo, number):
    return [attempt["ending"] for attempt in repo.api("GET", f"/intents/{number}/attempts")["items"]]


def stage(repo, number="1"):
    return repo.api("GET", f"/requests/{number}")["stage"]
