"""Landing through another host, where others push too."""
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import BIN, POLICY, run, wait_for
from harness.checks import check, events, runs, settled, status, together, wait_for_run
from harness.hosts import caught_up, upstream_of
from harness.objects import blob
from test_client import ft, ft_json
from test_large_files import CONTENT

ADOPTED = "refs/notes/firetrident-adopted"


def results(repo, proposals):
    return [repo.verdict(proposal).get("code", "landed") for proposal in proposals]


def test_landed_means_that_the_upstream_has_it_and_notes_and_certified_follow(host, fronted):
    host.commit({POLICY: check("true")})
    repo = fronted()
    agent = repo.clone()
    for number in range(2):
        assert agent.land({"a": f"{number}\n"}) == host.tip() == repo.tip()
    settled(repo)
    caught_up(repo, host)
    assert host.history().refs["refs/heads/certified"] == host.tip()
    keys = repo.server.url + "/.well-known/firetrident-keys.json"
    assert "intact: 2 landings" in ft(host.person.catch_up(), "verify", "--all", "--keys", keys).stdout


def test_an_interval_gathers_changes_into_one_push(host, fronted):
    repo = fronted(intervalSeconds=3600)
    first = repo.propose().landed()
    proposals = [repo.propose(files, "wait=no").proposal
                 for files in ({"a": "1\n"}, {"a": "1\n"}, {"b": ""}, {"c": ""})]
    repo.propose({"README": "Read me\n"}).refused("empty")
    repo.server.restart()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(repo.propose)
        wait_for(lambda: status(repo)["queued"] == 5, "all to wait")
        assert host.tip() == first
        repo.api("POST", f"/proposals/{proposals[3]}/withdraw")
        repo.api("PATCH", "/upstream", {"intervalSeconds": 0})
    assert "the next push to the upstream is in" in waiting.result().text
    assert results(repo, proposals) == ["landed", "same-edit", "landed", "withdrawn"]
    assert host.moves() == [host.root, first, waiting.result().landed()]


def test_a_push_that_finds_the_tip_moved_validates_again(host, fronted):
    repo = fronted()
    wait_for(lambda: upstream_of(repo)["seen"], "the first look")
    foreign = host.commit({"README": "Changed\n"}, "Change it by hand\n")
    assert repo.propose(None, "read=README").refused("stale-read").paths == {"README": foreign}
    second = host.commit({"b": ""})
    assert host.history().commit(repo.propose().landed()).parents == [second]
    assert [(event["commit"], event["user"]) for event in events(repo, "upstream.adopted")] == [
        (foreign, "person"), (second, "person")]


def test_a_push_that_loses_a_race_inside_the_upstream_overwrites_nothing(host, fronted):
    repo = fronted()
    host.stall("pre-receive")
    proposal = repo.propose(None, "wait=no").proposal
    host.wait_until_stalled()
    foreign = host.commit({"b": ""})
    host.go_on()
    assert host.history().commit(repo.verdict(proposal)["commits"][0]["to"]).parents == [foreign]


def test_polling_adopts_and_tells_the_holder_of_a_lease(host, fronted):
    repo = fronted(pollSeconds=1)
    repo.api("POST", "/intents", {"title": "Edit it", "paths": ["README"]})
    repo.api("POST", "/intents/take", user=repo.server.add_user())
    foreign = host.commit({"README": "Changed\n"})
    wait_for(lambda: repo.tip() == foreign, "the poll")
    assert [event["commit"] for event in events(repo, "lease.moved")] == [foreign]


def test_work_that_builds_on_a_commit_from_the_upstream_does_not_land_that_again(host, fronted):
    repo = fronted()
    agent = repo.clone()
    foreign = host.commit({"b": ""})
    agent.git("pull", "--quiet", "--ff-only", host.bare, "main")
    pushed = agent.change({"c": ""})
    assert len(pushed.outcome["commits"]) == 1 and host.history().commit(pushed.landed()).parents == [foreign]


