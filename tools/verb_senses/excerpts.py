"""Sentences of Wikipedia and of novels in which one verb's sense is model-labelled.

excerpts.tsv holds no text. Each line has a roleset and the places of its verbs: `w` and an offset in characters into
the Wikipedia shard, or `n` and an offset into the novels, which are joined in the order of their names.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from .example import Example, decompressed, split_words

# One excerpt in this many is kept aside for measuring.
KEPT_ASIDE = 7
# How far from its verb the ends of a sentence are looked for, in characters.
REACH = 400
# A blank line, or a full stop and any closing marks before a capital. Titles and initials end no sentence.
BOUNDARY = re.compile(r"\n\s*\n|(?<!Mr)(?<!Mrs)(?<!Dr)(?<!St)(?<![A-Z])[.?!][\"'”\u2019)]*(?=\s+[\"'“\u2018]?[A-Z])")


def texts(data: Path, novels: Path) -> dict[str, str]:
    shard = decompressed(data / "wikipedia/wikipedia-7.txt.zst")
    books = "\n\n".join(path.read_text("utf-8") for path in sorted(novels.rglob("*.txt")))
    # The shard has a paragraph on each line.
    return {"w": shard.replace("\n", "\n\n"), "n": books.replace("_", " ")}


def sentence_at(text: str, offset: int) -> tuple[list[str], int]:
    """The words of the sentence, and the index of the one that starts at `offset`."""
    first, last = max(offset - REACH, 0), offset + REACH
    start = max((boundary.end() for boundary in BOUNDARY.finditer(text, first, offset + 1)), default=first)
    boundary = BOUNDARY.search(text, offset, last)
    before = split_words(text[start:offset])
    return before + split_words(text[offset : boundary.end() if boundary else last]), len(before)


def read(data: Path, novels: Path) -> Iterator[Example]:
    sources = texts(data, novels)
    for line in Path(__file__).with_name("excerpts.tsv").read_text("utf-8").splitlines():
        roleset, places = line.split("\t")
        for place in places.split():
            offset = int(place[1:])
            words, predicate = sentence_at(sources[place[0]], offset)
            yield Example(roleset, words, predicate, [], is_kept_aside=offset % KEPT_ASIDE == 0)
