"""A working copy, driven with stock git."""
import shutil

from .objects import as_entry, next_date
from .programs import as_bytes, run, unique
from .push import Push


class Clone:
    """`url` is a function, since a server that restarts has new ports. It defaults to HTTP with the user's token."""

    def __init__(self, repo, user, *flags, url=None, env=None):
        self.repo, self.user, self.env, self.branch = repo, user, env or {}, repo.trunk
        self.path = repo.folder / unique("clone")
        self._url = url or (lambda: repo.url(user))
        self._origin = self._url()
        identity = f"--config=user.name={user.name}", f"--config=user.email={user.name}@example.com"
        run("git", "clone", "--quiet", *identity, *flags, self._origin, self.path, env=self.env)

    def run(self, *arguments, env=None, **options):
        """Runs git here and returns the finished process."""
        if self._origin != self._url():
            self._origin = self._url()
            self.run("remote", "set-url", "origin", self._origin)
        return run("git", *arguments, cwd=self.path, env=self.env | (env or {}), **options)

    def git(self, *arguments, **options):
        """Runs git here and returns its output, stripped."""
        return self.run(*arguments, **options).stdout.strip()

    def id(self, revision="HEAD"):
        return self.git("rev-parse", "--verify", revision)

    def stage(self, files):
        """Writes and stages `files`, in order. See `objects.Entry` for the values."""
        for path, value in files.items():
            file, entry = self.path / path, as_entry(value)
            if file.is_symlink() or file.is_file():
                file.unlink()
            elif file.is_dir():
                shutil.rmtree(file)
            if value is None:
                continue
            file.parent.mkdir(parents=True, exist_ok=True)
            if entry.mode == "120000":
                file.symlink_to(entry.content)
            elif entry.mode == "160000":
                file.mkdir()
                self.run("update-index", "--add", "--replace", "--cacheinfo", entry.mode, entry.content, path)
            else:
                file.write_bytes(as_bytes(entry.content))
                file.chmod(int(entry.mode[-3:], 8))
        self.run("add", "--all")

    def commit(self, files, message=None, flags=()):
        """Returns the new commit's id."""
        self.stage(files)
        self.run("commit", "--quiet", "--allow-empty", "--allow-empty-message", "--cleanup=verbatim", "--file=-",
                 f"--date={next_date()}", *flags, stdin=unique("Change") + "\n" if message is None else message)
        return self.id()

    def amend(self, files, *flags):
        self.stage(files)
        self.run("commit", "--quiet", "--amend", "--allow-empty", "--no-edit", *flags)
        return self.id()

    def push(self, *arguments, env=None):
        done = self.run("push", "origin", *arguments, check=False, env=env)
        return Push(done.returncode == 0, done.stderr)

    def switch(self, branch):
        """From now on it works on that protected branch."""
        self.branch = branch
        self.fetch().run("switch", "--quiet", "--force-create", unique("work"), f"origin/{branch}")
        return self

    def propose(self, *options, topic=None, head="HEAD"):
        ref = "/".join(filter(None, ["refs/for", self.branch, topic]))
        return self.push(f"{head}:{ref}", *(f"--push-option={option}" for option in ("json", *options)))

    def change(self, files, *options, message=None, topic=None):
        """Commits `files` and proposes the result."""
        self.commit(files, message)
        return self.propose(*options, topic=topic)

    def land(self, files, *options, message=None):
        """A change that must land. Returns its trunk commit."""
        return self.change(files, *options, message=message).landed()

    def fetch(self):
        self.run("fetch", "--quiet", "origin", "+refs/heads/*:refs/remotes/origin/*", "+refs/notes/*:refs/notes/*")
        return self

    def catch_up(self):
        """Drops local work and moves to the present trunk."""
        self.fetch().run("reset", "--quiet", "--hard", f"origin/{self.branch}")
        return self
