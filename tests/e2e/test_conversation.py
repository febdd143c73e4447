"""Review as a conversation: comments, requests for changes, revisions, and the inbox."""
import pytest
from harness import POLICY, numbered, wait_for
from harness.crew import declare, script, work
from harness.mcp import Agent
from test_client import ft, ft_json
from test_ssh import Key


@pytest.fixture
def repo(make_repo):
    return make_repo({POLICY: "[review]\nprotect = ['infra']\n", "a": numbered(20)})


def decide(repo, user, verb, held, reason="Because"):
    """`held` is an outcome."""
    shown = repo.api("GET", f"/proposals/{held['proposal']}/review")
    body = {"reason": reason, "version": shown["version"]} | ({} if verb == "reject" else {"head": held["head"]})
    return repo.call("POST", f"/proposals/{held['proposal']}/{verb}", body, user)


def comment(repo, user, held, text, **place):
    return repo.api("POST", f"/proposals/{held['proposal']}/comments", {"text": text} | place, user)


def texts_on(repo, held):
    return [item["text"] for item in repo.api("GET", f"/proposals/{held['proposal']}/comments")["items"]]


def heads_held(repo):
    return [outcome["head"] for outcome in repo.proposals("held")]


def inbox(repo, user):
    return [(item["kind"], item["proposal"]) for item in repo.api("GET", "/inbox", user=user)["items"]]


@pytest.mark.parametrize("how", ["amend", "reword", "rebase", "commit"])
def test_the_next_revision_replaces_the_held_one_and_keeps_its_comments_hold_and_why(repo, how):
    agent, colleague = repo.clone(), repo.clone(role="member")
    first = agent.change({"b": "one\n", "c": "same\n"}, "review", "why=It is needed").refused("held").outcome
    ft(colleague, "review", "comment", first["proposal"], "Say two", "--path", "b", "--line", "1")
    ft(colleague, "review", "request-changes", first["proposal"], "--reason", "See the comment")
    assert repo.outcome(first["proposal"])["review"]["awaits"] == "author"
    assert all(words in ft(agent, "status").stdout for words in ("See the comment", "on b:1", "Say two"))
    if how == "rebase":
        repo.propose({"elsewhere": ""}).landed()
        agent.fetch().run("rebase", "--quiet", "origin/main")
    agent.commit({"b": "two\n"}) if how == "commit" else agent.amend({"b": "two\n"}, *["-mNew"] * (how == "reword"))
    second = agent.propose().refused("held").outcome
    assert heads_held(repo) == [second["head"]] and texts_on(repo, second) == ["Say two"]
    assert inbox(repo, colleague.user) == [("review", second["proposal"])]
    since = ft_json(colleague, "review", "show", second["proposal"])["since"]["diff"]
    assert "-one\n+two\n" in since and "same" not in since and "elsewhere" not in since
    ft(colleague, "review", "approve", second["proposal"])
    assert repo.files()["b"] == "two\n" and repo.lineage(repo.tip())["intent"]["why"] == "It is needed"


def test_further_commits_stack_until_changes_are_asked_for_and_other_work_is_no_revision(repo):
    agent = repo.clone()
    first = agent.change({"b": ""}, "review").refused("held").outcome
    second = agent.change({"c": ""}).refused("held").outcome
    assert second["follows"] == first["proposal"]
    agent.amend({"c": "more\n"})
    third = agent.propose().refused("held").outcome
    assert heads_held(repo) == [third["head"], first["head"]]
    agent.catch_up().land({"b2": ""})


