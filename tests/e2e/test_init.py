"""git ft init, the trials that it asks for, git ft doctor, and the first steps that lead to them."""
import json
import tomllib

import pytest
from harness import BIN, POLICY, run, wait_for
from harness.checks import check, settled, status
from test_client import ft, ft_json


def manifest(test="node test.js", **fields):
    return json.dumps({"name": "app", "version": "1.0.0", "scripts": {"test": test}} | fields) + "\n"


def written(clone):
    return tomllib.loads((clone.path / POLICY).read_text())


@pytest.mark.parametrize("files, flags, protected", [
    ({"test.sh": "sh tools/unit.sh src/main.c\n", "tools/unit.sh": "true\n", "src/main.c": ""}, [],
     ["test.sh", "tools/unit.sh"]),
    ({"Makefile": "test:\n\t./run-tests\n", "run-tests": "#!/bin/sh\n"}, [], ["Makefile", "GNUmakefile", "run-tests"]),
    ({"package.json": '{"scripts": {"test": "vitest"}}'}, [], ["package.json", "vitest.config.ts", ".npmrc"]),
    ({"pyproject.toml": "[project]\n"}, [], ["tests/conftest.py"]),
    ({"ci/all.py": ""}, ["--test", "python3 ci/all.py"], ["ci/all.py"]),
    ({"README": ""}, [], ["test.sh"]),
], ids=["script", "make", "npm", "pytest", "given", "nothing"])
def test_init_writes_a_policy_that_protects_what_runs_the_tests(make_repo, files, flags, protected):
    repo = make_repo(files)
    admin = repo.clone(role="admin")
    ft(admin, "init", "--no-trial", *flags)
    assert tomllib.loads((admin.path / POLICY).read_text())["review"]["danger"] is True
    assert "warning" not in admin.change({}).text
    for path in protected:
        assert repo.propose({path: "changed\n"}).outcome["message"].startswith(f"{path} is protected")
    repo.propose({"src/main.c": "changed\n"}).landed()


def test_init_replaces_nothing_and_its_examples_are_sound(make_repo):
    clone = make_repo({"README": ""}).clone()
    ft(clone, "init")
    lines = (clone.path / POLICY).read_text().splitlines()
    examples = "".join(line[2:] + "\n" if line.startswith("# [") or " = " in line[:18] and line[0] == "#"
                       else line + "\n" for line in lines)
    assert {"rule", "lanes", "check"} <= set(tomllib.loads(examples))
    (clone.path / POLICY).write_text(examples)
    assert "already there" in ft(clone, "init", status=2).stderr
    ft(clone, "check")


DEPENDENCY = {"devDependencies": {"left-pad": "1"}}
PYTHON = "[project]\nname = 'app'\ndependencies = ['a']\n"


@pytest.mark.parametrize("files, test, setup, generated", [
    ({"package.json": manifest(**DEPENDENCY)}, "npm test", "npm install --no-package-lock", None),
    ({"package.json": manifest(), "package-lock.json": "{}"}, "npm test", "npm ci", "/package-lock.json"),
    ({"package.json": "\ufeff" + manifest(), "pnpm-lock.yaml": "lockfileVersion: '6.0'\n"}, "pnpm test",
     "pnpm@8; } && pnpm install --frozen-lockfile", "/pnpm-lock.yaml"),
    ({"package.json": manifest(), "yarn.lock": "# v1\n"}, "yarn test", "yarn install --frozen-lockfile", "/yarn.lock"),
    ({"package.json": manifest(packageManager="yarn@4.5.0+sha224.ab"), "yarn.lock": "__metadata:\n"}, "yarn test",
     "@yarnpkg/cli-dist@4.5.0 && yarn install --immutable", "/yarn.lock"),
    ({"package.json": manifest(packageManager="bun@1.2.20"), "bun.lock": "{}", "yarn.lock": ""}, "bun run test",
     "bun@1.2.20 && bun install --frozen-lockfile", "/bun.lock"),
    ({"package.json": manifest(packageManager="bun@$(id)"), "bun.lockb": ""}, "bun run test", "bun@1; }", "/bun.lockb"),
    ({"pyproject.toml": PYTHON + "[project.optional-dependencies]\ntest = ['b']\n"}, "python3 -m pytest",
     "pytest -e '.[test]'", None),
    ({"requirements.txt": "a\n", "test_a.py": ""}, "python3 -m pytest", "-r requirements.txt", None),
    ({"pyproject.toml": PYTHON + "[dependency-groups]\ntests = ['b']\n", "uv.lock": ""}, "uv run",
     "uv sync --frozen --group tests", "/uv.lock"),
    ({"go.mod": "module a\nrequire b v1.0.0\n"}, "go test ./...", "go mod download", "/go.sum"),
    ({"go.mod": "module a\nrequire b v1.0.0\n", "Makefile": "test:\n"}, "make test", "go mod download", "/go.sum"),
    ({"Cargo.toml": "[package]\n", "Cargo.lock": "[[package]]\nsource = 'x'\n"}, "cargo test --offline",
     "cargo fetch --locked", "/Cargo.lock"),
    ({"pom.xml": "<project/>"}, "mvn --batch-mode --offline test", "mvn --batch-mode --quiet test", None),
], ids=lambda value: "+".join(value) if isinstance(value, dict) else "")
def test_the_installer_goes_by_the_lockfile(make_repo, files, test, setup, generated):
    clone = make_repo(files).clone()
    assert "has not been tried" in ft(clone, "init").stderr
    policy = written(clone)
    [suite] = policy["check"]
    assert suite["run"].startswith(test) and suite["when"] == "after"
    assert setup in suite["setup"] and setup in policy["work"]["setup"] and policy["work"]["setup_files"]
    assert [generator["paths"] for generator in policy.get("generate", [])] == ([[generated]] if generated else [])
    for command in (suite["setup"], policy["work"]["setup"]):
        run("sh", "-n", "-c", command)
    ft(clone, "check")


