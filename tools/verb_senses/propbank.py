"""Reads PropBank's example sentences."""

import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from .example import Example, decompressed

# One roleset in this many has its first verbal example kept aside for measuring.
KEPT_ASIDE = 10


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def read(data: Path, ewt_dev: Path) -> Iterator[Example]:
    """The examples, without those whose positions are wrong and those that were taken from EWT's dev set."""
    rows = ewt_dev.read_text(encoding="utf-8").splitlines()
    dev = {letters(row.removeprefix("# text =")) for row in rows if row.startswith("# text =")}
    seen: set[str] = set()
    for record in map(json.loads, decompressed(data / "propbank-frames/examples.jsonl.zst").splitlines()):
        roleset, words = record["roleset"], (record["text"] or "").split()
        position = re.match(r"\d+", record["rel"] or "")
        if not position or letters(" ".join(words)) in dev:
            continue
        predicate = int(position[0])
        if predicate >= len(words) or words[predicate : predicate + 1] != (record["rel_text"] or "").split()[:1]:
            continue
        placed = [role for role in record["args"] if f"{role['start']}{role['end']}".isdigit()]
        spans = [range(int(role["start"]), int(role["end"]) + 1) for role in placed]
        texts = [letters(" ".join(words[span.start : span.stop])) for span in spans]
        if texts != [letters(role["text"] or "") for role in record["args"]]:
            continue
        # The names of most examples of nouns and adjectives say so: "trial-n: with arg 1".
        is_verbal = not re.search(r"-[nj]\b", record["name"] or "")
        is_kept_aside = is_verbal and roleset not in seen and zlib.crc32(roleset.encode()) % KEPT_ASIDE == 0
        if is_verbal:
            seen.add(roleset)
        arguments = [(role["type"], span) for role, span in zip(placed, spans, strict=True) if span]
        yield Example(roleset, words, predicate, arguments, is_kept_aside, is_verbal)
