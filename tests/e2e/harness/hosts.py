"""Other git hosts on loopback, made of git's and OpenSSH's own servers, to stand behind a repository."""
import base64
import contextlib
import getpass
import os
import secrets
import shutil
import socket
import socketserver
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from .audit import History
from .clone import Clone
from .programs import ENVIRONMENT, PATIENCE_SECONDS, run, unique, wait_for
from .server import User


class Listener(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def handle_error(self, *_):
        pass  # Clients hang up, and refuse certificates.


class Host:
    """One bare repository behind a port that can be closed and opened again. A subclass has `url` and `serve`."""

    address = "127.0.0.1"

    def __init__(self, folder, trunk="main", files={"README": "Read me\n"}):
        self.folder, self.trunk, self.port, self.listener = folder / unique("host"), trunk, 0, None
        self.bare = self.folder / "team" / "web.git"
        run("git", "init", "--quiet", "--bare", f"--initial-branch={trunk}", self.bare)
        self.git("config", "core.logAllRefUpdates", "always")
        (self.bare / "hooks").mkdir(exist_ok=True)
        self.children = []
        self.person = Clone(self, User("person", ""), url=lambda: str(self.bare))
        if files:
            self.root = self.commit(files)
        self.up()

    def up(self):
        self.listener = Listener((self.address, self.port), lambda connection, *_: self.serve(connection))
        self.port = self.listener.server_address[1]
        threading.Thread(target=self.listener.serve_forever, args=(0.01,), daemon=True).start()

    def down(self):
        if self.listener:
            self.listener.shutdown()
            self.listener.server_close()
            self.listener = None

    def close(self):
        self.down()
        (self.folder / "stall").unlink(missing_ok=True)
        for child in self.children:
            child.kill()

    def hand_to(self, connection, *command):
        """As inetd would."""
        child = subprocess.Popen(list(map(str, command)), stdin=connection, stdout=connection,
                                 stderr=subprocess.DEVNULL, env=ENVIRONMENT)
        self.children.append(child)
        child.wait()

    def git(self, *arguments):
        return run("git", *arguments, cwd=self.bare).stdout.strip()

    def history(self):
        return History(self.bare, self.trunk)

    def tip(self):
        return self.history().tip

    def moves(self):
        """Each value that trunk has been pushed to, oldest first."""
        return [line.split()[1] for line in (self.bare / "logs/refs/heads" / self.trunk).read_text().splitlines()]

    def commit(self, files, message=None):
        """A person pushes to the host itself. Hooks pass over such pushes."""
        if self.tip():
            self.person.catch_up()
        made = self.person.commit(files, message)
        self.push(f"HEAD:refs/heads/{self.trunk}")
        return made

    def push(self, *arguments):
        pushed = self.person.push(*arguments, env={"BY_HAND": "1"})
        assert pushed.ok, pushed.text

    def hook(self, name, script, ref=None):
        """Runs `script` for the pushes of `ref`, by default trunk, with $old and $new set. None removes the hook."""
        file = self.bare / "hooks" / name
        file.unlink(missing_ok=True)
        if script:
            file.write_text(f'#!/bin/sh\nread old new ref\n[ -z "$BY_HAND" ] || exit 0\n'
                            f'case $ref in {ref or "refs/heads/" + self.trunk}) {script} ;; esac\n')
            file.chmod(0o755)

    def stall(self, hook):
        """Holds the next push of trunk in that hook, until `go_on`."""
        (self.folder / "stall").touch()
        shutil.rmtree(self.folder / "stalled", ignore_errors=True)
        self.hook(hook, f"if mkdir {self.folder}/stalled 2>/dev/null; then "
                        f"while [ -e {self.folder}/stall ]; do sleep 0.02; done; fi")

    def wait_until_stalled(self):
        wait_for((self.folder / "stalled").exists, "a push to reach the hook")

    def go_on(self):
        (self.folder / "stall").unlink()
        stalled = list(self.children)
        wait_for(lambda: all(child.poll() is not None for child in stalled), "the stalled push to end")


class DaemonHost(Host):
    @property
    def url(self):
        return f"git://{self.address}:{self.port}/team/web.git"

    def serve(self, connection):
        self.hand_to(connection, "git", "daemon", "--inetd", "--export-all", "--enable=receive-pack",
                     f"--base-path={self.folder}")


def make_ssh_key(file):
    """Returns the public half."""
    file.unlink(missing_ok=True)
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", file)
    return file.with_suffix(".pub").read_text().strip()


class SshHost(Host):
    def __init__(self, folder):
        super().__init__(folder)
        self.public_key = make_ssh_key(self.folder / "host_key")
        self.authorized = self.folder / "authorized_keys"
        (self.folder / "sshd_config").write_text(
            f"HostKey {self.folder}/host_key\nAuthorizedKeysFile {self.authorized}\nStrictModes no\nUsePAM no\n"
            "PasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitUserRC no\nDisableForwarding yes\n"
            f"SetEnv HOME={self.folder}\n")
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)

    @property
    def url(self):
        return f"ssh://{getpass.getuser()}@127.0.0.1:{self.port}{self.bare}"

    @property
    def known_host(self):
        return f"[127.0.0.1]:{self.port} {self.public_key}\n"

    def serve(self, connection):
        self.hand_to(connection, "/usr/sbin/sshd", "-i", "-e", "-f", self.folder / "sshd_config")


