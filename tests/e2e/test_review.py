"""Holds, and what people do about them."""
import pytest
from harness import POLICY, numbered, wait_for

FILES = {POLICY: "[review]\nprotect = ['infra/**']\ndanger = true\n", "infra/zone": numbered(20), "README": "1\n"}


@pytest.fixture
def repo(make_repo):
    return make_repo(FILES)


def hold(repo, files=None, *options, **fields):
    return repo.propose(files or {"infra/net": "cidr = any\n"}, *options, **fields).refused("held").outcome


def approve(repo, held, **fields):
    return repo.api("POST", f"/proposals/{held['proposal']}/approve", {"head": held["head"], **fields})


def approve_as_shown(repo, held):
    return approve(repo, held, version=repo.api("GET", f"/proposals/{held['proposal']}/review")["version"])


def reject(repo, held, **fields):
    return repo.call("POST", f"/proposals/{held['proposal']}/reject", {"reason": "Never open to all", **fields})


def edited(line):
    lines = numbered(20).splitlines(keepends=True)
    return {"infra/zone": "".join(lines[:line] + [f"edit {line}\n"] + lines[line + 1:])}


@pytest.mark.parametrize("files", [{"infra/zone": None}, {"infra/zone": None, "INFRA/x": ""},
                                   {"infra/zone": None, "zone": numbered(20)}], ids=["deleted", "case", "moved out"])
def test_any_change_to_a_protected_path_is_held_even_for_an_admin(repo, files):
    assert "is protected" in hold(repo, files, user=repo.server.owner)["message"]


def test_an_approval_goes_in_the_note_with_what_was_shown(repo):
    held = hold(repo)
    landed = approve(repo, held, reason="Agreed in the meeting")
    assert approve(repo, held) == landed
    assert repo.lineage(landed["commits"][0]["to"])["decisions"] == [
        {"layer": "deterministic", "action": "hold", "by": "fasttrunk", "head": held["head"],
         "reason": "infra/net is protected"},
        {"layer": "human", "action": "approve", "by": "owner", "head": held["head"], "reason": "Agreed in the meeting",
         "shown": {"base": repo.root,
                   "concerns": [{"check": "protect", "path": "infra/net", "reason": "is protected"}]}},
        {"layer": "deterministic", "action": "land", "by": "fasttrunk", "head": held["head"]}]
    assert not [name for name in repo.refs() if name.startswith("refs/held/")]


def test_only_an_admin_decides_and_only_on_the_head_that_is_there(repo):
    held = hold(repo)
    path = f"/proposals/{held['proposal']}"
    member = repo.server.add_user("member")
    for call, body in [(f"{path}/approve", {"head": held["head"]}), (f"{path}/reject", {"reason": "No"}),
                       (f"/landings/{repo.root}/revert", {"reason": "No"}), ("/pause", {}), ("/resume", {})]:
        repo.call("POST", call, body, member).error(403)
    repo.call("POST", f"{path}/approve", {"head": repo.root}).error(409)
    for body in ({}, {"head": held["head"][:7]}):
        repo.call("POST", f"{path}/approve", body).error(400)
    repo.call("POST", "/proposals/99/approve", {"head": held["head"]}).error(404)
    assert repo.outcome(held["proposal"])["status"] == "held"


def test_an_approval_does_not_pass_to_the_proposal_that_replaced_it(repo):
    agent = repo.clone()
    first = agent.change({"infra/net": "1\n"}, topic="net").refused("held").outcome
    agent.amend({"infra/net": "2\n"})
    agent.propose(topic="net").refused("held")
    repo.call("POST", f"/proposals/{first['proposal']}/approve", {"head": first["head"]}).error(409)
    assert repo.tip() == repo.root


def test_an_approved_change_is_still_validated_and_pushing_it_again_asks_again(repo):
    agent = repo.clone()
    held = agent.change({"infra/net": "1\n"}, "read=README").refused("held").outcome
    repo.propose({"README": "2\n"}).landed()
    assert approve(repo, held)["code"] == "stale-read"
    agent.propose().refused("held")


def test_an_approval_does_not_lift_a_rule_that_has_landed_since(repo):
    held = hold(repo)
    repo.propose({".fasttrunk/rules/a.toml": "[[rule]]\nid = 'a'\nforbid = 'any'\n"}, user=repo.server.owner).landed()
    assert approve(repo, held)["code"] == "rule"


