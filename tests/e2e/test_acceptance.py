"""What must be true before a request has shipped, and duplicates by meaning."""
import contextlib
import json
import os
import shlex
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import POLICY, wait_for
from harness.checks import check, events
from harness.crew import script, stage, work
from harness.models import StandIn
from test_check_runs import processes_named
from test_client import ft

GREET = script("Path('greeting').write_text('hello = 1\\n' + 'bye = 1\\n' * task['title'].startswith('Complete'))")


def build(repo, **criteria):
    """Makes a request, and has its one task landed."""
    operator = repo.clone(role="member")
    ft(operator, "request", "Greet people")
    planner = shlex.join(["echo", json.dumps({"tasks": [{"title": "Greet"}], **criteria})])
    work(operator, "--agent", GREET, "--planner", planner)
    return operator


def judged(repo, tasks):
    """The request, once it has so many tasks and is not being judged."""
    def look():
        request = repo.api("GET", "/requests/1")
        return len(request["tasks"]) == tasks and (request["stage"] != "checking" or request["needsPerson"]) and request
    return wait_for(look, "the criteria to be judged")


def quoting(model, *lines, verdict="approve"):
    return model.text(json.dumps({"verdict": verdict, "confidence": 0.9, "reason": "So it reads.", "quotes": lines}))


@pytest.fixture
def model():
    with contextlib.closing(StandIn("openai")) as made:
        yield made


def test_a_failing_command_opens_one_repair_and_the_request_ships_when_it_passes(make_repo):
    repo = make_repo({POLICY: check("true", setup="echo yes >installed")})
    operator = build(repo, mustPass=["test -e installed", "grep bye greeting || { echo no farewell; false; }"])
    repair = judged(repo, 2)["tasks"][1]
    assert "no farewell" in repair["why"] and "installed" not in repair["why"]
    work(operator, "--agent", GREET)
    assert [one["state"] for one in judged(repo, 2)["criteria"]] == ["met", "met"] and stage(repo) == "shipped"
    assert len(events(repo, "request.accepted")) == len(events(repo, "request.unmet")) == 1


def test_what_the_repair_does_not_meet_goes_to_a_person(make_repo, start_server):
    repo = make_repo({"a": ""}, server=start_server())
    operator = build(repo, mustPass=["false"])
    judged(repo, 2)
    work(operator, "--agent", GREET)
    repo.server.kill()
    repo.server.start()
    request = judged(repo, 2)
    assert (request["stage"], request["needsPerson"], request["criteria"][0]["state"]) == ("checking", True, "unmet")
    ft(operator, "request", "criteria", "1", "--drop", "1", "--pass", "true")
    assert judged(repo, 2)["stage"] == "shipped"


def test_a_reverted_task_voids_the_results_of_the_criteria(repo):
    operator = build(repo, mustPass=["grep hello greeting"], mustBeTrue=["It is polite"])
    judged(repo, 1)
    ft(operator, "request", "tick", "1", "1")
    assert stage(repo) == "shipped"
    ft(repo.clone(role="admin"), "revert", repo.tip(), "--reason", "Too curt")
    assert [one["state"] for one in repo.api("GET", "/requests/1")["criteria"]] == ["open"] * 2
    work(operator, "--agent", script("Path('other').write_text('wrong')"))
    assert "grep hello greeting" in judged(repo, 2)["tasks"][1]["why"] and stage(repo) == "building"


def test_a_command_that_is_dropped_is_ended(repo):
    marker = f"{os.getpid()}.5"
    operator = build(repo, mustPass=[f"sleep 9{marker}"])
    wait_for(lambda: processes_named(marker), "the command to run")
    ft(operator, "request", "criteria", "1", "--drop", "1", "--pass", "true")
    assert judged(repo, 1)["stage"] == "shipped"
    wait_for(lambda: not processes_named(marker), "the command to end")


