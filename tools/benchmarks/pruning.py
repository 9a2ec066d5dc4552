"""Pruned models against `lmplz --prune` and KenLM's 8-bit trie, on one Wikipedia shard."""

import json
import re
from pathlib import Path

from .corpora import first_words, wikipedia
from .measure import Bench, remove, require_close, run
from .ngrams import build

THRESHOLDS = ["0", "1", "1"]
QUANTISED = ["-q", "8", "-b", "8"]


def peer_model(bench: Bench, held_out: Path, *flags: str) -> tuple[int, float]:
    """The bytes and the perplexity of a trie."""
    run(bench.kenlm("build_binary"), "-S", "1G", *flags, "trie", "peer.arpa", "peer.trie")
    summary = run(bench.kenlm("query"), "-v", "summary", "peer.trie", stdin=held_out).output
    return Path("peer.trie").stat().st_size, float(re.findall(r"including OOVs:\s*(\S+)", summary)[0])


def our_model(bench: Bench, held_out: Path) -> tuple[int, float]:
    """The bytes and the perplexity of a restored store."""
    remove("restored")
    run(bench.semlm, "snapshot", "store", "small.semlm", "--model", "model", "--prune", ",".join(THRESHOLDS), "--force")
    run(bench.semlm, "restore", "small.semlm", "restored")
    figures = json.loads(run(bench.semlm, "eval", "restored", "model", held_out, "--max-gaps", 0, "--json").output)
    return sum(file.stat().st_size for file in Path("restored").rglob("*") if file.is_file()), figures[
        "perplexity_with_end"
    ]


def run_all(bench: Bench) -> None:
    text, held_out = Path("shard.seq"), Path("held-out.seq")
    text.write_bytes(b"".join(wikipedia(bench, [0])))
    held_out.write_bytes(b"".join(first_words(wikipedia(bench, [7]), 500_000)))
    print(f"\n## Pruned at {','.join(THRESHOLDS)}\n\n| order | model | MiB | perplexity |\n|---|---|---|---|")
    for order in bench.orders:
        build(bench, "store", text, order)
        prune = ["--prune", *THRESHOLDS[:order]]
        run(bench.kenlm("lmplz"), "-o", order, "-S", "1G", "-T", ".", "--arpa", "peer.arpa", *prune, stdin=text)
        ours, exact = our_model(bench, held_out), peer_model(bench, held_out)
        require_close("perplexity", ours[1], exact[1], 0.01)
        rows = {
            "semlm, restored": ours,
            "`trie`": exact,
            "`-q 8 -b 8 trie`": peer_model(bench, held_out, *QUANTISED),
            "`-a 255 -q 8 -b 8 trie`": peer_model(bench, held_out, "-a", "255", *QUANTISED),
        }
        for name, (size, perplexity) in rows.items():
            print(f"| {order} | {name} | {size / 2**20:.2f} | {perplexity:.2f} |", flush=True)
        print(f"| {order} | semlm's snapshot file | {Path('small.semlm').stat().st_size / 2**20:.2f} | |")
