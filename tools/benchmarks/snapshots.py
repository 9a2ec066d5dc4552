"""Snapshots: the first answer, scoring in place, and the size of patches."""

import json
import os
import shutil
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

from .corpora import corpus, wikipedia
from .measure import Bench, Cost, compare, heading, remove, run
from .ngrams import build, require_same_scores, score
from .scoring import SIZES, SMALL, peer_files

# A new process takes a few milliseconds, which one run cannot time well.
STARTS = 100
DAYS = 30
OTHER_MODELS = 49


def started(*command: object, stdin: Path | None = None) -> Cost:
    """The cost of one of many runs, which a shell starts so that only the process itself is timed."""
    loop = f'for _ in $(seq {STARTS - 1}); do "$@" <"$0" >/dev/null; done; "$@" <"$0"'
    cost = run("sh", "-c", loop, stdin or "/dev/null", *command)
    return replace(cost, wall=cost.wall / STARTS * 1000, cpu=cost.cpu / STARTS * 1000)


def compare_first_answers(bench: Bench, reader: Path, trie: Path, line: Path) -> None:
    remove("crowded")
    shutil.copytree("store", "crowded")
    run(bench.semlm, "ingest", "crowded", line, "--view", "fc")
    for number in range(OTHER_MODELS):
        run(bench.semlm, "train", "crowded", number, "--view", "fc", "--min-count", 1)
    names = [word for name in ["model", *range(OTHER_MODELS)] for word in ("--model", name)]
    run(bench.semlm, "snapshot", "crowded", "crowded.semlm", *names, "--force")
    sides = {
        "`semlm-reader`, snapshot": (reader, "model.semlm"),
        "`semlm`, snapshot": (bench.semlm, "model.semlm"),
        f"`semlm`, snapshot of {OTHER_MODELS + 1} models": (bench.semlm, "crowded.semlm"),
        "`semlm`, store": (bench.semlm, "store"),
        f"`semlm`, store of {OTHER_MODELS + 1} models": (bench.semlm, "crowded"),
    }
    theirs, *ours = bench.alternate(
        partial(started, bench.kenlm("query"), "-v", "sentence", "-l", "lazy", trie, stdin=line),
        *(partial(started, program, "score", store, "model", line) for program, store in sides.values()),
    )
    print("\n| first answer | ms | of KenLM's lazily mapped trie |\n|---|---|---|")
    print(f"| KenLM | {theirs.wall:.2f} | |")
    for name, cost in zip(sides, ours, strict=True):
        require_same_scores(cost, theirs)
        print(f"| {name} | {cost.wall:.2f} | {cost.wall / theirs.wall:.2f}× |", flush=True)


def compare_scoring(bench: Bench, reader: Path, text: Path) -> None:
    run(bench.semlm, "snapshot", "store", "packed.semlm", "--model", "model", "--compress", "--force")
    for memory in ("256M", "32M"):
        store, *others = bench.alternate(
            *(partial(score, bench, store, text, memory) for store in ("store", "model.semlm", "packed.semlm")),
            partial(score, replace(bench, semlm=reader), "model.semlm", text, memory),
        )
        for name, cost in zip(("a snapshot", "a compressed one", "a snapshot by the reader"), others, strict=True):
            if cost.output != store.output:
                raise SystemExit(f"{name} gives other scores than the store")
            compare(f"score from {name} under {memory} (the store)", cost, store)


def snapshot_bytes(bench: Bench, *arguments: object) -> int:
    return int(json.loads(run(bench.semlm, *arguments, "--force", "--json").output)["bytes"])


def measure_patches(bench: Bench, text: Path, order: int) -> None:
    """Each day adds 1% of the first day's text."""
    build(bench, "daily", text, order)
    kinds = {"model": ["--model", "model"], "backup": []}
    for kind, options in kinds.items():
        snapshot_bytes(bench, "snapshot", "daily", kind, *options)
    sizes: dict[str, list[tuple[int, int]]] = {kind: [] for kind in kinds}
    more, bytes_a_day = wikipedia(bench, [1]), text.stat().st_size // 100
    for day in range(DAYS):
        with Path(f"day-{day}.seq").open("wb") as file:
            while file.tell() < bytes_a_day:
                file.write(next(more))
        run(bench.semlm, "ingest", "daily", file.name, "--train", "model")
        for kind, options in kinds.items():
            patch = snapshot_bytes(bench, "snapshot", "daily", "patch", "--since", kind, *options)
            sizes[kind].append((patch, snapshot_bytes(bench, "apply", kind, "patch", kind)))
    print(f"\n| patches | the first | all {DAYS} | the largest |\n|---|---|---|---|")
    for kind, options in kinds.items():
        snapshot_bytes(bench, "snapshot", "daily", "whole", *options)
        if Path("whole").read_bytes() != Path(kind).read_bytes():
            raise SystemExit("the patches do not give the whole snapshot")
        shares, (patches, wholes) = [patch / whole for patch, whole in sizes[kind]], zip(*sizes[kind], strict=True)
        print(f"| {kind}, order {order} | {shares[0]:.1%} | {sum(patches) / sum(wholes):.1%} | {max(shares):.1%} |")


def run_all(bench: Bench) -> None:
    built = os.environ.get("SEMLM_READER") or subprocess.check_output(Path(__file__).parents[1] / "reader", text=True)
    reader, line = Path(built.strip()), Path("line.seq")
    for size in (size for size in bench.corpora if size in SIZES):
        for order in bench.orders:
            files = corpus(bench, size)
            build(bench, "store", files.whole, order)
            run(bench.semlm, "snapshot", "store", "model.semlm", "--model", "model", "--force")
            heading(f"Snapshots: {size}, order {order}")
            compare_scoring(bench, reader, files.held_out)
            line.write_bytes(b" ".join(files.held_out.read_bytes().split(maxsplit=10)[:10]) + b"\n")
            compare_first_answers(bench, reader, peer_files(bench, size, order).trie, line)
            if size == SMALL:
                measure_patches(bench, files.whole, order)