def test_without_a_model_the_maker_ticks_each_sentence(repo):
    operator = build(repo, mustBeTrue=["People are greeted", " ", "It is polite"])
    assert [one["state"] for one in judged(repo, 1)["criteria"]] == ["undecided"] * 2
    for role in ("agent", "member"):
        assert repo.call("POST", "/requests/1/tick", {"text": "It is polite"}, repo.server.add_user(role)).status == 403
    assert "1. People are greeted (met, says " in ft(operator, "request", "tick", "1", "1").stdout
    assert stage(repo) == "checking"
    ft(operator, "request", "tick", "1", "2")
    assert stage(repo) == "shipped"
    assert repo.call("PUT", "/requests/1/criteria", {"mustPass": list(map(str, range(21)))}).status == 400


@pytest.mark.parametrize("lines, verdict, reason", [
    (["+bye = 1"], "approve", "quoted a line that the request has not changed"),
    (["hello = 1", "Read me"], "approve", "has not changed: Read me"),
    (["+"], "approve", "quoted no changed line"), (["hello = 1"], "reject", "So it reads.")])
def test_a_model_must_quote_lines_that_the_request_has_changed(model, configured, make_repo, lines, verdict, reason):
    repo = make_repo({"README": "Read me\n"}, server=configured(model.config()))
    model.will(quoting(model, *lines, verdict=verdict), quoting(model, "+bye = 1"))
    operator = build(repo, mustBeTrue=["People are seen off"])
    assert reason in judged(repo, 2)["tasks"][1]["why"]
    work(operator, "--agent", GREET)
    request = judged(repo, 2)
    assert (request["stage"], request["criteria"][0]["quotes"]) == ("shipped", ["bye = 1"])
    assert "People are seen off" in model.questions[0] and "+hello = 1" in model.questions[1]


def test_a_model_that_fails_opens_no_repair(model, configured, make_repo, browser):
    repo = make_repo({"a": ""}, server=configured(model.config(retries=0)))
    build(repo, mustBeTrue=["People are <b>greeted</b>"])
    assert "gave no verdict" in judged(repo, 1)["criteria"][0]["reason"]
    browser.open(f"{repo.server.url}/{repo.name}/requests/1#token={repo.server.owner.token}")
    browser.see("People are <b>greeted</b>")
    browser.click("Tick")
    browser.click("Tick")
    browser.see("ticked by")
    browser.click("Edit")
    browser.fill("mustPass", "test -e greeting\n\ntrue")
    browser.click("Save")
    wait_for(lambda: [one["state"] for one in judged(repo, 1)["criteria"]] == ["met"] * 3, "the commands to pass")


class Embeddings(BaseHTTPRequestHandler):
    """Texts about the dark mean one thing, and all others another."""

    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.server.asked += texts
        is_sound = self.path == "/v1/embeddings" and self.headers["Authorization"] == "Bearer key" and self.server.is_up
        vectors = [[3, 0.1] if "dark" in text or "night" in text else [0, 2] for text in texts]
        self.send_response(200 if is_sound else 500)
        self.end_headers()
        self.wfile.write(json.dumps({"data": [{"index": at, "embedding": vector}
                                              for at, vector in reversed(list(enumerate(vectors)))]}).encode())

    def log_message(self, *_):
        pass


def test_duplicates_are_found_by_meaning_and_by_words_while_the_endpoint_is_down(configured, make_repo):
    with ThreadingHTTPServer(("127.0.0.1", 0), Embeddings) as endpoint:
        endpoint.asked, endpoint.is_up = [], True
        threading.Thread(target=endpoint.serve_forever, args=(0.01,), daemon=True).start()
        config = f"[embeddings]\nurl = 'http://127.0.0.1:{endpoint.server_port}'\nname = 'any'\nkey = 'key'\n"
        repo = make_repo({"a": ""}, server=configured(config))

        def ask(text):
            return repo.api("POST", "/requests", {"text": text})["id"]

        texts = ["Add a dark theme", "Sell gift cards", "I want night colours"]
        assert list(map(ask, texts)) == ["1", "2", "1"] and sorted(endpoint.asked) == sorted(texts)
        endpoint.is_up = False
        assert [ask("Please sell gift cards"), ask("Offer night mode")] == ["2", "3"]
        endpoint.shutdown()
