"""Git LFS, with the real git-lfs."""
import contextlib
import hashlib
import json
import re
import shutil

import pytest
from harness import BIN, POLICY, Repo, run, wait_for
from harness.checks import check
from harness.cluster import through
from harness.crew import declare, work
from harness.forges import GitHub
from test_client import ft
from test_import_memory import pytestmark as without_sanitizers
from test_ssh import Key

ATTRIBUTES = {".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"}
CONTENT = "real content\n" * 1000
OID = hashlib.sha256(CONTENT.encode()).hexdigest()
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{OID}\nsize {len(CONTENT)}\n"


def with_lfs(clone):
    clone.run("lfs", "install", "--local")
    return clone


def pulled(clone, path="a.bin"):
    with_lfs(clone).run("lfs", "pull")
    return (clone.path / path).read_text()


def lfs_call(repo, method, path, body=None, user=None):
    return repo.server.request(method, f"/{repo.name}.git/info/lfs/objects/{path}", body, user)


def batch(repo, operation, user, oid=OID, size=len(CONTENT)):
    body = json.dumps({"operation": operation, "objects": [{"oid": oid, "size": size}]})
    return lfs_call(repo, "POST", "batch", body, user)


def put(repo, user, content=CONTENT):
    return lfs_call(repo, "PUT", f"{OID}?size={len(CONTENT)}", content, user)


@pytest.mark.parametrize("set_up", [False, True])
@pytest.mark.parametrize("transport", ["http", "ssh"])
def test_a_file_goes_up_with_a_proposal_and_down_with_a_clone(make_repo, transport, set_up):
    repo = make_repo(ATTRIBUTES)
    make_clone = repo.clone if transport == "http" else lambda: Key(repo.server).clone(repo)
    agent = with_lfs(make_clone())
    if set_up:
        ft(agent, "setup", "--keys", repo.server.url + "/.well-known/firetrident-keys.json")
    agent.land({"a.bin": CONTENT})
    assert repo.files()["a.bin"] == POINTER and pulled(make_clone()) == CONTENT


def test_a_proposal_whose_object_is_missing_is_refused(make_repo):
    repo = make_repo(ATTRIBUTES)
    assert "git lfs push" in repo.propose({"a.bin": POINTER}).refused("invalid-object").text
    repo.propose({"example.txt": POINTER}).landed()
    assert put(repo, repo.server.owner).status == 200
    repo.propose({"a.bin": POINTER}).landed()


def test_content_in_place_of_a_pointer_is_refused_unless_it_was_there(make_repo):
    repo = make_repo(ATTRIBUTES | {"old.bin": "1\n"})
    assert "git lfs install" in repo.propose({"a.bin": CONTENT}).refused("invalid-object").text
    repo.propose({"old.bin": "2\n", "empty.bin": ""}).landed()


def test_a_sandboxed_worker_leaves_pointers_as_they_are(make_repo):
    repo = make_repo(ATTRIBUTES)
    operator = with_lfs(repo.clone(role="admin"))
    operator.land({"a.bin": CONTENT})
    declare(repo, "Copy it")
    work(operator, "--sandbox", "--agent", "cp a.bin b.bin; touch a.bin")
    assert (repo.files()["a.bin"], repo.files()["b.bin"]) == (POINTER, POINTER)


def test_objects_follow_the_repositorys_access_rules(make_repo):
    repo, other = make_repo(ATTRIBUTES), make_repo(ATTRIBUTES, public=True)
    viewer = repo.server.add_user("viewer")
    outsider = repo.server.narrow(repo.server.add_user(), repos=[other.name])
    assert put(repo, repo.server.owner).status == 200
    assert (batch(repo, "upload", viewer).status, put(repo, viewer).status, put(other, None).status) == (403, 403, 401)
    for user, status in ((viewer, 200), (outsider, 404), (None, 401)):
        assert batch(repo, "download", user).status == status
        assert lfs_call(repo, "GET", f"{OID}?size={len(CONTENT)}", user=user).status == status
    assert batch(other, "download", None).json["objects"][0]["error"]["code"] == 404


def test_an_ssh_grant_is_for_one_repository_and_one_way_and_ends_with_the_key(make_repo):
    repo, other = make_repo(ATTRIBUTES), make_repo(ATTRIBUTES)
    key = Key(repo.server)
    headers = json.loads(key.ssh("git-lfs-authenticate", f"{repo.name}.git", "download").stdout)["header"]

    def status_of(where, operation):
        body = json.dumps({"operation": operation, "objects": []})
        return repo.server.request("POST", f"/{where.name}.git/info/lfs/objects/batch", body, None, headers).status
    assert (status_of(repo, "download"), status_of(repo, "upload"), status_of(other, "download")) == (200, 403, 404)
    assert repo.server.request("GET", f"/api/v1/repos/{repo.name}", headers=headers).status == 401
    repo.server.api("DELETE", f"/users/{key.user.name}")
    assert status_of(repo, "download") == 401


