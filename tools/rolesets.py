"""Prints assets/rolesets.tsv: the rolesets that each verb can take. assets/rolesets.md describes the columns.

Usage: rolesets.py PROPBANK_FRAMES_FOLDER EWT_TRAIN_CONLLU
"""

import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

# Auxiliaries get no frame.
AUXILIARY = {"be.03", "have.01", "do.01", "get.03"}
# A pairing that only the corpus has must be this frequent, unless the roleset is named after the verb.
LEAST_COUNT = 2


def count_senses(corpus: Path) -> Counter[tuple[str, str]]:
    """How often each verb has each roleset."""
    rows = (line.split("\t") for line in corpus.read_text(encoding="utf-8").splitlines())
    verbs = (row for row in rows if len(row) > 10 and row[3] in ("VERB", "AUX") and "." in row[10])
    return Counter((row[2].lower(), row[10]) for row in verbs)


def describe(roleset: ElementTree.Element) -> str:
    """The columns for its numbered roles and its VerbNet class."""
    tags = {role.get("n", ""): role.get("f", "").upper() for role in roleset.iter("role")}
    roles = " ".join(f"{number}:{tag}" for number, tag in sorted(tags.items()) if number in list("012345"))
    links = (link for link in roleset.iter("lexlink") if link.get("resource") == "VerbNet")
    ranked = sorted(links, key=lambda link: -float(link.get("confidence") or 0))
    number = re.search(r"\d+(\.\d+)?", ranked[0].get("class", "")) if ranked else None
    return f"{roles}\t{number[0] if number else ''}"


def main(frames: Path, corpus: Path) -> None:
    descriptions: dict[str, str] = {}
    particles: dict[tuple[str, str], set[str]] = {}
    for path in sorted(frames.glob("*.xml")):
        for roleset in ElementTree.parse(path).iter("roleset"):
            name = roleset.attrib["id"]
            descriptions[name] = describe(roleset)
            for alias in roleset.iter("alias"):
                if alias.get("pos") == "v" and alias.text and "AMR" not in roleset.get("name", ""):
                    verb, *rest = re.split(r"[_\s]+", alias.text.strip().lower())
                    particles.setdefault((verb, name), set()).add(rest[0] if rest else "")
    counts = count_senses(corpus)
    for (verb, name), count in counts.items():
        stem, *rest = name.rsplit(".", 1)[0].split("_")
        if stem == verb or count >= LEAST_COUNT:
            particles.setdefault((verb, name), {rest[0] if rest else ""})
    for verb, name in sorted(particles, key=lambda pair: (pair[0], -counts[pair], pair[1].split(".")[-1], pair[1])):
        if name not in AUXILIARY and not name.endswith((".91", ".92")):
            # Where a roleset has several particles, or none as well, the one in its name counts.
            particle = name.rsplit(".", 1)[0].split("_")[1:2] or [min(particles[verb, name])]
            print(verb, name, particle[0], descriptions.get(name, "\t"), counts[verb, name], sep="\t")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
