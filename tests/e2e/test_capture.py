"""Read capture: from an agent's tool calls to the verdict on its proposal."""
import hashlib
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BIN, numbered, run, symlink, unique, wait_for
from test_client import ft, ft_json

FILES = {"README": "Read me\n", ".gitignore": "build/\n", "src/rate.ts": "export const burst = 10\n",
         "src/retry.ts": "export const tries = 3\n", "src/long.ts": numbered(60), "docs/guide.md": "A guide\n"}


class Agent:
    """Runs tool calls in a worktree, and after each the hook that setup installed, as Claude Code does."""

    def __init__(self, clone, path=None):
        self.clone, self.path = clone, path or clone.path
        self.directory = self.path
        ft(clone, "setup", "--agent", "claude", within=self.path)
        settings = json.loads((self.path / ".claude/settings.local.json").read_text())
        self.command = settings["hooks"]["PostToolUse"][0]["hooks"][0]["command"]

    def hook(self, payload):
        done = run("sh", "-c", self.command.replace("2>/dev/null || true", ""), stdin=json.dumps(payload), cwd="/")
        assert (done.stdout, done.stderr) == ("", "")

    def tool(self, name, response=None, error=None, **arguments):
        result = {"error": error, "is_interrupt": False} if error else {"tool_response": response or {}}
        self.hook({"session_id": "0b1c", "transcript_path": "/tmp/0b1c.jsonl", "cwd": str(self.directory),
                   "permission_mode": "default", "hook_event_name": "PostToolUseFailure" if error else "PostToolUse",
                   "tool_name": name, "tool_input": arguments, "tool_use_id": unique("toolu"), **result})

    def bash(self, *scripts):
        for script in scripts:
            done = run("bash", "-c", script + "\nstatus=$?; echo; pwd; exit $status", cwd=self.directory, check=False)
            self.directory = done.stdout.splitlines()[-1]
            self.tool("Bash", {"stdout": done.stdout, "stderr": done.stderr, "interrupted": False},
                      done.returncode and f"Exit code {done.returncode}", command=script)
        return self

    def options(self):
        return set(ft_json(self.clone, "reads", within=self.path)["options"])

    def work(self):
        self.clone.commit({unique("work/file"): "Work\n"})
        return self

    def lands(self, *flags):
        return ft_json(self.clone, "propose", *flags)["commits"][-1]["to"]

    def is_stale(self):
        """Asserts that a proposal comes back as stale, and returns the paths that it names."""
        outcome = ft_json(self.clone, "propose", status=1)
        assert outcome["code"] == "stale-read", outcome
        return {item["path"] for item in outcome["paths"]}


@pytest.fixture
def project(make_repo):
    return make_repo(FILES | {"work/start": "Start\n"})


@pytest.fixture
def agent(project):
    return Agent(project.clone())


def move(project, files):
    return project.clone().land(files)


def test_a_file_that_was_only_catted_makes_the_change_stale(project, agent):
    retry = str(agent.path / "src/retry.ts")
    agent.tool("Glob", {"filenames": [retry], "numFiles": 1}, pattern="src/**/*.ts")
    agent.tool("Grep", {"mode": "files_with_matches", "filenames": [retry]}, pattern=r"const tries\b", path="src")
    agent.tool("Read", {"type": "text", "file": {"filePath": retry, "content": FILES["src/retry.ts"], "numLines": 2,
                                                 "startLine": 1, "totalLines": 2}}, file_path=retry)
    agent.bash("cd src && cat rate.ts", "nl -ba long.ts | sed -n '10,20p'", "cat limits.ts", "ls ../docs")
    agent.tool("Edit", file_path=retry, old_string="3", new_string="10")
    agent.bash("sed -i s/3/10/ retry.ts && git commit -qam 'Try once for each request in a burst'")
    mover = move(project, {"src/rate.ts": "export const burst = 20\n"})

    said = ft(agent.clone, "propose", status=1).stderr
    assert "stale-read: src/rate.ts changed after you read it" in said and mover[:7] in said

    agent.bash("git ft sync && cat rate.ts")
    noted = project.lineage(agent.lands())
    assert noted["reads"] == "observed"
    assert {"src/rate.ts", "src/retry.ts", "src/long.ts", "src/limits.ts"} <= {r.get("path") for r in noted["readSet"]}
    assert agent.options() == set()


