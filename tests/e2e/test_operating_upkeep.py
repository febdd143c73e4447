"""Health, metrics, logs and background repacking."""
import random
import re
import shutil

from harness import BIN, POLICY, User, run, wait_for
from harness.wire import DELIMITER, FLUSH, packet, packets


def metrics(server, user=None):
    response = server.request("GET", "/metrics", user=user or server.owner)
    assert response.status == 200 and "version=0.0.4" in response.headers["Content-Type"]
    samples, typed = {}, []
    for line in response.body.decode().splitlines():
        if line.startswith("# TYPE "):
            typed.append(line.split()[2])
        elif not line.startswith("# HELP "):
            series, name, value = re.fullmatch(r'(([a-z_]+)(?:\{[a-z]+="[^"]+"\})?) (\S+)', line).groups()
            assert name == typed[-1] and series not in samples
            samples[series] = float(value)
    assert len(typed) == len(set(typed))
    return samples


def test_health_needs_no_token_and_says_why_writes_are_refused(start_server):
    server = start_server()
    health = server.request("GET", "/healthz")
    assert (health.status, health.body) == (200, b"ok\n")
    server.flags = ["--limit=disk_free_bytes_min=1000000G"]
    server.restart()
    health = server.request("GET", "/healthz")
    assert health.status == 503 and b"disk is full" in health.body
    assert metrics(server)["fasttrunk_writes_refused"] == 1


def test_health_reports_a_broken_repository_without_naming_it(start_server, make_repo):
    server = start_server()
    repo = make_repo({"README": "1\n"}, server=server, audit=False)
    server.stop()
    shutil.rmtree(repo.bare)
    health = server.start().request("GET", "/healthz")
    assert health.status == 503 and b"could not be opened" in health.body and repo.name.encode() not in health.body
    assert metrics(server)[f'fasttrunk_broken{{repository="{repo.name}"}}'] == 1


def test_metrics_count_what_happened(start_server, make_repo):
    server = start_server()
    repo, other = (make_repo({"README": "1\n"}, server=server) for _ in range(2))
    repo.propose({"README": "2\n"}).landed()
    repo.propose({"README": "3\n"}).refused("conflict")
    repo.propose({POLICY: ""}).refused("held")
    repo.clone()
    samples = metrics(server, server.add_user("viewer"))
    assert samples["fasttrunk_landings_total"] == samples['fasttrunk_refusals_total{code="conflict"}'] == 1
    assert samples['fasttrunk_fetches_total{by="git"}'] == 1
    for which, held in (repo, 1), (other, 0):
        assert samples[f'fasttrunk_proposals_held{{repository="{which.name}"}}'] == held
        assert samples[f'fasttrunk_proposals_queued{{repository="{which.name}"}}'] == 0
    assert samples[f'fasttrunk_packs{{repository="{repo.name}"}}'] == len(list(repo.bare.glob("objects/pack/*.idx")))
    assert samples["process_resident_memory_bytes"] > 1e6 and samples["process_cpu_seconds_total"] > 0


def test_metrics_and_snapshots_need_a_token_for_every_repository(server):
    narrow = server.narrow(server.owner, repos=["web"])
    assert server.request("GET", "/metrics").status == 401
    assert server.request("GET", "/metrics", user=narrow).status == 403
    for user in narrow, server.add_user("admin"):
        server.call("POST", "/snapshots", user=user).error(403)


def test_every_log_line_is_fields_and_none_has_a_token(start_server, make_repo):
    server = start_server("--log-level", "debug")
    repo = make_repo({"README": "1\n"}, server=server)
    agent = server.add_user()
    repo.clone(user=agent).land({"a": "1\n"})
    repo.propose(user=agent, ref='refs/for/ma"in')
    server.call("GET", "/me", user=User("nobody", agent.token[:-1]))
    server.call("DELETE", f"/tokens/{agent.token}")
    server.request("GET", f"/{agent.token}/info/refs?token={agent.token}")
    server.stop()
    for line in server.log.splitlines():
        assert re.fullmatch(r'time=[\d:.TZ-]+ level=(debug|info|warning|error)( \w+=([^\s"]+|"([^"\\]|\\.)*"))+', line)
    assert "msg=push" in server.log and agent.token[-20:-1] not in server.log


def stalled_fetch(server, repo, tip, haves=b""):
    """Starts a fetch and stops reading. Returns a function that reads the rest into a directory, and checks it."""
    connection = server.connect()
    connection.request("POST", f"/{repo.name}.git/git-upload-pack",
                       packet("command=fetch\n") + DELIMITER + packet(f"want {tip}\n") + haves + packet("done\n")
                       + FLUSH,
                       {"Authorization": f"Bearer {server.owner.token}", "Git-Protocol": "version=2",
                        "Content-Type": "application/x-git-upload-pack-request"})
    response = connection.getresponse()
    start = response.read(100_000)

    def finish(directory):
        run("git", "init", "--quiet", "--bare", directory)
        run("git", "index-pack", "--stdin", "--strict", cwd=directory,
            stdin=b"".join(content[1:] for content in packets(start + response.read()) if content[0] == 1))
        run("git", "rev-list", "--objects", tip, cwd=directory)

    return finish


