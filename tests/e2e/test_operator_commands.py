"""gitd user, token, repo and key, beside a running server and without one."""
import fcntl
import json
import os
import pty
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import BIN, ENVIRONMENT, User, run, wait_for


def gitd(server, *words, **options):
    return run(BIN / "gitd", *words, "--data", server.data, **options)


def answer(server, *words):
    return json.loads(gitd(server, *words, "--json").stdout)


def refusal(server, *words, **options):
    done = gitd(server, *words, check=False, **options)
    message, hint = done.stderr.splitlines()
    assert done.returncode == 2 and message.startswith("gitd: ") and hint.startswith("hint: "), done.stderr
    return done.stderr


@pytest.fixture(params=["served", "stopped"])
def either(request, start_server):
    server = start_server()
    if request.param == "stopped":
        server.stop()
    return server


def served(server):
    return server if server.running else server.start()


def test_a_user_is_added_changed_and_removed(either):
    token = gitd(either, "user", "add", "agent-1", "--repos", "web,docs", "--repos", "site").stdout.strip()
    gone = gitd(either, "user", "add", "agent-2").stdout.strip()
    assert answer(either, "user", "show", "agent-1")["repos"] == ["web", "docs", "site"]
    assert answer(either, "user", "set", "agent-1", "--role", "member")["repos"] == ["web", "docs", "site"]
    gitd(either, "user", "set", "agent-1", "--all-repos")
    gitd(either, "user", "remove", "agent-2")
    rows = [line.split()[:3] for line in gitd(either, "user", "list").stdout.splitlines()]
    assert rows == [["NAME", "ROLE", "REPOS"], ["agent-1", "member", "(all)"], ["owner", "owner", "(all)"]]
    assert served(either).api("GET", "/me", user=User("agent-1", token))["role"] == "member"
    either.call("GET", "/me", user=User("agent-2", gone)).error(401)


def test_ssh_keys_come_from_files_and_lines(either, tmp_path):
    for name in "abc":
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", name, "-f", tmp_path / name)
    a, b, c = ((tmp_path / f"{name}.pub").read_text().strip() for name in "abc")
    (tmp_path / "authorized_keys").write_text(f"\ufeff# two keys\r\n{a}\r\n\r\n{b}\r\n")
    gitd(either, "user", "add", "reviewer", "--ssh-key", tmp_path / "authorized_keys")
    gitd(either, "user", "add-key", "reviewer", c)
    fingerprint = run("ssh-keygen", "-l", "-f", tmp_path / "a.pub").stdout.split()[1]
    assert fingerprint in gitd(either, "user", "show", "reviewer").stdout
    assert "no such key" in refusal(either, "user", "remove-key", "owner", fingerprint)
    gitd(either, "user", "remove-key", "reviewer", fingerprint)
    assert sorted(key["label"] for key in answer(either, "user", "show", "reviewer")["sshKeys"]) == ["b", "c"]
    assert "private key" in refusal(either, "user", "add-key", "reviewer", tmp_path / "a")


def test_tokens_are_made_listed_and_revoked(either):
    leaked = answer(either, "user", "add", "agent-1")["token"]
    made = answer(either, "token", "add", "agent-1", "--role=viewer", "--repos=web", "--seconds=3600", "--label=ci")
    listed = gitd(either, "token", "list", "agent-1").stdout
    assert made["id"] in listed and made["token"] not in listed and len(listed.splitlines()) == 3
    assert leaked not in gitd(either, "token", "revoke", leaked).stdout
    me = served(either).api("GET", "/me", user=User("agent-1", made["token"]))
    assert (me["role"], me["repos"], me["expires"]) == ("viewer", ["web"], made["expires"]) and me["expires"]
    either.call("GET", "/me", user=User("agent-1", leaked)).error(401)
    assert answer(either, "token", "revoke", made["id"]) == {"revoked": [made["id"]]}


def test_the_commands_go_on_after_the_owners_token_is_revoked(either):
    gitd(either, "token", "revoke", either.owner.token)
    assert [token["user"] for token in answer(either, "token", "list")["items"]] == ["owner"]
    assert (either.data / "owner.token").read_text().strip() != either.owner.token


def test_a_list_has_all_its_pages(start_server):
    server = start_server()
    for _ in range(1001):
        server.narrow(server.owner)
    assert len({token["id"] for token in answer(server, "token", "list")["items"]}) == 1002


def test_repositories_are_created_and_deleted_only_when_confirmed(either):
    gitd(either, "repo", "create", "web", "--trunk", "master", "--public")
    [listed] = answer(either, "repo", "list")["items"]
    assert (listed["name"], listed["trunk"], listed["public"]) == ("web", "master", True)
    assert answer(either, "repo", "status", "web")["trunk"] is None
    assert answer(either, "repo", "maintain", "web") == {"packs": 0}
    assert "--yes" in refusal(either, "repo", "delete", "web", stdin="web\n")
    assert (either.data / "repos/web.git").exists()
    gitd(either, "repo", "delete", "web", "--yes")
    assert not (either.data / "repos/web.git").exists() and served(either).items("/repos") == []


@pytest.mark.parametrize("typed, deleted", [(b"y\n", False), (b"web\n", True)])
def test_a_terminal_is_asked_for_the_name(start_server, typed, deleted):
    server = start_server()
    gitd(server, "repo", "create", "web")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    done = subprocess.run([BIN / "gitd", "repo", "delete", "web", "--data", server.data], stdin=terminal,
                          env=ENVIRONMENT, capture_output=True, timeout=60)
    os.close(keyboard), os.close(terminal)
    assert (done.returncode == 0, server.items("/repos") == []) == (deleted, deleted)