@pytest.mark.parametrize("update", [None, "git ft sync", "git pull -q --rebase", "git pull -q --no-rebase --no-edit"])
@pytest.mark.parametrize("script, harmless, harmful", [
    ("cat src/rate.ts", {"src/retry.ts": "\n"}, {"src/rate.ts": "\n"}),
    ("sed -n 10,20p src/long.ts", {"src/long.ts": numbered(60, {2: "one\ntwo\n", 21: ""})},
     {"src/long.ts": numbered(60, {2: "one\ntwo\n", 20: "other\n"})}),
    ("cat src/absent.ts", {"src/other.ts": "\n"}, {"src/absent.ts": "\n"}),
    ("ls", {"src/new.ts": "\n"}, {"new": "\n"}),
    ("find . -name '*.md'", {"docs/guide.md": "\n", "new": "\n"}, {"src/deep/new.md": "\n"}),
    ("grep -rniE 'const\\s+\\w*BURST' src", {"docs/guide.md": "const burst\n", "src/new.ts": "let\n"},
     {"src/other.ts": "Const maxBurst\n"}),
    ("grep -r '[0-9]' docs", {"README": "1\n"}, {"docs/guide.md": "2\n"}),
])
def test_each_kind_of_read_holds_until_it_is_made_again(project, agent, script, harmless, harmful, update):
    def catch_up():
        if update:
            agent.bash(update)

    agent.bash(script).work()
    move(project, harmless)
    catch_up()
    agent.lands()

    agent.bash("git fetch -q && git reset -q --hard origin/main")
    script = script.replace("10,20p", "11,21p")
    agent.bash(script).work()
    move(project, harmful)
    catch_up()
    assert agent.is_stale()
    agent.bash("git pull -q --rebase")
    assert agent.is_stale()
    assert "outdated" in ft(agent.clone, "reads").stdout
    agent.bash(script).lands()


def test_a_read_before_a_sync_in_the_same_call_is_of_the_old_version(project, agent):
    move(project, {"src/rate.ts": "\n", "src/retry.ts": "\n"})
    agent.bash("cat src/rate.ts && git ft sync && cat src/retry.ts").work()
    assert agent.is_stale() == {"src/rate.ts"}


def test_reading_the_file_that_moved_settles_a_search_but_counting_it_does_not(project, agent):
    agent.bash("grep -r burst .", "cat src/rate.ts").work()
    move(project, {"src/rate.ts": "export const burst = 20\n"})
    agent.bash("git ft sync", "wc -l src/rate.ts")
    assert 'outdated: search "burst" in .' in ft(agent.clone, "propose", status=1).stderr
    agent.bash("cat src/rate.ts").lands()


def test_own_edits_never_make_a_read_stale(project, agent):
    agent.bash("cat src/rate.ts; grep -r burst .; ls src", "sed -i s/10/11/ src/rate.ts; echo burst > src/new.ts",
               "cat src/rate.ts; head -1 src/new.ts", "git add . && git commit -qm First", "cat src/rate.ts")
    move(project, {"README": "\n"})
    agent.bash("git ft sync").lands()
    agent.bash("cat src/rate.ts src/new.ts; grep -r burst .; ls src").work().lands()
    agent.bash("cat src/rate.ts src/new.ts; grep -r burst .; ls src", "git ft sync").work().lands()


def test_lines_are_counted_as_the_base_has_them(agent):
    agent.bash(r"sed -i -e '1i one\ntwo\nthree' -e 12d src/long.ts", "head -2 src/long.ts")
    assert agent.options() == set()
    agent.bash("sed -n 13,22p src/long.ts", "git commit -qam Edit", "git show HEAD:src/long.ts | tail -3")
    assert agent.options() == {"read-lines=10-20:src/long.ts", "read-lines=58-61:src/long.ts"}
    agent.bash("sed -n 1,200p src/long.ts")
    assert agent.options() == {"read=src/long.ts"}


