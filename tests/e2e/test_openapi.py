"""The API's description, held against the routes that the server has and the answers that it gives."""
import re

import jsonschema
import pytest
import yaml
from harness import POLICY
from harness.checks import check, settled

ROLES = ["agent", "member", "admin", "owner"]


@pytest.fixture(scope="module")
def description(server):
    return yaml.safe_load(server.request("GET", "/api/v1/openapi.yaml").body)


def operations(description):
    return [(method.upper(), path, operation) for path, item in description["paths"].items()
            for method, operation in item.items() if method != "parameters"]


def closed(part):
    """The same, but an object may have only the fields that are described."""
    if not isinstance(part, dict):
        return [closed(item) for item in part] if isinstance(part, list) else part
    strict = {"additionalProperties": False} if part.get("properties") else {}
    return {key: closed(value) for key, value in part.items()} | strict


def test_it_has_exactly_the_routes_of_the_server(server, description):
    described = [(method, re.sub(r"\{\w+\}", "*", path)[1:]) for method, path, _ in operations(description)]
    served = [(route["method"], route["path"]) for route in server.items("/routes")]
    assert sorted(described) == sorted(route for route in served if not route[1].startswith("leases"))
    assert len({operation["operationId"] for *_, operation in operations(description)}) == len(described)


def test_bodies_have_the_fields_and_calls_need_the_roles_that_it_says(server, make_repo, description):
    repo = make_repo({"a": ""}, public=True)
    repo.api("POST", "/requests", {"text": "Do it"})
    viewer = server.add_user("viewer")
    for method, path, operation in operations(description):
        address = path.format(repo=repo.name, user=viewer.name, id="1", commit=repo.root, node="one")
        security = operation.get("security", description["security"])
        assert (server.request(method, f"/api/v1{address}", "{}").status == 401) == ({} not in security), path
        if roles := security[-1]["token"]:
            assert server.call(method, address, {}, viewer).error(403) and roles[0] in ROLES, path
        if body := operation.get("requestBody"):
            schema = body["content"]["application/json"]["schema"]
            schema = description["components"]["schemas"].get(schema.get("$ref", "").split("/")[-1], schema)
            hint = server.call(method, address, {"unheardOf": 1}).error(400)["hint"]
            assert set(hint.removeprefix("its fields are ").split(", ")) == set(schema["properties"]), path


def test_answers_are_as_it_says(start_server, make_repo, description):
    server = start_server()
    repo = make_repo({POLICY: check(keep=["src/a"]) + "[[rule]]\nid = 'no'\nforbid = 'no'\n", "src/a": "1\n"}, server)
    settled(repo)
    repo.api("POST", "/intents", {"title": "Task", "claims": [{"resource": "x", "action": "add"}]})
    repo.api("POST", "/intents/take")
    landed = repo.propose({"src/a": "BAD\n"}).landed()
    repo.propose({"src/a": "2\n"}).refused("conflict")
    repo.propose({POLICY: ""}).refused("held")
    settled(repo)
    repo.api("POST", "/requests", {"text": "Do it"})
    repo.api("POST", "/intents/1/attempts", {"ending": "failed", "tokens": 1})
    repo.api("POST", "/intents/1/contest", {"attempts": 2})
    repo.api("POST", "/pause")
    components = closed(description["components"])
    checked = 0
    for method, path, operation in operations(description):
        schema = operation["responses"].get("200", {}).get("content", {}).get("application/json", {}).get("schema")
        for number in "123" if method == "GET" and schema else "":
            address = path.format(repo=repo.name, user="owner", id=number, commit=landed)
            answer = server.call("GET", address + ("?path=src/a&line=1" if path.endswith("why") else ""))
            expected = closed(schema) if answer.status == 200 else {"$ref": "#/components/schemas/Error"}
            jsonschema.validate(answer.json, expected | {"components": components})
            checked += answer.status == 200
    assert checked > 60