def test_verify_tells_adopted_commits_from_tampering(host, fronted):
    repo = fronted()
    first = repo.propose().landed()
    foreign = host.commit({"b": ""}, f"Pick one\n\nFT-Landing: 1\nFT-Note: sha256:{'0' * 64}\n")
    caught_up(repo, host)
    repo.propose().landed()
    clone = repo.clone().fetch()
    assert "adopted from the upstream: 1 commit" in ft(clone, "verify", "--all").stdout
    assert "adopted it from the upstream" in ft(clone, "verify", foreign).stdout
    run(BIN / "gitd", "check", "--data", repo.server.data)
    note = json.loads(clone.git("notes", f"--ref={ADOPTED}", "show", foreign))
    assert note["follows"] == first

    forged = clone.commit({"c": ""})
    clone.git("notes", f"--ref={ADOPTED}", "add", "-F", "-", forged,
              stdin=json.dumps(note | {"commit": forged, "follows": repo.tip()}, indent=2, sort_keys=True))
    problems = ft_json(clone, "verify", "--all", forged, status=1)["problems"]
    assert [problem["commit"] for problem in problems] == [forged]
    clone.git("notes", f"--ref={ADOPTED}", "remove", foreign)
    ft(clone, "verify", foreign, status=1)


def test_a_merge_that_puts_trunk_on_its_second_parent_is_adopted(host, fronted):
    repo = fronted(audit=False)
    host.person.commit({"own": ""})
    landed = repo.propose({"a": ""}).landed()
    host.person.git("pull", "--quiet", "--no-rebase", "--no-edit")
    host.push("HEAD:main")
    assert host.person.id("HEAD^2") == landed
    assert repo.propose(None, "read=own").outcome["status"] == "returned"
    repo.propose({"b": ""}).landed()
    found = ft_json(repo.clone().fetch(), "verify", "--all")
    assert (found["intact"], found["adopted"]) == (2, 1)


def test_a_long_absence_is_caught_up_with(host, fronted):
    repo = fronted()
    repo.server.stop()
    commits = "".join(f"commit refs/heads/main\ncommitter person <person@example.com> {1 + n} +0000\ndata 0\n"
                      + (f"from {host.root}\n" if n == 0 else "") + f"M 644 inline n\ndata <<.\n{n}\n.\n"
                      for n in range(2100))
    run("git", "fast-import", "--quiet", cwd=host.bare, stdin=commits)
    tip = host.tip()
    repo.server.start()
    assert host.history().commit(repo.propose().landed()).parents == [tip]
    assert ft_json(repo.clone().fetch(), "verify", "--all")["adopted"] == 2100


def test_a_rewrite_stops_landings_until_it_is_undone(host, fronted):
    repo = fronted()
    landed = repo.propose().landed()
    host.push("--force", f"{host.root}:main")
    assert "accept-trunk" in repo.propose().refused("upstream").text
    queued = repo.propose(None, "wait=no").proposal
    assert (status(repo)["halted"]["tip"], repo.tip(), host.tip()) == (host.root, landed, host.root)
    host.git("update-ref", "refs/heads/main", landed)
    repo.api("POST", "/upstream/fetch")
    assert results(repo, [queued]) == ["landed"] and status(repo)["halted"] is None


def test_after_an_accepted_rewrite_nothing_that_it_removed_comes_back(host, fronted):
    host.commit({POLICY: check("true")})
    repo = fronted(audit=False)
    author = repo.clone()
    kept = author.land({"a": ""})
    removed = author.land({"leak": "password\n"})
    settled(repo)
    caught_up(repo, host)
    bystander = repo.clone()
    host.person.fetch().git("reset", "--quiet", "--hard", kept)
    tip = [host.person.commit({name: ""}) for name in "bc"][-1]
    host.push("--force", "HEAD:main")
    repo.api("POST", "/upstream/fetch")
    wait_for(lambda: status(repo)["halted"], "the rewrite to be seen")
    repo.server.restart()
    repo.call("POST", "/trunk/accept", {"tip": kept}).error(409)
    run(BIN / "gitd", "repo", "accept-trunk", repo.name, tip, "--data", repo.server.data)

    for clone in (author, bystander):
        assert removed[:7] in clone.change({"d": ""}).refused("already-landed").text
    bystander.catch_up().git("cherry-pick", removed)
    bystander.propose().refused("already-landed")
    author.catch_up().land({"d": ""})
    settled(repo)
    caught_up(repo, host)
    assert removed not in host.git("rev-list", "--all") and "leak" not in repo.files()
    found = ft_json(repo.clone().fetch(), "verify", "--all")
    assert (found["intact"], found["adopted"], found["dropped"]) == (2, 2, 1)
    bystander.propose("reland").landed()


