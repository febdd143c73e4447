"""Everything besides proposals that people do with a git server."""
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import NO_ID, NOTES_REF, numbered, objects, run


@pytest.fixture
def member(repo):
    clone = repo.clone(role="member")
    clone.commit({"side": "1\n"})
    return clone


@pytest.mark.parametrize("version", [0, 1, 2])
def test_each_protocol_clones_proposes_and_fetches(repo, version):
    agent = repo.clone(f"--config=protocol.version={version}")
    for _ in range(2):
        repo.propose().landed()
        landed = agent.land({"mine": agent.id()})
        assert agent.catch_up().id() == landed
    agent.git("fsck", "--strict")
    assert ("version 2" in agent.run("ls-remote", env={"GIT_TRACE_PACKET": "1"}).stderr) == (version == 2)


@pytest.mark.parametrize("version", [0, 2])
def test_an_empty_repository_can_be_cloned_and_fetched(make_repo, version):
    repo = make_repo()
    clone = repo.clone(f"--config=protocol.version={version}").fetch()
    assert clone.git("ls-remote") == "" and repo.api("GET", "/status")["trunk"] is None


@pytest.mark.parametrize("trunk", ["master", "release/next"])
def test_a_trunk_with_another_name(make_repo, trunk):
    repo = make_repo(trunk=trunk)
    admin = repo.clone(role="admin")
    assert admin.git("symbolic-ref", "--short", "HEAD") == trunk
    admin.commit({"README": "1\n"})
    assert admin.push("HEAD").ok
    agent = repo.clone("--config=protocol.version=0")
    assert agent.git("symbolic-ref", "--short", "HEAD") == trunk
    assert agent.change({"new": "1\n"}, topic="topic").landed() == repo.tip()
    assert f"refs/for/{trunk}" in agent.push("HEAD:refs/for/main").failed("forbidden").text
    assert admin.push("HEAD:refs/heads/main").ok


@pytest.mark.parametrize("version", [0, 2])
def test_a_repository_with_branches_but_no_trunk_yet(make_repo, version):
    repo = make_repo()
    admin = repo.clone(role="admin")
    side = admin.commit({"README": "1\n"})
    pushed = admin.push("HEAD:refs/heads/master")
    assert pushed.ok and "main" in pushed.text
    assert repo.refs() == {"refs/heads/master": side}
    assert repo.clone(f"--config=protocol.version={version}").id("origin/master") == side


@pytest.mark.parametrize("suffix", ["", "/", ".git/"])
def test_urls_with_or_without_dot_git(repo, suffix):
    user = repo.server.add_user()
    agent = repo.clone(user=user, url=lambda: repo.url(user).removesuffix(".git") + suffix)
    agent.land({"new": "1\n"})


@pytest.mark.parametrize("version", [0, 2])
@pytest.mark.parametrize("flag", ["--depth=1", "--filter=blob:none", "--filter=tree:0", "--single-branch"])
def test_reduced_clones_propose_and_fetch(repo, flag, version):
    for _ in range(3):
        repo.propose().landed()
    agent = repo.clone(flag, f"--config=protocol.version={version}")
    if flag.startswith("--filter"):
        assert list((agent.path / ".git/objects/pack").glob("*.promisor"))
    repo.propose().landed()
    agent.land({"one": "1\n"})
    landed = agent.land({"README": "edited\n"}, "read=one")
    assert agent.catch_up().id() == landed
    assert agent.git("rev-list", "--count", "HEAD") == ("4" if flag == "--depth=1" else "7")
    assert agent.git("show", "HEAD~2:README") == "Read me"


def test_a_shallow_clone_deepens_and_pushes_branches(repo):
    for _ in range(3):
        repo.propose().landed()
    member = repo.clone("--depth=1", role="member")
    member.commit({"side": "1\n"})
    assert member.push("HEAD:refs/heads/side").ok
    member.git("fetch", "--deepen=1")
    assert member.git("rev-list", "--count", "origin/main") == "2"
    member.git("fetch", "--unshallow")
    assert member.git("rev-list", "--count", "origin/main") == "4"


def test_a_shallow_history_cannot_be_imported(repo, make_repo):
    repo.propose().landed()
    shallow, target = repo.clone("--depth=1"), make_repo()
    pushed = shallow.run("push", target.url(repo.server.owner), "main", check=False)
    assert pushed.returncode != 0 and "unshallow" in pushed.stderr
    assert target.refs() == {}


