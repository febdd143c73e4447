"""Proposing over MCP: contents in place of commits, and reads that the server has recorded."""
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import POLICY, SHORT_TURNS, executable, wait_for
from harness.mcp import Agent, change

TEXT = "".join(f"line {number}\n" for number in range(1, 21))


def edit(number, new):
    return {"old": f"line {number}\n", "new": new}


def other_lands(repo, files):
    Agent(repo).read(*files).land(files)


def moved(outcome):
    return [item["path"] for item in outcome["paths"]]


def test_writes_edits_and_deletions_land_and_close_the_held_intent(make_repo):
    repo = make_repo({"run": executable("old\n"), "gone": "x\n", "text": TEXT})
    agent = Agent(repo)
    agent.call("declare", title="Tidy up")
    number = agent.call("take")["id"]
    agent.read("run", "gone").call("read", path="text", firstLine=3, lastLine=4)
    agent.land({"run": "new\n", "gone": None, "gone/in": {"base64": "AAE=", "executable": True},
                "text": edit(3, "three\n")}, model="some-model")
    assert repo.files() == {"run": executable("new\n"), "gone/in": executable("\0\1"),
                            "text": TEXT.replace("line 3\n", "three\n")}
    lineage = repo.lineage(repo.tip())
    assert (lineage["reads"], lineage["model"], lineage["intent"]["id"]) == ("observed", "some-model", number)
    assert repo.api("GET", f"/intents/{number}")["state"] == "landed"


LIB = "export const one = 1\nexport const two = 2\n"
USE = "import { two } from './lib'\n"
RIVALS = [
    ("stale-read", {"use.ts": USE}, {"lib.ts": "export const one = 1\n"}),
    ("conflict", {"p/a.go": "package p\n\nfunc fooBar() {}\n"}, {"p/b.go": "package p\n\nfunc fooBar() {}\n"}),
    ("conflict", {"migrations/0002_a.sql": "a\n"}, {"migrations/0002_b.sql": "b\n"}),
]


@pytest.mark.parametrize("reads_later", [False, True])
@pytest.mark.parametrize("code, landed, proposed", RIVALS)
def test_what_landed_since_the_first_read_is_checked_across_files(make_repo, code, landed, proposed, reads_later):
    repo = make_repo({"lib.ts": LIB, "other": "1\n", "go.mod": "module m\n", "migrations/0001_start.sql": "\n"})
    agent = Agent(repo).read("lib.ts")
    other_lands(repo, landed | {"other": "2\n"})
    if reads_later:
        agent.read("other")
    assert set(moved(agent.refused(code, proposed))) & {*landed, *proposed}
    assert proposed.items().isdisjoint(repo.files().items())
    agent.land({"fine.txt": "unrelated\n"})


def test_a_use_that_is_mended_after_its_refusal_lands(make_repo):
    repo = make_repo({"lib.ts": LIB})
    agent = Agent(repo).read("lib.ts")
    other_lands(repo, {"use.ts": USE})
    renamed = {"lib.ts": LIB.replace("two", "dos")}
    assert agent.refused("stale-read", renamed)["paths"][0]["symbol"] == "two"
    agent.read("use.ts").land(renamed | {"use.ts": USE.replace("two", "dos")})


@pytest.mark.parametrize("later_read", [None, "other", "count"])
def test_the_same_increment_lands_once(make_repo, later_read):
    repo = make_repo({"count": "count = 0\n" + TEXT, "other": "0\n"})
    user = repo.server.add_user()
    first, second = (Agent(repo, repo.server.narrow(user)).read("count") for _ in range(2))
    first.read("other").land({"count": "count = 1\n" + TEXT, "other": "1\n"})
    if later_read:
        second.call("read", path=later_read, firstLine=1, lastLine=1)
    second.refused("conflict" if later_read == "count" else "same-edit", {"count": "count = 1\n" + TEXT})
    second.read("count").land({"count": "count = 2\n" + TEXT})


def test_a_file_that_was_never_read_is_not_overwritten(make_repo):
    repo = make_repo({"count": "0\n"})
    agent = Agent(repo).read(".")
    for new in "1\n", None:
        assert "not read" in agent.refused("conflict", {"count": new})["error"]["message"]
    agent.read("new")
    other_lands(repo, {"new": "theirs\n"})
    agent.refused("conflict", {"new": "mine\n"})


