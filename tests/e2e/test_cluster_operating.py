"""Founding, joining and leaving a cluster, its options, and the operator's commands on a node."""
import shutil

import pytest
from harness import POLICY, Repo, Server, run, wait_for
from harness.cluster import through
from test_client import published_keys
from test_lifecycle import move_trunk_on_disk
from test_operating_backup import contents, restored
from test_operating_settings import refusal as refusal_to_serve
from test_operator_commands import answer, gitd, refusal


def data_of(node):
    """RocksDB rewrites its own files whenever it is opened, so for those the tests look at what is served."""
    return {path: content for path, content in contents(node.data).items() if node.data / "state" not in path.parents}


def test_status_shows_the_leader_the_journal_and_each_nodes_place(start_cluster):
    cluster = start_cluster(3)
    first, second, third = cluster.nodes
    cluster.repo(second).propose().landed()
    last = second.journal()["last"]
    wait_for(lambda: third.api("GET", "/cluster")["sequence"] >= last, "the third node to catch up")
    third.stop()
    stopped = answer(third, "cluster", "status")
    assert stopped == {"name": "fasttrunk", "node": third.name, "sequence": stopped["sequence"]}
    assert stopped["sequence"] >= last and str(stopped["sequence"]) in gitd(third, "cluster", "status").stdout

    for node, status in (first, answer(first, "cluster", "status")), (second, second.api("GET", "/cluster")):
        journal = status["journal"]
        assert (status["name"], status["node"], status["leader"]) == ("fasttrunk", node.name, first.name)
        assert (journal["replicas"], journal["server"]) == (1, None) and journal["bytes"] > 0
        assert journal["first"] <= last <= status["sequence"] <= journal["last"]
        assert {each["name"]: (each["answers"], each["sequence"] is not None) for each in status["nodes"]} == {
            first.name: (True, True), second.name: (True, True), third.name: (False, False)}
    shown = gitd(first, "cluster", "status").stdout
    assert "leader" in shown.lower() and all(node.name in shown for node in cluster.nodes)


def test_status_needs_a_token_that_covers_every_repository(cluster):
    node = cluster.roles()[1]
    node.request("GET", "/api/v1/cluster").error(401)
    node.call("GET", "/cluster", user=node.add_user("admin", repos=["one"])).error(403)
    assert node.api("GET", "/cluster", user=node.add_user("viewer"))["node"] == node.name


def test_a_single_server_has_no_cluster(server):
    server.call("GET", "/cluster").error(404)
    server.call("POST", "/cluster/snapshot").error(404)
    for command in "status", "snapshot":
        assert "cluster" in refusal(server, "cluster", command)


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_single_servers_directory_founds_a_cluster(start_cluster, tmp_path, end):
    cluster = start_cluster(0)
    first = cluster.node()
    with Server(first.home) as single:
        repo, agent, [key] = Repo(single, tmp_path, {"README": ""}), single.add_user(), published_keys(single)
        held = repo.propose({POLICY: ""}).refused("held").outcome
        landed = [repo.propose().landed()]
        getattr(single, end)()
    cluster.admit(first)
    repo = through(cluster.add(), repo)
    assert cluster.owner == single.owner and key in published_keys(repo.server)
    assert repo.history().refs[f"refs/held/{held['proposal']}"] == held["head"]
    landed.append(repo.propose(user=agent).landed())
    assert cluster.audit(repo) == landed


def test_a_later_node_is_refused_a_single_servers_directory(cluster, tmp_path):
    node = cluster.node()
    with Server(node.home) as single:
        repo = Repo(single, tmp_path, {"README": ""}, name="foreign")
    before = data_of(node)
    assert "directory" in node.refusal() and data_of(node) == before
    cluster.leader().call("GET", "/repos/foreign").error(404)
    with single:
        assert [repo.propose().landed()] == repo.audit()


def test_clusters_on_one_nats_are_apart_and_refuse_each_others_directories(cluster, start_cluster):
    other = start_cluster(0)
    other.flags = [*cluster.flags, "--cluster", "other"]
    stranger, ours = other.add(), cluster.repo(cluster.leader())
    assert stranger.items("/repos") == [] and stranger.api("GET", "/cluster")["name"] == "other"
    stranger.call("GET", "/me", user=cluster.owner).error(401)
    theirs = other.repo(stranger, {"other": ""}, name=ours.name)
    assert (ours.tip(), theirs.tip()) == (ours.root, theirs.root)

    stranger.stop()
    before = data_of(stranger)
    other.flags = cluster.flags
    assert "cluster" in stranger.refusal() and data_of(stranger) == before


def test_a_second_node_with_a_live_nodes_name_is_refused(cluster):
    roles, keys = cluster.roles(), published_keys(cluster.nodes[0])
    for node in roles[:2]:
        twin = cluster.node()
        twin.name = node.name
        assert node.name in twin.refusal()
    assert cluster.roles() == roles and published_keys(roles[0]) == keys


def test_a_copy_of_a_nodes_directory_is_no_new_node(start_cluster):
    cluster = start_cluster(2)
    original, copy = cluster.nodes[1], cluster.node()
    original.stop()
    shutil.copytree(original.data, copy.data)
    assert f"--node {original.name}" in copy.refusal()