def test_a_file_that_was_read_and_written_still_merges(project, agent):
    agent.bash("cat src/long.ts", "sed -i 5d src/long.ts && git commit -qam Shorten")
    move(project, {"src/long.ts": numbered(60, {50: ""})})
    assert project.files(agent.lands())["src/long.ts"] == numbered(60, {5: "", 50: ""})


@pytest.mark.parametrize("landing", ["git ft propose", "git push -q origin HEAD:refs/for/main",
                                     "git ft propose --no-wait; git push -q origin HEAD:refs/for/main",
                                     "cat README && git ft propose"])
@pytest.mark.parametrize("update", ["true", "git ft sync"])
def test_the_reads_of_landed_work_do_not_haunt_the_next_task(project, agent, landing, update):
    agent.bash("cat README src/rate.ts", "sed -i s/10/11/ src/rate.ts && git commit -qam Raise", landing)
    move(project, {"README": "\n"})
    agent.bash(update, "cat src/retry.ts").work()
    assert [read["path"] for read in project.lineage(agent.lands())["readSet"]] == ["src/retry.ts"]


def test_proposing_landed_work_again_keeps_the_next_tasks_reads(agent):
    agent.bash("cat README").work().lands()
    agent.bash("cat src/rate.ts").lands()
    assert agent.options() == {"read=src/rate.ts"}


def test_git_show_reads_trunk_but_not_history(project, agent):
    move(project, {"src/rate.ts": "newer\n", "README": "newer\n"})
    agent.bash("git ft sync", "git show HEAD~1:README", "cat src/rate.ts").work()
    move(project, {"src/rate.ts": "newest\n"})
    agent.bash("git fetch -q && git show origin/main:src/rate.ts")
    assert agent.options() == {f"read-at={agent.clone.id('origin/main:src/rate.ts')}:src/rate.ts"}
    agent.lands()


def test_only_what_trunk_could_hold_is_sent(project, agent, tmp_path):
    agent.clone.land({"link": symlink("src"), "line\nbreak/x": "\n"})
    (tmp_path / "outside").write_text("\n")
    agent.bash("mkdir build; echo x > build/out", "cat build/out build/none .git/HEAD ../outside; ls build",
               "cat link/rate.ts")
    assert agent.options() == {"read=link", "read=src/rate.ts"}
    agent.bash("cat line*/x").work().lands()


def test_each_worktree_has_its_own_reads(agent):
    agent.clone.run("worktree", "add", "--quiet", "--detach", agent.path / "build/other")
    other = Agent(agent.clone, agent.path / "build/other").bash("cat README")
    agent.bash("cat src/rate.ts build/other/src/retry.ts")
    assert (agent.options(), other.options()) == ({"read=src/rate.ts"}, {"read=README", "read=src/retry.ts"})


def test_more_searches_than_the_server_takes(project, agent):
    agent.bash("; ".join(f"grep -r term{number:03} ." for number in range(300))).work()
    move(project, {"new": "term299\n"})
    assert agent.is_stale() == {".", "new"}
    agent.bash("git ft sync", "cat new")
    assert "read=." in agent.options()
    assert "past the server's limits" in ft(agent.clone, "propose").stderr


def test_more_reads_than_the_server_takes_count_for_their_directory(project, agent):
    agent.bash("cat src/rate.ts docs/{0,1}", "cat " + " ".join(f"docs/deep/{number}" for number in range(5100))).work()
    assert agent.options() == {"read=src/rate.ts", "read=docs/0", "read=docs/1", "read=docs/deep"}
    move(project, {"docs/deep/999": "\n"})
    assert agent.is_stale() == {"docs/deep"}
    assert agent.bash("git ft sync").is_stale() == {"docs/deep/999"}


