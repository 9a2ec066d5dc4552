"""Chooses what to measure."""

import argparse
import os
import tempfile
from pathlib import Path

from . import english, evidence, ingestion, memory, ngrams, pruning, python, scoring, vectors
from .corpora import SIZES
from .measure import Bench

PARTS = {
    "ngrams": ngrams.run_all,
    "scoring": scoring.run_all,
    "growth": ngrams.run_growth,
    "ingestion": ingestion.run_all,
    "memory": memory.run,
    "pruning": pruning.run_all,
    "vectors": vectors.run_all,
    "vector-memory": vectors.run_memory,
    "english": english.run_all,
    "english-scaling": english.run_scaling,
    "evidence": evidence.run_all,
    "python": python.run_all,
}
# Building the wheel compiles RocksDB, which takes longer than all the rest.
DEFAULT_PARTS = [part for part in PARTS if part != "python"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench", description="Measures semlm beside its peers.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all but python)")
    parser.add_argument("--corpora", nargs="+", choices=SIZES, default=SIZES, help="for ngrams, scoring and vectors")
    parser.add_argument("--orders", nargs="+", type=int, default=[3, 5])
    parser.add_argument("--epochs", type=int, default=5, help="for the part vectors")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each side; the median is shown")
    for name in ("semlm", "peers", "data", "cache"):
        parser.add_argument(f"--{name}", type=Path, required=True, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"no part is called {unknown.pop()}")

    given.cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=given.cache) as scratch:
        os.chdir(scratch)
        bench = Bench(
            given.semlm, given.peers, given.data, given.cache, given.corpora, given.orders, given.repeats, given.epochs
        )
        for part in given.parts or DEFAULT_PARTS:
            PARTS[part](bench)


main()
