"""The gate with several runs at once, with stacks, and with only the tests that a change reaches."""
import random

import pytest
from harness import POLICY, wait_for
from harness.checks import SUITE, check, log_of, runs, settled, together, wait_for_run
from test_gate import results

LISTS = 'echo changed $(cat $FT_CHANGED); echo affected $(cat $FT_AFFECTED)'


@pytest.fixture
def gated(signals, configured, make_repo):
    """A gate with four runners, which stalls on each tree that has src/NAME while the signal NAME is set."""
    stall = f"for file in src/*; do {signals.wait_while('${file#src/}')}; done"
    repo = make_repo({POLICY: "[gate]\nruns = 4\n" + check(f"{stall}; {SUITE}", when="before"), "src/a": ""},
                     server=configured(signals.config))
    settled(repo)
    return repo


def test_later_batches_are_tested_on_top_of_the_running_one_and_land_with_no_more_runs(signals, gated):
    signals.set("0")
    proposals = [gated.propose({f"src/{number}": ""}, "wait=no").proposal for number in range(6)]
    wait_for_run(gated, proposals=proposals[:4])
    assert [run["proposals"] for run in runs(gated, status="running")] == [proposals[:end] for end in range(1, 5)]
    signals.clear("0")
    assert results(gated, proposals) == ["landed"] * 6 and len(runs(gated, purpose="gate")) <= 6
    assert not runs(gated, status="cancelled")


def test_what_was_tested_on_top_of_a_bad_change_is_tested_again_without_it(signals, gated):
    signals.set("bad")
    proposals = [gated.propose(files, "wait=no").proposal for files in ({"src/bad": "BAD"}, {"src/good": ""})]
    wait_for_run(gated, proposals=proposals)
    signals.clear("bad")
    assert results(gated, proposals) == ["check-failed", "landed"]
    assert runs(gated, proposals=proposals[1:], status="passed")


@pytest.mark.parametrize("seed", range(3))
def test_only_the_guilty_go_back_and_each_tip_has_passed(gated, seed):
    bad = random.Random(seed).sample(range(40), 2 * seed + 1)
    proposals = together(gated, [{f"src/{number}": "BAD" * (number in bad)} for number in range(40)])
    assert results(gated, proposals) == ["check-failed" if number in bad else "landed" for number in range(40)]
    history, passed = gated.history(), {run["tree"] for run in runs(gated, status="passed")}
    cycles = history._git.walk(history.refs["refs/notes/firetrident"])
    assert {history.commit(cycle.message.split()[-1]).tree for cycle in cycles} <= passed
    assert [run["proposals"] for run in runs(gated, purpose="gate")[1:4]] == [proposals[:end] for end in (20, 10, 30)]


@pytest.mark.parametrize("bad", [None, 0, 3])
def test_a_stack_is_tested_together_and_lands_up_to_its_bad_change(gated, bad):
    agent = gated.clone()
    gated.api("POST", "/pause")
    proposals = [agent.change({"src/a": f"{number}\n", f"src/{number}": "BAD" * (number == bad)}, "wait=no").proposal
                 for number in range(6)]
    gated.api("POST", "/resume")
    landed = 6 if bad is None else bad
    assert results(gated, proposals) == ["landed"] * landed + ["check-failed"] * (6 - landed)
    assert len(gated.audit()) == landed and (bad is not None or len(runs(gated, purpose="gate")) == 1)


def test_a_stack_that_grows_during_its_runs_wastes_none(signals, gated):
    signals.set("0")
    agent = gated.clone()
    proposals = [agent.change({f"src/{number}": ""}, "wait=no").proposal for number in range(3)]
    wait_for_run(gated, proposals=proposals)
    signals.clear("0")
    assert results(gated, proposals) == ["landed"] * 3 and len(runs(gated, purpose="gate")) == 3


def test_a_part_of_a_stack_that_needs_a_person_does_not_ride_in(signals, gated):
    signals.set("0")
    agent = gated.clone()
    first = agent.change({"src/0": ""}, "wait=no").proposal
    later = [agent.change(files, "wait=no").proposal for files in ({".fasttrunk/note": ""}, {"src/2": ""})]
    signals.clear("0")
    assert results(gated, [first]) == ["landed"]
    wait_for(lambda: [gated.outcome(one)["status"] for one in later] == ["held"] * 2, "the rest to be held")


