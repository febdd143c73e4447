"""Running programs apart from the developer's own git settings."""
import itertools
import os
import re
import subprocess
import time
from pathlib import Path

from .sanitizers import OPTIONS, assert_no_sanitizer_report

BIN = Path(os.environ.get("FT_BIN") or Path(__file__).parents[3] / "build/bin").resolve()

# Only there to turn a hang into a failure, so it allows for sanitizers on a busy machine.
PATIENCE_SECONDS = 120

ENVIRONMENT = {name: value for name, value in os.environ.items()
               if not re.match(r"GIT_|SSH_|FT_|.*_proxy$", name, re.IGNORECASE)}
ENVIRONMENT.update(
    OPTIONS,
    PATH=os.pathsep.join([str(BIN), os.environ["PATH"]]),
    LC_ALL="C",
    # `git ft setup --agent codex` writes to the developer's own Codex settings, if it finds any.
    CODEX_HOME="/nonexistent",
    GIT_CONFIG_SYSTEM=os.devnull,
    GIT_CONFIG_GLOBAL=str(Path(__file__).with_name("gitconfig")),
    GIT_TERMINAL_PROMPT="0",
)

_counter = itertools.count(1)


def unique(prefix):
    return f"{prefix}-{next(_counter)}"


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode("utf-8", "surrogateescape")


def as_text(content):
    """Loses nothing: `as_bytes` gives back bytes that are not UTF-8, and line ends are left alone."""
    return content.decode("utf-8", "surrogateescape")


def run(*command, cwd=None, env=None, stdin=b"", check=True):
    """Returns a CompletedProcess with text output. With `check`, any exit status but 0 fails the test."""
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=ENVIRONMENT | (env or {}), input=as_bytes(stdin),
                          capture_output=True, timeout=PATIENCE_SECONDS)
    done.stdout, done.stderr = as_text(done.stdout), as_text(done.stderr)
    assert_no_sanitizer_report(done.stderr)
    if check and done.returncode != 0:
        raise AssertionError(f"exit status {done.returncode} from {done.args}\n{done.stdout}{done.stderr}")
    return done


def wait_for(condition, what, seconds=PATIENCE_SECONDS / 2):
    """Polls until `condition()` gives something true, and returns that."""
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result
