"""`git ft work`, with scripted agents, and stand-ins for the ready-made ones."""
import json
import os
import signal
from pathlib import Path

import pytest
from harness import BIN, POLICY, unique, wait_for
from harness.checks import check, settled
from harness.crew import WRITE_TITLE, declare, endings, intent, plan, script, stage, work, working
from test_check_runs import processes_named
from test_client import ft


@pytest.fixture
def repo(make_repo):
    return make_repo({POLICY: "[[rule]]\nid = 'no-bad'\nforbid = 'BAD'\nhint = 'Write good.'\n"
                              "[review]\nprotect = ['infra']\n", "count": "0\n"})


@pytest.fixture
def operator(repo):
    return repo.clone(role="admin")


def tokens_of(repo, clone):
    return [token for token in repo.server.items(f"/tokens?user={clone.user.name}") if token["label"] == "git ft work"]


def test_agents_run_at_once_with_tokens_of_their_own_and_never_the_operators(repo, operator, tmp_path):
    met = tmp_path / "met"
    met.mkdir()
    for title in "abc":
        declare(repo, title, paths=[title])
    work(operator, "--agents", "3", "--writable", met, "--agent", script(f"""
seen = subprocess.check_output('env; git config --list; git ft status --json', shell=True, text=True)
Path('{met}', task['title']).write_text(os.getcwd() + '\\n' + seen)
while len(os.listdir('{met}')) < 3: time.sleep(0.02)
Path(task['title']).write_text('')"""), env={"SOME_TOKEN": operator.user.token})
    seen = [file.read_text() for file in met.iterdir()]
    assert len({text.split("Bearer ")[1].split()[0] for text in seen}) == 3
    assert not any(operator.user.token in text or Path(text.splitlines()[0]).exists() for text in seen)
    assert [repo.lineage(commit)["agentKind"] for commit in repo.audit()] == ["agent"] * 3
    assert tokens_of(repo, operator) == []


def test_agents_that_collide_are_redone_and_no_update_is_lost(repo, operator):
    for number in range(4):
        declare(repo, f"Count {number}")
    work(operator, "--agents", "4", "--tries", "8", "--agent", "n=$(cat count); echo $((n + 1)) >count",
         "--agent", "false")
    assert repo.files()["count"] == "4\n"


def test_a_refusal_is_the_input_of_a_stronger_agent(repo, operator):
    declare(repo, "Write it")
    work(operator, "--agent", "echo BAD >a", "--agent", script("Path('a').write_text(task['refusal'].lower())"))
    assert "write good." in repo.files()["a"] and endings(repo, 1) == ["returned", "landed"]


def test_agents_that_misbehave_get_a_clear_record_and_block_nobody(repo, operator, tmp_path):
    mark = unique("hang") + str(os.getpid())
    deeds = {"hangs": f"sh -c 'sleep 600; : {mark}' & wait", "crashes": "echo dying; kill -SEGV $$",
             "babbles": "head -c 30000000 /dev/urandom; exit 3", "idles": "echo nothing to do",
             "wrecks": "rm -rf .git", "vanishes": 'rm -rf "$PWD"',
             "works": f"sh -c 'sleep 600; : {mark}' & echo 1 >a"}
    ids = {title: declare(repo, title) for title in deeds}
    cases = " ".join(f"""*'"title":"{title}"'*) {deed};;""" for title, deed in deeds.items())
    agent = f"case $(cat) in {cases} esac"
    done = work(operator, "--agents", "2", "--tries", "2", "--timeout", "2", "--agent", agent,
                env={"TMPDIR": str(tmp_path)})
    assert {title: endings(repo, number) for title, number in ids.items()} == {
        "hangs": ["timed-out"] * 2, "crashes": ["failed"] * 2, "babbles": ["failed"] * 2, "idles": ["no-change"] * 2,
        "wrecks": ["failed"] * 2, "vanishes": ["failed"] * 2, "works": ["landed"]}
    assert "1 done" in done.stdout and "6 escalated" in done.stdout and processes_named(mark) == []
    assert "deleted its worktree" in ft(operator, "intent", "show", ids["vanishes"]).stdout
    shown = ft(operator, "intent", "show", ids["crashes"]).stdout
    assert "escalated" in shown and "ended by signal 11" in shown and "dying" in shown
    repo.api("POST", f"/intents/{ids['idles']}/reopen")
    work(operator, "--agent", WRITE_TITLE)
    assert intent(repo, ids["idles"])["state"] == "landed"