def test_a_protected_file_that_needs_merging_is_held_until_that_merge_is_approved(repo):
    first, second, third = (hold(repo, edited(line)) for line in (2, 10, 18))
    assert approve(repo, first)["status"] == "landed"
    again = approve(repo, third)
    assert again["status"] == "held" and "+edit 2" in again["paths"][0]["hunks"]
    assert [approve_as_shown(repo, second)["status"] for _ in range(2)] == ["held", "landed"]
    assert [approve_as_shown(repo, third)["status"] for _ in range(2)] == ["held", "landed"]
    assert repo.files()["infra/zone"].count("edit") == 3


def test_another_file_merges_without_a_second_approval(make_repo):
    repo = make_repo(FILES | {"list": numbered(20)})
    held = hold(repo, {"infra/net": "1\n", "list": "first\n" + numbered(20)})
    repo.propose({"list": numbered(20) + "last\n"}).landed()
    assert approve(repo, held)["status"] == "landed"


def test_what_is_stacked_on_a_held_change_waits_for_it_and_is_then_screened_itself(repo):
    agent = repo.clone()
    first, plain, third = (agent.change({path: "1\n"}).refused("held").outcome for path in ("infra/a", "b", "infra/c"))
    repo.call("POST", f"/proposals/{third['proposal']}/approve", {"head": third["head"]}).error(409)
    repo.propose().landed()
    approve(repo, first)
    wait_for(lambda: "infra/c" in repo.outcome(third["proposal"]).get("message", ""), "the third to be screened")
    assert repo.outcome(plain["proposal"])["status"] == "landed" and "infra/c" not in repo.files()


def test_a_hold_and_its_decisions_outlast_a_kill(start_server, make_repo):
    repo = make_repo(FILES, server=start_server())
    held = hold(repo)
    repo.api("POST", "/pause")
    assert approve(repo, held)["status"] == "queued"
    repo.server.kill()
    repo.server.start()
    repo.api("POST", "/resume")
    assert repo.lineage(repo.verdict(held["proposal"])["commits"][0]["to"])["decisions"][1]["by"] == "owner"


def test_a_rejection_returns_the_stack_and_stands_when_the_commit_is_pushed_again(repo):
    agent = repo.clone()
    held = agent.change({"infra/net": "cidr = any\n"}).refused("held").outcome
    stacked = agent.change({"b": "1\n"}).refused("held").proposal
    assert reject(repo, held).json["message"] == "owner rejected it: Never open to all"
    assert repo.outcome(stacked)["code"] == "rejected"
    assert "Never open to all" in agent.propose(head="HEAD^").refused("rejected").text
    assert "which owner rejected" in agent.propose().refused("held").text


def test_a_rejections_rule_lands_with_lineage_and_screens_later_changes(repo):
    held = hold(repo)
    reason = 'Never "any":\nname \\ the range'
    answer = reject(repo, held, reason=reason, rule={"paths": ["*.tf"], "forbid": r"cidr\s*= '?any"}).json
    assert answer["rule"] == {"id": "rejected-1", "file": ".fasttrunk/rules/rejected-1.toml"}
    tip = repo.tip()
    noted = repo.lineage(tip)
    assert (noted["learnedFrom"], noted["agentId"], noted["intent"]["why"]) == (held["proposal"], "owner", reason)
    assert [noted["decisions"][0][key] for key in ("layer", "action", "head")] == ["human", "reject", held["head"]]
    assert reason in repo.propose({"a.tf": "cidr = any\n"}).refused("rule").outcome["hint"]
    assert reject(repo, held, reason=reason, rule={"paths": ["*.tf"], "forbid": r"cidr\s*= '?any"}).status == 200
    assert repo.tip() == tip
    repo.propose({"a.md": "cidr = any\n"}).landed()


