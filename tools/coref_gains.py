"""What event models add to a resolver's CoNLL F1. `tools/ablate-coref` runs it.

Usage: coref_gains.py SEMLM STORE GUM_TRAIN GUM_DEV LITBANK_TRAIN LITBANK_DEV RESOLVER...
A RESOLVER is a label, a tab, and flags of `coref train`.
"""

import json
import math
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

SEMLM, STORE = sys.argv[1:3]
FOLDERS, RESOLVERS = sys.argv[3:7], sys.argv[7:]
NAME = "ablation-resolver"
SEEDS, FOLDS, SHUFFLES = 5, 5, 4
# Student's t for a 95% interval, by the number of paired differences.
STUDENT = {5: 2.78, 20: 2.09}
# The documents to train on, those to score, and the seed.
Run = tuple[list[Path], list[Path], int]


def semlm(*words: object) -> str:
    command = [SEMLM, *map(str, words), "--quiet"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def words_and_chains(conllu: str) -> Iterator[str]:
    for line in conllu.splitlines():
        columns = line.split("\t")
        if len(columns) != 10:
            yield line
        elif "." not in columns[0]:
            yield "\t".join([*columns[:2], *"_" * 7, columns[9]])


def parsed(files: list[Path], folder: Path) -> list[Path]:
    """Copies with the built-in parser's tags and trees, in place of any of their own."""
    copies = [folder / f"{file.stem}.conllu" for file in files]
    for file, copy in zip(files, copies, strict=True):
        bare = folder / f"bare{file.suffix}"
        bare.write_text("\n".join(words_and_chains(file.read_text(encoding="utf-8"))) + "\n", encoding="utf-8")
        copy.write_text(semlm("annotate", bare), encoding="utf-8")
    return copies


def on_dev(train: list[Path], dev: list[Path]) -> list[Run]:
    return [(train, dev, seed + 1) for seed in range(SEEDS)]


def in_folds(files: list[Path]) -> list[Run]:
    shuffler = random.Random(FOLDS)
    orders = [shuffler.sample(files, len(files)) for _ in range(SHUFFLES)]
    folds = [order[fold::FOLDS] for order in orders for fold in range(FOLDS)]
    return [([file for file in files if file not in fold], fold, seed + 1) for seed, fold in enumerate(folds)]


def scores(runs: list[Run], flags: list[str]) -> list[float]:
    def score(train: list[Path], test: list[Path], seed: int) -> float:
        semlm("coref", "train", STORE, NAME, *train, "--seed", seed, *flags)
        return float(json.loads(semlm("coref", "eval", STORE, NAME, *test, "--json"))["conll"])

    return [score(*run) for run in runs]


def gain(base: list[float], other: list[float]) -> str:
    differences = [after - before for before, after in zip(base, other, strict=True)]
    mean = statistics.mean(differences)
    noise = STUDENT[len(base)] * statistics.stdev(differences) / math.sqrt(len(base))
    return f"{mean:+.2f} ({mean - noise:+.2f} to {mean + noise:+.2f})"


def main(scratch: Path) -> None:
    files = [sorted(Path(folder).glob("*.conll*")) for folder in FOLDERS]
    gum_train, gum_dev, litbank_train, litbank_dev = (parsed(part, scratch) for part in files)
    settings = {
        "OntoGUM, cross-validated": in_folds(gum_train + gum_dev),
        "OntoGUM dev": on_dev(gum_train, gum_dev),
        "OntoGUM dev, annotated trees": on_dev(files[0], files[1]),
        "LitBank, cross-validated": in_folds(litbank_train + litbank_dev),
        "LitBank dev": on_dev(litbank_train, litbank_dev),
    }
    resolvers = dict(resolver.split("\t") for resolver in RESOLVERS)
    print("| documents | CoNLL F1 |", " | ".join(resolvers), "|\n|" + "---|" * (2 + len(resolvers)))
    for name, runs in settings.items():
        base = scores(runs, [])
        gains = " | ".join(gain(base, scores(runs, flags.split())) for flags in resolvers.values())
        print(f"| {name} | {statistics.mean(base):.1f} | {gains} |", flush=True)
    semlm("drop", STORE, NAME)


with tempfile.TemporaryDirectory() as folder:
    main(Path(folder))