def test_a_bad_plan_goes_back_to_the_planner_with_the_reason(repo, operator):
    repo.api("POST", "/requests", {"text": "Do it"})
    work(operator, "--agent", "false")
    assert stage(repo) == "proposed" and endings(repo, 1) == []
    work(operator, "--agent", WRITE_TITLE, "--planner", script("""
why = task.get('refusal', '')
print('Nothing like JSON' if not why else 'Here {it} is: ```json\\n%s\\n``` {ok}' % json.dumps(
    {'tasks': [{'key': 'a', 'title': 'a', 'after': [] if 'cycle' in why else ['a']}]}))"""))
    assert endings(repo, 1) == ["bad-plan", "bad-plan", "planned"] and stage(repo) == "shipped"


def test_a_held_change_outlasts_the_run_and_lands_when_approved(repo, operator):
    declare(repo, "infra")
    assert "1 left to a review" in work(operator, "--agent", WRITE_TITLE).stdout
    [held] = repo.proposals("held")
    repo.api("POST", f"/proposals/{held['proposal']}/approve", {"head": held["head"]})
    assert repo.verdict(held["proposal"])["status"] == intent(repo, 1)["state"] == "landed"


@pytest.mark.parametrize("agents", ["1", "3"])
def test_attempts_race_and_what_waits_for_them_goes_on(make_repo, agents):
    repo = make_repo({POLICY: check("sleep 0.3"), "a": ""})
    declare(repo, "Then", after=[declare(repo, "Race", paths=["a"])])
    operator = repo.clone(role="member")
    ft(operator, "intent", "race", "1", "--attempts", "3")
    work(operator, "--agents", agents, "--agent",
         script("Path(task['title']).write_text('line\\n' * (1 if task['id'] == '3' else 2))"))
    assert repo.files()["Race"] == "line\n" and "Then" in repo.files()


def test_the_lease_is_renewed_and_ctrl_c_releases_it_and_cleans_up(make_repo, tmp_path):
    repo = make_repo({POLICY: "[leases]\nseconds = 2\n"})
    operator, mark, folder = repo.clone(), unique("busy") + str(os.getpid()), tmp_path / "tmp"
    folder.mkdir()
    with working(operator, "--writable", tmp_path, "--agent", f"touch {tmp_path}/started; sleep 600; : {mark}",
                 env={"TMPDIR": str(folder)}):
        declare(repo, "Long")
        first = wait_for(lambda: intent(repo, 1)["lease"], "the take")["fades"]
        wait_for(lambda: intent(repo, 1)["lease"]["fades"] > first and (tmp_path / "started").exists(), "a renewal")
    assert (intent(repo, 1)["state"], endings(repo, 1)) == ("open", ["stopped"])
    assert not (processes_named(mark) or list(folder.iterdir()) or tokens_of(repo, operator))


def test_cancelling_a_request_ends_its_agent(repo, operator, tmp_path):
    repo.api("POST", "/requests", {"text": "Do it"})
    with working(operator, "--planner", plan({"title": "a"}), "--writable", tmp_path,
                 "--agent", f"touch {tmp_path}/started; sleep 600"):
        wait_for((tmp_path / "started").exists, "the agent")
        repo.api("POST", "/requests/1/cancel")
        assert wait_for(lambda: endings(repo, 2), "its end") == ["stopped"]


def test_a_crash_loses_no_landed_work_and_the_next_run_goes_on(make_repo, tmp_path):
    repo = make_repo({POLICY: "[leases]\nseconds = 1\n"})
    operator = repo.clone()
    declare(repo, "b", after=[declare(repo, "a")])
    with working(operator, "--writable", tmp_path,
                 "--agent", f"[ ! -e a ] || {{ touch {tmp_path}/at-b; exec sleep 2; }}; touch a",
                 env={"TMPDIR": str(tmp_path)}) as process:
        wait_for((tmp_path / "at-b").exists, "the second task")
        process.send_signal(signal.SIGKILL)
        process.wait()
    wait_for(lambda: intent(repo, 2)["state"] == "open", "the lease to end")
    work(operator, "--agent", WRITE_TITLE)
    assert len(repo.audit()) == 2


