"""A server that is killed, or loses power, stands by every answer that it gave and needs no hand to start again."""
import contextlib
import errno
import json
import random
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import BIN, NO_ID, Repo, Server, objects, run, wait_for

sys.path.append(str(Path(__file__).parents[1]))
pytest.register_assert_rewrite("faults")

from faults import Disk, Witness  # noqa: E402

# These are tested in test_upstream_crash.py, test_pull_requests.py and test_cluster_crash.py.
UPSTREAM_STEPS = ["upstream-prepared", "upstream-pushed", "upstream-fetched"]
PULL_STEPS = ["upstream-brought-back", "upstream-pull-opened"]
CLUSTER_STEPS = ["journal-replicated", "journal-chunk-appended", "journal-followed", "cluster-founded",
                 "snapshot-stored", "snapshot-fetched", "snapshot-arrived"]
FLUSH_STEPS = ["flush-packed", "flush-notes-written", "flush-trunk-written", "flush-trimmed"]
# More than the server holds in memory, so it goes through a file and git.
LARGE = bytes(33 << 20)


@pytest.fixture
def disk(tmp_path):
    return Disk(tmp_path)


@pytest.fixture
def server(disk, tmp_path):
    """Not started yet. After a failure it may be in any state, so it is only made sure to be gone."""
    server = Server(tmp_path, env=dict(disk.env))
    server.data = disk.files / "data"
    yield server
    if server.running:
        server.kill()


@pytest.fixture
def witness(server, tmp_path):
    return Witness(server.start(), tmp_path)


def await_death(server):
    wait_for(lambda: server.process.poll() is not None, "the server to reach the step")
    assert server.wait() == -signal.SIGKILL, server.log


def crash_at(step, witness, work):
    server = witness.server
    server.stop()
    server.env["FT_CRASH_AT"] = step
    server.start()
    del server.env["FT_CRASH_AT"]
    work(witness)
    await_death(server)


def land(witness):
    witness.propose()


def push_branch(witness):
    witness.branch()


def land_and_more(witness):
    """The crash comes with the first flush, which has several records to write."""
    for work in (witness.propose, witness.queue, witness.branch, witness.hold, witness.propose_to_branch,
                 witness.propose, witness.flush):
        work()


def import_large(witness):
    witness.import_history(LARGE)


def join_packs(witness):
    while witness.propose() and witness.flush():
        assert len(witness.proposed) < 500, "packs are never joined"


def repack(witness):
    witness.propose()
    witness.maintain()


CRASHES = [
    ("cycle-pack-installed", Witness.propose_large_file),
    ("cycle-sealed", land),
    ("cycle-journaled", Witness.propose_large_file),
    ("cycle-journaled", land),
    ("cycle-journaled", push_branch),
    ("cycle-journaled", Witness.import_history),
    ("cycle-journaled", Witness.queue),
    ("cycle-applied", land),
    ("cycle-answered", land),
    *((step, Witness.propose_to_branch) for step in ("cycle-sealed", "cycle-journaled", "cycle-applied")),
    ("lfs-stored", Witness.upload),
    *((step, land_and_more) for step in FLUSH_STEPS),
    ("import-installed", import_large),
    ("repack-written", join_packs),
    ("repack-written", repack),
]


def test_every_step_in_the_source_is_tested():
    root = Path(__file__).parents[2]
    sources = [file for folder in ("gitd", "hooks", "lanes", "notes") for file in (root / folder).rglob("*.?pp")]
    named = {step for file in sources for step in re.findall(r'crash_point\("(.*?)"\)', file.read_text())}
    assert named == {step for step, _ in CRASHES} | {*UPSTREAM_STEPS, *PULL_STEPS, *CLUSTER_STEPS}


@pytest.mark.parametrize("end", ["kill", "power-cut"])
@pytest.mark.parametrize("step, work", CRASHES)
def test_a_crash_at_a_named_step(witness, disk, step, work, end):
    crash_at(step, witness, work)
    if end == "power-cut":
        disk.cut_power()
    witness.server.start()
    witness.check()


