"""gitd backup, restore and check."""
import json
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import BIN, NO_ID, NOTES_REF, POLICY, Server, objects, run, wait_for


def gitd(data, *words, **options):
    return run(BIN / "gitd", *words, "--data", data, **options)


def refusal(data, *words):
    done = gitd(data, *words, check=False)
    assert done.returncode == 2 and done.stderr.startswith("gitd: ") and "\nhint: " in done.stderr, done.stderr
    return done.stderr


def contents(folder):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*")}


def change_a_byte(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 0xff
    file.chmod(0o600)
    file.write_bytes(data)


@pytest.fixture
def small(start_server, make_repo):
    """A repository with two landings, on a server of its own that has stopped."""
    repo = make_repo({"README": "1\n"}, server=start_server(), audit=False)
    repo.landings = [repo.propose().landed() for _ in range(2)]
    repo.api("POST", "/maintain")
    repo.server.stop()
    return repo


@pytest.fixture
def backup(small, tmp_path):
    gitd(small.server.data, "backup", tmp_path / "backup")
    return tmp_path / "backup"


def restored(backup, home):
    server = Server(home)
    gitd(server.data, "restore", backup)
    return server


def test_backups_under_load_have_all_that_was_acknowledged(start_server, make_repo, tmp_path):
    server = start_server()
    repos = [make_repo({"README": "1\n"}, server=server) for _ in range(2)]
    agent = server.add_user()
    held = repos[0].propose({POLICY: ""}, user=agent).refused("held").outcome
    server.api("POST", "/keys/rotate")
    keys = server.items("/keys")
    landed, branches, stop = [], [], threading.Event()

    def push(repo):
        while not stop.is_set():
            landed.append((repo, repo.propose(user=agent).landed()))
            commit = repo.change()
            ref = f"refs/heads/agents/{agent.name}/{commit[0].id}"
            assert repo.wire(agent).push([(NO_ID, commit[0].id, ref)], objects.pack(commit)).ok
            branches.append((repo, ref))
            if len(landed) % 10 == 0:
                repo.api("POST", "/maintain")

    acknowledged = []
    with ThreadPoolExecutor() as pool:
        pushers = [pool.submit(push, repo) for repo in repos * 2]
        try:
            for number in range(4):
                count = len(landed)
                wait_for(lambda: len(landed) > count + 10, "more landings")
                acknowledged.append((list(landed), list(branches)))
                gitd(server.data, "backup", tmp_path / f"backup-{number}")
            gitd(server.data, "check")
        finally:
            stop.set()
        for pusher in pushers:
            pusher.result()
    assert not list(server.data.glob("scratch/snapshot-*"))

    for number, (landings, refs) in enumerate(acknowledged):
        with restored(tmp_path / f"backup-{number}", tmp_path / f"home-{number}") as copy:
            assert (copy.owner, copy.items("/keys")) == (server.owner, keys)
            for repo in repos:
                repo.server = copy
                assert {ref for of, ref in refs if of is repo} <= set(repo.refs())
                more = repo.propose(user=agent).landed()
                assert {more, *(commit for of, commit in landings if of is repo)} <= set(repo.audit())
            assert repos[0].refs(agent)[f"refs/held/{held['proposal']}"] == held["head"]
        gitd(copy.data, "check")
    for repo in repos:
        repo.server = server


def test_a_killed_servers_directory_is_backed_up_and_checked_untouched(small, tmp_path):
    small.server.env = {"FT_CRASH_AT": "flush-packed"}
    small.server.start()
    last = small.propose().landed()
    small.server.wait()
    before = contents(small.server.data)
    gitd(small.server.data, "backup", tmp_path / "backup")
    for data in small.server.data, tmp_path / "backup/data":
        assert json.loads(gitd(data, "check", "--json").stdout)["landings"] == 3
    assert contents(small.server.data) == before
    run("sha256sum", "--check", "SHA256SUMS", cwd=tmp_path / "backup")
    assert (tmp_path / "backup").stat().st_mode & 0o077 == 0
    with restored(tmp_path / "backup", tmp_path / "home") as small.server:
        assert small.audit() == [*small.landings, last]


def test_a_backup_that_fails_leaves_nothing(small, tmp_path):
    done = run("prlimit", "--fsize=500", BIN / "gitd", "backup", tmp_path / "backup", "--data", small.server.data,
               check=False)
    assert done.returncode == 2 and "too large" in done.stderr and not (tmp_path / "backup").exists()


def test_a_server_that_refuses_pushes_for_lack_of_room_is_backed_up_and_checked(small, tmp_path):
    small.server.flags = ["--limit=disk_free_bytes_min=1000000G"]
    gitd(small.server.start().data, "backup", tmp_path / "backup")
    for data in small.server.data, tmp_path / "backup/data":
        assert json.loads(gitd(data, "check", "--json").stdout)["landings"] == 2


def test_an_abandoned_snapshot_goes_when_the_next_is_taken(small):
    server = small.server.start()
    old, recent = (server.data / "scratch" / server.api("POST", "/snapshots")["name"] for _ in range(2))
    os.utime(old, (0, 0))
    gitd(server.data, "check")
    assert list(server.data.glob("scratch/snapshot-*")) == [recent]


def test_nothing_is_overwritten(small, backup):
    data = small.server.data
    before = contents(data), contents(backup)
    assert "not an empty directory" in refusal(data, "backup", backup)
    assert "not an empty directory" in refusal(data, "restore", backup)
    assert "inside" in refusal(data, "backup", data / "repos/backup")
    assert (contents(data), contents(backup)) == before


@pytest.mark.parametrize("harm, cause", [
    (lambda backup: (backup / "SHA256SUMS").unlink(), "not a finished backup"),
    (lambda backup: change_a_byte(next(backup.rglob("*.pack"))), ".pack has changed"),
    (lambda backup: next(backup.rglob("*.sst")).unlink(), ".sst is missing"),
    (lambda backup: (backup / "data/format").write_text("999\n"), "newer"),
], ids=["unfinished", "changed", "missing", "newer"])
def test_an_unsound_backup_is_not_restored(backup, tmp_path, harm, cause):
    harm(backup)
    assert cause in refusal(tmp_path / "new", "restore", backup)
    assert not (tmp_path / "new").exists()


def test_a_newer_format_is_refused_untouched(small, tmp_path):
    data = small.server.data
    (data / "format").write_text("999\n")
    before = contents(data)
    for words in (["serve", "--http", "127.0.0.1:0", "--ssh", "127.0.0.1:0"], ["user", "add", "agent-1"], ["check"],
                  ["backup", tmp_path / "backup"]):
        assert "newer" in refusal(data, *words)
    assert contents(data) == before


def move_ref(ref):
    return lambda repo: run("git", "update-ref", ref, f"{ref}^", cwd=repo.bare)


def swap_signing_key(repo):
    with Server(repo.folder) as other:
        shutil.copy(other.data / "keys/signing", repo.server.data / "keys/signing")


HARMS = {
    "pack changed": (lambda repo: change_a_byte(next(repo.bare.rglob("*.pack"))), "gitd restore"),
    "pack gone": (lambda repo: next(repo.bare.rglob("*.pack")).unlink(), "gitd restore"),
    "repository gone": (lambda repo: shutil.rmtree(repo.bare), "cannot be opened"),
    "trunk moved": (move_ref("refs/heads/main"), "accept-trunk"),
    "notes moved": (move_ref(NOTES_REF), f"update-ref {NOTES_REF}"),
    "state changed": (lambda repo: change_a_byte(max(repo.server.data.rglob("*.sst"), key=lambda f: f.stat().st_size)),
                      "Corruption"),
    "state gone": (lambda repo: shutil.rmtree(repo.server.data / "state"), "state/CURRENT is missing"),
    "key gone": (lambda repo: (repo.server.data / "keys/signing").unlink(), "keys/signing is missing"),
    "key swapped": (swap_signing_key, "bad signature"),
}


@pytest.mark.parametrize("name, served", [*((name, False) for name in HARMS), ("pack changed", True),
                                          ("trunk moved", True), ("key swapped", True)])
def test_check_finds_damage_and_says_what_to_do(small, name, served):
    harm, finding = HARMS[name]
    if served:
        small.server.start()
    assert "Intact. Repositories: 1. Landings verified: 2." in gitd(small.server.data, "check").stdout
    harm(small)
    done = gitd(small.server.data, "check", check=False)
    assert done.returncode == 1 and finding in done.stdout and "\nhint: " in done.stdout, done.stdout + done.stderr
    assert "scratch" not in done.stdout


def test_an_accepted_trunk_and_old_oddities_are_no_damage(small, make_repo):
    move_ref("refs/heads/main")(small)
    gitd(small.server.data, "repo", "accept-trunk", small.name, small.landings[0])
    old = make_repo(server=small.server.start(), audit=False)
    history = objects.revision({"a": "1\n"}, author="owner <owner@example.com> 1000000000 +05300")
    assert old.wire(old.server.owner).push([(NO_ID, history[0].id, "refs/heads/main")], objects.pack(history)).ok
    report = json.loads(gitd(small.server.data, "check", "--json").stdout)
    assert report["intact"] and report["repositories"] == 2


def test_a_commit_with_the_empty_tree_is_no_damage(start_server, make_repo):
    repo = make_repo(server=start_server(), audit=False)
    clone = repo.clone(role="admin")
    clone.commit({})
    clone.commit({"a": ""})
    assert clone.push("HEAD:refs/heads/main").ok
    assert gitd(repo.server.data, "check", check=False).returncode == 0
