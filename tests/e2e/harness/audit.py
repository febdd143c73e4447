"""Reads a fetched repository and checks its lineage, sharing no code with the server."""
import base64
import hashlib
import json
import re
from dataclasses import dataclass
from datetime import datetime

import pygit2
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from .objects import Entry, tree_entries
from .programs import as_bytes, as_text, run

NOTES_REF = "refs/notes/firetrident"
SEAL = re.compile(r"\nFT-Note-Signature: ed25519 (?P<key>[0-9a-f]{16}) (?P<signature>[A-Za-z0-9_-]{86})"
                  r"\nFT-Note: sha256:(?P<digest>[0-9a-f]{64})\n\Z")
# `git verify-commit` starts several processes for each commit.
COMMITS_VERIFIED_BY_GIT = 2


def from_base64url(text):
    assert "=" not in text
    return base64.urlsafe_b64decode(text + "==")


def path_bytes(item):
    return base64.b64decode(item["pathBase64"]) if "pathBase64" in item else item["path"].encode()


@dataclass(frozen=True)
class Commit:
    id: str
    tree: str
    parents: list
    author: str
    committer: str
    message: str

    def trailers(self, name):
        return re.findall(rf"^{name}\s*: *(.*)$", self.message, re.MULTILINE | re.IGNORECASE)


class History:
    def __init__(self, path, trunk):
        self.path = path
        self._git = pygit2.Repository(str(path))
        self.refs = {name: str(self._git.references[name].target) for name in self._git.references}
        self.tip = self.refs.get(f"refs/heads/{trunk}")

    def read(self, object_id):
        return self._git.read(object_id)[1]

    def commit(self, commit_id):
        head, _, message = as_text(self.read(commit_id)).partition("\n\n")
        [tree], parents, [author], [committer] = (re.findall(rf"^{name} (.*)$", head, re.MULTILINE)
                                                  for name in ("tree", "parent", "author", "committer"))
        return Commit(commit_id, tree, parents, author, committer, message)

    def first_parents(self, branch=None):
        """The commits of trunk, or of `branch`, oldest first."""
        commits, at = [], self.refs[f"refs/heads/{branch}"] if branch else self.tip
        while at:
            commits.append(self.commit(at))
            at = next(iter(commits[-1].parents), None)
        return commits[::-1]

    def _entries(self, tree_id):
        return {name: (mode, id) for mode, name, id in tree_entries(self.read(tree_id))} if tree_id else {}

    def changes(self, old_tree, new_tree, prefix=b""):
        """Maps each path that differs to its new (mode, id), or to None if it is gone."""
        old, new, changed = self._entries(old_tree), self._entries(new_tree), {}
        for name in {name for name, _ in old.items() ^ new.items()}:
            sides = old.get(name), new.get(name)
            folders = [side[1] if side and side[0].lstrip("0") == "40000" else None for side in sides]
            leaves = [None if folder else side for side, folder in zip(sides, folders)]
            changed |= self.changes(*folders, prefix + name + b"/")
            if leaves[0] != leaves[1]:
                changed[prefix + name] = leaves[1]
        return changed

    def files(self, commit_id=None):
        files = {}
        for path, (mode, id) in self.changes(None, self.commit(commit_id or self.tip).tree).items():
            content = id if mode == "160000" else as_text(self.read(id))
            files[as_text(path)] = content if mode == "100644" else Entry(mode, content)
        return files

    def note_blobs(self):
        if NOTES_REF not in self.refs:
            return {}
        listed = self.changes(None, self.commit(self.refs[NOTES_REF]).tree)
        blobs = {path.replace(b"/", b"").decode(): id for path, (_, id) in listed.items()}
        assert len(blobs) == len(listed), "a note is stored at two depths"
        return blobs

    def note(self, commit_id):
        return self.read(self.note_blobs()[commit_id])

    def audit(self, name, keys, allowed_signers):
        run("git", "fsck", "--strict", "--no-dangling", cwd=self.path)
        assert not [ref for ref in self.refs if ref.startswith(("refs/for/", "refs/heads/proposals/"))]
        notes = self.note_blobs()
        landings = [commit for commit in self.first_parents() if SEAL.search(commit.message)]
        branches = {json.loads(self.read(blob)).get("branch") for blob in notes.values()} - {None}
        everywhere = {commit.id: commit for branch in (None, *branches) for commit in self.first_parents(branch)
                      if SEAL.search(commit.message)}
        assert set(notes) == set(everywhere), "every landing, and nothing else, has a note"
        for landing in everywhere.values():
            self._audit_seal(landing, self.read(notes[landing.id]), keys)
            self._audit_note(landing, self.read(notes[landing.id]), name)
        numbers = [int(landing.trailers("FT-Landing")[0]) for landing in landings]
        assert numbers == sorted(set(numbers))
        if landings:
            (self.path / "allowed_signers").write_bytes(allowed_signers)
            run("git", "-c", "gpg.ssh.allowedSignersFile=allowed_signers", "verify-commit",
                *(landing.id for landing in landings[-COMMITS_VERIFIED_BY_GIT:]), cwd=self.path)
        return [landing.id for landing in landings]

    def _audit_seal(self, landing, note_bytes, keys):
        seal = SEAL.search(landing.message)
        assert seal["digest"] == hashlib.sha256(note_bytes).hexdigest()
        [key] = [key for key in keys if key["id"] == seal["key"]]
        public_key = from_base64url(key["publicKey"])
        assert hashlib.sha256(public_key).hexdigest().startswith(key["id"])
        [parent] = landing.parents
        signed = "\n".join(["firetrident-note-signature v1", seal["digest"], landing.tree, parent, ""])
        Ed25519PublicKey.from_public_bytes(public_key).verify(from_base64url(seal["signature"]), signed.encode())
        committed = int(landing.committer.split()[-2])
        assert key["since"] is None or datetime.fromisoformat(key["since"]).timestamp() <= committed
        assert key["until"] is None or datetime.fromisoformat(key["until"]).timestamp() >= committed

    def _audit_note(self, landing, note_bytes, name):
        note = json.loads(note_bytes)
        assert note_bytes == as_bytes(json.dumps(note, ensure_ascii=False, indent=2, sort_keys=True)) + b"\n"
        assert (note["schema"], note["colonyId"]) == ("firetrident.lineage/v1", name)
        assert not note.keys() & {"certification", "system", "revert"}
        [proposal] = note["proposals"]
        stated = {"FT-Landing": note["landingId"], "FT-Proposal": proposal["id"], "FT-Agent": proposal["agentId"],
                  "FT-Original": proposal["original"]}
        for trailer, value in stated.items():
            assert landing.trailers(trailer) == [value]
        written = {path_bytes(write): (write["mode"], write["blob"]) if write["blob"] else write.get("mode")
                   for write in proposal["writeSet"]}
        assert len(written) == len(proposal["writeSet"]) > 0
        assert written == self.changes(self.commit(landing.parents[0]).tree, landing.tree)
