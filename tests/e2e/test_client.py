"""git ft: its command line, setup and propose."""
import base64
import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from harness import NOTES_REF, numbered, run, unique

COMMANDS = ["setup", "propose", "sync", "verify", "why"]
KEYS_PATH = "/.well-known/firetrident-keys.json"


def ft(clone, *arguments, status=0, within="."):
    """Runs the command in the clone's directory `within`, and asserts its exit status."""
    done = clone.run("-C", within, "ft", *arguments, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def ft_json(clone, *arguments, **options):
    return json.loads(ft(clone, *arguments, "--json", **options).stdout)


def base64url(raw):
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


def published_keys(server):
    return server.request("GET", KEYS_PATH).json["keys"]


def save_keys(folder, keys):
    file = folder / unique("keys")
    file.write_text(json.dumps({"keys": keys}))
    return file


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(command, tmp_path):
    assert command in run("git", "ft", "-h", cwd=tmp_path).stdout
    text = run("git", "ft", command, "-h", cwd=tmp_path).stdout
    assert f"  git ft {command}" in text.partition("Examples:")[2] and "--json" in text


def test_version(tmp_path):
    assert run("git", "ft", "--version", cwd=tmp_path).stdout.startswith("git-ft 0.")


@pytest.mark.parametrize("arguments, cause", [
    (["frobnicate"], "frobnicate"), (["propose", "--reed=a"], "--reed"), (["why"], "PATH"),
    (["verify"], "not a git repository")])
def test_bad_usage_names_the_cause_and_the_next_step(arguments, cause, tmp_path):
    outside = {"cwd": tmp_path, "env": {"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)}, "check": False}
    done = run("git", "ft", *arguments, **outside)
    assert done.returncode == 2 and cause in done.stderr and "hint: " in done.stderr
    error = json.loads(run("git", "ft", *arguments, "--json", **outside).stdout)["error"]
    assert cause in error["message"] and error["hint"]


def test_setup_makes_stock_git_show_and_verify_lineage(repo):
    clone = repo.clone()
    first = repo.propose().landed()
    said = ft(clone, "setup")
    assert clone.user.token not in said.stdout + said.stderr
    assert '"landingId": "1"' in clone.git("log", "--notes", "-1", first)
    second = repo.propose().landed()
    clone.run("fetch")
    assert '"landingId": "2"' in clone.git("log", "-1", second)
    clone.run("verify-commit", first, second)


def test_setup_twice_changes_nothing(repo):
    clone = repo.clone()
    assert [key["change"] for key in ft_json(clone, "setup")["keys"]] == ["added"]
    config = (clone.path / ".git/config").read_text()
    assert [key["change"] for key in ft_json(clone, "setup")["keys"]] == ["unchanged"]
    assert (clone.path / ".git/config").read_text() == config
    assert clone.git("config", "--get-all", "notes.displayRef") == f"{NOTES_REF}*"


def test_setup_works_before_the_import(make_repo):
    repo = make_repo(trunk="trunk")
    clone = repo.clone(user=repo.server.owner)
    ft(clone, "setup")
    clone.commit({"a": "a\n"})
    assert clone.push("HEAD:refs/heads/trunk").ok
    clone.commit({"b": "b\n"})
    assert ft_json(clone, "propose")["status"] == "landed"


def test_setup_in_a_linked_worktree_serves_the_whole_clone(repo, tmp_path):
    landing = repo.propose().landed()
    clone = repo.clone()
    clone.run("worktree", "add", "--detach", tmp_path / "linked")
    run("git", "ft", "setup", cwd=tmp_path / "linked")
    run("git", "verify-commit", landing, cwd=tmp_path / "linked")
    clone.run("worktree", "remove", tmp_path / "linked")
    clone.run("verify-commit", landing)
    assert ft_json(clone, "verify")["keySource"] == str(clone.path / ".git/fasttrunk/keys.json")


@pytest.mark.parametrize("scope", ["--local", "--global"])
def test_setup_keeps_the_users_own_signers(repo, tmp_path, scope):
    landing = repo.propose().landed()
    clone = repo.clone()
    clone.env = {"GIT_CONFIG_GLOBAL": str(tmp_path / "global"), "HOME": str(tmp_path)}
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key")
    own = "me@example.com " + (tmp_path / "key.pub").read_text()
    (tmp_path / "signers").write_text(own)
    clone.run("config", scope, "gpg.ssh.allowedSignersFile", "~/signers")
    clone.run("config", "gpg.format", "ssh")
    signed = clone.commit({"mine": "mine\n"}, flags=[f"-S{tmp_path / 'key'}"])
    for _ in range(2):
        ft(clone, "setup")
        clone.run("verify-commit", signed, landing)
    assert (tmp_path / "signers").read_text() == own
    (tmp_path / "signers").write_text("")
    ft(clone, "setup")
    assert clone.run("verify-commit", signed, check=False).returncode != 0


def test_setup_says_how_the_keys_changed(repo, tmp_path):
    clone = repo.clone()
    ft(clone, "setup")
    [old] = published_keys(repo.server)
    public = Ed25519PrivateKey.generate().public_key().public_bytes(Encoding.Raw, PublicFormat.Raw)
    new = {"alg": "Ed25519", "publicKey": base64url(public), "since": "2090-01-01T00:00:01Z", "until": None}
    rotated = save_keys(tmp_path, [old | {"until": "2090-01-01T00:00:00Z"}, new])
    said = ft(clone, "setup", "--keys", rotated).stdout
    assert f"{old['id']} retired" in said and " added, valid from 2090-01-01T00:00:01Z" in said
    dropped = ft(clone, "setup", "--keys", save_keys(tmp_path, [new]))
    assert f"{old['id']} removed" in dropped.stdout and "warning: " in dropped.stderr


def test_setup_needs_keys_for_a_remote_that_is_not_http(repo):
    landing = repo.propose().landed()
    clone = repo.clone()
    clone.run("remote", "add", "disk", repo.history().path)
    config = (clone.path / ".git/config").read_text()
    assert "--keys" in ft(clone, "setup", "--remote", "disk", status=2).stderr
    assert (clone.path / ".git/config").read_text() == config
    ft(clone, "setup", "--remote", "disk", "--keys", repo.server.url + KEYS_PATH)
    assert "pinned keys stay" in ft(clone, "setup").stderr
    clone.run("verify-commit", landing)


def test_the_remote_and_trunk_from_setup_are_used_afterwards(make_repo):
    repo = make_repo({"a": "a\n"}, trunk="release/next")
    clone = repo.clone()
    clone.run("remote", "rename", "origin", "ft")
    clone.run("remote", "add", "origin", repo.folder / "elsewhere")
    assert ft_json(clone, "setup", "--remote", "ft")["trunk"] == "release/next"
    clone.commit({"b": "b\n"})
    ft(clone, "propose")
    assert ft_json(clone, "sync")["head"] == repo.tip()
    assert ft_json(clone, "verify", "--all")["ref"] == "refs/remotes/ft/release/next"


@pytest.mark.parametrize("arguments", [["setup"], ["sync"], ["propose"], ["propose", "--json"]])
def test_a_token_in_the_url_is_never_printed(repo, arguments):
    clone = repo.clone()
    clone.commit({"b": "b\n"})
    # With the token as the user name, git's own complaint quotes it.
    clone.run("remote", "set-url", "origin", repo.url().replace("://", "://not-a-real-token@"))
    done = clone.run("ft", *arguments, check=False)
    assert done.returncode != 0 and "127.0.0.1" in done.stdout + done.stderr
    assert "not-a-real-token" not in done.stdout + done.stderr


def test_propose_sends_reads_from_the_root(make_repo):
    repo = make_repo({"top": "top\n", "src/a": numbered(5), "src/[id]": "x\n", "src/deep/b": "b\n"})
    clone = repo.clone()
    clone.commit({"src/new": "new\n"})
    blob = clone.id("HEAD:top")
    outcome = ft_json(clone, "propose", "--read", "[id]", "--read=./", "--read", "../absent", "--read",
                      clone.path / "src/deep", "--read", "../", "--read-at", f"{blob[:8]}:../top", "--read-lines",
                      "2-3:a", "--search", "-x {}", "--why", "Two\nlines", "--model", "m1", "--priority", "3",
                      within="src")
    noted = repo.lineage(outcome["commits"][0]["to"])
    assert {read["path"] for read in noted["readSet"]} == {"src/[id]", "src/", "absent", "src/deep", "./", "top",
                                                           "src/a"}
    assert (noted["searches"], noted["intent"]["why"], noted["model"]) == (["-x {}"], "Two lines", "m1")
    assert noted["priority"] == 3


@pytest.mark.parametrize("arguments", [["--read", "../outside"], ["--read", ""], ["--read-lines", "README"],
                                       ["--read-at", "nothing:README"], ["--topic", "two words"]])
def test_propose_refuses_bad_input_before_pushing(repo, arguments):
    clone = repo.clone()
    clone.commit({"b": "b\n"})
    assert "hint: " in ft(clone, "propose", *arguments, status=2).stderr
    assert repo.tip() == repo.root


def test_propose_passes_on_a_refusal(make_repo):
    repo = make_repo({"a": "a\n", "long": numbered(9)})
    clone = repo.clone()
    mover = repo.propose({"a": "\x1b[2Jb\n", "long": numbered(9, {1: "first\n"})}).landed()
    clone.commit({"long": numbered(9, {9: "last\n"})})
    said = ft(clone, "propose", "--read", "a", status=1).stderr
    assert "stale-read" in said and "hint: " in said and "\x1b" not in said
    outcome = ft_json(clone, "propose", "--no-merge", status=1)
    assert (outcome["code"], outcome["paths"][0]["movedBy"]) == ("stale-read", mover)
    assert ft_json(clone, "propose", "--priority", "high", status=1)["code"] == "bad-option"
    clone.run("config", "push.pushOption", "read=a")
    assert ft_json(clone, "propose", status=1)["code"] == "stale-read"


def test_propose_squashes_queues_and_relands(repo):
    clone = repo.clone()
    clone.commit({"b": "1\n"})
    clone.commit({"b": "2\n"})
    clone.run("tag", "-m", "Mine", "v1")
    clone.run("config", "push.followTags", "true")
    queued = ft_json(clone, "propose", "--squash", "--no-wait", "--topic", "two-steps")
    assert repo.verdict(queued["proposal"])["status"] == "landed"
    assert len(repo.audit()) == 1

    repo.clone().land({"b": None})
    clone.run("remote", "add", "other", repo.url(repo.server.add_user()))
    assert ft_json(clone, "propose", "--remote", "other", "--squash", status=1)["code"] == "already-landed"
    assert ft_json(clone, "propose", "--remote", "other", "--squash", "--reland")["status"] == "landed"
