"""A running server takes up what is saved in its config file."""
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import POLICY, wait_for
from harness.checks import check, wait_for_run
from harness.models import StandIn


def save(server, text, awaited="msg=serving"):
    """Returns once the log has `awaited` one more time."""
    wait_for(lambda: "msg=serving" in server.log, "the line about its start")
    count = server.log.count(awaited)
    (server.data / "config.toml").write_text(text)
    wait_for(lambda: server.log.count(awaited) > count, awaited)


def test_the_settings_of_checks_change_under_a_running_check_and_a_waiting_push(signals, start_server, make_repo):
    server = start_server()
    save(server, signals.config, "took up")
    repo = make_repo({POLICY: check(f"{signals.wait_while('hold')}; test -z \"$LATER\"", when="before")}, server=server)
    signals.set("hold")
    with ThreadPoolExecutor() as pool:
        pushed = pool.submit(repo.propose)
        wait_for_run(repo, purpose="gate")
        wait_for(lambda: len(list(server.data.glob("**/scratch-*/log"))) > 0, "the check to start")
        save(server, "log-level = 'debug'\n" + signals.config + "env = { LATER = 'yes' }\n", "took up")
        signals.clear("hold")
        pushed.result().landed()
    assert repo.propose().outcome["code"] == "check-failed" and server.log.count("msg=serving") == 1


def test_other_settings_are_taken_up_on_the_same_port_and_no_connection_is_refused(start_server, make_repo):
    server, model = start_server(), StandIn("openai")
    repo = make_repo({POLICY: "[review]\ndanger = true\n"}, server=server)
    (server.data / "config.toml").write_text("[limits]\nproposal_paths_max = 1\n" + model.config())
    while server.log.count("msg=serving") < 2:
        socket.create_connection(("127.0.0.1", server.port)).close()
    assert repo.propose({"a": "", "b": ""}).outcome["code"] == "too-large"
    model.will(model.verdict("reject"))
    assert repo.propose({"package.json": "{}"}).outcome["code"] == "rejected"
    save(server, "")
    repo.propose({"a": "", "b": ""}).landed()
    model.close()


@pytest.mark.parametrize("text, cause", [
    ("[limits\n", "config.toml:1"), ("[checks]\nmount = []\n", "no such setting"), ("node = 'a'\n", "nats"),
    ("tls-cert = 'format'\ntls-key = 'format'\n", "format")])
def test_a_config_that_cannot_be_used_is_logged_and_the_last_one_stays(start_server, make_repo, text, cause):
    server = start_server()
    save(server, "[limits]\nproposal_paths_max = 1\n")
    repo = make_repo({"a": ""}, server=server)
    save(server, text, "is not taken up")
    assert cause in server.log.partition("is not taken up")[2]
    assert repo.propose({"b": "", "c": ""}).outcome["code"] == "too-large"
    admin = repo.clone(role="admin")
    assert "has refused its changed config" in admin.run("ft", "doctor", check=False).stdout
    save(server, "log-level = 'info'\n")
    assert "config" not in admin.run("ft", "doctor", check=False).stdout


def test_a_release_ends_before_the_services_are_opened_again(start_server, make_repo, tmp_path):
    server = start_server()
    release = (f"[[release]]\nrepo = 'web'\nsandbox = false\n"
               f"run = 'echo begun >>{tmp_path}/runs; until [ -e {tmp_path}/go ]; do sleep 0.02; done'\n")
    save(server, release)
    make_repo({POLICY: check("true")}, server=server, name="web")
    wait_for((tmp_path / "runs").exists, "the release")
    save(server, release + "[limits]\nproposal_paths_max = 1\n", "waits for a release")
    (tmp_path / "go").touch()
    wait_for(lambda: server.log.count("msg=serving") == 3, "the new config")
    assert (tmp_path / "runs").read_text() == "begun\n"


def test_each_node_of_a_cluster_takes_up_its_own_config(start_cluster, make_repo):
    cluster = start_cluster(2)
    repo = make_repo({"a": ""}, server=cluster.nodes[0])
    for node in cluster.nodes:
        save(node, "[limits]\nproposal_paths_max = 1\n")
    wait_for(lambda: repo.propose({"b": "", "c": ""}).outcome.get("code") == "too-large", "a leader")