def test_each_file_is_merged_from_the_version_that_was_read(make_repo):
    repo = make_repo({"a": TEXT, "b": TEXT, "c": TEXT})
    agent = Agent(repo).read("a")
    agent.call("read", path="c", firstLine=10, lastLine=11)
    other_lands(repo, {"a": edit(1, "first\n"), "b": edit(1, "first\n"), "c": edit(1, "one\nmore\n")})
    agent.read("b")
    other_lands(repo, {"b": edit(10, "middle\n")})
    agent.land({"a": TEXT.replace("line 20", "last"), "b": TEXT.replace("line 20", "last")})
    files = repo.files()
    assert files["a"] == TEXT.replace("line 20", "last").replace("line 1\n", "first\n")
    assert files["b"] == TEXT.replace("line 20", "last").replace("line 10", "middle")
    assert "merged" in agent.refused("conflict", {"a": TEXT})["error"]["message"]


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("read, harmless, harmful", [
    ({"path": "d/a"}, {"d/b": "b\n"}, {"d/a": edit(1, "x\n")}),
    ({"path": "d/a", "firstLine": 5, "lastLine": 6}, {"d/a": edit(1, "x\ny\n")}, {"d/a": edit(6, "x\n")}),
    ({"path": "d"}, {"d/a": edit(1, "x\n")}, {"d/b": "b\n"}),
    ({"path": "d/b"}, {"d/c": "c\n"}, {"d/b": "b\n"}),
    ({"search": "needle"}, {"d/a": edit(1, "x\n")}, {"d/b": "a needle\n"}),
])
def test_a_read_holds_until_it_is_made_again(make_repo, read, harmless, harmful, mixed):
    repo = make_repo({"d/a": TEXT, "later": "0\n"})
    lucky, unlucky = Agent(repo), Agent(repo)
    for agent in lucky, unlucky:
        agent.call("read", **read)
    other_lands(repo, harmless | {"later": "1\n"})
    if mixed:
        lucky.read("later"), unlucky.read("later")
    lucky.land({"lucky": "1\n"})
    other_lands(repo, harmful)
    tip = repo.tip()
    assert "git" not in unlucky.refused("stale-read", {"unlucky": "1\n"})["hint"] and repo.tip() == tip
    unlucky.call("read", **read)
    unlucky.land({"unlucky": "1\n"})


def test_own_landings_and_finished_reads_do_not_count_against_the_next_change(make_repo):
    repo = make_repo({"count": "0\n", "seen": "0\n"})
    agent = Agent(repo).read("count", "seen", ".")
    agent.land({"count": "1\n", "new": "x\n"})
    other_lands(repo, {"seen": "1\n", "theirs": "x\n"})
    for content in "2\n", "1\n", "2\n":
        agent.land({"count": content})
        assert repo.files()["count"] == content
    assert moved(agent.refused("same-edit", {"seen": "1\n"})) == ["seen"]


def test_reads_and_repeats_survive_a_kill(make_repo, start_server):
    repo = make_repo({"log": "start\n", "seen": "0\n"}, server=start_server())
    agent = Agent(repo).read("log", "seen")
    append = {"log": {"old": "start\n", "new": "start\nentry\n"}}
    repo.server.kill()
    repo.server.start()
    other_lands(repo, {"seen": "1\n"})
    assert moved(agent.refused("stale-read", append)) == ["seen"]
    first = agent.read("seen").land(append)
    repo.server.kill()
    repo.server.start()
    assert agent.land(append)["commits"] == agent.read("log").land(append)["commits"] == first["commits"]
    assert repo.files()["log"] == "start\nentry\n"


def test_a_kill_between_the_landing_and_its_answer_lands_nothing_twice(make_repo, start_server):
    repo = make_repo({"log": "start\n"}, server=start_server())
    repo.server.env = {"FT_CRASH_AT": "cycle-journaled"}
    repo.server.restart()
    agent = Agent(repo).read("log")
    append = {"log": {"old": "start\n", "new": "start\nentry\n"}}
    lost = agent.start("propose", **change(append))
    assert repo.server.wait() != 0
    lost.close()
    repo.server.env = {}
    repo.server.start()
    assert agent.land(append)["proposal"] == "1"
    assert (repo.files()["log"], agent.call("status")["reads"]) == ("start\nentry\n", [])


def test_equal_calls_at_once_are_one_proposal(repo):
    agent = Agent(repo)
    calls = [agent.start("propose", **change({"new": "x\n"})) for _ in range(8)]
    outcomes = [json.load(call.getresponse())["result"]["structuredContent"] for call in calls]
    assert {(outcome["status"], outcome["proposal"]) for outcome in outcomes} == {("landed", "1")}
    held = {POLICY: "[leases]\nseconds = 5\n"}
    assert agent.refused("held", held)["proposal"] == agent.refused("held", held)["proposal"]


