"""Tiny runs of each benchmark. They assert what was landed and audited, and never how fast."""
import json
import shlex

import pytest

from harness import BIN, NOTES_REF, run

THROUGHPUT = ("throughput", "--agents", 4, "--seconds", 0.2, "--baseline-pushes", 2)
CONTENTION = ("contention", "--agents", 30, "--tasks", 60)
STOCK_CLIENTS = ("stock-clients", "--agents", 2, "--seconds", 0.5)
FETCH = ("fetch", "--fetches", 2, "--history", 20)
SCALE = ("scale", "--files", 200, "--history", 50, "--flat-files", 100, "--agents", 4, "--seconds", 0.1)
CLUSTER = ("cluster", "--agents", 4, "--seconds", 0.2, "--fault-rate", 50)
COMMANDS = ["throughput", "replay", "crash", "contention", "take", "stock-clients", "fetch", "scale", "gate",
            "upstream", "cluster", "changes", "branches", "clones", "neighbours", "crowds"]


@pytest.fixture
def bench(tmp_path):
    """Runs ft-bench, which must leave nothing behind however it ends."""
    scratch = tmp_path / "scratch"
    scratch.mkdir()

    def start(*arguments, check=True):
        done = run(BIN / "ft-bench", *arguments, "--scratch", scratch, check=check)
        assert not list(scratch.iterdir())
        return done

    return start


@pytest.fixture
def figures(bench):
    return lambda *arguments: json.loads(bench(*arguments, "--json").stdout)["medians"]


@pytest.fixture
def faulty_gitd(tmp_path):
    """The real server, with shell commands run in its data directory before it starts or once it has stopped."""
    def write(before="", after=""):
        script = tmp_path / "faulty-gitd"
        script.write_text(f"""#!/bin/sh
            export GIT_AUTHOR_NAME=owner GIT_AUTHOR_EMAIL=owner@example.com
            export GIT_COMMITTER_NAME=owner GIT_COMMITTER_EMAIL=owner@example.com
            data=$3
            {before}
            trap 'kill $server; wait $server' TERM
            {shlex.quote(str(BIN / "gitd"))} "$@" &
            server=$!
            wait $server
            set -e
            cd "$data/repos/bench.git"
            {after}
            """)
        script.chmod(0o755)
        return script

    return write


@pytest.fixture
def make_history(tmp_path):
    """A repository with one commit for each dictionary of files, in which None deletes."""
    def make(*commits):
        project = tmp_path / "project"
        run("git", "init", "--quiet", project)
        for number, files in enumerate(commits):
            for name, text in files.items():
                if text is None:
                    (project / name).unlink()
                else:
                    (project / name).write_text(text)
            run("git", "add", "--all", cwd=project)
            run("git", "-c", "user.name=owner", "-c", "user.email=owner@example.com", "commit", "--quiet",
                "--allow-empty", "--message", f"Step {number}", cwd=project)
        return project

    return make


def lines(**replaced):
    return "".join(replaced.get(letter, letter) + "\n" for letter in "abcdefghijklmnop")


@pytest.mark.parametrize("options", [(), ("--advertise",), ("--maintain",), ("--rate", 50)])
def test_throughput_audits_every_landing_that_it_counts(figures, options):
    measured = figures(*THROUGHPUT, *options)
    assert measured["audited"] == measured["landings"] > 0
    assert measured["rateRatio"] == pytest.approx(measured["landingsPerSecond"] / measured["baselinePerSecond"])
    if "--rate" in options:
        assert measured["landings"] <= 11


@pytest.mark.parametrize("options", [(), ("--shared-names",)])
def test_changes_audits_every_landing_that_it_counts(figures, options):
    found = figures("changes", "--files", 60, "--agents", 4, "--seconds", 0.2, *options)
    assert found["audited"] == found["landings"] >= 4


