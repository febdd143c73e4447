"""Does ordinary work on a server that may die at any moment, and later holds it to every answer that it gave."""
import collections
import contextlib
import hashlib
import http.client
import re
from dataclasses import dataclass, field

from harness import NO_ID, POLICY, Repo, objects, run, unique

# What a repository holds while its server is stopped. Anything else is a stray.
EXPECTED_FILE = re.compile(r"HEAD|config|fasttrunk-(lock|staging)|objects/pack/pack-[0-9a-f]{40}\.(pack|idx|rev)"
                           r"|packed-refs|refs/.*(?<!\.lock)|lfs/.*/[0-9a-f]{64}")
BRANCHES = ["release/1", "release/2"]


@contextlib.contextmanager
def server_may_die():
    with contextlib.suppress(OSError, http.client.HTTPException):
        yield


@dataclass
class Proposed:
    path: str
    content: str
    objects: list
    branch: str
    # One for each push that was answered.
    pushes: list = field(default_factory=list)

    @property
    def head(self):
        return self.objects[0].id

    def told(self, status):
        return [push.outcome for push in self.pushes if push.outcome["status"] == status]


class Witness:
    """Each kind of work returns the server's answer, or None if there was none. Threads may share one."""

    def __init__(self, server, folder):
        self.server, self.folder = server, folder
        self.repo = Repo(server, folder, {"README": "Read me\n", POLICY: "[branches]\nprotect = ['release/*']\n"})
        self.agent = self.repo.wire(server.add_user("agent"))
        self.member = self.repo.wire(server.add_user("member"))
        self.keys = self._published_keys()
        assert self.member.push([(NO_ID, self.repo.root, f"refs/heads/{name}") for name in BRANCHES],
                                objects.pack([])).ok
        self.proposed, self.held, self.uploaded = [], [], {}
        # For each (repository, ref) and each user, the states that the answers so far leave open.
        self.refs, self.users = {}, {}

    def propose(self, *options, padding="", branch="main"):
        path = f"{unique('directory')}/file"
        proposed = Proposed(path, path + padding, self.repo.change({path: path + padding}), branch)
        self.proposed.append(proposed)
        return self.push_again(proposed, *options)

    def propose_to_branch(self):
        return self.propose(branch=BRANCHES[len(self.proposed) % len(BRANCHES)])

    def upload(self):
        content = unique("large").encode()
        path = f"/{self.repo.name}.git/info/lfs/objects/{hashlib.sha256(content).hexdigest()}?size={len(content)}"
        with server_may_die():
            if self.server.request("PUT", path, content, self.agent.user).status == 200:
                self.uploaded[path] = content
                return path

    def propose_large_file(self):
        """It is packed ahead, and so is in no record."""
        return self.propose(padding=" " * (2 << 20))

    def push_again(self, proposed, *options):
        with server_may_die():
            proposed.pushes.append(self.agent.propose(proposed.objects, *options, ref=f"refs/for/{proposed.branch}"))
            return proposed.pushes[-1]

    def queue(self):
        return self.propose("wait=no")

    def hold(self):
        with server_may_die():
            push = self.agent.propose(change := self.repo.change({POLICY: f"# {unique('comment')}\n"}))
            if push.outcome["status"] == "held":
                self.held.append((push.proposal, change[0].id))
            return push

    def push_ref(self, wire, name, old, new, pack=b""):
        self.refs[wire.repo, name] = {old, new}
        with server_may_die():
            push = wire.push([(old, new, name)], pack)
            if push.ok:
                self.refs[wire.repo, name] = {new}
            return push

    def branch(self, name=None):
        change = self.repo.change()
        name = name or f"refs/heads/{unique('team')}/work"
        return self.push_ref(self.member, name, NO_ID, change[0].id, objects.pack(change))

    def delete_ref(self, name):
        [tip] = self.refs[self.repo, name]
        return self.push_ref(self.member, name, tip, NO_ID)

    def delete_branch(self):
        """Deletes a new branch that has reached the bare repository."""
        name = f"refs/heads/{unique('brief')}"
        push = self.branch(name)
        return self.delete_ref(name) if push and push.ok and self.flush() else None

    def import_history(self, content="Imported\n"):
        with server_may_die():
            wire = Repo(self.server, self.folder).wire(self.server.owner)
            history = objects.revision({"file": content})
            return self.push_ref(wire, "refs/heads/main", NO_ID, history[0].id, objects.pack(history))

    def add_user(self):
        """Makes a user, and a second token for it that is then revoked."""
        with server_may_die():
            user = self.server.add_user()
            self.users[user] = {200}
            narrower = self.server.narrow(user)
            self.users[narrower] = {200, 401}
            self.server.api("DELETE", f"/tokens/{narrower.token_id}")
            self.users[narrower] = {401}
            return user

    def flush(self):
        """A fetch that git must serve brings the bare repository up to date."""
        with server_may_die():
            return self.agent.can_fetch(self.repo.root)

    def maintain(self):
        """Has git repack the repository, and RocksDB turn its logs into tables."""
        with server_may_die():
            return self.repo.call("POST", "/maintain", {})

    def kinds_of_work(self):
        return [self.propose, self.propose_large_file, self.queue, self.hold, self.branch, self.delete_branch,
                self.import_history, self.add_user, self.propose_to_branch, self.upload]

    def check_answers(self):
        """Asserts that the running server stands by all that it said."""
        assert self._published_keys() == self.keys, "the signing key was lost"
        self._check_landings()
        for proposal, head in self.held:
            assert self.repo.call("GET", f"/proposals/{proposal}").json.get("status") == "held", "a hold was lost"
            assert self.agent.can_fetch(head), "a held proposal's objects were lost"
        served = {repo: repo.refs() for repo, _ in self.refs}
        for (repo, name), allowed in self.refs.items():
            now = served[repo].get(name, NO_ID)
            assert now in allowed, f"a push to {name} was lost"
            # What has been seen once must not change at the next crash.
            allowed &= {now}
        for path, content in self.uploaded.items():
            assert self.server.request("GET", path, user=self.agent.user).body == content, "an LFS object was lost"
        for user, allowed in self.users.items():
            assert self.repo.call("GET", "/status", user=user).status in allowed, "a token or its revocation was lost"

    def check(self):
        """Also repeats the pushes that did not land, adds one, and inspects the disk. Leaves the server stopped."""
        self.check_answers()
        for proposed in self.proposed:
            before = proposed.told("landed")
            proposed.pushes = [self.agent.propose(proposed.objects, ref=f"refs/for/{proposed.branch}")]
            assert proposed.pushes[0].landed()
            assert all(outcome["commits"] == proposed.pushes[0].outcome["commits"] for outcome in before)
        self.propose().landed()
        self._check_landings()
        assert len(self.repo.audit()) == [item.branch for item in self.proposed].count("main")
        for branch in ("main", *BRANCHES):
            landed = {item.path: item.content for item in self.proposed if item.branch == branch}
            assert self.repo.files(self.repo.refs()[f"refs/heads/{branch}"]) == self.repo.initial_files | landed
        served = {repo: repo.refs() for repo in {self.repo, *(repo for repo, _ in self.refs)}}
        self.server.stop()
        for repo, refs in served.items():
            self._check_bare(repo, refs)

    def _published_keys(self):
        return self.server.request("GET", "/.well-known/firetrident-keys.json").json

    def _check_landings(self):
        for proposed in self.proposed:
            for push in proposed.pushes:
                if push.ok and push.outcome["status"] == "queued":
                    assert self.repo.call("GET", f"/proposals/{push.proposal}").status == 200, "a proposal was lost"
                    assert self.repo.verdict(push.proposal)["status"] == "landed"
        history = self.repo.history()
        notes, copies = history.note_blobs(), collections.defaultdict(list)
        for commit in (commit for branch in ("main", *BRANCHES) for commit in history.first_parents(branch)[1:]):
            assert commit.id in notes, "a note was lost"
            copies[commit.trailers("FT-Original")[0]].append(commit.id)
        for proposed in self.proposed:
            landings = copies[proposed.head]
            assert len(landings) <= 1, "a push landed twice"
            assert landings or not any(push.ok for push in proposed.pushes), "an acknowledged landing was lost"
            assert all([outcome["commits"][0]["to"]] == landings for outcome in proposed.told("landed"))
            if proposed.pushes and proposed.pushes[-1].outcome["status"] == "returned":
                assert not landings, "a push was told that it was returned, and then landed"

    @staticmethod
    def _check_bare(repo, served):
        complaints = run("git", "fsck", "--strict", "--no-dangling", "--no-progress", cwd=repo.bare)
        assert not [line for line in (complaints.stdout + complaints.stderr).splitlines() if "notice:" not in line]
        listed = run("git", "for-each-ref", "--format=%(refname) %(objectname)", cwd=repo.bare).stdout
        assert dict(map(str.split, listed.splitlines())) == {
            name: id for name, id in served.items() if name != "HEAD" and not name.startswith("refs/held/")}
        files = [str(path.relative_to(repo.bare)) for path in repo.bare.rglob("*") if not path.is_dir()]
        assert not [name for name in files if not EXPECTED_FILE.fullmatch(name)]
        packs = [{path.stem for path in repo.bare.glob(f"objects/pack/*.{kind}")} for kind in ("pack", "idx")]
        assert packs[0] == packs[1], "a pack or an index is on its own"
