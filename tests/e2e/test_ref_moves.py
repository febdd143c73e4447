"""Every move of a ref is on record, protected tags stay, and what was forced away can be brought back."""
from harness import POLICY
from harness.checks import events
from test_client import ft, ft_json


def moves(repo, ref):
    return [(event["user"], event["old"], event["new"]) for event in events(repo, "ref.moved") if event["ref"] == ref]


def test_each_move_is_an_event_with_who_and_both_ids(repo):
    member = repo.clone(role="member")
    first = member.commit({"a": ""})
    assert member.push("HEAD:refs/heads/work").ok
    second = member.amend({"b": ""})
    assert member.push("+HEAD:work").ok and member.push(":work").ok
    name = member.user.name
    assert moves(repo, "refs/heads/work") == [(name, None, first), (name, first, second), (name, second, None)]
    landed = repo.propose().landed()
    of_trunk = [event for event in repo.api("GET", "/events")["items"] if event.get("ref") == "refs/heads/main"]
    assert [(event["old"], event["new"]) for event in of_trunk] == [(None, repo.root), (repo.root, landed)]


def test_a_protected_tag_is_made_once(make_repo):
    repo = make_repo({POLICY: "[tags]\nprotect = ['v*', '!v*-rc*']\n"})
    member, admin = repo.clone(role="member"), repo.clone(role="admin")
    assert member.push("HEAD:refs/tags/v1", "HEAD:refs/tags/v1-rc1", "HEAD:refs/tags/nightly").ok
    admin.commit({"a": ""})
    for refspec in ("+HEAD:refs/tags/v1", ":refs/tags/v1"):
        assert "is protected" in admin.push(refspec).failed("forbidden").text
    assert admin.push("+HEAD:refs/tags/nightly", ":refs/tags/v1-rc1").ok
    assert repo.refs()["refs/tags/v1"] == repo.root


def test_an_admin_brings_back_what_was_forced_away_even_after_a_repack(make_repo, start_server):
    repo = make_repo({"README": "1\n"}, server=start_server())
    member = repo.clone(role="member")
    lost = member.commit({"a": "precious\n"})
    assert member.push("HEAD:refs/heads/work").ok and member.push("+HEAD^:refs/heads/work").ok
    repo.api("POST", "/maintain")
    repo.server.restart()
    [removal] = ft_json(member, "restore")["items"]
    assert (removal["ref"], removal["old"], removal["user"]) == ("refs/heads/work", lost, member.user.name)
    ft(member, "restore", removal["id"], status=2)
    admin = repo.clone(role="admin")
    ft(admin, "restore", removal["id"], "--as", "rescued")
    assert repo.refs()["refs/heads/work"] == repo.root
    assert "exists" in repo.call("POST", f"/removals/{removal['id']}/restore", {"as": "work"}).error(409)["message"]
    repo.call("POST", f"/removals/{removal['id']}/restore", {"as": "main"}).error(409)
    ft(admin, "restore", removal["id"])
    assert repo.refs()["refs/heads/work"] == repo.refs()["refs/heads/rescued"] == lost
    assert repo.files(lost)["a"] == "precious\n"
