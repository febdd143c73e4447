"""Dulwich, a git client that shares no code with git, over HTTP."""
import io

import pytest
from dulwich import porcelain
from dulwich.client import HTTPUnauthorized, get_transport_and_path


class DulwichClone:
    def __init__(self, repo, path):
        self.url = repo.url()
        self.credentials = {"username": "x", "password": repo.server.add_user().token}
        self.path = path
        self.local = porcelain.clone(self.url, str(path), errstream=io.BytesIO(), **self.credentials)

    def commit(self, name, content):
        (self.path / name).write_text(content)
        self.local.stage([name])
        return porcelain.commit(self.local, f"Write {name}\n", author=b"a <a@example.com>",
                                committer=b"a <a@example.com>")

    def push(self, ref):
        """Returns the reason for a refusal, or None."""
        client, path = get_transport_and_path(self.url, **self.credentials)
        result = client.send_pack(path, lambda refs: {ref: self.local.head()}, self.local.generate_pack_data)
        return result.ref_status[ref]

    def fetch_trunk(self):
        client, path = get_transport_and_path(self.url, **self.credentials)
        return self.local[client.fetch(path, self.local).refs[b"refs/heads/main"]]


@pytest.fixture
def clone(repo, tmp_path, monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
    return DulwichClone(repo, tmp_path / "dulwich")


@pytest.mark.parametrize("ref", [b"refs/for/main", b"refs/heads/proposals/topic"])
def test_clone_propose_twice_and_fetch(repo, clone, ref):
    assert (clone.path / "README").read_text() == "Read me\n"
    repo.propose({"theirs": "1\n"}).landed()
    for content in ("one\n", "two\n"):
        clone.commit("mine", content)
        assert clone.push(ref) is None
    assert repo.files() == {"README": "Read me\n", "theirs": "1\n", "mine": "two\n"}
    assert clone.fetch_trunk().id.decode() == repo.tip()


def test_a_refusal_reaches_the_caller(repo, clone):
    repo.propose({"README": "theirs\n"}).landed()
    clone.commit("README", "mine\n")
    assert clone.push(b"refs/for/main").startswith("conflict: ")


def test_a_wrong_token_is_unauthorized(clone):
    clone.credentials["password"] = "wrong"
    with pytest.raises(HTTPUnauthorized):
        clone.fetch_trunk()
