"""A model on loopback that follows scripts, for the real Claude Code (Messages API) and Codex (Responses API)."""
import json
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    """A tool call. `shell` is each agent's own shell tool, and `mcp__SERVER__TOOL` a tool of an MCP server."""
    tool: str
    input: dict = field(default_factory=dict)


def shell(command):
    return Call("shell", {"command": command})


def text_in(value):
    """All the text in a part of a request."""
    if isinstance(value, dict):
        value = [item for name, item in value.items() if name in ("content", "text", "output")]
    return "\n".join(map(text_in, value)) if isinstance(value, list) else value or ""


def block_events(index, part):
    if isinstance(part, Call):
        name = "Bash" if part.tool == "shell" else part.tool
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(part.input)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
    return [{"type": "content_block_start", "index": index, "content_block": block},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index}]


def message_events(parts, model):
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model, "content": [],
               "usage": {"input_tokens": 100, "output_tokens": 0}}
    return [{"type": "message_start", "message": message},
            *(event for index, part in enumerate(parts) for event in block_events(index, part)),
            {"type": "message_delta", "usage": {"output_tokens": 10},
             "delta": {"stop_reason": "tool_use" if isinstance(parts[0], Call) else "end_turn"}},
            {"type": "message_stop"}]


def statement_for(call):
    """Codex's model calls its tools from JavaScript."""
    name, given = call.tool, call.input
    if name == "shell":
        name, given = "exec_command", {"cmd": given["command"], "yield_time_ms": 30000, "login": False}
    return f"text(await tools.{name}({json.dumps(given)}));\n"


def response_events(parts):
    if isinstance(parts[0], Call):
        code = '// @exec: {"yield_time_ms": 120000}\n' + "".join(map(statement_for, parts))
        item = {"type": "custom_tool_call", "call_id": f"call_{uuid.uuid4().hex}", "name": "exec", "input": code}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": parts[0]}]}
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    return [{"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response | {"usage": usage}}]


class ScriptedModel(ThreadingHTTPServer):
    """A script is a generator function. It yields a call or a list of them, is sent what the agent passed on,
    and returns its last words. A new conversation runs the first script whose <<name>> is in its prompt."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts, self.failures, self._waiting = {}, [], {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def next_step(self, turns, call_ids):
        """Returns the parts of the answer, and the script if that waits for their results."""
        if not call_ids:
            prompt = text_in(turns)
            named = [script for name, script in self.scripts.items() if f"<<{name}>>" in prompt]
            if not named:
                return ["No script is named."], None
            script, told = named[0](prompt), None
        else:
            script = self._waiting.pop(next(call for call in reversed(call_ids) if call in self._waiting))
            last = max(at for at, turn in enumerate(turns) if turn.get("role") == "assistant" or "input" in turn)
            told = text_in(turns[last + 1:])
        try:
            step = script.send(told)
            return step if isinstance(step, list) else [step], script
        except StopIteration as end:
            return [end.value or "Done."], None
        except Exception as failure:
            self.failures.append(failure)
            return ["The script failed."], None

    def events_for(self, path, body):
        if path.startswith("/v1/messages"):
            turns = [{"content": body.get("system")}, *body["messages"]] if body.get("tools") else []
            ids = [block["id"] for turn in turns if isinstance(turn["content"], list)
                   for block in turn["content"] if block["type"] == "tool_use"]
            parts, script = self.next_step(turns, ids)
            events = message_events(parts, body["model"])
            self._waiting[events[1]["content_block"].get("id")] = script
        else:
            ids = [item["call_id"] for item in body["input"] if item.get("type") == "custom_tool_call"]
            parts, script = self.next_step(body["input"], ids)
            events = response_events(parts)
            self._waiting[events[1]["item"].get("call_id")] = script
        return events


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] not in ("/v1/messages", "/v1/responses"):
            return self.send_error(404)
        events = self.server.events_for(self.path, body)
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(stream)))
        self.end_headers()
        self.wfile.write(stream)

    def log_message(self, *_):
        pass