def test_whoever_asked_for_changes_must_be_satisfied_even_after_a_return_and_a_restart(make_repo, start_server):
    repo = make_repo({"a": "0\n"}, server=start_server())
    agent = repo.clone()
    objector, other = (repo.server.add_user("member") for _ in range(2))
    first = agent.change({"a": "1\n"}, "review").refused("held").outcome
    assert decide(repo, objector, "request-changes", first).status == 200
    repo.server.restart()
    repo.propose({"a": "2\n"}).landed()
    wait_for(lambda: repo.outcome(first["proposal"])["status"] == "returned", "the overtaken change to come back")
    agent.fetch().run("rebase", "--quiet", "--strategy-option=theirs", "origin/main")
    second = agent.propose().refused("held").outcome
    assert decide(repo, other, "approve", second).json["status"] == "held"
    assert decide(repo, objector, "approve", second).status == 200
    assert repo.verdict(second["proposal"])["status"] == "landed"


def test_the_old_commits_reads_stay_with_a_further_commit(repo):
    agent, colleague = repo.clone(), repo.server.add_user("member")
    first = agent.change({"b": ""}, "review", "read=a").refused("held").outcome
    decide(repo, colleague, "request-changes", first)
    second = agent.change({"c": ""}).refused("held").outcome
    repo.propose({"a": "moved\n"}).landed()
    wait_for(lambda: repo.outcome(second["proposal"])["code"] == "stale-read", "it to come back")


def test_nobody_is_asked_about_what_could_not_land(repo):
    repo.propose({"a": "trunk\n"}).landed()
    repo.propose({"a": "mine\n", "infra": ""}).refused("conflict")


def test_who_may_decide(repo):
    author, named, other = (repo.server.add_user("member") for _ in range(3))
    assert "no member" in repo.propose(None, "review=nobody").refused("bad-option").text
    repo.propose(None, f"review={author.name}", user=author).refused("bad-option")
    held = repo.propose(None, f"review={named.name.upper()}", user=author).refused("held").outcome
    by_worker = repo.propose(None, "review", user=repo.server.narrow(author, role="agent")).refused("held").outcome
    protected = repo.propose({"infra": ""}).refused("held").outcome
    for user, what in ((author, held), (other, held), (author, by_worker), (named, protected)):
        for verb in ("approve", "reject", "request-changes"):
            decide(repo, user, verb, what).error(403)
    rule = {"reason": "No", "rule": {"forbid": "x"}}
    repo.call("POST", f"/proposals/{held['proposal']}/reject", rule, named).error(403)
    assert decide(repo, named, "approve", held).status == decide(repo, other, "reject", by_worker).status == 200


def test_an_admins_own_approval_is_marked_or_refused(repo):
    admin = repo.clone(role="admin")
    held = admin.change({"infra": "1\n"}).refused("held").outcome
    ft(admin, "review", "approve", held["proposal"])
    assert [made.get("self") for made in repo.lineage(repo.tip())["decisions"]] == [None, True, None]
    admin.catch_up().land({POLICY: "[review]\nprotect = ['infra']\nself_approval = false\n"})
    held = admin.catch_up().change({"infra": "2\n"}).refused("held").outcome
    decide(repo, admin.user, "approve", held).error(403)
    assert inbox(repo, admin.user) == [] and decide(repo, repo.server.owner, "approve", held).status == 200


def test_an_author_is_told_once_of_a_rejection_a_late_return_a_revert_and_a_comment(repo):
    agent, owner = repo.clone(), repo.server.owner
    rejected = agent.change({"infra": "1\n"}).refused("held").outcome
    asked = comment(repo, owner, rejected, "Why \x1b[2J this?")
    comment(repo, agent.user, rejected, "To be safe", replyTo=asked["id"])
    decide(repo, owner, "reject", rejected, "Not on a Friday")
    landed = agent.catch_up().land({"b": ""})
    repo.api("POST", f"/landings/{landed}/revert", {"reason": "It broke the login"})
    overtaken = agent.catch_up().change({"a": "mine\n"}, "review").refused("held").outcome
    repo.propose({"a": "theirs\n"}).landed()
    wait_for(lambda: repo.outcome(overtaken["proposal"])["status"] == "returned", "it to come back")
    agent.change({"a": "again\n"}, topic="seen")
    assert inbox(repo, repo.server.narrow(agent.user)) == []
    assert [kind for kind, _ in inbox(repo, agent.user)] == ["commented", "rejected", "reverted", "returned"]
    said = ft(agent, "status").stdout
    assert all(words in said for words in ("Not on a Friday", "It broke the login", "conflict")) and "\x1b" not in said
    assert inbox(repo, agent.user) == [] and ("commented", rejected["proposal"]) in inbox(repo, owner)


