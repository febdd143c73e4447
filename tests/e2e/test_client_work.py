"""git ft status, intent, take, watch and mcp."""
import contextlib
import json
import queue
import subprocess
import threading

import pytest

from harness import ENVIRONMENT, run
from harness.programs import PATIENCE_SECONDS
from test_client import ft, ft_json

ACTIONS = ["add", "list", "show", "edit", "renew", "release", "escalate", "reopen", "withdraw"]
REVISION = "2026-07-28"


class Running:
    """A command that keeps running, with its lines of JSON as they come."""

    def __init__(self, process):
        self.process, self.lines = process, queue.Queue()
        threading.Thread(target=lambda: [self.lines.put(line) for line in process.stdout], daemon=True).start()

    def next(self):
        return json.loads(self.lines.get(timeout=PATIENCE_SECONDS))

    def send(self, method, **message):
        print(json.dumps({"jsonrpc": "2.0", "method": method, **message}), file=self.process.stdin, flush=True)

    def call(self, id, tool, **arguments):
        meta = {"protocolVersion": REVISION, "clientInfo": {"name": "test", "version": "1"}, "clientCapabilities": {}}
        self.send("tools/call", id=id, params={"name": tool, "arguments": arguments, "_meta": {
            f"io.modelcontextprotocol/{name}": value for name, value in meta.items()}})

    def finish(self):
        self.process.stdin.close()
        return self.process.wait(PATIENCE_SECONDS)


@contextlib.contextmanager
def running(clone, *arguments):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    process = subprocess.Popen(["git-ft", *arguments], cwd=clone.path, env=ENVIRONMENT, text=True, **pipes)
    try:
        yield Running(process)
    finally:
        process.kill()
        process.wait()


def add(clone, title, *arguments):
    return ft_json(clone, "intent", "add", title, *arguments)["id"]


@pytest.mark.parametrize("command", ["reads", "hook", "status", "take", "watch", "mcp",
                                     *(f"intent {action}" for action in ACTIONS)])
def test_help_has_examples(command, tmp_path):
    text = run("git", "ft", *command.split(), "-h", cwd=tmp_path).stdout
    assert f"  git ft {command}" in text.partition("Examples:")[2] and "--json" in text


@pytest.mark.parametrize("arguments", [
    ["intent"], ["intent", "add"], ["intent", "show"], ["intent", "show", "../status"], ["intent", "edit", "1"],
    ["intent", "add", "T", "--priority", "11"], ["intent", "add", "T", "--claim", "orders"],
    ["intent", "add", "T", "--path", "../.."], ["intent", "edit", "1", "--clear", "why"],
    ["intent", "list", "--state", "a&b"], ["take", "--wait", "soon"], ["take", "1", "--wait", "5"],
    ["watch", "--type", "landed"], ["watch", "--after", "x"]], ids=" ".join)
def test_bad_usage_is_explained(repo, arguments):
    error = ft_json(repo.clone(), *arguments, status=2)["error"]
    assert error["code"] == "invalid" and error["message"] and error["hint"]


def test_the_life_of_an_intent(make_repo):
    repo = make_repo({"src/rate.ts": "10\n"})
    person, agent = repo.clone(role="member"), repo.clone()
    first = ft_json(person, "intent", "add", "Raise the burst limit", "--path", "rate.ts", "--why", "Timeouts",
                    "--priority", "8", "--claim", "add:orders:storage=append-only", within="src")
    assert (first["paths"], first["why"], first["priority"]) == (["src/rate.ts"], "Timeouts", 8)
    assert first["claims"] == [{"resource": "orders:storage", "action": "add", "shape": "append-only"}]
    second = add(person, "Document it", "--after", first["id"])
    assert "--force" in ft(person, "intent", "add", "Document it").stderr
    third = add(person, "Document it", "--force")
    assert ft_json(person, "intent", "withdraw", third, "--reason", "Twice")["reason"] == "Twice"
    assert [item["state"] for item in ft_json(agent, "intent", "list")["items"]] == ["open", "blocked"]
    assert "withdrawn" in ft(agent, "intent", "list", "--all").stdout

    edited = ft_json(person, "intent", "edit", second, "--clear", "after", "--claim", "remove:orders:storage")
    assert (edited["state"], edited["conflictsWith"]) == ("open", [first["id"]])
    assert f"conflicts  {second}" in ft(agent, "take").stdout
    assert ft_json(agent, "intent", "renew")["lease"]["user"] == agent.user.name
    assert "still on intent" in ft(agent, "take", status=2).stderr
    assert ft_json(agent, "intent", "escalate", "--reason", "Unclear")["state"] == "escalated"
    assert "has taken no intent" in ft(agent, "intent", "show", status=2).stderr
    assert ft_json(agent, "intent", "reopen", first["id"], status=2)["error"]["code"] == "forbidden"
    assert ft_json(person, "intent", "reopen", first["id"])["state"] == "open"
    assert ft_json(agent, "take", second)["id"] == second
    assert ft_json(agent, "intent", "release")["state"] == "open"
    assert ft_json(agent, "status")["worktreeIntent"] is None
    assert ft_json(agent, "intent", "show", "999", status=2)["error"]["code"] == "not-found"