@pytest.mark.parametrize("script", [
    "true;" * 20_000 + "cat README", "#" * 2**20 + "\ncat README", "{ " * 17 + "cat README" + "; }" * 17,
    "echo " + "$(echo " * 9 + "$(cat README)" + ")" * 9, "cat {" + "x," * 300 + "README}", "cat */*/*/*/*",
    f"f='README{' ' * 70_000}'; g=$f; cat $g"], ids=range(7))
def test_a_script_past_a_bound_has_read_everything(project, agent, script):
    agent.tool("Bash", command=script)
    move(project, {"README": "\n"})
    assert agent.work().is_stale() == {".", "README"}
    agent.bash("git ft sync").tool("Bash", command=script)
    assert agent.is_stale() == {"README"}
    agent.bash("cat README").lands()


LONG = "x" * 33 * 2**20


@pytest.mark.parametrize("part, text, read", [("output", LONG, "README"), ("output", "\ud83d", "README"),
                                              ("script", LONG, ".")], ids=["long", "half an emoji", "script"])
def test_a_payload_that_cannot_be_read_to_its_end_still_counts(agent, part, text, read):
    agent.tool("Bash", {"stdout": text * (part == "output")}, command="cat README #" + text * (part == "script"))
    assert agent.options() == {f"read={read}"}


def test_a_call_that_runs_out_of_time_has_read_everything(agent):
    # The hook waits for ever for this file. Once it has opened it, the next look finds none.
    blocker = agent.path / ".git/MERGE_HEAD"
    os.mkfifo(blocker)
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(agent.tool, "Bash", command="cat README")
        with open(blocker, "wb"):
            blocker.unlink()
            call.result()
    assert agent.options() == {"read=."}


def test_the_oldest_reads_of_a_full_log_count_for_their_directory(project, agent):
    agent.bash("cat docs/guide.md")
    deep = "docs" + ("/" + "x" * 250) * 14
    for call in range(8):
        agent.tool("Bash", command="cat " + " ".join(f"{deep}/{call}-{number}" for number in range(250)))
    assert (agent.path / ".git/fasttrunk/reads").stat().st_size < 8 * 2**20
    move(project, {"docs/guide.md": "\n"})
    assert agent.work().is_stale() >= {"docs", "docs/guide.md"}


LEFT_BEHIND = {
    "an edit": ("echo 10 > docs/guide.md", "git commit -qam Second"),
    "a new file": ("echo 10 > draft", "mv draft final && git add final && git commit -qm Second"),
    "a stash": ("echo 10 > docs/guide.md && git stash -q", "git stash pop -q && git commit -qam Second"),
    "a branch": ("git switch -qc other HEAD~ && echo 10 > README && git commit -qam Second --date=@1700000000 && "
                 "git switch -q main", "git switch -q other"),
}


@pytest.mark.parametrize("landing", ["git ft propose", "git push -q origin HEAD:refs/for/main",
                                     "git ft propose --no-wait"])
@pytest.mark.parametrize("leave, resume", LEFT_BEHIND.values(), ids=LEFT_BEHIND)
def test_a_landing_keeps_the_reads_of_the_work_that_it_leaves_behind(project, agent, landing, leave, resume):
    agent.bash("cat src/rate.ts src/retry.ts", "sed -i s/3/4/ src/retry.ts && git commit -qam First", leave, landing)
    wait_for(lambda: project.tip() != project.root, "the landing")
    move(project, {"src/rate.ts": "export const burst = 20\n"})
    assert agent.bash(resume).is_stale() == {"src/rate.ts"}
    agent.bash("git ft sync && cat src/rate.ts").lands()
    assert agent.options() == set()


def test_a_file_that_is_never_committed_does_not_burden_other_work(project, agent):
    agent.bash("cat README", "echo x > notes; echo 1 >> work/start; git commit -qam First").lands()
    assert agent.options() == {"read=README"}
    move(project, {"README": "\n"})
    agent.bash("echo 2 >> work/start; git commit -qam Second").lands()
    assert agent.bash("git add notes && git commit -qm Notes").is_stale() == {"README"}
    ft(agent.clone, "reads", "--forget", "README")
    agent.lands()