def test_status_prints_the_command_that_accepts_a_moved_trunk(either, make_repo):
    was_running = either.running
    repo = make_repo({"README": "1\n"}, server=served(either))
    either.stop()
    outside = run("git", "-c", "user.name=owner", "-c", "user.email=owner@example.com", "commit-tree", "-m", "Outside",
                  "-p", "main", "main^{tree}", cwd=repo.bare).stdout.strip()
    run("git", "update-ref", "refs/heads/main", outside, cwd=repo.bare)
    if was_running:
        either.start()
    advice = gitd(either, "repo", "status", repo.name).stdout.split("run: gitd ")[1].split()
    status = answer(either, *advice)
    assert (status["trunk"], status["halted"]) == (outside, None)
    served(either)
    repo.propose().landed()


def test_landings_from_before_and_after_a_rotation_verify(either, make_repo, tmp_path):
    was_running = either.running
    repo = make_repo({"README": "1\n"}, server=served(either))
    before = repo.propose().landed()
    if not was_running:
        either.stop()
    new = answer(either, "key", "rotate")["id"]
    served(either)
    after = repo.propose().landed()
    retired, current = answer(either, "key", "list")["items"]
    assert current["id"] == new and retired["until"] and not current["until"]
    clone = repo.clone().fetch()
    assert retired["id"] in clone.git("log", "-1", before) and new in clone.git("log", "-1", after)
    clone.run("ft", "verify", "--all", "--keys", f"{either.url}/.well-known/firetrident-keys.json")
    (tmp_path / "signers").write_bytes(either.request("GET", "/.well-known/firetrident-allowed-signers").body)
    clone.run("-c", f"gpg.ssh.allowedSignersFile={tmp_path / 'signers'}", "verify-commit", before, after)
    assert answer(either, "check")["landings"] == 2


@pytest.mark.parametrize("words, cause", [
    (["user", "add"], "NAME"), (["user", "add", "owner"], "already"), (["user", "add", "a b"], "valid name"),
    (["user", "add", "a", "--role", "boss"], "roles are"), (["user", "add", "a", "--repos", ""], "--repos"),
    (["user", "add", "a", "--ssh-key", "absent.pub"], "public key"), (["user", "show", "../me"], "no such user"),
    (["user", "show", ""], "empty"), (["user", "set", "owner"], "nothing to set"),
    (["user", "remove", "owner"], "owner"),
    (["token", "add", "owner", "--seconds", "1h"], "whole number"), (["token", "list", "nobody"], "no such user"),
    (["token", "revoke", "0123"], "no token"), (["repo", "status", "absent"], "no such repository"),
    (["repo", "list", "--public"], "--public"), (["key", "burn"], "burn"),
], ids=str)
def test_bad_input_is_explained(server, words, cause):
    assert cause in refusal(server, *words)


def test_an_error_is_also_json_and_never_quotes_a_token(server):
    done = gitd(server, "user", "list", server.owner.token, "--json", check=False)
    assert json.loads(done.stdout)["error"]["code"] == "bad-request"
    assert server.owner.token not in done.stdout + done.stderr


def test_a_mistyped_data_directory_is_not_created(tmp_path):
    done = run(BIN / "gitd", "user", "add", "agent-1", "--data", tmp_path / "typo", check=False)
    assert done.returncode == 2 and "--data" in done.stderr and not (tmp_path / "typo").exists()


def test_commands_without_a_server_take_turns(start_server):
    server = start_server()
    server.stop()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: gitd(server, "user", "add", f"agent-{number}"), range(4)))
    assert len(answer(server, "user", "list")["items"]) == 5


@pytest.mark.parametrize("directory_is_busy", [False, True])
def test_the_token_does_not_go_to_whoever_has_a_killed_servers_port(start_server, directory_is_busy):
    server = start_server()
    server.kill()
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        (server.data / "endpoints.json").write_text(json.dumps({"http": "http://%s:%d" % stranger.getsockname()}))
        # This is the lock of a backup, or of a server that has only just begun to start.
        lock = os.open(server.data, os.O_RDONLY)
        if directory_is_busy:
            fcntl.flock(lock, fcntl.LOCK_EX)
        with subprocess.Popen([BIN / "gitd", "user", "list", "--data", server.data], env=ENVIRONMENT, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as command:
            waiting = command.stderr.readline()
            os.close(lock)
            assert "owner" in command.stdout.read() and ("waiting" in waiting) == directory_is_busy
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()


def test_https_and_a_wildcard_address_are_reached_without_a_proxy(start_server, tmp_path):
    run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=git.example.com", "-keyout", "key.pem",
        "-out", "cert.pem", cwd=tmp_path)
    server = start_server("--tls-cert", tmp_path / "cert.pem", "--tls-key", tmp_path / "key.pem")
    # As a server on every interface writes it. The test's own stays on loopback.
    (server.data / "endpoints.json").write_text(json.dumps({"http": f"https://0.0.0.0:{server.port}"}))
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        proxies = dict.fromkeys(["https_proxy", "ALL_PROXY"], "http://%s:%d" % proxy.getsockname())
        gitd(server, "repo", "create", "web", env=proxies)
    wait_for(lambda: "repository made" in server.log, "the server to log the call")
