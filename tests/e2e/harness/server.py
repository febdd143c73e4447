"""A real gitd on loopback, and calls to its HTTP interface."""
import http.client
import json
import subprocess
from dataclasses import dataclass
from urllib.parse import urlsplit

from .programs import BIN, ENVIRONMENT, PATIENCE_SECONDS, as_text, unique, wait_for
from .sanitizers import assert_no_report_was_filed, assert_no_sanitizer_report


@dataclass(frozen=True)
class User:
    name: str
    token: str
    # Known only for tokens from `Server.narrow`.
    token_id: str = None


@dataclass(frozen=True)
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    def error(self, *statuses):
        """Asserts that this is a well-formed API error with one of `statuses`, and returns the error."""
        assert self.status in statuses, self.body
        assert self.headers["Content-Type"].startswith("application/json")
        error = self.json["error"]
        assert error["code"] and error["message"]
        assert isinstance(error["hint"], str) and isinstance(error["retryable"], bool)
        return error


class Server:
    """As a context manager it starts, and at the end must exit 0 with no token or sanitizer report in its log.

    Each start takes new free ports. `flags` and `env` may be changed between starts.
    """

    def __init__(self, home, *flags, env=None, limits=None):
        self.home = home
        self.data = home / "data"
        self.flags = [*flags, *(f"--limit={name}={value}" for name, value in (limits or {}).items())]
        self.env = env or {}
        self.process = None
        self.tokens = set()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        if self.process:
            self.stop()
        log = self.log
        assert not [token for token in self.tokens if token in log], "a token is in the server's log"

    @property
    def running(self):
        return self.process is not None

    @property
    def log(self):
        return as_text((self.home / "log").read_bytes())

    @property
    def url(self):
        return self.endpoints["http"]

    @property
    def port(self):
        return urlsplit(self.url).port

    def command(self):
        http = [] if "--http" in self.flags else ["--http", "127.0.0.1:0"]
        return [str(word) for word in (BIN / "gitd", "serve", "--data", self.data, *http, "--ssh", "127.0.0.1:0",
                                       *self.flags)]

    def start(self):
        endpoints = self.data / "endpoints.json"
        endpoints.unlink(missing_ok=True)
        with (self.home / "log").open("ab") as log:
            self.process = subprocess.Popen(self.command(), env=ENVIRONMENT | self.env, stdin=subprocess.DEVNULL,
                                            stdout=log, stderr=subprocess.STDOUT)
        try:
            wait_for(lambda: self.process.poll() is not None or endpoints.exists(), "the server to start")
            assert endpoints.exists(), f"the server did not start:\n{self.log[-4000:]}"
        except BaseException:
            self.kill()
            raise
        self.endpoints = json.loads(endpoints.read_text())
        self.owner = self.find_owner()
        self.tokens.add(self.owner.token)
        return self

    def find_owner(self):
        return User("owner", (self.data / "owner.token").read_text().strip())

    def wait(self):
        """Waits for an exit that the test has brought about, and returns its status."""
        process, self.process = self.process, None
        try:
            status = process.wait(PATIENCE_SECONDS)
        finally:
            process.kill()
        assert_no_sanitizer_report(self.log)
        return status

    def stop(self):
        self.process.terminate()
        status = self.wait()
        assert_no_report_was_filed()
        assert status == 0, self.log[-4000:]

    def kill(self):
        self.process.kill()
        self.wait()

    def restart(self):
        self.stop()
        self.start()

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)

    def request(self, method, path, body=None, user=None, headers=None):
        """One request, anonymous unless `user` is given. A body that is an iterator is sent in chunks."""
        credentials = {"Authorization": f"Bearer {user.token}"} if user else {}
        connection = self.connect()
        try:
            connection.connect()
            try:
                connection.request(method, path, body, credentials | (headers or {}))
            except (BrokenPipeError, ConnectionResetError):
                pass  # A server may answer before it has read the whole request.
            answer = connection.getresponse()
            return Response(answer.status, answer.headers, answer.read())
        finally:
            connection.close()

    def call(self, method, path, body=None, user=None):
        """An API call under /api/v1, as the owner by default. Returns the response, whatever its status."""
        payload = None if body is None else json.dumps(body)
        return self.request(method, f"/api/v1{path}", payload, user or self.owner, {"Content-Type": "application/json"})

    def api(self, method, path, body=None, user=None):
        """An API call that must succeed. Returns its JSON."""
        response = self.call(method, path, body, user)
        assert response.status in (200, 201, 204), f"{method} {path}: {response.body}"
        answer = response.json if response.body else None
        if isinstance(answer, dict) and isinstance(answer.get("token"), str):
            self.tokens.add(answer["token"])
        return answer

    def items(self, path, user=None):
        """Every item of a list, over all its pages."""
        page = self.api("GET", path, user=user)
        items = page["items"]
        while page["next"] is not None:
            page = self.api("GET", f"{path}{'&' if '?' in path else '?'}cursor={page['next']}", user=user)
            items += page["items"]
        return items

    def add_user(self, role="agent", **fields):
        name = fields.pop("name", None) or unique(role)
        return User(name, self.api("POST", "/users", {"name": name, "role": role, **fields})["token"])

    def narrow(self, user, **fields):
        """`user` with a new token, made with its present one."""
        made = self.api("POST", "/tokens", fields, user)
        return User(user.name, made["token"], made["id"])
