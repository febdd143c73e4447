"""Proposals that are queued or held: followers, topics, withdrawal and who can see them."""
import pytest
from harness import POLICY, Wire, objects

HELD = {POLICY: "[merge]\ninsertions = false\n"}


def hold(agent, topic=None, files=HELD):
    return agent.change(files, topic=topic).refused("held").proposal


def status_and_code(repo, proposal):
    outcome = repo.verdict(proposal)
    return outcome["status"], outcome.get("code")


def test_wait_no_answers_queued_and_the_change_lands_later(repo):
    pushed = repo.clone().change({"new": "1\n"}, "wait=no")
    assert pushed.ok and pushed.outcome["status"] == "queued"
    assert repo.verdict(pushed.proposal)["commits"][0]["to"] == repo.tip()


def test_wait_no_leaves_a_refusal_to_be_looked_up(repo):
    mover = repo.propose({"README": "moved\n"}).landed()
    pushed = repo.propose(None, "wait=no", "read=README")
    assert pushed.ok
    outcome = repo.verdict(pushed.proposal)
    assert (outcome["code"], outcome["paths"][0]["movedBy"]) == ("stale-read", mover)


def test_wait_no_still_refuses_a_bad_option(repo):
    repo.propose(None, "wait=no", "raed=x").refused("bad-option")


def test_a_chain_pushed_without_waiting_lands_once_in_order(repo):
    agent, parent, sent, proposals = repo.wire(), repo.root, [], []
    for step in range(20):
        sent = objects.revision(repo.initial_files | {"step": f"{step}\n"}, parent) + sent
        parent = sent[0].id
        proposals.append(agent.propose(sent, "wait=no").proposal)
    assert [status_and_code(repo, proposal) for proposal in proposals] == [("landed", None)] * 20
    history = repo.history()
    assert [history.files(commit)["step"] for commit in repo.audit()] == [f"{step}\n" for step in range(20)]


def test_a_held_proposal_stays_live_and_can_be_fetched(repo):
    agent = repo.clone()
    pushed = agent.change(HELD).refused("held")
    assert pushed.outcome["next"] == "wait" and ".fasttrunk" in pushed.text
    assert [item["proposal"] for item in repo.proposals("held")] == [pushed.proposal]
    assert repo.tip() == repo.root
    for version in (0, 2):
        reviewer = repo.clone(f"--config=protocol.version={version}", role="viewer")
        reviewer.git("fetch", "origin", f"refs/held/{pushed.proposal}")
        assert reviewer.id("FETCH_HEAD") == agent.id()
        assert reviewer.git("show", f"FETCH_HEAD:{POLICY}") == HELD[POLICY].strip()


def test_a_held_proposal_is_never_served_anonymously(make_repo):
    repo = make_repo({"README": "public\n"}, public=True)
    agent, anonymous = repo.clone(), Wire(repo, None)
    proposal = hold(agent)
    assert repo.wire().can_fetch(agent.id())
    assert f"refs/held/{proposal}" not in dict(anonymous.advertised())
    assert "refs/held" not in agent.git("ls-remote", repo.url())
    for name in ("HEAD", "HEAD^{tree}", f"HEAD:{POLICY}"):
        assert not anonymous.can_fetch(agent.id(name))


def test_git_is_asked_for_its_token_when_it_fetches_a_held_proposal_of_a_public_repository(make_repo):
    repo = make_repo({"README": "public\n"}, public=True)
    agent, anonymous = repo.clone(), repo.clone(url=repo.url)
    ref = f"refs/held/{hold(agent)}"
    helper = f"--config=credential.helper=!f() {{ echo username=a; echo password={agent.user.token}; }}; f"
    for wanted in (ref, agent.id()):
        for reviewer in (repo.clone(role="viewer"), repo.clone(helper, url=repo.url)):
            reviewer.git("fetch", "origin", wanted)
            assert reviewer.id("FETCH_HEAD") == agent.id()
        assert "could not read Username" in anonymous.run("fetch", "origin", wanted, check=False).stderr
    assert repo.clone(role="member").push("HEAD:refs/heads/held/over").ok
    anonymous.git("fetch", "origin", "held/over")


def test_a_held_proposal_does_not_block_others(repo):
    hold(repo.clone(), files=HELD | {"README": "held\n"})
    repo.propose({"README": "free\n"}).landed()