@pytest.mark.parametrize("end", ["kill", "power-cut"])
def test_every_kind_of_answer_outlasts_a_crash_right_after_it(witness, server, disk, end):
    # A later sync would cover for one that is missing, so each kind is the last before a crash of its own.
    for work in witness.kinds_of_work():
        assert work()
        server.kill()
        if end == "power-cut":
            disk.cut_power()
        server.start()
    witness.check()


@pytest.mark.parametrize("end", ["kill", "power-cut"])
def test_recovery_may_itself_crash_at_each_step(witness, server, disk, end):
    crash_at("flush-packed", witness, land_and_more)
    for step in FLUSH_STEPS:
        if end == "power-cut":
            disk.cut_power()
        recovery = run(*server.command(), env=server.env | {"FT_CRASH_AT": step}, check=False)
        assert recovery.returncode == -signal.SIGKILL, recovery.stderr
    server.start()
    witness.check()


def test_power_may_fail_anywhere_in_the_first_start(server, disk):
    # Each start gets one sync further than the last, on whatever that one left.
    for syncs in range(200):
        disk.fail_power_after(syncs)
        with contextlib.suppress(AssertionError):
            server.start()
        if server.running:
            break
        assert "error" not in server.log
        disk.cut_power()
    assert server.running and syncs > 5
    owner = server.owner
    server.kill()
    disk.cut_power()
    assert server.start().owner == owner
    Witness(server, server.home).check()


@pytest.mark.parametrize("syncs", range(3))
def test_a_repository_is_deleted_whole_or_not_at_all(witness, server, disk, syncs):
    witness.propose().landed()
    assert witness.flush()
    disk.fail_power_after(syncs)
    with pytest.raises(OSError):
        witness.repo.call("DELETE", "")
    await_death(server)
    disk.cut_power()
    server.start()
    # The first sync is the decision.
    if syncs > 0:
        assert witness.repo.call("GET", "").status == 404 and not witness.repo.bare.exists()
        assert Repo(server, server.home, name=witness.repo.name).refs() == {}
    else:
        witness.check()


@pytest.mark.parametrize("syncs", range(3))
def test_a_key_is_rotated_whole_or_not_at_all(witness, server, disk, syncs):
    witness.propose().landed()
    # A restart leaves no flush to use up the syncs.
    server.restart()
    disk.fail_power_after(syncs)
    answered = False
    with contextlib.suppress(OSError):
        answered = server.call("POST", "/keys/rotate").status == 200
    server.kill()
    disk.cut_power()
    keys = server.start().request("GET", "/.well-known/firetrident-keys.json").json
    # One sync is for the file, and one for its name.
    assert (answered, len(keys["keys"])) == ((True, 2) if syncs == 2 else (False, 1))
    assert keys["keys"][0]["id"] == witness.keys["keys"][0]["id"]
    witness.keys = keys
    witness.check()


def test_ssh_keys_and_their_removal_outlast_a_power_cut(server, disk, tmp_path):
    def keys_after_a_cut():
        server.kill()
        disk.cut_power()
        return server.start().api("GET", "/users/owner")["sshKeys"]

    host_key = server.start().data / "keys/ssh_host_ed25519_key"
    first = host_key.read_bytes()
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key")
    added = server.api("POST", "/users/owner/ssh-keys", {"key": (tmp_path / "key.pub").read_text()})
    assert keys_after_a_cut() == [added]
    server.api("DELETE", f"/users/owner/ssh-keys/{added['id']}")
    assert keys_after_a_cut() == [] and host_key.read_bytes() == first


def work_until_the_end(witness, luck):
    kinds = [*witness.kinds_of_work(), *[witness.propose] * 8, *[witness.flush] * 3, witness.maintain]
    while witness.server.process.poll() is None:
        luck.choice(kinds)()


@pytest.mark.parametrize("seed", range(4))
def test_power_fails_at_seeded_points_under_load(witness, server, disk, seed):
    luck = random.Random(seed)
    for cut in range(4):
        disk.fail_power_after(luck.randrange(60))
        with ThreadPoolExecutor() as pool:
            for worker in [pool.submit(work_until_the_end, witness, random.Random(luck.random())) for _ in range(4)]:
                worker.result()
        await_death(server)
        disk.cut_power(luck if cut % 2 else None)
        server.start()
        witness.check_answers()
    witness.check()


