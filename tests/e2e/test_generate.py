"""Files that a [[generate]] of the policy makes again on the merged tree, in the real sandbox."""
import json
import shutil

import pytest
from harness import POLICY, executable, run, symlink
from harness.checks import check, log_of, runs, wait_for_run
from harness.hosts import caught_up
from test_runners import Runner

LIST = "ls deps > deps.lock"
START = {"deps/a": "", "deps.lock": "a\n", "README": "Read me\n"}
FIRST = {"deps/c": "", "deps.lock": "a\nc\n"}
SECOND = {"deps/b": "", "deps.lock": "a\nb\n"}


def generator(command=LIST, paths=("deps.lock",), sources=("deps/",), **keys):
    keys = {"paths": paths, "from": sources, "run": command} | keys
    return "[[generate]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


@pytest.fixture
def overtaken(make_repo):
    """`overtaken(policy, files)` gives a repository on which FIRST has landed, so that SECOND needs the generator."""
    def make(policy, files=None, **options):
        repo = make_repo(START | {POLICY: policy} | (files or {}), **options)
        repo.propose(FIRST).landed()
        return repo
    return make


def test_the_file_is_made_again_and_the_note_says_so(overtaken):
    repo = overtaken(generator())
    assert runs(repo) == []
    pushed = repo.propose(SECOND)
    noted = repo.lineage(pushed.landed())
    assert repo.files()["deps.lock"] == "a\nb\nc\n"
    assert "deps.lock was made again on the merged tree" in pushed.text
    assert [(merge["path"], merge["how"]) for merge in noted["merged"]] == [("deps.lock", "generated")]
    [made] = runs(repo, purpose="generate", status="passed")
    assert noted["evidence"]["checks"][-1]["run"] == made["id"]
    repo.clone().fetch().run("ft", "verify")


def test_it_is_made_again_though_neither_side_changed_it(make_repo):
    repo = make_repo(START | {POLICY: generator()})
    repo.propose({"deps/c": ""}).landed()
    repo.propose({"deps/b": ""}).landed()
    assert repo.files()["deps.lock"] == "a\nb\nc\n"


def test_new_deleted_executable_and_linked_files_land_and_scratch_does_not(overtaken):
    command = (f"{LIST}; rm out/old; echo run > out/tool; chmod +x out/tool; ln -s /etc/passwd out/link; "
               "echo 1 > 'out/caf\u00e9 1'; ln 'out/caf\u00e9 1' out/twin; echo junk > scratch; echo junk > out/x.tmp; "
               "echo kept > out/keep.tmp; mkdir -p node_modules/x; seq 500000 > node_modules/x/deps.lock")
    ignores = {".gitignore": "node_modules/\r\n*.tmp\n", "out/.gitignore": "!keep.tmp\n"}
    repo = overtaken(generator(command, ["deps.lock", "out/"]), {"out/old": "", "out/stays": "1"} | ignores)
    before = repo.files()
    repo.propose(SECOND).landed()
    del before["out/old"]
    assert repo.files() == before | {"deps/b": "", "deps.lock": "a\nb\nc\n", "out/tool": executable("run\n"),
                                     "out/link": symlink("/etc/passwd"), "out/caf\u00e9 1": "1\n", "out/twin": "1\n",
                                     "out/keep.tmp": "kept\n"}


@pytest.mark.parametrize("command, complaint", [
    ("echo more >> README", "changed README, and may change only its paths"),
    ("rm README", "changed README, and"),
    ("chmod +x README", "changed README, and"),
    ("rm README; ln -s deps.lock README", "changed README, and"),
    (f"echo '#' >> {POLICY}", f"changed {POLICY}, and"),
    ("mkdir -p out/.git; echo > out/.git/config", "not safe to check out"),
    ("mkdir out; echo '* -text' > out/.gitattributes", "only a push may change"),
    ("seq 100; echo no such package >&2; exit 3", "failed with exit code 3"),
])
def test_a_command_that_fails_or_oversteps_returns_the_change(overtaken, command, complaint):
    repo = overtaken(generator(f"{LIST}; {command}", ["deps.lock", "out/", ".fasttrunk/"]))
    tip = repo.tip()
    pushed = repo.propose(SECOND).refused("check-failed")
    assert complaint in pushed.outcome["message"] and repo.tip() == tip
    assert ("no such package" in pushed.text) == ("exit 3" in command)