def lockfile(*names):
    packages = {"": {"name": "app", "version": "1.0.0", "dependencies": {name: f"file:{name}" for name in names}}}
    for name in names:
        packages |= {name: {"version": "1.0.0"}, f"node_modules/{name}": {"resolved": name, "link": True}}
    return json.dumps({"name": "app", "version": "1.0.0", "lockfileVersion": 3, "packages": packages})


NODE = {"package.json": manifest(dependencies={"pad": "file:pad"}), "package-lock.json": lockfile("pad"),
        "pad/package.json": '{"name": "pad", "version": "1.0.0"}', "pad/index.js": "",
        "test.js": "require('pad'); require('./app')\n", "app.js": ""}
CMAKE = {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(app NONE)\nenable_testing()\n"
                           "add_test(NAME app COMMAND sh ${CMAKE_SOURCE_DIR}/app.sh)\n", "app.sh": ""}


@pytest.mark.parametrize("files, source", [
    (NODE, "app.js"), (CMAKE, "app.sh"),
    ({"pytest.ini": "[pytest]\n", "test_a.py": "import app\ndef test_a(): pass\n", "app.py": ""}, "app.py"),
    (CMAKE | {"Makefile": "test:\n\tlint-that-is-missing\n"}, "app.sh"),
], ids=["npm", "cmake", "pytest", "past-make"])
def test_a_check_that_passes_its_trial_lands_as_the_gate(make_repo, files, source):
    repo = make_repo(files)
    admin = repo.clone(role="admin")
    answer = ft_json(admin, "init", "--land")
    assert answer["landed"] and answer["trial"]["status"] == "passed" and admin.id() == repo.tip()
    assert len(written(admin).get("generate", [])) == (files is NODE)
    assert settled(repo)["health"] == "green"
    assert repo.propose({source: "raise(exit 1)\n"}).outcome["code"] == "check-failed"


def test_a_check_that_fails_its_trial_is_left_off_and_init_says_what_the_server_lacks(
        signals, start_server, make_repo):
    repo = make_repo({"test.sh": "frobnicate\n"}, server=start_server())
    admin = repo.clone(role="admin")
    said = ft(admin, "init", "--land", status=1).stdout
    assert "frobnicate is not in its sandbox" in said and "check" not in written(admin) and repo.tip() == repo.root

    (signals.path / "frobnicate").write_text('#!/bin/sh\ntest "$MODE" = fast\n')
    (signals.path / "frobnicate").chmod(0o755)
    (repo.server.data / "config.toml").write_text(
        f"{signals.config}path = '{signals.path}:/usr/bin:/bin'\nenv = {{ MODE = 'fast' }}\n")
    wait_for(lambda: "took up the changed config" in repo.server.log, "the config")
    ft(admin, "init", "--land", "--after")
    assert written(admin)["check"][0]["when"] == "after" and settled(repo)["health"] == "green"


def test_init_says_that_a_set_up_has_no_network_and_never_replaces_an_edited_policy(make_repo):
    repo = make_repo({"package.json": manifest(**DEPENDENCY),
                      ".npmrc": "registry=http://127.0.0.1:9/\nfetch-retries=0\n"})
    admin = repo.clone(role="admin")
    assert "setup-network = true" in ft(admin, "init").stdout
    assert "check" not in written(admin) and "work" in written(admin)
    (admin.path / POLICY).write_text((admin.path / POLICY).read_text() + "# Mine\n")
    assert "already there" in ft(admin, "init", status=2).stderr
    admin.land({})
    assert status(repo)["health"] != "red"


def test_land_proposes_nothing_but_the_policy_and_takes_an_admin(make_repo):
    repo = make_repo({"test.sh": "true\n"})
    admin, agent = repo.clone(role="admin"), repo.clone()
    admin.commit({"draft": ""})
    assert "not on trunk" in ft(admin, "init", "--land", status=2).stderr
    assert "admin" in ft(agent, "init", "--land", status=2).stderr and not (agent.path / POLICY).exists()
    repo.call("POST", "/trials", {"run": "true"}, agent.user).error(403)
    other = make_repo({"a": ""})
    other.call("GET", "/trials/" + repo.api("POST", "/trials", {"run": "true"})["id"]).error(404)


