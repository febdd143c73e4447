"""A decision covers what its maker was shown, and is refused if that has moved."""
import pytest
from harness import POLICY, numbered
from harness.checks import check
from harness.crew import stage
from test_candidates import enter, fates, race
from test_client import ft
from test_releases import certify, deployed, ended, released  # noqa: F401
from test_review import FILES, approve, edited, hold
from test_web import visit


@pytest.fixture
def repo(make_repo):
    return make_repo(FILES)


def see_refusal(page, words):
    """The dialog stays open and says why. The browser itself logs the status."""
    page.see(words, "dialog [role=alert]")
    assert all("409" in error for error in page.errors())


def ask(repo, question):
    repo.api("POST", "/intents/take")
    repo.api("POST", "/intents/1/plan", {"questions": [question]})


def answers(repo):
    return [exchange["answer"] for exchange in repo.api("GET", "/requests/1")["exchanges"]]


@pytest.fixture
def ask_again(repo):
    """Request 1 has a question. `ask_again()` has someone else answer it, and the planner put another."""
    repo.api("POST", "/requests", {"text": "Clean up the accounts"})
    ask(repo, "Keep the active ones?")

    def move_on():
        repo.api("POST", "/requests/1/answer", {"text": "Of course"})
        ask(repo, "Delete all the others?")
    return move_on


def test_an_answer_is_filed_only_under_its_own_round(repo, ask_again):
    ask_again()
    for body in ({}, {"round": 1}, {"round": 3}):
        assert repo.call("POST", "/requests/1/answer", {"text": "Yes"} | body).status == 409
    assert repo.call("POST", "/requests/1/answer", {"text": "Yes", "round": 0}).status == 400
    assert stage(repo) == "needs-answer"
    repo.api("POST", "/requests/1/answer", {"text": "No", "round": 2})
    assert answers(repo) == ["Of course", "No"]


def test_the_client_answers_the_questions_that_it_showed(repo, ask_again):
    person, newcomer = repo.clone(role="member"), repo.clone(role="member")
    assert "answer 1 --round 1" in ft(person, "request", "show", "1").stdout
    ask_again()
    for clone in (person, person, newcomer):
        assert "git ft request show" in ft(clone, "request", "answer", "1", "Yes", status=2).stderr
    assert "Delete all" in ft(person, "request", "show", "1").stdout
    ft(person, "request", "answer", "1", "--round", "1", "Yes", status=2)
    ft(person, "request", "answer", "1", "No")
    assert answers(repo) == ["Of course", "No"]


def test_a_dialog_answers_the_questions_that_it_shows(browser, repo, ask_again):
    visit(browser, repo, "requests/1")
    browser.click("Answer")
    browser.fill("text", "Yes")
    ask_again()
    browser.see("Delete all", "main")
    browser.click("Answer")
    see_refusal(browser, "round 2")
    browser.click("Cancel")
    browser.click("Answer")
    browser.fill("text", "No")
    browser.click("Answer")
    browser.see("waits for a planner")
    assert answers(repo) == ["Of course", "No"]


@pytest.fixture
def held(repo):
    """A held change to a protected file. Trunk has changed that too, so an approval has it held again for the merge."""
    mine = hold(repo, edited(18))
    assert approve(repo, hold(repo, edited(2)))["status"] == "landed"
    return mine


def version_of(repo, proposal):
    return repo.api("GET", f"/proposals/{proposal}/review")["version"]


def test_an_approval_does_not_cover_a_merge_that_arose_after_it_was_shown(repo, held):
    path, shown = f"/proposals/{held['proposal']}", version_of(repo, held["proposal"])
    assert approve(repo, held, version=shown)["status"] == "held"
    for body in ({}, {"version": shown}):
        assert repo.call("POST", f"{path}/approve", {"head": held["head"]} | body).status == 409
    assert repo.call("POST", f"{path}/reject", {"reason": "No.", "version": shown}).status == 409
    assert approve(repo, held, version=version_of(repo, held["proposal"]))["status"] == "landed"