def test_time_and_size_are_bounded(start_server, overtaken):
    server = start_server(limits={"check_files_bytes_max": 100_000})
    slow = overtaken(generator("echo resolving; sleep 600", timeout=1), server=server).propose(SECOND)
    assert "timed out after 1 s" in slow.refused("check-failed").outcome["message"] and "resolving" in slow.text
    large = overtaken(generator("head -c 200000 /dev/zero > deps.lock"), server=server).propose(SECOND)
    assert "check_files_bytes_max" in large.refused("check-failed").outcome["message"]


def test_a_file_that_the_command_leaves_alone_is_a_conflict(overtaken):
    assert list(overtaken(generator("true")).propose(SECOND).refused("conflict").paths) == ["deps.lock"]


def test_a_change_to_the_file_alone_is_not_dropped_unseen(overtaken):
    refused = overtaken(generator()).propose({"deps.lock": "a 2.0\n", "uses-a-2": ""}).refused("conflict")
    assert "drops your change" in refused.outcome["message"]


def test_make_finds_the_file_out_of_date(overtaken):
    repo = overtaken(generator("make"), {"Makefile": f"deps.lock: $(wildcard deps/*)\n\t{LIST}\n"})
    repo.propose(SECOND).landed()
    assert repo.files()["deps.lock"] == "a\nb\nc\n"


@pytest.mark.parametrize("attributes, stored", [("text eol=crlf", "\n"), ("text=auto", "\n"), ("-text", "\r\n")])
def test_line_ends_are_stored_as_git_add_would(overtaken, attributes, stored):
    repo = overtaken(generator(r"ls deps | sed 's/$/\r/' > deps.lock"),
                     {".gitattributes": f"*.lock {attributes}\nREADME {attributes}\n"})
    repo.propose(SECOND).landed()
    assert repo.files()["deps.lock"] == stored.join("abc") + stored


def test_generators_run_in_the_order_of_the_policy(overtaken):
    count = generator("wc -l < deps.lock > count", ["count"], ["deps.lock"])
    repo = overtaken(generator() + count, {"count": "1\n"})
    repo.propose(SECOND).landed()
    assert repo.files()["count"] == "3\n"
    refused = overtaken(count + generator(), {"count": "1\n"}).propose(SECOND).refused("conflict")
    assert "swap the two" in refused.outcome["message"]


def test_the_result_is_screened(overtaken):
    rule = "[[rule]]\nid = 'no-git-deps'\npaths = ['deps.lock']\nforbid = 'git:'\n"
    overtaken(generator(f"{LIST}; echo git:x >> deps.lock") + rule).propose(SECOND).refused("rule")


def test_a_person_approves_the_very_result_in_a_protected_file(overtaken):
    policy = generator(f"{LIST}; date +%N > stamp", ["deps.lock", "stamp"]) + "[review]\nprotect = ['stamp']\n"
    repo = overtaken(policy)
    pushed = repo.propose(SECOND).refused("held")
    assert "stamp is protected, and was made again" in pushed.outcome["message"]
    repo.api("POST", f"/proposals/{pushed.proposal}/approve", {"head": pushed.outcome["head"]})
    assert repo.verdict(pushed.proposal)["status"] == "landed"
    assert "+" + repo.files()["stamp"].strip() in pushed.text and len(runs(repo)) == 1


def test_the_gate_tests_the_tree_that_lands(make_repo):
    repo = make_repo(START | {POLICY: generator() + check("ls deps | cmp - deps.lock", when="before")})
    proposals = [repo.propose({f"deps/{name}": "", "deps.lock": f"a\n{name}\n"}, "wait=no").proposal for name in "bcde"]
    assert [repo.verdict(proposal)["status"] for proposal in proposals] == ["landed"] * 4
    assert repo.files()["deps.lock"] == "a\nb\nc\nd\ne\n" and runs(repo, status="failed") == []


def test_a_stack_and_a_revert(make_repo):
    repo = make_repo(START | {POLICY: generator()})
    agent = repo.clone()
    first = repo.propose(FIRST).landed()
    agent.land(SECOND)
    agent.land({"deps/d": "", "deps.lock": "a\nb\nd\n"})
    assert repo.files()["deps.lock"] == "a\nb\nc\nd\n"
    revert = repo.api("POST", f"/landings/{first}/revert", {"reason": "It is not needed"})
    assert repo.verdict(revert["proposal"])["status"] == "landed"
    assert repo.files()["deps.lock"] == "a\nb\nd\n"
    agent.run("ft", "sync")
    assert agent.id() == repo.tip()


