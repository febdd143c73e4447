"""Signing in to NATS with a password, a token, a .creds file or a client certificate."""
import base64
import binascii
import json
import os

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from harness import run, unique
from test_client import base64url
from test_operator_commands import gitd
from test_tls import make_certificate

DEBUG = "--log-level", "debug"
UNLIMITED = {"subs": -1, "data": -1, "payload": -1}


def assert_two_nodes_work(cluster, *secrets, **options):
    """The secrets must also be in no log and no status."""
    cluster.tokens.update(secrets)
    first, second = (cluster.add(*DEBUG, **options) for _ in range(2))
    repo = cluster.repo(second, {"large": os.urandom(2 << 20)})
    assert [repo.propose().landed()] == cluster.audit(repo)
    shown = gitd(first, "cluster", "status").stdout + json.dumps(second.api("GET", "/cluster"))
    assert not [secret for secret in secrets if secret in shown]


def refusal(cluster, url, *flags):
    cluster.flags = ["--nats", url, *flags]
    return cluster.node(*DEBUG).refusal()


@pytest.mark.parametrize("required, given", [("user: git, password: hunter2", "git:hunter2"),
                                             ("token: hunter2", "hunter2")], ids=["password", "token"])
def test_a_password_or_token_is_checked_and_never_shown(start_cluster, required, given):
    cluster = start_cluster(0, nats_config=f"authorization {{ {required} }}")
    [nats] = cluster.nats
    for wrong in f"{given}-wrong@", "":
        said = refusal(cluster, f"nats://{wrong}{nats.address}")
        assert "authoriz" in said.lower() and "hunter2" not in said
    for malformed in f"http://{given}@{nats.address}", f"nats://{given}@{nats.address}0000":
        assert "hunter2" not in refusal(cluster, malformed)

    cluster.flags = []
    assert_two_nodes_work(cluster, "hunter2", config=f"nats = 'nats://{given}@{nats.address}'\n")
    nats.kill()
    nats.start()
    assert cluster.nodes[1].items("/repos"), "it signs in again"


class Nkey:
    """A key pair in NATS's encoding. `kind` is the first letter of its public half."""

    def __init__(self, kind):
        seed, prefix = os.urandom(32), ord(kind) - ord("A") << 3
        self._key = Ed25519PrivateKey.from_private_bytes(seed)
        self.public = self._encode(bytes([prefix]) + self._key.public_key().public_bytes(Encoding.Raw,
                                                                                         PublicFormat.Raw))
        self.seed = self._encode(bytes([ord("S") - ord("A") << 3 | prefix >> 5, (prefix & 31) << 3]) + seed)

    @staticmethod
    def _encode(raw):
        return base64.b32encode(raw + binascii.crc_hqx(raw, 0).to_bytes(2, "little")).decode().rstrip("=")

    def vouch_for(self, subject, **claims):
        """A JWT."""
        parts = [{"typ": "JWT", "alg": "ed25519-nkey"},
                 {"iat": 1_700_000_000, "iss": self.public, "sub": subject.public, "nats": {"version": 2, **claims}}]
        signed = ".".join(base64url(json.dumps(part).encode()) for part in parts)
        return f"{signed}.{base64url(self._key.sign(signed.encode()))}"


def write_credentials(folder, jwt, seed):
    file = folder / unique("creds")
    file.write_text("".join(f"-----BEGIN {label}-----\n{text}\n------END {label}------\n\n"
                            for label, text in [("NATS USER JWT", jwt), ("USER NKEY SEED", seed)]))
    return file


def test_a_credentials_file_is_checked_and_its_seed_never_shown(start_cluster, tmp_path):
    operator, system, account, user = map(Nkey, "OAAU")
    limits = UNLIMITED | {"conn": -1, "mem_storage": -1, "disk_storage": -1, "streams": -1, "consumer": -1}
    accounts = {system.public: operator.vouch_for(system, type="account"),
                account.public: operator.vouch_for(account, type="account", limits=limits)}
    cluster = start_cluster(0, nats_config=f"operator: {operator.vouch_for(operator, type='operator')}\n"
                                           f"system_account: {system.public}\nresolver: MEMORY\n"
                                           f"resolver_preload: {json.dumps(accounts)}")
    url, jwt = f"nats://{cluster.nats[0].address}", account.vouch_for(user, type="user", **UNLIMITED)
    assert "authoriz" in refusal(cluster, url).lower()
    for seed, cause in (Nkey("U").seed, "authoriz"), (user.seed[:-4], "creds"):
        said = refusal(cluster, url, "--nats-credentials", write_credentials(tmp_path, jwt, seed))
        assert cause in said.lower() and seed not in said

    cluster.flags = ["--nats", url, "--nats-credentials", write_credentials(tmp_path, jwt, user.seed)]
    assert_two_nodes_work(cluster, user.seed)


def issue(authority, name="IP:127.0.0.1"):
    """A certificate and its key, signed by `authority`, which is another such pair."""
    certificate, key = (authority[0].with_name(unique(kind)) for kind in ("certificate", "key"))
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-days", "2",
        "-subj", f"/CN={unique('holder')}", "-addext", f"subjectAltName={name}", "-addext", "basicConstraints=CA:false",
        "-CA", authority[0], "-CAkey", authority[1], "-out", certificate, "-keyout", key)
    return certificate, key


def tls_config(certificate, key, more=""):
    return f'tls {{ cert_file: "{certificate}", key_file: "{key}", timeout: 60\n{more} }}'


def identity(certificate, key):
    return ["--nats-cert", certificate, "--nats-key", key]


def test_tls_with_an_authority_and_client_certificates(start_cluster, tmp_path):
    authority, stranger = make_certificate(tmp_path), make_certificate(tmp_path)
    cluster = start_cluster(0, nats_config=tls_config(*issue(authority), f'ca_file: "{authority[0]}", verify: true'))
    url, trust, own = f"tls://{cluster.nats[0].address}", ["--nats-ca", authority[0]], issue(authority)
    for flags in [identity(*own), ["--nats-ca", stranger[0], *identity(*own)], trust,
                  [*trust, *identity(*issue(stranger))]]:
        assert "certificate" in refusal(cluster, url, *flags), flags
    assert "key" in refusal(cluster, url, *trust, *identity(own[0], stranger[1]))

    cluster.flags = ["--nats", url, *trust, *identity(*own)]
    assert_two_nodes_work(cluster)


def test_a_certificate_for_another_host_is_refused(start_cluster, tmp_path):
    authority = make_certificate(tmp_path)
    cluster = start_cluster(0, nats_config=tls_config(*issue(authority, "DNS:other.invalid")))
    assert "certificate" in refusal(cluster, f"tls://{cluster.nats[0].address}", "--nats-ca", authority[0])


def test_a_tls_address_never_falls_back_on_plain_text(start_cluster):
    cluster = start_cluster(0)
    assert "TLS" in refusal(cluster, f"tls://{cluster.nats[0].address}")