def test_while_the_upstream_is_down_reads_go_on_and_nothing_is_lost(host, fronted):
    repo = fronted()
    agent = repo.clone()
    host.down()
    refused = agent.change({"a": ""}).refused("upstream").outcome
    assert refused["next"] == "retry" and "cannot be reached" in refused["message"]
    queued = repo.propose(None, "wait=no").proposal
    assert repo.clone().id() == repo.root and "cannot be reached" in ft(agent, "status").stdout
    repo.api("POST", "/intents", {"title": "Other work goes on"})
    host.up()
    agent.propose().landed()
    assert results(repo, [queued]) == ["landed"] and upstream_of(repo)["problem"] is None


def test_a_protected_branch_is_quoted_and_costs_few_pushes(host, fronted):
    repo = fronted()
    host.hook("pre-receive", f"echo >> {host.folder}/tries; echo 'Changes need a pull request.'; exit 1")
    agent = repo.clone()
    refused = agent.change({"a": ""}).refused("upstream")
    assert "Changes need a pull request." in refused.text and "protected" in refused.outcome["hint"]
    with ThreadPoolExecutor(16) as pool:
        for pushed in pool.map(lambda _: repo.propose(), range(16)):
            pushed.refused("upstream")
    assert len((host.folder / "tries").read_text()) < 10
    host.hook("pre-receive", None)
    agent.propose().landed()


@pytest.mark.parametrize("bad", [[0], [5], [2, 3]])
def test_a_change_that_the_upstream_minds_does_not_take_the_others_with_it(host, fronted, bad):
    repo = fronted()
    host.hook("pre-receive", "! git grep HUGE $new")
    proposals = together(repo, [{f"d/{number}": "HUGE" * (number in bad)} for number in range(8)])
    assert results(repo, proposals[:bad[-1] + 1]).count("upstream") == len(bad)
    repo.propose().landed()
    assert results(repo, proposals) == ["upstream" if number in bad else "landed" for number in range(8)]


def test_refused_notes_are_reported_and_retried_and_stop_no_landing(host, fronted):
    repo = fronted()
    host.hook("pre-receive", "echo No notes.; exit 1", ref="refs/notes/*")
    repo.propose().landed()
    assert "No notes." in wait_for(lambda: upstream_of(repo)["followProblem"], "the problem")["message"]
    repo.propose().landed()
    assert upstream_of(repo)["behind"] == ["refs/notes/firetrident"]
    host.hook("pre-receive", None)
    repo.server.restart()
    caught_up(repo, host)


def test_a_branch_named_certified_that_is_someone_elses_is_left_alone(host, fronted):
    host.commit({POLICY: check("true")})
    own = host.person.commit({"own": ""})
    host.push("HEAD:refs/heads/certified")
    repo = fronted()
    repo.propose().landed()
    assert "certified" in wait_for(lambda: upstream_of(repo)["followProblem"], "the problem")["message"]
    assert host.history().refs["refs/heads/certified"] == own


