"""The index against `grep` and against training an n-gram model, and what the kept text costs."""

import json
import random
import shutil
import subprocess
from functools import partial
from pathlib import Path

from .corpora import Corpus, corpus
from .measure import Bench, Cost, compare, heading, remove, run

PHRASE = "the end of the war"
PHRASES = 50_000
QUERY_REPEATS = 15


def train(bench: Bench, store: str, name: str, *flags: object) -> Cost:
    return run(bench.semlm, "train", store, name, "--fresh", "--json", *flags)


def quickest(*command: object) -> Cost:
    """A run of a few milliseconds is easily disturbed, so this is the median of many."""
    return Cost.median(tuple(run(*command) for _ in range(QUERY_REPEATS)))


def write_phrases(files: Corpus) -> Path:
    """Two to five words from random places of the corpus."""
    draw, lines = random.Random(1), files.whole.read_bytes().splitlines()
    path = Path("phrases.txt")
    with path.open("wb") as phrases:
        for words in map(bytes.split, draw.choices(lines, weights=list(map(len, lines)), k=PHRASES)):
            start = draw.randrange(len(words))
            phrases.write(b" ".join(words[start : start + draw.randint(2, 5)]) + b"\n")
    return path


def compact_bytes(bench: Bench, store: str) -> int:
    return int(json.loads(run(bench.semlm, "compact", store, "--json").output)["bytes"])


def text_share(bench: Bench) -> float:
    """The bytes that the text and the places of all four views add, over those of the text."""
    text = subprocess.check_output(["zstd", "-dc", str(bench.data / "wikipedia/wikipedia-0.txt.zst")])
    text = text[: text.index(b"<doc ", 3_000_000)]
    Path("articles.txt").write_bytes(text)
    run(bench.semlm, "ingest", "with-text", "articles.txt")
    run(bench.semlm, "ingest", "without-text", "articles.txt", "--no-text")
    return (compact_bytes(bench, "with-text") - compact_bytes(bench, "without-text")) / len(text)


def run_all(bench: Bench) -> None:
    small, large = corpus(bench, "3M"), corpus(bench, "31M")
    index = ("index", "--model", "index")
    run(bench.semlm, "ingest", "small", small.whole)
    train(bench, "small", *index)
    run(bench.semlm, "ingest", "base", large.base)

    heading("The index, on 31M words")
    build, ngrams = bench.alternate(
        partial(train, bench, "base", *index), partial(train, bench, "base", "ngrams", "--order", 5)
    )
    compare("building it, against `train --order 5`", build, ngrams)
    run(bench.semlm, "drop", "base", "ngrams")

    def update() -> Cost:
        remove("large")
        shutil.copytree("base", "large")
        return run(bench.semlm, "ingest", "large", large.more, "--train", "index")

    compare("ingesting 1% more and updating it, against building it", bench.alternate(update)[0], build)
    count, grep = quickest(bench.semlm, "count", "large", PHRASE), quickest("grep", "-c", "-F", PHRASE, large.whole)
    compare("`count` from a new process, against `grep -c -F`", count, grep)
    compare("the same, against `count` on 3M words", count, quickest(bench.semlm, "count", "small", PHRASE))

    counts = partial(run, bench.semlm, "count", "large", "--memory", "64M", stdin=write_phrases(large))
    batch = bench.alternate(counts)[0]
    info = json.loads(run(bench.semlm, "info", "large", "--json").output)
    print(f"\n{PHRASES / batch.wall:,.0f} counts a second under `--memory 64M` ({batch}).")
    print(f"{info['models']['index']['bytes'] / info['views']['tokens']['tokens']:.2f} bytes a token, with the tokens.")
    print(f"The kept text and places take {text_share(bench):.2f} of the text's bytes.")
    remove("small", "base", "large", "with-text", "without-text")