@pytest.mark.parametrize("path, text, is_held", [
    ("package.json", manifest(dependencies={"a": "1"}), False),
    ("package.json", "\ufeff" + json.dumps(json.loads(manifest()), indent=4, sort_keys=True), False),
    ("package.json", manifest("true"), True),
    ("package.json", manifest().replace("}}", '}, "scr\\u0069pts": {}}'), True),
    ("package.json", None, True), ("package.json", "{", True),
    ("pyproject.toml", "[project]\ndependencies = ['a']\n[tool.pytest.ini_options]\naddopts = '-q'\n", False),
    ("pyproject.toml", "tool.pytest.ini_options.addopts = '--co'\n", True),
])
def test_only_the_protected_keys_of_a_file_wait_for_a_person(make_repo, path, text, is_held):
    repo = make_repo({POLICY: '[review.protect_keys]\n"/package.json" = ["scripts"]\n"*.toml" = ["tool.pytest"]\n',
                      "package.json": manifest(), "pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-q'\n"})
    assert repo.propose({path: text}).outcome["status"] == ("held" if is_held else "landed")


def test_a_clone_becomes_a_repository_in_one_command(start_server, tmp_path):
    server, project = start_server(), tmp_path / "project"
    run("git", "init", "--quiet", "--initial-branch=master", project)
    create = (BIN / "gitd", "repo", "create", "web", "--from", project, "--data", server.data)
    assert "with commits" in run(*create, check=False).stderr
    (project / "test.sh").write_text("true\n")
    run("git", "add", ".", cwd=project)
    run("git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "Start", cwd=project)
    run(*create)
    run("git", "ft", "init", "--land", cwd=project)
    assert run("git", "ft", "doctor", cwd=project).stdout.count("problem") == 0
    assert server.api("GET", "/repos/web")["trunk"] == "master"
    assert server.api("GET", "/repos/web/status")["landings"] == 1
    assert "already" in run(*create, check=False).stderr


def problems(clone, **options):
    found = json.loads(clone.run("ft", "doctor", "--json", check=False, **options).stdout)
    listed = [f"{item['message']}; {item['hint']}" for item in found["findings"] if item["state"] == "problem"]
    assert found["ok"] == (not listed)
    return "\n".join(listed)


def test_doctor_finds_what_is_wrong_with_a_clone_and_its_hooks(repo, tmp_path):
    clone = repo.clone(env={"HOME": str(tmp_path), "CODEX_HOME": ""})
    assert "git ft setup" in problems(clone)
    ft(clone, "setup", "--agent", "claude", "--agent", "codex")
    assert "does not trust" in problems(clone)
    (tmp_path / ".codex").mkdir()
    ft(clone, "setup", "--agent", "codex")
    assert problems(clone) == "" and ft_json(clone, "reads")["reads"] == []
    settings = clone.path / ".claude/settings.local.json"
    settings.write_text(settings.read_text().replace(f"'{BIN}", f"touch {tmp_path}/ran; '{BIN}"))
    assert "git ft setup --agent claude" in problems(clone) and not (tmp_path / "ran").exists()
    settings.unlink()
    assert "no hook for claude" in problems(clone)


def test_doctor_finds_what_is_wrong_with_the_server(start_server, make_repo):
    repo = make_repo({POLICY: check("false")}, server=start_server())
    clone = repo.clone(role="admin")
    ft(clone, "setup")
    settled(repo)
    assert "trunk is red" in problems(clone)
    repo.server.api("POST", "/keys/rotate", {})
    assert "not pinned" in problems(clone)
    repo.server.stop()
    assert "cannot fetch" in problems(clone)


def test_ctest_goes_before_a_makefile_and_cargo_cannot_switch_its_tests_off(make_repo):
    clone = make_repo({"CMakeLists.txt": "enable_testing()\n", "Makefile": "test:\n\ttrue\n"}).clone()
    assert "ctest" in ft_json(clone, "init", "--no-trial")["test"]
    package = '[package]\nname = "app"\n'
    repo = make_repo({"Cargo.toml": package})
    admin = repo.clone(role="admin")
    ft(admin, "init", "--no-trial")
    admin.land({})
    for more in ("autotests = false\n", "[lib]\ntest = false\n"):
        assert "is protected" in repo.propose({"Cargo.toml": package + more}).outcome["message"]


def test_a_cmake_directory_cannot_drop_its_tests(make_repo):
    admin = make_repo({"CMakeLists.txt": "enable_testing()\n", "tests/CMakeLists.txt": "ADD_TEST(a a)\n",
                       "src/CMakeLists.txt": ""}).clone(role="admin")
    ft(admin, "init", "--no-trial")
    assert {path for path in written(admin)["review"]["protect"] if "CMake" in path} == {
        "/CMakeLists.txt", "/tests/CMakeLists.txt"}


def test_another_command_may_follow_a_failed_trial(make_repo):
    admin = make_repo({"test.sh": "false\n"}).clone(role="admin")
    ft(admin, "init", "--land", status=1)
    ft(admin, "init", "--land", "--test", "exit 2", status=1)
    ft(admin, "init", "--land", "--test", "true")
    assert written(admin)["check"][0]["run"] == "true"
