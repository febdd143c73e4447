"""git ft setup --agent: the hook goes into a tool's settings, and nothing else there changes."""
import json
import shutil
import tomllib

import pytest

from harness import BIN, run
from test_client import ft, ft_json

FILES = {"claude": ".claude/settings.local.json", "codex": ".codex/hooks.json", "cursor": ".cursor/hooks.json"}


def put(clone, name, content):
    file = clone.path / name
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(content)
    return file


@pytest.mark.parametrize("agent", FILES)
def test_a_new_file_has_the_tools_shape_and_stays_out_of_commits(repo, agent):
    clone = repo.clone()
    [hook] = ft_json(clone, "setup", "--agent", agent)["hooks"]
    assert hook == {"agent": agent, "file": str(clone.path / FILES[agent]), "changed": True}
    written = (clone.path / FILES[agent]).read_bytes()
    handler = {"command": f"'{BIN}/git-ft-hook' 2>/dev/null || '{BIN}/git-ft' hook 2>/dev/null || true", "timeout": 10}
    claude = [{"matcher": "Bash|Read|Grep|Glob|Edit|Write|NotebookEdit", "hooks": [{"type": "command", **handler}]}]
    cursor = [{"matcher": "Shell|Read|Grep|Glob|Write", **handler}]
    assert json.loads(written) == {
        "claude": {"hooks": {"PostToolUse": claude, "PostToolUseFailure": claude, "PreToolUse": claude}},
        "codex": {"hooks": {"PostToolUse": [claude[0] | {"matcher": "Bash|apply_patch"}]}},
        "cursor": {"version": 1, "hooks": {"postToolUse": cursor, "postToolUseFailure": cursor}}}[agent]
    assert clone.git("status", "--porcelain") == ""
    assert "already in" in ft(clone, "setup", "--agent", agent).stdout
    assert (clone.path / FILES[agent]).read_bytes() == written
    assert (clone.path / ".git/info/exclude").read_text().count(FILES[agent]) == 1


def test_what_is_there_is_kept_with_its_order_line_ends_link_and_mode(repo, tmp_path):
    clone = repo.clone()
    other = {"matcher": "Edit", "hooks": [{"type": "command", "command": "make format"}]}
    settings = {"permissions": {"allow": ["Bash(ls)"]}, "hooks": {"PostToolUse": [other]}, "env": {"NAME": "é"}}
    target = tmp_path / "settings.json"
    target.write_bytes(b"\xef\xbb\xbf" + json.dumps(settings, indent="\t").replace("\n", "\r\n").encode())
    target.chmod(0o600)
    (clone.path / ".claude").mkdir()
    (clone.path / FILES["claude"]).symlink_to(target)
    ft(clone, "setup", "--agent", "claude")
    written = target.read_bytes()
    assert written.startswith(b'\xef\xbb\xbf{\r\n\t"permissions"') and written.count(b"\n") == written.count(b"\r\n")
    after = json.loads(written)
    added = [after["hooks"]["PostToolUse"].pop()]
    assert after["hooks"].pop("PostToolUseFailure") == after["hooks"].pop("PreToolUse") == added
    assert list(after.items()) == list(settings.items()) and target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("content, cause", [
    (b'{\n"token": "s3cret\n', "line 3"), (b"// a comment\n{}", "not JSON"), (b"[]", "not a JSON object"),
    (b'{"hooks": []}', '"hooks" is not an object'), (b'{"hooks": {"PostToolUse": {}}}', "not a list"),
    (b'{"a":' * 5000 + b"1" + b"}" * 5000, "too deep")], ids=range(6))
def test_settings_that_cannot_be_read_are_left_alone(repo, content, cause):
    clone = repo.clone()
    file = put(clone, FILES["claude"], content)
    said = ft(clone, "setup", "--agent", "codex", "--agent", "claude", status=2).stderr
    assert str(file) in said and cause in said and "hint: " in said and "s3cret" not in said
    assert file.read_bytes() == content and not (clone.path / ".codex").exists()


