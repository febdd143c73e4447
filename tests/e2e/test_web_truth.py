"""The pages tell how things really stand, in a real browser."""
import pytest
from harness import POLICY, wait_for
from harness.checks import check, wait_for_run
from harness.crew import declare
from harness.models import StandIn
from test_candidates import enter, fates
from test_client import ft
from test_releases import certify, ended, released  # noqa: F401
from test_web import FILES, hold, visit

# The points of every arrow that lie within a card, apart from its ends, or outside the picture.
HIDDEN_POINTS = """
const boxes = [...document.querySelectorAll('.graph rect')].map((box) => box.getBBox());
const view = document.querySelector('.graph svg').viewBox.baseVal;
return [...document.querySelectorAll('.graph path')].flatMap((path) =>
    Array.from({length: 200}, (_, at) => path.getPointAtLength(path.getTotalLength() * at / 200))).filter(({x, y}) =>
    y < view.y || y > view.y + view.height ||
    boxes.some((box) => x > box.x + 1 && x < box.x + box.width - 1 && y > box.y && y < box.y + box.height)).length
"""


@pytest.fixture
def repo(make_repo):
    return make_repo(FILES)


def ask_for(repo, text="Let guests order", user=None, **plan):
    made = repo.api("POST", "/requests", {"text": text, "force": True}, user)
    if plan:
        repo.api("POST", f"/intents/{made['plan']}/take")
        made = repo.api("POST", f"/intents/{made['plan']}/plan", plan)
    return made


def only_errors(browser, words):
    return all(words in error for error in browser.errors())


def test_no_arrow_runs_behind_a_card_and_cards_say_what_they_wait_for(browser, repo):
    for title, after in {"A": "", "B": "", "C": "1", "D": "1", "E": "23", "F": "15"}.items():
        declare(repo, title, after=list(after), force=True)
    visit(browser, repo, "board")
    browser.see("waits for #2, #3", "[data-key='5']")
    assert (len(browser.all(".graph path")), browser.script(HIDDEN_POINTS)) == (6, 0)


def test_an_old_request_still_counts_and_paging_keeps_the_grouping(browser, repo):
    ask_for(repo, "The old one", questions=["Which?"])
    for number in range(60):
        ask_for(repo, f"Wish {number}.")
    visit(browser, repo)
    browser.see("The old one", ".urgent")
    browser.click("Requests")
    browser.see("The old one", "[data-key='Needs an answer']")
    assert [browser.text(f"[data-key='{title}'] h2 .badge") for title in ("Needs an answer", "Proposed")] == ["1", "60"]
    browser.click("By person")
    browser.see("Wish 59.", "[data-key=owner]")
    browser.click("Older")
    browser.see("Wish 39.", "[data-key=owner]")
    assert "Wish 40." not in browser.text() and browser.text(".column h2 .badge") == "61"


def test_a_failed_release_needs_a_person_and_the_live_one_stays_shown(browser, released):  # noqa: F811
    repo = released("[ $(cat v) = 0 ]", tries=1)
    certify(repo, *range(1, 8))
    ended(repo)
    visit(browser, repo)
    browser.see("Release 1", ".tiles")
    browser.click("Release 8 has failed", ".urgent a")
    browser.see("live", ".row[data-key='1']")


@pytest.mark.parametrize("cause", ["hold", "tie", "budget"])
def test_a_request_that_cannot_go_on_needs_a_person(browser, repo, cause):
    made = ask_for(repo, tasks=[{"title": "Form"}])
    task = made["tasks"][0]["id"]
    if cause == "hold":
        hold(repo, {"infra/deploy": "2\n"}, f"intent={task}")
    elif cause == "tie":
        rivals = repo.api("POST", f"/intents/{task}/contest", {"attempts": 2})["entrants"]
        assert fates(repo, [enter(repo, one["intent"], {"a": one["intent"]}) for one in rivals]) == ["held"] * 2
    else:
        repo.api("PATCH", "/requests/1/budget", {"tokens": 1})
        repo.api("POST", f"/intents/{made['plan']}/attempts", {"ending": "planned", "tokens": 5})
        repo.call("POST", "/intents/take")
    visit(browser, repo)
    browser.click("Let guests order", ".urgent a")
    browser.see("budget" if cause == "budget" else "Review it", "main .notice.warn")