def test_a_stopped_nodes_directory_is_written_by_nothing_until_it_leaves(start_cluster):
    cluster = start_cluster(2)
    leader, follower = cluster.roles()
    shutil.copy(leader.data / "owner.token", follower.data)
    repo = cluster.repo(follower)
    landed = [repo.propose().landed()]
    assert repo.tip() == landed[0] and "stop" in refusal(follower, "cluster", "leave").lower()
    follower.stop()
    before = data_of(follower)
    assert "--nats" in refusal_to_serve(follower.data)
    for words in ["user", "add", "agent"], ["repo", "create", "web"], ["key", "rotate"], ["cluster", "snapshot"]:
        assert "cluster" in refusal(follower, *words)
    assert data_of(follower) == before

    assert "agent" not in [user["name"] for user in answer(follower, "user", "list")["items"]]
    gitd(follower, "cluster", "leave")
    gitd(follower, "user", "add", "agent")
    with Server(follower.home) as single:
        single.call("GET", "/cluster").error(404)
        alone = through(single, repo)
        assert [*landed, alone.propose().landed()] == alone.audit()
    assert cluster.audit(repo) == landed
    assert "directory" in follower.refusal(), "what has left cannot come back"


@pytest.mark.parametrize("place", [0, 1], ids=["leader", "follower"])
@pytest.mark.parametrize("served", [True, False], ids=["served", "stopped"])
def test_any_node_is_checked_and_backed_up_and_its_backup_can_leave(start_cluster, tmp_path, place, served):
    cluster = start_cluster(2)
    node, repo = cluster.nodes[place], cluster.repo(cluster.nodes[0])
    (node.data / "owner.token").write_text(cluster.owner.token)
    landed = [repo.propose().landed() for _ in range(2)]
    if not served:
        assert through(node, repo).tip() == landed[-1]
        node.stop()
    gitd(node, "backup", tmp_path / "backup")
    assert "Intact. Repositories: 1. Landings verified: 2." in gitd(node, "check").stdout

    copy = restored(tmp_path / "backup", tmp_path / "home")
    assert "--nats" in refusal_to_serve(copy.data)
    gitd(copy, "cluster", "leave")
    with copy:
        alone = through(copy, repo)
        assert [*landed, alone.propose().landed()] == alone.audit()
    assert "Landings verified: 3." in gitd(copy, "check").stdout


def test_a_trunk_that_was_moved_on_the_leaders_disk_is_not_accepted_but_can_be_moved_back(cluster):
    leader, follower, _ = cluster.roles()
    repo = cluster.repo(leader)
    landed = [repo.propose().landed()]
    outside = move_trunk_on_disk(repo)
    elsewhere = through(follower, repo)
    elsewhere.propose().refused("busy")
    assert "back" in str(elsewhere.call("POST", "/trunk/accept", {"tip": outside}).error(400, 403, 409))
    assert elsewhere.tip() == landed[0]
    run("git", "update-ref", "refs/heads/main", landed[0], cwd=repo.bare)
    landed.append(elsewhere.propose().landed())
    assert cluster.audit(repo) == landed


def test_all_settings_can_be_in_the_config_file(start_cluster, configured):
    cluster = start_cluster(0)
    server = configured(f"nats = 'nats://{cluster.nats[0].address}'\nnode = 'Node_1-a'\ncluster = 'named'\n"
                        "nats-replicas = 1\nstale-reads = true\n")
    status = server.api("GET", "/cluster")
    assert (status["name"], status["leader"], status["journal"]["replicas"]) == ("named", "Node_1-a", 1)


@pytest.mark.parametrize("flags, cause", [
    ("--nats nats://{nats}", "--node"),
    ("--node new", "--nats"),
    ("--stale-reads", "--nats"),
    ("--nats http://{nats} --node new", "nats://"),
    ("--nats nats://{nats}0000 --node new", "--nats"),
    ("--nats nats://{nats} --node a.b", "--node"),
    ("--nats nats://{nats} --node new --cluster a*", "--cluster"),
    ("--nats nats://{nats} --node new --nats-replicas 0", "--nats-replicas"),
    ("--nats nats://{nats} --node new --nats-replicas 6", "--nats-replicas"),
    ("--nats nats://{nats} --node new --nats-credentials absent.creds", "absent.creds"),
    ("--nats tls://{nats} --node new --nats-ca absent.pem", "absent.pem"),
    ("--nats tls://{nats} --node new --nats-cert cert.pem", "--nats-key"),
    ("--nats tls://{nats} --node new --nats-key key.pem", "--nats-cert"),
])
def test_a_bad_option_is_explained_and_nothing_is_created(cluster, tmp_path, flags, cause):
    assert cause in refusal_to_serve(tmp_path / "data", *flags.format(nats=cluster.nats[0].address).split())
    assert not (tmp_path / "data").exists()


def test_checks_are_not_given_the_network_of_a_nats_that_anyone_can_use(cluster):
    assert "credentials" in cluster.node(config="[checks]\nsetup-network = true\n").refusal()


def test_a_founding_that_nats_refuses_can_be_tried_again(start_cluster):
    cluster = start_cluster(0)
    node = cluster.node("--nats-replicas", 3)
    assert "replicas" in node.refusal()
    node.flags = []
    assert cluster.admit(node) is cluster.leader()
