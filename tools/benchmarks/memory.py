"""Peak resident memory against the budget, which it may exceed by 32 MiB."""

import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import measure
from .corpora import corpus
from .measure import Bench, Cost, remove

ALLOWANCE_MIB = 32
MANY_TYPES = 5_000_000


def bounded(bench: Bench, budget_mib: int, *command: object, stdin: Path | None = None) -> Cost:
    cost = measure.run(bench.semlm, *command, "--memory", f"{budget_mib}M", stdin=stdin)
    if cost.peak_mib > budget_mib + ALLOWANCE_MIB:
        raise SystemExit(f"{' '.join(map(str, command))} takes {cost.peak_mib:.0f} MiB, which is over its budget")
    return cost


def show(work: str, budget_mib: int, cost: Cost) -> None:
    print(f"| {work} | {budget_mib} MiB | {cost} |", flush=True)


def within(bench: Bench, work: str, budget_mib: int, *command: object, stdin: Path | None = None) -> None:
    """One run, for a command that changes what a second would find."""
    show(work, budget_mib, bounded(bench, budget_mib, *command, stdin=stdin))


def write_many_types(path: Path) -> None:
    """Lines of ten units that occur once, between common ones."""
    rng = random.Random(1)
    with path.open("w") as file:
        for first in range(0, MANY_TYPES, 10):
            print(*(f"unit{rare:x} w{int(1000 ** rng.random())}" for rare in range(first, first + 10)), file=file)


def check(bench: Bench, name: str, text: Path, held_out: Path, order: int) -> None:
    gaps = Path("gaps")
    with held_out.open() as lines:
        starts = (line.split()[:9] for line, _ in zip(lines, range(100), strict=False))
        gaps.write_text("".join(" ".join([*units[:4], "_", *units[5:]]) + "\n" for units in starts if "_" not in units))

    def ingest(budget_mib: int) -> Cost:
        remove("store")
        return bounded(bench, budget_mib, "ingest", "store", text)

    def command(*words: object, stdin: Path | None = None) -> Callable[[int], Cost]:
        return lambda budget_mib: bounded(bench, budget_mib, *words, stdin=stdin)

    works = [
        ("ingest", 256, ingest),
        (f"train --order {order}", 256, command("train", "store", "model", "--order", order)),
        ("score", 32, command("score", "store", "model", held_out)),
        ("predict", 32, command("predict", "store", "model", "--top", 30, stdin=gaps)),
        ("predict --top 0", 32, command("predict", "store", "model", "of the _", "--top", 0)),
        ("vocab", 32, command("vocab", "store", "model")),
        ("train --order 2 --min-count 2", 32, command("train", "store", "small", "--order", 2, "--min-count", 2)),
    ]
    costs = bench.alternate(*(partial(work, budget_mib) for _, budget_mib, work in works))
    for (label, budget_mib, _), cost in zip(works, costs, strict=True):
        show(f"{name}: `{label}`", budget_mib, cost)


def run(bench: Bench) -> None:
    print("\n## Memory\n\n| work | `--memory` | cost |\n|---|---|---|")
    files, many = corpus(bench, "31M"), Path("many.seq")
    check(bench, "31M words", files.whole, files.held_out, 5)
    write_many_types(many)
    check(bench, "5M types", many, many, 3)