def test_a_branch_is_created_moved_forced_and_deleted(repo, member):
    assert member.push("HEAD:refs/heads/side").ok
    second = member.commit({"side": "2\n"})
    assert member.push("HEAD:side").ok and repo.refs()["refs/heads/side"] == second
    rewritten = member.amend({"side": "3\n"})
    assert member.push("--force-with-lease", "HEAD:side").ok
    assert repo.clone().id("origin/side") == rewritten
    assert member.push("--delete", "side").ok
    assert "refs/heads/side" not in repo.refs()


def test_an_update_from_a_stale_id_is_refused(repo, member):
    assert member.push("HEAD:refs/heads/side").ok
    wire = repo.wire(member.user)
    for old, new in ((repo.root, repo.root), (NO_ID, repo.root), (repo.root, NO_ID)):
        assert not wire.push([(old, new, "refs/heads/side")], objects.pack([]) if new != NO_ID else b"").ok
    assert repo.refs()["refs/heads/side"] == member.id()


def test_of_pushes_that_race_for_one_ref_or_its_directory_one_wins(repo):
    wire = repo.wire(repo.server.add_user("member"))

    def create(name):
        change = repo.change()
        return name, change[0].id, wire.push([(NO_ID, change[0].id, name)], objects.pack(change)).ok

    for race in range(5):
        rivals = [f"refs/heads/race{race}", f"refs/heads/race{race}/below"] * 4
        free = [f"refs/heads/free{race}/{number}" for number in range(8)]
        with ThreadPoolExecutor(16) as pool:
            results = list(pool.map(create, rivals + free))
        won = {name: tip for name, tip, ok in results if ok}
        assert sum(ok for _, _, ok in results) == len(won) == len(free) + 1
        assert {name: tip for name, tip in repo.refs().items() if name in rivals + free} == won
    served = repo.refs()
    repo.server.stop()
    repo.server.start()
    assert repo.refs() == served


def test_tags_of_every_kind_and_other_notes(repo, member):
    member.git("tag", "light")
    member.git("tag", "--message=Release", "v1")
    member.git("tag", "--message=A key", "key", "HEAD:README")
    member.git("notes", "add", "--message=Reviewed")
    assert member.push("--tags", "refs/notes/commits").ok
    assert repo.refs()["refs/tags/v1^{}"] == member.id()
    clone = repo.clone().fetch()
    assert clone.git("tag").split() == ["key", "light", "v1"]
    assert clone.git("notes", "show", "v1^{}") == "Reviewed"
    assert member.push("--delete", "v1").ok and "refs/tags/v1" not in repo.refs()


@pytest.mark.parametrize("flags", [(), ("--message=Release",)])
@pytest.mark.parametrize("tagged", ["HEAD", "HEAD^"])
def test_a_tag_on_a_proposed_commit_is_refused_until_it_names_the_copy(repo, member, flags, tagged):
    member.commit({"more": "2\n"})
    member.git("tag", *flags, "v1", tagged)
    member.git("tag", *flags, "v0", repo.root)
    pushed = member.push("HEAD:refs/for/main", "--tags", "--push-option=json").failed("forbidden")
    assert "refs/tags/v1 would not be on trunk" in pushed.text and pushed.outcome["status"] == "landed"
    assert "refs/tags/v0" in repo.refs() and "refs/tags/v1" not in repo.refs()
    assert not repo.wire().can_fetch(member.id(tagged))
    [copy] = [pair["to"] for pair in pushed.outcome["commits"] if pair["from"] == member.id(tagged)]
    assert f"git tag -f on {copy}" in member.push("v1").failed("forbidden").text
    member.fetch().git("tag", "--force", *flags, "v1", copy)
    assert member.push("v1").ok and repo.clone().id("v1^{}") == copy


def test_a_landed_original_may_be_tagged_on_its_own_branch(repo, member):
    member.propose().landed()
    member.git("tag", "v1")
    assert member.push("HEAD:refs/heads/release", "v1").ok and repo.refs()["refs/tags/v1"] == member.id()


