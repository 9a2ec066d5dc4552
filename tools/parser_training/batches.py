"""Packs whole sentences into rows of one length, so that training needs no padding."""

import numpy as np

from .corpus import STARTS, SURROUNDING, Corpus, Numbers
from .features import CLOSES, OPENS, SPACE_AFTER, SPACE_BEFORE

ROW = 80
# How often a paragraph break is hidden, as in text that has lost its layout.
HIDDEN_BREAKS = 0.15
# How often every sentence break is shown, as in input that comes split into sentences.
SHOWN_BREAKS = 0.1


def mark_breaks(words: Numbers, opens: np.ndarray) -> None:
    """Tells the network that a passage starts at each of `opens`, and ends before it."""
    closes = np.roll(opens, -1)
    words[:, SURROUNDING] &= SPACE_BEFORE | SPACE_AFTER
    words[:, SURROUNDING] |= opens * (OPENS | SPACE_BEFORE) | closes * (CLOSES | SPACE_AFTER)


class Rows:
    """Endless rows: consecutive sentences from a random place, and then any sentence that fills what is left."""

    def __init__(self, corpus: Corpus, random: np.random.Generator) -> None:
        self.corpus, self.random = corpus, random
        self.lengths = np.diff(corpus.starts)
        self.by_length = [np.flatnonzero(self.lengths == length) for length in range(ROW + 1)]
        self.unseen: list[tuple[int, int]] = []

    def _cut(self) -> list[tuple[int, int]]:
        """The corpus as shuffled stretches of sentences. Each pass cuts it in other places."""
        stretches, first, used = [], 0, 0
        for sentence, length in enumerate(self.lengths.tolist()):
            if used + length > ROW or (used and self.random.random() < 0.03):
                if 0 < used <= ROW:
                    stretches.append((first, sentence))
                first, used = sentence, 0
            used += length
        return [stretches[index] for index in self.random.permutation(len(stretches))]

    def next(self) -> Numbers:
        self.unseen = self.unseen or self._cut()
        stretches, starts = [self.unseen.pop()], self.corpus.starts
        left = ROW - int(starts[stretches[0][1]] - starts[stretches[0][0]])
        while left:
            length = next(length for length in range(min(left, 45), 0, -1) if len(self.by_length[length]))
            sentence = int(self.random.choice(self.by_length[length]))
            stretches.insert(self.random.integers(2) * len(stretches), (sentence, sentence + 1))
            left -= length
        parts = [self.corpus.words[starts[first] : starts[end]] for first, end in stretches]
        words = np.concatenate(parts)
        opens = (words[:, SURROUNDING] & OPENS > 0) & (self.random.random(ROW) > HIDDEN_BREAKS)
        if self.random.random() < SHOWN_BREAKS:
            opens = words[:, STARTS] == 1
        opens[np.cumsum([0, *map(len, parts[:-1])])] = True
        mark_breaks(words, opens)
        return words