def test_a_pause_is_on_every_page_and_leads_to_what_waits(browser, start_server, make_repo):
    repo = make_repo(FILES, server=start_server())
    repo.api("POST", "/pause", {"reason": "An outage"})
    repo.propose({"a": ""}, "wait=no", message="It waits\n")
    visit(browser, repo, "code")
    browser.see("An outage", "#top")
    browser.click("1 change queued")
    browser.see("It waits", ".row")
    browser.click("FastTrunk")
    browser.see("paused", "main .badge")


def test_a_long_request_is_kept_whole_or_its_limit_named(browser, repo):
    visit(browser, repo, "requests")
    browser.click("New request")
    browser.script("document.querySelector('[name=text]').value = 'a'.repeat(7000)")
    browser.click("Request")
    browser.see("6000 bytes", "[role=alert]")
    assert only_errors(browser, "400") and not browser.all("[maxlength]")
    browser.script("document.querySelector('[name=text]').value = 'a'.repeat(5000)")
    browser.click("Request")
    browser.see("In full")
    assert repo.api("GET", "/requests/1")["text"] == "a" * 5000


def test_a_plan_is_withdrawn_by_the_rule_for_cancelling_and_on_the_record(browser, repo):
    maker, other = repo.server.add_user("member"), repo.server.add_user("member")
    ask_for(repo, user=maker)
    assert maker.name in repo.call("POST", "/intents/1/withdraw", {}, other).error(403)["hint"]
    visit(browser, repo, "board/1", other)
    assert "Withdraw" not in browser.text()
    browser.forget()
    visit(browser, repo, "board/1", maker)
    browser.click("Withdraw")
    browser.fill("reason", "Not needed")
    browser.click("Withdraw", "dialog button")
    browser.see("withdrawn", ".badge")
    browser.click("request 1")
    browser.see(f"{maker.name} said: Not needed")
    assert "git ft work" not in browser.text()


def revert(browser, repo, landing):
    visit(browser, repo, f"landings/{landing[:7]}")
    browser.click("Revert")
    browser.fill("reason", "It is wrong")
    browser.click("Revert", "dialog button")


def test_a_revert_behind_a_gate_shows_its_real_state(signals, browser, configured, make_repo):
    gate = check(f"{signals.wait_while('stall')}; ls src/needed", when="before")
    repo = make_repo({POLICY: gate}, server=configured(signals.config))
    landed = repo.propose({"src/needed": ""}).landed()
    signals.set("stall")
    revert(browser, repo, landed)
    browser.see("Queued.")
    assert not browser.all("dialog")
    signals.clear("stall")
    browser.see("Returned.")
    browser.see('Revert "', "h1")
    browser.see("src/needed", ".log")


def test_a_revert_under_a_later_edit_names_it(browser, repo):
    agent = repo.clone()
    first = agent.land({"src/rate.ts": "one\n2\n"})
    agent.catch_up().change({"src/rate.ts": "one\n3\n"}, message="The later edit\n").landed()
    revert(browser, repo, first)
    browser.see("+3", ".quote")
    browser.click("The later edit")
    browser.see("Intact")


def test_a_revert_goes_through_an_upstream(browser, host, fronted):
    repo = fronted()
    revert(browser, repo, repo.clone().land({"a": ""}))
    browser.see(" as ", ".notice.good")
    assert host.tip()[:7] in browser.text(".notice.good") and "a" not in repo.files()


