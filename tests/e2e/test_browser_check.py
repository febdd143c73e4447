"""A check with `serve`, which uses the app in Chromium."""
import pytest
from harness import POLICY
from harness.apps import SERVE, app_files
from harness.checks import check, log_of, runs, settled, wait_for_run

FAULTS = {"link": "clicking /gone on /about: GET /gone answered 404",
          "direct": "loading /cart: GET /cart answered 404",
          "asset": "GET /lost.svg answered 404",
          "form": "submitting the form /join (mail, age, plan) on /about: POST /join answered 500",
          "script": "clicking /cart on /: a script error: ReferenceError: missing is not defined"}


def first_run(repo):
    wait_for_run(repo, id="1", status="failed")
    return runs(repo)[0]


def test_it_finds_each_fault_with_a_screenshot_and_passes_once_they_are_mended(make_repo):
    repo = make_repo({POLICY: check(None, serve=SERVE), **app_files(*FAULTS)})
    failed = first_run(repo)
    problems = [line for line in log_of(repo, failed).splitlines() if line.startswith("FAILED")]
    assert [sum(words in line for line in problems) for words in FAULTS.values()] == [1] * len(FAULTS), problems
    assert failed["summary"].startswith("found 5 problems")
    shots = [file["name"] for file in failed["files"] if "problem" in file["name"]]
    assert len(shots) == 5 and repo.call("GET", f"/runs/1/file?name={shots[0]}").body.startswith(b"\x89PNG")

    repo.clone().land({f"faults/{name}": None for name in FAULTS})
    assert settled(repo)["health"] == "green"
    passed = runs(repo, status="passed")[-1]
    assert passed["summary"].startswith("passed on 5 pages and 1 form; 95% of ")
    assert "joined: mail=sample%40example.com&age=18&plan=basic" in log_of(repo, passed)


ROUTED = """import http.server, os
class Handler(http.server.SimpleHTTPRequestHandler):
    def translate_path(self, path):
        return "index.html"
http.server.ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
ROUTER = """<a href="{0}/help">Help</a> <a href="{0}/gone">Gone</a> <main></main><script>
const pages = {{"/": "Home, which explains error 404", "/help": "What to do if a file is not found"}};
function draw() {{
    const path = location.hash.slice(1) || location.pathname;
    document.querySelector("main").textContent = pages[path] ?? {1};
}}
addEventListener("hashchange", draw);
draw();
</script>"""


@pytest.mark.parametrize("prefix, otherwise, summary", [
    ("", "`${path} was not found`", "found 1 problem: loading /gone: the link on / is dead: /gone shows the same as"),
    ("#", "'404'", "found 1 problem: loading /#/gone: "),
    ("", "pages['/']", "passed on 3 pages"), ("", "'Sign in'", "passed on 3 pages")])
def test_a_dead_link_is_found_though_a_router_answers_200(make_repo, prefix, otherwise, summary):
    files = {"app.py": ROUTED, "index.html": ROUTER.format(prefix, otherwise)}
    repo = make_repo({POLICY: check(None, serve=SERVE), **files})
    settled(repo)
    assert runs(repo)[0]["summary"].startswith(summary)


@pytest.mark.parametrize("page, summary", [
    ("Hi<script>try { null.name } catch (error) { console.error('Caught', error) }</script>", "logged: TypeError"),
    ("<h2>Unexpected Application Error!</h2><h3>No such product</h3><script></script>", "error page: No such product"),
    ("<app-root></app-root><script></script>", "the page is still empty"),
    ("Hi<script src='http://localhost:9/lib.js'></script><script>lib.start()</script>", "may need http://localhost:9"),
    ("Hi<script>console.error(new Error('No team'))</script>", "logged: Error: No team"),
    ("Hi<script>fetch('http://localhost:9').catch((cause) => console.error(cause, new Error('No news')))</script>",
     "passed"),
    ("<body><script>setTimeout(() => document.body.append(document.createElement('canvas')), 1000)</script>", "passed"),
], ids=["caught", "error page", "empty", "outside script", "thrown", "handled", "late"])
def test_a_crash_that_a_framework_catches_is_found(make_repo, page, summary):
    repo = make_repo({POLICY: check(None, serve=SERVE), "app.py": ROUTED, "index.html": page})
    settled(repo)
    assert summary in runs(repo)[0]["summary"]


@pytest.mark.parametrize("keys, summary", [
    ({"serve": SERVE, "p95_ms": 100}, "is slower than 100 ms"),
    ({"serve": "echo no such app; exit 3"}, "failed: the app ended with exit code 3 before it listened on $PORT")])
def test_a_slow_app_fails_and_so_does_one_that_does_not_start(make_repo, keys, summary):
    repo = make_repo({POLICY: check(None, **keys), **app_files("slow")})
    assert first_run(repo)["summary"].startswith(summary)


def test_a_machine_without_a_browser_blames_no_tree(configured, make_repo, signals):
    (signals.path / "chromium-headless-shell").write_text("#!/bin/sh\nexit 1\n")
    (signals.path / "chromium-headless-shell").chmod(0o755)
    server = configured(signals.config + f"path = '{signals.path}:/usr/bin:/bin'\n")
    repo = make_repo({POLICY: check(None, serve=SERVE), **app_files()}, server=server)
    assert "install chromium" in wait_for_run(repo, status="error")["summary"]


@pytest.mark.parametrize("keys, mistake", [
    ({"run": "true", "serve": SERVE}, '"check.run" does not go with "check.serve"'),
    ({"run": "true", "p95_ms": 5}, '"check.p95_ms" needs "check.serve"'),
    ({"run": "true", "run_affected": "false"}, 'needs when = "before"')])
def test_keys_that_do_not_go_together_are_refused(repo, keys, mistake):
    assert mistake in repo.clone(role="admin").change({POLICY: check(**keys)}).text
    assert repo.tip() == repo.root