def test_a_taken_intent_goes_with_the_proposal_that_closes_it(repo):
    agent, other = repo.clones(2)
    assert ft_json(agent, "take", status=1) == {"id": None}
    other.land({"README": "Newer\n"}, "why=It was \x1b[2Jold", message="Refresh the README\n")
    intent = add(other, "Rewrite the introduction", "--path", "README", "--why", "One\nintent 9: \x1b[31mtwo")
    said = ft(agent, "take").stdout
    assert "Refresh the README" in said and "why: It was \\x1b[2Jold" in said
    assert "\x1b" not in said and "\nintent 9" not in said

    other.land({"README": "Newest\n"})
    status = ft_json(agent, "status")
    assert (status["trunk"], status["intents"]["taken"], status["worktreeIntent"]) == (repo.tip(), 1, intent)
    assert [notice["type"] for notice in status["ownIntents"][0]["notices"]] == ["lease.moved"]
    assert "notice" in ft(agent, "status").stdout and ft_json(other, "status")["ownIntents"] == []

    agent.commit({"part": "one\n"})
    ft(agent, "propose", "--no-intent")
    assert ft_json(agent, "intent", "show")["state"] == "taken"
    agent.commit({"part": "two\n"})
    landing = ft_json(agent, "propose")["commits"][0]["to"]
    assert repo.lineage(landing)["intent"]["id"] == intent
    assert not (agent.path / ".git/fasttrunk/intent").exists()


def test_an_intent_that_a_plain_push_closed_is_not_named_again(repo):
    agent = repo.clone()
    intent = add(agent, "First")
    ft(agent, "take")
    agent.land({"one": "\n"}, f"intent={intent}")
    agent.commit({"two": "\n"}, "Second\n")
    assert repo.lineage(ft_json(agent, "propose")["commits"][0]["to"])["intent"]["title"] == "Second"


def test_take_waits_for_an_intent(repo):
    agent = repo.clone()
    with running(agent, "take", "--wait", "600", "--json") as take:
        intent = add(agent, "Late work")
        assert take.next()["id"] == intent and take.finish() == 0


def test_a_turn_is_shown(repo):
    slow, fast = repo.clones(2)
    for attempt in range(2):
        slow.catch_up().commit({"README": f"Slow {attempt}\n"})
        fast.land({"README": f"Fast {attempt}\n"})
        said = ft(slow, "propose", status=1).stderr
        assert ("turn: you have " in said) == (attempt == 1), said


def test_the_token_comes_from_where_git_finds_it(repo, tmp_path):
    clone = repo.clone()
    clone.run("remote", "set-url", "origin", repo.url())
    error = ft_json(clone, "status", status=2)["error"]
    assert error["code"] == "unauthenticated" and "credential helper" in error["hint"]
    clone.run("config", "http.extraHeader", f"Authorization: Bearer {clone.user.token}")
    assert ft_json(clone, "status")["user"] == clone.user.name
    clone.run("config", "--unset", "http.extraHeader")
    (tmp_path / "credentials").write_text(repo.url(clone.user).rpartition("/")[0] + "\n")
    clone.run("config", "credential.helper", f"store --file={tmp_path / 'credentials'}")
    assert ft_json(clone, "status")["user"] == clone.user.name

    clone.run("remote", "set-url", "origin", f"{repo.server.endpoints['ssh']}/{repo.name}.git")
    assert "git config remote.origin.ftUrl http" in ft(clone, "status", status=2).stderr
    clone.run("config", "remote.origin.ftUrl", repo.url())
    assert ft_json(clone, "status")["user"] == clone.user.name


def test_a_public_repository_needs_no_token(make_repo):
    repo = make_repo({"README": "\n"}, public=True)
    clone = repo.clone(url=repo.url)
    assert "with no token" in ft(clone, "status").stdout
    assert "credential helper" in ft(clone, "take", status=2).stderr


