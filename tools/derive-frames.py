#!/usr/bin/env python3
"""Derives assets/framenet.tsv from PropBank's frame files and FrameNet: each roleset's frame and gloss.

usage: tools/derive-frames.py PROPBANK_FRAMES_FOLDER FRAMENET_FOLDER > assets/framenet.tsv

The rule is stated in assets/framenet.md.
"""

import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

# Its one link, Performers_and_roles, fits only "she was Ophelia".
COPULA = "be.01"
FRAMENET = "{http://framenet.icsi.berkeley.edu}"

Counts = dict[str, Counter[str]]
"""For each of FrameNet's words, such as `give up.v`, a count for each frame."""


@dataclass
class Roleset:
    """A sense of a verb, with its links in the order that PropBank lists them."""

    name: str
    gloss: str
    words: set[str]
    frames: list[str]
    classes: set[str]
    linked_roles: Counter[str]


def links(element: ElementTree.Element, tag: str, resource: str) -> list[str]:
    found = (link.attrib["class"] for link in element.iter(tag) if link.get("resource") == resource)
    return list(dict.fromkeys(found))


def words(roleset: ElementTree.Element) -> set[str]:
    """Its verbs as FrameNet writes them, or its nouns and adjectives if it has no verb."""
    tags = {"v": "v", "n": "n", "j": "a"}
    aliases = ((alias.text or "", tags.get(alias.get("pos", ""))) for alias in roleset.iter("alias"))
    found = {f"{lemma.replace('_', ' ')}.{tag}" for lemma, tag in aliases if tag}
    return {word for word in found if word.endswith(".v")} or found


def read_rolesets(folder: Path) -> dict[str, Roleset]:
    rolesets: dict[str, Roleset] = {}
    for path in sorted(folder.rglob("*.xml")):
        for element in ElementTree.parse(path).iter("roleset"):
            name, frames = element.attrib["id"], links(element, "lexlink", "FrameNet")
            if frames or any(alias.get("pos") == "v" for alias in element.iter("alias")):
                gloss = " ".join(element.get("name", "").split())
                classes = set(links(element, "lexlink", "VerbNet"))
                roles = Counter(frame for role in element.iter("role") for frame in links(role, "rolelink", "FrameNet"))
                rolesets.setdefault(name, Roleset(name, gloss, words(element), frames, classes, roles))
    return rolesets


def read_examples(framenet: Path) -> Counts:
    """How many sentences FrameNet annotates."""
    examples: Counts = defaultdict(Counter)
    for path in framenet.glob("frame/*.xml"):
        for word in ElementTree.parse(path).iter(f"{FRAMENET}lexUnit"):
            for count in word.iter(f"{FRAMENET}sentenceCount"):
                examples[word.attrib["name"]][path.stem] += int(count.attrib["annotated"])
    return examples


def read_uses(framenet: Path) -> Counts:
    """How often FrameNet's running texts have each word in each frame."""
    uses: Counts = defaultdict(Counter)
    for path in framenet.glob("fulltext/*.xml"):
        for use in ElementTree.parse(path).iter(f"{FRAMENET}annotationSet"):
            if "luName" in use.attrib:
                uses[use.attrib["luName"]][use.attrib["frameName"]] += 1
    return uses


def choose_frame(roleset: Roleset, members: dict[str, list[Roleset]], framenet: list[Counts]) -> str:
    """The linked frame with the most votes."""
    stem = roleset.name.split(".")[0].removesuffix("e")
    peers = {peer.name: peer for name in roleset.classes for peer in members[name] if peer is not roleset}
    sentences = [sum((counts[word] for word in roleset.words), Counter[str]()) for counts in framenet]
    witnesses = [roleset.linked_roles, Counter(frame for peer in peers.values() for frame in peer.frames), *sentences]

    def votes(frame: str) -> float:
        # The 1 makes a witness that has seen little count for less.
        shares = (counts[frame] / (1 + sum(counts[linked] for linked in roleset.frames)) for counts in witnesses)
        return frame.lower().startswith(stem) + sum(shares)

    return max(filter(votes, roleset.frames) if any(sentences) else roleset.frames, key=votes, default="")


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    propbank, framenet = map(Path, sys.argv[1:])
    rolesets, counts = read_rolesets(propbank), [read_examples(framenet), read_uses(framenet)]
    if not rolesets or not all(counts):
        sys.exit(__doc__)
    members: dict[str, list[Roleset]] = defaultdict(list)
    for roleset in rolesets.values():
        for name in roleset.classes:
            members[name].append(roleset)
    for name, roleset in sorted(rolesets.items()):
        print(name, "" if name == COPULA else choose_frame(roleset, members, counts), roleset.gloss, sep="\t")


if __name__ == "__main__":
    main()
