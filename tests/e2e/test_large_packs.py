"""Packs too large to hold in memory take another way through the server, and must meet the same rules."""
import pytest
from harness import NO_ID, POLICY, Wire, numbered, objects, wait_for
from harness.objects import blob, pack, ref_delta
from harness.wire import push_body, read_report

# Inflated, this is more than the server holds in memory. It compresses to almost nothing.
BULK = "\0" * (33 << 20)
BULK_ENTRY = objects.pack_entry("blob", BULK.encode())


def large(entries):
    return pack([*entries, BULK_ENTRY])


def test_a_large_proposal_lands_and_survives_a_kill(start_server, make_repo):
    server = start_server()
    repo = make_repo({"README": ""}, server)
    repo.propose().landed()
    repo.clone().land({"bulk": BULK})
    server.kill()
    server.start()
    assert repo.files()["bulk"] == BULK


def test_a_large_import_shows_progress(make_repo):
    repo = make_repo()
    admin = repo.clone(role="admin")
    for edits in ({}, {1: "edited\n"}):
        head = admin.commit({"bulk": BULK, "text": numbered(500, edits)})
    pushed = admin.push("--progress", "main")
    assert pushed.ok and "remote: Indexing objects" in pushed.text and "remote: Resolving deltas" in pushed.text
    assert repo.tip() == head
    repo.clone("--filter=blob:limit=1m", "--no-checkout").git("cat-file", "-e", "HEAD:text")


@pytest.mark.parametrize("ref", ["refs/for/main", "refs/heads/side"])
def test_a_large_thin_pack_builds_on_the_pushers_kept_original(make_repo, ref):
    repo = make_repo({"text": numbered(20)})
    repo.propose({"text": numbered(20, {1: "trunk\n"})}).landed()
    member, mine = repo.wire(repo.server.add_user("member")), numbered(20, {10: "mine\n"})
    first = repo.change({"text": mine})
    member.propose(first).landed()
    second = objects.revision({"text": mine + "more\n"}, first[0].id)
    thin = ref_delta(blob(mine).id, objects.append_delta(mine.encode(), b"more\n"))
    pushed = member.push([(NO_ID, second[0].id, ref)], large([*second[:2], thin]))
    assert pushed.ok, pushed.text
    assert repo.files(repo.refs().get(ref))["text"].endswith("more\n")


@pytest.mark.parametrize("code, files, options", [("stale-read", {}, ["read=README"]), ("held", {POLICY: ""}, [])])
def test_a_large_proposal_that_does_not_land_stays_out_of_the_repository(make_repo, code, files, options):
    repo = make_repo({"README": ""}, public=True)
    repo.propose({"README": "moved\n"}).landed()
    change = repo.change(files | {"secret": "a password\n"})
    repo.wire().propose_pack(change[0].id, large(change), *options).refused(code)
    assert not Wire(repo, None).can_fetch(blob("a password\n").id)


def test_a_refused_ref_in_a_large_pack_leaves_nothing(repo):
    kept, refused = repo.change(), repo.change({"secret": "refused\n"})
    repo.wire(repo.server.owner).push([(NO_ID, kept[0].id, "refs/heads/side"), (NO_ID, refused[0].id, "refs/held/1")],
                                      large(dict.fromkeys(kept + refused)))
    assert "refs/heads/side" in repo.refs() and not repo.wire().can_fetch(blob("refused\n").id)


def test_a_large_pack_for_a_stale_update_leaves_nothing(repo):
    change = repo.change()
    assert not repo.wire(repo.server.owner).push([(repo.root, change[0].id, "refs/heads/side")], large(change)).ok
    assert not repo.wire().can_fetch(change[0].id)


FLAWS = {
    "a forbidden name": lambda repo: repo.change({"a/.GIT/config": ""}),
    "a missing blob": lambda repo: repo.change({"new": "absent\n"})[:-1],
    "a missing parent": lambda repo: objects.revision({"new": "1\n"}, "1" * 40),
}


