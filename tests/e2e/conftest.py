"""Fixtures for the end-to-end tests, which drive the programs in $FT_BIN (default build/bin)."""
import contextlib
import shutil

import pytest

pytest.register_assert_rewrite("harness")

from harness import BIN, Repo, Server  # noqa: E402
from harness.browser import Browser  # noqa: E402
from harness.checks import Signals  # noqa: E402
from harness.cluster import Cluster  # noqa: E402
from harness.hosts import DaemonHost  # noqa: E402
from harness.sanitizers import assert_no_report_was_filed  # noqa: E402


def pytest_sessionstart():
    if not (BIN / "gitd").exists():
        pytest.exit(f"{BIN / 'gitd'} is missing. Run `make build`, or set FT_BIN to the folder that holds it.", 2)


@pytest.fixture(autouse=True)
def no_sanitizer_report():
    """It is set up first, so it looks after the test's own servers have stopped."""
    yield
    assert_no_report_was_filed()


@pytest.fixture(autouse=True, scope="session")
def no_sanitizer_report_at_the_end():
    """The same for servers that tests share."""
    yield
    assert_no_report_was_filed()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The server that a worker's tests share. A test that stops or configures one uses `start_server`."""
    with Server(tmp_path_factory.mktemp("server")) as shared:
        yield shared
    shutil.rmtree(shared.data)


@pytest.fixture
def start_server(tmp_path_factory):
    """`start_server(*flags, env={...}, limits={...})` gives a running server for this test alone."""
    with contextlib.ExitStack() as servers:
        yield lambda *flags, **options: servers.enter_context(
            Server(tmp_path_factory.mktemp("server"), *flags, **options))


@pytest.fixture
def make_repo(request, start_server, tmp_path):
    """`make_repo(files, server=..., **fields)` gives a repository that is audited when the test ends.

    It asks for `start_server` only so that those servers outlive the audit.
    """
    audited = []

    def make(files=None, server=None, audit=True, **fields):
        repo = Repo(server or request.getfixturevalue("server"), tmp_path, files, **fields)
        if audit:
            audited.append(repo)
        return repo

    yield make
    for repo in audited:
        if not repo.server.running:
            repo.server.start()
        repo.audit()


@pytest.fixture
def configured(start_server, tmp_path_factory):
    """`configured(text, **options)` gives a running server with that config file."""
    def start(text, **options):
        file = tmp_path_factory.mktemp("config") / "config.toml"
        file.write_text(text)
        return start_server("--config", file, **options)
    return start


@pytest.fixture
def start_cluster(tmp_path_factory):
    """`start_cluster(nodes, **options)` gives a running cluster, with its own NATS, for this test alone."""
    with contextlib.ExitStack() as clusters:
        yield lambda nodes, **options: clusters.enter_context(
            Cluster(tmp_path_factory.mktemp("cluster"), **options)).grow(nodes)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Three nodes that the tests of one file share, and leave running."""
    with Cluster(tmp_path_factory.mktemp("cluster")) as shared:
        yield shared.grow(3)


@pytest.fixture(scope="module")
def chromium():
    with contextlib.closing(Browser()) as browser:
        yield browser


@pytest.fixture
def browser(chromium, start_server):
    """It asks for `start_server` only so that it leaves a page before that page's server stops."""
    chromium.errors()
    yield chromium
    errors = chromium.errors()
    chromium.forget()
    chromium.show_as()
    assert errors == []


@pytest.fixture
def signals():
    """Ask for it before the fixtures that start servers, so that it outlives them."""
    with contextlib.closing(Signals()) as made:
        yield made


@pytest.fixture
def host(tmp_path):
    """Another git host, whose one repository has a README on main."""
    with contextlib.closing(DaemonHost(tmp_path)) as made:
        yield made


@pytest.fixture
def fronted(host, start_server, make_repo):
    """`fronted(**settings)` gives a repository in front of `host`, which never polls unless it is told to."""
    def make(server=None, audit=True, **settings):
        repo = make_repo(server=server or start_server(), audit=audit,
                         upstream={"url": host.url, "pollSeconds": 3600} | settings)
        repo.root, repo.initial_files = repo.tip(), repo.files()
        return repo
    return make


@pytest.fixture
def repo(make_repo):
    """A repository whose trunk is one imported commit with a README."""
    return make_repo({"README": "Read me\n"})


@pytest.fixture
def race(make_repo):
    """`race(base, trunk, mine)` lands `trunk`, then proposes `mine` from `base`. Returns the repository and push."""
    def run_race(base, trunk, mine, *options):
        repo = make_repo({"keep": ""} | {path: value for path, value in base.items() if value is not None})
        repo.propose(trunk).landed()
        return repo, repo.propose(mine, *options)
    return run_race
