"""A real Gitea on loopback, with the same controls as the stand-ins in harness/forges.py."""
import json
import os
import socket
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

from harness import ENVIRONMENT, Clone, User, run, unique, wait_for

SETTINGS = """
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
LFS_START_SERVER = true
START_SSH_SERVER = true
BUILTIN_SSH_SERVER_USER = git
SSH_DOMAIN = 127.0.0.1
SSH_LISTEN_HOST = 127.0.0.1
SSH_PORT = {ssh_port}
SSH_CREATE_AUTHORIZED_KEYS_FILE = false
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 3
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Gitea:
    """Its user `person` owns the repositories. `server` is FastTrunk, which is no admin anywhere."""

    def __init__(self, folder):
        self.folder, self.port, self.ssh_port = folder, free_port(), free_port()
        self.address = f"http://127.0.0.1:{self.port}"
        (folder / "app.ini").write_text(SETTINGS.format(folder=folder, port=self.port, ssh_port=self.ssh_port))
        self.command = [str(Path(os.environ["FT_GITEA"]) / "bin/gitea"), "--config", str(folder / "app.ini")]
        self.env = {"HOME": str(folder), "GIT_CONFIG_GLOBAL": str(folder / "gitconfig")}
        run(*self.command, "migrate", env=self.env)
        self.tokens = {name: self.add_user(name) for name in ("person", "server", "reviewer", "stranger", "ci")}
        self.start()

    def add_user(self, name):
        run(*self.command, "admin", "user", "create", "--username", name, "--random-password",
            "--email", f"{name}@example.com", "--must-change-password=false", env=self.env)
        return run(*self.command, "admin", "user", "generate-access-token", "--username", name, "--scopes", "all",
                   "--raw", env=self.env).stdout.split()[-1]

    def start(self):
        with (self.folder / "output").open("ab") as log:
            self.process = subprocess.Popen([*self.command, "web"], env=ENVIRONMENT | self.env, stdout=log, stderr=log)
        try:
            wait_for(lambda: self.call("GET", "/version")[0] == 200, "Gitea to start")
        except BaseException:
            self.close()
            raise

    def close(self):
        self.process.kill()
        self.process.wait()

    def call(self, method, path, body=None, by="person"):
        request = urllib.request.Request(
            f"{self.address}/api/v1{path}", body and json.dumps(body).encode(), method=method,
            headers={"Authorization": f"token {self.tokens[by]}", "Content-Type": "application/json"})
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as answer:
                return answer.status, json.loads(answer.read() or "null")
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read().decode()
        except OSError as error:
            return 0, str(error)


class GiteaRepository:
    trunk = "main"

    def __init__(self, gitea, folder):
        self.gitea, self.folder, self.name = gitea, folder, unique("web")
        self.url = f"{gitea.address}/person/{self.name}.git"
        self.config = f"[[upstream]]\nurl = '{self.url}'\ntoken = '{gitea.tokens['server']}'\n"
        self.is_protected = False
        assert gitea.call("POST", "/user/repos", {"name": self.name, "default_branch": "main"})[0] == 201
        for name in ("server", "reviewer", "ci"):
            self.api("PUT", f"/collaborators/{name}", {"permission": "write"})
        self.person = self.clone()
        self.person.commit({"README": "Read me\n"})
        self.push("HEAD:refs/heads/main")

    def clone(self):
        return Clone(self, User("person", ""),
                     url=lambda: self.url.replace("://", f"://person:{self.gitea.tokens['person']}@"))

    def call(self, method, path, body=None, by="person"):
        return self.gitea.call(method, f"/repos/person/{self.name}{path}", body, by)

    def api(self, *arguments, **options):
        status, answer = self.call(*arguments, **options)
        assert status // 100 == 2, answer
        return answer

    def push(self, *arguments):
        pushed = self.person.push(*arguments)
        assert pushed.ok, pushed.text

    def protect_main(self):
        """Nobody pushes to it from now on, and nobody is exempt."""
        rule = {"rule_name": "main", "enable_push": False, "block_admin_merge_override": True}
        wait_for(lambda: self.call("POST", "/branch_protections", rule)[0] == 201, "main to be protected")
        self.is_protected = True

    def commit(self, files, method="squash"):
        """The person changes main, by a pull request of their own once it is protected."""
        self.person.catch_up().commit(files)
        if not self.is_protected:
            return self.push("HEAD:main")
        branch = unique("work")
        self.push(f"HEAD:refs/heads/{branch}")
        opening = {"head": branch, "base": "main", "title": branch}
        pull = wait_for(lambda: (made := self.call("POST", "/pulls", opening))[0] == 201 and made[1], "a pull request")
        self.merge(pull, method)

    def open_pulls(self):
        return [pull | {"head": pull["head"]["sha"]} for pull in self.api("GET", "/pulls?state=open")
                if pull["user"]["login"] == "server"]

    def close_pull(self, pull):
        self.api("PATCH", f"/pulls/{pull['number']}", {"state": "closed"})

    def try_merge(self, pull, method):
        """Gitea refuses while it is still working out whether the pull request merges."""
        return self.call("POST", f"/pulls/{pull['number']}/merge", {"Do": method})[0] == 200

    def merge(self, pull, method):
        wait_for(lambda: self.try_merge(pull, method), "Gitea to merge")

    def set_status(self, commit, name, passes, text="", by="ci"):
        status = {"context": name, "state": "success" if passes else "failure", "description": text}
        self.api("POST", f"/statuses/{commit}", status, by=by)

    def request_changes(self, pull, text, by="reviewer"):
        self.api("POST", f"/pulls/{pull['number']}/reviews", {"event": "REQUEST_CHANGES", "body": text}, by=by)
