"""Versions of a project, served as running apps."""
import http.client
from urllib.parse import urlsplit

import pytest
from harness import POLICY, unique, wait_for
from harness.apps import APP, SERVE, app_files
from harness.checks import SUITE, check, settled
from harness.cluster import through
from test_candidates import enter, race
from test_check_runs import processes_named

PREVIEW = f"[preview]\nserve = '{SERVE}'\n[review]\nprotect = ['title']\n"


class Visitor:
    """A browser without scripts."""

    def __init__(self, url):
        self.address, self.cookie = urlsplit(url), ""

    def enter(self):
        self.cookie = self.ask(f"{self.address.path}?{self.address.query}")[0].getheader("Set-Cookie", "").split(";")[0]
        return self

    def ask(self, path, method="GET", body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.address.port)
        connection.request(method, path, body, {"Host": self.address.netloc, "Cookie": self.cookie} | headers)
        response = connection.getresponse()
        return response, response.read().decode()

    def status(self, path="/", **headers):
        return self.ask(path, **headers)[0].status

    def page(self):
        wait_for(lambda: self.status() != 503, "the app to start")
        return self.ask("/")[1]


def visit(repo, proposal=None, **options):
    return Visitor(repo.api("POST", "/previews", {"proposal": proposal}, **options)["url"]).enter()


def held(repo, title):
    return repo.propose({"title": title}).refused("held").proposal


@pytest.fixture
def shop(make_repo, start_server):
    return lambda more="", **limits: make_repo({POLICY: PREVIEW + more, "src/a": "", **app_files()},
                                               server=start_server(limits=limits))


def test_trunk_is_shown_as_certified_and_a_held_change_as_pushed(shop):
    repo = shop(check(SUITE))
    settled(repo)
    admin = repo.clone(role="admin")
    admin.land({"app.py": "broken", "src/a": "BAD"})
    assert "The shop" in Visitor(admin.git("ft", "preview")).enter().page()
    proposal = held(repo, "Held")
    assert "Held" in Visitor(admin.git("ft", "preview", proposal)).enter().page()
    assert repo.call("POST", "/previews", {"proposal": "99"}).status == 404


def test_each_candidate_is_shown_from_its_contest_until_that_ends(shop, browser):
    repo = shop()
    first, second, third = race(repo, 3)
    proposals = [enter(repo, rival, {"src/a": name, "app.py": APP.replace("<title>Shop", f"<title>{name}")})
                 for rival, name in ((first, "First"), (second, "Second"))]
    assert ["<title>First" in visit(repo, proposal).page() for proposal in proposals] == [True, False]
    browser.open(f"{repo.server.url}/{repo.name}/board/1#token={repo.server.owner.token}")
    browser.click("Preview")
    [link] = wait_for(lambda: browser.all("dialog a[href*=ticket]"), "the link")
    assert "<title>First" in Visitor(link.get_attribute("href")).enter().page()
    enter(repo, third, {"src/a": "Third"})
    wait_for(lambda: not repo.proposals("queued"), "the contest to end")
    assert repo.call("POST", "/previews", {"proposal": proposals[0]}).status == 404


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_an_app_ends_with_its_server_and_opens_again_after_a_restart(make_repo, start_server, end):
    marker = unique("app")
    repo = make_repo({POLICY: PREVIEW.replace(SERVE, f"{SERVE} {marker}"), **app_files()}, server=start_server())
    proposal = held(repo, "Held")
    before = visit(repo, proposal)
    assert "Held" in before.page() and processes_named(marker)
    getattr(repo.server, end)()
    wait_for(lambda: not processes_named(marker), "the app to end")
    repo.server.start()
    after = visit(repo, proposal)
    assert "Held" in after.page()
    assert after.status(Host=before.address.netloc, Cookie=before.cookie) == 410


def test_a_follower_runs_its_own_previews_and_they_outlast_the_leader(start_cluster):
    cluster = start_cluster(2)
    leader, follower = cluster.roles()
    repo = cluster.repo(leader, {POLICY: PREVIEW, **app_files()})
    visitor = visit(through(follower, repo), held(repo, "Held"))
    assert visitor.address.port == urlsplit(follower.url).port and "Held" in visitor.page()
    leader.kill()
    assert cluster.leader() is follower and "Held" in visitor.page()


