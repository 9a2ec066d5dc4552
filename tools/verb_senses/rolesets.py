"""Writes rolesets.tsv and event-nouns.txt, which assets/rolesets.md describes.

Usage: python3 -m verb_senses.rolesets FRAMES_FOLDER EWT_TRAIN_CONLLU EWT_DEV_CONLLU CORPORA_FOLDER ASSETS_FOLDER
"""

import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree import ElementTree

from . import propbank
from .example import Example, decompressed

# Auxiliaries get no frame.
AUXILIARY = {"be.03", "have.01", "do.01", "get.03"}
# A pairing that only the corpus has must be this frequent, unless the roleset is named after the verb.
LEAST_COUNT = 2
PREPOSITION = re.compile(
    "about|across|after|against|along|among|around|as|at|between|by|for|from|in|into|like|of|off|on|onto|over|through"
    "|to|towards?|under|upon|with"
)
# Words of grammar and of PropBank's own jargon, which say nothing of a sense.
EMPTY_WORD = re.compile(
    r".{1,2}|arg.*|agent|entity|thing|something|someone|attribute|the|and|not|his|her|him|its|she|you|they|them|their"
    r"|that|this|these|those|who|which|what|being"
)


def count_senses(corpus: Path) -> Counter[tuple[str, str]]:
    """How often each verb has each roleset."""
    rows = (line.split("\t") for line in corpus.read_text(encoding="utf-8").splitlines())
    verbs = (row for row in rows if len(row) > 10 and row[3] in ("VERB", "AUX") and "." in row[10])
    return Counter((row[2].lower(), row[10]) for row in verbs)


def passive_shares(data: Path) -> dict[str, int]:
    """For each verb, the percentage of its past forms with no object that are passive, in Wikipedia."""
    counts: defaultdict[str, Counter[bool]] = defaultdict(Counter)
    for sentence in decompressed(data / "wikipedia/parsed-0.conllu.zst").split("\n\n"):
        rows = [line.split("\t", 8) for line in sentence.splitlines() if not line.startswith("#")]
        arcs = {(row[6], row[7]) for row in rows}
        for number, _, lemma, _, tag, *_ in rows:
            if tag not in ("VBD", "VBN") or (number, "dobj") in arcs or (number, "ccomp") in arcs:
                continue
            if (number, "auxpass") in arcs or (number, "nsubj") in arcs:
                counts[lemma][(number, "auxpass") in arcs] += 1
    # One use of each kind is added, which keeps a rare verb from the extremes.
    return {verb: 100 * (uses[True] + 1) // (uses.total() + 2) for verb, uses in counts.items()}


def describe(roleset: ElementTree.Element) -> str:
    """The columns for its numbered roles and its VerbNet class."""
    tags = {role.get("n", ""): role.get("f", "").upper() for role in roleset.iter("role")}
    roles = " ".join(f"{number}:{tag}" for number, tag in sorted(tags.items()) if number in list("012345"))
    links = (link for link in roleset.iter("lexlink") if link.get("resource") == "VerbNet")
    ranked = sorted(links, key=lambda link: -float(link.get("confidence") or 0))
    number = re.search(r"\d+(\.\d+)?", ranked[0].get("class", "")) if ranked else None
    return f"{roles}\t{number[0] if number else ''}"


def described_cues(roleset: ElementTree.Element) -> set[str]:
    """The words that describe the roleset, and as `3:for` the prepositions that describe a role."""
    cues = set(re.findall("[a-z]+", roleset.get("name", "").lower()))
    for role in roleset.iter("role"):
        words = re.findall("[a-z]+", role.get("descr", "").lower())
        cues.update(words)
        if role.get("n") in list("12345"):
            cues.update(f"{role.get('n')}:{word}" for word in words if word != "of" and PREPOSITION.fullmatch(word))
    return cues


def example_prepositions(example: Example) -> set[str]:
    """The prepositions of an example's numbered arguments, each as `3:for`."""
    firsts = ((role, example.words[span.start]) for role, span in example.arguments if re.fullmatch("ARG[1-5]", role))
    # A noun marks its object with "of", where the verb has no preposition.
    kept = ((role, word) for role, word in firsts if example.is_verbal or word != "of")
    return {f"{role[-1]}:{word}" for role, word in kept if PREPOSITION.fullmatch(word)}


def main(frames: Path, corpus: Path, ewt_dev: Path, data: Path, assets: Path) -> None:
    cues: defaultdict[str, set[str]] = defaultdict(set)
    for example in propbank.read(data, ewt_dev):
        if not example.is_kept_aside:
            cues[example.roleset] |= example_prepositions(example)
    descriptions: dict[str, str] = {}
    particles: dict[tuple[str, str], set[str]] = {}
    event_nouns: set[str] = set()
    for path in sorted(frames.glob("*.xml")):
        for roleset in ElementTree.parse(path).iter("roleset"):
            name = roleset.attrib["id"]
            descriptions[name] = describe(roleset)
            cues[name] |= described_cues(roleset)
            for alias in roleset.iter("alias"):
                first, *rest = re.split(r"[_\s]+", (alias.text or "").strip().lower())
                if not first or "AMR" in roleset.get("name", ""):
                    continue
                if alias.get("pos") == "v":
                    particles.setdefault((first, name), set()).add(rest[0] if rest else "")
                elif alias.get("pos") == "n" and first.isalpha() and not rest:
                    event_nouns.add(first)
                elif alias.get("pos") == "l":
                    # A light verb is described by the nouns that it takes: "make_decision".
                    cues[f"{first}.LV"].update(rest[-1:])
    counts, passive = count_senses(corpus), passive_shares(data)
    for (verb, name), count in counts.items():
        stem, *rest = name.rsplit(".", 1)[0].split("_")
        if stem == verb or count >= LEAST_COUNT:
            particles.setdefault((verb, name), {rest[0] if rest else ""})
    senses = Counter(verb for verb, _ in particles)
    lines = []
    for verb, name in sorted(particles, key=lambda pair: (pair[0], -counts[pair], pair[1].split(".")[-1], pair[1])):
        if name not in AUXILIARY and not name.endswith((".91", ".92")):
            # Where a roleset has several particles, or none as well, the one in its name counts.
            particle = name.rsplit(".", 1)[0].split("_")[1:] or [min(particles[verb, name])]
            prepositions = sorted(cue for cue in cues[name] if ":" in cue)
            # Words serve only to choose among senses.
            words = sorted(cue for cue in cues[name] if cue.isalpha() and cue != verb and senses[verb] > 1)
            words = [word for word in words if not EMPTY_WORD.fullmatch(word) and not PREPOSITION.fullmatch(word)]
            columns = [verb, name, " ".join(particle), descriptions.get(name, "\t"), counts[verb, name]]
            columns += [passive.get(verb, ""), " ".join(prepositions), " ".join(words)]
            lines.append("\t".join(map(str, columns)) + "\n")
    (assets / "rolesets.tsv").write_text("".join(lines), "utf-8")
    (assets / "event-nouns.txt").write_text("".join(f"{noun}\n" for noun in sorted(event_nouns)), "utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
