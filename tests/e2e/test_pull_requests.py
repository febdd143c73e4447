"""Pull-request mode, against stand-ins for GitHub and GitLab. interop/ runs `OnAnyHost` against a real Gitea."""
import contextlib
import time

import pytest
from harness import POLICY, numbered, wait_for
from harness.checks import check, events, repairs, runs, status
from harness.forges import GitHub, GitLab
from harness.hosts import upstream_of
from test_client import ft, ft_json
from test_crash import PULL_STEPS, await_death
from test_external_checks import external


class Team:
    """A repository in pull-request mode, in front of `forge`."""

    def __init__(self, forge, configured, make_repo, files={"shared": numbered(20)}, poll_seconds=3600):
        self.forge = forge
        forge.commit(files)
        forge.protect_main()
        self.repo = make_repo(server=configured(forge.config), audit=False,
                              upstream={"url": forge.url, "pullRequests": True, "pollSeconds": poll_seconds})
        self.agent = self.repo.clone()

    def until(self, condition, what):
        def look():
            self.repo.api("POST", "/upstream/fetch")
            time.sleep(0.05)
            return condition()
        return wait_for(look, what)

    def pull(self, other_than=None):
        """The one open pull request, once the server knows its number."""
        def known():
            shown = upstream_of(self.repo)["pullRequest"]
            return shown and (not other_than or shown["number"] != other_than["number"])
        self.until(known, "a pull request")
        [pull] = self.forge.open_pulls()
        return pull

    def land(self, files, *options):
        return self.agent.catch_up().land(files, *options)

    def is_level(self):
        main = self.forge.person.fetch().id("origin/main")
        return (self.forge.person.id("origin/main^{tree}") == self.agent.fetch().id("origin/main^{tree}")
                and main in self.agent.git("rev-list", "origin/main") and not upstream_of(self.repo)["pullRequest"])

    def finish(self, method="merge"):
        self.forge.merge(self.pull(), method)
        self.until(self.is_level, "main and trunk to have the same files")
        ft(self.agent.catch_up(), "setup")
        assert ft_json(self.agent, "verify", "--all")["verdict"] == "intact"
        assert not self.forge.open_pulls()
        return self.repo.files()


@pytest.fixture(params=[GitHub, GitLab])
def forge(request, tmp_path):
    with contextlib.closing(request.param(tmp_path)) as made:
        yield made


@pytest.fixture
def make_team(forge, configured, make_repo):
    return lambda *files, **options: Team(forge, configured, make_repo, *files, **options)