def test_a_version_outlasts_a_restart_and_unrelated_landings(start_server, make_repo):
    repo = make_repo(FILES, server=start_server())
    held = hold(repo)
    shown = version_of(repo, held["proposal"])
    repo.propose({"README": "2\n"}).landed()
    repo.server.restart()
    assert [approve(repo, held, version=shown)["status"] for _ in range(2)] == ["landed"] * 2


def test_an_approval_of_one_merge_does_not_cover_the_next(repo, held):
    approve(repo, held)
    shown = version_of(repo, held["proposal"])
    agent = repo.clone()
    other = agent.change({"infra/zone": repo.files()["infra/zone"].replace(numbered(20).splitlines()[9], "late")})
    assert approve(repo, other.refused("held").outcome)["status"] == "landed"
    again = approve(repo, held, version=shown)
    assert again["status"] == "held" and "+late" in again["paths"][0]["hunks"]


def test_the_client_approves_what_it_showed(repo, held):
    admin, number = repo.clone(role="admin"), held["proposal"]
    ft(admin, "review", "show", number)
    approve(repo, held)
    assert "git ft review show" in ft(admin, "review", "approve", number, status=2).stderr
    ft(admin, "review", "reject", number, "--reason", "No.", status=2)
    assert "+edit 2" in ft(admin, "review", "show", number).stdout
    ft(admin, "review", "approve", number)
    assert repo.outcome(number)["status"] == "landed"


def test_a_dialog_approves_what_the_page_showed_when_it_opened(browser, repo, held):
    visit(browser, repo, f"review/{held['proposal']}")
    browser.click("Approve")
    approve(repo, held)
    browser.see("+edit 2", "main")
    browser.click("Approve")
    see_refusal(browser, "moved on")
    assert repo.outcome(held["proposal"])["status"] == "held"
    browser.click("Cancel")
    browser.click("Approve")
    browser.click("Approve")
    browser.see("Landed as")


def test_a_choice_does_not_cover_a_rival_that_came_later(make_repo):
    repo = make_repo({POLICY: check(), "src/a": "old\n"})
    first, second, _ = race(repo, 3)
    chosen = repo.outcome(enter(repo, first, {"src/a": "1\n"}))
    shown = version_of(repo, chosen["proposal"])
    rival = enter(repo, second, {"src/a": "2\n"})
    body = {"head": chosen["head"], "version": shown}
    assert repo.call("POST", f"/proposals/{chosen['proposal']}/approve", body).status == 409
    approve(repo, chosen, version=version_of(repo, chosen["proposal"]))
    assert fates(repo, [chosen["proposal"], rival]) == ["landed", "withdrawn"]


def test_a_rollback_is_refused_if_another_release_has_gone_live(browser, released, tmp_path):  # noqa: F811
    repo = released()
    certify(repo, "bad")
    ended(repo)
    admin = repo.clone(role="admin")
    ft(admin, "release")
    visit(browser, repo, "requests")
    browser.click("Roll back")
    browser.see("Release 1 is made again, in place of release 2", "dialog")
    certify(repo, "newer")
    ended(repo)
    assert repo.call("POST", "/releases/rollback", {"live": "2"}).status == 409
    assert "the live release is 3" in ft(admin, "release", "rollback", status=2).stderr
    browser.click("Roll back")
    see_refusal(browser, "live release is 3")
    ft(admin, "release", "rollback", "1")
    ended(repo)
    assert deployed(tmp_path) == ["1 0", "2 bad", "3 newer", "4 0 1"]


def test_resuming_does_not_end_a_later_pause(repo):
    admin = repo.clone(role="admin")
    ft(admin, "pause", "--reason", "Lunch")
    shown = repo.api("GET", "/status")["paused"]
    repo.api("POST", "/pause", {"reason": "An outage"})
    assert repo.call("POST", "/resume", {"paused": shown}).status == 409
    assert "An outage" in ft(admin, "resume", status=2).stderr
    assert repo.api("POST", "/resume", {"paused": repo.api("GET", "/status")["paused"]}) == {"paused": None}
