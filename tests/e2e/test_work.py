"""Intents, leases, claims and turns, through the API and stock git."""
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import POLICY, SHORT_TURNS, unique, wait_for


def declare(repo, *paths, user=None, **fields):
    return repo.api("POST", "/intents", {"title": unique("Task "), "paths": paths, **fields}, user)["id"]


def take(repo, user, **body):
    return (repo.api("POST", "/intents/take", body, user) or {}).get("id")


def intent(repo, number):
    return repo.api("GET", f"/intents/{number}")


def start_take(repo, user, wait=60):
    """Sends a waiting take, and returns its connection."""
    connection = repo.server.connect()
    connection.request("POST", f"/api/v1/repos/{repo.name}/intents/take", json.dumps({"wait": wait}),
                       {"Authorization": f"Bearer {user.token}"})
    return connection


def earn_turn(slow, quick):
    """Has `slow` overtaken twice on the file `count`, and returns the second refusal."""
    for _ in range(2):
        slow.catch_up().commit({"count": unique("slow")})
        quick.catch_up().land({"count": unique("quick")})
        push = slow.propose().refused("conflict")
    return push


def test_a_landing_closes_its_intent_and_the_next_take_says_why_it_was_made(make_repo):
    repo = make_repo({"src/rate.ts": "10\n"})
    person, agent = repo.server.add_user("member"), repo.clone()
    first = declare(repo, "src/rate.ts", title="Raise the limit", why="Clients time out", user=person)
    second = declare(repo, "src/", after=[first])
    assert (intent(repo, second)["state"], take(repo, agent.user)) == ("blocked", first)
    commit = agent.land({"src/rate.ts": "20\n"}, f"intent={first}", message="Make it 20\n")
    assert repo.lineage(commit)["intent"] == {"id": first, "title": "Raise the limit", "why": "Clients time out",
                                              "createdBy": person.name, "source": "human"}
    assert (intent(repo, first)["state"], intent(repo, first)["commit"]) == ("landed", commit)

    taken = repo.api("POST", "/intents/take", user=agent.user)
    assert (taken["id"], taken["lease"]["user"]) == (second, agent.user.name)
    assert [(each["commit"], each.get("why")) for each in taken["recent"]] == [(commit, "Clients time out"),
                                                                               (repo.root, None)]
    assert f"intent {first} is already landed" in agent.change({"more": ""}, f"intent={first}").text


def test_a_lease_tells_its_holder_and_refuses_only_a_push_that_names_it(repo):
    holder, other = repo.clones(2)
    number = declare(repo, "README")
    assert take(repo, holder.user) == number
    commit = other.land({"README": "Moved\n"})
    [notice] = intent(repo, number)["notices"]
    assert (notice["type"], notice["commit"], notice["paths"]) == ("lease.moved", commit, ["README"])
    assert holder.user.name in other.change({"new": ""}, f"intent={number}").refused("forbidden").text
    for verb, status in [("release", 403), ("escalate", 403), ("withdraw", 403), ("renew", 409), ("take", 409)]:
        repo.call("POST", f"/intents/{number}/{verb}", user=other.user).error(status)
    assert repo.api("POST", f"/intents/{number}/release", user=holder.user)["state"] == "open"
    other.propose(f"intent={number}").landed()


def test_a_waiting_take_wakes_when_a_lease_fades_and_a_fetch_renews_one(make_repo):
    repo = make_repo({POLICY: "[leases]\nseconds = 1\n"})
    holder, other = repo.clone(), repo.server.add_user()
    first, second = declare(repo, "a", priority=9), declare(repo, "a")
    assert take(repo, holder.user) == first
    assert take(repo, other, wait=60) == second
    wait_for(lambda: intent(repo, first)["state"] == "open", "the lease to end")

    repo.clone(role="admin").land({POLICY: "[leases]\nseconds = 600\n"})
    mine = declare(repo, "b", priority=10)
    fades = repo.api("POST", f"/intents/{mine}/take", user=holder.user)["lease"]["fades"]
    wait_for(lambda: holder.fetch() and intent(repo, mine)["lease"]["fades"] > fades, "a fetch to renew the lease")