def test_racing_agents_lose_no_update(make_repo):
    repo = make_repo({"a": "0\n", "b": "0\n"})

    def count_five(agent):
        landed = 0
        while landed < 5:
            files = {path: f"{int(agent.call('read', path=path)['content']) + 1}\n" for path in "ab"}
            outcome = agent.result("propose", change(files))["structuredContent"]
            assert outcome["status"] == "landed" or outcome["next"] == "redo", outcome
            landed += outcome["status"] == "landed"

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_five, [Agent(repo) for _ in range(4)]))
    assert repo.files() == {"a": "20\n", "b": "20\n"}


def test_work_read_at_different_trunks_earns_a_turn_and_others_wait_without_threads(make_repo):
    repo = make_repo({"a": "0\n", "b": "0\n", **SHORT_TURNS})
    slow = Agent(repo)
    for number in "12":
        slow.read("a")
        other_lands(repo, {"a": f"{number}\n", "b": f"{number}\n"})
        outcome = slow.read("b").refused("conflict", {"a": "mine\n", "b": "mine\n"})
    assert outcome["turnSeconds"] >= 1
    calls = [Agent(repo).read("b").start("propose", **change({"b": f"{number}x\n"})) for number in range(20)]
    wait_for(lambda: len(repo.proposals()) == 24, "every proposal to be decided")
    statuses = [json.load(call.getresponse())["result"]["structuredContent"]["status"] for call in calls]
    assert statuses.count("landed") == 1


def test_what_a_push_could_not_land_does_not_land(make_repo, start_server):
    server = start_server(limits={"object_bytes_max": 2000, "proposal_paths_max": 3, "proposal_reads_max": 3})
    repo = make_repo({"d/a": "one\none\n"}, server=server)
    agent = Agent(repo).read("d/a")
    for files in ({".git/config": "x"}, {"d/.GIT": "x"}, {"git~1/x": "x"}, {"../x": "x"}, {".": "x"}, {"d": "x"},
                  {"d/a/b": "x"}, {"n": "x", "n/b": "x"}, {}, {"n": {}}, {"n": {"base64": "!"}},
                  {"n": {"content": "x", "delete": True}}, {"d/a": {"old": "one", "new": "1"}},
                  {"d/a": {"old": "two", "new": "2"}}, {"d/a": {"old": "one\none"}},
                  {".gitmodules": '[submodule "../x"]\n\tpath = x\n\turl = ./x\n'}):
        agent.refused("bad-request", files)
    agent.refused("bad-request", {"n": "x"}, message=" ")
    agent.refused("not-found", {"n": None})
    agent.refused("empty", {"d/a": "one\none\n"})
    agent.refused("conflict", {"d/A": "x"})
    agent.refused("too-large", {"n": "x" * 2001})
    agent.refused("too-large", dict.fromkeys("efgh", "x"))
    agent.read("e", "f").fails("too-large", "read", path="g")
    assert agent.call("read", forget=True)["reads"] == [] and repo.tip() == repo.root


def test_proposals_count_against_the_rate_of_pushes(make_repo, start_server):
    agent = Agent(make_repo({"a": "a\n"}, server=start_server(limits={"user_pushes_per_second_max": 1})))
    error = wait_for(lambda: agent.result("propose", change({"b": "b\n"}))["structuredContent"].get("error"), "busy")
    assert (error["code"], error["retryable"]) == ("busy", True)


def test_a_read_made_while_a_proposal_waits_does_not_undo_that_proposal(make_repo):
    repo = make_repo({"text": TEXT, **SHORT_TURNS})
    slow, agent = Agent(repo), Agent(repo)
    for number in (10, 11):
        slow.read("text")
        Agent(repo).read("text").land({"text": edit(number, f"quick {number}\n")})
        slow.refused("conflict", {"text": edit(number, "slow\n")})
    waiting = agent.read("text").start("propose", **change({"text": edit(1, "first\n")}))
    wait_for(lambda: repo.proposals("queued") or "first" in repo.files()["text"], "the proposal to arrive")
    shown = agent.call("read", path="text")["content"]
    assert not json.loads(waiting.getresponse().read())["result"]["isError"]
    agent.land({"text": shown.replace("line 20\n", "second\n")})
    lines = repo.files()["text"].splitlines()
    assert (lines[0], lines[-1]) == ("first", "second")


def test_a_repeat_with_another_reason_lands_nothing(make_repo):
    repo = make_repo({"text": TEXT})
    agent = Agent(repo).read("text")
    files = {"text": edit(3, "line 3\nadded\n")}
    assert agent.land(files)["proposal"] == agent.land(files, intent="", why="Once more")["proposal"]
    agent.refused("bad-request", {"folder/": "text"})