def test_it_takes_a_repair(make_repo):
    repo = make_repo({POLICY: check(), "src/a": ""})
    settled(repo)
    repo.propose({"src/a": "BAD\n"}).landed()
    settled(repo)
    work(repo.clone(), "--agent", script("assert 'src/a:BAD' in task['why']; Path('src/a').write_text('good')"))
    assert settled(repo)["health"] == "green"


@pytest.mark.parametrize("red", ["", "[red]\nrevert = true\n"], ids=["repair", "revert"])
def test_work_that_lands_and_does_no_good_is_escalated_in_the_end(make_repo, red):
    repo = make_repo({POLICY: check() + red, "src/a": ""})
    settled(repo)
    declare(repo, "Break it")
    with working(repo.clone(), "--tries", "2", "--agent", "grep -q '\"repair\"' && [ -n \"$R\" ] || echo BAD >>src/a",
                 env={"R": red}):
        wait_for(lambda: intent(repo, 1 if red else 2)["state"] == "escalated" if len(
            repo.api("GET", "/intents")["items"]) > 1 else False, "the escalation")
    assert endings(repo, 1 if red else 2).count("landed") == 2


@pytest.mark.parametrize("push, state", [("", "landed"), ("-o json", "escalated")])
def test_an_agent_that_pushes_by_itself_is_not_run_again(repo, operator, push, state):
    declare(repo, "Do it")
    work(operator, "--agent", f"echo 1 >>count; git commit -qam Mine; git push {push} origin HEAD:refs/for/main")
    assert (intent(repo, 1)["state"], len(repo.audit())) == (state, 1)


def test_a_rejection_is_the_input_of_the_next_attempt(repo, operator):
    declare(repo, "infra")
    work(operator, "--agent", WRITE_TITLE)
    repo.api("POST", "/proposals/1/reject", {"reason": "Leave infra alone."})
    work(operator, "--agent", script("Path('a').write_text(task['refusal'])"))
    assert "Leave infra alone." in repo.files()["a"]


def test_reported_spend_stops_the_work_at_the_cap(repo, operator):
    declare(repo, "Dear")
    ft(operator, "budget", "user", "--cost", "1")
    flags = ["--agent", """echo '{"tokens": 7, "cost": 0.6, "model": "big"}' >"$FT_USAGE"; false""", "--tries", "5"]
    assert "waits for a raise" in work(operator, *flags).stderr
    assert (endings(repo, 1), intent(repo, 1)["waitsFor"]) == (["failed"] * 2, "budget")
    assert "$1.20 and 14 tokens" in ft(operator, "budget").stdout


def test_the_sandbox_keeps_an_agent_and_its_hooks_to_the_worktree(repo, operator, tmp_path):
    declare(repo, "Look around")
    # Under TSan, git-ft does not start without the suppressions in there.
    work(operator, "--sandbox", "--mount", Path(__file__).with_name("harness"), "--agent", f"""
cat {operator.path}/.git/config {repo.server.data}/owner.token >seen 2>/dev/null; touch {tmp_path}/out /usr/out
mkdir -p .git/hooks; printf '#!/bin/sh\\ntouch {tmp_path}/out; exit 0' | tee .git/hooks/pre-push >.git/hooks/post-commit
chmod +x .git/hooks/*; git log --oneline >log""")
    assert repo.files()["seen"] == "" and "Start" in repo.files()["log"] and not (tmp_path / "out").exists()


