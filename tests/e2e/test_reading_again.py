"""When a second read of a changed file replaces the first."""
import json

import pytest
from harness import mcp, numbered
from test_notices import ToldAgent

TEXT = numbered(50)
CHANGED = {"nums": TEXT.replace(TEXT.splitlines()[2] + "\n", "three\n", 1)}


@pytest.fixture
def project(make_repo):
    return make_repo({"nums": TEXT, "work/start": "Start\n"})


def overtaken(project, first):
    agent = ToldAgent(project.clone())
    agent.bash(first)
    project.propose(CHANGED).landed()
    agent.bash("git ft sync")
    return agent


def outcome_of(agent):
    return json.loads(agent.work().clone.run("ft", "propose", "--json", check=False).stdout).get("code", "landed")


@pytest.mark.parametrize("first, second, result", [
    ("sed -n 1,5p nums", "sed -n 40,41p nums", "stale-read"), ("cat nums", "sed -n 40,41p nums", "stale-read"),
    ("cat nums", "sed -n 2,4p nums", "landed"), ("sed -n 1,5p nums", "cat nums", "landed"),
    ("sed -n 10,15p nums", "sed -n 40,41p nums", "landed")])
def test_it_must_show_what_has_changed_in_the_first(project, first, second, result):
    agent = overtaken(project, first)
    agent.bash(second)
    assert outcome_of(agent) == result


def test_the_first_reads_other_lines_are_still_relied_on(project):
    agent = overtaken(project, "cat nums")
    agent.bash("sed -n 2,4p nums")
    project.clone().land({"nums": CHANGED["nums"] + "more\n"})
    assert outcome_of(agent) == "stale-read"


@pytest.mark.parametrize("fields", [{"agent_id": "helper"}, {"tool_response": {"persistedOutputPath": "/tmp/output"}}])
def test_it_must_reach_the_model_whole(project, fields):
    agent = overtaken(project, "cat nums")
    agent.fields = fields
    agent.bash("cat nums")
    assert outcome_of(agent) == "stale-read"


@pytest.mark.parametrize("answer, result", [("first", "stale-read"), ("second", "landed")])
def test_it_counts_once_the_model_has_answered_after_it(project, tmp_path, answer, result):
    agent, transcript = overtaken(project, "cat nums"), tmp_path / "transcript"
    transcript.write_text("".join(json.dumps({"type": "assistant", "message": {"id": message, "content": call}}) + "\n"
                                  for message, call in [("first", "toolu_read"), (answer, "toolu_propose")]))
    agent.fields = {"tool_use_id": "toolu_read", "transcript_path": str(transcript)}
    agent.bash("cat nums")
    assert outcome_of(agent) == result


def test_a_read_in_the_call_that_proposes_counts(project):
    agent = ToldAgent(project.clone())
    project.propose(CHANGED).landed()
    agent.hook({"hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": str(agent.path),
                "tool_input": {"command": "cat nums >copy; git commit -am Copy && git ft propose"}})
    assert outcome_of(agent) == "stale-read"


def test_over_mcp_other_lines_bring_a_notice_of_the_first(project):
    agent = mcp.Agent(project)
    agent.call("read", path="nums", firstLine=1, lastLine=5)
    project.propose(CHANGED).landed()
    assert "+three" in agent.call("read", path="nums", firstLine=40, lastLine=41)["landed"]
    agent.land({"copy": "three\n"})
    assert agent.call("status")["reads"] == []