@pytest.mark.parametrize("end", ["synced", "failed", "kill", "power-cut"])
def test_cycles_in_flight_are_answered_only_after_their_sync(server, disk, tmp_path, end):
    server.flags += ["--log-level", "debug"]
    witness = Witness(server.start(), tmp_path)
    assert witness.flush()
    drafted = server.log.count("a cycle is drafted")
    with ThreadPoolExecutor() as pool, contextlib.ExitStack() as faults:
        with disk.hanging():
            pushes = []
            for _ in range(2):
                pushes.append(pool.submit(witness.propose))
                wait_for(lambda: server.log.count("a cycle is drafted") == drafted + len(pushes), "a cycle")
            assert witness.repo.refs()["refs/heads/main"] == witness.repo.root
            assert [item["commit"] for item in witness.repo.api("GET", "/landings")["items"]] == [witness.repo.root]
            assert not any(push.done() for push in pushes)
            if end == "failed":
                faults.enter_context(disk.failing(errno.EIO, "sync"))
            elif end != "synced":
                server.kill()
        statuses = [push.result() and push.result().outcome["status"] for push in pushes]
    assert statuses == [{"synced": "landed", "failed": "queued"}.get(end)] * 2
    if server.running:
        server.kill()
    if end in ("failed", "power-cut"):
        disk.cut_power()
    server.start()
    # The first cycle's record may have been written before the kill. The second was never begun.
    assert len(witness.repo.audit()) in {"synced": [2], "kill": [0, 1]}.get(end, [0])
    witness.check()


@pytest.mark.parametrize("syncs", range(0, 12, 2))
def test_many_refs_are_packed_whole_or_written_again(witness, server, disk, syncs):
    names = [f"refs/tags/v{number}" for number in range(20)]
    assert witness.push_ref(witness.member, "refs/heads/loose", NO_ID, witness.repo.root, objects.pack([])).ok
    assert witness.flush()
    moves = [(witness.repo.root, NO_ID, "refs/heads/loose"), *((NO_ID, witness.repo.root, name) for name in names)]
    assert witness.member.push(moves, objects.pack([])).ok
    witness.refs |= {(witness.repo, name): {new} for _, new, name in moves}
    disk.fail_power_after(syncs)
    witness.flush()
    if server.process.poll() is None:
        server.process.kill()
    await_death(server)
    disk.cut_power()
    server.start()
    witness.check()
    assert (witness.repo.bare / "packed-refs").read_text().count("refs/tags/v") == len(names)


def test_the_checks_notice_a_disk_that_ignores_syncs(witness, server, disk):
    with disk.ignoring_syncs():
        witness.propose().landed()
        server.kill()
    disk.cut_power()
    server.start()
    with pytest.raises(AssertionError, match="an acknowledged landing was lost"):
        witness.check_answers()


@pytest.mark.parametrize("where", ["objects/pack", "refs/heads"])
def test_the_checks_notice_one_directory_that_is_not_synced(witness, server, disk, where):
    with disk.ignoring_syncs(where):
        assert witness.branch().ok and witness.flush()
        # This record's sync makes the trimming of the journal last.
        assert witness.add_user()
        server.kill()
    disk.cut_power()
    server.start()
    with pytest.raises(AssertionError):
        witness.check_answers()


def assert_refused_for_the_disk(push):
    assert push.failed("busy") and re.search(r"busy: .*disk", push.text) and "hint: " in push.text, push.text


def assert_serves_what_was_acknowledged(witness, earlier_clone):
    last = [outcome for proposed in witness.proposed for outcome in proposed.told("landed")][-1]["commits"][0]["to"]
    for clone in (witness.repo.clone(user=witness.agent.user), earlier_clone):
        assert clone.fetch().id("origin/main") == last
        assert last in clone.git("notes", "--ref=firetrident", "list")


