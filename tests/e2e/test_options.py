"""Push options and trailers: a typo must never drop a read."""
import pytest
from harness import objects

README_ID = objects.blob("Read me\n").id
MALFORMED = [
    "raed=README", "Read=README", "reads=README", "read", "read=", "read=/README", "read=../README", "read=a/../b",
    "read-at=README", f"read-at={README_ID}", f"read-at={README_ID}:", f"read-at={README_ID[:7]}:README",
    f"read-at={'g' * 40}:README", "read-lines=README", "read-lines=1:README", "read-lines=0-1:README",
    "read-lines=2-1:README", "read-lines=a-b:README", "read-lines=1-:README", "read-lines=-1-1:README",
    "read-lines=1-99999999999999999999:README", "read-lines=1-1:", "read-lines=2-3:README", "read-lines=1-1:missing",
    "search", "search=", "merge=", "merge=maybe", "squash=maybe", "reland=1", "wait=later", "priority=11",
    "priority=-1", "priority=high", "priority=", "priority=1.5", "intent=", "=x",
]


def test_a_malformed_option_is_named_and_nothing_lands(repo):
    agent = repo.wire()
    for option in MALFORMED:
        pushed = agent.propose(repo.change(), option)
        assert not pushed.ok, option
        outcome = pushed.refused("bad-option").outcome
        assert option.partition("=")[0] in outcome["message"], option
        assert outcome["next"] == "fix"
    assert repo.tip() == repo.root


def test_a_bad_option_before_json_still_gets_an_outcome_line(repo):
    agent = repo.clone()
    agent.commit({"new": "1\n"})
    pushed = agent.push("-o", "raed=README", "-o", "json", "HEAD:refs/for/main").refused("bad-option")
    assert pushed.proposal is None


@pytest.mark.parametrize("trailer", ["FT-Raed: README", "FT-Reads: README", "FT-Read:", "FT-Read: ../README",
                                     "FT-Read-At: README", "FT-Read-Lines: README", "FT-Serach: text"])
def test_a_malformed_or_mistyped_read_trailer_is_named(repo, trailer):
    pushed = repo.propose(message=f"Subject\n\n{trailer}\n").refused("bad-option")
    assert trailer.partition(":")[0] in pushed.text


def test_why_and_model_are_recorded_as_typed(repo):
    why = 'a = "b", because \\ of ü'
    lineage = repo.lineage(repo.clone().land({"new": "1\n"}, f"why={why}", "model=model-7"))
    assert (lineage["intent"]["why"], lineage["model"]) == (why, "model-7")


def test_an_option_that_is_not_utf8_does_not_spoil_the_note(repo):
    assert repo.lineage(repo.propose(None, "why=caf\udce9").landed())["intent"]["why"] == "caf\ufffd"


def test_priority_is_capped_by_role_and_recorded(repo):
    for role, asked, granted in [("agent", 0, 0), ("agent", 10, 7), ("member", 10, 9), ("admin", 10, 10)]:
        landed = repo.propose(None, f"priority={asked}", user=repo.server.add_user(role)).landed()
        assert repo.lineage(landed).get("priority") == granted


def test_a_repeated_read_is_recorded_once(repo):
    landed = repo.propose(None, "read=README", "read=./README", message="Subject\n\nFT-Read: README\n").landed()
    assert repo.lineage(landed)["readSet"] == [{"path": "README", "blob": README_ID}]


def test_a_read_on_an_ordinary_push_is_not_silently_dropped(repo):
    member = repo.clone(role="member")
    member.commit({"new": "1\n"})
    member.push("-o", "raed=README", "HEAD:refs/heads/side").failed("bad-option")
