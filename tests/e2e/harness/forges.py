"""Stand-ins for GitHub and GitLab: real git behind the parts of their REST APIs that the server uses, and Git LFS."""
import hashlib
import itertools
import json
import re
import threading
from urllib.parse import parse_qsl, urlsplit

from .hosts import Gateway, HttpsHost

# Less than the server asks for, so that it must page.
PAGE_SIZE = 2


class ApiGateway(Gateway):
    def do_GET(self):
        host, address = self.server, urlsplit(self.path)
        if "/info/lfs/" in address.path:
            return self.answer(*host.serve_lfs(self.command, address.path.rpartition("/")[2], self.body()))
        if not address.path.startswith("/api/"):
            return super().do_GET()
        body = self.body()
        if host.trouble:
            host.refused += 1
            status, headers, answer = host.trouble
        elif not address.path.startswith(host.api_path):
            status, headers, answer = 404, {}, {"message": "Not Found"}
        elif self.headers["Authorization"] != f"Bearer {host.token}":
            status, headers, answer = 401, {}, {"message": "Bad credentials"}
        else:
            with host.lock:
                status, headers, answer = host.route(self.command, address.path.removeprefix(host.api_path),
                                                     dict(parse_qsl(address.query)), json.loads(body or "null"))
        self.answer(status, headers | {"Content-Type": "application/json"}, json.dumps(answer).encode())

    do_POST = do_PUT = do_PATCH = do_GET