def test_a_tracked_file_is_changed_only_on_request(make_repo, tmp_path):
    clone = make_repo({FILES["codex"]: '{"hooks": {}}\n'}).clone(env={"HOME": str(tmp_path), "CODEX_HOME": ""})
    assert "--scope user" in ft(clone, "setup", "--agent", "codex", status=2).stderr
    ft(clone, "setup", "--agent", "codex", "--scope", "user")
    assert "git-ft" in (tmp_path / FILES["codex"]).read_text() and clone.git("status", "--porcelain") == ""
    ft(clone, "setup", "--agent", "codex", "--scope", "project")
    assert '"git-ft-hook ' in clone.git("diff")
    assert not ft_json(clone, "setup", "--agent", "codex")["hooks"][0]["changed"]


def test_the_hook_follows_the_program_and_is_harmless_without_it(repo, tmp_path):
    clone = repo.clone()
    ft(clone, "setup", "--agent", "cursor")
    moved = tmp_path / "it's here" / "git-ft"
    moved.parent.mkdir()
    shutil.copy(BIN / "git-ft", moved)
    run(moved, "setup", "--agent", "cursor", cwd=clone.path)
    [hook] = json.loads((clone.path / FILES["cursor"]).read_text())["hooks"]["postToolUse"]
    call = {"cwd": str(clone.path), "tool_name": "Read", "tool_input": {"file_path": "README"}}
    run("sh", "-c", hook["command"], stdin=json.dumps(call))
    assert ft_json(clone, "reads")["options"] == ["read=README"]
    moved.unlink()
    assert run("sh", "-c", hook["command"]).stderr == ""


@pytest.mark.parametrize("arguments", [["--agent", "vi"], ["--agent", "codex", "--scope", "all"], ["--scope", "user"]])
def test_bad_usage_says_what_to_type(repo, arguments):
    assert "hint: " in ft(repo.clone(), "setup", *arguments, status=2).stderr


@pytest.mark.parametrize("agent", FILES)
def test_a_new_worktree_gets_the_hook(repo, tmp_path, agent):
    clone = repo.clone()
    ft(clone, "setup", "--agent", agent)
    clone.run("worktree", "add", "--quiet", tmp_path / "new")
    assert (tmp_path / "new" / FILES[agent]).read_bytes() == (clone.path / FILES[agent]).read_bytes()
    assert clone.git("-C", tmp_path / "new", "status", "--porcelain") == ""


def test_setup_says_so_if_another_program_has_gits_hooks(repo, tmp_path):
    clone = repo.clone("--config=core.hooksPath=.husky")
    assert "--hooks-only" in ft(clone, "setup", "--agent", "cursor").stdout
    clone.run("worktree", "add", "--quiet", tmp_path / "new")
    ft(clone, "setup", "--hooks-only", within=tmp_path / "new")
    assert (tmp_path / "new" / FILES["cursor"]).exists()


def test_codex_is_told_to_trust_this_hook_and_nothing_else(repo, tmp_path):
    clone, own = repo.clone(env={"CODEX_HOME": str(tmp_path)}), '# Mine\r\nmodel = "big"'
    (tmp_path / "config.toml").write_bytes(own.encode())
    (tmp_path / "hooks.json").write_text('{"hooks": {"PostToolUse": [{"hooks": [{"command": "other"}]}]}}')
    assert "--add-dir" in ft(clone, "setup", "--agent", "codex").stdout
    text = (tmp_path / "config.toml").read_bytes().decode()
    assert text.startswith(own) and set(tomllib.loads(text)) == {"model", "hooks"}
    assert set(tomllib.loads(text)["hooks"]["state"]) == {
        f"{tmp_path}/hooks.json:post_tool_use:1:0", f"{clone.path}/.codex/hooks.json:post_tool_use:0:0"}
    (tmp_path / "config.toml").write_bytes(text.replace("sha256:", "sha256:0").encode())
    ft(clone, "setup", "--agent", "codex")
    assert (tmp_path / "config.toml").read_bytes().decode() == text
    (tmp_path / "config.toml").write_text("[broken")
    assert "Codex will skip the hook" in ft(clone, "setup", "--agent", "codex").stderr
    assert (tmp_path / "config.toml").read_text() == "[broken"
