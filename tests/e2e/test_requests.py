"""Requests: intake, plans, questions, stages, cancelling and budgets."""
import pytest
from harness import POLICY
from harness.checks import check, settled
from harness.crew import intent, stage
from test_client import ft

TASKS = [{"key": "b", "title": "Second", "after": ["a"]}, {"key": "a", "title": "First", "paths": ["src/a"]}]


@pytest.fixture
def repo(make_repo):
    return make_repo({POLICY: check() + "[review]\nprotect = ['infra']\n", "src/a": ""})


@pytest.fixture
def planner(repo):
    """An agent that holds the plan intent of request 1."""
    repo.api("POST", "/requests", {"text": "Let guests order"})
    user = repo.server.add_user()
    assert repo.api("POST", "/intents/take", user=user)["kind"] == "plan"
    return user


def test_a_request_goes_through_its_stages_and_its_maker_is_answerable(repo, planner):
    assert stage(repo) == "proposed"
    tasks = repo.api("POST", "/intents/1/plan", {"tasks": TASKS}, planner)["tasks"]
    assert [(task["title"], task["state"], task["after"]) for task in tasks] == [
        ("First", "open", []), ("Second", "blocked", ["2"])]
    repo.propose({"src/b": ""}, "intent=2").landed()
    assert stage(repo) == "building"
    bad = repo.propose({"src/c": "BAD"}, "intent=3").landed()
    settled(repo)
    assert stage(repo) == "checking"
    assert repo.lineage(bad)["intent"] == {"id": "3", "title": "Second", "why": "Let guests order", "request": "1",
                                           "createdBy": "owner", "source": "human"}
    repo.clone().land({"src/c": "mended"})
    settled(repo)
    assert stage(repo) == "shipped"


def test_with_no_check_what_has_landed_is_shipped_until_it_is_reverted(make_repo):
    repo = make_repo({"a": ""})
    repo.api("POST", "/requests", {"text": "Do it"})
    repo.api("POST", "/intents/take")
    repo.api("POST", "/intents/1/plan", {"tasks": [{"title": "It"}]})
    landed = repo.propose(None, "intent=2").landed()
    assert stage(repo) == "shipped"
    repo.api("POST", f"/landings/{landed}/revert", {"reason": "No."})
    assert stage(repo) == "building"


