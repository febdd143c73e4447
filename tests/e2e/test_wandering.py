"""Agents that mix commits, amends, pushes, rebases and merges at random never lose or double a line."""
import random
from collections import Counter

import pytest
from harness import SHORT_TURNS, numbered

PATHS = ["top", "src/middle", "src/deep/bottom"]


class Wanderer:
    def __init__(self, clone, chance):
        self.clone, self.chance = clone, chance
        self.unlanded, self.acknowledged = [], []

    def _with_a_new_line(self):
        path, line = self.chance.choice(PATHS), f"new {self.chance.getrandbits(64)}\n"
        lines = (self.clone.path / path).read_text().splitlines(keepends=True)
        lines.insert(self.chance.choice([len(lines), self.chance.randrange(len(lines))]), line)
        self.unlanded.append(line)
        return {path: "".join(lines)}

    def commit(self):
        self.clone.commit(self._with_a_new_line())

    def amend(self):
        if self.clone.git("log", "-1", "--format=%cn") == self.clone.user.name:
            self.clone.amend(self._with_a_new_line())

    def push(self):
        pushed = self.clone.propose(*self.chance.choice([[], [], ["squash"]]))
        if pushed.ok:
            self.acknowledged += self.unlanded
        elif pushed.outcome["code"] != "empty":
            assert pushed.outcome["code"] in ("conflict", "same-edit", "already-landed"), pushed.text
            self.clone.catch_up()
        else:
            assert not self.unlanded, pushed.text
        self.unlanded = []

    def pull(self):
        flag, command = self.chance.choice([("--rebase", "rebase"), ("--no-rebase", "merge")])
        if self.clone.run("pull", flag, check=False).returncode != 0:
            self.clone.git(command, "--abort")


@pytest.mark.parametrize("seed", range(2))
def test_every_acknowledged_line_is_on_trunk_once(make_repo, seed):
    chance, repo = random.Random(seed), make_repo(dict.fromkeys(PATHS, numbered(6)) | SHORT_TURNS)
    agents = [Wanderer(repo.clone("--config=transfer.fsckObjects=true", flag), chance)
              for flag in ("--config=protocol.version=2", "--config=protocol.version=0", "--depth=1")]
    for action in chance.choices([Wanderer.commit, Wanderer.push, Wanderer.pull, Wanderer.amend], [4, 4, 2, 1], k=90):
        action(chance.choice(agents))
    lines = "".join(repo.files().values()).splitlines(keepends=True)
    acknowledged = Counter(line for agent in agents for line in agent.acknowledged)
    assert acknowledged and Counter(line for line in lines if line.startswith("new ")) == acknowledged
