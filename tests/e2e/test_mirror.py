"""Branches and tags are the same here and on the upstream, and a clash is reported, never forced."""
from harness import POLICY, wait_for
from harness.checks import events
from harness.hosts import caught_up, upstream_of
from test_client import ft, ft_json


def after_polls(repo, condition, what):
    return wait_for(lambda: (repo.api("POST", "/upstream/fetch"), condition())[1], what)


def agree_on(repo, host, ref, commit):
    after_polls(repo, lambda: repo.refs().get(ref) == host.history().refs.get(ref) == commit, f"{ref} to be mirrored")


def after_a_round(repo, host):
    host.push("HEAD:refs/heads/marker")
    agree_on(repo, host, "refs/heads/marker", host.person.id())


def test_the_upstreams_branches_and_tags_arrive_move_and_go(host, fronted):
    repo = fronted()
    first = host.person.commit({"a": ""})
    host.person.run("tag", "--annotate", "--message=One", "v1")
    host.push("HEAD:refs/heads/work", "v1")
    agree_on(repo, host, "refs/heads/work", first)
    agree_on(repo, host, "refs/tags/v1", host.person.id("v1"))
    second = host.person.amend({"b": ""})
    host.push("+HEAD:work")
    agree_on(repo, host, "refs/heads/work", second)
    host.push(":work")
    agree_on(repo, host, "refs/heads/work", None)
    assert [removal["old"] for removal in repo.api("GET", "/removals")["items"]] == [second, first]


def test_what_is_pushed_here_reaches_the_upstream_even_after_an_outage(host, fronted):
    repo = fronted()
    member = repo.clone(role="member")
    first = member.commit({"a": ""})
    assert member.push("HEAD:refs/heads/work", "HEAD:refs/tags/v1").ok
    wait_for(lambda: host.history().refs.get("refs/tags/v1") == first, "the tag to arrive without a poll")
    host.down()
    second = member.amend({"b": ""})
    assert member.push("+HEAD:work").ok
    assert wait_for(lambda: upstream_of(repo)["mirrorProblem"], "the outage to be reported")["hint"]
    repo.server.restart()
    host.up()
    agree_on(repo, host, "refs/heads/work", second)
    assert member.push(":work").ok
    agree_on(repo, host, "refs/heads/work", None)


def test_a_clash_leaves_both_sides_as_they_are_until_someone_settles_it(host, fronted):
    host.push("HEAD:refs/heads/work")
    repo = fronted()
    member = repo.clone(role="member")
    after_a_round(repo, host)
    theirs, ours = host.person.commit({"a": ""}), member.commit({"b": ""})
    host.push("HEAD:work")
    assert member.push("+HEAD:refs/heads/work").ok
    [clash] = after_polls(repo, lambda: upstream_of(repo)["clashes"], "a clash")
    assert (clash["ref"], clash["here"], clash["there"]) == ("refs/heads/work", ours, theirs)
    assert (repo.refs()["refs/heads/work"], host.git("rev-parse", "work")) == (ours, theirs)
    assert "refs/heads/work has changed" in ft(member, "status").stdout and len(events(repo, "upstream.clash")) == 1
    member.run("pull", "--quiet", "--no-rebase", "--no-edit", host.bare, "work")
    assert member.push("HEAD:work").ok
    agree_on(repo, host, "refs/heads/work", member.id())
    after_polls(repo, lambda: not upstream_of(repo)["clashes"], "the clash to end")


def test_a_force_here_does_not_remove_the_upstreams_commits(host, fronted):
    theirs = host.person.commit({"a": ""})
    host.push("HEAD:refs/heads/work")
    repo = fronted()
    after_a_round(repo, host)
    assert repo.clone(role="member").push("+HEAD:refs/heads/work").ok
    after_polls(repo, lambda: upstream_of(repo)["clashes"], "a clash")
    assert host.git("rev-parse", "work") == theirs


def test_a_protected_tag_does_not_follow_a_move_there(host, fronted):
    tagged = host.commit({POLICY: "[tags]\nprotect = ['v*']\n"})
    host.push("HEAD:refs/tags/v1")
    repo = fronted()
    after_a_round(repo, host)
    host.push("+HEAD^:refs/tags/v1")
    [clash] = after_polls(repo, lambda: upstream_of(repo)["clashes"], "a clash")
    assert "protected" in clash["message"] and repo.refs()["refs/tags/v1"] == tagged


def test_a_ref_that_the_upstream_refuses_is_reported_in_its_words_and_holds_up_no_other(host, fronted):
    repo = fronted()
    host.hook("pre-receive", "echo No such names here; exit 1", "refs/heads/bad")
    member = repo.clone(role="member")
    assert member.push("HEAD:refs/heads/bad", "HEAD:refs/heads/good").ok
    agree_on(repo, host, "refs/heads/good", repo.root)
    assert "No such names here" in wait_for(lambda: upstream_of(repo)["mirrorProblem"], "a report")["message"]


def test_the_commits_of_a_merged_pull_request_are_adopted(host, fronted):
    repo = fronted()
    repo.propose().landed()
    person = host.person.catch_up()
    side = person.commit({"theirs": "1\n"})
    person.catch_up().run("merge", "--quiet", "--no-ff", "--no-edit", side)
    host.push("HEAD:main")
    caught_up(repo, host)
    agent = repo.clone()
    ft(agent, "setup")
    assert ft_json(agent, "verify", side)["adopted"]
    assert [(one["state"], one["commit"]) for one in ft_json(agent, "why", "theirs")["changes"]] == [("adopted", side)]
    ft(agent, "verify", "--all")