def test_a_live_commit_joins_its_proposal(repo):
    change, agent = repo.change(HELD), repo.wire()
    proposal = agent.propose(change).refused("held").proposal
    for pusher in (agent, repo.wire()):
        assert pusher.propose(change).refused("held").proposal == proposal
    assert len(repo.proposals()) == 1


def test_a_follower_is_held_and_returned_with_its_leader(repo):
    agent = repo.clone()
    leader = hold(agent)
    followers = [hold(agent, files={name: "harmless\n"}) for name in ("one", "two")]
    assert len({leader, *followers}) == 3
    repo.api("POST", f"/proposals/{leader}/withdraw", user=agent.user)
    assert [repo.verdict(follower)["status"] for follower in followers] == ["returned"] * 2
    assert not [ref for ref in repo.refs() if ref.startswith("refs/held/")]


def test_the_earlier_commit_of_a_held_stack_lands_alone(repo):
    agent = repo.clone()
    harmless = agent.commit({"harmless": "1\n"})
    held = hold(agent)
    agent.push("-o", "json", f"{harmless}:refs/for/main").landed()
    assert repo.outcome(held)["status"] == "held"


@pytest.mark.parametrize("cause, code", [(HELD, "held"), ({"README": "mine\n"}, "conflict")])
def test_a_sibling_is_not_refused_for_a_commit_that_it_lacks(repo, cause, code):
    agent = repo.clone()
    repo.propose({"README": "theirs\n"}).landed()
    repo.api("POST", "/pause", {"reason": "so that the sibling follows"})
    shared = agent.commit({"shared": "1\n"})
    leader = agent.change(cause, "wait=no").proposal
    agent.git("reset", "--hard", shared)
    sibling = agent.change({"sibling": "1\n"}, "wait=no").proposal
    repo.api("POST", "/resume")
    assert repo.verdict(leader)["code"] == code
    assert [commit["from"] for commit in repo.verdict(sibling)["commits"]] == [shared, agent.id()]


def test_an_admin_cannot_land_a_held_commit_by_building_on_it(repo):
    proposal = hold(repo.clone())
    admin = repo.clone(role="admin")
    admin.git("pull", "--ff-only", "origin", f"refs/held/{proposal}")
    admin.change({"mine": "1\n"}).refused("held")


def test_withdrawing_a_follower_leaves_its_leader(repo):
    agent = repo.clone()
    leader, follower = hold(agent), hold(agent, files={"more": "1\n"})
    repo.api("POST", f"/proposals/{follower}/withdraw", user=agent.user)
    assert repo.outcome(leader)["status"] == "held"


def test_a_topic_replaces_the_pushers_live_proposal(repo):
    agent = repo.clone()
    first = hold(agent, "tune")
    agent.amend({POLICY: "[merge]\ninsertions = true\n"})
    second = agent.push("-o", "json", "HEAD:refs/heads/proposals/tune").refused("held").proposal
    assert status_and_code(repo, first) == ("returned", "withdrawn")
    agent.catch_up().change({"harmless": "1\n"}, topic="tune").landed()
    assert status_and_code(repo, second) == ("returned", "withdrawn")


def test_a_topic_can_be_extended_with_another_commit(repo):
    agent = repo.clone()
    first = hold(agent, "tune")
    second = hold(agent, "tune", {"more": "1\n"})
    assert [item["proposal"] for item in repo.proposals("held")] == [second] != [first]


def test_a_topic_belongs_to_one_pusher(repo):
    agent = repo.clone()
    proposal = hold(agent, "tune")
    repo.propose(user=repo.server.narrow(agent.user), ref="refs/for/main/tune").landed()
    repo.propose(user=agent.user, ref="refs/for/main/other").landed()
    repo.propose(user=agent.user).landed()
    assert repo.outcome(proposal)["status"] == "held"


def test_a_push_with_a_bad_option_replaces_nothing(repo):
    agent = repo.clone()
    proposal = hold(agent, "tune")
    repo.propose(None, "raed=x", user=agent.user, ref="refs/for/main/tune").refused("bad-option")
    assert repo.outcome(proposal)["status"] == "held"


def test_a_withdrawn_proposal_is_gone_and_can_be_made_again(repo):
    agent = repo.clone()
    proposal = hold(agent)
    outcome = repo.api("POST", f"/proposals/{proposal}/withdraw", user=agent.user)
    assert (outcome["status"], outcome["code"]) == ("returned", "withdrawn")
    assert f"refs/held/{proposal}" not in repo.refs()
    for name in ("HEAD", f"HEAD:{POLICY}"):
        assert not repo.wire().can_fetch(agent.id(name))
    assert agent.propose().refused("held").proposal != proposal


