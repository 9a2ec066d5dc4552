"""Cuts novels into passages of about a chapter, and writes them as JSONL.

Usage: passages.py FILE...   Each file is a novel, or JSONL with a novel on each line.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

PASSAGE_WORDS = 4000
SENTENCE_ENDS = (".", "!", "?", '"', "”", "'", "\N{RIGHT SINGLE QUOTATION MARK}")


def novels(path: Path) -> Iterator[tuple[str, str]]:
    if path.suffix != ".jsonl":
        yield path.stem, path.read_text(encoding="utf-8")
        return
    with path.open(encoding="utf-8") as lines:
        for record in map(json.loads, lines):
            yield record["id"], record["text"]


def passages(text: str) -> Iterator[str]:
    lines: list[str] = []
    words = 0
    for line in text.splitlines():
        lines.append(line)
        words += len(line.split())
        if words >= PASSAGE_WORDS and line.rstrip().endswith(SENTENCE_ENDS):
            yield "\n".join(lines)
            lines, words = [], 0
    if words:
        yield "\n".join(lines)


def main() -> None:
    for path in map(Path, sys.argv[1:]):
        for name, text in novels(path):
            for number, passage in enumerate(passages(text), 1):
                print(json.dumps({"id": f"{name}#{number}", "text": passage}))


main()
