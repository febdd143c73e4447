"""Signing in through an OpenID provider, and the pages for users, tokens, keys and repositories."""
import contextlib
import json
import time
from urllib.parse import parse_qsl, urlsplit

import pytest
from harness import BIN, Server, User, run, unique, wait_for
from harness.hosts import make_ssh_key
from harness.provider import CLIENT, SECRET, Provider, rsa_key


@pytest.fixture(scope="module")
def shared_provider():
    with contextlib.closing(Provider()) as running:
        yield running


@pytest.fixture
def provider(shared_provider):
    shared_provider.reset(unique("person"))
    return shared_provider


@pytest.fixture(scope="module")
def guarded(shared_provider, tmp_path_factory):
    home = tmp_path_factory.mktemp("guarded")
    (home / "config.toml").write_text(shared_provider.config())
    with Server(home, "--config", home / "config.toml") as running:
        yield running
    assert SECRET not in running.log


def begin(server, provider):
    """The fields with which a browser would finish."""
    begun = server.request("POST", "/api/v1/sign-in/start").json
    return dict(parse_qsl(urlsplit(provider.authorize(begun["url"])).query)) | {"ticket": begun["ticket"]}


def finish(server, fields):
    return server.request("POST", "/api/v1/sign-in/finish", json.dumps(fields))


def sign_in(server, provider):
    answer = finish(server, begin(server, provider))
    assert answer.status == 201, answer.body
    return User(answer.json["user"], answer.json["token"])


@pytest.mark.parametrize("algorithm", ["RS256", "ES256"])
def test_groups_give_the_role_at_each_sign_in_and_the_subject_gives_the_user(guarded, provider, algorithm):
    provider.algorithm = algorithm
    first = sign_in(guarded, provider)
    assert guarded.api("GET", "/me", user=first)["role"] == "member"
    provider.claims.update(groups=["staff", "leads"], preferred_username="renamed")
    second = sign_in(guarded, provider)
    user = guarded.api("GET", f"/users/{first.name}", user=second)
    assert (second.name, user["role"], user["groups"]) == (first.name, "admin", ["staff", "leads"])


@pytest.mark.parametrize("claims, cause", [
    ({"iss": "https://elsewhere.invalid"}, "another issuer"), ({"aud": "other"}, "another audience"),
    ({"aud": None}, "another audience"), ({"aud": [CLIENT, "other"]}, "another audience"),
    ({"azp": "other"}, "another audience"), ({"nonce": "other"}, "nonce"), ({"nonce": None}, "nonce"),
    ({"exp": 1}, "expired"), ({"exp": None}, "expired"), ({"exp": "never"}, "expired"),
    ({"nbf": 2 ** 40}, "not valid yet"), ({"sub": None}, "no subject"), ({"groups": ["guests"]}, "no group"),
    ({"groups": None}, "no group"), ({"groups": {"staff": 1}}, "no group")], ids=str)
def test_a_wrong_claim_is_refused(guarded, provider, claims, cause):
    provider.claims.update(claims)
    assert cause in finish(guarded, begin(guarded, provider)).error(403)["message"]
    assert guarded.call("GET", f"/users/{provider.claims['preferred_username']}").status == 404


@pytest.mark.parametrize("algorithm", ["none", "HS256", "RS256"])
def test_only_a_published_key_counts(guarded, provider, algorithm):
    provider.algorithm, provider.signer = algorithm, rsa_key()
    assert "not signed" in finish(guarded, begin(guarded, provider)).error(403)["message"]


def test_a_code_works_once_and_only_in_the_browser_that_began(guarded, provider):
    mine, other, third = (begin(guarded, provider) for _ in range(3))
    assert "state" in finish(guarded, other | {"ticket": mine["ticket"]}).error(403)["message"]
    assert "invalid_grant" in finish(guarded, mine | {"code": third["code"]}).error(403)["message"]
    assert [finish(guarded, mine).status for _ in range(2)] == [201, 403]


def test_nobody_is_admitted_by_default(configured, provider):
    server = configured(provider.config(roles=""))
    assert "gave staff" in finish(server, begin(server, provider)).error(403)["hint"]


def test_the_user_info_fills_in_only_for_the_same_subject(guarded, provider):
    name = provider.claims["preferred_username"]
    provider.claims.update(groups=None, preferred_username=None)
    provider.info.update(groups="leads", preferred_username=f"{name}@example.com")
    assert guarded.api("GET", "/me", user=sign_in(guarded, provider))["user"] == name
    provider.info["sub"] = "other"
    assert "someone else" in finish(guarded, begin(guarded, provider)).error(403)["message"]


def test_a_name_takes_over_no_user_until_an_admin_links_them(guarded, provider):
    local = guarded.add_user("member")
    provider.claims["preferred_username"] = local.name.upper()
    identity = finish(guarded, begin(guarded, provider)).error(409)["hint"].split()[-1]
    run(BIN / "gitd", "user", "set", local.name, "--identity", identity, "--data", guarded.data)
    assert sign_in(guarded, provider).name == local.name
    guarded.call("PATCH", f"/users/{guarded.add_user().name}", {"identity": identity}).error(409)


