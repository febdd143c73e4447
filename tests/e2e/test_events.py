"""The event feed, as a list and as a stream."""
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import unique


class Stream:
    def __init__(self, repo, user=None, query="", headers=None):
        self.connection = repo.server.connect()
        self.connection.request("GET", f"/api/v1/repos/{repo.name}/events{query}", headers={
            "Accept": "text/event-stream", "Authorization": f"Bearer {(user or repo.server.owner).token}",
            **(headers or {})})
        self.response = self.connection.getresponse()
        assert (self.response.status, self.response.headers["Content-Type"]) == (200, "text/event-stream")

    def __iter__(self):
        fields = {}
        for line in self.response:
            name, _, value = line.decode().rstrip("\n").partition(": ")
            fields[name] = value
            if line == b"\n":
                if "data" in fields:
                    event = json.loads(fields["data"])
                    assert (fields["id"], fields["event"]) == (event["id"], event["type"])
                    yield event
                fields = {}

    def take(self, count):
        return [event for _, event in zip(range(count), self)]


def declare(repo, **fields):
    return repo.api("POST", "/intents", {"title": unique("Task "), "force": True, **fields})["id"]


def feed(repo, query=""):
    return repo.server.items(f"/repos/{repo.name}/events{query}")


def test_the_list_is_in_order_and_pages(repo):
    number = declare(repo)
    assert repo.propose(None, f"intent={number}").ok
    events = feed(repo)
    assert [(event["id"], event["type"]) for event in events] == [
        ("1", "trunk.set"), ("2", "intent.declared"), ("3", "proposal.landed"), ("4", "intent.landed")]
    assert events[2]["commit"] == repo.tip()
    assert repo.api("GET", "/events?after=1&limit=2") == {"items": events[1:3], "next": "3"}
    assert feed(repo, "?after=1&limit=1") == events[1:]
    assert repo.api("GET", "/events?after=4") == {"items": [], "next": None}


def test_a_stream_starts_from_now_or_from_where_it_is_told(repo):
    declare(repo)
    fresh, by_query = Stream(repo), Stream(repo, query="?after=0")
    by_header = Stream(repo, query="?after=0", headers={"Last-Event-ID": "1"})
    declare(repo)
    events = feed(repo)
    assert (fresh.take(1), by_query.take(3), by_header.take(2)) == (events[2:], events, events[1:])


def test_a_quiet_stream_gives_its_place_and_is_kept_alive(repo):
    lines = Stream(repo).response
    assert [lines.readline() for _ in range(3)] == [b"id: 1\n", b"\n", b":\n"]


def test_a_stream_resumes_across_a_kill_with_no_gap_or_repeat(make_repo, start_server):
    repo = make_repo({"a": "a\n"}, server=start_server())
    stream = Stream(repo, query="?after=0")
    for _ in range(5):
        declare(repo)
    seen = stream.take(3)
    repo.server.kill()
    repo.server.start()
    stream = Stream(repo, headers={"Last-Event-ID": seen[-1]["id"]})
    declare(repo)
    assert seen + stream.take(4) == feed(repo)


def test_a_reader_that_stalls_holds_nobody_up_and_then_gets_everything(repo):
    stalled, prompt = Stream(repo), Stream(repo)
    paths = [f"{number}-{'x' * 200}/{'y' * 200}/{'z' * 200}" for number in range(20)]
    with ThreadPoolExecutor(5) as pool:
        heard = pool.submit(prompt.take, 600)
        list(pool.map(lambda _: declare(repo, paths=paths), range(600)))
        assert [int(event["id"]) for event in heard.result()] == list(range(2, 602))
    assert len(json.dumps(heard.result())) > 6_000_000, "it has to be more than the sockets hold"
    assert stalled.take(600) == heard.result()


def test_many_streams_take_no_threads(repo):
    streams = [Stream(repo) for _ in range(100)]
    number = declare(repo)
    assert {stream.take(1)[0]["intent"] for stream in streams} == {number}


@pytest.mark.parametrize("end", ["revoked", "expired", "deleted", "stopped"])
def test_a_stream_ends_cleanly(make_repo, start_server, end):
    server = start_server()
    repo = make_repo({"a": "a\n"}, server=server, audit=False)
    viewer = server.narrow(server.owner, role="viewer", seconds=3 if end == "expired" else 3600)
    stream = Stream(repo, viewer)
    if end == "revoked":
        server.api("DELETE", f"/tokens/{viewer.token_id}")
        declare(repo)
    elif end == "deleted":
        repo.api("DELETE", "")
    elif end == "stopped":
        server.stop()
    rest = stream.response.read().decode()
    assert {"stopped": "stopping"}.get(end, end) in rest and "data:" not in rest


@pytest.mark.parametrize("accept", ["application/json", "text/event-stream"])
def test_events_need_a_covering_token_and_a_real_place(make_repo, server, accept):
    repo = make_repo({"a": "a\n"}, public=True)

    def get(query, user):
        return server.request("GET", f"/api/v1/repos/{repo.name}/events{query}", None, user, {"Accept": accept})

    get("", None).error(401)
    get("", server.add_user("admin", repos=["another"])).error(403)
    get("?after=x", server.owner).error(400)
    assert "newest is 1" in get("?after=2", server.owner).error(409)["message"]