def test_offline_the_page_says_so_and_a_sign_out_is_made_good(browser, start_server, make_repo):
    repo = make_repo(FILES, server=start_server())
    server = repo.server
    visit(browser, repo, "requests")
    session = browser.script("return localStorage['fasttrunk.token']")
    browser.click("New request")
    server.flags += ["--http", server.url.removeprefix("http://")]
    server.stop()
    browser.see("Offline", ".pulse")
    browser.fill("text", "Something")
    browser.click("Request")
    browser.see("Try again when it is back", "[role=alert]")
    browser.click("Cancel")
    browser.click("Sign out")
    browser.see("the server does not know yet")
    server.start()
    wait_for(lambda: server.request("GET", "/api/v1/me", headers={"Authorization": f"Bearer {session}"}).status == 401,
             "the revocation")
    wait_for(lambda: "does not know yet" not in browser.text(), "the notice to go")
    assert only_errors(browser, "net::ERR")


def test_an_open_landing_and_an_open_file_follow_trunk(browser, repo):
    landed = repo.propose({"src/rate.ts": "const limit = 'high'; // why\n"}).landed()
    visit(browser, repo, f"landings/{landed[:9].upper()}")
    assert browser.text(".added [data-syntax]").split("\n") == ["const", "'high'", "// why"]
    repo.api("POST", f"/landings/{landed}/revert", {"reason": "No"})
    browser.see("Reverted by")
    visit(browser, repo, "code/src/rate.ts")
    repo.clone().land({"src/rate.ts": "/* a\n<b>b */ let c\n"})
    browser.see("<b>b */", "[data-syntax=comment]")
    assert not browser.all("main b")


def test_the_figures_and_the_order_are_true(browser, repo):
    old = declare(repo, "The old one")
    newer = [declare(repo, f"Task {number}", force=True) for number in range(5)]
    for number in [*newer, old]:
        repo.propose({number: ""}, f"intent={number}").landed()
    plan = ask_for(repo, tasks=[{"title": "Form"}])["plan"]
    visit(browser, repo)
    browser.see("6 in the busiest minute")
    browser.click("Board")
    browser.see("The old one", "[data-key='Landed lately']")
    assert [title for title in browser.text("[data-key='Landed lately'] .title").split("\n")
            if not title.startswith("Plan")][0] == "The old one"
    visit(browser, repo, f"board/{plan}")
    assert not browser.all(".facts .id")


def test_a_missing_last_newline_is_marked(browser, repo):
    visit(browser, repo, f"review/{hold(repo, {'infra/deploy': '1'})}")
    browser.see("No newline at end of file", ".hunk")


def test_an_error_uses_the_label_of_the_form(browser, repo):
    visit(browser, repo, f"review/{hold(repo)}")
    browser.click("Reject…")
    browser.fill("reason", " ")
    browser.click("Reject", "dialog button")
    browser.see("“Why” is missing", "[role=alert]")
    assert only_errors(browser, "400")


def test_a_running_log_is_followed_without_its_colours(signals, browser, configured, make_repo):
    signals.set("stall")
    script = rf"printf '\033[1;32mfirst\033[0m\n'; {signals.wait_while('stall')}; echo second"
    repo = make_repo({POLICY: check(script)}, server=configured(signals.config))
    clone, number = repo.clone(), wait_for_run(repo, status="running")["id"]
    visit(browser, repo, f"checks/{number}")
    wait_for(lambda: browser.text(".log") == "first", "the first line")
    assert ft(clone, "checks", "log", number).stdout == "first\n"
    signals.clear("stall")
    assert ft(clone, "checks", "log", number, "--follow").stdout == "first\nsecond\n"
    browser.see("first\nsecond", ".log")


def test_a_models_decision_is_shown_on_review(browser, configured, make_repo, request):
    model = StandIn("openai")
    request.addfinalizer(model.close)
    model.will(model.verdict("unsure", reason="A new dependency <b>runs code"))
    repo = make_repo({POLICY: "[review]\ndanger = true\n", "package.json": "{}\n"}, server=configured(model.config()))
    held = repo.propose({"package.json": '{"dependencies": {"left-pad": "1"}}\n'}).proposal
    visit(browser, repo, f"review/{held}")
    browser.see("A new dependency <b>runs code")
    browser.see("model", ".badge")