def test_changes_land_from_an_old_base_and_from_fresh_ones(figures):
    found = figures("changes", "--files", 60, "--agents", 4, "--seconds", 0.2, "--behind", 30)
    assert found["movedFiles"] == 18 and found["audited"] >= 38


def test_another_build_is_run_in_turn(bench):
    report = json.loads(bench("branches", "--agents", 4, "--seconds", 0.1, "--runs", 2, "--json",
                              "--against", BIN / "gitd").stdout)
    assert report["medians"]["pushes"] >= 4 and report["against"]["pushes"]["median"] >= 4
    assert len(report["against"]["pushes"]["ratios"]) == 2


def test_clones_of_each_kind_get_the_tip(figures):
    assert figures("clones", "--files", 60, "--history", 20, "--clones", 1)["audited"] == 50


def test_large_pushes_land_beside_small_ones(bench):
    table = bench("neighbours", "--file-mb", 0.1, "--commits", 3, "--screened-mb", 0.1, "--usual-pushes", 3).stdout
    assert table.count("the longest wait beside it") == 3 and "Audit passed" in table


def test_crowds_are_held_cloned_and_landed(bench):
    assert "Audit passed" in bench("crowds", "--held", 10, "--seconds", 0.1, "--tags", 20, "--reads", 20).stdout


def test_agents_that_take_leases_redo_nothing(figures):
    measured = figures(*CONTENTION, "--leases")
    assert (measured["landings"], measured["redonePercent"]) == (60, 0)


def test_slow_agents_land_their_tasks(figures):
    measured = figures(*CONTENTION, "--think", 5, "--slow", 3)
    assert measured["landings"] == 60 and measured["slowTasks"] >= 3


def test_take_compares_two_backlogs(figures):
    measured = figures("take", "--few", 10, "--many", 50, "--takes", 20)
    assert measured["medianRatio"] == pytest.approx(measured["manyP50Us"] / measured["fewP50Us"])


def test_several_runs_are_reported_as_medians(bench):
    report = json.loads(bench(*THROUGHPUT, "--runs", 3, "--json").stdout)
    for key, median in report["medians"].items():
        assert median == sorted(each["figures"][key] for each in report["runs"])[1]
    assert all(each["series"]["residentMb"][-1] >= each["series"]["anonymousMb"][-1] > 0 for each in report["runs"])


def test_the_table_says_what_was_and_was_not_timed(bench):
    table = bench(*THROUGHPUT).stdout
    assert "landings a second" in table
    assert "skips the ref advertisement" in table
    assert "core.fsync=all" in table


def test_replay_lands_each_change_that_changes_something(figures, make_history):
    project = make_history({"a": "1\n"}, {"a": "2\n", "b": "new\n"}, {}, {"a": "1\n"}, {"b": None})
    measured = figures("replay", project)
    assert (measured["changes"], measured["empty"], measured["landings"]) == (4, 1, 3)
    assert measured["filesDifferent"] == 0
    assert figures("replay", project / ".git", "--count", 1, "--until", "HEAD~1")["landings"] == 1


def test_replay_behind_compares_an_agent_that_gets_notices_with_one_that_does_not(figures, make_history):
    project = make_history({"limit.js": "export const limit = 1\n", "use.js": "import './limit'\n"},
                           {"limit.js": "export const limit = 2\n"}, {"use.js": "import './limit'\nrun()\n"})
    measured = figures("replay", project, "--behind", 1)
    assert (measured["proposed"], measured["staleWithout"], measured["stale"], measured["noticed"]) == (1, 1, 0, 1)


def test_concurrent_replay_merges_what_applies_and_redoes_the_rest(figures, make_history):
    project = make_history({"file": lines()}, {"file": lines(a="A")}, {"file": lines(a="A", p="P")},
                           {"file": lines(a="AA", p="P")})
    measured = figures("replay", project, "--concurrent", 3)
    assert (measured["landings"], measured["filesMerged"], measured["notApplying"]) == (3, 1, 1)
    assert measured["redoneShare"] == pytest.approx(1 / 3)
    assert measured["filesDifferent"] == 0