def test_whoever_has_left_the_groups_loses_access_until_they_are_back(guarded, provider):
    session = sign_in(guarded, provider)
    lasting = User(session.name, guarded.api("POST", f"/users/{session.name}/tokens", {}, session)["token"])
    provider.claims["groups"] = []
    finish(guarded, begin(guarded, provider)).error(403)
    assert [guarded.call("GET", "/me", user=one).status for one in (session, lasting)] == [401, 401]
    provider.claims["groups"] = ["staff"]
    sign_in(guarded, provider)
    assert guarded.api("GET", "/me", user=lasting)["role"] == "member"


def test_only_a_session_from_an_unlimited_token_makes_lasting_ones(server):
    def session_of(user):
        return User(user.name, server.api("POST", "/sign-in/token", user=user)["token"])
    user = server.add_user("member")
    session = session_of(user)
    made = [server.call("POST", f"/users/{user.name}/tokens", {}, one).status
            for one in (session, session_of(session), server.narrow(session), session_of(server.narrow(user)))]
    assert made == [201, 403, 403, 403]


def test_a_session_an_identity_and_a_begun_sign_in_outlast_a_restart(configured, provider):
    server = configured("public-url = 'https://git.invalid'\n" + provider.config())
    session, begun = sign_in(server, provider), begin(server, provider)
    server.restart()
    assert server.call("POST", f"/users/{session.name}/tokens", {}, session).status == 201
    assert finish(server, begun).json["user"] == session.name


def test_any_node_of_a_cluster_finishes_what_another_began(start_cluster, provider):
    nodes = start_cluster(2, config="public-url = 'https://git.invalid'\n" + provider.config()).nodes
    for first, second in (nodes, nodes[::-1]):
        session = finish(second, begin(first, provider)).json
        assert first.api("GET", "/me", user=User(session["user"], session["token"]))["role"] == "member"


def test_a_provider_that_is_away_or_absent_is_named(configured, server):
    gone = Provider()
    gone.close()
    answer = configured(gone.config()).request("POST", "/api/v1/sign-in/start")
    assert "cannot be reached" in answer.error(503)["message"]
    assert "no provider" in server.request("POST", "/api/v1/sign-in/start").error(409)["message"]


@pytest.mark.parametrize("text, cause", [
    ("[oidc]\nissuer = 'http://login.invalid'\nclient-id = 'a'\n", "oidc.issuer"),
    ("[oidc]\nissuer = 'https://login.invalid'\n", "oidc.client-id: it is missing"),
    ("[oidc]\nissuer = 'https://login.invalid'\nclient-id = 'a'\nmembers = 'staff'\n", "oidc.members"),
    ("[oidc]\nowners = ['a']\n", "oidc.owners: there is no such key"), ("[[oidc]]\n", "one table")])
def test_a_mistake_in_the_config_is_named(tmp_path, text, cause):
    (tmp_path / "config.toml").write_text(text)
    assert cause in run(*Server(tmp_path, "--config", tmp_path / "config.toml").command(), check=False).stderr


def test_a_browser_comes_back_to_its_page_or_is_told_why_not(browser, guarded, provider, make_repo):
    repo = make_repo({"a": ""}, server=guarded)
    browser.open(f"{guarded.url}/{repo.name}/landings")
    provider.claims["exp"] = time.time() - 3600
    browser.click("Sign in with Work")
    browser.see("token has expired", "#top")
    assert all("403" in error for error in browser.errors())
    del provider.claims["exp"]
    browser.click("Sign in with Work")
    browser.see("The commits of main")
    assert browser.driver.current_url == f"{guarded.url}/{repo.name}/landings"


def test_an_admin_makes_a_repository_and_a_user_who_manages_their_own_credentials(browser, start_server, tmp_path):
    server = start_server()
    browser.open(f"{server.url}/#token={server.owner.token}")
    browser.click("New repository")
    browser.fill("name", "shop")
    browser.click("Create")
    browser.see("Trunk is empty")
    browser.open(f"{server.url}/-/users")
    browser.click("New user")
    browser.fill("name", "reviewer")
    browser.click("member", "option")
    browser.click("Add", "dialog button")
    first = wait_for(lambda: browser.text(".secret"), "the token")
    browser.click("Close")
    browser.click("reviewer")
    browser.click("Change")
    browser.fill("groups", "org/web, org/api")
    browser.click("Save")
    browser.see("org/web, org/api", ".facts")
    browser.click("Sign out")
    browser.fill("token", first + "\n")
    browser.click("reviewer", "#top a")

    browser.click("New token")
    browser.fill("label", "laptop")
    browser.click("Make")
    laptop = User("reviewer", wait_for(lambda: browser.text(".secret"), "the token"))
    assert server.api("GET", "/me", user=laptop)["role"] == "member"
    browser.click("Close")
    browser.click("Revoke", f"[data-key='{laptop.token.split('_')[1]}'] button")
    browser.click("Revoke", "dialog button")
    wait_for(lambda: server.call("GET", "/me", user=laptop).status == 401, "the revocation")
    browser.click("New SSH key")
    browser.fill("key", make_ssh_key(tmp_path / "key"))
    browser.click("Add", "dialog button")
    browser.see("SHA256:")
