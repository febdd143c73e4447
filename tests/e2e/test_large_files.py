"""Large files are packed ahead of the writer, so that they hold up no other push. They must meet the same rules."""
import random

import pytest
from harness import NO_ID, POLICY, numbered, objects
from harness.objects import blob

# It does not compress, so whatever holds it is as large.
CONTENT = random.Random(1).randbytes(3 << 20)
OTHER = CONTENT[::-1]


def bytes_in(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("ref", ["refs/for/main", "refs/heads/side"])
def test_a_large_file_goes_past_the_journal_and_reaches_those_who_catch_up(start_server, make_repo, ref):
    server = start_server()
    repo = make_repo({"README": ""}, server)
    repo.propose().landed()
    reader, change = repo.clone(), repo.change({"large": CONTENT, "small": "text\n"})
    assert repo.wire(server.add_user("member")).push([(NO_ID, change[0].id, ref)], objects.pack(change)).ok
    repo.propose().landed()
    assert bytes_in(server.data / "state") < len(CONTENT)
    assert reader.fetch().git("cat-file", "-s", blob(CONTENT).id) == str(len(CONTENT))
    reader.git("fsck", "--strict")
    server.kill()
    server.start()
    assert repo.history().read(blob(CONTENT).id) == CONTENT
    assert repo.call("POST", "/maintain", {}).status < 300


@pytest.mark.parametrize("code, files, options", [("stale-read", {}, ["read=README"]), ("held", {POLICY: ""}, [])])
def test_a_large_file_that_does_not_land_stays_out_of_the_repository(make_repo, code, files, options):
    repo = make_repo({"README": ""})
    repo.propose({"README": "moved\n"}).landed()
    repo.propose(files | {"large": CONTENT}, *options).refused(code)
    repo.propose().landed()
    assert bytes_in(repo.bare) < len(CONTENT)


def test_a_large_file_lands_after_it_was_held(repo):
    held = repo.propose({POLICY: "", "large": CONTENT}).refused("held").outcome
    repo.api("POST", f"/proposals/{held['proposal']}/approve", {"head": held["head"]})
    assert repo.verdict(held["proposal"])["status"] == "landed"
    assert repo.history().read(blob(CONTENT).id) == CONTENT


def test_a_large_file_that_a_squash_drops_stays_out_of_the_repository(repo):
    agent = repo.clone()
    agent.commit({"dropped": OTHER})
    agent.land({"dropped": None, "kept": CONTENT}, "squash")
    assert repo.history().read(blob(CONTENT).id) == CONTENT
    assert not repo.wire().can_fetch(blob(OTHER).id)


def test_versions_of_a_new_large_file_land_as_a_stack(start_server, make_repo):
    """Past 8 MiB, later versions are held as deltas from the one that is in the pack."""
    server = start_server()
    repo = make_repo({"README": ""}, server)
    agent = repo.clone()
    versions = [numbered(400_000, {line: "edited\n"}) for line in range(1, 6)]
    for version in versions:
        agent.commit({"large": version})
    assert agent.propose().ok
    server.kill()
    server.start()
    history = repo.history()
    assert all(history.read(blob(version).id) == version.encode() for version in versions)


@pytest.mark.parametrize("level", [0, 1, 9])
@pytest.mark.parametrize("lines", [2_000, 400_000])
def test_a_file_is_stored_compressed_however_its_client_sent_it(repo, level, lines):
    agent, text = repo.clone(), numbered(lines)
    agent.git("config", "core.compression", str(level))
    agent.land({"text": text})
    reader = repo.clone()
    stored = reader.git("cat-file", "--batch-check=%(objectsize:disk)", stdin=blob(text).id)
    assert int(stored) < len(text) / 2
