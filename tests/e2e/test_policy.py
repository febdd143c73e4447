"""The hold on .fasttrunk, and the policy file's lanes and merge settings."""
import pytest
from harness import POLICY, symlink

NO_INSERTIONS = "[merge]\ninsertions = false\n"


@pytest.fixture
def admin(server):
    return server.add_user("admin")


@pytest.mark.parametrize("files", [
    {POLICY: ""}, {".fasttrunk/notes.txt": "1\n"}, {".fasttrunk/rules/a.toml": ""}, {".FastTrunk/policy.toml": ""},
    {".FASTTRUNK": "a file\n"}, {".fasttrunk": symlink("elsewhere")},
], ids=str)
def test_a_change_to_fasttrunk_is_held_without_any_policy(repo, files):
    # Where a directory should be, a file is no policy at all.
    repo.propose(files).failed("(held|rule)" if ".fasttrunk" in files else "held")
    assert repo.tip() == repo.root


@pytest.mark.parametrize("role, code", [("agent", "held"), ("member", "held"), ("admin", None), ("owner", None)])
def test_only_an_admins_change_goes_straight_in(repo, role, code):
    user = repo.server.owner if role == "owner" else repo.server.add_user(role)
    assert repo.propose({POLICY: NO_INSERTIONS}, user=user).outcome.get("code") == code


def test_an_admins_narrowed_token_is_held(repo, admin):
    repo.propose({POLICY: ""}, user=repo.server.narrow(admin, role="agent")).refused("held")


def test_deleting_the_policy_is_held(make_repo):
    make_repo({POLICY: NO_INSERTIONS, "README": ""}).propose({POLICY: None}).refused("held")


def test_similar_names_are_not_held(repo):
    repo.propose({".fasttrunk.md": "1", "src/.fasttrunk/policy.toml": "not toml", "fasttrunk/x": "1"}).landed()


def test_every_commit_is_screened_even_if_a_later_one_undoes_it(repo):
    agent = repo.clone()
    agent.commit({POLICY: ""})
    agent.change({POLICY: None, "harmless": "1\n"}).refused("held")


def test_validation_comes_before_the_hold(repo):
    repo.propose({"README": "moved\n"}).landed()
    repo.propose({POLICY: ""}, "read=README").refused("stale-read")


BROKEN = {
    "[merge\n": "policy.toml",
    "[mrege]\n": "mrege",
    "[merge]\ninsertion = true\n": "insertion",
    "[merge]\ninsertions = 'no'\n": "insertions",
    "[merge]\ninsertions = ['']\n": "insertions",
    f"[review]\nprotect = ['{'{a,b}' * 13}']\n": "4096 forms",
    f"[[check]]\nname = 'a'\nrun = 'true'\npaths = ['{'{a,b}' * 13}']\n": "check.paths",
    "merge = 1\n": "merge",
    "[lanes]\napi = 'src/**'\n": "api",
    "[lanes]\napi = [1]\n": "api",
    "[review]\nprotects = []\n": "protects",
    "[[rule]]\nid = 'a'\nforbid = '('\n": "forbid",
    "[[check]]\nname = 'a'\nrun = 'true'\nwhen = 'sometimes'\n": "when",
}


def test_a_policy_that_does_not_parse_is_returned_naming_the_fault(repo, admin):
    for policy, named in BROKEN.items():
        for user in (admin, None):
            assert named in repo.propose({POLICY: policy}, user=user).refused("rule").text
    assert repo.tip() == repo.root


def test_a_rules_file_that_does_not_parse_is_returned(repo, admin):
    assert "bad.toml" in repo.propose({".fasttrunk/rules/bad.toml": "[[rule"}, user=admin).refused("rule").text


def test_two_good_edits_that_merge_into_a_broken_policy_do_not_both_land(make_repo, admin):
    repo = make_repo({POLICY: "[lanes]\nweb = ['w']\n"})
    repo.propose({POLICY: "[lanes]\napi = ['a/**']\nweb = ['w']\n"}, user=admin).landed()
    repo.propose({POLICY: "[lanes]\nweb = ['w']\napi = ['b/**']\n"}, user=admin).refused("conflict")


def test_a_broken_policy_from_an_import_can_be_repaired(make_repo, admin):
    repo = make_repo({POLICY: "[merge\n"})
    repo.propose({POLICY: "[merge]\n"}, user=admin).landed()
    repo.propose().landed()


def test_a_policy_with_every_table_lands_with_no_warning(repo, admin):
    policy = ("[leases]\nseconds = 60\nturns = false\n[review]\nprotect = ['infra/**']\ndanger = true\n"
              "[[rule]]\nid = 'a'\npaths = ['src/**']\nforbid = 'x'\nhint = 'No x.'\n"
              "[[check]]\nname = 'unit'\nrun = 'true'\nwhen = 'after'\npaths = ['src/**']\ntimeout = 5\n")
    pushed = repo.propose({POLICY: policy}, user=admin)
    pushed.landed()
    assert not pushed.outcome.get("remarks")


def test_the_insertions_setting_comes_from_trunk_as_it_is_now(make_repo, admin):
    repo = make_repo({"NEWS": "one\n"})
    repo.propose({"NEWS": "one\na\n"}).landed()
    repo.propose({"NEWS": "one\nb\n", POLICY: NO_INSERTIONS}, user=admin).landed()
    repo.propose({"NEWS": "one\nc\n"}).refused("conflict")
    repo.clone(user=admin).land({POLICY: None})
    repo.propose({"NEWS": "one\nc\n"}).landed()
    assert repo.files() == {"NEWS": "one\na\nb\nc\n"}


def test_an_imported_policy_is_in_force(make_repo):
    repo = make_repo({"NEWS": "one\n", POLICY: NO_INSERTIONS})
    repo.propose({"NEWS": "one\na\n"}).landed()
    repo.propose({"NEWS": "one\nb\n"}).refused("conflict")


def lane_of(repo, *paths):
    return repo.lineage(repo.propose(dict.fromkeys(paths, "1\n")).landed())["lane"]


def test_the_default_lane_is_the_top_level_directory_with_most_writes(repo):
    assert lane_of(repo, "api/a", "web/a", "web/deep/b").rstrip("/") == "web"


def test_lanes_follow_the_policys_globs(make_repo):
    repo = make_repo({POLICY: "[lanes]\nservice = ['src/api/**']\nprose = ['*.md']\n"})
    assert lane_of(repo, "src/api/v1/a.ts") == "service"
    assert lane_of(repo, "src/deep/guide.md") == "prose"
    assert lane_of(repo, "src/web/a.ts") not in ("service", "prose")


def test_a_pattern_with_many_forms_protects_every_one(make_repo):
    digit = "{0,1,2,3,4,5,6,7,8,9}"
    repo = make_repo({POLICY: f"[review]\nprotect = ['{digit}/{digit}/{digit}', 'a}}b/{{c,d}}']\n"})
    for path in ("0/0/0", "5/1/7", "9/9/9", "a}b/d"):
        repo.propose({path: ""}).failed("held")
    repo.propose({"9/9/x": ""}).landed()