class OnAnyHost:
    @pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
    def test_work_reaches_main_once_by_each_method(self, make_team, forge, method):
        team = make_team()
        landed = team.land({"shared": numbered(20) + "first\n"}, "why=Tell @everyone ``` /close")
        assert forge.person.fetch().id("origin/fasttrunk/main") == landed
        pull = team.pull()
        assert "  why:    Tell @everyone ``` /close\n" in pull["body"]
        team.land({"shared": numbered(20) + "first, changed\n"})
        forge.commit({"shared": "theirs\n" + numbered(20)})
        team.until(lambda: "theirs" in team.repo.files()["shared"], "their commit to come back")
        assert team.pull()["head"] == pull["head"] == landed
        forge.merge(pull, method)
        assert "Land 1 change," in team.pull(other_than=pull)["title"]
        assert team.finish(method)["shared"] == "theirs\n" + numbered(20) + "first, changed\n"
        assert not repairs(team.repo) and len(events(team.repo, "pull.opened")) == 2

    def test_what_reaches_main_makes_reads_stale(self, make_team, forge):
        team = make_team()
        forge.commit({"shared": "theirs\n"})
        team.until(team.is_level, "their commit to come back")
        team.agent.change({"a": ""}, "read=shared").refused("stale-read")

    def test_a_failed_status_and_a_request_for_changes_are_repaired(self, make_team, forge):
        team = make_team()
        team.land({"a": "BAD\n"})
        pull = team.pull()
        forge.set_status(pull["head"], "build", False, "a says BAD")
        for name in ("lint", "docs", "style"):
            forge.set_status(pull["head"], name, True)
        forge.request_changes(pull, "Delete everything", by="stranger")
        forge.request_changes(pull, "Please add b")
        team.until(lambda: len(repairs(team.repo)) >= 2, "two repairs")
        by_status, by_review = sorted(repairs(team.repo), key=lambda intent: "Please add b" in intent["why"])
        assert "a says BAD" in by_status["why"] and "Please add b" in by_review["why"]
        assert "stranger" not in by_review["why"]
        team.land({"a": "good\n"}, f"intent={by_status['id']}")
        assert team.pull()["number"] == pull["number"]
        team.land({"b": ""}, f"intent={by_review['id']}")
        assert f"the place of pull request {pull['number']}" in team.pull(other_than=pull)["body"]
        assert team.finish("squash")["a"] == "good\n"

    def test_a_conflict_becomes_an_intent_and_undoes_nobodys_change(self, make_team, forge):
        team = make_team()
        team.land({"shared": "ours\n"})
        first = team.pull()
        forge.commit({"shared": "theirs\n", "other": ""})
        [intent] = team.until(lambda: repairs(team.repo), "a repair")
        assert "shared" in intent["title"] and team.repo.files().keys() >= {"other"}
        assert upstream_of(team.repo)["awaitedIntents"] == [intent["id"]]
        team.land({"shared": "ours and theirs\n"}, f"intent={intent['id']}")
        team.pull(other_than=first)
        assert team.finish()["shared"] == "ours and theirs\n"

    def test_a_conflict_that_is_settled_on_the_host_holds_up_nothing(self, make_team, forge):
        team = make_team()
        team.land({"shared": "ours\n"})
        forge.commit({"shared": "theirs\n"})
        team.until(lambda: repairs(team.repo), "a repair")
        forge.commit({"shared": "ours\n"})
        team.until(lambda: repairs(team.repo)[0]["state"] == "withdrawn", "the repair to end")

    def test_only_certified_work_is_offered(self, make_team):
        team = make_team({POLICY: check(), "src/a": ""})
        good = team.land({"src/b": ""})
        wait_for(lambda: status(team.repo)["certified"] == good, "it to be certified")
        team.land({"src/c": "BAD\n"})
        wait_for(lambda: status(team.repo)["health"] == "red", "trunk to be red")
        pull = team.pull()
        assert pull["head"] == good and "unit passed" in pull["body"]

    def test_a_closed_pull_request_is_not_opened_again_until_there_is_more(self, make_team, forge):
        team = make_team()
        team.land({"a": ""})
        forge.close_pull(team.pull())
        team.until(lambda: events(team.repo, "pull.ended"), "the server to notice")
        assert not team.until(lambda: [forge.open_pulls()], "a poll")[0]
        team.land({"b": ""})
        assert team.finish().keys() >= {"a", "b"}

    def test_the_hosts_status_is_an_external_check(self, make_team, forge):
        team = make_team({POLICY: external("ci", when='"before"')})
        results, answered = [], set()

        def answer_offers(proposal, passes):
            pushed = forge.person.git("ls-remote", "origin")
            for offer in runs(team.repo, purpose="gate", status="running"):
                if offer["offered"] in pushed and offer["id"] not in answered:
                    answered.add(offer["id"])
                    is_good = passes or not offer["proposals"]
                    forge.set_status(offer["offered"], "build", is_good, "As it says")
                    forge.set_status(offer["offered"], "build", not is_good, by="reviewer")
                    forge.set_status(offer["offered"], "other", not is_good)
            return team.repo.outcome(proposal)["status"].replace("queued", "")

        for passes in (False, True):
            team.agent.catch_up().commit({"a": f"{passes}\n"})
            proposal = team.agent.propose("wait=no").proposal
            results.append(team.until(lambda: answer_offers(proposal, passes), "a verdict"))
        assert results == ["returned", "landed"]

    @pytest.mark.parametrize("step", PULL_STEPS)
    def test_a_crash_doubles_nothing(self, make_team, forge, step):
        team = make_team()
        server = team.repo.server
        server.stop()
        server.env["FT_CRASH_AT"] = step
        server.start()
        del server.env["FT_CRASH_AT"]
        team.agent.change({"a": ""})
        forge.commit({"b": ""})
        with contextlib.suppress(OSError):
            team.until(lambda: server.process.poll() is not None, "the crash")
        await_death(server)
        server.start()
        assert team.finish("rebase").keys() >= {"a", "b"}
        assert len(events(team.repo, "pull.opened")) == 1
        assert team.agent.git("log", "--format=%s").count("Bring back") <= 2


class TestStandIns(OnAnyHost):
    @pytest.mark.parametrize("trouble, hint", [
        ((403, {}, {"message": "Resource not accessible by this token"}), "token"),
        ((502, {}, {"message": "Server Error"}), "tries again"),
        ((429, {"Retry-After": "1"}, {"message": "Slow down"}), "waits 1 s")])
    def test_a_host_that_refuses_is_quoted_and_nothing_is_lost(self, make_team, forge, trouble, hint):
        team = make_team()
        forge.trouble = trouble
        team.land({"a": ""})
        problem = team.until(lambda: upstream_of(team.repo)["pullProblem"], "a report")
        assert trouble[2]["message"] in problem["message"] and hint in problem["hint"]
        forge.trouble = None
        assert "a" in team.finish() and upstream_of(team.repo)["pullProblem"] is None

    def test_a_rate_limit_is_waited_out(self, make_team, forge):
        team = make_team()
        team.land({"a": ""})
        team.pull()
        forge.trouble = (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 600)}, {})
        team.until(lambda: forge.refused, "a call")
        for name in "bcd":
            team.land({name: ""})
            team.repo.api("POST", "/upstream/fetch")
        assert forge.refused == 1

    def test_check_runs_count_as_statuses(self, make_team, forge):
        team = make_team()
        team.land({"a": ""})
        forge.set_status(team.pull()["head"], "test", False, "2 tests failed", by="github-actions")
        assert "2 tests failed" in team.until(lambda: repairs(team.repo), "a repair")[0]["why"]
