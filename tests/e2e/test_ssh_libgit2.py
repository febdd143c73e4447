"""Git over SSH, with libgit2 and libssh2 as the client."""
import os

import pygit2
import pytest

from harness import unique
from test_ssh import Key


class Callbacks(pygit2.RemoteCallbacks):
    """Signs in with `key`, and keeps what the server says of each pushed ref: None, or why it was refused."""

    def __init__(self, key):
        super().__init__()
        self.key, self.offered, self.statuses = key, False, {}

    def credentials(self, url, username, allowed):
        # libgit2 asks again for as long as it is given a key.
        if self.offered:
            raise PermissionError("the key was refused")
        self.offered = True
        return pygit2.Keypair(username, str(self.key.public), str(self.key.file), "")

    def certificate_check(self, certificate, valid, host):
        return True

    def push_update_reference(self, ref, message):
        self.statuses[ref] = message


def clone(repo, key):
    return pygit2.clone_repository(f"{repo.server.endpoints['ssh']}/{repo.name}.git",
                                   str(repo.folder / unique("libgit2")), callbacks=Callbacks(key))


def commit(local, path, content, message="A change\n"):
    parent = local.head.peel()
    tree = local.TreeBuilder(parent.tree)
    tree.insert(path, local.create_blob(content), pygit2.GIT_FILEMODE_BLOB)
    author = pygit2.Signature("agent-1", "agent-1@example.com")
    return str(local.create_commit("HEAD", author, author, message, tree.write(), [parent.id]))


def push(local, key, ref):
    callbacks = Callbacks(key)
    local.remotes["origin"].push([f"refs/heads/main:{ref}"], callbacks)
    return callbacks.statuses[ref]


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_libgit2_clones_proposes_and_fetches(server, repo, kind):
    key = Key(server, kind=kind)
    local = clone(repo, key)
    assert str(local.head.target) == repo.root
    repo.propose().landed()
    pushed = commit(local, "new", b"text\n")
    assert push(local, key, "refs/for/main") is None
    lineage = repo.lineage(repo.tip())
    assert (lineage["original"], lineage["agentId"]) == (pushed, key.user.name)
    local.remotes["origin"].fetch(callbacks=Callbacks(key))
    assert str(local.references["refs/remotes/origin/main"].target) == repo.tip()


def test_libgit2_moves_a_large_file_each_way(server, repo):
    key, content = Key(server), os.urandom(6 << 20)
    local = clone(repo, key)
    commit(local, "large", content)
    assert push(local, key, "refs/heads/proposals/large") is None
    assert clone(repo, key).head.peel().tree["large"].data == content


def test_libgit2_is_told_why_a_push_failed(server, repo):
    key = Key(server)
    local = clone(repo, key)
    commit(local, "new", b"text\n", "A change\n\nFT-Read: README\n")
    assert push(local, key, "refs/heads/main").startswith("trunk-protected: ")
    repo.propose({"README": "Moved\n"}).landed()
    assert push(local, key, "refs/for/main").startswith("stale-read: ")


def test_libgit2_with_an_unknown_key_is_refused(server, repo):
    with pytest.raises(PermissionError):
        clone(repo, Key(server, role=None))
