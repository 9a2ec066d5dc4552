"""The built-in parser against `--parser spacy`, on a novel and on one query; and how it scales."""

import subprocess
from functools import partial
from pathlib import Path

from .measure import Bench, Cost, compare, heading, run

NOVEL = "*/original/105_persuasion.txt"
STARTER = Path(__file__).resolve().parents[2] / "assets/starter.semlm"
LONGEST_DOCUMENT = 32 << 20


def novels(bench: Bench, *members: str) -> bytes:
    archive = bench.data / "litbank/novels-train.tar.zst"
    return subprocess.check_output(["tar", "--zstd", "--wildcards", "-xOf", str(archive), *members])


def extract(bench: Bench, path: Path, *flags: object) -> Cost:
    return run(bench.semlm, "extract", path, "--view", "ec", *flags)


def run_all(bench: Bench) -> None:
    novel = Path("novel.txt")
    novel.write_bytes(novels(bench, NOVEL))
    words = len(novel.read_bytes().split())

    heading("The built-in parser against spaCy")
    sides = [partial(extract, bench, novel, "--threads", 1, "--parser", parser) for parser in ("builtin", "spacy")]
    one, spacy, two = bench.alternate(*sides, partial(extract, bench, novel, "--threads", 2, "--parser", "builtin"))
    compare(f"`extract --view ec`, {words:,} words, one thread", one, spacy)
    query = partial(run, bench.semlm, "predict", STARTER, "fc-trigram", "--text", "They won, but _.", "--parser")
    # The first query unpacks the snapshot.
    query("builtin")
    compare("`predict --text` from a new process", *bench.alternate(partial(query, "builtin"), partial(query, "spacy")))
    print(f"\n{words / one.wall:,.0f} words a second on one thread, and {one.wall / two.wall:.2f} times that on two.")


def run_scaling(bench: Bench) -> None:
    print("\n## Odd text at two sizes\n\n| text | 100 kB | 1 MB | ratio |\n|---|---|---|---|")
    odd = {
        "no punctuation": "the dog that saw the cat and ",
        "a table": "| 1 | 2.5 | n/a |\n",
        "code": "for (i = 0; i < n; ++i) { a[i] *= b->c; }\n",
        "other scripts": "Они пришли домой. 他们回家了。 ",
        "no spaces": "a,b;",
    }
    for name, piece in odd.items():
        for size in (100_000, 1_000_000):
            Path(f"{size}.txt").write_text(piece * (size // len(piece.encode())), encoding="utf-8")
        small, large = (extract(bench, Path(f"{size}.txt"), "--threads", 1) for size in (100_000, 1_000_000))
        print(f"| {name} | {small} | {large} | {large.wall / small.wall:.1f} |", flush=True)

    print("\n## Memory\n\n| work | semlm |\n|---|---|")
    novel, longest = Path("novel.txt"), Path("longest.txt")
    novel.write_bytes(novels(bench, NOVEL))
    print(f"| a novel, `--memory 32M` | {extract(bench, novel, '--memory', '32M')} |", flush=True)
    longest.write_bytes(novels(bench)[: LONGEST_DOCUMENT - 1000].rpartition(b"\n")[0])
    cost = run(bench.semlm, "ingest", "store", longest, "--memory", "256M")
    print(f"| `ingest` of one 32 MiB document, all four views, `--memory 256M` | {cost} |")