def test_concurrent_replay_redoes_what_comes_back(figures, make_history):
    project = make_history({"file": "base\n"}, {"new": "first\n"}, {"new": None}, {"new": "second\n"})
    measured = figures("replay", project, "--concurrent", 3)
    assert (measured["conflict"], measured["notApplying"], measured["redone"]) == (1, 1, 2)


def test_crash_finds_every_landing_after_each_kill(figures):
    measured = figures("crash", "--kills", 3, "--agents", 4, "--seed", 1)
    assert measured["kills"] == 3
    assert measured["landings"] > 0
    assert measured["unanswered"] >= measured["unansweredButLanded"]


def test_contention_lands_every_task(figures):
    measured = figures(*CONTENTION)
    assert measured["landings"] == measured["tasks"] == 60
    returned = sum(measured[code] for code in ("staleRead", "sameEdit", "conflict", "busy"))
    assert measured["pushes"] == 60 + returned


def test_stock_clients_all_land_through_the_server(figures):
    measured = figures(*STOCK_CLIENTS)
    assert measured["gitdLandings"] >= 2
    assert measured["gitdStarved"] == measured["gitdRejections"] == 0
    assert measured["bareLandings"] > 0


def test_fetch_brings_the_client_every_landing(figures):
    measured = figures(*FETCH)
    assert measured["audited"] == 20 + 2 * 10
    assert measured["requests"] >= 3


def test_gate_returns_the_bad_changes_and_lands_the_rest(figures):
    measured = figures("gate", "--changes", 12, "--bad", 2, "--suite-seconds", 0.01, "--baseline-changes", 2)
    assert (measured["landings"], measured["returned"]) == (10, 2)
    assert measured["rateRatio"] == pytest.approx(measured["landingsPerSecond"] / measured["singlePerSecond"])


def test_upstream_finds_every_landing_and_every_direct_push_there(figures):
    measured = figures("upstream", "--agents", 5, "--seconds", 1.5, "--interval", 1, "--rival-pause", 0.2)
    assert measured["audited"] == measured["landings"] > measured["trunkPushes"] > 0 and measured["foreign"] > 0


def test_cluster_keeps_every_landing_through_each_fault(figures):
    measured = figures(*CLUSTER)
    assert measured["audited"] == measured["landings"] > measured["faultLandings"] > 0
    assert measured["partitionAudited"] == measured["partitionLandings"] > 0
    assert measured["nodes"] == 4 and measured["snapshotMb"] > 0
    for case in ("leader", "spread"):
        assert measured[f"{case}Ratio"] == pytest.approx(measured[f"{case}PerSecond"] / measured["singlePerSecond"])
    faults = ("leaderKilled", "nodeRestarted", "leaderPaused", "natsKilled", "nodeAdded", "leaderCutOff", "cutHealed")
    assert measured["gapMaxSeconds"] == max(measured[f"{fault}GapSeconds"] for fault in faults)
    assert measured["targetMet"] == (measured["gapMaxSeconds"] <= 10)


def test_scale_audits_each_case(figures):
    measured = figures(*SCALE)
    assert measured["largeEarlierLandings"] == 50
    assert measured["largeAudited"] > 52
    assert measured["smallAudited"] > 0 and measured["flatAudited"] > 0


NOTES = f"git notes --ref={NOTES_REF}"
FORGE_SUBJECT = f"""
    forged=$(git cat-file commit main | sed 's/^Set the/Forge the/' | git hash-object -w -t commit --stdin)
    {NOTES} copy main $forged; {NOTES} remove main; git update-ref refs/heads/main $forged"""
LOSE_LAST_LANDING = f"{NOTES} remove main; git update-ref refs/heads/main main~"


