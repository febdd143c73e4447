"""Snapshots, the trimmed journal, and nodes that start from them."""
import contextlib
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import POLICY, wait_for
from harness.cluster import land_in_the_end, through
from test_cluster_keys import key_ids, signer
from test_events import feed
from test_operator_commands import answer, gitd
from test_work import declare, intent, take


def test_a_new_node_starts_from_the_snapshot_and_the_rest_and_can_lead(start_cluster):
    cluster = start_cluster(1)
    [first] = cluster.nodes
    repo, empty = cluster.repo(first, {"large": os.urandom(3 << 20)}), cluster.repo(first, None)
    agent, number = first.add_user(), declare(repo)
    assert take(repo, agent) == number
    held = repo.propose({POLICY: ""}).refused("held").outcome
    landed = [repo.propose().landed()]
    before, taken = first.journal(), answer(first, "cluster", "snapshot")
    assert taken["sequence"] >= before["last"] and taken["bytes"] > 3 << 20
    assert first.journal()["first"] >= before["last"] and first.journal()["bytes"] < 1 << 20 < before["bytes"]
    landed.append(repo.propose().landed())
    events = feed(repo)

    second = cluster.add()
    assert not (second.data / "owner.token").exists()
    assert cluster.audit(repo) == landed
    first.kill()
    shutil.rmtree(first.data)
    repo = through(second, repo)
    assert feed(repo) == events and through(second, empty).refs() == {}
    assert repo.api("POST", f"/proposals/{held['proposal']}/approve", {"head": held["head"]})["status"] == "landed"
    assert intent(repo, number)["lease"]["user"] == agent.name
    last = repo.propose(None, f"intent={number}", user=agent).landed()
    assert signer(repo, last) != signer(repo, landed[0]) and len(cluster.audit(repo)) == 4


@pytest.mark.parametrize("trimmed", [False, True])
def test_a_cluster_outlasts_the_disks_of_all_its_nodes(start_cluster, trimmed):
    cluster = start_cluster(1)
    [lost] = cluster.nodes
    repo = cluster.repo(lost)
    landed = [repo.propose().landed()]
    if trimmed:
        assert lost.call("POST", "/cluster/snapshot").status == 201
    lost.stop()
    shutil.rmtree(lost.data)
    landed.append(through(lost.start(), repo).propose().landed())
    assert cluster.audit(repo) == landed, "the lost key is still published, though a new node has taken its name"


@pytest.mark.parametrize("away", ["stopped", "paused", "cut off"])
def test_a_node_that_falls_behind_the_trimmed_journal_keeps_its_keys_and_settings(start_cluster, away):
    cluster = start_cluster(1)
    [leader], settings = cluster.nodes, "[limits]\nconnections_max = 500\n"
    behind = cluster.add(config=settings)
    kept, deleted, token = cluster.repo(behind), cluster.repo(behind), leader.narrow(leader.owner)
    held = kept.propose({POLICY: ""}).refused("held").proposal
    clone, keys = kept.clone(), {file: file.read_bytes() for file in (behind.data / "keys").iterdir()}

    def move_on():
        made = cluster.repo(leader, {"large": os.urandom(3 << 20)})
        landed = [through(leader, kept).propose().landed()]
        for method, path in [("DELETE", f"/repos/{deleted.name}"), ("DELETE", f"/tokens/{token.token_id}"),
                             ("POST", f"/repos/{kept.name}/proposals/{held}/withdraw"), ("POST", "/cluster/snapshot")]:
            leader.api(method, path)
        return made, [*landed, through(leader, kept).propose().landed()]

    def knows_of_the_revocation():
        # It may be too busy to answer, or be starting again, but must not answer from what it had.
        with contextlib.suppress(ConnectionError):
            return behind.call("GET", "/me", user=token).error(401, 503)["code"] != "busy"

    if away == "stopped":
        behind.stop()
        made, landed = move_on()
        behind.start()
    else:
        with behind.paused():
            if away == "cut off":
                # Otherwise NATS keeps what it has sent for the node, which may then need no snapshot.
                cluster.nats[0].restart()
            made, landed = move_on()
        wait_for(knows_of_the_revocation, "it to catch up")
        assert away == "paused" or "trimmed past this node" in behind.log
        wait_for(lambda: clone.run("fetch", check=False).returncode == 0, "it to serve")

    assert clone.catch_up().id() == landed[-1] and f"refs/held/{held}" not in kept.refs()
    behind.call("GET", "/me", user=token).error(401)
    assert {repo["name"] for repo in behind.items("/repos")} == {kept.name, made.name} and not deleted.bare.exists()
    assert through(behind, made).tip() == made.root
    assert {file: file.read_bytes() for file in keys} == keys and (behind.data / "config.toml").read_text() == settings
    leader.stop()
    landed.append(kept.propose().landed())
    assert [signer(kept, landed[-1])] == key_ids(behind)[behind.name] and cluster.audit(kept) == landed
    behind.stop()
    assert "Intact. Repositories: 2." in gitd(behind, "check").stdout