@pytest.mark.parametrize("body, reason", [
    ({"tasks": [{"key": "a", "title": "A", "after": ["b"]}, {"key": "b", "title": "B", "after": ["a"]}]}, "cycle"),
    ({"tasks": [{"key": "a", "title": "A", "after": ["z"]}]}, '"z", which is no task'),
    ({"tasks": [{"key": "a", "title": "A"}] * 2}, "two tasks"),
    ({"tasks": [{"title": "A"}, {"key": "b"}]}, 'task "b": an intent needs a title'),
    ({"tasks": [{"title": "A", "paths": ["../x"]}]}, "not a path"),
    ({"tasks": [{"title": "A", "paths": "x"}]}, 'task number 1: "paths"'),
    ({"tasks": [{"title": "A", "dependsOn": []}]}, "dependsOn"),
    ({"tasks": [{"title": f"T{number}"} for number in range(101)]}, "at most 100"),
    ({"tasks": []}, "either"), ({"tasks": TASKS, "questions": ["Why?"]}, "either"), ({"questions": [""]}, "questions"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_plan_is_explained_and_changes_nothing(repo, planner, body, reason):
    assert reason in repo.call("POST", "/intents/1/plan", body, planner).error(400)["message"]
    assert [one["state"] for one in repo.api("GET", "/intents")["items"]] == ["taken"]


def test_only_people_request_and_only_its_holder_plans_and_no_push_closes_a_plan(repo, planner):
    agent = repo.server.add_user()
    repo.call("POST", "/requests", {"text": "More"}, agent).error(403)
    repo.call("POST", "/requests", {"text": " "}).error(400)
    repo.call("POST", "/intents/1/plan", {"tasks": TASKS}, agent).error(409)
    repo.call("POST", "/requests/1/cancel", {}, repo.server.add_user("member")).error(403)
    assert "asks for a plan" in repo.propose(None, "intent=1", user=planner).text and stage(repo) == "proposed"


def test_questions_wait_for_a_person_whose_answer_goes_to_the_next_planner(repo, planner):
    person = repo.clone(role="member")
    repo.api("POST", "/intents/1/plan", {"questions": ["With an email address?"]}, planner)
    assert stage(repo) == "needs-answer" and repo.api("POST", "/intents/take", user=planner) is None
    assert "With an email address?" in ft(person, "request", "show", "1").stdout
    ft(person, "request", "answer", "1", "Yes")
    assert "no question" in ft(person, "request", "answer", "1", "No", status=2).stderr
    assert repo.api("POST", "/intents/take", user=planner)["why"] == (
        "Let guests order\n\nQuestion: With an email address?\nAnswer: Yes")


def test_intake_points_to_a_likely_duplicate_and_lets_the_person_decide(repo):
    person = repo.clone(role="member")
    ft(person, "request", "Let guests place orders without an account")
    again = ft(person, "request", "Please let a guest place an order without any account", status=1)
    assert "--force" in again.stderr and "request 1" in again.stdout
    for text in ("Do not let guests place orders without an account", "Let guests see prices without an account"):
        ft(person, "request", text)
    ft(person, "request", "Let guests place orders without an account", "--force")
    for number in "14":
        ft(person, "request", "cancel", number)
    ft(person, "request", "Let guests place orders without an account")
    assert len(ft(person, "request").stdout.splitlines()) == 5


def test_cancelling_withdraws_what_is_left_and_refuses_late_work(repo, planner):
    repo.api("POST", "/intents/1/plan", {"tasks": TASKS}, planner)
    held = repo.propose({"infra": ""}, "intent=2").refused("held").proposal
    shown = repo.api("POST", "/requests/1/cancel", {"reason": "We will buy one"})
    assert (shown["stage"], shown["reason"]) == ("not-built", "owner cancelled it: We will buy one")
    assert [task["state"] for task in shown["tasks"]] == ["withdrawn"] * 2
    assert repo.outcome(held)["code"] == "withdrawn"
    assert "cancelled request 1" in repo.propose(None, "intent=3").refused("withdrawn").text


def test_a_revert_does_not_bring_a_cancelled_request_back(repo, planner):
    repo.api("POST", "/intents/1/plan", {"tasks": TASKS}, planner)
    landed = repo.propose(None, "intent=2").landed()
    repo.api("POST", "/requests/1/cancel")
    repo.api("POST", f"/landings/{landed}/revert", {"reason": "No."})
    assert repo.api("POST", "/intents/take") is None


@pytest.mark.parametrize("whose, unit", [("1", "--cost"), ("request", "--tokens"), ("user", "--cost"),
                                         ("repository", "--tokens")])
def test_at_a_cap_the_work_waits_for_a_raise(start_server, make_repo, whose, unit):
    repo = make_repo({"a": ""}, server=start_server())
    repo.api("POST", "/requests", {"text": "Do it"})
    repo.api("POST", "/intents/take")
    repo.api("POST", "/intents/1/plan", {"tasks": TASKS})
    ft(repo.clone(role="admin"), "budget", whose, unit, "3")
    repo.api("POST", "/intents/1/attempts", {"ending": "planned", "tokens": 3, "costMicros": 3_000_000})
    for _ in range(2):
        assert repo.api("POST", "/intents/take") is None
        assert intent(repo, 2)["waitsFor"] == "budget" and repo.api("GET", "/status")["overBudget"] == 1
        repo.server.restart()
    repo.call("POST", "/intents/2/take").error(409)
    assert "is used up" in repo.api("GET", "/requests/1")["reason"]
    ft(repo.clone(role="admin"), "budget", whose, unit, "4")
    assert repo.api("POST", "/intents/take")["id"] == "2"


def test_attempts_are_reported_only_by_who_took_it_and_are_not_public(make_repo):
    repo = make_repo({"a": ""}, public=True)
    repo.api("POST", "/requests", {"text": "Do it"})
    repo.api("POST", "/intents/take")
    repo.call("POST", "/intents/1/attempts", {"ending": "failed"}, repo.server.add_user()).error(409)
    repo.call("POST", "/intents/1/attempts", {"ending": "fine"}).error(400)
    repo.server.request("GET", f"/api/v1/repos/{repo.name}/intents/1/attempts").error(401)
    assert repo.server.request("GET", f"/api/v1/repos/{repo.name}/requests/1").json["spent"] is None