def unshared_stalled_fetch(server, repo, tip):
    """With a `have` the fetch is not shared through a file, so git itself waits for the client."""
    return stalled_fetch(server, repo, tip, packet(f"have {'1' * 40}\n"))


def test_repacking_keeps_packs_few_and_spares_landings_and_a_clone_in_progress(start_server, make_repo, tmp_path):
    server = start_server()
    # More than the sockets and the server will buffer for a client that does not read.
    repo = make_repo({"large": random.Random(1).randbytes(24 << 20)}, server=server)
    agent = repo.clone()
    tip = agent.land({"first": "1\n"})
    finish_clone = stalled_fetch(server, repo, tip)

    def packs():
        return set(repo.bare.glob("objects/pack/*.idx"))

    seen = set()
    for number in range(30):
        agent.land({f"file-{number}": f"text {number}\n"})
        # A fetch that git serves makes the server write a pack at once.
        assert repo.wire(server.owner).can_fetch(agent.id(f"HEAD:file-{number}"))
        seen |= packs()
    assert len(seen) >= 30
    wait_for(lambda: len(packs()) <= 14, "packs to be joined")
    assert repo.api("POST", "/maintain")["packs"] <= 2
    agent.land({"last": "1\n"})

    finish_clone(tmp_path / "slow")
    assert len(repo.audit()) == 32


def test_a_replaced_pack_stays_until_the_git_that_reads_it_has_ended(start_server, make_repo, tmp_path):
    server = start_server()
    repo = make_repo({"README": "1\n"}, server=server)
    agent = repo.clone()
    # Each pack fits one of git's windows, so git closes it; together they pass its limit, so it opens them again.
    # The zeros make each file too large for git to search for deltas, which would take minutes.
    for number in range(11):
        tip = agent.land({f"large-{number}": random.Random(number).randbytes(14 << 20) + bytes(3 << 20)})
        assert repo.wire(server.owner).can_fetch(agent.id("HEAD:README"))
    finish_fetch = unshared_stalled_fetch(server, repo, tip)
    assert repo.api("POST", "/maintain")["packs"] == 1
    finish_fetch(tmp_path / "slow")
    wait_for(lambda: len(list(repo.bare.glob("objects/pack/*.pack"))) == 1, "the replaced packs to be deleted")


def test_a_backup_leaves_out_a_replaced_pack_that_waits_for_its_reader(start_server, make_repo, tmp_path):
    server = start_server()
    repo = make_repo({"README": "1\n"}, server=server)
    agent = repo.clone()
    for number in range(3):
        tip = agent.land({f"large-{number}": random.Random(number).randbytes(14 << 20) + bytes(3 << 20)})
        assert repo.wire(server.owner).can_fetch(agent.id("HEAD:README"))
    finish_fetch = unshared_stalled_fetch(server, repo, tip)
    repo.api("POST", "/maintain")
    assert len(list(repo.bare.glob("objects/pack/*.pack"))) > len(list(repo.bare.glob("objects/pack/*.idx")))

    run(BIN / "gitd", "backup", tmp_path / "backup", "--data", server.data)
    finish_fetch(tmp_path / "slow")
    run(BIN / "gitd", "restore", tmp_path / "backup", "--data", tmp_path / "restored")
    run(BIN / "gitd", "check", "--data", tmp_path / "restored")
    bare = tmp_path / "restored/repos" / repo.bare.name
    assert all(pack.with_suffix(".idx").exists() for pack in bare.glob("objects/pack/*.pack"))
    assert run("git", "rev-parse", "main", cwd=bare).stdout.strip() == tip


def test_a_withdrawn_proposals_pack_stays_until_the_git_that_reads_it_has_ended(start_server, make_repo, tmp_path):
    server = start_server()
    repo = make_repo({"README": "1\n"}, server=server)
    held = repo.clone().change({POLICY: "", "large": random.Random(1).randbytes(24 << 20)}).refused("held").outcome
    finish_fetch = unshared_stalled_fetch(server, repo, held["head"])
    repo.api("POST", f"/proposals/{held['proposal']}/withdraw")

    def held_files(extension):
        return list(server.data.glob(f"scratch/*/pack/*{extension}"))

    wait_for(lambda: not held_files(".idx"), "the pack to be hidden")
    assert len(held_files(".pack")) == 1
    finish_fetch(tmp_path / "slow")
    wait_for(lambda: not held_files(".pack"), "the pack to be deleted")
