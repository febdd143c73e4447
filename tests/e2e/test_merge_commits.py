"""A proposal that holds a merge lands its own work, and nobody else's a second time."""
from harness import numbered


def test_a_merge_with_trunk_from_before_ones_own_landing_goes_back_until_it_is_pulled(make_repo):
    repo = make_repo({"log": "start\n"})
    agent, other = repo.clones(2)
    other.land({"log": "start\ntodo\n", "secret": "1\n"})
    agent.git("fetch")
    agent.land({"mine": "1\n"})
    other.land({"log": "start\ndone\n", "secret": None})
    agent.git("merge", "origin/main")
    agent.change({"more": "1\n"}).refused("conflict")
    agent.git("pull", "--no-rebase")
    agent.propose().landed()
    assert repo.files() == {"log": "start\ndone\n", "mine": "1\n", "more": "1\n"}


def test_an_amended_merge_has_already_landed(repo):
    agent = repo.clone()
    repo.clone().land({"theirs": "1\n"})
    agent.commit({"mine": "1\n"})
    agent.git("pull", "--no-rebase")
    agent.propose().landed()
    agent.amend({"extra": "1\n"})
    agent.propose().refused("already-landed")


def test_after_a_merge_a_new_commit_may_add_a_line_that_landed_before(make_repo):
    repo = make_repo({"code": numbered(10)})
    agent = repo.clone()
    agent.land({"code": "return None\n" + numbered(10)})
    repo.clone().land({"theirs": "1\n"})
    agent.git("pull", "--no-rebase")
    agent.land({"code": "return None\n" + numbered(10) + "return None\n"})
    assert repo.files()["code"].count("return None") == 2


def test_a_hunk_of_bare_punctuation_does_not_come_back_through_a_rebase(make_repo):
    repo = make_repo({"code": "a\n"})
    agent = repo.clone()
    agent.land({"code": "a\n}\n"})
    repo.clone().land({"code": "a\n"})
    agent.git("fetch")
    agent.git("rebase", "--reapply-cherry-picks", "origin/main")
    agent.propose().refused("already-landed")