def test_a_push_that_did_not_wait_ends_its_reads_once_it_has_landed(project, agent):
    agent.bash("cat README").work().bash("git ft propose --no-wait")
    wait_for(lambda: project.tip() != project.root, "the landing")
    assert agent.bash("git ft sync").options() == set()


@pytest.mark.parametrize("script", ["sed -n 1,5p rate.ts", "grep burst rate.ts"])
def test_what_codex_reads_from_another_directory_still_counts(project, agent, script):
    agent.hook({"turn_id": "t", "cwd": str(agent.path), "hook_event_name": "PostToolUse", "tool_name": "Bash",
                "tool_input": {"command": script}, "tool_response": FILES["src/rate.ts"]})
    move(project, {"src/rate.ts": "export const burst = 20\n", "src/retry.ts": "\n"})
    assert agent.work().is_stale() == {"src/rate.ts"}
    agent.bash("git ft sync && cat src/rate.ts").lands()


def test_reads_can_be_shown_and_forgotten(project, agent):
    agent.bash("cat README gone; head -3 src/long.ts; grep -ri burst src; ls docs")
    reads = {read["kind"]: read for read in ft_json(agent.clone, "reads")["reads"]}
    assert reads["file"]["blob"] == agent.clone.id("HEAD:README") and reads["miss"]["blob"] is None
    assert reads["lines"]["lines"] == [[1, 3]] and reads["search"]["ignoreCase"] and reads["listing"]["path"] == "docs"
    assert "src/long.ts:1-3" in ft(agent.clone, "reads").stdout
    forgotten = ft_json(agent.clone, "reads", "--forget", "long.ts", "--forget-search", "burst", within="src")
    assert forgotten == {"forgotten": 2} and agent.options() == {"read=README", "read=gone", "read=docs/"}
    ft(agent.clone, "reads", "--forget", "never-read", status=1)
    ft(agent.clone, "reads", "--clear")
    assert agent.options() == set()
    agent.bash("cat README").work()
    move(project, {"README": "\n"})
    assert project.lineage(agent.lands("--no-captured"))["reads"] == "none"


def test_the_payloads_of_codex_and_cursor(agent):
    root = str(agent.path)
    agent.hook({"session_id": "s", "turn_id": "t", "transcript_path": None, "cwd": root, "model": "m",
                "hook_event_name": "PostToolUse", "permission_mode": "default", "tool_name": "Bash", "tool_use_id": "c",
                "tool_input": {"command": "cd src && sed -n '1,5p' long.ts"}, "tool_response": "row 1\n"})
    cursor = {"conversation_id": "c", "generation_id": "g", "hook_event_name": "postToolUse", "cwd": "",
              "workspace_roots": [root], "tool_output": "{}"}
    agent.hook(cursor | {"tool_name": "Shell", "tool_input": {"command": "cat README", "cwd": ""}})
    agent.hook(cursor | {"tool_name": "Shell", "tool_input": {"command": "ls", "working_directory": root + "/docs"}})
    agent.hook(cursor | {"tool_name": "Read", "tool_input": {"file_path": root + "/src/rate.ts"}})
    agent.hook(cursor | {"tool_name": "Grep", "tool_input": {"pattern": "tries"}})
    agent.hook(cursor | {"tool_name": "Shell", "tool_input": {"command": "cat denied"},
                         "hook_event_name": "postToolUseFailure", "failure_type": "permission_denied"})
    assert agent.options() == {"read-lines=1-5:src/long.ts", "read=README", "read=docs/", "read=src/rate.ts",
                               "search=tries"}


def test_a_script_is_followed_from_where_it_started(agent):
    agent.bash("cd src", "cat rate.ts; cd ../docs; cat guide.md", "cd .. && cat README")
    assert agent.options() == {"read=src/rate.ts", "read=docs/guide.md", "read=README"}


def test_parallel_hooks_lose_nothing_while_the_log_is_rewritten(agent):
    def step(number):
        agent.tool("Read", file_path=str(agent.path / f"file-{number}"))
        if number % 8 == 0:
            ft(agent.clone, "reads", "--forget", "other", status=1)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(step, range(64)))
    assert agent.options() == {f"read=file-{number}" for number in range(64)}


