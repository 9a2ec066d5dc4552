"""Reads CoNLL-U files as sentences of words."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import zstandard

# A head or a label that the source does not give, or gives too unreliably to learn from.
UNKNOWN_HEAD = -2
UNKNOWN = ""
ROOT = -1


@dataclass(slots=True)
class Word:
    form: str
    lemma: str
    upos: str
    xpos: str
    feats: str
    head: int  # counted from 0 in the sentence
    relation: str
    name: str  # a named-entity tag such as B-PERSON
    space_after: bool


@dataclass(slots=True)
class Sentence:
    words: list[Word]
    opens_paragraph: bool


def read(path: Path) -> Iterator[Sentence]:
    """The sentences of a file, which may be compressed with zstd."""
    with zstandard.open(path) if path.suffix == ".zst" else path.open("rb") as file:
        words: list[Word] = []
        opens_paragraph, joined_until = True, 0
        for line in io.TextIOWrapper(file, encoding="utf-8"):
            if line[0] == "#":
                opens_paragraph |= line.startswith(("# newpar", "# newdoc"))
            elif line == "\n":
                if words:
                    yield Sentence(words, opens_paragraph)
                    words, opens_paragraph, joined_until = [], False, 0
            else:
                number, form, lemma, upos, xpos, feats, head, relation, _, misc = line.rstrip("\n").split("\t")[:10]
                space_after = "SpaceAfter=No" not in misc
                if "-" in number:
                    joined_until, space_after_token = int(number.split("-")[1]), space_after
                elif "." not in number:
                    if len(words) < joined_until:
                        space_after = len(words) + 1 == joined_until and space_after_token
                    name = misc.partition("NER=")[2].partition("|")[0] or "O"
                    words.append(Word(form, lemma, upos, xpos, feats, int(head) - 1, relation, name, space_after))
