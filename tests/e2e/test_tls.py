"""HTTPS, and the warning for plain HTTP that others can reach."""
import http.client
import os
import ssl

import pytest

from harness import Repo, Server, run, unique
from harness.programs import PATIENCE_SECONDS

WARNING = "plain HTTP is listening beyond loopback"


def make_certificate(folder, key_type=("ec", "-pkeyopt", "ec_paramgen_curve:P-256")):
    certificate, key = folder / unique("certificate"), folder / unique("key")
    run("openssl", "req", "-x509", "-newkey", *key_type, "-noenc", "-days", "2", "-subj", "/CN=gitd", "-addext",
        "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key)
    return certificate, key


class TlsServer(Server):
    def __init__(self, home, certificate, key):
        super().__init__(home, "--tls-cert", certificate, "--tls-key", key)
        self.certificate = certificate

    def connect(self):
        return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS,
                                           context=ssl.create_default_context(cafile=self.certificate))


class CutOffServer(Server):
    """Listens on every address of a network of its own, which nothing can reach."""

    def command(self):
        return ["unshare", "--net", *("0.0.0.0:0" if word == "127.0.0.1:0" else word for word in super().command())]


@pytest.fixture(scope="module")
def tls_server(tmp_path_factory):
    home = tmp_path_factory.mktemp("tls")
    with TlsServer(home, *make_certificate(home)) as server:
        yield server


@pytest.fixture
def tls_repo(tls_server, tmp_path):
    return Repo(tls_server, tmp_path, {"README": "Read me\n"})


def trusting(server):
    return {"GIT_SSL_CAINFO": str(server.certificate)}


@pytest.mark.parametrize("protocol", [0, 2])
def test_git_clones_and_proposes_over_https(tls_server, tls_repo, protocol):
    assert tls_server.url.startswith("https://")
    content, flag = os.urandom(3 << 20), f"--config=protocol.version={protocol}"
    landed = tls_repo.clone(flag, env=trusting(tls_server)).land({"large": content})
    second = tls_repo.clone(flag, env=trusting(tls_server))
    assert second.id() == landed and (second.path / "large").read_bytes() == content


def test_clients_that_fail_the_handshake_do_no_harm(tls_server, tls_repo):
    url = tls_repo.url(tls_server.owner)
    assert "certificate" in run("git", "ls-remote", url, check=False).stderr
    assert run("git", "ls-remote", url.replace("https:", "http:"), check=False).returncode != 0
    assert tls_repo.root in run("git", "ls-remote", url, env=trusting(tls_server)).stdout


@pytest.mark.parametrize("version, works", [("-tls1_1", False), ("-tls1_2", True), ("-tls1_3", True)])
def test_the_versions_of_tls(tls_server, version, works):
    done = run("openssl", "s_client", version, "-cipher", "DEFAULT@SECLEVEL=0", "-connect",
               f"127.0.0.1:{tls_server.port}", check=False)
    assert ("subject=CN" in done.stdout) == works, done.stderr


def test_unusable_files_are_named(tmp_path):
    certificate, key = make_certificate(tmp_path)
    locked = tmp_path / "locked"
    run("openssl", "pkey", "-in", key, "-aes256", "-passout", "pass:secret", "-out", locked)
    for flags, named in [
        (["--tls-cert", certificate], "--tls-key"),
        (["--tls-key", key], "--tls-cert"),
        (["--tls-cert", tmp_path / "absent", "--tls-key", key], "--tls-cert"),
        (["--tls-cert", key, "--tls-key", key], "--tls-cert"),
        (["--tls-cert", certificate, "--tls-key", make_certificate(tmp_path)[1]], "--tls-key"),
        (["--tls-cert", certificate, "--tls-key", make_certificate(tmp_path, ["rsa:2048"])[1]], "--tls-key"),
        (["--tls-cert", certificate, "--tls-key", locked], "passphrase"),
    ]:
        done = run(*Server(tmp_path, *flags).command(), check=False)
        assert done.returncode != 0 and named in done.stderr, flags


def test_plain_http_on_loopback_gets_no_warning(server):
    assert WARNING not in server.log


@pytest.mark.parametrize("tls", [False, True])
def test_only_plain_http_beyond_loopback_gets_a_warning(tmp_path, tls):
    if run("unshare", "--net", "true", check=False).returncode != 0:
        pytest.skip("this user may not make a network namespace")
    certificate, key = make_certificate(tmp_path)
    with CutOffServer(tmp_path, *(["--tls-cert", certificate, "--tls-key", key] if tls else [])) as server:
        assert (WARNING in server.log) != tls
