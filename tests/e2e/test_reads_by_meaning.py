"""Reads of one definition, and captured reads that outlast comments, layout and moves."""
import pytest

from harness import POLICY, unique
from harness.mcp import Agent as McpAgent
from test_capture import Agent
from test_client import ft, ft_json

LIB = "export function total(items) {\n  return items.length\n}\n\nexport const limit = 10\n"
COMMENTED, RAISED = "// Sums.\n" + LIB.replace("length", "length // all"), LIB.replace("10", "20")
MOVED = {"lib.ts": None, "core/lib.ts": COMMENTED}
BY_SYMBOL = {POLICY: '[reads]\nby = "symbol"\n'}


def work(text="Work\n"):
    return {unique("work"): text}


def test_a_read_of_a_definition_by_option_trailer_and_command(make_repo):
    repo = make_repo({"lib.ts": LIB})
    plain, trailing, client = repo.clones(3)
    repo.propose({"lib.ts": RAISED}).landed()
    plain.land(work(), "read-symbol=total:lib.ts")
    assert [(read["path"], read["symbol"]) for read in repo.lineage(repo.tip())["readSet"]] == [("lib.ts", "total")]
    outcome = trailing.change(work(), message="Use it\n\nFT-Read-Symbol: limit:lib.ts\n").refused("stale-read").outcome
    assert outcome["paths"][0]["symbol"] == "limit" and "+export const limit = 20" in outcome["paths"][0]["hunks"]
    client.commit(work())
    assert ft_json(client, "propose", "--read-symbol", "limit:lib.ts", status=1)["code"] == "stale-read"


@pytest.mark.parametrize("value, told", [("totl:lib.ts", "did you mean total?"), ("zebra:lib.ts", "total, limit"),
                                         ("total:gone.ts", "not a plain file"), ("lib.ts", "NAME:PATH"),
                                         (":lib.ts", "NAME:PATH"), ("total:../lib.ts", "repository's root")])
def test_a_definition_that_the_base_lacks_is_a_bad_option(make_repo, value, told):
    outcome = make_repo({"lib.ts": LIB}).propose(work(), f"read-symbol={value}").refused("bad-option").outcome
    assert told in outcome["message"] + outcome["hint"]


def test_a_file_without_a_grammar_counts_whole(make_repo):
    repo = make_repo({"lib.rb": "A = 1\nB = 2\n"})
    early, late = repo.clones(2)
    early.land(work(), "read-symbol=A:lib.rb")
    repo.propose({"lib.rb": "A = 1\nB = 3\n"}).landed()
    late.change(work(), "read-symbol=A:lib.rb").refused("stale-read")


@pytest.mark.parametrize("options, trailer, lands", [
    ("reads=observed read=lib.ts", "", True), ("read=lib.ts reads=observed", "", True),
    ("read=lib.ts reads=observed read=other", "", False), ("read=lib.ts reads=observed read=lib.ts", "", False),
    ("reads=observed read=other reads=declared read=lib.ts", "", False),
    ("reads=observed read=lib.ts", "FT-Read: lib.ts\n", False)])
def test_a_read_that_is_declared_beside_captured_ones_stays_exact(make_repo, options, trailer, lands):
    repo = make_repo({"lib.ts": LIB})
    [clone] = repo.clones(1)
    repo.propose({"lib.ts": COMMENTED}).landed()
    pushed = clone.change(work(), *options.split(), message="Work\n\n" + trailer)
    pushed.landed() if lands else pushed.refused("stale-read")


@pytest.mark.parametrize("syncs", [False, True])
@pytest.mark.parametrize("script", ["cat lib.ts", "head -2 lib.ts"])
@pytest.mark.parametrize("moved", [{"lib.ts": COMMENTED}, MOVED])
def test_the_hooks_read_outlasts_comments_and_moves(make_repo, moved, script, syncs):
    repo = make_repo({"lib.ts": LIB})
    agent = Agent(repo.clones(1)[0]).bash(script).work()
    repo.propose(moved).landed()
    if syncs:
        ft(agent.clone, "sync")
        assert "outdated" not in ft(agent.clone, "reads").stdout
    agent.lands()


