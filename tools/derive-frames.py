#!/usr/bin/env python3
"""Derives assets/framenet.tsv from PropBank's frame files: each roleset's FrameNet frame and gloss.

usage: tools/derive-frames.py PROPBANK_FRAMES_FOLDER > assets/framenet.tsv

The rule is stated in assets/framenet.md.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

# Its one link, Performers_and_roles, fits only "she was Ophelia".
COPULA = "be.01"


@dataclass
class Roleset:
    """A sense of a verb, with its links in the order that PropBank lists them."""

    name: str
    gloss: str
    frames: list[str]
    classes: set[str]


def links(roleset: ElementTree.Element, resource: str) -> list[str]:
    found = (link.attrib["class"] for link in roleset.iter("lexlink") if link.get("resource") == resource)
    return list(dict.fromkeys(found))


def read_rolesets(folder: Path) -> dict[str, Roleset]:
    rolesets: dict[str, Roleset] = {}
    for path in sorted(folder.rglob("*.xml")):
        for element in ElementTree.parse(path).iter("roleset"):
            name, frames = element.attrib["id"], links(element, "FrameNet")
            if frames or any(alias.get("pos") == "v" for alias in element.iter("alias")):
                gloss = " ".join(element.get("name", "").split())
                rolesets.setdefault(name, Roleset(name, gloss, frames, set(links(element, "VerbNet"))))
    return rolesets


def choose_frame(roleset: Roleset, members: dict[str, list[Roleset]]) -> str:
    """The linked frame that is named after the verb, or else that its VerbNet classes favour, or else the first."""
    if roleset.name == COPULA:
        return ""
    stem = roleset.name.split(".")[0].removesuffix("e")
    peers = {peer.name: peer for name in roleset.classes for peer in members[name]}.values()

    def merit(frame: str) -> tuple[bool, int]:
        return frame.lower().startswith(stem), sum(frame in peer.frames for peer in peers)

    return max(roleset.frames, key=merit, default="")


def main() -> None:
    if len(sys.argv) != 2 or not (rolesets := read_rolesets(Path(sys.argv[1]))):
        sys.exit(__doc__)
    members: dict[str, list[Roleset]] = defaultdict(list)
    for roleset in rolesets.values():
        for name in roleset.classes:
            members[name].append(roleset)
    for name, roleset in sorted(rolesets.items()):
        print(name, choose_frame(roleset, members), roleset.gloss, sep="\t")


if __name__ == "__main__":
    main()