@pytest.mark.parametrize("fields", [{"text": " "}, {"text": "x" * 20_000}, {"text": "x", "line": 1},
                                    {"text": "x", "replyTo": "99"}, {"text": "x", "path": "../a"}])
def test_a_faulty_comment_is_refused(repo, fields):
    held = repo.propose(None, "review").refused("held")
    repo.call("POST", f"/proposals/{held.proposal}/comments", fields).error(400)


@pytest.mark.parametrize("protocol", [0, 2])
@pytest.mark.parametrize("transport", ["http", "ssh"])
def test_returned_work_is_fetched_by_its_own_user_and_admins_alone(repo, transport, protocol):
    key = Key(repo.server)
    repo.propose({"a": "trunk\n"}).landed()
    returned = repo.propose({"a": "mine\n"}, user=key.user).refused("conflict").outcome
    flag = f"--config=protocol.version={protocol}"
    own = key.clone(repo, protocol=protocol) if transport == "ssh" else repo.clone(flag, user=key.user)
    for clone in (own, repo.clone(flag, role="admin")):
        clone.run("fetch", "--quiet", "origin", f"refs/returned/{returned['proposal']}")
        assert clone.git("show", "FETCH_HEAD:a") == "mine"
    other = repo.clone(flag, role="member")
    assert "returned" not in other.git("ls-remote") and not repo.wire(other.user).can_fetch(returned["head"])
    assert "diff" not in repo.api("GET", f"/proposals/{returned['proposal']}/review", user=other.user)


def test_comments_go_back_to_a_worker_as_its_next_input(repo):
    operator = repo.clone(role="member")
    declare(repo, "Set it up")
    agent = script("said = [one['text'] for one in task.get('review', {}).get('comments', [])]\n"
                   "with open('infra', 'a') as file: file.write(f'{said}\\n')")
    work(operator, "--agent", agent)
    [first] = repo.proposals("held")
    comment(repo, repo.server.owner, first, "Add a port")
    decide(repo, repo.server.owner, "request-changes", first)
    work(operator, "--agent", agent)
    [second] = repo.proposals("held")
    assert second["review"]["earlier"] == [first["proposal"]] and second["worker"] != first["worker"]
    decide(repo, repo.server.owner, "approve", second)
    [landed] = repo.verdict(second["proposal"])["commits"]
    assert repo.files()["infra"] == "[]\n['Add a port']\n" and repo.lineage(landed["to"])["worker"] == second["worker"]


def test_the_conversation_over_mcp(repo):
    agent, colleague = Agent(repo), Agent(repo, repo.server.add_user("member"))
    first = agent.refused("held", {"b": "one\n"}, review="")
    shown = colleague.call("review", proposal=first["proposal"])
    colleague.call("review", proposal=first["proposal"], text="Say two", path="b", line=1)
    colleague.call("review", proposal=first["proposal"], action="request-changes", text="No", head=shown["head"])
    assert [item["kind"] for item in agent.call("status")["inbox"]] == ["changes-requested", "commented"]
    second = agent.refused("held", {"b": "two\n"})
    assert heads_held(repo) == [second["head"]]
    colleague.call("review", proposal=second["proposal"], action="approve", head=second["head"])
    assert repo.verdict(second["proposal"])["status"] == "landed"


