"""N-gram models against KenLM."""

import json
import math
import random
import re
import shutil
import sys
from functools import partial
from pathlib import Path

from .corpora import Corpus, corpus, first_words
from .measure import Bench, Cost, compare, heading, remove, require_close, run

# So many gaps that the peer scores about this many candidates in all.
GAP_CANDIDATES = 8_000_000


def build(bench: Bench, store: str, text: Path, order: int) -> Cost:
    remove(store)
    ingest = run(bench.semlm, "ingest", store, text)
    return ingest + run(bench.semlm, "train", store, "model", "--view", "tokens", "--order", order, "--json")


def build_peer(bench: Bench, text: Path, order: int) -> Cost:
    counting = run(bench.kenlm("lmplz"), "-o", order, "-S", "1G", "-T", ".", "--arpa", "peer.arpa", stdin=text)
    return counting + run(bench.kenlm("build_binary"), "-S", "1G", "trie", "peer.arpa", "peer.trie")


def update(bench: Bench, base: str, text: Path) -> Cost:
    """Adds text to a copy of a store."""
    remove("updated")
    shutil.copytree(base, "updated")
    run("sync")
    return run(bench.semlm, "ingest", "updated", text, "--train", "model")


def score(bench: Bench, store: str, text: Path, memory: str) -> Cost:
    return run(bench.semlm, "score", store, "model", text, "--memory", memory)


def query(bench: Bench, model: str, text: Path, *flags: str) -> Cost:
    return run(bench.kenlm("query"), "-v", "sentence", *flags, model, stdin=text)


def require_same_scores(ours: Cost, theirs: Cost) -> None:
    our_sum = sum(float(line.split("\t")[0]) for line in ours.output.splitlines())
    require_close("log10 of the text", our_sum, sum(map(float, re.findall(r"Total: (\S+)", theirs.output))), 1e-5)


def compare_gaps(bench: Bench, text: Path, order: int) -> None:
    words = [line.split("\t")[0] for line in run(bench.semlm, "vocab", "store", "model").output.split("\n")[:-1]]
    Path("vocabulary").write_text("".join(f"{word}\n" for word in words))
    lines = [line.split(" ") for line in text.read_text().split("\n")]
    side, rng, gaps = order - 1, random.Random(1), Path("gaps")
    lines = [line for line in lines if len(line) > 2 * side and "_" not in line]
    with gaps.open("w") as file:
        for line in rng.choices(lines, k=max(10, GAP_CANDIDATES // len(words))):
            at = rng.randrange(side, len(line) - side)
            print(*line[at - side : at], "_", *line[at + 1 : at + 1 + side], file=file)
    ours, theirs = bench.alternate(
        partial(run, bench.semlm, "predict", "store", "model", "--top", 30, "--json", "--threads", 1, stdin=gaps),
        partial(run, sys.executable, Path(__file__).with_name("kenlm_gaps.py"), "peer.trie", "vocabulary", stdin=gaps),
    )
    for answer, scores in zip(ours.output.split("\n")[:-1], map(json.loads, theirs.output.splitlines()), strict=True):
        fillers = [math.log10(filler["probability"]) for filler in json.loads(answer)["predictions"]]
        for filler, peer_score in zip(fillers, scores, strict=True):
            require_close("a filler's odds", 10 ** (filler - fillers[0]), 10 ** (peer_score - scores[0]), 1e-3)
    compare(f"top 30 of {len(theirs.output.splitlines())} gaps, one thread (module)", ours, theirs)


def compare_size(bench: Bench) -> None:
    remove("restored")
    run(bench.semlm, "snapshot", "store", "model.semlm", "--model", "model", "--force")
    run(bench.semlm, "restore", "model.semlm", "restored")
    ours = sum(file.stat().st_size for file in Path("restored").rglob("*") if file.is_file())
    theirs = Path("peer.trie").stat().st_size
    print(
        f"| restored models-only store (trie) | {ours / 2**20:.1f} MiB | {theirs / 2**20:.1f} MiB "
        f"| | | {ours / theirs:.2f}× |"
    )


def compare_all(bench: Bench, files: Corpus, order: int) -> None:
    build(bench, "base", files.base, order)
    ours, added, theirs = bench.alternate(
        partial(build, bench, "store", files.whole, order),
        partial(update, bench, "base", files.more),
        partial(build_peer, bench, files.whole, order),
    )
    compare("text to model (`lmplz` + `build_binary trie`)", ours, theirs)
    compare("add 1% more text (the same rebuild)", added, theirs)
    peer_scores = query(bench, "peer.trie", files.held_out)
    for store in ("store", "updated"):
        require_same_scores(score(bench, store, files.held_out, "256M"), peer_scores)
    compare_gaps(bench, files.held_out, order)
    compare_size(bench)


def run_all(bench: Bench) -> None:
    for size in bench.corpora:
        for order in bench.orders:
            heading(f"{size}, order {order}")
            compare_all(bench, corpus(bench, size), order)


def run_growth(bench: Bench) -> None:
    """How cost follows the size of the store: 31M words against 3M, each side being semlm."""
    small, large, more = corpus(bench, "3M"), corpus(bench, "31M"), Path("more.seq")
    with large.more.open("rb") as lines:
        more.write_bytes(b"".join(first_words(lines, 30_000)))
    scale = large.base.read_bytes().count(b" ") / small.base.read_bytes().count(b" ")
    print("\n## From 3M to 31M words\n\n| work | 3M | 31M | time |\n|---|---|---|---|")
    for order in bench.orders:
        few, many = bench.alternate(
            *(partial(build, bench, name, files.base, order) for name, files in (("few", small), ("many", large)))
        )
        print(f"| ingest and train, order {order} | {few} | {many} | {many.wall / few.wall / scale:.2f}× a token |")
        few, many = bench.alternate(*(partial(update, bench, name, more) for name in ("few", "many")))
        print(f"| add 30k tokens, order {order} | {few} | {many} | {many.wall / few.wall:.2f}× |", flush=True)