@pytest.mark.parametrize("fields", [
    {"reason": " "}, {"rule": {"forbid": "("}}, {"rule": {"forbid": "x*"}}, {"rule": {"paths": ["a"]}},
    {"rule": {"forbid": "x", "path": ["a"]}}, {"rule": {"forbid": "x", "paths": [""]}}, {"rule": "x"},
    {"rule": {"forbid": "AKIA" + "Q7" * 8}},
], ids=str)
def test_a_bad_rejection_changes_nothing(repo, fields):
    held = hold(repo)
    reject(repo, held, **fields).error(400)
    assert (repo.outcome(held["proposal"])["status"], repo.tip()) == ("held", repo.root)


def test_a_landed_change_cannot_be_rejected_and_teaches_no_rule(repo):
    pushed = repo.propose()
    reject(repo, pushed.outcome, rule={"forbid": "x"}).error(409)
    assert repo.tip() == pushed.landed()


def test_without_a_rule_one_is_suggested_and_can_be_adopted(repo):
    held = hold(repo, {"src/api.py": "import requests\nr = requests.get(url,  verify=False)\n"})
    suggested = reject(repo, held).json["suggestedRule"]
    assert suggested == {"paths": ["*.py"], "forbid": r"r\s*=\s*requests\.get\(url,\s*verify=False\)"}
    assert repo.tip() == repo.root
    reject(repo, held, rule=suggested)
    repo.propose({"b.py": "r=requests.get(url, verify=False)\n"}).refused("rule")


def test_a_pause_queues_proposals_until_it_ends_even_across_a_restart(start_server, make_repo):
    repo = make_repo(FILES, server=start_server())
    bad = repo.propose().landed()
    repo.api("POST", "/pause", {"reason": "Outage"})
    queued = repo.propose({"a": "1\n"}, "wait=no").proposal
    repo.server.restart()
    assert repo.api("GET", "/status")["paused"]["reason"] == "Outage"
    assert repo.api("POST", f"/landings/{bad}/revert", {"reason": "The cause"})["status"] == "landed"
    assert repo.outcome(queued)["status"] == "queued"
    assert repo.api("POST", "/resume") == {"paused": None}
    assert repo.verdict(queued)["status"] == "landed"
    types = [event["type"] for event in repo.api("GET", "/events?after=0")["items"]]
    assert [kind for kind in types if kind.startswith("trunk.")] == ["trunk.set", "trunk.paused", "trunk.resumed"]


def test_an_approval_does_not_answer_a_concern_that_a_later_policy_raises(repo):
    held = hold(repo, {"infra/net": "1\n", "billing/rates": "1\n"})
    repo.propose({POLICY: "[review]\nprotect = ['infra/**', 'billing/**']\n"}, user=repo.server.owner).landed()
    again = approve(repo, held)
    assert again["status"] == "held" and "billing/rates" in again["message"]
    assert approve_as_shown(repo, held)["status"] == "landed"


@pytest.mark.parametrize("glob", ["./infra/**", "{infra,ops}/**", "*.{tf,yml}"])
def test_a_glob_may_start_with_a_dot_or_have_braces(make_repo, glob):
    repo = make_repo({POLICY: f"[review]\nprotect = ['{glob}']\n"})
    hold(repo, {"infra/net.tf": ""})
    repo.propose({"src/a": ""}).landed()


def test_a_lease_outlasts_its_holders_silence_while_the_work_is_held(make_repo):
    repo = make_repo({POLICY: FILES[POLICY] + "[leases]\nseconds = 1\n"})
    agent, idle = repo.server.add_user(), repo.server.add_user()
    intents = []
    for user in (agent, idle):
        repo.api("POST", "/intents", {"title": f"Work for {user.name}"})
        intents.append(repo.api("POST", "/intents/take", user=user)["id"])
    held = hold(repo, None, f"intent={intents[0]}", user=agent)
    repo.api("POST", f"/intents/{intents[1]}/renew", user=idle)
    wait_for(lambda: repo.api("GET", f"/intents/{intents[1]}")["state"] == "open", "the idle lease to end")
    assert repo.api("GET", f"/intents/{intents[0]}")["state"] == "taken"
    assert approve(repo, held)["status"] == "landed"


def test_a_secret_reaches_no_note_or_event(repo):
    token = "ghp_" + "a1B2" * 9
    landed = repo.propose(None, f"search={token}", f"model={token}", f"why=Use {token}").landed()
    repo.api("POST", "/intents", {"title": f"Rotate {token}"})
    assert token not in str(repo.note(landed)) + str(repo.api("GET", "/events"))