@pytest.mark.parametrize("files, change, affected", [
    ({"lib.ts": "export const a = 1", "mid.ts": "export * from './lib'", "mid.test.ts": "import './mid'",
      "old.js": "const m = require('./mid')", "late.ts": "await import('./lib')", "other.test.ts": "let b"},
     {"lib.ts": "export const a = 2"}, "late.ts lib.ts mid.test.ts mid.ts old.js"),
    ({"p/__init__.py": "", "p/a.py": "x = 1", "p/b.py": "", "tests/test_a.py": "from p import a",
      "tests/test_b.py": "import p.b", "tests/test_c.py": "def f():\n    import p.a\n"},
     {"p/a.py": "x = 2"}, "p/a.py tests/test_a.py tests/test_c.py"),
    ({"go.mod": "module m", "a/a.go": "package a", "a/a_test.go": "package a", "b/b.go": 'package b\nimport _ "m/a"',
      "c/c.go": "package c"}, {"a/a.go": "package a\nvar X = 1"}, "a/a.go a/a_test.go b/b.go"),
    ({"a.js": "", "a.test.js": "import './a.js'", "b.js": ""}, {"a.js": None}, "a.test.js"),
    ({"a.c": "", "test.c": "", "b.py": ""}, {"a.c": "int a;"}, "a.c test.c"),
    ({"a.ts": "", "data.json": "1"}, {"data.json": "2"}, ".fasttrunk/policy.toml a.ts data.json"),
], ids=["scripts", "python", "go", "deleted", "c", "data"])
def test_the_gate_is_told_what_a_change_reaches_and_certification_runs_everything(make_repo, files, change, affected):
    repo = make_repo({POLICY: check("echo everything", when="before", run_affected=LISTS), **files})
    settled(repo)
    landed = repo.propose(change).landed()
    [gate] = runs(repo, purpose="gate")
    assert log_of(repo, gate) == f"changed {' '.join(change)}\naffected {affected}\n"
    assert settled(repo)["certified"] == landed and log_of(repo, runs(repo, commit=landed)[0]) == "everything\n"


@pytest.mark.parametrize("keys, at_the_gate", [
    ({"run": LISTS}, "a.js"), ({"run": "sh t", "run_affected": "sh t"}, "a.js"),
    ({"run": "sh t"}, ".fasttrunk/policy.toml a.js b.js t"),
], ids=["named in the command", "a script that is known to choose", "any other script"])
def test_one_command_can_choose_its_tests_and_still_certifies_with_all(make_repo, keys, at_the_gate):
    repo = make_repo({POLICY: check(when="before", **keys), "t": LISTS, "a.js": "", "b.js": ""})
    settled(repo)
    landed = repo.propose({"a.js": "let a"}).landed()
    assert log_of(repo, runs(repo, purpose="gate")[0]) == f"changed {at_the_gate}\naffected {at_the_gate}\n"
    assert settled(repo)["certified"] == landed
    assert log_of(repo, runs(repo)[-1]).endswith("affected .fasttrunk/policy.toml a.js b.js t\n")


def test_a_change_is_not_blamed_for_a_choice_of_tests_that_cannot_pass(make_repo):
    repo = make_repo({POLICY: check("[ ! -e bad ]", when="before", run_affected="false")})
    repo.propose({"good": ""}).landed()
    repo.propose({"bad": ""}).refused("check-failed")


def test_a_culprit_is_found_by_what_the_failing_test_imports(signals, configured, make_repo):
    command = (f"if [ -e last ] || [ ! -e first ]; then {signals.wait_while('start')}; else "
               f"{signals.wait_while('bisect')}; fi; ! grep -q BAD deep.ts || {{ echo in a.test.ts; false; }}")
    signals.set("start")
    signals.set("bisect")
    repo = make_repo({POLICY: check(command), "a.test.ts": "import './a'", "a.ts": "import './deep'", "deep.ts": ""},
                     server=configured(signals.config))
    landed = [repo.propose(files).landed() for files in ({"first": ""}, {"deep.ts": "// BAD"}, {"b": ""}, {"last": ""})]
    signals.clear("start")
    assert wait_for(lambda: repo.api("GET", "/status")["culprits"], "culprits") == [landed[1]]
    signals.clear("bisect")
