"""Makes a Markdown table of lines that each hold a label, a tab and the JSON of `semlm senses eval`.

Usage: senses_table.py TITLE KIND...
"""

import json
import math
import statistics
import sys
from typing import Any


def cell(runs: list[Any], base: list[Any], kind: str) -> str:
    """The mean and standard deviation over seeds, with the gain over the first row."""
    ours, theirs = ([100 * run[kind]["accuracy"] for run in row] for row in (runs, base))
    spreads = [statistics.stdev(row) if len(row) > 1 else 0.0 for row in (ours, theirs)]
    text = f"{statistics.mean(ours):.1f} ± {spreads[0]:.1f}"
    if runs is base:
        return text
    gain = statistics.mean(ours) - statistics.mean(theirs)
    # Seeds vary less than samples of relations do, so a gain must also exceed the standard error of an accuracy.
    accuracy = statistics.mean(theirs)
    sampling = math.sqrt(accuracy * (100 - accuracy) / base[0][kind]["count"])
    noise = max(2 * math.hypot(*spreads) / math.sqrt(len(runs)), sampling)
    return f"{text} ({gain:+.1f}{', within noise' if abs(gain) <= noise else ''})"


def main() -> None:
    title, *kinds = sys.argv[1:]
    rows: dict[str, list[Any]] = {}
    for line in sys.stdin:
        label, scores = line.split("\t")
        rows.setdefault(label, []).append(json.loads(scores))
    print(f"| {title} | {' | '.join(kinds)} |")
    print("|---" * (1 + len(kinds)) + "|")
    for label, runs in rows.items():
        print(f"| {label} | {' | '.join(cell(runs, next(iter(rows.values())), kind) for kind in kinds)} |")
    print()


if __name__ == "__main__":
    main()
