"""FastTrunk in front of a real Gitea. `make interop` runs these, with Gitea's folder in $FT_GITEA."""
import collections
import contextlib
import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from gitea import Gitea, GiteaRepository
from harness import POLICY, numbered, run, wait_for
from harness.checks import check, repairs, status
from harness.hosts import make_ssh_key, upstream_of
from test_client import ft, ft_json
from test_lfs import ATTRIBUTES, CONTENT, pulled, with_lfs
from test_pull_requests import OnAnyHost, Team, make_team  # noqa: F401

AGENTS, CHANGES_EACH = 20, 10
METHODS = ["merge", "squash", "rebase", "rebase-merge"]


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    with contextlib.closing(Gitea(tmp_path_factory.mktemp("gitea"))) as running:
        yield running


@pytest.fixture
def forge(gitea, tmp_path):
    return GiteaRepository(gitea, tmp_path)


class TestGitea(OnAnyHost):
    def test_a_protected_main_refuses_a_push_in_giteas_words(self, forge, configured, make_repo):
        forge.protect_main()
        repo = make_repo(server=configured(forge.config), upstream={"url": forge.url})
        assert "protected branch" in repo.clone().change({"a": ""}).refused("upstream").text
        repo.api("PATCH", "/upstream", {"pullRequests": True})
        repo.clone().land({"a": ""})

    def test_a_wrong_token_is_named(self, forge, gitea, configured, make_repo):
        repo = make_repo(server=configured(forge.config.replace(gitea.tokens["server"], "0" * 40)),
                         upstream={"url": forge.url})
        assert "refuses the server's token" in repo.clone().change({"a": ""}).refused("upstream").text

    def test_nothing_is_lost_while_gitea_is_down(self, make_team, gitea):  # noqa: F811
        team = make_team()
        team.land({"a": ""})
        gitea.close()
        try:
            team.agent.catch_up().change({"b": ""}).refused("upstream")
        finally:
            gitea.start()
        team.until(lambda: team.agent.propose().ok, "the change to land")
        team.forge.merge(team.pull(), "merge")
        team.until(lambda: [team.forge.try_merge(one, "merge") for one in team.forge.open_pulls()] == []
                   and team.is_level(), "both to be on main")
        assert team.repo.files().keys() >= {"a", "b"}


@pytest.mark.parametrize("transport", ["http", "ssh"])
def test_large_files_pass_both_ways(gitea, forge, configured, make_repo, transport):
    with_lfs(forge.person)
    forge.commit(ATTRIBUTES | {"a.bin": CONTENT})
    server, url = configured(forge.config), forge.url
    if transport == "ssh":
        url, keys = f"ssh://git@127.0.0.1:{gitea.ssh_port}/person/{forge.name}.git", server.data / "keys"
        (keys / "known_hosts").write_text(run("ssh-keyscan", "-p", gitea.ssh_port, "127.0.0.1").stdout)
        forge.api("POST", "/keys", {"title": "Server", "key": make_ssh_key(keys / "upstream"), "read_only": False})
    agent = make_repo(server=server, upstream={"url": url}).clone()
    assert pulled(agent) == CONTENT
    agent.land({"b.bin": "ours\n"})
    assert pulled(forge.clone(), "b.bin") == "ours\n"


def land_changes(agent, number, merged):
    """Each adds a line to the agent's own part of a file that all write, and so merges with the others'."""
    for change in range(CHANGES_EACH):
        # The agents would be done before the second pull request.
        wait_for(lambda: merged.total() >= change - 3 or time.sleep(0.2), "a pull request to be merged", seconds=300)

        def commit():
            text = (agent.catch_up().path / "shared").read_text()
            mark = f"end of {number}\n"
            return agent.commit({"shared": text.replace(f"\n{mark}", f"\nchange {number}.{change}\n{mark}")})
        wait_for(lambda: attempt(commit), "the server to be back")
        # To push the same commit again is safe, whatever became of the last push.
        wait_for(lambda: agent.propose().ok or time.sleep(0.2), "the change to land", seconds=600)


def attempt(work):
    with contextlib.suppress(AssertionError):
        return work()


def test_twenty_agents_and_a_person_on_a_protected_main(forge, configured, make_repo):
    parts = "".join(numbered(4) + f"end of {number}\n" for number in range(AGENTS))
    team = Team(forge, configured, make_repo, {POLICY: check("test -s shared"), "shared": parts}, poll_seconds=1)
    repo, methods, used, own_changes = team.repo, itertools.cycle(METHODS), collections.Counter(), 0
    kills_at, has_failed = [AGENTS * CHANGES_EACH // 3, AGENTS * CHANGES_EACH * 2 // 3], False
    method = next(methods)
    with ThreadPoolExecutor(AGENTS) as pool:
        agents = [pool.submit(land_changes, repo.clone(), number, used) for number in range(AGENTS)]
        give_up = time.monotonic() + 900
        while not (all(agent.done() for agent in agents) and team.is_level()):
            assert time.monotonic() < give_up, upstream_of(repo)
            if kills_at and status(repo)["landings"] >= kills_at[0]:
                kills_at.pop(0)
                repo.server.kill()
                repo.server.start()
            for pull in forge.open_pulls():
                if not has_failed:
                    forge.set_status(pull["head"], "build", False, "The notes are missing")
                    [repair] = team.until(lambda: repairs(repo), "a repair")
                    team.land({"NOTES": "Here they are\n"}, f"intent={repair['id']}")
                    has_failed = team.pull(other_than=pull)
                else:
                    if own_changes <= used.total() < CHANGES_EACH:
                        forge.commit({f"person/{(own_changes := own_changes + 1)}": "By hand\n"}, method)
                    if forge.try_merge(pull, method):
                        used[method] += 1
                        method = next(methods)
            time.sleep(0.2)
    assert not kills_at and len(used) == len(METHODS) and [agent.result() for agent in agents]

    main = forge.person.catch_up()
    expected = [f"change {number}.{change}" for number in range(AGENTS) for change in range(CHANGES_EACH)]
    assert [line for line in (main.path / "shared").read_text().splitlines() if line.startswith("change")] == expected
    written = main.git("log", "--no-merges", "--patch", "--format=", "--", "shared").splitlines()
    assert sorted(line[1:] for line in written if line[1:].startswith("change") and line[0] in "+-") == sorted(expected)
    assert len(list((main.path / "person").iterdir())) == own_changes and (main.path / "NOTES").exists()
    ft(team.agent.catch_up(), "setup")
    verified = ft_json(team.agent, "verify", "--all")
    assert verified["verdict"] == "intact" and verified["intact"] > len(expected)
    print(f"\n{verified['intact']} landings, pull requests {dict(used)}, {own_changes} changes by the person")