@pytest.mark.parametrize("damage, finding", [
    (LOSE_LAST_LANDING, "was acknowledged, but is not on trunk"),
    ("git update-ref refs/heads/main main~", "notes, but"),
    ("git update-ref refs/heads/main $(git commit-tree -p main -m Extra main^{tree})", "has no note"),
    ("git update-ref refs/heads/main $(git commit-tree -m Unrelated main^{tree})", "does not lead back"),
    (f"{NOTES} remove main", "has no note"),
    (f"{NOTES} append --message forged main", "does not match its digest"),
    (FORGE_SUBJECT, "has a bad signature"),
    ("rm -f objects/pack/*", "is damaged"),
])
def test_the_audit_fails_on_a_wrong_trunk_or_notes(bench, faulty_gitd, damage, finding):
    done = bench(*THROUGHPUT, "--gitd", faulty_gitd(after=damage), check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert finding in done.stderr


@pytest.mark.parametrize("command", [CONTENTION, STOCK_CLIENTS, FETCH, SCALE, ("crash", "--kills", 1), ("replay",)],
                         ids=lambda command: command[0])
def test_every_command_notices_a_lost_landing(bench, faulty_gitd, make_history, command):
    if command == ("replay",):
        command += (make_history({"a": "1\n"}, {"a": "2\n"}),)
    done = bench(*command, "--gitd", faulty_gitd(after=LOSE_LAST_LANDING), check=False)
    assert done.returncode == 1
    assert "was acknowledged, but is not on trunk" in done.stderr


@pytest.mark.parametrize("damage, finding", [
    (LOSE_LAST_LANDING, "was acknowledged, but is not on trunk"),
    (f"git update-ref {NOTES_REF} $(git commit-tree -m Other {NOTES_REF}^{{tree}})", f"{NOTES_REF} is "),
], ids=["trunk", "notes"])
def test_cluster_notices_one_node_that_differs(bench, faulty_gitd, damage, finding):
    done = bench(*CLUSTER, "--gitd", faulty_gitd(after=f"case $data in */node-2/*) {damage};; esac"), check=False)
    assert done.returncode == 1
    assert finding in done.stderr and "on node-2" in done.stderr


def test_crash_notices_a_server_that_forgets(bench, faulty_gitd):
    back_to_the_first_kill = """
        if [ -d "$data.copy" ]; then rm -r "$data"; cp -a "$data.copy" "$data"
        elif [ -d "$data" ]; then cp -a "$data" "$data.copy"; fi"""
    done = bench("crash", "--kills", 6, "--seed", 1, "--gitd", faulty_gitd(before=back_to_the_first_kill), check=False)
    assert done.returncode == 1
    assert "audit failed: after kill" in done.stderr


@pytest.mark.parametrize("arguments, cause", [
    (("throughput", "--agents", 0), "give a number above 0"),
    (("throughput", "--gitd", "/no/such/gitd"), "there is no program at /no/such/gitd"),
    (("scale", "--files", 2, "--agents", 4), "ask for fewer agents"),
    (("cluster", "--nats-server", "/no/such/nats"), "install the package nats-server"),
    (("cluster", "--agents", 3), "give at least 4 agents"),
    (("replay", "/no/such/project"), "/no/such/project"),
    (("replay", "/"), "is not a git repository"),
])
def test_bad_input_is_named(bench, arguments, cause):
    done = bench(*arguments, check=False)
    assert done.returncode == 2
    assert cause in done.stderr


def test_a_server_that_does_not_start_is_quoted(bench, faulty_gitd):
    done = bench(*FETCH, "--gitd", faulty_gitd(before="echo no room >&2; exit 3"), check=False)
    assert done.returncode == 2
    assert "did not start (exit code 3)" in done.stderr and "no room" in done.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(command):
    assert f"Examples:\n  ft-bench {command}" in run(BIN / "ft-bench", command, "-h").stdout
