"""A cluster in good health: any node takes any request, and what one acknowledged is in the next read from all."""
import itertools
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import NO_ID, POLICY, objects, run, unique, wait_for
from harness.cluster import through
from harness.mcp import Agent
from harness.wire import push_body, read_report
from test_events import Stream, feed
from test_large_packs import BULK
from test_ssh import Key
from test_work import declare, intent, start_take, take

# NATS takes messages of up to 1 MiB, and this does not compress.
LARGE = random.Random(1).randbytes(3 << 20)


@pytest.fixture
def views(cluster):
    """One repository as seen through the leader, and through each follower. A follower made it."""
    nodes = cluster.roles()
    repo = cluster.repo(nodes[-1])
    return [through(node, repo) for node in nodes]


def test_a_landing_through_any_node_is_in_the_next_fetch_from_every_node(cluster, views):
    clones, landed = [view.clone() for view in views], []
    for pusher in clones:
        landed.append(pusher.land({unique("file"): "text\n"}, "read=README"))
        assert [clone.catch_up().id() for clone in clones] == [landed[-1]] * 3
    assert cluster.audit(views[0]) == landed


def test_no_read_lags_behind_an_answer_while_all_nodes_take_pushes(cluster, views):
    def work(pair):
        wire, landed = pair[0].wire(), []
        for _ in range(15):
            change = pair[0].change()
            landed.append(wire.propose(change).landed())
            assert pair[1].api("GET", f"/landings/{landed[-1]}")["commit"] == landed[-1]
        return landed

    with ThreadPoolExecutor(6) as pool:
        landed = sum(pool.map(work, itertools.permutations(views, 2)), [])
    assert sorted(cluster.audit(views[0])) == sorted(landed)


def test_a_refusal_through_a_follower_is_the_leaders_own(views):
    leader, first, second = views
    slow = second.clone()
    moved = first.propose({"README": "Moved\n"}).landed()
    pushed = slow.change({"new": ""}, "read=README").refused("stale-read")
    assert pushed.paths == {"README": moved} and "+Moved" in pushed.text
    assert [view.outcome(pushed.proposal)["code"] for view in views] == ["stale-read"] * 3
    slow.push("--force", "HEAD:main").failed("trunk-protected")
    assert not first.propose(user=leader.server.add_user("viewer")).ok
    assert leader.tip() == moved


def test_a_push_that_is_repeated_through_another_node_lands_once(cluster, views):
    agent, change = views[0].server.add_user(), views[0].change()
    [landed] = {view.wire(agent).propose(change).landed() for view in reversed(views)}
    assert cluster.audit(views[0]) == [landed]


def test_an_agent_that_never_pulls_builds_on_its_own_originals_through_a_follower(cluster, views):
    agent = views[1].clone()
    landed = [views[0].propose().landed()]
    landed += [agent.land({"list": "line\n" * count}) for count in (100, 101, 102)]
    assert cluster.audit(views[0]) == landed and views[2].files()["list"] == "line\n" * 102


def test_branches_and_tags_are_made_and_deleted_on_all_nodes(views):
    member = views[1].clone(role="member")
    side = member.commit({"side": ""})
    member.git("tag", "--message=Release", "v1")
    assert member.push("v1", "HEAD:refs/heads/side").ok
    for view in views:
        refs = view.history().refs
        assert (refs["refs/heads/side"], refs["refs/tags/v1"]) == (side, member.id("v1"))
    assert member.push(":refs/heads/side").ok
    assert not any("refs/heads/side" in view.refs() for view in views)


@pytest.mark.parametrize("protocol", [0, 2])
def test_ssh_works_on_a_follower_until_the_key_is_revoked_on_another(views, protocol):
    leader, first, second = views
    key = Key(first.server)
    agent = key.clone(first, protocol=protocol)
    landed = agent.land({"new": "text\n"})
    assert second.lineage(landed)["agentId"] == key.user.name
    later = leader.propose({"README": "Moved\n"}).landed()
    agent.change({"more": ""}, "read=README").refused("stale-read")
    assert agent.catch_up().id() == later
    key.server = second.server
    key.revoke()
    key.server = first.server
    assert "Permission denied" in agent.run("fetch", check=False).stderr