def test_a_wrong_hash_and_a_size_past_the_limit_are_refused(make_repo, start_server):
    repo = make_repo(ATTRIBUTES, server=start_server(limits={"lfs_object_bytes_max": len(CONTENT)}))
    owner = repo.server.owner
    assert put(repo, owner, CONTENT.upper()).status == 400 and put(repo, owner, CONTENT + "!").status == 413
    assert batch(repo, "download", owner).json["objects"][0]["error"]["code"] == 404
    assert "lfs_object_bytes_max" in batch(repo, "upload", owner, size=1 << 40).json["objects"][0]["error"]["message"]
    assert batch(repo, "upload", owner, oid="../" + OID).json["objects"][0]["error"]["code"] == 422


def test_checks_see_the_real_files(make_repo):
    repo = make_repo(ATTRIBUTES | {POLICY: check("[ ! -e a.bin ] || grep -q 'real content' a.bin", when="before")})
    agent = with_lfs(repo.clone())
    agent.land({"a.bin": CONTENT})
    agent.catch_up().change({"a.bin": "other\n"}).refused("check-failed")


def test_a_backup_has_them_and_a_check_finds_damage(make_repo, start_server, tmp_path):
    repo = make_repo(ATTRIBUTES, server=start_server())
    with_lfs(repo.clone()).land({"a.bin": CONTENT})
    run(BIN / "gitd", "backup", tmp_path / "backup", "--data", repo.server.data)
    repo.server.stop()
    shutil.rmtree(repo.server.data)
    run(BIN / "gitd", "restore", tmp_path / "backup", "--data", repo.server.data)
    repo.server.start()
    assert pulled(repo.clone()) == CONTENT
    repo.server.stop()
    [stored] = repo.server.data.rglob(OID)
    stored.unlink()
    stored.write_text(CONTENT.upper())
    checked = run(BIN / "gitd", "check", "--data", repo.server.data, check=False)
    assert checked.returncode != 0 and OID in checked.stdout + checked.stderr


def test_objects_pass_to_and_from_an_upstream(configured, make_repo, tmp_path):
    with contextlib.closing(GitHub(tmp_path)) as host:
        host.commit(ATTRIBUTES | {"a.bin": POINTER})
        host.lfs[OID] = CONTENT.encode()
        repo = make_repo(server=configured(host.config), upstream={"url": host.url})
        agent = repo.clone()
        assert pulled(agent) == CONTENT
        agent.land({"b.bin": "ours\n"})
        assert b"ours\n" in host.lfs.values()
        member = with_lfs(repo.clone(role="member"))
        member.commit({"c.bin": "on a branch\n"})
        assert member.push("HEAD:refs/heads/work").ok
        wait_for(lambda: b"on a branch\n" in host.lfs.values(), "the branch's object to arrive")


def test_an_upstreams_answer_that_nests_without_end_returns_the_change(configured, make_repo, tmp_path):
    with contextlib.closing(GitHub(tmp_path)) as host:
        host.commit(ATTRIBUTES)
        repo = make_repo(server=configured(host.config), upstream={"url": host.url})
        deep = "[" * 400_000 + "]" * 400_000
        host.serve_lfs = lambda *_: (200, {}, f'{{"objects": [{{"oid": "{OID}", "actions": {deep}}}]}}'.encode())
        pushed = with_lfs(repo.clone()).change({"a.bin": CONTENT})
        assert "does not answer as Git LFS does" in pushed.refused("upstream").text


def test_any_node_takes_and_serves_them(start_cluster):
    cluster = start_cluster(3)
    leader = cluster.leader()
    first, second = (node for node in cluster.running if node is not leader)
    repo = cluster.repo(first, ATTRIBUTES)
    with_lfs(repo.clone()).land({"a.bin": CONTENT})
    leader.kill()
    cluster.leader()
    assert pulled(through(second, repo).clone()) == CONTENT
    assert pulled(through(cluster.add(), repo).clone()) == CONTENT


@without_sanitizers
def test_a_gibibyte_goes_up_and_down_in_little_memory(start_server, tmp_path):
    block, count = bytes(range(256)) * 4096, 1024
    whole = hashlib.sha256()
    for _ in range(count):
        whole.update(block)
    server = start_server()
    repo = Repo(server, tmp_path, ATTRIBUTES)
    path = f"{whole.hexdigest()}?size={len(block) * count}"
    assert lfs_call(repo, "PUT", path, (block for _ in range(count)), server.owner).status == 200
    with contextlib.closing(server.connect()) as connection:
        connection.request("GET", f"/{repo.name}.git/info/lfs/objects/{path}",
                           headers={"Authorization": f"Bearer {server.owner.token}"})
        assert hashlib.file_digest(connection.getresponse(), "sha256").digest() == whole.digest()
    with open(f"/proc/{server.process.pid}/status") as status:
        peak = int(re.search(r"VmHWM:\s*(\d+)", status.read())[1]) << 10
    repo.api("DELETE", "")
    print(f"\ngitd {peak / 1e6:.0f} MB")
    assert peak < 100e6 and not list(server.data.rglob(whole.hexdigest()))
