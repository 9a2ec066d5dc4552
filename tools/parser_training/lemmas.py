"""Rules that turn a word into its lemma, chosen by its Penn tag and its longest known ending."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Container

from . import verbs
from .treebank import Word

# Whether to keep the capitals, how many letters to cut from the end, and what to add.
Rule = tuple[bool, int, str]
LONGEST_ENDING = 6
# spaCy's lemmas are used for inflected words alone. Elsewhere its conventions are not UD's.
INFLECTED = {"NNS", "VBD", "VBG", "VBN", "VBZ", "JJR", "JJS"}
MIN_VOTES = 3
# Such a verb doubles its last letter before an ending, so "hoped" is no form of "hop".
DOUBLING = re.compile("[^aeiou]+[aeiou][^aeiouwxy]")


class LemmaCounts:
    def __init__(self) -> None:
        self.gold: Counter[tuple[str, str, str]] = Counter()
        self.automatic: Counter[tuple[str, str, str]] = Counter()

    def add(self, words: list[Word], is_gold: bool) -> None:
        if is_gold:
            self.gold.update((w.form, w.xpos, w.lemma) for w in words if "Typo" not in w.feats and w.lemma != "_")
        else:
            self.automatic.update((w.form, w.xpos, w.lemma) for w in words if w.xpos in INFLECTED and w.form.islower())

    def rules(self, words: Container[str], known_verbs: Collection[str]) -> dict[str, Rule]:
        """Keyed by the tag, a space and an ending in lower case. `^` marks the start, so `VBD ^went` is one word.

        A rule is left out when a shorter ending gives the same. spaCy's lemmas count only if they are among `words`.
        """
        evidence = Counter(dict.fromkeys(verbs.forms(known_verbs), 2))
        for (form, tag, lemma), count in self.automatic.items():
            if count > 1 and (mended := _mended(form, tag, lemma)) in words:
                evidence[form, tag, mended] += 1
        for (form, tag, lemma), count in self.gold.items():
            if len(form.lower()) == len(form):
                evidence[form.lower().replace("’", "'"), tag, lemma] += 2 * count  # noqa: RUF001
        # The tagger may take one form of a verb for another, and "strode" is still a form of "stride".
        for (form, tag, lemma), count in list(evidence.items()):
            if tag in ("VBD", "VBN") and not form.endswith("ed") and form not in known_verbs:
                evidence.update({(form, other, lemma): count for other in ("VB", "VBP", "VBD", "VBN") if other != tag})
        # The lemma with most evidence comes last, and stays.
        by_word = {
            (tag, "^" + form): _rule(form, tag, lemma) for (form, tag, lemma), _ in reversed(evidence.most_common())
        }
        rules: dict[str, Rule] = {}
        for length in range(LONGEST_ENDING + 1):
            votes: defaultdict[tuple[str, str], Counter[Rule]] = defaultdict(Counter)
            for (tag, word), rule in by_word.items():
                if len(word) > length >= rule[1]:
                    votes[tag, word[len(word) - length :]][rule] += 1
            for (tag, ending), counted in votes.items():
                [(rule, count)] = counted.most_common(1)
                if count >= MIN_VOTES and rule != _find(rules, tag, ending):
                    rules[f"{tag} {ending}"] = rule
        rules |= {f"{tag} {word}": rule for (tag, word), rule in by_word.items() if rule != _find(rules, tag, word)}
        return rules


def _mended(form: str, tag: str, lemma: str) -> str:
    """spaCy's lemma with the silent e that it drops, or nothing where it has left a verb's ending on."""
    if tag.startswith("V") and form in (lemma + "ed", lemma + "ing") and DOUBLING.fullmatch(lemma):
        return lemma + "e"
    return "" if tag.startswith("V") and lemma == form and form.endswith(("ed", "ing", "s")) else lemma


def _rule(form: str, tag: str, lemma: str) -> Rule:
    is_name = tag.startswith("NNP")
    # A name keeps its own capitals. The treebanks disagree on whether United has the lemma Unite.
    lemma = form if tag == "NNP" else lemma.lower() if is_name else lemma
    shared = max(length for length in range(len(form) + 1) if lemma.startswith(form[:length]))
    return is_name, len(form) - shared, lemma[shared:]


def _find(rules: dict[str, Rule], tag: str, word: str) -> Rule:
    keys = (f"{tag} {word[start:]}" for start in range(len(word) + 1))
    return next((rules[key] for key in keys if key in rules), (False, 0, ""))
