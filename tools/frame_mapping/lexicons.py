"""Reads PropBank's frame files and FrameNet."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

FRAMENET = "{http://framenet.icsi.berkeley.edu}"


@dataclass
class Roleset:
    """A sense of a verb, with its links in the order that PropBank lists them."""

    name: str
    gloss: str
    roles: list[str]
    words: set[str]
    frames: list[str]
    classes: set[str]
    linked_roles: Counter[str]

    @property
    def lemma(self) -> str:
        return self.name.split(".")[0].replace("_", " ")


@dataclass
class LexicalUnit:
    """A word in one frame, with the number of its annotated examples and of its uses in running text."""

    definition: str
    examples: int
    uses: int = 0


@dataclass
class FrameNet:
    """Each frame's definition, and for each word, such as `give up.v`, its unit in each of its frames."""

    definitions: dict[str, str] = field(default_factory=dict)
    units: dict[str, dict[str, LexicalUnit]] = field(default_factory=lambda: defaultdict(dict))

    def units_of(self, roleset: Roleset) -> dict[str, LexicalUnit]:
        """By frame. Where several of the roleset's words are in a frame, the one with most examples stands for them."""
        found = (item for word in sorted(roleset.words) for item in self.units[word].items())
        return dict(sorted(found, key=lambda item: item[1].examples))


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
    """Those that are a verb's or have a link to FrameNet."""
    rolesets: dict[str, Roleset] = {}
    for path in sorted(folder.rglob("*.xml")):
        for element in ElementTree.parse(path).iter("roleset"):
            name, frames = element.attrib["id"], links(element, "lexlink", "FrameNet")
            if frames or any(alias.get("pos") == "v" for alias in element.iter("alias")):
                gloss = " ".join(element.get("name", "").split())
                roles = [role.get("descr", "") for role in element.iter("role")]
                classes = set(links(element, "lexlink", "VerbNet"))
                linked = Counter(
                    frame for role in element.iter("role") for frame in links(role, "rolelink", "FrameNet")
                )
                rolesets.setdefault(name, Roleset(name, gloss, roles, words(element), frames, classes, linked))
    return rolesets


def first_sentence(markup: str) -> str:
    text = " ".join(re.sub(r"<[^>]*>", "", markup.split("<ex>")[0]).replace("_", " ").split())
    return text.split(". ")[0]


def read_framenet(folder: Path) -> FrameNet:
    framenet = FrameNet()
    for path in sorted(folder.glob("frame/*.xml")):
        frame = ElementTree.parse(path).getroot()
        framenet.definitions[path.stem] = first_sentence(frame.findtext(f"{FRAMENET}definition", ""))
        for unit in frame.iter(f"{FRAMENET}lexUnit"):
            # A definition starts with its source, such as `COD:`.
            definition = re.sub(r"^\w+:\s*", "", unit.findtext(f"{FRAMENET}definition", "").strip())
            examples = sum(int(count.attrib["annotated"]) for count in unit.iter(f"{FRAMENET}sentenceCount"))
            framenet.units[unit.attrib["name"]][path.stem] = LexicalUnit(definition, examples)
    for path in folder.glob("fulltext/*.xml"):
        for use in ElementTree.parse(path).iter(f"{FRAMENET}annotationSet"):
            if used := framenet.units[use.get("luName", "")].get(use.get("frameName", "")):
                used.uses += 1
    return framenet
