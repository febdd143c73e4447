"""Signing in through a real Gitea, in a real browser."""
import contextlib

import pytest
from gitea import Gitea, free_port
from harness import run, wait_for

PASSWORD = "Only-for-this-test-1"


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    with contextlib.closing(Gitea(tmp_path_factory.mktemp("gitea"))) as running:
        assert running.call("POST", "/orgs", {"username": "shop"})[0] == 201
        yield running


def sign_in(browser, gitea, configured, name):
    address = f"127.0.0.1:{free_port()}"
    _, client = gitea.call("POST", "/user/applications/oauth2", {
        "name": name, "confidential_client": True, "redirect_uris": [f"http://{address}/-/sign-in"]})
    server = configured(f"[oidc]\nissuer = '{gitea.address}'\nlabel = 'Gitea'\nclient-id = '{client['client_id']}'\n"
                        f"client-secret = '{client['client_secret']}'\nmembers = ['shop']\nadmins = ['shop:owners']\n")
    server.flags += ["--http", address]
    server.restart()
    run(*gitea.command, "admin", "user", "change-password", "--username", name, "--password", PASSWORD,
        "--must-change-password=false", env=gitea.env)
    browser.driver.execute_cdp_cmd("Network.clearBrowserCookies", {})
    browser.open(server.url)
    browser.click("Sign in with Gitea")
    browser.fill("user_name", name)
    browser.fill("password", PASSWORD + "\n")
    wait_for(lambda: browser.all("#authorize-app"), "Gitea to ask for consent")[0].click()
    return server


def test_a_team_of_an_organisation_gives_the_role(browser, gitea, configured):
    server = sign_in(browser, gitea, configured, "person")
    browser.see("New repository")
    user = server.api("GET", "/users/person")
    assert (user["role"], sorted(user["groups"])) == ("admin", ["shop", "shop:owners"])
    assert not [error for error in browser.errors() if server.url in error]


def test_a_stranger_is_not_admitted(browser, gitea, configured):
    server = sign_in(browser, gitea, configured, "stranger")
    browser.see("no group that this server admits")
    assert server.call("GET", "/users/stranger").status == 404
    assert all("403" in error for error in browser.errors() if server.url in error)
