"""A stand-in for a model's server on loopback, with the replies and failures that the two APIs document."""
import json
import queue
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .programs import PATIENCE_SECONDS

PATHS = {"anthropic": "/v1/messages", "openai": "/v1/chat/completions"}
NAMES = {"anthropic": "claude-stand-in", "openai": "gpt-stand-in"}


@dataclass
class Reply:
    status: int = 200
    body: object = None
    headers: dict = field(default_factory=dict)
    # The reply waits for this, if it is set.
    gate: threading.Event = None


class StandIn:
    """Gives the replies that are put in with `will`, in order, and keeps each request in `asked`."""

    def __init__(self, api):
        self.api, self.name, self.key = api, NAMES[api], f"key-of-{api}"
        self.asked, self.replies, self.gates = [], queue.Queue(), []
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                reply = stand_in.reply_to(self, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                if reply.gate:
                    reply.gate.wait(PATIENCE_SECONDS)
                if reply.status == 0:
                    return
                body = reply.body.encode() if isinstance(reply.body, str) else json.dumps(reply.body).encode()
                try:
                    self.send_response(reply.status)
                    for name, value in (reply.headers | {"Content-Length": len(body)}).items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(body)
                except OSError:
                    pass  # The server has given up on this call.

            def log_message(self, *_):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        for gate in self.gates:
            gate.set()
        self.http.shutdown()
        self.http.server_close()

    def config(self, **keys):
        base = f"http://127.0.0.1:{self.http.server_port}" + ("/v1" if self.api == "openai" else "")
        keys = {"api": self.api, "url": base, "name": self.name, "key": self.key} | keys
        return "[[model]]\n" + "".join(f"{name.replace('_', '-')} = {json.dumps(value)}\n"
                                       for name, value in keys.items() if value is not None)

    def reply_to(self, request, body):
        """Refuses what the real API would."""
        roles = [message["role"] for message in body["messages"]]
        if self.api == "anthropic":
            signed_in = request.headers["x-api-key"] == self.key
            sound = (request.headers["anthropic-version"] == "2023-06-01" and body["max_tokens"] > 0
                     and roles == ["user"] and body["system"])
        else:
            signed_in = request.headers["Authorization"] == f"Bearer {self.key}"
            sound = roles == ["system", "user"] and ("max_completion_tokens" in body) != ("max_tokens" in body)
        if request.path != PATHS[self.api] or body["model"] != self.name:
            return self.error(404, "not_found_error")
        if not signed_in:
            return self.error(401, "authentication_error")
        if not sound or request.headers["Content-Type"] != "application/json":
            return self.error(400, "invalid_request_error")
        self.asked.append(body)
        return self.error(400, "unexpected_call") if self.replies.empty() else self.replies.get()

    @property
    def questions(self):
        return [body["messages"][-1]["content"] for body in self.asked]

    def will(self, *replies):
        for reply in replies:
            self.replies.put(reply)

    def will_stall(self, reply):
        """Returns the event that lets `reply` go."""
        reply.gate = threading.Event()
        self.gates.append(reply.gate)
        self.will(reply)
        return reply.gate

    def text(self, text, end="done", tokens=(900, 40)):
        """`end` is done, length or refusal."""
        if self.api == "anthropic":
            return Reply(body={
                "id": "msg_1", "type": "message", "role": "assistant", "model": self.name, "stop_sequence": None,
                "content": [{"type": "thinking", "thinking": "Let me see.", "signature": "x"},
                            {"type": "text", "text": text}],
                "stop_reason": {"done": "end_turn", "length": "max_tokens", "refusal": "refusal"}[end],
                "usage": {"input_tokens": tokens[0], "output_tokens": tokens[1], "cache_read_input_tokens": None}})
        return Reply(body={
            "id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": self.name,
            "choices": [{"index": 0, "message": {"role": "assistant", "content": text, "refusal": None},
                         "finish_reason": {"done": "stop", "length": "length", "refusal": "content_filter"}[end]}],
            "usage": {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)}})

    def verdict(self, verdict, confidence=0.95, reason="It looks as it should.", **options):
        return self.text(json.dumps({"verdict": verdict, "confidence": confidence, "reason": reason}), **options)

    def error(self, status, kind, message="Something is wrong.", headers=None):
        body = ({"type": "error", "error": {"type": kind, "message": message}} if self.api == "anthropic"
                else {"error": {"message": message, "type": kind, "param": None, "code": kind}})
        return Reply(status, body, headers or {})
