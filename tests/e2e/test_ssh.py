"""Git over SSH, with OpenSSH as the client."""
import contextlib
import os
import select
import shlex
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from harness import ENVIRONMENT, NO_ID, POLICY, Repo, Server, numbered, objects, run, unique, wait_for
from harness.programs import PATIENCE_SECONDS
from harness.wire import DELIMITER, FLUSH, packet, push_body

both_protocols = pytest.mark.parametrize("protocol", [0, 2])
LIST_REFS = packet("command=ls-refs\n") + DELIMITER + FLUSH
VERSION_2 = "-oSetEnv=GIT_PROTOCOL=version=2"


def ssh_port(server):
    return urlsplit(server.endpoints["ssh"]).port


class Key:
    """A new key pair, which belongs to a new user unless `role` is None. `options` go to each run of ssh."""

    def __init__(self, server, role="agent", kind="ed25519", options=(), **fields):
        self.server, self.options = server, list(options)
        self.file = server.home / unique("key")
        self.known_hosts = server.home / unique("known-hosts")
        run("ssh-keygen", "-q", "-N", "", "-t", kind, "-f", self.file)
        self.public = self.file.with_suffix(".pub")
        self.user = role and server.add_user(role, sshKeys=[self.public.read_text()], **fields)

    def program(self, *options):
        # The alias keeps the host key's entry good when a restart changes the port.
        return ["ssh", "-F", os.devnull, *options, *self.options, "-i", str(self.file), "-oIdentitiesOnly=yes",
                "-oIdentityAgent=none", "-oBatchMode=yes", "-oHostKeyAlias=gitd", "-oStrictHostKeyChecking=accept-new",
                f"-oUserKnownHostsFile={self.known_hosts}", f"-oGlobalKnownHostsFile={os.devnull}"]

    def command(self, *words, options=()):
        return [*self.program(*options), "-p", str(ssh_port(self.server)), "git@127.0.0.1", *words]

    def ssh(self, *words, options=(), stdin=b""):
        return run(*self.command(*words, options=options), stdin=stdin, check=False)

    def clone(self, repo, *flags, protocol=2):
        return repo.clone(f"--config=protocol.version={protocol}", *flags, user=self.user,
                          url=lambda: f"{self.server.endpoints['ssh']}/{repo.name}.git",
                          env={"GIT_SSH_COMMAND": shlex.join(self.program())})

    @contextlib.contextmanager
    def running(self, *words, options=()):
        with subprocess.Popen(self.command(*words, options=options), env=ENVIRONMENT, bufsize=0, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            try:
                yield process
            finally:
                process.kill()

    @contextlib.contextmanager
    def talking(self, service, repo, options=()):
        """A service that has sent its advertisement and waits for the client."""
        with self.running(f"git-{service} '/{repo.name}.git'", options=options) as process:
            read_to_flush(process)
            yield process

    @contextlib.contextmanager
    def sharing_a_connection(self):
        """Meanwhile each run of ssh is a channel on one connection, and cannot fall back on another."""
        control = self.server.home / unique("c")
        with self.running(options=["-N", "-M", "-S", str(control)]):
            wait_for(control.exists, "ssh to connect")
            self.options += ["-S", str(control), "-oProxyCommand=false"]
            yield

    def revoke(self):
        [key] = self.server.api("GET", f"/users/{self.user.name}")["sshKeys"]
        self.server.api("DELETE", f"/users/{self.user.name}/ssh-keys/{key['id']}")


def read_exactly(process, count):
    data = b""
    while len(data) < count:
        piece = process.stdout.read(count - len(data))
        assert piece, process.stderr.read()
        data += piece
    return data


def read_to_flush(process):
    data = b""
    while length := int(read_exactly(process, 4), 16):
        data += read_exactly(process, length - 4)
    return data


def finish(process, last_input=b""):
    """Returns the exit status, the output and what was said on standard error."""
    output, errors = process.communicate(last_input, PATIENCE_SECONDS)
    return process.returncode, output, errors.decode()


def proposal(repo, files=None):
    change = repo.change(files)
    return push_body([(NO_ID, change[0].id, "refs/for/main")], objects.pack(change))


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_a_change_lands_as_the_user_who_owns_the_key(server, repo, kind):
    key = Key(server, kind=kind)
    landed = key.clone(repo).land({"new": "text\n"}, "read=README")
    assert repo.lineage(landed)["agentId"] == key.user.name


@both_protocols
def test_the_client_gets_the_protocol_that_it_asks_for(server, repo, protocol):
    listed = Key(server).clone(repo, protocol=protocol).run("ls-remote", env={"GIT_TRACE_PACKET": "1"})
    assert f"{repo.root}\trefs/heads/main" in listed.stdout
    assert ("< version 2" in listed.stderr) == (protocol == 2)


@both_protocols
def test_a_fetch_that_takes_many_rounds(server, repo, protocol):
    clone = Key(server).clone(repo, protocol=protocol)
    for number in range(70):
        clone.run("commit", "--quiet", "--allow-empty", f"--message=Local {number}")
    landed = repo.propose().landed()
    assert clone.fetch().id("origin/main") == landed
    clone.run("fsck", "--strict")


@both_protocols
def test_a_clone_whose_wants_overflow_a_pipe(server, repo, protocol):
    commits = [objects.commit(objects.tree().id, repo.root, message=f"Side {number}\n") for number in range(1500)]
    pushed = repo.wire(server.owner).push([(NO_ID, commit.id, f"refs/tags/{commit.id[:12]}") for commit in commits],
                                          objects.pack([objects.tree(), *commits]))
    assert pushed.ok, pushed.text
    assert len(Key(server).clone(repo, "--bare", protocol=protocol).git("tag").split()) == len(commits)


@both_protocols
@pytest.mark.parametrize("flag", ["--depth=1", "--filter=blob:none"])
def test_shallow_and_partial_clones_propose_and_fetch(server, repo, protocol, flag):
    repo.propose({"README": "Second\n"}).landed()
    clone = Key(server).clone(repo, flag, protocol=protocol)
    held = clone.git("rev-list", "--objects", "--missing=print", "HEAD")
    assert repo.root not in held if flag == "--depth=1" else "?" in held
    landed = clone.land({"new": "text\n"})
    assert clone.catch_up().id() == landed
    if flag == "--depth=1":
        clone.run("fetch", "--unshallow")
    assert clone.git("show", f"{repo.root}:README") == "Read me"


@both_protocols
def test_an_empty_repository_is_cloned_and_imported_into(server, make_repo, protocol):
    repo = make_repo()
    clone = Key(server, "admin").clone(repo, protocol=protocol)
    first = clone.commit({"README": "First\n"})
    assert clone.push("HEAD:refs/heads/main").ok and repo.tip() == first


@both_protocols
def test_a_held_proposal_can_be_fetched(server, repo, protocol):
    clone = Key(server).clone(repo, protocol=protocol)
    change = repo.change({POLICY: ""})
    held = repo.wire().propose(change).refused("held").proposal
    clone.run("fetch", "origin", f"refs/held/{held}")
    assert clone.id("FETCH_HEAD") == change[0].id


def test_branches_are_pushed_and_deleted(server, repo):
    clone = Key(server, "member").clone(repo)
    side = clone.commit({"side": "text\n"})
    assert clone.push("--dry-run", "HEAD:refs/heads/side").ok and "refs/heads/side" not in repo.refs()
    assert clone.push("HEAD:refs/heads/side").ok and repo.refs()["refs/heads/side"] == side
    assert "up-to-date" in clone.push("HEAD:refs/heads/side").text
    assert clone.push(":side").ok and "refs/heads/side" not in repo.refs()


@both_protocols
def test_more_than_a_window_goes_each_way_while_keys_are_renewed(server, repo, protocol):
    key = Key(server, options=["-oRekeyLimit=1M"])
    content = os.urandom(12 << 20)
    key.clone(repo, "--config=core.compression=0").land({"large": content})
    assert (key.clone(repo, protocol=protocol).path / "large").read_bytes() == content


def test_a_returned_proposal_is_explained(server, repo):
    clone = Key(server).clone(repo)
    moved = repo.propose({"README": "Moved\n"}).landed()
    assert clone.change({"new": "text\n"}, "read=README").refused("stale-read").paths == {"README": moved}


def test_a_refusal_before_the_end_of_a_large_pack_is_still_shown(start_server, make_repo):
    server = start_server(limits={"pack_bytes_max": "1M"})
    clone = Key(server).clone(make_repo({"README": "Read me\n"}, server), "--config=core.compression=0")
    clone.commit({"large": os.urandom(12 << 20)})
    clone.push("HEAD:main").failed("trunk-protected")
    clone.propose().failed("too-large")


@pytest.mark.parametrize("form", ["git-upload-pack '/{}.git'", "git-upload-pack '{}'", "git upload-pack {}.git",
                                  'git-upload-pack "/{}.git/"', "git receive-pack '/{}'"])
def test_the_forms_that_a_command_takes(server, repo, form):
    done = Key(server).ssh(form.format(repo.name), stdin=FLUSH)
    assert done.returncode == 0 and f"{repo.root} refs/heads/main" in done.stdout


@pytest.mark.parametrize("command, complaint", [
    ("echo hello", "the only commands here are git-upload-pack"),
    ("git-upload-archive '/{}.git'", "the only commands here"),
    ("git-lfs-authenticate {}.git sideways", "upload or download"),
    ("git-lfs-transfer {}.git upload", "git-lfs-authenticate"),
    ("git-upload-pack", "names no repository"),
    ("git-upload-pack '/absent.git'", "no such repository, or your key does not cover it"),
    ("git-upload-pack '../repos/{}.git'", "no such repository"),
    ("git-upload-pack '/{}.git'; echo hello", "no such repository"),
])
def test_other_commands_are_refused_with_a_reason(server, repo, command, complaint):
    done = Key(server).ssh(command.format(repo.name))
    assert (done.returncode, done.stdout) == (1, "") and complaint in done.stderr and "hint: " in done.stderr


def test_there_is_no_shell_terminal_or_subsystem(server):
    key = Key(server)
    with key.running() as waiting_for_a_prompt:
        assert waiting_for_a_prompt.wait(PATIENCE_SECONDS) == 1
        greeting = waiting_for_a_prompt.stderr.read().decode()
    assert f"signed in as {key.user.name} (agent)" in greeting and "no shell" in greeting
    assert "PTY allocation request failed" in key.ssh(options=["-tt"]).stderr
    assert "no SFTP" in key.ssh("sftp", options=["-s"]).stderr


def test_nothing_is_forwarded(server):
    key, own_http = Key(server), f"127.0.0.1:{server.port}"
    assert "administratively prohibited" in key.ssh(options=["-W", own_http]).stderr
    backward = key.ssh(options=["-N", "-oExitOnForwardFailure=yes", "-R", f"127.0.0.1:0:{own_http}"])
    assert "remote port forwarding failed" in backward.stderr


def test_no_other_variable_reaches_git(server, repo, tmp_path):
    trace = tmp_path / "trace"
    done = Key(server).ssh(f"git-upload-pack {repo.name}", options=[f"-oSetEnv=GIT_TRACE={trace}"],
                           stdin=packet(f"want {repo.root}\n") + FLUSH + packet("done\n"))
    assert done.returncode == 0 and "PACK" in done.stdout and not trace.exists()


@pytest.mark.parametrize("options", [[], [VERSION_2]])
@pytest.mark.parametrize("request_bytes", [b"this is not git\n", b"00", packet(f"want {'1' * 40}\n") + FLUSH[:2]])
def test_a_malformed_fetch_fails_and_says_so(server, repo, options, request_bytes):
    done = Key(server).ssh(f"git-upload-pack {repo.name}", options=options, stdin=request_bytes)
    assert done.returncode == 1 and "gitd: " in done.stderr


def test_commands_sent_together_are_answered_in_turn(server, repo):
    fetch = packet("command=fetch\n") + DELIMITER + packet(f"want {repo.root}\n") + packet("done\n") + FLUSH
    with Key(server).talking("upload-pack", repo, [VERSION_2]) as process:
        process.stdin.write(fetch + LIST_REFS + FLUSH)
        assert read_to_flush(process).startswith(b"packfile\n")
        assert read_to_flush(process).startswith(f"{repo.root} HEAD".encode())
        assert finish(process)[:2] == (0, b"")


def test_only_a_known_key_signs_in(server):
    done = Key(server, role=None).ssh()
    assert done.returncode == 255 and "Permission denied (publickey)" in done.stderr


def test_attempts_to_sign_in_are_counted(server):
    key, strangers = Key(server), [f"-i{Key(server, role=None).file}" for _ in range(20)]
    assert "signed in as" in key.ssh(options=strangers[:10]).stderr
    assert "too many attempts" in key.ssh(options=strangers).stderr


def test_roles_and_reach_apply(server, repo, make_repo):
    viewer = Key(server, "viewer").clone(repo)
    assert "needs the role agent" in viewer.change({"new": "text\n"}).text and repo.tip() == repo.root
    elsewhere = Key(server, repos=[make_repo().name])
    assert "no such repository" in elsewhere.ssh(f"git-upload-pack {repo.name}").stderr


def test_revoking_a_key_stops_the_connections_that_it_has_open(server, repo):
    key = Key(server)
    with (key.sharing_a_connection(), key.talking("receive-pack", repo) as push,
          key.talking("upload-pack", repo) as old_fetch, key.talking("upload-pack", repo, [VERSION_2]) as fetch):
        key.revoke()
        for process, request in ((push, proposal(repo)), (fetch, LIST_REFS),
                                 (old_fetch, packet(f"want {repo.root}\n") + FLUSH + packet("done\n"))):
            status, output, errors = finish(process, request)
            assert (status, output) == (1, b"") and "revoked" in errors
        assert "revoked" in key.ssh(f"git-upload-pack {repo.name}").stderr
    key.options.clear()
    assert "Permission denied" in key.ssh().stderr and repo.tip() == repo.root


def test_many_commands_share_one_connection(server, repo):
    key = Key(server)
    with key.sharing_a_connection(), ThreadPoolExecutor(8) as pool:
        def work(number):
            return key.clone(repo, protocol=number % 2 * 2).land({f"file-{number}": numbered(20_000)})
        assert len(set(pool.map(work, range(8)))) == 8


def test_a_client_that_does_not_read_holds_up_nobody(server, repo):
    key = Key(server)
    large = repo.propose({"large": os.urandom(12 << 20)}).landed()
    with key.sharing_a_connection(), key.talking("upload-pack", repo) as stalled:
        stalled.stdin.write(packet(f"want {large}\n") + FLUSH + packet("done\n"))
        assert read_exactly(stalled, 12).endswith(b"PACK")
        assert key.clone(repo).id() == large


def test_a_pack_that_is_cut_short_is_refused(server, repo):
    with Key(server).talking("receive-pack", repo) as process:
        status, output, _ = finish(process, proposal(repo)[:-30])
    assert status == 0 and b"cut short" in output and repo.tip() == repo.root


def test_the_host_key_lasts_and_is_the_one_in_the_log(start_server):
    server = start_server()
    key, file = Key(server), server.data / "keys/ssh_host_ed25519_key"
    key.ssh()
    fingerprint = run("ssh-keygen", "-l", "-f", key.known_hosts).stdout.split()[1]
    assert fingerprint in server.log and fingerprint in run("ssh-keygen", "-l", "-f", file).stdout
    assert file.stat().st_mode & 0o777 == 0o600
    server.restart()
    assert "signed in as" in key.ssh(options=["-oStrictHostKeyChecking=yes"]).stderr


def test_a_damaged_host_key_is_not_replaced(start_server):
    server = start_server()
    server.stop()
    file = server.data / "keys/ssh_host_ed25519_key"
    file.write_text("damaged\n")
    done = run(*server.command(), check=False)
    assert done.returncode != 0 and str(file) in done.stderr and file.read_text() == "damaged\n"


def test_a_port_in_use_names_the_option(server, tmp_path):
    command = Server(tmp_path).command()
    command[command.index("--ssh") + 1] = f"127.0.0.1:{ssh_port(server)}"
    done = run(*command, check=False)
    assert done.returncode != 0 and "in use" in done.stderr and "--ssh" in done.stderr
    assert not (tmp_path / "data/endpoints.json").exists()


def test_a_push_under_way_at_sigterm_gets_a_true_answer(start_server, tmp_path):
    server = start_server()
    repo, key = Repo(server, tmp_path, {"README": "Read me\n"}), Key(server)
    with Key(server).sharing_a_connection(), key.talking("receive-pack", repo) as process:
        server.process.terminate()
        wait_for(lambda: not (server.data / "endpoints.json").exists(), "the server to begin stopping")
        status, report, _ = finish(process, proposal(repo, {"new": "text\n"}))
        assert server.wait() == 0
    server.start()
    assert status == 0 and (b"ok refs/for/main" if "new" in repo.files() else b"ng refs/for/main busy") in report


def test_silent_clients_are_dropped(start_server, make_repo):
    server = start_server(limits={"idle_seconds_max": 2})
    repo, key = make_repo({"README": "Read me\n"}, server), Key(server)
    with (socket.create_connection(("127.0.0.1", ssh_port(server)), PATIENCE_SECONDS) as mute,
          key.running(options=["-N"]) as unused, key.talking("receive-pack", repo) as push):
        assert mute.makefile("rb").read().startswith(b"SSH-2.0-")
        for process in (unused, push):
            assert process.wait(PATIENCE_SECONDS) != 0 and b"idle_seconds_max" in process.stderr.read()


def test_a_client_that_falls_silent_after_its_answer_has_not_failed(start_server, make_repo):
    server = start_server(limits={"idle_seconds_max": 2})
    with Key(server).talking("upload-pack", make_repo({"README": "Read me\n"}, server), [VERSION_2]) as process:
        process.stdin.write(LIST_REFS)
        assert b"refs/heads/main" in read_to_flush(process) and process.wait(PATIENCE_SECONDS) == 0


def test_a_waiting_push_is_kept_alive_and_is_not_idle(start_server, make_repo):
    server = start_server(limits={"clones_running_max": 1, "idle_seconds_max": 3})
    repo, key = make_repo({"README": "Read me\n"}, server), Key(server)
    large = proposal(repo, {"large": bytes(33 << 20)})
    have = packet(f"have {repo.root}\n")
    # A fetch that never stops negotiating takes the one git process, which a large pack needs too.
    with key.talking("upload-pack", repo) as fetch, key.talking("receive-pack", repo) as push:
        fetch.stdin.write(packet(f"want {repo.root}\n") + FLUSH + have)
        assert read_exactly(fetch, 7).endswith(b"ACK")
        push.stdin.write(large)
        while not select.select([push.stdout], [], [], 0.5)[0]:
            fetch.stdin.write(have)
        assert read_exactly(push, 5) == packet("\1")
        fetch.stdin.close()
        status, report, _ = finish(push)
    assert status == 0 and b"ok refs/for/main" in report


def test_a_full_server_says_so_and_recovers(start_server, make_repo):
    server = start_server(limits={"connections_max": 4})
    repo, key, other = make_repo({"README": "Read me\n"}, server), Key(server), Key(server)
    with contextlib.ExitStack() as held:
        for _ in range(3):
            held.enter_context(key.talking("upload-pack", repo))
        assert "share of connections_max" in key.ssh().stderr
        silent = held.enter_context(socket.create_connection(("127.0.0.1", ssh_port(server)), PATIENCE_SECONDS))
        held.enter_context(other.talking("upload-pack", repo))
        assert silent.makefile("rb").read().startswith(b"SSH-2.0")
        assert "too many connections (connections_max)" in other.ssh().stderr
    wait_for(lambda: "signed in as" in key.ssh().stderr, "room for a connection")


@pytest.mark.parametrize("options", [[], [VERSION_2]])
def test_a_fetch_request_is_bounded(start_server, make_repo, options):
    server = start_server(limits={"request_bytes_max": "16K"})
    repo = make_repo({"README": "Read me\n"}, server)
    done = Key(server).ssh(f"git-upload-pack {repo.name}", options=options, stdin=packet(f"want {repo.root}\n") * 1000)
    assert done.returncode == 1 and "request_bytes_max" in done.stderr