def test_a_sponsor_is_a_person_and_answers_last(repo):
    server, agent = repo.server, repo.server.add_user()
    sponsor = server.add_user("member")
    for name in ("nobody", agent.name):
        server.call("PATCH", f"/users/{agent.name}", {"sponsor": name}).error(400)
    server.api("PATCH", f"/users/{agent.name}", {"sponsor": sponsor.name})
    plain = repo.propose(user=agent).landed()
    asked = repo.propose(None, f"intent={declare(repo, 'Do it')}", user=agent).landed()
    assert [repo.api("GET", f"/landings/{one}")["answerable"] for one in (plain, asked)] == [sponsor.name, "owner"]
    server.api("DELETE", f"/users/{sponsor.name}")
    assert server.api("GET", f"/users/{agent.name}")["sponsor"] is None


REWORKS = {
    "amended": ["commit --amend -m Other"], "rebased": ["rebase --force-rebase --signoff HEAD~2"],
    "squashed": ["reset --soft HEAD~2", "commit -m Both"], "first alone": ["reset --hard HEAD~"],
    "sibling": ["reset --hard HEAD~", "mv shared moved", "commit -m Sibling"],
    "made anew": ["reset --soft HEAD~2", "commit -m Anew --date 2020-01-01T00:00:00"],
    "second alone": ["rebase --onto HEAD~2 HEAD~"]}


@pytest.mark.parametrize("cause", ["review", "changes"])
@pytest.mark.parametrize("rework", REWORKS)
def test_work_of_two_commits_stays_held_however_it_is_reworked(repo, rework, cause):
    agent, colleague = repo.clone(), repo.server.add_user("member")
    agent.commit({"shared": "1\n"}, "Shared\n")
    first = agent.change({"first": "2\n"}, f"review={colleague.name}", message="First\n").refused("held").outcome
    comment(repo, colleague, first, "Why?")
    if cause == "changes":
        decide(repo, colleague, "request-changes", first, "Not so")
    for command in REWORKS[rework]:
        agent.git(*command.split())
    pushed = agent.propose().refused("held")
    assert colleague.name in pushed.outcome["message"] and not {"shared", "first", "moved"} & repo.files().keys()
    if rework in ("amended", "rebased"):
        assert f"replaces proposal {first['proposal']}" in pushed.text
        assert len(repo.api("GET", f"/proposals/{pushed.proposal}/comments")["items"]) == 1


def test_work_that_is_redone_after_a_conflict_still_waits_for_its_objector(repo):
    agent, colleague = repo.clone(), repo.server.add_user("member")
    first = agent.change({"a": "mine\n"}, "review").refused("held").outcome
    decide(repo, colleague, "request-changes", first, "Not so")
    repo.propose({"a": "theirs\n"}).landed()
    wait_for(lambda: repo.outcome(first["proposal"])["status"] == "returned", "its return")
    agent.catch_up().commit({"a": "redone\n"})
    agent.git("commit", "--amend", "--no-edit", "--date", "2020-01-01T00:00:00")
    second = agent.propose().refused("held").outcome
    assert colleague.name in second["message"]
    decide(repo, colleague, "approve", second, "")
    assert repo.verdict(second["proposal"])["status"] == "landed"
    agent.catch_up().land({"a": "free again\n"})


def test_a_sponsor_is_told_of_a_revert(repo):
    agent, sponsor = repo.server.add_user(), repo.server.add_user("member")
    repo.server.api("PATCH", f"/users/{agent.name}", {"sponsor": sponsor.name})
    repo.api("POST", f"/landings/{repo.propose({'new': ''}, user=agent).landed()}/revert", {"reason": "No"})
    assert [item["kind"] for item in repo.api("GET", "/inbox", user=sponsor)["items"]] == ["reverted"]


def test_what_changed_since_shows_a_line_of_trunk_that_a_resolution_drops(repo):
    agent = repo.clone()
    first = agent.change({"a": "mine\n"}, "review").refused("held").proposal
    repo.propose({"a": "theirs\n"}).landed()
    agent.git("fetch")
    agent.git("rebase", "--strategy-option=theirs", "origin/main")
    second = agent.propose().refused("held").proposal
    assert "-theirs\n+mine\n" in repo.api("GET", f"/proposals/{second}/review?since={first}")["since"]["diff"]