@pytest.mark.parametrize("role, status", [("viewer", 403), ("agent", 403), ("member", 403), ("admin", 200)])
def test_who_may_withdraw_anothers_proposal(repo, role, status):
    proposal = repo.propose(HELD).proposal
    assert repo.call("POST", f"/proposals/{proposal}/withdraw", user=repo.server.add_user(role)).status == status
    assert repo.outcome(proposal)["status"] == ("returned" if status == 200 else "held")


def test_a_landed_proposal_cannot_be_withdrawn(repo):
    proposal = repo.propose().proposal
    repo.call("POST", f"/proposals/{proposal}/withdraw").error(409)
    assert repo.outcome(proposal)["status"] == "landed"
    repo.call("POST", "/proposals/999/withdraw").error(404)


@pytest.mark.parametrize("options", [["read=README"], ["raed=x"], ["read=README", "wait=no"]])
def test_a_returned_proposal_leaves_nothing_for_others_to_fetch(repo, options):
    repo.propose({"README": "moved\n"}).landed()
    agent, change = repo.wire(), repo.change({"secret": "a password\n"})
    pushed = agent.propose(change, *options)
    assert not pushed.ok or repo.verdict(pushed.proposal)["status"] == "returned"
    other = repo.wire()
    assert other.can_fetch(repo.tip())
    for object_id in (change[0].id, change[1].id, objects.blob("a password\n").id):
        assert not other.can_fetch(object_id)


@pytest.mark.parametrize("what", ["token", "its maker", "user"])
def test_revocation_ends_what_is_live(repo, what):
    user = repo.server.add_user()
    maker = repo.server.narrow(user)
    pusher = repo.server.narrow(maker)
    proposal = repo.propose(HELD, user=pusher).refused("held").proposal
    bystander = repo.propose(HELD).refused("held").proposal
    repo.server.api("DELETE", {"token": f"/tokens/{pusher.token_id}", "its maker": f"/tokens/{maker.token_id}",
                               "user": f"/users/{user.name}"}[what])
    assert repo.outcome(proposal)["status"] == "returned"
    assert repo.outcome(bystander)["status"] == "held"


def test_an_admin_takes_over_a_held_change_by_withdrawing_and_proposing_it(repo):
    proposal = hold(repo.clone())
    admin = repo.clone(role="admin")
    admin.git("fetch", "origin", f"refs/held/{proposal}")
    repo.api("POST", f"/proposals/{proposal}/withdraw", user=admin.user)
    admin.propose(head="FETCH_HEAD").landed()
    assert repo.files()[POLICY] == HELD[POLICY]


def test_a_held_proposal_on_a_landed_original_can_be_fetched_whole(repo):
    agent = repo.clone()
    agent.land({"first": "1\n"})
    proposal = hold(agent)
    reviewer = repo.clone(role="viewer")
    reviewer.git("fetch", "origin", f"refs/held/{proposal}:review")
    reviewer.git("fsck", "--strict")
    assert reviewer.id("review") == agent.id()


def test_a_mirror_clone_works_while_proposals_are_held(repo):
    proposal = hold(repo.clone())
    for version in (0, 2):
        assert repo.clone("--mirror", f"--config=protocol.version={version}").id(f"refs/held/{proposal}")


def test_a_proposal_on_one_that_was_returned_does_not_slip_past_its_trailer(repo):
    agent = repo.clone()
    repo.propose({"README": "moved\n"}).landed()
    assert agent.change({"one": "1\n"}, "wait=no", message="One\n\nFT-Read: README\n").ok
    agent.change({"two": "2\n"}).refused("stale-read")


def test_losing_the_role_or_the_repository_ends_what_is_live(repo):
    for change in ({"role": "viewer"}, {"repos": ["another"]}):
        user = repo.server.add_user()
        proposal = repo.propose(HELD, user=user).refused("held").proposal
        repo.server.api("PATCH", f"/users/{user.name}", change)
        assert status_and_code(repo, proposal) == ("returned", "forbidden")


def test_a_member_withdraws_what_its_agents_pushed_but_they_not_each_others(repo):
    member = repo.server.add_user("member")
    first, second = (repo.server.narrow(member, role="agent") for _ in range(2))
    path = f"/proposals/{repo.propose(HELD, user=first).proposal}/withdraw"
    repo.call("POST", path, user=second).error(403)
    assert repo.api("POST", path, user=member)["code"] == "withdrawn"
