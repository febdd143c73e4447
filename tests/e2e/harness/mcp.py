"""An MCP client that sends each message as it is told to."""
import json

REVISION = "2026-07-28"
META = {"io.modelcontextprotocol/protocolVersion": REVISION, "io.modelcontextprotocol/clientCapabilities": {}}


class Agent:
    """A new agent, or `user`; with `user=False`, someone without a token."""

    def __init__(self, repo, user=None, path=None):
        self.server = repo.server
        self.user = repo.server.add_user() if user is None else user
        self.path = path or f"/mcp?repo={repo.name}"

    def message(self, method, params):
        """The body and headers of a request."""
        headers = {"Content-Type": "application/json", "MCP-Protocol-Version": REVISION, "Mcp-Method": method}
        if "name" in params:
            headers["Mcp-Name"] = params["name"]
        if self.user:
            headers["Authorization"] = f"Bearer {self.user.token}"
        return json.dumps({"jsonrpc": "2.0", "id": 7, "method": method, "params": {"_meta": META, **params}}), headers

    def request(self, method, headers=None, **params):
        body, usual = self.message(method, params)
        return self.server.request("POST", self.path, body, None, usual | (headers or {}))

    def start(self, tool, **arguments):
        """Sends a call, and returns its connection."""
        connection = self.server.connect()
        connection.request("POST", self.path, *self.message("tools/call", {"name": tool, "arguments": arguments}))
        return connection

    def result(self, tool, arguments):
        result = self.request("tools/call", name=tool, arguments=arguments).json["result"]
        assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
        return result

    def call(self, tool, **arguments):
        result = self.result(tool, arguments)
        assert not result["isError"], result
        return result["structuredContent"]

    def fails(self, code, tool, **arguments):
        result = self.result(tool, arguments)
        error = result["structuredContent"].get("error", {})
        assert result["isError"] and error["code"] == code, result
        assert error["message"] and error["hint"] and isinstance(error["retryable"], bool)
        return result["structuredContent"]

    def read(self, *paths):
        for path in paths:
            self.call("read", path=path)
        return self

    def land(self, files, **arguments):
        return self.call("propose", **change(files) | arguments)

    def refused(self, code, files, **arguments):
        return self.fails(code, "propose", **change(files) | arguments)


def change(files):
    """The arguments of `propose`, from a text, None for a deletion, or an item's fields, by path."""
    fields = {str: lambda text: {"content": text}, type(None): lambda _: {"delete": True}, dict: dict}
    return {"message": "Change it", "files": [{"path": path, **fields[type(new)](new)} for path, new in files.items()]}
