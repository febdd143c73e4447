"""What a pusher is told."""
import json
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Push:
    ok: bool
    # All that the user sees: the side band and the status of each ref.
    text: str

    @property
    def outcome(self):
        lines = re.findall(r"^(?:remote: )?ft: (\{.*\}) *$", self.text, re.MULTILINE)
        assert len(lines) == 1, f"expected one outcome line:\n{self.text}"
        return json.loads(lines[0])

    @property
    def proposal(self):
        return self.outcome["proposal"]

    @property
    def paths(self):
        """Maps each path that a refusal names to the landing that moved it."""
        return {item["path"]: item.get("movedBy") for item in self.outcome["paths"]}

    def landed(self):
        """Asserts that the change landed, and returns its last trunk commit."""
        assert self.ok and self.outcome["status"] == "landed", self.text
        assert not re.search(r"^(error|fatal):", self.text, re.MULTILINE), self.text
        return self.outcome["commits"][-1]["to"]

    def failed(self, code):
        """Asserts that a ref was refused with `code`. Needs no outcome line."""
        assert not self.ok, self.text
        assert re.search(rf"(^ng \S+ |\[remote rejected\].* \(){code}: \S", self.text, re.MULTILINE), self.text
        return self

    def refused(self, code):
        """Asserts that a proposal came back with `code`, an explanation and a next step."""
        outcome = self.failed(code).outcome
        assert (outcome["status"], outcome["code"]) == ("held" if code == "held" else "returned", code), self.text
        assert outcome["message"] and outcome["next"] in ("redo", "retry", "wait", "fix"), self.text
        assert "hint: " in self.text, self.text
        return self
