"""Starting, stopping and killing the server, and the repository that it keeps on disk."""
import http.client
import json
import re
import stat
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import BIN, ENVIRONMENT, NOTES_REF, POLICY, objects, run, wait_for

# The promise is one second. This leaves room for a busy machine, and still catches a flush that never comes.
FLUSH_SECONDS = 10


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def repo(make_repo, server):
    return make_repo({"README": "Read me\n"}, server)


def on_disk(repo, ref="refs/heads/main"):
    return run("git", "rev-parse", "--verify", "--quiet", ref, cwd=repo.bare, check=False).stdout.strip()


def test_the_first_start_makes_a_private_directory(server):
    assert stat.S_IMODE(server.data.stat().st_mode) == 0o700
    assert stat.S_IMODE((server.data / "owner.token").stat().st_mode) == 0o600
    assert re.fullmatch(r"http://127\.0\.0\.1:[1-9]\d*", server.endpoints["http"])
    assert re.fullmatch(r"ssh://git@127\.0\.0\.1:[1-9]\d*", server.endpoints["ssh"])
    assert server.api("GET", "/me")["role"] == "owner"


def test_the_data_directory_defaults_to_xdg_data_home(tmp_path):
    endpoints = tmp_path / "share/fasttrunk/endpoints.json"
    with subprocess.Popen([BIN / "gitd", "serve", "--http", "127.0.0.1:0", "--ssh", "127.0.0.1:0"],
                          env=ENVIRONMENT | {"XDG_DATA_HOME": str(tmp_path / "share")}) as process:
        try:
            wait_for(endpoints.exists, "endpoints.json")
            assert json.loads(endpoints.read_text()).keys() >= {"http", "ssh"}
        finally:
            process.terminate()
    assert process.returncode == 0


def test_a_second_server_on_the_directory_is_refused(server, repo):
    done = run(*server.command(), check=False)
    assert done.returncode != 0 and str(server.data) in done.stderr
    assert json.loads((server.data / "endpoints.json").read_text()) == server.endpoints
    repo.propose().landed()


def test_an_address_that_is_taken_or_malformed_is_named(server, tmp_path):
    for address in (f"127.0.0.1:{server.port}", "127.0.0.1:70000", "127.0.0.1:port"):
        done = run(BIN / "gitd", "serve", "--data", tmp_path / "data", "--http", address, "--ssh", "127.0.0.1:0",
                   check=False)
        assert done.returncode > 0 and address in done.stderr
        assert not (tmp_path / "data/endpoints.json").exists()


def test_the_bare_repository_keeps_up_while_serving(repo):
    for _ in range(2):
        landed = repo.propose().landed()
        wait_for(lambda: on_disk(repo) == landed, "trunk on disk", FLUSH_SECONDS)
        assert "firetrident.lineage" in run("git", "notes", f"--ref={NOTES_REF}", "show", landed, cwd=repo.bare).stdout
    run("git", "fsck", "--strict", cwd=repo.bare)


def test_the_bare_repository_is_current_and_unlocked_after_sigterm(server, repo, tmp_path):
    refused = repo.change({"secret": "refused\n"})
    repo.wire().propose(refused, "raed=x").refused("bad-option")
    landed = repo.propose().landed()
    idle = server.connect()
    idle.connect()
    server.stop()
    idle.close()
    assert on_disk(repo) == landed and not list(repo.bare.rglob("*.lock"))
    assert run("git", "cat-file", "-e", refused[0].id, cwd=repo.bare, check=False).returncode != 0
    run("git", "fsck", "--strict", cwd=repo.bare)
    run("git", "clone", repo.bare, tmp_path / "copy")
    assert run("git", "rev-parse", "HEAD", cwd=tmp_path / "copy").stdout.strip() == landed


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_everything_acknowledged_is_there_after_a_restart(server, repo, ending):
    agent, member, owner = repo.clone(), repo.clone(role="member"), server.owner
    revoked = server.narrow(agent.user)
    server.api("DELETE", f"/tokens/{revoked.token_id}")
    assert member.push("HEAD:refs/heads/side").ok
    held = repo.propose({POLICY: ""}).refused("held").proposal
    repo.propose({"README": "moved\n"}).landed()
    repo.propose(None, "read=README").refused("stale-read")
    first = agent.change({"list": "one\n"})
    refs, proposals = repo.refs(), repo.proposals()
    getattr(server, ending)()
    server.start()
    assert (server.owner, repo.refs(), repo.proposals()) == (owner, refs, proposals)
    server.call("GET", "/me", user=revoked).error(401)
    assert repo.wire().can_fetch(refs[f"refs/held/{held}"])
    assert agent.propose().outcome["commits"] == first.outcome["commits"]
    assert (".have", agent.id()) in repo.wire(agent.user).advertised("receive-pack")
    assert int(agent.change({"list": "one\ntwo\n"}).proposal) > int(first.proposal)
    assert repo.files()["list"] == "one\ntwo\n"


