"""Peak resident memory against the budget, which it may exceed by 32 MiB."""

import random
from pathlib import Path

from . import measure
from .corpora import corpus
from .measure import Bench, remove

ALLOWANCE_MIB = 32
MANY_TYPES = 5_000_000


def within(bench: Bench, work: str, budget_mib: int, *command: object, stdin: Path | None = None) -> None:
    cost = measure.run(bench.semlm, *command, "--memory", f"{budget_mib}M", stdin=stdin)
    print(f"| {work} | {budget_mib} MiB | {cost} |", flush=True)
    if cost.peak_mib > budget_mib + ALLOWANCE_MIB:
        raise SystemExit(f"{work} is over its budget")


def write_many_types(path: Path) -> None:
    """Lines of ten units that occur once, between common ones."""
    rng = random.Random(1)
    with path.open("w") as file:
        for first in range(0, MANY_TYPES, 10):
            print(*(f"unit{rare:x} w{int(1000 ** rng.random())}" for rare in range(first, first + 10)), file=file)


def check(bench: Bench, name: str, text: Path, held_out: Path, order: int) -> None:
    remove("store")
    gaps = Path("gaps")
    with held_out.open() as lines:
        starts = (line.split()[:9] for line, _ in zip(lines, range(100), strict=False))
        gaps.write_text("".join(" ".join([*units[:4], "_", *units[5:]]) + "\n" for units in starts if "_" not in units))
    within(bench, f"{name}: `ingest`", 256, "ingest", "store", text)
    within(bench, f"{name}: `train --order {order}`", 256, "train", "store", "model", "--order", order)
    within(bench, f"{name}: `score`", 32, "score", "store", "model", held_out)
    within(bench, f"{name}: `predict`", 32, "predict", "store", "model", "--top", 30, stdin=gaps)
    within(bench, f"{name}: `predict --top 0`", 32, "predict", "store", "model", "of the _", "--top", 0)
    within(bench, f"{name}: `vocab`", 32, "vocab", "store", "model")
    within(
        bench, f"{name}: `train --order 2 --min-count 2`", 32, "train", "store", "small", "--order", 2, "--min-count", 2
    )


def run(bench: Bench) -> None:
    print("\n## Memory\n\n| work | `--memory` | cost |\n|---|---|---|")
    files, many = corpus(bench, "31M"), Path("many.seq")
    check(bench, "31M words", files.whole, files.held_out, 5)
    write_many_types(many)
    check(bench, "5M types", many, many, 3)