def test_a_token_works_on_all_nodes_at_once_and_on_none_once_revoked(cluster, views):
    for maker, revoker in itertools.permutations(cluster.nodes, 2):
        token = maker.narrow(maker.owner, role="agent")
        assert [node.api("GET", "/me", user=token)["tokenId"] for node in cluster.nodes] == [token.token_id] * 3
        revoker.api("DELETE", f"/tokens/{token.token_id}")
        for view in reversed(views):
            assert view.wire(token).discover("upload-pack").status == 401
            view.call("POST", "/intents", {"title": "Too late"}, token).error(401)


def test_a_follower_passes_on_who_is_asking(views):
    leader, first, second = views
    member = second.server.add_user("member")
    assert intent(leader, declare(first, user=member))["createdBy"] == member.name
    first.server.call("POST", "/repos", {"name": "mine"}, member).error(403)
    first.server.request("POST", "/api/v1/repos", json.dumps({"name": "mine"})).error(401)
    assert "colour" in first.call("POST", "/intents", {"title": "Paint", "colour": "red"}).error(400)["message"]
    second.server.api("PATCH", f"/users/{member.name}", {"role": "viewer"})
    first.call("POST", "/intents", {"title": "Paint"}, member).error(403)


def test_a_repository_is_deleted_everywhere_and_its_name_starts_afresh(cluster, views):
    old = views[0].propose().landed()
    assert [view.tip() for view in views] == [old] * 3
    views[1].api("DELETE", "")
    for view in views:
        view.call("GET", "").error(404)
        assert run("git", "ls-remote", view.url(cluster.owner), check=False).returncode != 0
    wait_for(lambda: not any(view.bare.exists() for view in views), "the history to leave every disk")
    again = cluster.repo(views[2].server, {"other": ""}, name=views[0].name, trunk="trunk")
    views[1].server.call("POST", "/repos", {"name": again.name}).error(409)
    landed = again.propose().landed()
    assert cluster.audit(again) == [landed]
    assert not any(through(node, again).wire().can_fetch(old) for node in cluster.nodes)


def test_a_large_push_to_a_repository_that_is_deleted_meanwhile_leaves_nothing_in_its_namesake(cluster):
    leader = cluster.leader()
    repo, history = cluster.repo(leader, None), objects.revision({"large": LARGE, "bulk": BULK})
    body = push_body([(NO_ID, history[0].id, "refs/heads/main")], objects.pack(history))

    def interrupted():
        yield body[:-20]
        wait_for(lambda: any(path.is_file() for path in (leader.data / "scratch").glob("*/*")), "the pack to arrive")
        repo.api("DELETE", "")
        leader.api("POST", "/repos", {"name": repo.name})
        yield body[-20:]

    assert "deleted" in read_report(repo.wire(leader.owner).post("receive-pack", interrupted())).text
    assert not list((repo.bare / "objects/pack").iterdir()) and cluster.leader() is leader


def test_a_held_proposal_is_fetched_from_any_node_and_approved_through_any(cluster, views):
    held = views[1].propose({POLICY: "# Empty\n"}).refused("held").outcome
    ref = f"refs/held/{held['proposal']}"
    for view in views:
        clone = view.clone()
        clone.run("fetch", "origin", ref)
        assert clone.git("show", f"FETCH_HEAD:{POLICY}") == "# Empty"
        assert [proposal["head"] for proposal in view.proposals("held")] == [held["head"]]
    approved = views[2].api("POST", f"/proposals/{held['proposal']}/approve", {"head": held["head"]})
    assert not any(ref in view.refs() for view in views)
    assert cluster.audit(views[0]) == [approved["commits"][0]["to"]]


def test_followers_show_what_only_the_leader_has(views):
    leader, first, second = views
    agent, number = leader.server.add_user(), declare(first, "README")
    assert take(second, agent) == number
    first.api("POST", "/pause")
    queued = second.propose(None, "wait=no").proposal
    for view in views:
        status = view.api("GET", "/status")
        assert (status["queued"], status["intents"]["taken"], status["paused"]["by"]) == (1, 1, "owner")
        assert [proposal["proposal"] for proposal in view.proposals("queued")] == [queued]
        assert intent(view, number)["lease"]["user"] == agent.name
    second.api("POST", "/resume")
    assert first.verdict(queued)["status"] == "landed"


def test_takes_wait_on_followers_and_each_gets_its_own_intent(views):
    agent = views[0].server.add_user()
    waiting = [start_take(view, agent) for view in views[1:] * 20]
    declared = {declare(views[1]) for _ in waiting}
    assert {json.loads(connection.getresponse().read())["id"] for connection in waiting} == declared


