"""The checks in docs/use/checks.md, as they stand there."""
import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest
from harness import POLICY
from harness.checks import log_of, runs, settled

PAGE = (Path(__file__).parents[2] / "docs/use/checks.md").read_text()
EXAMPLES = {tomllib.loads(text)["check"][0]["name"]: text
            for text in re.findall(r"```toml\n(\[\[check.*?)```", PAGE, re.DOTALL)}

SERVER = """
import http.server, sys, time

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        time.sleep(0.3 if self.path in SLOW else 0)
        self.send_response(204)
        self.end_headers()

SLOW = {}
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""


def passes_and_then_fails(make_repo, name, files, breaking):
    repo = make_repo({POLICY: EXAMPLES[name]} | files)
    assert settled(repo)["health"] == "green", log_of(repo, runs(repo)[-1])
    passed = runs(repo)[-1]
    bad = repo.propose(breaking).landed()
    assert settled(repo)["firstBad"] == bad
    return repo, passed, runs(repo)[-1]


def test_every_example_is_run():
    assert set(EXAMPLES) == {"cmake", "node", "browser", "latency", "affected"}


def test_cmake(make_repo):
    project = ("cmake_minimum_required(VERSION 3.21)\nproject(sum C)\nadd_executable(sum sum.c)\nenable_testing()\n"
               "add_test(NAME adds_up COMMAND sum)\n")
    _, passed, failed = passes_and_then_fails(
        make_repo, "cmake", {"CMakeLists.txt": project, "sum.c": "int main(void) { return 2 + 2 != 4; }\n"},
        {"sum.c": "int main(void) { return 2 - 2 != 4; }\n"})
    assert (passed["tests"]["ran"], failed["failing"]) == (1, ["adds_up"])


@pytest.fixture
def server_with_node(configured):
    """Node may be installed outside /usr."""
    home = Path(shutil.which("node")).resolve().parents[1]
    return configured(f"[checks]\nmounts = ['{home}']\npath = '{home}/bin:/usr/bin:/bin'\n")


def test_node(server_with_node, make_repo):
    manifest = {"name": "app", "dependencies": {"add": "file:vendor/add"}}
    lock = {"name": "app", "lockfileVersion": 3, "packages": {
        "": manifest, "node_modules/add": {"resolved": "vendor/add", "link": True}, "vendor/add": {"version": "1.0.0"}}}
    repo = make_repo({
        POLICY: EXAMPLES["node"], "package.json": json.dumps(manifest), "package-lock.json": json.dumps(lock),
        "vendor/add/package.json": '{"name": "add", "version": "1.0.0"}',
        "vendor/add/index.js": "module.exports = (a, b) => a + b\n",
        "twice.test.js": "require('node:test')('doubles', () => require('assert').equal(require('./twice')(3), 6))\n",
    }, server=server_with_node)
    assert settled(repo)["health"] == "red"
    agent = repo.clone()
    agent.land({"twice.js": "module.exports = a => require('add')(a, a)\n"})
    returned = agent.change({"twice.js": "module.exports = a => a\n"}).refused("check-failed")
    assert "failed 1 of 1 tests: doubles" in returned.outcome["message"]
    assert ["added 1 package" in log_of(repo, run) for run in runs(repo)] == [True] + [False] * 6


def test_affected(server_with_node, make_repo):
    tests = {f"{name}.test.js": f"require('node:test')('{name}', () => require('./{name}'))\n" for name in "ab"}
    repo = make_repo({POLICY: EXAMPLES["affected"], "a.js": "", "b.js": "", **tests}, server=server_with_node)
    for files in ({"a.js": "// Fine\n"}, {"unused.js": ""}):
        repo.propose(files).landed()
    assert [run["summary"] for run in runs(repo, purpose="gate")] == ["passed 1 test", "passed"]
    assert "tests: b" in repo.propose({"b.js": "throw 1\n"}).refused("check-failed").outcome["message"]


def test_browser(make_repo):
    page = "<h1>Loading</h1><script>document.querySelector('{}').textContent = 'Ready'</script>\n"
    repo, *both = passes_and_then_fails(make_repo, "browser", {"site/index.html": page.format("h1")},
                                        {"site/index.html": page.format("h2")})
    ready, loading = (repo.call("GET", f"/runs/{run['id']}/file?name=home.png").body for run in both)
    assert ready.startswith(b"\x89PNG") and loading.startswith(b"\x89PNG") and ready != loading


def test_latency(make_repo):
    repo, passed, failed = passes_and_then_fails(make_repo, "latency", {"server.py": SERVER.format([])},
                                                 {"server.py": SERVER.format(["/?n=3", "/?n=5", "/?n=8"])})
    assert float(re.search(r"p95 (\S+) s", log_of(repo, failed))[1]) >= 0.3
    assert [file["name"] for file in passed["files"]] == ["seconds.txt"]
