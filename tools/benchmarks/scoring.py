"""Where KenLM is used: scoring a text, driving pyctcdecode, and the size of an imported model."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from .corpora import Corpus, corpus
from .measure import Bench, Cost, compare, heading, remove, run
from .ngrams import build, query, require_same_scores

SIZES = ["3M", "31M"]
# The largest ARPA files take minutes to import, and a decoder's time hardly depends on the model's size.
SMALL = "3M"
DECODED_LINES = 30
ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Peer:
    """KenLM's files. The ARPA file is kept only for the small corpus."""

    arpa: Path
    trie: Path
    probing: Path


def peer_files(bench: Bench, size: str, order: int) -> Peer:
    """Builds them once. Each appears in the cache only when it is whole."""
    peer = Peer(*(bench.cache / f"{size}-{order}.{ending}" for ending in ("arpa", "trie", "probing")))
    if not (peer.trie.exists() and peer.probing.exists() and (peer.arpa.exists() or size != SMALL)):
        text = corpus(bench, size).whole
        run(bench.kenlm("lmplz"), "-o", order, "-S", "1G", "-T", ".", "--arpa", "peer.arpa", stdin=text)
        for layout, path in (("trie", peer.trie), ("probing", peer.probing)):
            run(bench.kenlm("build_binary"), "-S", "1G", layout, "peer.arpa", "peer.binary")
            Path("peer.binary").rename(path)
        if size == SMALL:
            Path("peer.arpa").rename(peer.arpa)
        Path("peer.arpa").unlink(missing_ok=True)
    return peer


def compare_scores(bench: Bench, files: Corpus, peer: Peer) -> None:
    def ours(memory: float, *flags: object) -> Callable[[], Cost]:
        return partial(
            run, bench.semlm, "score", "store", "model", files.held_out, "--memory", f"{memory:.0f}M", *flags
        )

    # These first runs also bring the files into the system's cache.
    peers = [partial(query, bench, str(path), files.held_out) for path in (peer.probing, peer.trie)]
    probing_mib, trie_mib = (side().peak_mib for side in peers)
    two, one, small, probing, trie = bench.alternate(
        ours(probing_mib, "--threads", 2), ours(trie_mib, "--threads", 1), ours(32), *peers
    )
    for side in (two, one, small):
        require_same_scores(side, trie)
    compare("`score`, two threads, against the probing table, given its memory", two, probing)
    compare("`score`, one thread, against the trie, given its memory", one, trie)
    compare("`score --memory 32M` against the trie", small, trie)


def compare_import(bench: Bench, peer: Peer) -> None:
    remove("imported")
    run(bench.semlm, "import", "imported", "model", peer.arpa, "--format", "arpa")
    ours = sum(file.stat().st_size for file in Path("imported").rglob("*") if file.is_file())
    theirs = peer.trie.stat().st_size
    sizes = f"{ours / 2**20:.1f} MiB | {theirs / 2**20:.1f} MiB | | | {ours / theirs:.2f}×"
    print(f"| bytes of an imported model in a store, against the trie | {sizes} |", flush=True)


def decoding_environment() -> list[str]:
    """The variables under which this Python has pyctcdecode, and the package with an optimised module."""
    script = (
        'source "$0" && need_python_module && need_pyctcdecode && echo "$PYTHONPATH" && echo "${ROCKSDB_LIB_DIR:-}"'
    )
    printed = subprocess.run(["bash", "-c", script, ROOT / "tools/env.sh"], check=True, stdout=subprocess.PIPE).stdout
    path, libraries = os.fsdecode(printed).split("\n")[-3:-1]
    # A prebuilt RocksDB may need a newer C++ library than the system's, which NumPy would load first.
    preloaded = " ".join(map(str, Path(libraries).glob("libstdc++.so.6"))) if libraries else ""
    return [f"PYTHONPATH={path}", f"LD_PRELOAD={preloaded}"]


def compare_decoding(bench: Bench, files: Corpus, peer: Peer) -> None:
    """Times the decoding alone: before it, pyctcdecode takes equally long on both sides to index the unigrams."""
    spoken = re.compile("[a-z]+")
    lines = (" ".join(spoken.findall(line.lower())[:15]) for line in files.held_out.read_text().split("\n"))
    Path("lines").write_text("\n".join([line for line in lines if line.count(" ") == 14][:DECODED_LINES]))
    vocabulary = (line.split("\t")[0] for line in run(bench.semlm, "vocab", "store", "model").output.split("\n"))
    Path("unigrams").write_text("\n".join(filter(spoken.fullmatch, vocabulary)))
    command = ["env", *decoding_environment(), sys.executable, Path(__file__).with_name("decode.py")]

    def decode(library: str, model: object) -> Cost:
        cost = run(*command, library, model, "lines", "unigrams")
        result = json.loads(cost.output)
        return replace(cost, wall=result["wall"], cpu=result["cpu"], output="\n".join(result["transcripts"]))

    ours, theirs = bench.alternate(partial(decode, "semlm", "store"), partial(decode, "kenlm", peer.probing))
    if ours.output != theirs.output:
        raise SystemExit(f"the transcripts differ: semlm gives\n{ours.output}\nand the peer\n{theirs.output}")
    compare(f"pyctcdecode on {DECODED_LINES} lines, against the probing table", ours, theirs)


def run_all(bench: Bench) -> None:
    for size in (size for size in bench.corpora if size in SIZES):
        for order in bench.orders:
            files, peer = corpus(bench, size), peer_files(bench, size, order)
            build(bench, "store", files.whole, order)
            heading(f"Scoring, {size}, order {order}")
            compare_scores(bench, files, peer)
            if size == SMALL:
                compare_import(bench, peer)
                compare_decoding(bench, files, peer)
