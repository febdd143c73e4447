"""Steers the pretend disk that the preloaded library provides."""
import contextlib
import fcntl
import os
import shutil
import stat

from harness import BIN, ENVIRONMENT, run

LIBRARY = BIN / "ft-faults.so"


@contextlib.contextmanager
def locked(path):
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


class Disk:
    """Programs that run with `env` have their writes under `files` watched."""

    def __init__(self, home):
        assert LIBRARY.exists(), f"{LIBRARY} is missing. `make test` builds it, as part of the target unit-tests."
        self.home = home.resolve()
        self.files = self.home / "files"
        self._synced = self.home / "synced"
        self._fault = ""
        self.files.mkdir()
        self._synced.mkdir()
        (self.home / "running").touch()
        (self.home / "hung").touch()
        # ASan expects to be loaded first. The library passes every call on to it.
        self.env = {"LD_PRELOAD": str(LIBRARY), "FT_DISK": str(self.home),
                    "ASAN_OPTIONS": ENVIRONMENT["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}

    @contextlib.contextmanager
    def failing(self, error, operations, where=""):
        """Fails `operations` (of create, write, sync, space) with `error` on the paths that contain `where`."""
        outer = self._fault
        self._set_fault(f"{error} {operations} {where}")
        try:
            yield
        finally:
            self._set_fault(outer)

    def hanging(self):
        """Every sync waits until the context ends."""
        return locked(self.home / "hung")

    def ignoring_syncs(self, where=""):
        return self.failing(0, "sync", where)

    def fail_power_after(self, syncs):
        """Lets that many more syncs through. Whoever asks for another is killed."""
        with locked(self._synced):
            (self.home / "syncs-left").write_bytes(bytes(syncs))

    def cut_power(self, luck=None):
        """Once the server is dead, leaves only what was synced. With a `random.Random`, also part of the rest."""
        self.fail_power_after(0)
        with locked(self.home / "running"):
            (self.home / "syncs-left").unlink()
        if luck:
            self._write_back_some(luck)
        durable = dict(self._durable(self.files, "root"))
        for folder in (self.files, self._synced):
            shutil.rmtree(folder)
            folder.mkdir()
        for path, (mode, content) in durable.items():
            if stat.S_ISDIR(mode):
                # The lock misses a child that the dying server had only just started, which may make a directory.
                path.mkdir(exist_ok=True)
            else:
                path.write_bytes(content)
            path.chmod(stat.S_IMODE(mode))
        self._sync([self.files, *durable])

    def _set_fault(self, rule):
        self._fault = rule
        (self.home / "fault.new").write_text(rule)
        (self.home / "fault.new").replace(self.home / "fault")

    def _record(self, node):
        """A file or directory that was never synced is empty."""
        return (self._synced / node).read_bytes() if (self._synced / node).exists() else b""

    def _durable(self, directory, node):
        """Gives (path, (mode, content)) for all that a power cut would leave below `directory`, parents first."""
        for line in self._record(node).splitlines():
            child, mode, name = os.fsdecode(line).split(" ", 2)
            yield directory / name, (int(mode), self._record(child))
            if stat.S_ISDIR(int(mode)):
                yield from self._durable(directory / name, child)

    def _sync(self, paths):
        run("sync", *paths, env=self.env)

    def _write_back_some(self, luck):
        """Some directories keep their latest names, and RocksDB's logs keep all or part of what was appended."""
        durable = dict(self._durable(self.files, "root"))
        logs = [path for path in sorted(self.files.rglob("*.log")) if path in durable]
        for log in logs:
            size = log.stat().st_size
            os.truncate(log, luck.choice([size, luck.randint(len(durable[log][1]), size)]))
        directories = [path for path, (mode, _) in sorted(durable.items()) if stat.S_ISDIR(mode) and path.is_dir()]
        self._sync([self.files, *logs, *(path for path in directories if luck.random() < 0.5)])
