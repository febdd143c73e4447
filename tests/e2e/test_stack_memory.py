"""A small push can stand for many versions of something large. FT_STACK_COMMITS sets how many; -s shows the peak."""
import os
import re
import subprocess

import pytest
from harness import ENVIRONMENT, POLICY
from test_import_memory import pytestmark  # noqa: F401

COMMITS = int(os.environ.get("FT_STACK_COMMITS", 300))
# With the default, less than one whole copy of the versions.
MEMORY_BYTES_MAX = 400_000_000 if COMMITS > 400 else 280_000_000
ROWS = [f"{number:06} is a row of a table that takes up 1 MB ...\n" for number in range(20_000)]
RULE = "[[rule]]\nid = 'no'\nforbid = 'BAD'\n"


def assert_small(server):
    with open(f"/proc/{server.process.pid}/status") as status:
        peak = int(re.search(r"VmHWM:\s*(\d+)", status.read())[1]) << 10
    print(f"\n{COMMITS} commits: gitd {peak / 1e6:.0f} MB")
    assert peak < MEMORY_BYTES_MAX


def stack(agent, writes):
    """Makes one commit for each (path, content), as only fast-import does in good time."""
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=agent.path, env=ENVIRONMENT,
                          stdin=subprocess.PIPE, text=True) as importer:
        parent = f"from {agent.id()}\n"
        for number, (path, content) in enumerate(writes):
            importer.stdin.write(f"commit refs/heads/stack\ncommitter a <a@example.com> {number} +0000\ndata 4\nEdit\n"
                                 f"{'' if number else parent}M 644 inline {path}\ndata {len(content)}\n{content}\n")
    assert importer.returncode == 0


def versions_of(rows):
    """Each edits two rows that are far apart, so that all between them shifts."""
    for number in range(COMMITS):
        rows[10 + number] = rows[-10 - number] = f"edit {number}\n"
        yield "table", "".join(rows)


def race(repo):
    """Gives an agent whose branch `stack` edits a file that trunk has changed, and what the two should make of it."""
    agent, rows = repo.clone(), list(ROWS)
    repo.propose({"table": "top\n" + "".join(ROWS)}).landed()
    stack(agent, versions_of(rows))
    return agent, "top\n" + "".join(rows)


def table_on_trunk(agent):
    agent.fetch()
    return agent.run("show", "origin/main:table").stdout


def test_a_stack_on_a_large_file_lands_and_can_be_built_on(start_server, make_repo):
    repo = make_repo({"table": "".join(ROWS), POLICY: RULE}, start_server(), audit=False)
    agent, merged = race(repo)
    assert len(agent.propose(head="stack").outcome["commits"]) == COMMITS
    agent.git("switch", "--quiet", "stack")
    agent.land({"table": merged.removeprefix("top\n") + "end\n"})
    assert table_on_trunk(agent) == merged + "end\n"
    assert_small(repo.server)


def test_it_is_stored_and_lands_after_a_crash(start_server, make_repo):
    repo = make_repo({"table": "".join(ROWS)}, start_server(), audit=False)
    agent, merged = race(repo)
    repo.api("POST", "/pause")
    proposal = agent.propose("wait=no", head="stack").proposal
    assert_small(repo.server)
    repo.server.kill()
    repo.server.env = {"FT_CRASH_AT": "cycle-journaled"}
    repo.server.start()
    with pytest.raises(OSError):
        repo.api("POST", "/resume")
    repo.server.wait()
    repo.server.env = {}
    repo.server.start()
    assert repo.verdict(proposal)["status"] == "landed" and table_on_trunk(agent) == merged
    assert_small(repo.server)


def test_it_lands_through_an_upstream(host, fronted):
    host.commit({"table": "".join(ROWS)})
    repo = fronted(audit=False)
    agent, merged = race(repo)
    assert agent.propose(head="stack").landed() == host.tip() and table_on_trunk(agent) == merged
    assert_small(repo.server)


def test_a_stack_in_a_large_directory_lands(start_server, make_repo):
    repo = make_repo({f"wide/{number:0200}": "" for number in range(4_400)}, start_server(), audit=False)
    agent = repo.clone("--no-checkout")
    repo.propose({"wide/trunk": ""}).landed()
    stack(agent, ((f"wide/{number * 2:0200}", "edited") for number in range(COMMITS)))
    assert len(agent.propose(head="stack").outcome["commits"]) == COMMITS
    assert_small(repo.server)
