"""MCP as the official SDK's client speaks it, over HTTP and through `git ft mcp`."""
import json
from pathlib import Path

import pytest

from harness import run

HERE = Path(__file__).parent


@pytest.mark.parametrize("transport", ["http", "stdio"])
@pytest.mark.parametrize("revision", ["2026-07-28", "2025-11-25"])
def test_the_sdk_takes_reads_proposes_and_asks_why(make_repo, revision, transport):
    sdk = Path(run(HERE.parents[1] / ".ci/setup", "--where", "sdk").stdout.strip())
    assert sdk.is_dir(), "the MCP SDK is missing; install it with: .ci/setup test"
    repo = make_repo({"count": "0\n"})
    clone = repo.clone()
    number = repo.api("POST", "/intents", {"title": "Count", "why": "It is too low", "paths": ["count"]})["id"]
    address = "stdio" if transport == "stdio" else f"{repo.server.url}/mcp?repo={repo.name}"
    told = json.loads(run("node", HERE / "mcp_sdk/drive.mjs", sdk, revision, address, cwd=clone.path,
                          env={"TOKEN": clone.user.token}).stdout)

    assert told["revision"] == revision
    assert told["tools"] == ["status", "declare", "take", "read", "propose", "release", "escalate", "why",
                             "review"]
    assert told["taken"]["structuredContent"]["id"] == number
    assert (told["proposed"]["structuredContent"]["trunk"], repo.files()) == (repo.tip(), {"count": "1\n"})
    [landing] = told["why"]["structuredContent"]["landings"]
    assert (landing["user"], landing["intent"], landing["why"]) == (clone.user.name, number, "It is too low")
    assert repo.lineage(repo.tip())["reads"] == "observed"
    assert told["mistake"]["isError"] and told["mistake"]["structuredContent"]["error"]["code"] == "bad-request"