def test_the_app_gets_requests_whole_but_for_the_visitors_cookie(shop):
    visitor = visit(shop())
    visitor.page()
    response, seen = visitor.ask("/echo?q=%20", Cookie=f"own=1; {visitor.cookie}")
    assert seen.startswith("/echo?q=%20") and "own=1" in seen and "fasttrunk" not in seen
    assert response.headers.get_all("Set-Cookie") == ["a=1", "b=2"]
    assert visitor.ask("/join", "POST", "x" * 100_000)[1] == "x" * 100_000
    assert visitor.ask("/api/v1/me")[1] == "No" and visitor.ask("/", "HEAD")[1] == ""


def test_only_those_who_may_read_the_change_get_in(shop):
    repo = shop()
    viewer = repo.server.add_user("viewer")
    first, other = visit(repo, user=viewer), visit(repo, held(repo, "Secret"))
    assert "The shop" in first.page() and first.address.netloc != other.address.netloc
    assert other.status(Cookie=first.cookie) == other.status(Cookie="") == 403
    assert Visitor(first.address.geturl()).enter().status() == 403
    repo.server.api("DELETE", f"/users/{viewer.name}")
    assert first.status() == 403


def test_previews_are_bounded_and_stop_when_idle(shop):
    repo = shop(previews_running_max=1, preview_idle_seconds_max=3)
    proposal, first = held(repo, "Held"), visit(repo)
    assert visit(repo).address.netloc == first.address.netloc
    assert repo.call("POST", "/previews", {"proposal": proposal}).status == 503
    wait_for(lambda: first.status(Cookie="") == 410, "the preview to stop")
    assert "Held" in visit(repo, proposal).page()


def test_an_app_that_does_not_start_shows_its_log(shop):
    repo = shop()
    repo.clone().land({"app.py": "import nothing_like_it\n"})
    page = visit(repo).page()
    assert "ended with exit code 1" in page and "nothing_like_it" in page


def test_without_a_command_or_host_names_it_says_what_to_set(repo, make_repo, configured):
    assert b"[preview]" in repo.call("POST", "/previews").body
    files, config = {POLICY: PREVIEW, **app_files()}, 'public-url = "https://git.example.com"\n'
    assert b"preview-url" in make_repo(files, server=configured(config)).call("POST", "/previews").body
    named = make_repo(files, server=configured(config + 'preview-url = "https://*.Apps.example.net/"\n'))
    assert urlsplit(named.api("POST", "/previews")["url"]).netloc.endswith(".apps.example.net")


def test_a_held_changes_script_cannot_reach_the_api_as_the_reviewer(shop, browser):
    repo = shop()
    api, reviewer = f"{repo.server.url}/api/v1", repo.server.add_user("admin")
    proposal = held(repo, f"""Held</h1><pre id="found"></pre><script>
        const tried = (url, options) => fetch(url, {{ credentials: "include", ...options }})
            .then((answer) => answer.text(), () => "blocked");
        Promise.all([tried("{api}/me"), tried("/api/v1/me"),
                     tried("{api}/repos/{repo.name}/pause", {{ method: "POST", mode: "no-cors", body: "{{}}" }})])
            .then((all) => found.textContent = JSON.stringify([...all, localStorage.length, document.cookie, opener]));
        </script>""")
    browser.open(f"{repo.server.url}/{repo.name}/review/{proposal}#token={reviewer.token}")
    own_tab = browser.driver.current_window_handle
    browser.click("Preview")
    browser.click("Open the app")
    [tab] = wait_for(lambda: set(browser.driver.window_handles) - {own_tab}, "a new tab")
    browser.driver.switch_to.window(tab)
    try:
        browser.see('["blocked","No","",0,"",null]', "#found")
    finally:
        browser.driver.close()
        browser.driver.switch_to.window(own_tab)
        # The app's tab logs its blocked requests and its missing icon for as long as it is open.
        browser.errors()
    assert repo.api("GET", "/status")["paused"] is None
