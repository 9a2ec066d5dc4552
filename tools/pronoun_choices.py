"""How well an `ec` model alone chooses among the agreeing candidates of a pronoun. `tools/ablate-coref` runs it.

Usage: pronoun_choices.py SEMLM STORE MODEL FOLDER   FOLDER has CoNLL-U files with OntoGUM's chains.
"""

import json
import math
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

SEMLM, STORE, MODEL, FOLDER = sys.argv[1:]
FORMS = ["he him his himself", "she her hers herself", "it its itself", "they them their theirs themselves"]
CLASSES = {form: forms for forms in FORMS for form in forms.split()}
NEAR_TOKENS = 80
Span = tuple[int, int]


@dataclass
class Document:
    words: list[str] = field(default_factory=list)
    entities: dict[Span, str] = field(default_factory=dict)

    def pronoun_class(self, span: Span) -> str | None:
        return CLASSES.get(self.words[span[0]]) if span[1] == span[0] + 1 else None


def read(path: Path) -> Document:
    document, starts = Document(), defaultdict(list)
    for row in (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()):
        if not row[0].isdigit():
            continue
        brackets = "".join(re.findall(r"Entity=([^|]*)", row[9]))
        for opens, entity, closes in re.findall(r"(\(?)(\d+)(\)?)", brackets):
            if opens:
                starts[entity].append(len(document.words))
            if closes:
                document.entities[starts[entity].pop(), len(document.words) + 1] = entity
        document.words.append(row[1].lower())
    return document


def known_pairs() -> dict[tuple[str, Span, Span], float]:
    """The probability of each anaphor's unit after each antecedent's, where the model knows the anaphor's."""
    output = subprocess.check_output([SEMLM, "features", STORE, MODEL, FOLDER, "--for", "coref", "--json"], text=True)
    probabilities = {}
    for pair in map(json.loads, output.splitlines()):
        antecedent, anaphor = ((pair[side]["start"], pair[side]["end"]) for side in ("antecedent", "anaphor"))
        if not pair["unknown"]:
            probabilities[pair["document"], antecedent, anaphor] = pair["probability"]
    return probabilities


def main() -> None:
    probabilities = known_pairs()
    pronouns = ambiguous = 0
    right: dict[str, list[float]] = defaultdict(list)
    for path in sorted(Path(FOLDER).glob("*.conllu")):
        document = read(path)
        # An entity agrees with a pronoun if it is called by such a pronoun anywhere.
        classes = {(entity, document.pronoun_class(span)) for span, entity in document.entities.items()}
        for span, entity in document.entities.items():
            if not (forms := document.pronoun_class(span)):
                continue
            near = (it for it in sorted(document.entities.items()) if span[0] - NEAR_TOKENS <= it[0][1] <= span[0])
            latest = {other: mention for mention, other in near if (other, forms) in classes}
            pronouns += 1
            if entity not in latest or len(latest) < 2:
                continue
            ambiguous += 1
            scores = {other: probabilities.get((path.stem, mention, span), 0.0) for other, mention in latest.items()}
            known = [other for other in latest if scores[other]]
            if entity in known and len(known) > 1:
                right["chance"].append(1 / len(known))
                right["the likeliest by the model"].append(max(known, key=scores.__getitem__) == entity)
                right["the nearest"].append(max(known, key=latest.__getitem__) == entity)
    judged = len(right["chance"])
    print(f"\nOf {pronouns:,} pronouns, {ambiguous:,} have several agreeing candidates.", end=" ")
    print(f"The model can judge {judged:,}.")
    print("\n| choice | right, with a 95% interval |\n|---|---|")
    for name, outcomes in right.items():
        share = sum(outcomes) / judged
        print(f"| {name} | {share:.0%} ± {196 * math.sqrt(share * (1 - share) / judged):.0f} |")


main()
