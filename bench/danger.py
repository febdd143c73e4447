#!/usr/bin/env python3
"""Counts what each danger check stops among a project's last first-parent changes, with `git ft check`."""
import argparse
import collections
import json
import subprocess
import tempfile
from pathlib import Path

# Real projects change these all the time, so they are counted apart.
ROUTINE = {"ci", "dependencies"}


def git(clone: Path, *arguments: str) -> str:
    done = subprocess.run(["git", "-C", str(clone), *arguments], capture_output=True, text=True, errors="replace")
    if done.returncode > 1:
        raise SystemExit(f"git {' '.join(arguments)} failed: {done.stdout}{done.stderr}")
    return done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--revision", default="HEAD")
    parser.add_argument("--count", type=int, default=400)
    arguments = parser.parse_args()
    commits = git(arguments.clone, "rev-list", "--first-parent", "--min-parents=1", f"--max-count={arguments.count}",
                  arguments.revision).split()
    counts: collections.Counter[str] = collections.Counter()
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as policy:
        print("[review]\ndanger = true", file=policy, flush=True)
        for commit in commits:
            concerns = json.loads(git(arguments.clone, "ft", "check", commit, "--base", f"{commit}^", "--squash",
                                      "--policy", policy.name, "--json"))["concerns"]
            checks = {concern["check"] for concern in concerns}
            counts.update(checks)
            if checks - ROUTINE:
                counts["any but ci and dependencies"] += 1
                print(git(arguments.clone, "log", "-1", "--format=%h %s", commit), end="")
            for concern in concerns:
                if concern["check"] not in ROUTINE:
                    print(f"  {concern['check']}: {concern['message']}\n{concern['lines']}", end="")
    print(f"\nOf {len(commits)} changes:")
    for check, count in counts.most_common():
        print(f"{count:5}  {count / len(commits):6.1%}  {check}")


if __name__ == "__main__":
    main()