class Forge(HttpsHost):
    """Its main takes no pushes from the server. `trouble`, if set, is the status, headers and body of each answer."""

    def __init__(self, folder):
        self.lock, self.ids = threading.RLock(), itertools.count(1)
        self.pulls, self.statuses, self.lfs = [], {}, {}
        self.trouble, self.refused = None, 0
        super().__init__(folder)

    @property
    def config(self):
        return f"[[upstream]]\nurl = '{self.url}'\ntoken = '{self.token}'\nca-file = '{self.certificate}'\n"

    def answer(self, connection):
        ApiGateway(connection, ("127.0.0.1", 0), self)

    def protect_main(self):
        self.hook("pre-receive", "echo Changes must be made through a pull request; exit 1")

    def open_pulls(self):
        return [pull for pull in self.pulls if pull["state"] == "open"]

    def close_pull(self, pull):
        pull["state"] = "closed"

    def merge(self, pull, method):
        with self.lock:
            person = self.person.catch_up()
            if method == "rebase":
                person.run("rebase", "--quiet", "--force-rebase", "origin/main", pull["head"])
            else:
                person.run("merge", "--quiet", "--no-commit", "--squash" if method == "squash" else "--no-ff",
                           pull["head"])
                person.run("commit", "--quiet", "--message", pull["title"])
            self.push("HEAD:main")
            pull.update(state="merged", method=method, merged_as=person.id())

    def set_status(self, commit, name, passes, text="", by="ci"):
        self.statuses.setdefault(commit, []).append(dict(id=next(self.ids), name=name, passes=passes, text=text, by=by))

    def request_changes(self, pull, text, by="reviewer"):
        """Only the user `reviewer` may write to the repository."""
        pull["reviews"].append(dict(id=next(self.ids), text=text, by=by))

    def add_pull(self, branch, base, title, body):
        assert base == self.trunk
        self.pulls.append(dict(number=len(self.pulls) + 1, branch=branch, head=self.git("rev-parse", branch),
                               title=title, body=body, state="open", reviews=[]))
        return self.pulls[-1]

    def route(self, method, path, query, body):
        for pattern, serve in self.routes().items():
            if found := re.fullmatch(pattern, f"{method} {path}"):
                answer = serve(*found.groups(), query=query, body=body)
                if answer is None:
                    break
                if not isinstance(answer, list):
                    return 201 if method == "POST" else 200, {}, answer
                end = int(query.get("page", 1)) * PAGE_SIZE
                headers = self.next_page(end // PAGE_SIZE + 1) if end < len(answer) else {}
                return 200, headers, answer[end - PAGE_SIZE:end]
        return 404, {}, {"message": "Not Found"}

    def serve_lfs(self, method, name, body):
        if method == "PUT":
            self.lfs[hashlib.sha256(body).hexdigest()] = body
        if name != "batch":
            return 200, {}, self.lfs[name] if method == "GET" else b""
        asked = json.loads(body)
        for item in asked["objects"]:
            if (item["oid"] in self.lfs) == (asked["operation"] == "download"):
                item["actions"] = {asked["operation"]: {"href": f"{self.url}/info/lfs/{item['oid']}"}}
            elif asked["operation"] == "download":
                item["error"] = {"code": 404, "message": "Object does not exist"}
        return 200, {"Content-Type": "application/vnd.git-lfs+json"}, json.dumps({"objects": asked["objects"]}).encode()


class GitHub(Forge):
    api_path = "/api/v3/repos/team/web"

    def next_page(self, number):
        return {"Link": f'<https://elsewhere.invalid/?page={number}>; rel="next"'}

    def shown(self, pull):
        merged = pull["state"] == "merged"
        # Until it is merged, the commit is that of a trial merge.
        return {"number": pull["number"], "html_url": f"{self.url}/pull/{pull['number']}",
                "state": "open" if pull["state"] == "open" else "closed",
                "merged_at": "2025-01-01T00:00:00Z" if merged else None,
                "merge_commit_sha": pull.get("merged_as", "f" * 40)}

    def edit(self, number, body, **_):
        pull = self.pulls[int(number) - 1]
        if body and body["state"] == "closed" and pull["state"] == "open":
            self.close_pull(pull)
        return self.shown(pull)

    def reports(self, commit, by_actions):
        return [one for one in self.statuses.get(commit, []) if (one["by"] == "github-actions") == by_actions][::-1]

    def routes(self):
        return {
            "GET ": lambda **_: {"owner": {"login": "team"}},
            "POST /pulls": lambda body, **_: self.shown(
                self.add_pull(body["head"], body["base"], body["title"], body["body"])),
            "GET /pulls": lambda query, **_: [
                self.shown(pull) for pull in self.pulls if f"team:{pull['branch']}" == query["head"]],
            r"(?:GET|PATCH) /pulls/(\d+)": self.edit,
            r"GET /pulls/(\d+)/reviews": lambda number, **_: [
                {"id": one["id"], "user": {"login": one["by"]}, "state": "CHANGES_REQUESTED", "body": one["text"],
                 "author_association": "NONE"} for one in self.pulls[int(number) - 1]["reviews"]],
            r"GET /pulls/(\d+)/comments": lambda number, **_: [
                {"pull_request_review_id": one["id"], "path": "a", "line": 1, "body": f"Here, says {one['by']}"}
                for one in self.pulls[int(number) - 1]["reviews"]],
            r"GET /collaborators/(\w+)/permission": lambda user, **_: {
                "permission": "write" if user == "reviewer" else "read"},
            r"GET /commits/(\w+)/statuses": lambda commit, **_: [
                {"id": one["id"], "context": one["name"], "state": "success" if one["passes"] else "failure",
                 "description": one["text"], "target_url": None, "creator": {"login": one["by"]}}
                for one in self.reports(commit, False)],
            r"GET /commits/(\w+)/check-runs": lambda commit, **_: {"check_runs": [
                {"id": one["id"], "name": one["name"], "status": "completed", "app": {"slug": one["by"]},
                 "conclusion": "success" if one["passes"] else "failure", "output": {"title": one["text"]}}
                for one in self.reports(commit, True)]},
        }


class GitLab(Forge):
    api_path = "/api/v4/projects/team%2Fweb"
    user_ids = {"reviewer": 1, "stranger": 2}

    def next_page(self, number):
        return {"X-Next-Page": str(number)}

    def shown(self, pull):
        squashed = pull.get("method") == "squash"
        return {"iid": pull["number"], "web_url": f"{self.url}/-/merge_requests/{pull['number']}", "sha": pull["head"],
                "state": pull["state"].replace("open", "opened"), "source_project_id": 1, "target_project_id": 1,
                "merge_commit_sha": None if squashed else pull.get("merged_as"),
                "squash_commit_sha": pull["merged_as"] if squashed else None}

    def edit(self, number, body, **_):
        pull = self.pulls[int(number) - 1]
        if body and body["state_event"] == "close" and pull["state"] == "open":
            self.close_pull(pull)
        return self.shown(pull)

    def routes(self):
        def reviews(number):
            return self.pulls[int(number) - 1]["reviews"]
        return {
            "GET ": lambda **_: {"id": 1},
            "POST /merge_requests": lambda body, **_: self.shown(
                self.add_pull(body["source_branch"], body["target_branch"], body["title"], body["description"])),
            "GET /merge_requests": lambda query, **_: [
                self.shown(pull) for pull in self.pulls if pull["branch"] == query["source_branch"]],
            r"(?:GET|PUT) /merge_requests/(\d+)": self.edit,
            r"GET /merge_requests/(\d+)/reviewers": lambda number, **_: [
                {"user": {"id": self.user_ids[one["by"]], "username": one["by"]}, "state": "requested_changes"}
                for one in reviews(number)],
            r"GET /merge_requests/(\d+)/notes": lambda number, **_: [
                {"author": {"username": one["by"]}, "body": one["text"], "system": False} for one in reviews(number)],
            r"GET /members/all/(\d+)": lambda user, **_: {"access_level": 30} if user == "1" else None,
            r"GET /repository/commits/(\w+)/statuses": lambda commit, **_: [
                {"id": one["id"], "name": one["name"], "status": "success" if one["passes"] else "failed",
                 "description": one["text"], "target_url": None, "author": {"username": one["by"]},
                 "allow_failure": False} for one in self.statuses.get(commit, [])],
        }
