"""Scoring the documents of a JSONL file, against a Python loop over KenLM's module."""

import json
import re
import statistics
import subprocess
import sys
from functools import partial
from itertools import groupby
from pathlib import Path

from .measure import Bench, Cost, compare, heading, require_close, run
from .ngrams import build, build_peer

# The shards of Wikipedia to train on, of 3.9M words each, and those to score.
TRAINING, SCORED = (0, 1), (5, 6, 7)
ARTICLE = re.compile(r'^<doc id="(\d+)" url="([^"]*)".*?\n(.*?)\n</doc>$', re.MULTILINE | re.DOTALL)


def shard(bench: Bench, number: int) -> Path:
    return bench.data / f"wikipedia/wikipedia-{number}.txt.zst"


def write_records(bench: Bench, prose: Path, tokenised: Path) -> None:
    """The same articles as they are, and as semlm splits them, so that the peer can be given exactly its tokens."""
    with prose.open("w") as file:
        for number in SCORED:
            for article in ARTICLE.finditer(subprocess.check_output(["zstd", "-dc", shard(bench, number)]).decode()):
                print(json.dumps(dict(zip(("id", "url", "text"), article.groups(), strict=True))), file=file)
    sentences = map(
        json.loads, run(bench.semlm, "extract", prose, "--view", "tokens", "--json").output.split("\n")[:-1]
    )
    with tokenised.open("w") as file:
        for name, own in groupby(sentences, lambda sentence: sentence["document"]):
            print(json.dumps({"id": name, "text": "\n".join(" ".join(it["units"]) for it in own)}), file=file)


def perplexities(cost: Cost) -> list[float]:
    return [json.loads(line)["perplexity"] for line in cost.output.split("\n")[:-1]]


def compare_filtering(bench: Bench, prose: Path, tokenised: Path) -> None:
    loop = (sys.executable, Path(__file__).with_name("kenlm_documents.py"), "peer.probing")
    ours, splitting, given = bench.alternate(
        partial(run, bench.semlm, "score", "store", "model", prose, "--documents", "--quiet"),
        partial(run, *loop, "--split", stdin=prose),
        partial(run, *loop, stdin=tokenised),
    )
    for own, peers in zip(perplexities(ours), perplexities(given), strict=True):
        require_close("a document's perplexity", own, peers, 1e-4)
    medians = [statistics.median(perplexities(side)) for side in (ours, splitting)]
    require_close("the median perplexity, in the peer's own tokens", medians[0], medians[1], 0.1)
    compare("prose, which the loop splits by regular expressions", ours, splitting)
    compare("the same, but the loop is given semlm's tokens", ours, given)


def run_all(bench: Bench) -> None:
    corpus, prose, tokenised = Path("corpus.seq"), Path("prose.jsonl"), Path("tokenised.jsonl")
    sentences = run(bench.semlm, "extract", *(shard(bench, number) for number in TRAINING), "--view", "tokens")
    # As in `corpora.py`, lmplz needs the newest word to occur once.
    corpus.write_text(sentences.output + "a-word-used-nowhere-else\n")
    write_records(bench, prose, tokenised)
    for order in bench.orders:
        build(bench, "store", corpus, order)
        build_peer(bench, corpus, order)
        run(bench.kenlm("build_binary"), "probing", "peer.arpa", "peer.probing")
        heading(f"`score --documents`, order {order}, against a Python loop over KenLM's probing table")
        compare_filtering(bench, prose, tokenised)