def test_server_options_are_passed_over(repo):
    follower = repo.clone("--server-option=trace")
    landed = repo.propose().landed()
    follower.git("fetch", "--server-option=trace")
    assert follower.id("origin/main") == landed
    assert landed in follower.git("ls-remote", "--server-option=trace")


def test_a_fetch_follows_a_tag_on_a_new_landing(repo):
    follower = repo.clone()
    repo.propose().landed()
    member = repo.clone(role="member")
    member.git("tag", "--message=Release", "v1")
    assert member.push("v1").ok
    follower.git("fetch")
    assert follower.id("v1") == member.id("v1")


def test_an_atomic_push_is_all_or_nothing_and_a_plain_one_is_not(repo, member):
    refspecs = ["HEAD:refs/heads/a", "HEAD:refs/heads/certified"]
    assert not member.push("--atomic", *refspecs).ok
    assert "refs/heads/a" not in repo.refs() and not repo.wire().can_fetch(member.id())
    assert not member.push(*refspecs).ok
    assert "refs/heads/a" in repo.refs()
    assert member.push("--atomic", ":refs/heads/a", "HEAD:refs/heads/b", "HEAD:refs/tags/c").ok
    assert repo.refs().keys() == {"HEAD", "refs/heads/main", "refs/heads/b", "refs/tags/c"}


def test_an_atomic_push_with_a_refused_branch_does_not_land_its_proposal(repo, member):
    assert not member.push("--atomic", "HEAD:refs/for/main", "HEAD:refs/heads/certified").ok
    assert repo.tip() == repo.root


def test_refs_that_clash_as_file_and_directory(repo, member):
    assert member.push("HEAD:refs/heads/a/b").ok
    for clashing in ("refs/heads/a", "refs/heads/a/b/c"):
        assert "refs/heads/a/b" in member.push(f"HEAD:{clashing}").text.replace(clashing + " ", "")
        assert clashing not in repo.refs()
    assert not member.push("--atomic", "HEAD:refs/heads/x", "HEAD:refs/heads/x/y").ok
    assert member.push(":refs/heads/a/b").ok and member.push("HEAD:refs/heads/a").ok


def test_a_dry_run_changes_nothing(repo, member):
    assert member.push("--dry-run", "HEAD:refs/for/main", "HEAD:refs/heads/side").ok
    assert repo.refs() == {"HEAD": repo.root, "refs/heads/main": repo.root} and repo.proposals() == []


def test_a_mirror_import_keeps_every_id(make_repo):
    repo = make_repo()
    admin = repo.clone(role="admin")
    admin.commit({"README": "1\n", ".fasttrunk/policy.toml": ""}, "Start\n\nFT-Agent: kept as it is\n")
    admin.git("switch", "--create", "side")
    admin.commit({"side": "1\n"})
    admin.git("switch", "main")
    admin.git("merge", "--no-ff", "side")
    admin.git("tag", "--message=Release", "v1")
    admin.git("notes", "add", "--message=Reviewed")
    for ref in ("refs/pull/1/head", "refs/remotes/old/main"):
        admin.git("update-ref", ref, "side")
    expected = {line.split()[1]: line.split()[0] for line in admin.git("show-ref").splitlines()}
    pushed = admin.push("--mirror")
    assert pushed.ok, pushed.text
    assert repo.history().refs == expected
    repo.clone().land({"new": "1\n"})


def test_an_import_may_hold_the_oddities_of_old_projects(make_repo):
    repo = make_repo(audit=False)
    content = objects.blob("text\n")
    inner = objects.tree(("100664", "group-writable", content.id))
    root = objects.tree(("100644", "file", content.id), ("040000", "padded", inner.id))
    history = [objects.commit(root.id, author="nobody <> 1100000000 +051800")]
    for author in ("name<glued@example.com> 1100000001 +0000", "<nameless@example.com> 01100000002 +0000"):
        history.append(objects.commit(root.id, history[-1].id, author=author))
    tag = objects.GitObject("tag", f"object {history[0].id}\ntype commit\ntag old\n\nNo tagger.\n".encode())
    pushed = repo.wire(repo.server.owner).push(
        [(NO_ID, history[-1].id, "refs/heads/main"), (NO_ID, tag.id, "refs/tags/old")],
        objects.pack([*history, tag, root, inner, content]))
    assert pushed.ok, pushed.text
    landed = repo.clone().land({"padded/new": "1\n"})
    assert repo.clone().git("diff", "--name-only", history[-1].id, landed) == "padded/new"