def test_what_wait_no_queued_lands_after_a_kill(server, repo):
    agent = repo.wire()
    with ThreadPoolExecutor(8) as pool:
        queued = list(pool.map(lambda _: agent.propose(repo.change(), "wait=no").proposal, range(40)))
    server.kill()
    server.start()
    assert {repo.verdict(proposal)["status"] for proposal in queued} == {"landed"}
    assert len(repo.audit()) == 40


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_replies_and_trunk_agree_when_the_server_ends_under_load(server, repo, ending):
    landed, busy = [], threading.Event()

    def push_until_refused(agent):
        for _ in range(2000):
            change = repo.change()
            try:
                pushed = agent.propose(change)
            except (OSError, http.client.HTTPException):
                return agent, change
            if not pushed.ok:
                return agent, change
            landed.append(pushed.landed())
            if len(landed) >= 40:
                busy.set()

    with ThreadPoolExecutor(8) as pool:
        cut_off = pool.map(push_until_refused, [repo.wire() for _ in range(8)])
        assert busy.wait(60)
        getattr(server, ending)()
        cut_off = list(cut_off)
    server.start()
    landed += [agent.propose(change).landed() for agent, change in cut_off]
    assert sorted(repo.audit()) == sorted(landed)


def move_trunk_on_disk(repo):
    """Commits a file as an outside writer would, once the server has let go of the ref."""
    tip = repo.tip()
    wait_for(lambda: on_disk(repo) == tip, "trunk on disk", FLUSH_SECONDS)
    outside = objects.revision(repo.files() | {"outside": "1\n"}, tip)
    run("git", "unpack-objects", cwd=repo.bare, stdin=objects.pack(outside))
    wait_for(lambda: run("git", "update-ref", "refs/heads/main", outside[0].id, tip, cwd=repo.bare,
                         check=False).returncode == 0, "the ref's lock")
    return outside[0].id


@pytest.mark.parametrize("restart", [False, True])
def test_a_trunk_moved_on_disk_is_never_overwritten(server, repo, restart):
    repo.propose().landed()
    outside = move_trunk_on_disk(repo)
    if restart:
        server.restart()
    assert "accept" in repo.propose().refused("busy").text
    assert repo.api("GET", "/status")["halted"] and on_disk(repo) == outside
    repo.call("POST", "/trunk/accept", {"tip": outside}, server.add_user("member")).error(403)
    repo.call("POST", "/trunk/accept", {"tip": repo.root}).error(409)
    repo.api("POST", "/trunk/accept", {"tip": outside}, server.add_user("admin"))
    assert not repo.api("GET", "/status")["halted"]
    repo.propose(None, "read=outside").refused("stale-read")
    landed = repo.propose().landed()
    assert repo.history().commit(landed).parents == [outside]


def test_a_halted_repository_serves_reads_and_leaves_the_others_working(server, repo, make_repo):
    move_trunk_on_disk(repo)
    repo.propose().refused("busy")
    assert (repo.clone().path / "README").exists()
    make_repo({"README": ""}, server).propose().landed()


def test_moving_trunk_back_on_disk_ends_the_halt(repo):
    move_trunk_on_disk(repo)
    repo.propose().refused("busy")
    run("git", "update-ref", "refs/heads/main", repo.root, cwd=repo.bare)
    repo.propose().landed()
    assert not repo.api("GET", "/status")["halted"]


def test_after_an_accepted_rewind_a_repeated_push_is_not_told_that_it_landed_before(server, make_repo):
    repo = make_repo({"README": ""}, server, audit=False)
    agent = repo.clone()
    lost = agent.land({"new": "1\n"})
    server.stop()
    run("git", "update-ref", "refs/heads/main", repo.root, lost, cwd=repo.bare)
    server.start()
    repo.api("POST", "/trunk/accept", {"tip": repo.root})
    assert agent.propose().landed() == repo.tip()
    assert repo.files()["new"] == "1\n"


def test_git_gc_on_the_stopped_repository_does_no_harm(server, repo):
    agent, member = repo.clone(), repo.clone(role="member")
    member.git("tag", "--message=Release", "v1")
    assert member.push("v1", "HEAD:refs/heads/side").ok
    held = repo.propose({POLICY: ""}).refused("held").proposal
    agent.land({"list": "one\n"})
    refs = repo.refs()
    server.stop()
    run("git", "gc", "--prune=now", cwd=repo.bare)
    server.start()
    assert repo.refs() == refs and repo.wire().can_fetch(refs[f"refs/held/{held}"])
    agent.land({"list": "one\ntwo\n"})
    assert member.push(":side").ok
    server.restart()
    assert "refs/heads/side" not in repo.refs()