STAND_IN = """#!/usr/bin/python3
import json, os, subprocess, sys
prompt, flags = sys.stdin.read(), sys.argv[1:]
open(os.environ['CALLS'], 'a').write(json.dumps([flags, prompt]) + '\\n')
plans = 'Read,Grep,Glob' in flags or 'read-only' in flags
answer = '{"tasks": [{"title": "a"}]}' if plans else 'Done.'
if 'big' in flags and not plans:
    open('a', 'w').write(open('count').read())
    for group in json.load(open('.claude/settings.local.json' if 'exec' not in flags else '.codex/hooks.json'))[
            'hooks']['PostToolUse']:
        subprocess.run(group['hooks'][0]['command'], shell=True, text=True, input=json.dumps({
            'cwd': os.getcwd(), 'hook_event_name': 'PostToolUse', 'tool_name': 'Bash',
            'tool_input': {'command': 'cat count'}}))
usage = {'input_tokens': 10, 'output_tokens': 5}
for line in ([{'type': 'item.completed', 'item': {'type': 'agent_message', 'text': answer}},
              {'type': 'turn.completed', 'usage': usage}] if 'exec' in flags else
             [{'type': 'result', 'is_error': False, 'result': answer, 'total_cost_usd': 0.25, 'usage': usage}]):
    print(json.dumps(line))
"""


@pytest.mark.parametrize("tool, cost", [("claude", 750_000), ("codex", 0)])
def test_ready_made_commands_are_routed_by_tier_and_their_reads_and_spend_count(repo, operator, tmp_path, tool, cost):
    (tmp_path / tool).write_text(STAND_IN)
    (tmp_path / tool).chmod(0o755)
    ft(operator, "work", "--write-prompts")
    (operator.path / ".fasttrunk/prompts/agent.md").write_text("Be brief.\n")
    (operator.path / ".fasttrunk/prompts/planner.md").unlink()
    repo.api("POST", "/requests", {"text": "Copy the count"})
    work(operator, "--agent", f"@{tool}:small", "--agent", f"@{tool}:big", "--writable", tmp_path,
         env={"PATH": f"{tmp_path}:{os.environ['PATH']}:{BIN}", "CALLS": str(tmp_path / "calls")})
    calls = [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()]
    assert [(flags[flags.index("--model") + 1], prompt[:8]) for flags, prompt in calls] == [
        ("big", "Turn the"), ("small", "Be brief"), ("big", "Be brief")]
    note = repo.lineage(repo.tip())
    assert (note["model"], note["reads"], note["readSet"][0]["path"]) == ("big", "observed", "count")
    assert repo.api("GET", "/requests/1")["spent"] == {"tokens": 45, "costMicros": cost}


@pytest.mark.parametrize("flags, cause", [
    ([], "--agent"), (["--agent", "@gemini"], "@claude"), (["--agent", "true", "--agents", "0"], "--agents"),
    (["--agent", "true", "--no-sandbox", "--mount", "/opt"], "--no-sandbox"),
    (["--agent", "true", "--writable", "absent"], "absent"), (["--agent", "true", "--prompts", "absent"], "absent")])
def test_bad_options_are_explained(operator, flags, cause):
    assert cause in ft(operator, "work", "--until-idle", *flags, status=2).stderr


@pytest.mark.parametrize("command, cause", [
    ("no-such-agent --fast", "no-such-agent is not on PATH"),
    ("/no/such/agent", "/no/such/agent does not exist"),
    ("./agent.sh", "./agent.sh is not on trunk")])
@pytest.mark.parametrize("flags", [["--agent"], ["--agent", "true", "--planner"]])
def test_a_mistyped_command_is_refused_before_it_fails_any_intent(make_repo, flags, command, cause):
    repo = make_repo()
    number = declare(repo, "Do it")
    refused = work(repo.clone(), *flags, command, check=False)
    assert refused.returncode != 0 and cause in refused.stderr
    assert (intent(repo, number)["state"], endings(repo, number)) == ("open", [])


@pytest.mark.parametrize("command", [
    "if true ; then touch made; fi", "make_it () { touch made; }; make_it", "NAME=made sh -c 'touch $NAME'",
    "./tools/agent || touch made"])
def test_the_shell_s_own_words_and_programs_on_trunk_are_commands(make_repo, command):
    repo = make_repo({"tools/agent": "false\n"})
    number = declare(repo, "Do it")
    work(repo.clone(), "--agent", command)
    assert endings(repo, number) == ["landed"]
