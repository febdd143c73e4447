"""The worktrees of `git ft work`: their set-up, what may land from them, and what is kept of them."""
import json
import re
from pathlib import Path

import pytest
from harness import ENVIRONMENT, POLICY, symlink, wait_for
from harness.crew import declare, endings, intent, script, work, working
from test_client import ft


def policy(**keys):
    return "[work]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


def attempts(repo, number):
    return repo.api("GET", f"/intents/{number}/attempts")["items"]


def kept(clone):
    return clone.git("for-each-ref", "--format=%(refname)", "refs/kept").split()


@pytest.mark.parametrize("sandbox", ["--writable", "--no-sandbox"])
def test_a_set_up_runs_once_for_its_files_and_each_worktree_gets_its_own_copy(make_repo, tmp_path, sandbox):
    setup = (f"echo run >>{tmp_path}/runs && mkdir deps && cp lock deps/lib && ln -s $PWD/lock deps/link && "
             "mkdir $FT_TOOLS/bin && printf '#!/bin/sh\\ncat %s/deps/lib' $PWD >$FT_TOOLS/bin/tool && "
             "chmod +x $FT_TOOLS/bin/tool && echo changed >README")
    repo = make_repo({POLICY: policy(setup=setup, setup_files=["/lock"]) + 'env = { PLACE = "$FT_TOOLS/bin" }\n',
                      "lock": "1\n", "README": "Read me\n"})
    operator, flags = repo.clone(), [sandbox, tmp_path] if sandbox == "--writable" else [sandbox]
    agent = script("subprocess.run(f'{{ tool; cat deps/link; ls $PLACE; }} >{task[\"title\"]}; echo mine >deps/lib', "
                   "shell=True)")
    for title in "abc":
        declare(repo, title)
    work(operator, "--agents", "3", "--agent", agent, *flags)
    declare(repo, "d")
    work(operator, "--agent", agent, *flags)
    assert (tmp_path / "runs").read_text() == "run\n"
    repo.clone().land({"lock": "2\n"})
    declare(repo, "e")
    work(operator, "--agent", agent, *flags)
    assert {path: text for path, text in repo.files().items() if path != POLICY} == {
        "README": "Read me\n", "lock": "2\n", "e": "2\n2\ntool\n"} | dict.fromkeys("abcd", "1\n1\ntool\n")


@pytest.mark.parametrize("agent", ["touch used", "touch used; git add -f .; git commit -qm All",
                                   "git add -f .; git commit -qm All; git rm -rq deps; touch used"])
def test_what_a_set_up_leaves_never_lands(make_repo, agent):
    setup = "mkdir deps && echo lib >deps/lib && touch 'odd [*] name ' src/made.js"
    repo = make_repo({POLICY: policy(setup=setup), ".gitignore": "!*.js\n", "src/a": ""})
    number = declare(repo, "Use it")
    work(repo.clone(), "--agent", agent)
    assert attempts(repo, number)[0]["newFiles"] == ["used"]
    assert set(repo.clone().git("log", "--format=", "--name-only", f"{repo.root}..").split()) == {"used"}


def test_a_set_up_that_fails_stops_the_work_and_uses_up_no_try(make_repo):
    repo = make_repo({POLICY: policy(setup="echo no registry; exit 3")})
    number = declare(repo, "Use it")
    done = work(repo.clone(), "--agent", "touch a", check=False)
    assert done.returncode == 2 and "no registry" in done.stderr and "[work] setup exited with code 3" in done.stderr
    assert intent(repo, number)["state"] == "open" and endings(repo, number) == []


@pytest.mark.parametrize("commit", ["true", "git add .; git commit -qm Links"])
def test_links_that_lead_out_of_the_tree_are_left_out(make_repo, commit):
    repo = make_repo({"a": "a\n", "b": "b\n", "src/top": symlink("..")})
    number = declare(repo, "Link")
    done = work(repo.clone(), "--agent", f"""ln -s /etc/passwd absolute; ln -s ../work/a back; ln -s src/top/.. through
        ln -s .git/config settings; ln -s loop loop; ln -sf ../x b; ln -s ../a src/inside; {commit}""")
    assert repo.files() == {"a": "a\n", "b": "b\n", "src/top": symlink(".."), "src/inside": symlink("../a")}
    assert len(repo.audit()) == 1 and "Left out absolute and 5 more" in done.stderr
    assert "Left out" in attempts(repo, number)[0]["text"]
    assert "src/inside" in ft(repo.clone(), "intent", "show", number).stdout