def test_the_log_stays_bounded_and_survives_damage(agent):
    log = agent.path / ".git/fasttrunk/reads"
    agent.bash("cat README")
    log.write_bytes(log.read_bytes() * 80_000 + b"\n\xff\x00 not a record" + log.read_bytes()[:40])
    agent.bash("cat src/rate.ts")
    assert log.stat().st_size < 1000 and agent.options() == {"read=.", "read=README", "read=src/rate.ts"}


def test_the_hook_succeeds_whatever_it_is_given(project, agent):
    call = {"cwd": str(agent.path), "tool_name": "Read"}
    for payload in ["", "{", "[" * 100_000, "null", b"\xff\x00", '{"tool_name": "Bash", "tool_input": 7, "cwd": []}',
                    json.dumps(call | {"tool_input": {"file_path": "/dev/zero", "offset": 2**70, "limit": -1}}),
                    json.dumps(call | {"tool_input": {"file_path": "x" * 5000}}), " " * 40_000_000]:
        assert run(BIN / "git-ft", "hook", stdin=payload).stdout == ""
    assert agent.options() == set()

    (agent.path / ".git/fasttrunk/reads").mkdir()
    read = {"tool_input": {"file_path": "README"}}
    assert "not captured" in run(BIN / "git-ft", "hook", stdin=json.dumps(call | read)).stderr

    plain = project.clone()
    agent.hook(call | read | {"cwd": str(plain.path)})
    assert not (plain.path / ".git/fasttrunk").exists()


@pytest.mark.parametrize("script", ['cd docs && cd "$(git rev-parse --show-toplevel)" && cat src/rate.ts',
                                    "git grep -n burst origin/main", "git grep burst HEAD -- src",
                                    "git grep burst -- docs '*.ts'"])
def test_common_ways_to_name_a_place_are_followed(project, agent, script):
    agent.bash(script).work()
    move(project, {"src/rate.ts": "export const burst = 20\n"})
    assert agent.is_stale() == {"src/rate.ts"}


def test_other_lines_of_a_file_do_not_refresh_a_search(project, agent):
    agent.bash("grep -rn needle src")
    move(project, {"src/long.ts": numbered(60) + "needle\n"})
    assert agent.bash("git ft sync", "head -3 src/long.ts").work().is_stale() == {"src/long.ts"}
    agent.bash("cat src/long.ts").lands()


def test_naming_a_branch_does_not_outdate_what_was_just_read(project, agent):
    move(project, {"src/rate.ts": "export const burst = 20\n"})
    agent.bash("git ft sync && cat src/rate.ts && git checkout -q -b task").work().lands()


def test_a_captured_search_is_not_published(project, agent):
    noted = project.lineage(agent.bash("grep -r sk_live_51 .").work().lands())
    assert noted["searches"] == ["sha256:" + hashlib.sha256(b"sk_live_51").hexdigest()]


@pytest.mark.parametrize("command, options", [
    ("rtk read src/rate.ts missing.ts docs", {"read=src/rate.ts"}),
    ("npx tool --config=src/retry.ts | head", {"read=src/retry.ts"}),
    ("python3 -c 'print(open(\"README\").read())'", {"read=README"}),
    ("git -C src blame rate.ts", {"read=src/rate.ts"}),
    ("rtk grep -r burst src", {"search=burst"}),
    ("git add README; rm -i src/rate.ts; git ft reads --forget README", set()),
])
def test_a_file_among_any_programs_arguments_counts_as_read(agent, command, options):
    agent.tool("Bash", command=command)
    assert agent.options() == options


def test_cursors_glob_is_a_search_for_nothing(project, agent):
    agent.hook({"hook_event_name": "postToolUse", "workspace_roots": [str(agent.path)], "tool_name": "Grep",
                "tool_input": {"pattern": "", "glob": "**/*.md"}})
    move(project, {"src/new.md": "", "docs/guide.md": ""})
    assert agent.work().is_stale() == {"src/new.md"}
