"""Batch scoring from the Python package's wheel, against the command."""

import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

from .corpora import corpus
from .measure import Bench, Cost, require_close, run
from .ngrams import build, score

ROOT = Path(__file__).parents[2]


def install() -> Path:
    """Builds the wheel, and returns a Python that has it."""
    subprocess.run([ROOT / "tools/wheel"], check=True)
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", *ROOT.glob("dist/semlm-*.whl"))
    return Path("venv/bin/python")


def compare_scoring(bench: Bench, python: Path, text: Path) -> None:
    calls = []

    def from_python() -> Cost:
        cost = run(python, Path(__file__).with_name("python_scores.py"), "store", text)
        calls.append(float(cost.output.split()[1]))
        return cost

    package, command = bench.alternate(from_python, partial(score, bench, "store", text, "256M"))
    printed = sum(float(line.split("\t")[0]) for line in command.output.splitlines())
    require_close("log10 of the text", float(package.output.split()[0]), printed, 1e-6)
    call = statistics.median(calls)
    ratios = f"{call:.3f} s, {call / command.wall:.2f}× | {package}, {package.wall / command.wall:.2f}×"
    print(f"| {text.name} | {command} | {ratios} |", flush=True)


def run_all(bench: Bench) -> None:
    python, files = install(), corpus(bench, "8M")
    build(bench, "store", files.whole, 3)
    print("\n## Scoring from Python\n")
    print("| text | `semlm score` | `score_batch` | all of Python's process |\n|---|---|---|---|")
    for text in (files.held_out, files.whole):
        compare_scoring(bench, python, text)