@pytest.mark.parametrize("end", ["stop", "power-cut"])
@pytest.mark.parametrize("error, operations", [(errno.ENOSPC, "create,write"), (errno.ENOSPC, "create,write,space"),
                                               (errno.EIO, "write"), (errno.EIO, "sync")])
def test_a_failing_disk_refuses_pushes_serves_reads_and_loses_nothing(witness, server, disk, error, operations, end):
    clone = witness.repo.clone()
    # Keeps an acknowledged landing out of the bare repository, so that only the journal has it.
    with disk.failing(error, "write", "objects/pack"):
        witness.propose().landed()
        with disk.failing(error, operations):
            assert_refused_for_the_disk(witness.propose())
            assert_refused_for_the_disk(witness.push_again(witness.proposed[-1]))
            assert_refused_for_the_disk(witness.queue())
            assert_refused_for_the_disk(witness.branch())
            assert_serves_what_was_acknowledged(witness, clone)
            if end == "power-cut":
                server.process.terminate()
                assert server.wait() > 0 and "nothing is lost" in server.log
    if end == "power-cut":
        disk.cut_power()
    else:
        server.stop()
    server.start()
    witness.check()


@pytest.mark.parametrize("operation, where", [("create", "main.lock"), ("space", "")])
def test_a_push_that_the_disk_refused_lands_whole_once_there_is_room(witness, server, disk, operation, where):
    assert witness.flush()
    with disk.failing(errno.ENOSPC, operation, where):
        witness.propose().refused("busy")
    witness.push_again(witness.proposed[-1]).landed()
    server.restart()
    witness.check()


@pytest.mark.parametrize("operation, where", [("write", "objects/pack"), ("sync", "objects/pack"),
                                              ("write", "staging"), ("sync", "refs/heads"), ("sync", "refs/notes")])
def test_a_flush_that_failed_is_done_again_in_full(witness, server, disk, operation, where):
    assert witness.branch("refs/heads/old").ok and witness.flush()
    with disk.failing(errno.EIO, operation, where):
        witness.propose().landed()
        assert witness.branch().ok and witness.delete_ref("refs/heads/old").ok
        witness.flush()
        assert "a flush failed" in server.log
    assert witness.flush() and witness.add_user()
    server.kill()
    disk.cut_power()
    server.start()
    witness.check()


def test_pushes_stop_at_the_limit_on_free_space(witness, server):
    clone = witness.repo.clone()
    witness.propose().landed()
    server.flags = [f"--limit=disk_free_bytes_min={1 << 60}"]
    server.restart()
    assert "disk_free_bytes_min" in witness.propose().refused("busy").text
    for work in (witness.queue, witness.hold, witness.branch):
        assert_refused_for_the_disk(work())
    assert_serves_what_was_acknowledged(witness, clone)
    assert witness.add_user(), "a token can still be revoked"
    server.flags = []
    server.restart()
    witness.check()


@pytest.mark.parametrize("error, operations", [(errno.ENOSPC, "space"), (errno.ENOSPC, "create,write,space"),
                                               (errno.EIO, "sync")])
def test_a_server_whose_disk_is_of_no_use_is_backed_up_and_checked_once_it_has_stopped(witness, server, disk, tmp_path,
                                                                                       error, operations):
    def gitd(*words, **env):
        return run(BIN / "gitd", *words, "--data", server.data, env=disk.env | env, check=False)

    witness.propose().landed()
    with disk.failing(error, operations):
        assert_refused_for_the_disk(witness.propose())
        refused = gitd("backup", tmp_path / "backup")
        assert refused.returncode == 2 and "stop the server" in refused.stderr, refused.stderr
        server.kill()
        assert gitd("backup", tmp_path / "backup").returncode == 0
        assert json.loads(run(BIN / "gitd", "check", "--json", "--data", tmp_path / "backup/data").stdout)["landings"]
        if error == errno.ENOSPC:
            assert gitd("check").returncode == 0
            cramped = gitd("check", TMPDIR=str(disk.files))
            assert cramped.returncode == 2 and "TMPDIR" in cramped.stderr, "a lack of room is no damage"
