"""The files that both sides read: a sequence a line, made once from the real corpora."""

import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from .measure import Bench

SIZES = ["3M", "8M", "31M", "frames"]
HELD_OUT_WORDS = 3_000_000
RESERVED = {b"<s>", b"</s>", b"<unk>"}


@dataclass(frozen=True)
class Corpus:
    """`base` is the first 99% of `whole`, and `more` the rest."""

    whole: Path
    base: Path
    more: Path
    held_out: Path


def output_lines(*command: object) -> Iterator[bytes]:
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE) as process:
        for line in process.stdout or ():
            words = [word for word in line.split() if word not in RESERVED]
            if words and not line.startswith((b"<doc ", b"</doc>")):
                yield b" ".join(words) + b"\n"
    if process.returncode:
        raise SystemExit(f"{command[0]} failed")


def wikipedia(bench: Bench, shards: Iterable[int]) -> Iterator[bytes]:
    return chain.from_iterable(
        output_lines("zstd", "-dc", bench.data / f"wikipedia/wikipedia-{n}.txt.zst") for n in shards
    )


def first_words(lines: Iterable[bytes], words: int) -> list[bytes]:
    taken = []
    for line in lines:
        if words <= 0:
            break
        words -= line.count(b" ") + 1
        taken.append(line)
    return taken


def split(bench: Bench, size: str) -> tuple[list[bytes], list[bytes]]:
    """The lines to train on, and those to score."""
    if size == "frames":
        shards = sorted(bench.data.glob("wikipedia/parsed-*"))
        chains = list(output_lines(bench.semlm, "extract", *shards, "--view", "fc"))
        return [line for index, line in enumerate(chains) if index % 10], chains[::10]
    if size == "31M":
        # No Wikipedia is left over, so the novels are scored.
        novels = output_lines("tar", "--zstd", "-xOf", bench.data / "litbank/novels-train.tar.zst")
        return list(wikipedia(bench, range(8))), first_words(novels, HELD_OUT_WORDS)
    training = list(wikipedia(bench, [0, 1])) if size == "8M" else first_words(wikipedia(bench, [0]), 3_000_000)
    return training, first_words(wikipedia(bench, [7]), HELD_OUT_WORDS)


def corpus(bench: Bench, size: str) -> Corpus:
    files = Corpus(*(bench.cache / f"{size}-{part}.seq" for part in ("whole", "base", "more", "held-out")))
    if not files.held_out.exists():
        lines, held_out = split(bench, size)
        # lmplz miscounts the suffixes of the n-grams that end in the newest word, unless that word occurs once.
        lines.append(b"a-word-used-nowhere-else\n")
        base = first_words(lines, sum(line.count(b" ") + 1 for line in lines) * 99 // 100)
        for path, part in zip(vars(files).values(), (lines, base, lines[len(base) :], held_out), strict=True):
            path.write_bytes(b"".join(part))
    return files
