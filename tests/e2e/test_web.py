"""The web view, in a real browser. Each test also fails if the console has an error."""
import base64

import pytest
from harness import POLICY, wait_for
from harness.checks import check, settled, status
from selenium.webdriver.common.keys import Keys

SECTIONS = ["", "landings", "code", "requests", "board", "board?by=person", "review", "checks"]
FILES = {POLICY: "[review]\nprotect = ['infra/**']\n", "src/rate.ts": "one\ntwo\n", "infra/deploy": "1\n"}
MARKUP = "<img src=x onerror=alert(1)><b>bold"


@pytest.fixture
def repo(make_repo):
    return make_repo(FILES)


def visit(browser, repo, path="", user=None):
    """As the owner by default."""
    browser.open(f"{repo.server.url}/{repo.name}/{path}#token={(user or repo.server.owner).token}")
    browser.see("Sign out")


def hold(repo, files={"infra/deploy": "2\n"}, *options, **fields):
    return repo.propose(files, *options, **fields).refused("held").proposal


def test_a_protected_branch_has_its_own_pages(browser, make_repo):
    repo = make_repo({POLICY: "[branches]\nprotect = ['release/*']\n", "a": "1\n"})
    assert repo.clone(role="member").push("HEAD:refs/heads/release/1").ok
    fix = repo.propose({"fix": ""}, message="Fix it\n").landed()
    repo.propose({"later": ""}, message="Only on trunk\n").landed()
    repo.api("POST", f"/landings/{fix}/backport", {"branch": "release/1"})
    visit(browser, repo)
    browser.click("release/1")
    browser.see("release/1", "#top")
    browser.click("Landings")
    browser.see("The commits of release/1")
    assert "Only on trunk" not in browser.text()
    browser.click("Fix it")
    browser.see(fix[:7], ".facts")
    browser.click("Code")
    browser.see("fix", ".map")
    assert "later" not in browser.text(".map")


def test_sign_in_watch_a_landing_approve_a_held_change_and_follow_a_line_to_its_why(browser, start_server, make_repo):
    repo = make_repo(FILES, server=start_server())
    admin = repo.server.add_user("admin")
    browser.open(repo.server.url)
    browser.fill("token", admin.token + Keys.ENTER)
    browser.click(repo.name)
    browser.see("Nothing has landed yet")
    assert admin.token not in browser.script("return JSON.stringify(localStorage) + document.cookie + location")

    repo.propose({"src/rate.ts": "one\ntwo\nburst\n"}, "why=Peaks time out", message="Allow bursts\n").landed()
    browser.see("Allow bursts")
    held = hold(repo, message="Scale up\n")
    browser.click("Scale up")
    browser.see("+2", ".added")
    browser.click("Approve")
    browser.fill("reason", "We need it")
    browser.click("Approve")
    browser.see("Landed as")
    landed = repo.outcome(held)["commits"][0]["to"]
    browser.click(landed[:7])
    for words in ("Intact", f"approve, by {admin.name}", "We need it"):
        browser.see(words)

    browser.click("Code")
    browser.click("rate.ts")
    browser.click("burst", "td")
    browser.see("Peaks time out", ".why")
    browser.click("one", "td")
    browser.see("imported history", ".why")

    browser.click("Sign out")
    browser.see("Sign in to FastTrunk")
    assert len(repo.server.items(f"/tokens?user={admin.name}")) == 1


def test_a_wrong_token_is_explained(browser, repo):
    browser.open(f"{repo.server.url}/{repo.name}")
    browser.fill("token", "ft_wrong" + Keys.ENTER)
    browser.see("token", "[role=alert]")
    assert ["401" in error for error in browser.errors()] == [True]


def test_a_rejection_can_teach_a_rule(browser, repo):
    held = hold(repo, {"infra/deploy": "debug = true\n"})
    visit(browser, repo, f"review/{held}")
    browser.click("Reject")
    browser.fill("reason", "Never in production")
    browser.click("Add a rule", "label")
    browser.fill("forbid", "debug = (")
    browser.click("Reject")
    browser.see("pattern", "[role=alert]")
    assert ["400" in error for error in browser.errors()] == [True]
    browser.fill("forbid", "debug = true")
    browser.fill("paths", "src/**")
    browser.click("Reject")
    browser.see("Returned")
    wait_for(lambda: repo.api("GET", "/rules")["items"], "the rule")
    assert "Never in production" in repo.propose({"src/b": "debug = true\n"}).refused("rule").text


