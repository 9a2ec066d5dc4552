"""Treebanks as arrays of numbers, and the tables that give the numbers their meaning."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from . import clear_to_ud, features, treebank
from .lemmas import LemmaCounts
from .treebank import ROOT, UNKNOWN_HEAD, Sentence, Word

Numbers = NDArray[np.int32]
IGNORED = -100
# The columns of `Corpus.words`. A head is an offset from its word, and a root is its own head.
FORM, SURROUNDING, STARTS, TAG, NAME, HEAD, RELATION = range(7)
NO_HEAD = 1 << 20
NAME_KINDS = "PERSON NORP FAC ORG GPE LOC PRODUCT EVENT WORK_OF_ART LAW LANGUAGE DATE TIME PERCENT MONEY QUANTITY"
NAMES = ["O", *(f"{place}-{kind}" for kind in [*NAME_KINDS.split(), "ORDINAL", "CARDINAL"] for place in "BI")]
# These say how a word was typed, or which phrase it heads, and would split the tags into many rare ones.
UNLEARNED_FEATS = ("Abbr", "ExtPos", "Foreign", "Style", "Typo")
TAG_MIN_COUNT = 4
FEATURE_MIN_COUNT = 6
# A word of a gold treebank counts as this many of the others, since training meets it far more often.
GOLD_WEIGHT = 3


@dataclass
class Corpus:
    words: Numbers
    starts: Numbers  # where each sentence starts, and where the last one ends


def _tag(word: Word) -> str:
    feats = "|".join(feat for feat in word.feats.split("|") if not feat.startswith(UNLEARNED_FEATS))
    return f"{word.upos} {word.xpos} {feats or '_'}"


def _sentences(paths: Iterable[Path]) -> Iterator[Sentence]:
    for path in paths:
        yield from treebank.read(path)


class Tables:
    """Numbers the forms, tags and relations. The gold training treebanks decide which tags and relations there are."""

    def __init__(self, gold: list[Path]) -> None:
        words = [word for sentence in _sentences(gold) for word in sentence.words]
        self.tags = sorted(tag for tag, count in Counter(map(_tag, words)).items() if count >= TAG_MIN_COUNT)
        self.relations = sorted({word.relation for word in words})
        # spaCy gives no features, so its tag stands for all the gold tags that share the two parts of speech.
        self.coarse_tags = sorted({tag.rpartition(" ")[0] for tag in self.tags})
        self.forms: dict[str, int] = {}
        self.lemmas = LemmaCounts()

    def encode(self, paths: list[Path], *, is_gold: bool, is_training: bool = True) -> Corpus:
        tags, relations, names = (
            {label: number for number, label in enumerate(labels)}
            for labels in (self.tags if is_gold else self.coarse_tags, self.relations, [] if is_gold else NAMES)
        )
        rows, starts, space_before = array("i"), [0], True
        for sentence in _sentences(paths):
            if not is_gold:
                clear_to_ud.convert(sentence.words)
            if is_training:
                self.lemmas.add(sentence.words, is_gold)
            for index, word in enumerate(sentence.words):
                surrounding = space_before * features.SPACE_BEFORE + word.space_after * features.SPACE_AFTER
                rows.extend(
                    (
                        self.forms.setdefault(word.form, len(self.forms)),
                        surrounding + (index == 0 and sentence.opens_paragraph) * features.OPENS,
                        index == 0,
                        tags.get(_tag(word) if is_gold else f"{word.upos} {word.xpos}", IGNORED),
                        names.get(word.name, IGNORED),
                        0 if word.head == ROOT else NO_HEAD if word.head == UNKNOWN_HEAD else word.head - index,
                        relations.get(word.relation, IGNORED),
                    )
                )
                space_before = word.space_after
            starts.append(starts[-1] + len(sentence.words))
        return Corpus(np.array(rows, np.int32).reshape(-1, 7), np.array(starts, np.int32))

    def feature_rows(self, gold: Corpus, others: list[Corpus]) -> tuple[list[str], Numbers]:
        """The features that are common enough to learn, and each form's rows in the table, or -1 for a rare one."""

        def occurrences(corpus: Corpus) -> NDArray[np.int64]:
            return np.bincount(corpus.words[:, FORM], minlength=len(self.forms))

        weights = GOLD_WEIGHT * occurrences(gold) + sum(map(occurrences, others))
        of_forms = [features.of(form) for form in self.forms]
        counts: Counter[str] = Counter()
        for own, weight in zip(of_forms, weights.tolist(), strict=True):
            for feature in own:
                counts[feature] += weight
        # An affix must be commoner than a word, or it would only repeat the one word that has it.
        kept = [
            name for name, count in counts.most_common() if count >= FEATURE_MIN_COUNT * (1 if name[0] == "w" else 8)
        ]
        rows = {feature: features.SURROUNDINGS + number for number, feature in enumerate(kept)}
        return kept, np.array([[rows.get(feature, -1) for feature in own] for own in of_forms], np.int32)