def test_a_read_that_followed_a_move_still_watches_the_file(make_repo):
    repo = make_repo({"lib.ts": LIB})
    agent = Agent(repo.clones(1)[0]).bash("cat lib.ts").work()
    mover = repo.clone()
    mover.land(MOVED)
    ft(agent.clone, "sync")
    mover.land({"core/lib.ts": RAISED})
    assert agent.is_stale() == {"core/lib.ts"}


def test_a_flag_beside_the_hooks_reads_stays_exact(make_repo):
    repo = make_repo({"lib.ts": LIB})
    agent = Agent(repo.clones(1)[0]).bash("cat lib.ts", "grep -r length .").work()
    repo.propose({"lib.ts": COMMENTED}).landed()
    assert ft_json(agent.clone, "propose", "--read", "lib.ts", status=1)["code"] == "stale-read"
    agent.lands()


def test_a_file_that_moves_into_a_searched_directory_is_a_new_match(make_repo):
    repo = make_repo({"lib.ts": LIB, "core/other.ts": "f()\n"})
    agent = Agent(repo.clones(1)[0]).bash("grep -r total core").work()
    repo.propose(MOVED).landed()
    assert "core/lib.ts" in agent.is_stale()


@pytest.mark.parametrize("syncs", [False, True])
def test_by_symbol_only_the_definitions_in_use_count(make_repo, syncs):
    repo = make_repo({"lib.ts": LIB, **BY_SYMBOL})
    summing, limiting = (Agent(clone).bash("cat lib.ts") for clone in repo.clones(2))
    repo.propose({"lib.ts": RAISED}).landed()
    for agent, text in ((summing, "total([])\n"), (limiting, "f(limit)\n")):
        agent.clone.commit(work(text))
        if syncs:
            ft(agent.clone, "sync")
    summing.lands()
    assert limiting.is_stale() == {"lib.ts"}


@pytest.mark.parametrize("reads_later", [False, True])
def test_reads_over_mcp_go_by_meaning(make_repo, reads_later):
    repo = make_repo({"lib.ts": LIB, "other": "0\n"})
    agent = McpAgent(repo)
    agent.call("read", path="lib.ts", firstLine=1, lastLine=2)
    repo.propose({**MOVED, "other": "1\n"}).landed()
    if reads_later:
        agent.read("other")
    agent.land(work())


def test_by_symbol_over_mcp_counts_the_names_in_all_files_of_a_call(make_repo):
    repo = make_repo({"lib.ts": LIB, "use.ts": "f()\n", **BY_SYMBOL})
    summing, limiting = (McpAgent(repo).read("lib.ts") for _ in range(2))
    repo.propose({"lib.ts": RAISED, "use.ts": "g()\n"}).landed()
    limiting.refused("stale-read", {"a.ts": "g()\n", "b.ts": "g(limit)\n"})
    summing.land({"a.ts": "g()\n", "b.ts": "g(total)\n"})


def test_mcp_shows_and_relies_on_one_definition(make_repo):
    repo = make_repo({"lib.ts": LIB})
    summing, limiting = McpAgent(repo), McpAgent(repo)
    assert summing.call("read", path="lib.ts", symbol="total")["content"] == LIB.split("\n\n")[0] + "\n"
    limiting.call("read", path="lib.ts", symbol="limit")
    assert limiting.call("status")["reads"] == [{"path": "lib.ts", "symbol": "limit"}]
    repo.propose({"lib.ts": RAISED}).landed()
    summing.land({"lib.ts": {"old": "length", "new": "size"}})
    assert repo.files()["lib.ts"] == RAISED.replace("length", "size")
    assert limiting.refused("stale-read", work())["paths"][0]["symbol"] == "limit"
    limiting.read("lib.ts").land(work())