def test_other_changes_land_meanwhile_and_a_restart_loses_nothing(signals, configured, overtaken):
    signals.set("wait")
    repo = overtaken(generator(f"{signals.wait_while('wait')}; {LIST}"), server=configured(signals.config))
    proposal = repo.propose(SECOND, "wait=no").proposal
    wait_for_run(repo, purpose="generate")
    repo.propose().landed()
    repo.server.kill()
    signals.clear("wait")
    repo.server.start()
    assert repo.verdict(proposal)["status"] == "landed" and repo.files()["deps.lock"] == "a\nb\nc\n"


def test_a_runner_makes_it_with_a_set_up(signals, configured, overtaken, tmp_path):
    policy = generator("./tool > deps.lock", setup="cp tool.in tool; chmod +x tool", setup_files=["tool.in"])
    repo = overtaken(policy, {"tool.in": "ls deps\n"}, server=configured("[checks]\nlocal = false\n"))
    runner = Runner(repo.server, tmp_path, signals.path)
    try:
        repo.propose(SECOND).landed()
    finally:
        runner.stop()
    assert repo.files()["deps.lock"] == "a\nb\nc\n" and "tool" not in repo.files()
    assert runs(repo)[0]["runner"] == runner.name


def test_with_no_sandbox_the_pusher_generates_it(signals, start_server, overtaken):
    for program in ("git", "env", "setpriv"):
        (signals.path / program).symlink_to(shutil.which(program))
    repo = overtaken(generator(), server=start_server(env={"PATH": str(signals.path)}))
    refused = repo.propose(SECOND).refused("check-failed")
    assert "no sandbox works here" in refused.text and "generate the files yourself" in refused.text
    repo.clone().land({"deps/b": "", "deps.lock": "a\nb\nc\n"})


def test_a_commit_of_the_upstream_is_a_rival_like_any_other(server, host, fronted):
    host.commit(START | {POLICY: generator()})
    repo = fronted(server)
    agent = repo.clone()
    host.commit(FIRST)
    agent.land(SECOND)
    caught_up(repo, host)
    assert repo.files()["deps.lock"] == "a\nb\nc\n"


@pytest.mark.skipif(not (shutil.which("npm") or "").startswith("/usr/"), reason="the sandbox would not see npm")
def test_npm_makes_its_lockfile_again(make_repo, tmp_path):
    command = "npm install --package-lock-only --offline --no-audit --no-update-notifier"
    libraries = {f"libs/{name}/package.json": json.dumps({"name": name, "version": "1.0.0"}) for name in "amnyz"}

    def project(names):
        """The manifest for those libraries, and the lockfile that npm makes for it here."""
        manifest = {"name": "shop", "dependencies": {name: f"file:libs/{name}" for name in names}}
        files = {"package.json": json.dumps(manifest, indent=2) + "\n"}
        for path, text in (files | libraries).items():
            (tmp_path / names / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / names / path).write_text(text)
        run(*command.split(), "--cache", tmp_path / "npm", cwd=tmp_path / names)
        return files | {"package-lock.json": (tmp_path / names / "package-lock.json").read_text()}

    repo = make_repo(libraries | project("my") | {POLICY: generator(command, ["package-lock.json"], ["package.json"])})
    repo.propose(project("amy")).landed()
    repo.propose(project("mny")).landed()
    assert repo.files()["package-lock.json"] == project("amny")["package-lock.json"], log_of(repo, runs(repo)[0])
    # This change leaves the lockfile to the server.
    repo.propose({"package.json": project("myz")["package.json"]}).landed()
    assert repo.files()["package-lock.json"] == project("amnyz")["package-lock.json"]


@pytest.mark.parametrize("policy, complaint", [
    ("[[generate]]\npaths = ['a']\nrun = 'x'\n", '"generate.from" is missing'),
    (generator(paths=[]), '"generate.paths" must name at least one file'),
    (generator(path=["a"]), 'unknown key "generate.path" (did you mean paths?)'),
    (generator(setup_files=["a"]), '"generate.setup_files" needs "generate.setup"'),
    ("[generate]\n", "each written [[name]]"),
    ("[reads]\nby = 'symbols'\n", '"reads.by" must be "file" or "symbol"'),
])
def test_a_mistake_in_the_policy_is_named(repo, policy, complaint):
    assert complaint in repo.propose({POLICY: policy}, user=repo.server.owner).refused("rule").outcome["message"]
