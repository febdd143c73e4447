"""Real servers, stock git and hand-made pushes, for tests that see FastTrunk only from outside."""
from .audit import NOTES_REF
from .clone import Clone
from .objects import NO_ID, Entry, executable, numbered, submodule, symlink
from .programs import BIN, ENVIRONMENT, run, unique, wait_for
from .push import Push
from .repo import Repo
from .server import Server, User
from .wire import Wire

POLICY = ".fasttrunk/policy.toml"
SHORT_TURNS = {POLICY: "[leases]\nturn_seconds = 1\n"}

__all__ = ["BIN", "ENVIRONMENT", "NOTES_REF", "NO_ID", "POLICY", "SHORT_TURNS", "Clone", "Entry", "Push", "Repo",
           "Server", "User", "Wire", "executable", "numbered", "run", "submodule", "symlink", "unique", "wait_for"]