def test_a_red_trunk_shows_its_culprit_and_log_and_can_be_reverted(browser, make_repo):
    repo = make_repo({POLICY: check(), "src/a": ""})
    settled(repo)
    visit(browser, repo)
    bad = repo.propose({"src/b": "BAD\n"}, message="Break it\n").landed()
    browser.click("Trunk is red")
    for words in ("Break it", "src/b:BAD", f"first fails at {bad[:7]}"):
        browser.see(words)
    browser.click("Revert")
    browser.fill("reason", "It broke trunk")
    browser.click("Revert")
    browser.see("Landed")
    browser.click("Checks")
    browser.see("Trunk is green")
    assert repo.lineage(status(repo)["certified"])["reverts"] == bad


def test_the_board_and_the_map_show_who_has_what(browser, repo):
    agent = repo.server.add_user()
    first = repo.api("POST", "/intents", {"title": "Raise the limit", "paths": ["src/*.ts"]})["id"]
    repo.api("POST", "/intents", {"title": "Announce it", "after": [first]})
    repo.propose({"src/rate.ts": "1\ntwo\n"}).landed()
    repo.propose({"src/rate.ts": "2\ntwo\n"}).refused("conflict")
    repo.api("POST", "/intents/take", user=agent)
    visit(browser, repo, "board")
    browser.see("Announce it", "[data-key=Blocked]")
    assert [len(browser.all(f".graph {part}")) for part in ("a", "path")] == [2, 1]
    browser.click("By person")
    browser.see("Raise the limit", f"[data-key={agent.name}]")
    browser.click("Code")
    browser.see(f"leased: {agent.name}, 1 return, 1 landing", ".map .leased.hot")
    repo.api("POST", f"/intents/{first}/escalate", {"reason": "How far?"}, agent)
    browser.click("Overview")
    browser.click("Raise the limit")
    browser.click("Reopen")
    browser.click("Reopen")
    wait_for(lambda: repo.api("GET", f"/intents/{first}")["state"] == "open", "it to open")


def test_a_request_is_made_answered_followed_and_cancelled(browser, repo):
    visit(browser, repo, "requests")
    browser.click("New request")
    browser.fill("text", "Let guests order")
    browser.click("Request")
    browser.see("waits for a planner")
    repo.api("POST", "/intents/take")
    repo.api("POST", "/intents/1/plan", {"questions": ["With an email address?"]})
    browser.click("Overview")
    browser.click("Let guests order")
    browser.click("Answer")
    browser.fill("text", "Yes")
    browser.click("Answer")
    wait_for(lambda: repo.api("POST", "/intents/take"), "the answer")
    repo.api("POST", "/intents/1/plan", {"tasks": [{"key": "a", "title": "Form"}, {"title": "Mail", "after": ["a"]}]})
    repo.api("POST", "/intents/1/attempts", {"ending": "planned", "costMicros": 1_250_000})
    browser.see("$1.25")
    browser.see("Mail", ".graph text, .row")
    browser.click("Form", ".row a")
    browser.click("Race")
    browser.click("Race")
    browser.see("being built")
    browser.click("Requests")
    browser.click("New request")
    browser.fill("text", "let a guest order")
    browser.click("Request")
    browser.see("Request 1 says much the same", "[role=alert]")
    browser.click("Cancel")
    browser.click("Let guests order")
    browser.click("Cancel")
    browser.click("Stop the work")
    browser.see("not-built")


def test_a_large_file_hides_no_other_and_a_held_page_follows_its_proposal(browser, repo):
    held = hold(repo, {"a.txt": "line\n" * 10_100, "infra/deploy": "2\n", "z.txt": "last\n"})
    visit(browser, repo, f"review/{held}")
    assert browser.text(".card h3").splitlines() == ["infra/deploy", "a.txt (new)", "z.txt (new)"]
    assert "the end of a.txt (new) is left out" in browser.text(".notice.warn").lower()
    repo.api("POST", f"/proposals/{held}/withdraw")
    browser.see("Returned", ".notice")


def test_a_public_repository_reads_without_a_token_and_keeps_its_held_changes_back(browser, make_repo):
    repo = make_repo(FILES, public=True)
    hold(repo)
    for section in SECTIONS[::-1]:
        browser.open(f"{repo.server.url}/{repo.name}/{section}")
        assert "infra/deploy is protected" not in browser.text() and not browser.all(".notice.bad")
    repo.propose(message="Seen by all\n").landed()
    browser.see("Seen by all")


def test_only_an_admin_is_offered_decisions_on_a_protected_path(browser, repo):
    visit(browser, repo, f"review/{hold(repo)}", repo.server.add_user("member"))
    assert "does not wait for your decision" in browser.text() and not browser.all(".heading button")