def test_no_failure_prints_the_token(make_repo, start_server):
    server = start_server()
    clone = make_repo({"README": "\n"}, server=server).clone()
    server.stop()
    for command in (["status"], ["take"], ["watch"], ["intent", "list", "--json"]):
        done = run("git", "ft", *command, cwd=clone.path, check=False)
        assert done.returncode == 2 and "no answer from http://127.0.0.1" in done.stdout + done.stderr
        assert clone.user.token not in done.stdout + done.stderr
    ping = json.dumps({"jsonrpc": "2.0", "id": 7, "method": "ping"})
    answer = json.loads(run("git", "ft", "mcp", cwd=clone.path, stdin=ping).stdout)
    assert answer["id"] == 7 and answer["error"]["data"]["retryable"] and clone.user.token not in str(answer)


def test_watch_filters_and_replays(repo):
    clone = repo.clone()
    add(clone, "Paint it \u009b31mred")
    landing = clone.land({"new": "\n"})
    assert ft_json(clone, "watch", "--after", "0", "--type", "proposal.landed", "--count", "1")["commit"] == landing
    said = ft(clone, "watch", "--after", "0", "--type", "intent", "--count", "1").stdout
    assert "intent.declared" in said and "Paint it" in said and "\u009b" not in said


def test_watch_resumes_after_a_restart_with_no_gap_or_repeat(make_repo, start_server):
    server = start_server()
    clone = make_repo({"README": "\n"}, server=server).clone()
    add(clone, "Before the watch")
    with running(clone, "watch", "--json", "--type", "intent.declared", "--count", "3") as watch:
        assert "after event" in watch.process.stderr.readline()
        declared = [add(clone, "One")]
        seen = [watch.next()["intent"]]
        command = [word.replace("127.0.0.1:0", f"127.0.0.1:{server.port}") if before == "--http" else word
                   for before, word in zip([None, *server.command()], server.command())]
        server.command = lambda: command
        server.kill()
        server.start()
        declared += [add(clone, "Two"), add(clone, "Three")]
        assert seen + [watch.next()["intent"], watch.next()["intent"]] == declared and watch.finish() == 0


def test_mcp_relays_the_earlier_handshake(repo):
    with running(repo.clone(), "mcp") as mcp:
        mcp.send("initialize", id=1, params={"protocolVersion": "2025-06-18", "capabilities": {},
                                             "clientInfo": {"name": "test", "version": "1"}})
        assert mcp.next()["result"]["protocolVersion"] == "2025-06-18"
        mcp.send("notifications/initialized")
        mcp.send("tools/list", id="list")
        answer = mcp.next()
        assert answer["id"] == "list" and {"take", "propose"} <= {tool["name"] for tool in answer["result"]["tools"]}
        mcp.send("no/such\r\nmethod", id=3)
        answer = mcp.next()
        assert answer["id"] == 3 and "error" in answer
        assert mcp.finish() == 0


def test_mcp_answers_past_a_waiting_take_and_hangs_up_on_it(repo):
    agent = repo.clone()
    with running(agent, "mcp") as mcp:
        mcp.call(1, "take", wait=600)
        mcp.call(2, "status")
        answer = mcp.next()
        assert answer["id"] == 2 and repo.tip() in json.dumps(answer["result"])
        mcp.send("notifications/cancelled", params={"requestId": 1})
        mcp.call(3, "status")
        assert mcp.next()["id"] == 3
        mcp.call(4, "take", wait=600)
        intent = add(agent, "For the take that still waits")
        answer = mcp.next()
        assert answer["id"] == 4 and "still waits" in json.dumps(answer["result"])
        assert repo.api("GET", f"/intents/{intent}")["state"] == "taken"
        mcp.call(5, "take", wait=600)
        assert mcp.finish() == 0 and mcp.lines.empty()


def test_mcp_answers_what_the_server_never_read(repo):
    clone = repo.clone()
    clone.run("remote", "set-url", "origin", repo.url(clone.user).replace(clone.user.token, "wrong"))
    lines = ["not json", "", "[" * 100_000, '{"jsonrpc": "2.0", "id": "a", "method": "tools/list"}\r']
    answers = [json.loads(line) for line in clone.git("ft", "mcp", stdin="\n".join(lines)).splitlines()]
    assert [(answer["id"], answer["error"]["code"] == -32700) for answer in answers] == [
        (None, True), (None, True), ("a", False)]
