"""The real Claude Code and Codex, with a scripted model, on a network that has only loopback."""
import contextlib
import json
import os
import re
import shlex
import shutil
import socket
import threading
from pathlib import Path

import pytest
from harness import ENVIRONMENT, POLICY, numbered, run, wait_for
from harness.checks import check
from harness.crew import declare, endings, stage, work
from harness.programs import PATIENCE_SECONDS
from scripted_model import Call, ScriptedModel, shell

FILES = {"rate": "burst = 10\n", "other": "Other\n"}
TOOLS = ["claude", "codex"]


@pytest.fixture
def model():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "make interop runs these tests without a network"
    with contextlib.closing(ScriptedModel()) as made:
        yield made
    assert made.failures == []


@pytest.fixture
def home(model, tmp_path):
    """The environment of a user who has both agents installed and signed in."""
    modules, home = Path(os.environ["FT_AGENTS"], "node_modules"), tmp_path / "home"
    for folder in ("bin", ".codex"):
        (home / folder).mkdir(parents=True)
    (home / "bin/claude").symlink_to(next(modules.glob("@anthropic-ai/claude-code-linux-*/claude")))
    (home / "bin/codex").symlink_to(modules / "@openai/codex/bin/codex.js")
    (home / ".codex/config.toml").write_text(
        f'model_provider = "scripted"\n[model_providers.scripted]\nname = "Scripted"\nbase_url = "{model.url}/v1"\n'
        'wire_api = "responses"\n')
    return {"HOME": str(home), "CODEX_HOME": str(home / ".codex"), "CLAUDE_CONFIG_DIR": str(home / ".claude"),
            "PATH": f"{home}/bin:{ENVIRONMENT['PATH']}", "GIT_CONFIG_GLOBAL": os.devnull,
            "ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "any",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}


def write(tool, prompt, path, text):
    """A new file, made with the agent's own editing tool."""
    if tool == "codex":
        return Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch")
    root = re.search(r"working directory: (\S+)", prompt, re.IGNORECASE)[1]
    return Call("Write", {"file_path": f"{root}/{path}", "content": text + "\n"})


def until_told(text):
    """Steps that go on until one brings a notice with `text`."""
    for _ in range(200):
        if text in (yield shell("cat other")):
            return
        threading.Event().wait(0.1)
    raise AssertionError(f"no notice with {text}")


def read_paths(repo):
    return {read.get("path") for read in repo.lineage(repo.tip())["readSet"]}


def start_as_setup_says(tool, clone, said, cwd):
    command = ["claude", "--print", "--allowedTools", "Bash"] if tool == "claude" else [
        "codex", "exec", *shlex.split(re.search(r"^ *codex (.*)", said, re.MULTILINE)[1]), "-"]
    run(*command, cwd=cwd, env=clone.env, stdin="<<task>>")


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("is_linked", [False, True], ids=["clone", "new-worktree"])
def test_an_agent_follows_the_guide_and_is_told_what_landed(make_repo, model, home, tmp_path, tool, is_linked):
    repo = make_repo(FILES)
    clone, number = repo.clone(env=home), declare(repo, "Copy the limit")
    said, path = clone.git("ft", "setup", "--agent", tool), tmp_path / "linked" if is_linked else clone.path
    if is_linked:
        clone.run("worktree", "add", "--quiet", path)
        said = clone.git("-C", path, "ft", "setup", "--agent", tool) if tool == "codex" else said

    def task(_):
        assert "Copy the limit" in (yield shell("git ft take && git ft sync"))
        assert "burst = 10" in (yield shell("cat rate"))
        repo.propose({"rate": "burst = 20\n"}).landed()
        yield from until_told("+burst = 20")
        told = yield shell("echo 20 >copy && git add copy && git commit -m Copy && git ft propose")
        assert "landed" in told, told

    model.scripts["task"] = task
    start_as_setup_says(tool, clone, said, path)
    assert model.failures == [] and repo.files()["copy"] == "20\n" and "rate" in read_paths(repo)
    assert repo.api("GET", f"/intents/{number}")["state"] == "landed"
    assert clone.run("-C", path, "ft", "doctor").returncode == 0


@pytest.mark.parametrize("tool", TOOLS)
def test_a_proposal_in_the_same_answer_as_a_notice_is_returned(make_repo, model, home, tool):
    repo = make_repo(FILES)
    clone = repo.clone(env=home)
    said = clone.git("ft", "setup", "--agent", tool)

    def task(_):
        yield shell("cat rate")
        repo.propose({"rate": "burst = 20\n"}).landed()
        wait_for((clone.path / ".git/fasttrunk/notices").exists, "the follower")
        told = yield [shell("echo 10 >copy && git add copy && git commit -m Copy"), shell("git ft propose")]
        assert "+burst = 20" in told and "stale-read" in told, told
        assert "landed:" in (yield shell("echo 20 >copy && git commit -a --amend --no-edit && git ft propose"))

    model.scripts["task"] = task
    start_as_setup_says(tool, clone, said, clone.path)
    assert model.failures == [] and repo.files()["copy"] == "20\n"


@pytest.fixture
def without_overlays(home, tmp_path):
    """Bubblewrap as Debian 12 first had it."""
    program = tmp_path / "home/bin/bwrap"
    program.write_text(f'#!/bin/sh\ncase "$*" in *--tmp-overlay*) exit 1;; esac\nexec {shutil.which("bwrap")} "$@"\n')
    program.chmod(0o755)


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("mode", ["usual", "no-overlays", "--sandbox", "--no-sandbox"])
def test_work_captures_reads_and_passes_on_notices(request, make_repo, model, home, tmp_path, tool, mode):
    theirs = {"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "touch their-hook-ran"}]}]}}
    repo = make_repo(FILES | {".codex/hooks.json": json.dumps(theirs),
                              ".claude/settings.local.json": '{"disableAllHooks": true}'})
    operator, number = repo.clone(env=home), declare(repo, "<<task>>")
    if mode == "no-overlays":
        request.getfixturevalue("without_overlays")
        run(*(["claude", "--print"] if tool == "claude" else ["codex", "exec"]), "Hello", cwd=operator.path, env=home)

    def task(prompt):
        told = yield shell("cat rate")
        assert "burst = 10" in told, told
        repo.propose({"rate": "burst = 20\n"}).landed()
        yield from until_told("+burst = 20")
        yield write(tool, prompt, "copy", "20")

    model.scripts["task"] = task
    done = work(operator, "--agent", f"@{tool}", "--tries", "1", *[mode] * mode.startswith("--"))
    assert model.failures == [] and endings(repo, number) == ["landed"], done.stderr
    assert "hook never ran" not in done.stderr and read_paths(repo) == {"rate", "other"}
    assert repo.files()["copy"] == "20\n" and "their-hook-ran" not in repo.files()
    assert repo.api("GET", f"/intents/{number}/attempts")["items"][0]["spent"]["tokens"] > 0
    assert "scratch" not in (tmp_path / "home/.codex/config.toml").read_text()


def test_work_says_so_when_codex_runs_no_hook(make_repo, model, home, tmp_path):
    with (tmp_path / "home/.codex/config.toml").open("a") as config:
        config.write("[features]\nhooks = false\n")
    repo = make_repo(FILES)
    declare(repo, "<<task>>")

    def task(_):
        yield shell("cp rate copy")

    model.scripts["task"] = task
    assert "hook never ran" in work(repo.clone(env=home), "--agent", "@codex").stderr and read_paths(repo) == {"."}


@pytest.mark.parametrize("tool", TOOLS)
def test_a_request_is_planned_and_four_agents_land_edits_of_one_file_behind_the_gate(make_repo, model, home, tool):
    repo = make_repo({POLICY: check("! grep BAD list", when="before"), "list": "a\n.\n.\nb\n.\n.\nc\n.\n.\nd\n"})
    all_have_read = threading.Barrier(4, timeout=PATIENCE_SECONDS)

    def plan(_):
        assert "a" in (yield Call("Grep", {"pattern": "a"}) if tool == "claude" else shell("cat list"))
        return json.dumps({"tasks": [{"title": f"Raise <<{letter}>>"} for letter in "abcd"]})

    def raising(letter):
        def task(_):
            yield shell("cat list")
            all_have_read.wait()
            yield shell(f"sed -i s/{letter}/{letter.upper()}/ list")
        return task

    model.scripts = {letter: raising(letter) for letter in "abcd"} | {"plan": plan}
    repo.api("POST", "/requests", {"text": "<<plan>>"})
    done = work(repo.clone(env=home), "--agents", "4", "--agent", f"@{tool}", "--sandbox")
    assert repo.files()["list"].replace("\n.\n.\n", "") == "ABCD\n", done.stderr
    wait_for(lambda: stage(repo) == "shipped", "the request")


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_an_agent_takes_reads_and_proposes_over_mcp(make_repo, model, home, tmp_path, tool, transport):
    repo = make_repo(FILES)
    clone, number = repo.clone(env=home), declare(repo, "Copy the limit")
    url, header = f"{repo.server.url}/mcp?repo={repo.name}", f"Bearer {clone.user.token}"
    stdio = {"command": "git", "args": ["-C", str(clone.path), "ft", "mcp"]}

    def task(_):
        told = yield Call("mcp__trunk__take")
        assert "Copy the limit" in told, told
        assert "burst = 10" in (yield Call("mcp__trunk__read", {"path": "rate"}))
        repo.propose({"rate": "burst = 20\n"}).landed()
        assert "+burst = 20" in (yield Call("mcp__trunk__read", {"path": "other"}))
        yield Call("mcp__trunk__propose", {"message": "Copy", "files": [{"path": "copy", "content": "20\n"}]})

    model.scripts["task"] = task
    if tool == "claude":
        server = stdio if transport == "stdio" else {"type": "http", "url": url, "headers": {"Authorization": header}}
        command = ["claude", "--print", "--allowedTools", "mcp__trunk", "--mcp-config",
                   json.dumps({"mcpServers": {"trunk": server}})]
    else:
        keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in stdio.items()) if transport == "stdio" else \
            f'url = "{url}"\nhttp_headers = {{ Authorization = "{header}" }}\n'
        with (tmp_path / "home/.codex/config.toml").open("a") as config:
            config.write(f"[mcp_servers.trunk]\n{keys}")
        command = ["codex", "exec", "-"]
    run(*command, cwd=clone.path, env=home, stdin="<<task>>")
    assert model.failures == [] and repo.api("GET", f"/intents/{number}")["state"] == "landed"


@pytest.mark.parametrize("tool, steps", [
    *((tool, ["sed -n 19999,20001p long", "git ft sync; cat long", "true"]) for tool in TOOLS),
    ("claude", ["true", "true", "cat long >copy"])], ids=["claude-cut", "codex-cut", "claude-in-one-call"])
def test_a_change_that_the_model_was_never_shown_returns_its_work(make_repo, model, home, tool, steps):
    repo = make_repo({"long": numbered(40_000)})
    clone = repo.clone(env=home)
    said = clone.git("ft", "setup", "--agent", tool)
    clone.git("config", "ft.follow", "false")

    def task(_):
        yield shell(steps[0])
        repo.propose({"long": numbered(40_000, {20_000: "other\n"})}).landed()
        yield shell(steps[1])
        assert "stale-read" in (yield shell(f"{steps[2]}; touch new; git add .; git commit -qm New; git ft propose"))

    model.scripts["task"] = task
    start_as_setup_says(tool, clone, said, clone.path)
    assert [outcome["status"] for outcome in repo.proposals()] == ["returned", "landed"]
