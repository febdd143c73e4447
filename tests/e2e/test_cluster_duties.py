"""Checks, webhooks, releases and visits to an upstream are the leader's alone, and pass to the next."""
import contextlib

import pytest
import test_releases
from harness import POLICY, wait_for
from harness.checks import SUITE, check, log_of, runs, settled, wait_for_run
from harness.cluster import through
from harness.hosts import HttpsHost, caught_up
from test_operating_upkeep import metrics
from test_runners import Runner
from test_upstream_access import https_config
from test_webhooks import declare, listed, receiver  # noqa: F401

both_ends = pytest.mark.parametrize("end", ["kill", "stop"])


def runs_ended_on(node):
    return sum(count for series, count in metrics(node).items() if series.startswith("fasttrunk_runs_total"))


@both_ends
def test_the_leader_runs_checks_and_the_next_starts_again_what_was_under_way(signals, start_cluster, end):
    cluster = start_cluster(2, config=signals.config)
    leader, follower = cluster.roles()
    policy = check(f"echo testing; {signals.wait_while('stall')}; {SUITE}")
    repo = cluster.repo(follower, {POLICY: policy, "src/a": ""})
    assert settled(repo)["certified"] == through(leader, repo).refs()["refs/heads/certified"] == repo.root
    [first] = runs(repo)
    assert log_of(repo, first) == "testing\n" and (runs_ended_on(leader), runs_ended_on(follower)) == (1, 0)

    signals.set("stall")
    landed = repo.propose({"src/b": ""}).landed()
    wait_for_run(repo, commit=landed, status="running")
    getattr(leader, end)()
    signals.clear("stall")
    assert cluster.leader() is follower
    assert settled(repo)["certified"] == landed and runs_ended_on(follower) == 1
    assert runs(repo)[0] == first
    repo.call("GET", f"/runs/{first['id']}/log").error(404)
    assert through(leader.start(), repo).refs()["refs/heads/certified"] == landed
    assert [log_of(through(leader, repo), run) for run in (first, runs(repo)[-1])] == ["testing\n"] * 2


def test_a_runner_works_through_a_follower_for_one_leader_after_another(signals, start_cluster, tmp_path):
    cluster = start_cluster(2, config="[checks]\nlocal = false\n")
    leader, follower = cluster.roles()
    (follower.data / "owner.token").write_text(cluster.owner.token)
    repo = cluster.repo(follower, {POLICY: check(when="before"), "src/a": ""})
    runner = Runner(follower, tmp_path, signals.path)
    cluster.callback(runner.stop)
    agent = repo.clone()
    agent.land({"src/b": ""})
    leader.stop()
    assert "src/b:BAD" in agent.change({"src/b": "BAD\n"}).refused("check-failed").text
    assert {run["runner"] for run in runs(repo) if run["status"] in ("passed", "failed")} == {runner.name}


def test_a_webhook_hears_each_event_from_one_node_and_misses_none(start_cluster, receiver):  # noqa: F811
    cluster = start_cluster(3, config='webhook-networks = "127.0.0.1"\n')
    repo, target = cluster.repo(cluster.roles()[1]), receiver()
    repo.api("POST", "/webhooks", {"url": target.url})
    declare(repo, 3)
    assert target.events(3) == ["2", "3", "4"]
    listed(repo, delivered="4")

    cluster.leader().stop()
    leader, follower = cluster.roles()
    repo = through(follower, repo)
    target.answering.clear()
    declare(repo, 2)
    assert target.events(1) == ["5"], "a stop repeats nothing"
    leader.kill()
    target.answering.set()
    assert target.events(2) == ["5", "6"]
    listed(repo, delivered="6")
    assert target.posts.empty()


@both_ends
def test_the_leader_releases_and_the_next_tries_again_what_was_cut_short(start_cluster, tmp_path, end):
    def config(name):
        return test_releases.config(f"echo $FT_RELEASE {name} >>{tmp_path}/deployed; "
                                    f"while [ -e {tmp_path}/stall ]; do sleep 0.02; done")

    cluster = start_cluster(0)
    first, second = (cluster.add(config=config(name)) for name in ("first", "second"))
    repo = cluster.repo(second, {POLICY: check("true")}, name="web")
    test_releases.ended(repo)
    (tmp_path / "stall").touch()
    cluster.callback((tmp_path / "stall").unlink, missing_ok=True)
    repo.propose().landed()
    wait_for(lambda: len(test_releases.deployed(tmp_path)) > 1, "the second release")
    getattr(first, end)()
    (tmp_path / "stall").unlink()
    assert [release["state"] for release in test_releases.ended(repo)] == ["released"] * 2
    assert test_releases.deployed(tmp_path) == ["1 first", "2 first", "2 second"]


def test_only_the_leader_visits_the_upstream(start_cluster, tmp_path):
    """Each node has its own token for the host, which shows who came."""
    cluster = start_cluster(0)
    host = cluster.enter_context(contextlib.closing(HttpsHost(tmp_path)))
    nodes = {}
    for host.token in "first-nodes-token", "second-nodes-token":
        nodes[host.token] = cluster.add(config=https_config(host))
    host.token = "first-nodes-token"
    repo = cluster.repo(nodes["second-nodes-token"], None, upstream={"url": host.url, "pollSeconds": 1})
    agent, moves = repo.clone(), [host.root]
    for host.token, leader in nodes.items():
        assert cluster.leader() is leader
        moves.append(host.commit({f"by-hand-{len(moves)}": ""}))
        wait_for(lambda: repo.tip() == moves[-1], "a poll to find the commit")
        moves.append(agent.catch_up().land({f"landed-{len(moves)}": ""}))
        caught_up(repo, host)
        assert set(filter(None, host.passwords)) == {host.token} and host.moves() == moves
        leader.stop()
        host.passwords.clear()


def test_a_push_to_the_upstream_that_outlives_its_leader_lands_once(host, start_cluster):
    cluster = start_cluster(2)
    leader, follower = cluster.roles()
    repo = cluster.repo(follower, None, upstream={"url": host.url, "pollSeconds": 3600})
    agent = repo.clone()
    host.stall("post-receive")
    proposal = agent.change({"new": ""}, "wait=no").proposal
    host.wait_until_stalled()
    leader.kill()
    host.go_on()
    landed = repo.verdict(proposal)["commits"][0]["to"]
    leader.start()
    assert host.moves() == [host.root, landed] and cluster.audit(repo) == [landed]
