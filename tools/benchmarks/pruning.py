"""Pruned models against `lmplz --prune` and KenLM's 8-bit trie, on one Wikipedia shard."""

import json
import re
from pathlib import Path

from .corpora import first_words, wikipedia
from .measure import Bench, remove, require_close, run
from .ngrams import build

THRESHOLDS = ["0", "1", "1"]
PRUNED = ["--prune", ",".join(THRESHOLDS)]
QUANTISED = ["-q", "8", "-b", "8"]


def peer_model(bench: Bench, held_out: Path, *flags: str) -> tuple[int, float]:
    """The bytes and the perplexity of a trie."""
    run(bench.kenlm("build_binary"), "-S", "1G", *flags, "trie", "peer.arpa", "peer.trie")
    summary = run(bench.kenlm("query"), "-v", "summary", "peer.trie", stdin=held_out).output
    return Path("peer.trie").stat().st_size, float(re.findall(r"including OOVs:\s*(\S+)", summary)[0])


def our_model(bench: Bench, held_out: Path, store: str, *flags: str) -> tuple[int, float]:
    """The bytes and the perplexity of a store that is restored from a snapshot."""
    remove("restored")
    run(bench.semlm, "snapshot", store, "small.semlm", "--model", "model", *flags, "--force")
    run(bench.semlm, "restore", "small.semlm", "restored")
    figures = json.loads(run(bench.semlm, "eval", "restored", "model", held_out, "--max-gaps", 0, "--json").output)
    size = sum(file.stat().st_size for file in Path("restored").rglob("*") if file.is_file())
    return size, figures["perplexity_with_end"]


def imported_models(bench: Bench, held_out: Path) -> dict[str, tuple[int, float]]:
    """The unpruned model once it has passed through an ARPA file, and so has no counts."""
    remove("imported")
    run(bench.semlm, "export", "store", "model", "whole.arpa", "--format", "arpa", "--force")
    run(bench.semlm, "import", "imported", "model", "whole.arpa", "--format", "arpa")
    choices = [[], ["--quantize", "8"], PRUNED, [*PRUNED, "--quantize", "8"]]
    return {" ".join(["semlm, imported", *flags]): our_model(bench, held_out, "imported", *flags) for flags in choices}


def run_all(bench: Bench) -> None:
    text, held_out = Path("shard.seq"), Path("held-out.seq")
    text.write_bytes(b"".join(wikipedia(bench, [0])))
    held_out.write_bytes(b"".join(first_words(wikipedia(bench, [7]), 500_000)))
    print(f"\n## Pruned at {','.join(THRESHOLDS)}\n\n| order | model | MiB | perplexity |\n|---|---|---|---|")
    for order in bench.orders:
        build(bench, "store", text, order)
        prune = ["--prune", *THRESHOLDS[:order]]
        run(bench.kenlm("lmplz"), "-o", order, "-S", "1G", "-T", ".", "--arpa", "peer.arpa", *prune, stdin=text)
        imported = imported_models(bench, held_out)
        ours, exact = our_model(bench, held_out, "store", *PRUNED), peer_model(bench, held_out)
        require_close("perplexity", ours[1], exact[1], 0.01)
        rows = {
            "semlm, restored": ours,
            "`trie`": exact,
            "`-q 8 -b 8 trie`": peer_model(bench, held_out, *QUANTISED),
            "`-a 255 -q 8 -b 8 trie`": peer_model(bench, held_out, "-a", "255", *QUANTISED),
            **imported,
        }
        for name, (size, perplexity) in rows.items():
            print(f"| {order} | {name} | {size / 2**20:.2f} | {perplexity:.2f} |", flush=True)
        print(f"| {order} | semlm's snapshot file | {Path('small.semlm').stat().st_size / 2**20:.2f} | |")