def test_more_takers_than_threads_each_get_their_own(repo):
    agent = repo.server.add_user()
    waiting = [start_take(repo, agent) for _ in range(50)]
    declared = {declare(repo) for _ in waiting}
    assert {json.loads(connection.getresponse().read())["id"] for connection in waiting} == declared
    assert repo.call("POST", "/intents/take", {"wait": 0.05}, agent).status == 204


def test_a_taker_that_hangs_up_gets_nothing(repo):
    agent = repo.server.add_user()

    def stays_open():
        start_take(repo, agent).close()
        take(repo, agent, wait=0.1)
        return intent(repo, declare(repo))["state"] == "open"

    wait_for(stays_open, "an intent that no absent taker gets")


def test_stopping_and_deleting_release_those_who_wait(make_repo, start_server):
    server = start_server()
    kept, deleted = (make_repo({"a": ""}, server=server, audit=False) for _ in range(2))
    agent = server.add_user()
    on_kept, on_deleted = start_take(kept, agent, 3600), start_take(deleted, agent, 3600)
    take(kept, agent, wait=0.2)
    deleted.api("DELETE", "")
    assert on_deleted.getresponse().status in (204, 404)
    server.stop()
    assert on_kept.getresponse().status == 204


def test_a_near_duplicate_gets_the_first_back_unless_forced(repo):
    first = repo.call("POST", "/intents", {"title": "Fix the login crash", "paths": ["src/login.ts"]})
    again = repo.call("POST", "/intents", {"title": "fix crash in login"})
    assert (first.status, again.status) == (201, 200)
    assert (again.json["id"], again.json["duplicate"]) == (first.json["id"], True)
    assert repo.call("POST", "/intents", {"title": "Fix the login crash", "paths": ["app"]}).status == 201
    assert repo.call("POST", "/intents", {"title": "Fix the login crash", "force": True}).status == 201


def test_an_escalated_intent_waits_for_a_person(repo):
    agent, person = repo.server.add_user(), repo.server.add_user("member")
    number = declare(repo, "a")
    take(repo, agent)
    escalated = repo.api("POST", f"/intents/{number}/escalate", {"reason": "Needs a key"}, agent)
    assert (escalated["state"], escalated["reason"], escalated["lease"]) == ("escalated", "Needs a key", None)
    assert take(repo, agent) is None
    repo.call("POST", f"/intents/{number}/reopen", user=agent).error(403)
    repo.api("POST", f"/intents/{number}/reopen", user=person)
    assert take(repo, agent) == number


def test_lists_page_and_filter(repo):
    numbers = [declare(repo) for _ in range(7)]
    repo.api("POST", f"/intents/{numbers[1]}/withdraw")
    repo.api("POST", f"/intents/{numbers[4]}/take")

    def listed(query):
        return [each["id"] for each in repo.server.items(f"/repos/{repo.name}/intents?limit=2&{query}")]

    assert listed("") == numbers
    assert listed("state=open,taken") == numbers[:1] + numbers[2:]
    assert listed("state=withdrawn,taken") == [numbers[1], numbers[4]]
    assert repo.api("GET", "/status")["intents"] == {"blocked": 0, "open": 5, "taken": 1, "escalated": 0}


@pytest.mark.parametrize("body", [
    {}, {"title": " "}, {"title": 3}, {"title": "a\nb"}, {"title": "x" * 301}, {"title": "x", "path": ["a"]},
    {"title": "x", "paths": "a"}, {"title": "x", "paths": ["../a"]}, {"title": "x", "paths": ["/a"]},
    {"title": "x", "paths": [""]}, {"title": "x", "paths": ["a"] * 1001}, {"title": "x", "why": "y" * 20_000},
    {"title": "x", "priority": 11}, {"title": "x", "priority": -1}, {"title": "x", "priority": 1.5},
    {"title": "x", "after": ["1"]}, {"title": "x", "after": ["one"]}, {"title": "x", "after": [1]},
    {"title": "x", "claims": ["a"]}, {"title": "x", "claims": [{"resource": "a"}]},
    {"title": "x", "claims": [{"resource": "", "action": "add"}]},
    {"title": "x", "claims": [{"resource": "a", "action": "drop"}]}], ids=lambda body: str(body)[:60])
