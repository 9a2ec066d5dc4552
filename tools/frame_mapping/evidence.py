"""The evidence that a frame fits a sense, as numbers."""

import math
import re
from collections import Counter, defaultdict

from frame_mapping.lexicons import FrameNet, Roleset

STEM_LETTERS = 5

Candidates = dict[str, list[float]]
"""The frames that one sense might have, each with its evidence."""


def stems(text: str) -> set[str]:
    words = re.findall(r"[a-z]{3,}", text.lower())
    return {re.sub(r"(?<=...)(ing|ed|er|e|s)$", "", word)[:STEM_LETTERS] for word in words}


def share(counts: Counter[str], frame: str) -> float:
    # The 1 makes a small sample count for less.
    return counts[frame] / (1 + counts.total())


class Evidence:
    def __init__(self, rolesets: dict[str, Roleset], framenet: FrameNet) -> None:
        self.framenet = framenet
        self.class_members: dict[str, list[Roleset]] = defaultdict(list)
        self.senses_of_lemma: dict[str, list[Roleset]] = defaultdict(list)
        for roleset in rolesets.values():
            self.senses_of_lemma[roleset.lemma].append(roleset)
            for name in roleset.classes:
                self.class_members[name].append(roleset)
        self.frame_words: dict[str, set[str]] = defaultdict(set)
        for word, units in framenet.units.items():
            for frame in units:
                self.frame_words[frame] |= stems(word)
        self.frame_definitions = {frame: stems(f"{frame} {text}") for frame, text in framenet.definitions.items()}
        definitions = [stems(unit.definition) for units in framenet.units.values() for unit in units.values()]
        frequencies = Counter(stem for definition in definitions for stem in definition)
        self.unseen_weight = math.log(len(definitions))
        self.weights = {stem: math.log(len(definitions) / count) for stem, count in frequencies.items()}

    def overlap(self, described: set[str], other: set[str]) -> float:
        """The share of a description's stems that the other has too. Rare stems count for more."""
        weights = {stem: self.weights.get(stem, self.unseen_weight) for stem in sorted(described)}
        return sum(weight for stem, weight in weights.items() if stem in other) / (1 + sum(weights.values()))

    def likeness(self, roleset: Roleset, frame: str) -> list[float]:
        """How far PropBank describes the sense in the words that FrameNet uses for the frame."""
        gloss = stems(roleset.gloss) - stems(roleset.lemma)
        unit = self.framenet.units_of(roleset).get(frame)
        return [
            self.overlap(gloss, stems(unit.definition) if unit else set()),
            self.overlap(gloss, self.frame_words[frame]),
            self.overlap(gloss, self.frame_definitions[frame]),
            self.overlap(stems(" ".join(roleset.roles)), self.frame_definitions[frame] | self.frame_words[frame]),
        ]

    def candidates(self, roleset: Roleset) -> Candidates:
        """The frames that PropBank links the sense to, and those in which FrameNet lists its verb."""
        units = self.framenet.units_of(roleset)
        frames = [frame for frame in dict.fromkeys([*roleset.frames, *units]) if frame in self.framenet.definitions]
        siblings = [other for other in self.senses_of_lemma[roleset.lemma] if other is not roleset]
        peers = {
            peer.name: peer for name in roleset.classes for peer in self.class_members[name] if peer is not roleset
        }
        tallies = [
            roleset.linked_roles,
            Counter(frame for peer in peers.values() for frame in peer.frames),
            Counter({frame: unit.examples for frame, unit in units.items()}),
            Counter({frame: unit.uses for frame, unit in units.items()}),
        ]

        def weigh(frame: str) -> list[float]:
            likeness = self.likeness(roleset, frame)
            best_sibling = max((sum(self.likeness(sibling, frame)) for sibling in siblings), default=0)
            return [
                frame in roleset.frames,
                roleset.frames == [frame],
                frame in units,
                frame in units and frame in roleset.frames,
                frame in units and not siblings,
                bool(units) and frame not in units,
                frame.lower().startswith(roleset.lemma.removesuffix("e")),
                any(frame in sibling.frames for sibling in siblings),
                best_sibling > sum(likeness),
                math.log(len(frames)),
                math.log(1 + len(siblings)),
                *(share(tally, frame) for tally in tallies),
                *likeness,
            ]

        return {frame: weigh(frame) for frame in frames}
