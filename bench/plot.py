#!/usr/bin/env python3
"""Draws a per-second series of an `ft-bench --json` report as SVG, one line for each run.

    ft-bench throughput --seconds 60 --runs 5 --json | bench/plot.py landings "Landings a second" > plot.svg
"""
import argparse
import html
import json
import math
import sys

WIDTH, HEIGHT = 720, 260
LEFT, RIGHT, TOP, BOTTOM = 56, 16, 34, 40
COLOURS = ["#0969da", "#cf6a00", "#1a7f37", "#8250df", "#bf3989"]


def ticks_up_to(most: float) -> list[float]:
    """Round numbers from 0 to the first that is at least `most`."""
    unit = 10.0 ** math.floor(math.log10(max(most, 1) / 3))
    step = next(unit * factor for factor in (1, 2, 5, 10) if most / (unit * factor) <= 7)
    return [step * at for at in range(max(1, math.ceil(most / step)) + 1)]


def draw(runs: list[list[float]], title: str) -> str:
    xs, ys = ticks_up_to(max(map(len, runs))), ticks_up_to(max(value for run in runs for value in run))

    def x(second: float) -> int:
        return round(LEFT + second / xs[-1] * (WIDTH - LEFT - RIGHT))

    def y(value: float) -> int:
        return round(HEIGHT - BOTTOM - value / ys[-1] * (HEIGHT - TOP - BOTTOM))

    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" '
             'font-size="12">',
             '<rect width="100%" height="100%" fill="white"/>',
             f'<text x="{LEFT}" y="20" font-size="14">{html.escape(title)}</text>',
             f'<text x="{x(xs[-1] / 2)}" y="{HEIGHT - 6}" text-anchor="middle">seconds</text>']
    for value in ys:
        parts += [f'<path d="M{LEFT} {y(value)}H{WIDTH - RIGHT}" stroke="#ddd"/>',
                  f'<text x="{LEFT - 6}" y="{y(value) + 4}" text-anchor="end">{value:,g}</text>']
    parts += [f'<text x="{x(second)}" y="{y(0) + 16}" text-anchor="middle">{second:g}</text>' for second in xs]
    for number, run in enumerate(runs):
        points = " ".join(f"{x(second)},{y(value)}" for second, value in enumerate(run, 1))
        parts.append(f'<polyline points="{points}" fill="none" stroke="{COLOURS[number % len(COLOURS)]}"/>')
    return "\n".join([*parts, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("series", help="its name in the report, such as landings or residentMb")
    parser.add_argument("title")
    options = parser.parse_args()
    try:
        runs = [run["series"][options.series] for run in json.load(sys.stdin)["runs"]]
    except (ValueError, KeyError, TypeError):
        sys.exit(f"plot: the input has no series named {options.series}; give it what `ft-bench --json` prints")
    print(draw(runs, options.title))


if __name__ == "__main__":
    main()