@pytest.mark.parametrize("flaw", FLAWS.values(), ids=FLAWS)
@pytest.mark.parametrize("ref", ["refs/for/main", "refs/heads/side"])
def test_a_large_pack_is_checked_like_a_small_one(repo, flaw, ref):
    change = flaw(repo)
    pushed = repo.wire(repo.server.owner).push([(NO_ID, change[0].id, ref)], large(change)).failed("invalid-object")
    assert str(repo.server.data) not in pushed.text
    assert not repo.wire().can_fetch(change[0].id)


@pytest.mark.parametrize("padded", [pack, large], ids=["small", "large"])
@pytest.mark.parametrize("limit", ["tree_depth_max", "delta_depth_max"])
def test_depth_limits_hold_for_a_branch(start_server, make_repo, limit, padded):
    repo = make_repo({"README": ""}, start_server(limits={limit: 5}))
    texts = [b"x" * length for length in range(1, 9)]
    chain = [ref_delta(blob(text).id, objects.append_delta(text, b"x")) for text in texts[:-1]]
    change = repo.change({"a/" * 10 + "file": texts[-1]})
    pushed = repo.wire(repo.server.add_user("member")).push([(NO_ID, change[0].id, "refs/heads/side")],
                                                            padded([*change[:-1], blob(texts[0]), *chain]))
    assert limit in pushed.failed("too-large").text


def chain_of(kinds, letter):
    """A blob of one letter, and for each of `kinds` a delta that adds another: by (o)ffset or by (i)d."""
    chain = [objects.pack_entry("blob", letter)]
    for length, kind in enumerate(kinds, 1):
        delta = objects.append_delta(letter * length, letter)
        chain.append(objects.ofs_delta(len(chain[-1]), delta) if kind == "o" else
                     ref_delta(blob(letter * length).id, delta))
    return chain


@pytest.mark.parametrize("kinds, step", [("oooooo", 1), ("iiiiii", 1), ("iiiiii", -1), ("oioioi", 1)])
def test_delta_depth_is_exact_in_a_large_pack_whatever_the_kind_and_order(start_server, make_repo, kinds, step):
    repo = make_repo({"README": ""}, start_server(limits={"delta_depth_max": 5}))

    def propose(kinds, letter):
        change = repo.change({"chain": letter * (len(kinds) + 1)})
        return repo.wire().propose_pack(change[0].id, large([*change[:-1], *chain_of(kinds, letter)[::step]]))

    assert "delta_depth_max" in propose(kinds, b"x").refused("too-large").text
    propose(kinds[:-1], b"y").landed()


def test_an_admins_large_pack_may_nest_deeper_but_no_proposal_reaches_down_there(start_server, make_repo):
    repo, deep = make_repo(None, start_server(limits={"tree_depth_max": 5})), "a/" * 10 + "file"
    admin, history = repo.wire(repo.server.owner), objects.revision({deep: "1\n"})
    command = (NO_ID, history[0].id, "refs/heads/main")
    admin.push([command], pack(history)).failed("too-large")
    assert admin.push([command], large(history)).ok
    for files in ({deep: "2\n"}, {"other": ""}):
        change = objects.revision(files, history[0].id)
        assert "tree_depth_max" in admin.propose_pack(change[0].id, large(change)).refused("too-large").text
    admin.propose(objects.revision({deep: "1\n", "other": ""}, history[0].id)).landed()


@pytest.mark.parametrize("ref", ["refs/for/main", "refs/heads/side"])
def test_revoking_a_token_stops_a_push_that_is_still_arriving(start_server, make_repo, ref):
    server = start_server()
    repo, token = make_repo({"README": ""}, server), server.narrow(server.owner)
    change = repo.change()

    def body():
        whole = push_body([(NO_ID, change[0].id, ref)], large(change))
        yield whole[:-1]
        wait_for(lambda: list(server.data.glob("scratch/*/incoming.pack")), "the server to take the pack")
        server.api("DELETE", f"/tokens/{token.token_id}")
        yield whole[-1:]

    assert "revoked" in read_report(repo.wire(token).post("receive-pack", body())).failed("forbidden").text
    assert {tip for ref, tip in repo.refs().items() if not ref.startswith("refs/returned/")} == {repo.root}