def test_a_push_too_large_for_gits_buffer_and_then_a_thin_one(repo):
    agent = repo.clone()
    noise = random.Random(1).randbytes(12 << 20)
    agent.land({"noise": noise, "text": numbered(20_000)})
    agent.catch_up().land({"noise": noise + b"more", "text": numbered(20_000, {7: "edited\n"})})
    assert (repo.clone().path / "noise").read_bytes() == noise + b"more"


def test_many_refs_and_a_long_negotiation(repo, member):
    stream = "".join(f"commit refs/heads/b{number}\ncommitter a <a@example.com> {1_600_000_000 + number} +0000\n"
                     f"data 0\nfrom {repo.root}\n\n" for number in range(300))
    member.git("fast-import", "--quiet", stdin=stream)
    landed = repo.propose().landed()
    assert member.fetch().id("origin/main") == landed
    assert member.push("refs/heads/b*:refs/heads/b*").ok
    assert len(re.findall(r"origin/b\d+", repo.clone().git("branch", "--remotes"))) == 300


@pytest.mark.parametrize("role", ["agent", "member", "admin", "owner"])
def test_nobody_moves_or_deletes_trunk(repo, role):
    clone = repo.clone(user=repo.server.owner if role == "owner" else repo.server.add_user(role))
    clone.commit({"new": "1\n"})
    assert "refs/for/main" in clone.push("HEAD:main").failed("trunk-protected").text
    clone.push("--force", "HEAD:main").failed("trunk-protected")
    clone.push(":main").failed("trunk-protected")
    assert repo.tip() == repo.root and not repo.wire().can_fetch(clone.id())


@pytest.mark.parametrize("role", ["agent", "member"])
def test_only_an_admin_imports(make_repo, role):
    repo = make_repo()
    clone = repo.clone(role=role)
    clone.commit({"README": "1\n"})
    assert "admin" in clone.push("HEAD:main").failed("(trunk-protected|forbidden)").text
    assert repo.refs() == {}


RESERVED = ["refs/heads/certified", NOTES_REF, f"{NOTES_REF}-adopted", f"{NOTES_REF}/x", "refs/held/1", "refs/held",
            "refs/tags/main", "refs/tags/certified", "refs/main", "refs/certified", "refs/heads/main/x",
            "refs/heads/certified/x", "refs/tags/refs/heads/main", "refs/heads/refs/heads/main", "refs/tags/heads/main",
            "refs/heads/proposals", "refs/notes", "refs/heads"]


def test_not_even_the_owner_writes_or_shadows_the_servers_refs(repo):
    repo.propose().landed()
    before, owner = repo.refs(), repo.wire(repo.server.owner)
    accepted = [ref for ref in RESERVED
                if owner.push([(before.get(ref, NO_ID), repo.root, ref)], objects.pack([])).ok]
    assert accepted == []
    owner.push([(before[NOTES_REF], NO_ID, NOTES_REF)]).failed("forbidden")
    assert repo.refs() == before


def test_a_replace_ref_cannot_change_what_trunk_means(repo):
    fake = objects.revision({"README": "replaced\n"})
    repo.wire(repo.server.owner).push([(NO_ID, fake[0].id, f"refs/replace/{repo.root}")], objects.pack(fake))
    repo.propose({"new": "1\n"}).landed()
    assert repo.clone().git("show", "HEAD~:README") == "Read me"


@pytest.mark.parametrize("files", [None, {"README": ""}], ids=["empty", "imported"])
def test_sha256_is_named_as_unsupported(make_repo, tmp_path, files):
    repo, local = make_repo(files), tmp_path / "sha256"
    run("git", "init", "--object-format=sha256", local)
    run("git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "A", cwd=local)
    pushed = run("git", "push", repo.url(repo.server.owner), "+main", cwd=local, check=False)
    assert pushed.returncode != 0 and "does not support this repository's hash algorithm" in pushed.stderr


def test_a_landing_names_the_tag_that_was_pushed_for_its_original(member):
    member.commit({"tagged": ""})
    member.git("tag", "--message=Release", "v2")
    assert member.push("v2").ok
    assert "refs/tags/v2 is not on trunk" in member.propose().text