def test_a_bad_intent_is_refused_and_leaves_nothing(repo, body):
    assert repo.call("POST", "/intents", body).error(400, 413)["hint"]
    assert repo.api("GET", "/intents")["items"] == []


def test_other_bad_calls_get_the_error_form(repo):
    first = declare(repo)
    second = declare(repo, after=[first])
    assert "cycle" in repo.call("PATCH", f"/intents/{first}", {"after": [second]}).error(400)["message"]
    for wait in (-1, "5", 1e9):
        repo.call("POST", "/intents/take", {"wait": wait}).error(400)
    for query in ("state=done", "cursor=x", "limit=0"):
        repo.call("GET", f"/intents?{query}").error(400)
    for number in ("99", "x", "01", "9" * 30):
        repo.call("GET", f"/intents/{number}").error(404)
        repo.call("POST", f"/intents/{number}/renew").error(404)
    repo.call("POST", f"/intents/{second}/take").error(409)
    repo.call("POST", f"/intents/{first}/release").error(409)
    repo.call("POST", "/intents/take", user=repo.server.add_user("viewer")).error(403)


def test_the_number_of_live_intents_is_bounded(make_repo, start_server):
    repo = make_repo({"a": ""}, server=start_server(limits={"live_intents_max": 1}))
    number = declare(repo)
    assert "live_intents_max" in repo.call("POST", "/intents", {"title": "More"}).error(503)["message"]
    repo.api("POST", f"/intents/{number}/withdraw")
    declare(repo)


def test_everything_survives_a_kill(make_repo, start_server):
    server = start_server()
    repo = make_repo({"a": "a\n"}, server=server)
    holder, other = repo.clones(2)
    claim = {"resource": "orders", "action": "add"}
    held = declare(repo, "a", priority=9, claims=[claim | {"shape": "log"}])
    rival = declare(repo, "a", claims=[claim | {"shape": "table"}])
    declare(repo, after=[held])
    take(repo, holder.user)
    other.land({"a": "moved\n"})

    def board():
        items = repo.api("GET", "/intents")["items"]
        return [each | {"lease": each["lease"] and each["lease"]["pusher"]} for each in items]

    before = board()
    assert [notice["type"] for notice in before[0]["notices"]] == ["intent.conflict", "lease.moved"]
    assert before[0]["conflictsWith"] == [rival]
    server.kill()
    server.start()
    assert board() == before
    assert take(repo, other.user) is None
    assert declare(repo) == "4"


def test_a_refusal_tells_of_its_turn_which_ends_by_itself(make_repo):
    repo = make_repo({"count": "0\n", **SHORT_TURNS})
    slow, quick = repo.clones(2)
    refusal = earn_turn(slow, quick)
    assert refusal.outcome["turnSeconds"] >= 1 and "your turn" in refusal.text
    quick.catch_up().land({"count": "after the turn\n"})


def test_agents_that_all_increment_one_counter_all_land(make_repo):
    repo = make_repo({"count": "0\n"})

    def increment(clone):
        for _ in range(30):
            count = int((clone.catch_up().path / "count").read_text())
            if clone.change({"count": f"{count + 1}\n"}).ok:
                return True
        return False

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(increment, repo.clones(8)))
    assert repo.files()["count"] == "8\n"


def test_a_file_that_keeps_colliding_opens_one_split_intent(make_repo):
    repo = make_repo({"hot": "0\n", "Cargo.lock": "0\n"})
    repo.propose({"hot": "first\n", "Cargo.lock": "first\n"}).landed()
    for _ in range(12):
        repo.propose({"hot": unique("late"), "Cargo.lock": "late\n"}).refused("conflict")
    [split] = repo.api("GET", "/intents")["items"]
    assert (split["kind"], split["state"], split["paths"]) == ("split", "open", ["hot"])
    repo.clone().land({"hot": "still lands\n"})
