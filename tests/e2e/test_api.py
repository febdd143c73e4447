"""The JSON API's routes, lists and errors."""
import pytest
from harness import POLICY, run, unique


def test_creating_a_repository(server):
    name = unique("Repo_1.x")
    response = server.call("POST", "/repos", {"name": name})
    assert (response.status, response.headers["Content-Type"].split(";")[0]) == (201, "application/json")
    assert {"name": name, "trunk": "main", "public": False}.items() <= response.json.items()
    assert server.api("GET", f"/repos/{name}") == response.json
    assert name in server.call("POST", "/repos", {"name": name}).error(409)["message"]


def test_creating_a_user(server):
    name = unique("agent")
    response = server.call("POST", "/users", {"name": name, "role": "agent"})
    assert response.status == 201 and response.json["token"]
    assert {"name": name, "role": "agent"}.items() <= response.json.items()
    assert name in [user["name"] for user in server.items("/users")]
    server.call("POST", "/users", {"name": name, "role": "viewer"}).error(409)


def test_creating_a_token(server):
    response = server.call("POST", "/tokens", {"role": "viewer", "seconds": 60, "label": "a label"})
    assert response.status == 201 and isinstance(response.json["id"], str) and response.json["token"]


BAD_NAMES = ["", ".", "..", "../x", "a/b", "a b", "-a", ".a", "a\n", "a\0", "é", "x" * 300, 7, None]
BAD_BODIES = {
    "/repos": [("name", {}), *(("name", {"name": name}) for name in [*BAD_NAMES, "a.git"]),
               *(("trunk", {"name": "fine", "trunk": trunk})
                 for trunk in ("", "a..b", "a b", "certified", "proposals/x", "HEAD", 7)),
               ("public", {"name": "fine", "public": "yes"}), ("pubilc", {"name": "fine", "pubilc": True})],
    "/users": [("name", {"role": "agent"}), *(("name", {"name": name, "role": "agent"}) for name in BAD_NAMES),
               ("role", {"name": "fine", "role": "boss"}), ("repos", {"name": "fine", "role": "agent", "repos": "a"}),
               ("repo", {"name": "fine", "role": "agent", "repo": ["a"]}),
               ("key", {"name": "fine", "role": "agent", "sshKeys": ["not a key"]})],
    "/tokens": [("role", {"role": "boss"}), ("repos", {"repos": [1]}), ("label", {"label": 1}),
                ("second", {"second": 5}),
                *(("seconds", {"seconds": seconds}) for seconds in (0, -1, 1.5, "60", 2 ** 63))],
}


@pytest.mark.parametrize("path", BAD_BODIES)
def test_a_bad_field_is_named_and_nothing_is_created(server, path):
    before = server.items(path)
    for named, body in BAD_BODIES[path]:
        response = server.call("POST", path, body)
        assert response.status == 400, body
        error = response.error(400)
        assert named in error["message"].lower() and not error["retryable"], body
    assert len(server.items(path)) == len(before)


@pytest.mark.parametrize("body", [b"{", b"[]", b"null", b'"name"', b'{"name": "\xff"}', b"[" * 200_000],
                         ids=lambda body: repr(body[:12]))
def test_a_body_that_is_no_json_object(server, body):
    server.request("POST", "/api/v1/repos", body, server.owner, {"Content-Type": "application/json"}).error(400)


def test_unknown_routes_things_and_methods(server, repo):
    for path in ("/nothing", "/repos/no-such-repo", "/repos/%ff", "/users/nobody", f"/repos/{repo.name}/nothing",
                 f"/repos/{repo.name}/proposals/1", f"/repos/{repo.name}/proposals/abc"):
        server.call("GET", path).error(404)
    response = server.call("PUT", "/repos", {})
    response.error(405)
    assert "POST" in response.headers["Allow"]
    server.request("GET", "/api/v1/users").error(401)


def test_status(repo):
    landed = repo.propose().landed()
    status = repo.api("GET", "/status", user=repo.server.add_user("viewer"))
    expected = {"trunk": landed, "certified": None, "health": "unknown", "firstBad": None, "culprits": []}
    assert {key: status[key] for key in expected} == expected and not status["halted"]


def test_proposals_are_listed_by_status_as_their_pushers_were_told(repo):
    told = {"landed": repo.propose({"README": "moved\n"}), "returned": repo.propose(None, "read=README"),
            "held": repo.propose({POLICY: ""})}
    for status, pushed in told.items():
        [listed] = repo.proposals(status)
        assert listed == repo.outcome(pushed.proposal)
        assert pushed.outcome.items() <= listed.items()
    assert repo.proposals("queued") == [] and len(repo.proposals()) == 3
    assert "landed" in str(repo.call("GET", "/proposals?status=lnaded").error(400))


def test_pages_cover_a_list_once_while_it_grows(repo):
    agent = repo.wire()
    proposals = [agent.propose(repo.change()).proposal for _ in range(7)]
    page = repo.api("GET", "/proposals?limit=3")
    assert len(page["items"]) == 3 and isinstance(page["next"], str)
    seen = page["items"]
    while page["next"]:
        late = agent.propose(repo.change()).proposal
        page = repo.api("GET", f"/proposals?limit=3&cursor={page['next']}")
        seen += page["items"]
    ids = [item["proposal"] for item in seen]
    assert len(ids) == len(set(ids)) and set(proposals) <= set(ids) and late not in proposals


def test_a_filter_holds_across_pages(repo):
    for _ in range(3):
        repo.propose().landed()
        repo.propose({}).refused("empty")
    items = repo.server.items(f"/repos/{repo.name}/proposals?status=landed&limit=2")
    assert [item["status"] for item in items] == ["landed"] * 3


@pytest.mark.parametrize("path, key", [("/repos", "name"), ("/users", "name"), ("/tokens", "id")])
def test_every_list_has_pages(server, make_repo, path, key):
    for _ in range(3):
        make_repo(audit=False), server.add_user(), server.narrow(server.owner)
    assert len(server.api("GET", f"{path}?limit=2")["items"]) == 2
    assert [item[key] for item in server.items(f"{path}?limit=2")] == [item[key] for item in server.items(path)]


@pytest.mark.parametrize("query", ["limit=0", "limit=-1", "limit=x", "cursor=nonsense"])
def test_a_bad_page_request(repo, query):
    assert query.partition("=")[0] in repo.call("GET", f"/proposals?{query}").error(400)["message"]


def test_ssh_keys_are_added_once_and_removed(server, tmp_path):
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key")
    body, user, other = {"key": (tmp_path / "key.pub").read_text()}, server.add_user(), server.add_user()
    added = server.call("POST", f"/users/{user.name}/ssh-keys", body)
    assert added.status == 201
    server.call("POST", f"/users/{other.name}/ssh-keys", body).error(409)
    server.api("DELETE", f"/users/{user.name}/ssh-keys/{added.json['id']}")
    server.api("POST", f"/users/{other.name}/ssh-keys", body)


def test_a_deleted_repository_is_gone_and_its_name_starts_afresh(server, make_repo):
    old, user = make_repo({"README": "old\n"}, audit=False), server.add_user()
    change = old.change()
    landed = old.wire(user).propose(change).landed()
    old.propose({POLICY: ""}).refused("held")
    old.api("DELETE", "")
    old.call("GET", "/status").error(404)
    assert old.wire().discover("upload-pack").status == 404 and not old.bare.exists()
    new = make_repo({"README": "new\n"}, name=old.name)
    assert new.proposals() == [] and not new.wire().can_fetch(landed)
    assert (".have", change[0].id) not in new.wire(user).advertised("receive-pack")
    new.propose().landed()