class HttpsHost(Host):
    """git http-backend, behind TLS and a token. `lose` makes it drop pushes: "request" or "reply"."""

    def __init__(self, folder):
        self.token, self.lose, self.passwords = secrets.token_hex(12), None, []
        self.certificate, key = folder / unique("certificate"), folder / unique("key")
        run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-days", "2",
            "-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost", "-out", self.certificate,
            "-keyout", key)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self.certificate, key)
        super().__init__(folder)

    @property
    def url(self):
        return f"https://localhost:{self.port}/team/web.git"

    def serve(self, connection):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.closing(self.tls.wrap_socket(connection, server_side=True)) as secured:
            self.answer(secured)

    def answer(self, connection):
        Gateway(connection, ("127.0.0.1", 0), self)


class Gateway(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while not chunks or chunks[-1]:
            chunks.append(self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2])
        return b"".join(chunks)

    def answer(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        host, body = self.server, self.body()
        password = base64.b64decode(self.headers.get("Authorization", "Basic ")[6:]).decode().partition(":")[2]
        host.passwords.append(password)
        if password != host.token:
            return self.answer(401, {"WWW-Authenticate": 'Basic realm="host"'})
        path, _, query = self.path.partition("?")
        loses = host.lose if path.endswith("/git-receive-pack") else None
        self.close_connection = bool(loses)
        if loses == "request":
            return
        output = subprocess.run(["git", "http-backend"], input=body, capture_output=True, timeout=PATIENCE_SECONDS,
                                env=ENVIRONMENT | {
                                    "GIT_PROJECT_ROOT": str(host.folder), "GIT_HTTP_EXPORT_ALL": "1",
                                    "REMOTE_USER": "server", "REQUEST_METHOD": self.command, "PATH_INFO": path,
                                    "QUERY_STRING": query, "CONTENT_TYPE": self.headers.get("Content-Type", "")}).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        if not loses:
            self.answer(int(headers.pop("Status", "200")[:3]), headers, content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


def upstream_of(repo):
    return repo.api("GET", "/status")["upstream"]


def caught_up(repo, host):
    """Has the server look at the host, and waits until the two agree on trunk and on all that follows it."""
    repo.api("POST", "/upstream/fetch")

    def agree():
        ours, theirs = repo.refs(), host.history().refs
        shared = [name for name in ours if name.startswith(("refs/notes/firetrident", "refs/heads/certified"))]
        return all(ours.get(name) == theirs.get(name) for name in [f"refs/heads/{repo.trunk}", *shared])
    wait_for(agree, "the server and the host to agree")