def test_empty_pages_give_the_next_command(browser, make_repo):
    repo = make_repo(audit=False)
    visit(browser, repo)
    for section in SECTIONS:
        browser.open(f"{repo.server.url}/{repo.name}/{section}")
        assert browser.text(".empty pre").startswith("git ")


@pytest.mark.parametrize("width, scheme", [(1280, "light"), (340, "dark")])
def test_words_of_users_stay_text_and_every_page_fits_the_screen(browser, make_repo, width, scheme):
    words, name = f"{MARKUP} {'long' * 30}", f"{MARKUP}#?%.txt"
    repo = make_repo(FILES | {POLICY: FILES[POLICY] + check(f"echo '{words}'; [ ! -e src/red ]", MARKUP)})
    settled(repo)
    repo.api("POST", "/requests", {"text": words})
    intent = repo.api("POST", "/intents", {"title": words, "why": words, "paths": [name]})["id"]
    repo.api("POST", "/intents", {"title": words, "after": [intent], "force": True})
    landed = repo.propose({name: words, "src/red": ""}, f"why={words}", f"model={MARKUP}", message=words).landed()
    held = hold(repo, {"infra/deploy": f"{words}\u202e\U000e0041\n"}, f"intent={intent}", message=words)
    settled(repo)
    browser.show_as(width, scheme)
    visit(browser, repo)
    assert browser.script("return getComputedStyle(document.body).color").startswith(
        "rgb(22," if scheme == "light" else "rgb(227,")
    for section in [*SECTIONS, f"landings/{landed}", f"board/{intent}", "requests/1", "checks/2", f"review/{held}"]:
        browser.open(f"{repo.server.url}/{repo.name}/{section}")
        assert MARKUP in browser.text() and not browser.all("main :is(img, b)"), section
        assert browser.script("return document.documentElement.scrollWidth") <= width, section
    assert "‹U+202E›‹U+E0041›" in browser.text(".added")
    browser.click("Code")
    browser.click(MARKUP, ".cell")
    browser.see(MARKUP, "td")


def test_a_diff_cannot_pose_as_another_file(browser, repo):
    visit(browser, repo, "review/" + hold(repo, {"infra/deploy": "++ src/harmless\n@@ -1,1 +1,1 @@\n"}))
    assert (browser.text(".card h3"), len(browser.all(".added"))) == ("infra/deploy", 2)


def test_the_keyboard_is_enough_and_focus_outlasts_a_redraw(browser, repo):
    def tab_to(words):
        for _ in range(60):
            browser.press(Keys.TAB)
            if browser.focused() == words:
                return
        pytest.fail(f"Tab does not reach {words}")
    repo.propose({"src/rate.ts": "one\n2\n"}, "why=Digits are shorter", message="First\n").landed()
    visit(browser, repo)
    tab_to("First")
    repo.propose(message="Second\n").landed()
    browser.see("Second")
    assert browser.focused() == "First"
    browser.open(f"{repo.server.url}/{repo.name}/code/src/rate.ts")
    tab_to("1")
    browser.press(Keys.ARROW_DOWN + Keys.ENTER)
    browser.see("Digits are shorter", ".why")


def test_a_revoked_token_ends_the_session(browser, repo):
    user = repo.server.narrow(repo.server.owner)
    visit(browser, repo, user=user)
    repo.server.api("DELETE", f"/tokens/{user.token_id}")
    browser.see("Sign in to FastTrunk")
    browser.see("Your session has ended. Sign in again.")
    assert all("401" in error for error in browser.errors())


def test_pages_have_a_strict_policy_and_tell_nothing_without_a_token(server, repo):
    pages = [server.request("GET", path) for path in ("/", f"/{repo.name}", "/absent/board")]
    assert {(page.status, page.body) for page in pages} == {(200, pages[0].body)}
    policy = pages[0].headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert server.request("GET", "/-/absent.js").status == 404


@pytest.mark.parametrize("headers, allowed", [
    ({"Sec-Fetch-Site": "cross-site"}, False), ({"Sec-Fetch-Site": "same-site"}, False),
    ({"Origin": "http://elsewhere.invalid"}, False), ({"Origin": "null"}, False),
    ({"Sec-Fetch-Site": "same-origin"}, True), ({}, True)], ids=str)
def test_another_site_cannot_use_a_password_that_the_browser_remembers(server, repo, headers, allowed):
    basic = base64.b64encode(f"owner:{server.owner.token}".encode()).decode()
    answer = server.request("POST", f"/api/v1/repos/{repo.name}/pause", "{}",
                            headers=headers | {"Authorization": f"Basic {basic}"})
    assert (answer.status, bool(status(repo)["paused"])) == (200 if allowed else 403, allowed)