def test_mcp_remembers_on_one_follower_what_was_read_on_another(cluster, views):
    leader, first, second = views
    here = Agent(first)
    there = Agent(second, here.user)
    assert here.call("read", path="README")["content"] == "Read me\n"
    moved = leader.propose({"README": "Moved\n"}).landed()
    there.refused("stale-read", {"new": "1\n"})
    there.read("README")
    landed = here.land({"README": "Mine\n"})["commits"][0]["to"]
    assert cluster.audit(leader) == [moved, landed]


def test_every_node_streams_the_same_events(views):
    streams = [Stream(view, query="?after=0") for view in views]
    for view in views:
        view.propose(None, f"intent={declare(view)}").landed()
    events = feed(views[0])
    assert len(events) == 10
    assert [stream.take(10) for stream in streams] == [feed(view) for view in views] == [events] * 3


@pytest.mark.parametrize("end", ["revoked", "deleted"])
def test_a_stream_on_a_follower_ends_for_what_was_done_on_another_node(views, end):
    leader, first, second = views
    viewer = leader.server.narrow(leader.server.owner, role="viewer")
    stream = Stream(first, viewer)
    if end == "revoked":
        second.server.api("DELETE", f"/tokens/{viewer.token_id}")
        declare(leader)
    else:
        second.api("DELETE", "")
    rest = stream.response.read().decode()
    assert end in rest and "data:" not in rest


def test_a_follower_serves_the_web_view_and_what_it_reads(views):
    landed = views[0].propose({"README": "New\n"}).landed()
    shown = views[1].api("GET", "/files?path=README")
    assert (shown["commit"], shown["text"]) == (landed, "New\n")
    page = views[1].server.request("GET", f"/{views[1].name}")
    assert page.status == 200 and page.headers["Content-Type"].startswith("text/html")


@pytest.mark.parametrize("place", [0, 1], ids=["leader", "follower"])
@pytest.mark.parametrize("files", [{"large": LARGE}, {"large": LARGE, "bulk": BULK}], ids=["in memory", "spooled"])
def test_an_import_and_a_landing_that_are_larger_than_a_nats_message(cluster, place, files):
    repo = cluster.repo(cluster.roles()[place], files)
    assert [through(node, repo).tip() for node in cluster.nodes] == [repo.root] * 3
    change = repo.change({path: content[::-1] + content[:1] for path, content in files.items()})
    landed = repo.wire().propose(change).landed()
    assert cluster.audit(repo) == [landed]
    assert repo.history().commit(landed).tree == change[1].id


def test_a_large_held_proposal_and_a_large_branch_reach_all_nodes(views):
    held = views[1].propose({POLICY: "", "large": LARGE}).refused("held").outcome
    side = views[1].change({"large": LARGE[::-1], "bulk": BULK})
    pushed = views[2].wire(views[2].server.owner).push([(NO_ID, side[0].id, "refs/heads/side")], objects.pack(side))
    assert pushed.ok, pushed.text
    for view in views:
        history = view.history()
        assert history.read(objects.blob(LARGE).id) == LARGE and history.read(objects.blob(LARGE[::-1]).id)
        assert (history.refs[f"refs/held/{held['proposal']}"], history.refs["refs/heads/side"]) == (
            held["head"], side[0].id)


def test_large_imports_and_landings_at_the_same_time_do_not_mix(cluster, views):
    wire, landed = views[1].wire(), []
    with ThreadPoolExecutor() as pool:
        imports = [pool.submit(cluster.repo, node, {"large": node.name.encode() + LARGE}) for node in cluster.nodes]
        while not landed or not all(made.done() for made in imports):
            landed.append(wire.propose(views[1].change()).landed())
    for node, made in itertools.product(cluster.nodes, imports):
        assert through(node, made.result()).history().tip == made.result().root
    assert cluster.audit(views[0]) == landed


def test_a_repository_is_imported_from_another_host_through_a_follower(cluster, host):
    tip = host.commit({"large": LARGE})
    repo = cluster.repo(cluster.roles()[1], None, **{"import": {"url": host.url}})
    assert [through(node, repo).history().tip for node in cluster.nodes] == [tip] * 3


def test_a_repack_through_a_follower_loses_nothing(cluster, views):
    landed = [view.propose().landed() for view in views]
    assert views[1].api("POST", "/maintain")["packs"] >= 1
    landed.append(views[2].propose().landed())
    assert cluster.audit(views[0]) == landed