def test_what_has_been_sent_cannot_be_withdrawn_replaced_rejected_or_revoked(host, fronted):
    repo = fronted()
    user = repo.server.narrow(repo.server.add_user())
    host.stall("pre-receive")
    sent = repo.propose({"a": ""}, "wait=no", user=user, ref="refs/for/main/topic").proposal
    host.wait_until_stalled()
    repo.call("POST", f"/proposals/{sent}/withdraw").error(503)
    repo.call("POST", f"/proposals/{sent}/reject", {"reason": "No."}).error(409)
    repo.call("DELETE", "/upstream").error(409)
    later = repo.propose({"b": ""}, "wait=no", user=user, ref="refs/for/main/topic").proposal
    repo.server.api("DELETE", f"/tokens/{user.token_id}")
    assert repo.tip() == repo.root and not repo.wire().can_fetch(upstream_of(repo)["unsettled"])
    host.go_on()
    assert results(repo, [sent, later]) == ["landed", "forbidden"]


def test_intents_reviews_stacks_and_reverts_work_through_an_upstream(host, fronted):
    host.commit({POLICY: "[review]\nprotect = ['infra/**']\n"})
    repo = fronted()
    agent = repo.clone()
    intents = [repo.api("POST", "/intents", {"title": title})["id"] for title in ("One", "Two")]
    held = agent.change({"infra/a": ""}, f"intent={intents[0]}").refused("held").outcome
    stacked = agent.change({"b": ""}, f"intent={intents[1]}").proposal
    repo.api("POST", f"/proposals/{held['proposal']}/approve", {"head": held["head"]})
    landed = repo.verdict(held["proposal"])["commits"][0]["to"]
    assert results(repo, [stacked]) == ["landed"] and repo.api("GET", f"/intents/{intents[0]}")["commit"] == landed
    assert repo.api("POST", f"/landings/{landed}/revert", {"reason": "No."})["commits"][0]["to"] == host.tip()
    assert [repo.api("GET", f"/intents/{id}")["state"] for id in intents] == ["open", "landed"]


def test_the_gate_tests_again_when_a_foreign_commit_touches_its_paths(signals, configured, host, fronted):
    together = f"{signals.wait_while('stall')}; [ ! -e src/x ] || [ ! -e src/y ]"
    host.commit({POLICY: check(together, when="before", paths=["src/**"])})
    repo = fronted(server=configured(signals.config))
    for own, foreign, result, count in (("src/a", "docs/a", "landed", 1), ("src/x", "src/y", "check-failed", 5)):
        signals.set("stall")
        proposal = repo.propose({own: ""}, "wait=no").proposal
        wait_for_run(repo, purpose="gate", status="running")
        host.commit({foreign: ""})
        signals.clear("stall")
        assert (results(repo, [proposal]), len(runs(repo, purpose="gate"))) == ([result], count)
    host.down()
    repo.propose({"src/b": ""}).refused("upstream")


@pytest.mark.parametrize("when", ["after", "before"])
def test_a_foreign_commit_that_breaks_trunk_is_named(host, fronted, when):
    host.commit({POLICY: check(when=when), "src/a": ""})
    repo = fronted()
    settled(repo)
    bad = [host.commit(files) for files in ({"src/b": ""}, {"src/a": "BAD\n"}, {"src/c": ""})][1]
    caught_up(repo, host)
    now = settled(repo)
    assert (now["firstBad"], now["culprits"]) == (bad, [bad])


def test_an_upstream_can_be_given_up_and_taken_again(host, fronted):
    repo = fronted()
    gitd = [BIN / "gitd", "repo", "upstream", repo.name, "--data", repo.server.data]
    run(*gitd, "--detach")
    landed = repo.propose().landed()
    assert (host.tip(), repo.api("GET", "")["upstream"]) == (host.root, None)
    repo.clone().git("push", host.bare, "HEAD:main")
    run(*gitd, "--url", host.url, "--interval", 0)
    assert host.history().commit(repo.propose().landed()).parents == [landed]
    assert host.url in run(BIN / "gitd", "repo", "status", repo.name, "--data", repo.server.data).stdout


def test_a_large_file_reaches_the_upstream_and_outlasts_a_kill(host, fronted):
    repo = fronted()
    assert repo.propose({"large": CONTENT}).landed() == host.tip()
    repo.server.kill()
    repo.server.start()
    assert host.history().read(blob(CONTENT).id) == repo.history().read(blob(CONTENT).id) == CONTENT