def test_each_agent_has_a_port_of_its_own(repo, tmp_path):
    met = tmp_path / "met"
    met.mkdir()
    for title in "abc":
        declare(repo, title)
    work(repo.clone(), "--agents", "3", "--writable", met, "--agent", script(f"""
import socket
listener = socket.create_server(('127.0.0.1', int(os.environ['PORT'])))
Path('{met}', task['title']).touch()
while len(os.listdir('{met}')) < 3: time.sleep(0.02)
Path(task['title']).write_text(os.environ['PORT'])"""))
    assert len({repo.files()[title] for title in "abc"}) == 3


@pytest.mark.parametrize("end, ending", [
    ("exit 1", "failed"), ("touch .git/index.lock; sleep 60", "timed-out"),
    ("echo '[x' >.fasttrunk/policy.toml", "returned")])
def test_the_edits_of_an_attempt_that_fails_are_kept_under_a_ref(make_repo, end, ending):
    repo = make_repo({POLICY: "", "README": "Read me\n"})
    operator, number = repo.clone(), declare(repo, "Try")
    done = work(operator, "--tries", "1", "--timeout", "2", "--agent",
                f"echo one >first; git add .; git commit -qm First; echo two >README; {end}")
    [ref], [attempt] = kept(operator), attempts(repo, number)
    assert attempt["ending"] == ending and ref in attempt["text"] and ref in done.stderr
    assert [operator.git("show", f"{ref}:{path}") for path in ("first", "README")] == ["one", "two"]
    operator.run("fsck", "--strict")


def test_ctrl_c_keeps_the_edits(repo, tmp_path):
    operator, number = repo.clone(), declare(repo, "Try")
    with working(operator, "--writable", tmp_path, "--agent", f"echo half >done; touch {tmp_path}/begun; sleep 60"):
        wait_for((tmp_path / "begun").exists, "the agent")
    [ref] = kept(operator)
    assert operator.git("show", f"{ref}:done") == "half" and ref in attempts(repo, number)[0]["text"]


def test_a_worktree_whose_repository_is_wrecked_is_kept_as_it_is(repo, tmp_path):
    declare(repo, "Try")
    (tmp_path / "temporary").mkdir()
    done = work(repo.clone(), "--tries", "1", "--agent", "echo half >done; rm -rf .git",
                env={"TMPDIR": str(tmp_path / "temporary")})
    assert Path(re.search(r"kept in (\S+)", done.stderr)[1], "done").read_text() == "half\n"


def test_nothing_is_kept_of_a_landing_or_of_no_change(repo):
    operator = repo.clone()
    declare(repo, "Try")
    work(operator, "--agent", "exit 1", "--agent", "true", "--agent", "touch a")
    assert kept(operator) == [] and "a" in repo.files()


def test_an_agent_whose_hook_never_ran_is_reported_and_relies_on_everything(repo, tmp_path):
    (tmp_path / "claude").write_text("""#!/bin/sh\ntouch a; echo '{"result": "Done", "num_turns": 3}'\n""")
    (tmp_path / "claude").chmod(0o755)
    declare(repo, "Try")
    done = work(repo.clone(), "--agent", "@claude", env={"PATH": f"{tmp_path}:{ENVIRONMENT['PATH']}"})
    assert "hook never ran" in done.stderr
    assert [read["path"] for read in repo.lineage(repo.tip())["readSet"]] == ["."]


@pytest.mark.parametrize("text, cause", [("setup_files = ['a']", "needs"), ("env = { 'A B' = 'c' }", "work.env"),
                                         ("env = { A = 1 }", "work.env"), ("set-up = 'make'", "did you mean setup")])
def test_a_mistake_in_the_work_table_is_named(repo, text, cause):
    assert cause in repo.propose({POLICY: f"[work]\n{text}\n"}, user=repo.server.owner).outcome["message"]


def test_a_stash_and_another_branch_are_kept_too(repo):
    operator = repo.clone(role="member")
    declare(repo, "Try")
    work(operator, "--tries", "1", "--agent", "git switch -qc side && echo 1 >one && git add . && git commit -qm One "
         "&& git switch -q - && echo half >>README && git stash -q; false")
    kept = operator.git("for-each-ref", "--format=%(refname)", "refs/kept").split()
    assert sorted(operator.git("diff", "--name-only", "HEAD", ref) for ref in kept) == ["README", "one"]