def test_a_journal_past_its_limit_is_trimmed_while_landings_go_on(start_cluster):
    cluster = start_cluster(2, limits={"journal_bytes_max": "256K"})
    leader, follower = cluster.roles()
    repo, landed, starts = cluster.repo(follower), [], set()
    wire = repo.wire()

    def trimmed_twice():
        landed.append(wire.propose(repo.change({f"file-{len(landed)}": os.urandom(32 << 10)})).landed())
        starts.add(leader.journal()["first"])
        return len(starts) > 2

    wait_for(trimmed_twice, "two snapshots")
    cluster.add()
    assert cluster.audit(repo) == landed


def test_only_the_owner_asks_for_a_snapshot_and_any_node_passes_that_on(cluster):
    leader, follower, _ = cluster.roles()
    follower.call("POST", "/cluster/snapshot", user=leader.add_user("admin")).error(403)
    last = leader.journal()["last"]
    for _ in range(2):
        taken = follower.call("POST", "/cluster/snapshot")
        assert taken.status == 201 and taken.json["sequence"] >= last and taken.json["bytes"] > 0
    assert follower.journal()["first"] >= last
    repo = cluster.repo(follower)
    assert [repo.propose().landed()] == cluster.audit(repo)


def test_a_snapshot_waits_for_the_election_of_its_own_stream(start_cluster):
    cluster = start_cluster(1, nats_servers=3)
    [leader] = cluster.nodes
    repo = cluster.repo(leader)
    landed = [repo.propose().landed()]

    def server_of_snapshots_alone():
        cluster.nats[0].ask("STREAM.LEADER.STEPDOWN.gitd_fasttrunk_snapshots")
        server = cluster.server_of("snapshots")
        return server is not cluster.server_of("journal") and server

    def snapshot():
        asked, taken = time.monotonic(), leader.call("POST", "/cluster/snapshot")
        # An election may need a second round, which a node does not wait for.
        assert taken.status == 201 or time.monotonic() - asked >= 10, taken.body
        return taken.status == 201 and taken.json

    wait_for(server_of_snapshots_alone, "the two streams to have different servers").kill()
    taken = wait_for(snapshot, "a snapshot")
    wait_for(lambda: leader.journal()["first"] == taken["sequence"], "the journal to be trimmed")
    cluster.add()
    assert cluster.audit(repo) == landed


def test_a_crash_of_nats_trims_no_more_than_was_asked_for(start_cluster):
    cluster = start_cluster(1, nats_servers=3)
    [leader] = cluster.nodes
    repo = cluster.repo(leader, {"large": os.urandom(1 << 20)})
    wire, landed = repo.wire(), []
    for _ in range(2):
        with ThreadPoolExecutor() as pool:
            taken = pool.submit(leader.api, "POST", "/cluster/snapshot")
            while not taken.done():
                landed.append(wire.propose(repo.change()).landed())
    for step in "kill", "start":
        for nats in cluster.nats:
            getattr(nats, step)()
    landed.append(land_in_the_end(wire, repo.change()))
    assert leader.journal()["first"] <= taken.result()["sequence"]
    leader.stop()
    shutil.rmtree(leader.data)
    leader.start()
    assert cluster.audit(repo) == landed


def test_a_snapshot_that_nats_has_no_room_for_leaves_none_of_its_parts(start_cluster):
    cluster = start_cluster(0)
    [nats] = cluster.nats
    nats.jetstream = "max_file_store: 12MB"
    nats.restart()
    leader = cluster.add()
    repo = cluster.repo(leader, {"large": os.urandom(7 << 20)})
    assert "no room" in leader.call("POST", "/cluster/snapshot").error(503)["message"]
    assert [repo.propose({"more": os.urandom(1 << 20)}).landed()] == cluster.audit(repo)
