"""Rewrites spaCy's ClearNLP trees in the manner of Universal Dependencies.

The result is close enough for one network to learn from both. What the rules cannot settle is marked as unknown.
"""

from .treebank import ROOT, UNKNOWN, UNKNOWN_HEAD, Word

RELATIONS = {
    "ROOT": "root",
    "acomp": "xcomp",
    "attr": "xcomp",
    "auxpass": "aux:pass",
    "csubjpass": "csubj:pass",
    "dative": "iobj",
    "dobj": "obj",
    "intj": "discourse",
    "neg": "advmod",
    "nmod": "compound",
    "npadvmod": "obl:unmarked",
    "nsubjpass": "nsubj:pass",
    "oprd": "xcomp",
    "poss": "nmod:poss",
    "preconj": "cc:preconj",
    "predet": "det:predet",
    "prt": "compound:prt",
    "quantmod": "advmod",
    "relcl": "acl:relcl",
    "noun-modifier": "nmod",
}
NOMINAL = {"NOUN", "PROPN", "PRON", "NUM", "DET", "SYM"}


def convert(words: list[Word]) -> None:
    for index in range(len(words) - 1, -1, -1):
        if words[index].relation in ("prep", "agent", "dative", "pcomp"):
            _demote_preposition(words, index)
    for index, word in enumerate(words):
        if word.lemma == "be":
            _demote_copula(words, index)
        elif word.xpos == "$" and word.relation in ("nmod", "quantmod"):
            _promote(words, index, "nummod")
        elif word.name == "B-PERSON":
            _flatten_name(words, index)
        elif word.form == ";":
            _head_by_first_clause(words, index)
    _attach_to_first_conjunct(words)
    for index, word in enumerate(words):
        if word.relation == "punct" and index + 1 < len(words):
            word.head = UNKNOWN_HEAD
        elif word.relation in ("dep", "meta", "prep", "pobj", "pcomp", "agent"):
            word.head, word.relation = UNKNOWN_HEAD, UNKNOWN
        elif word.relation == "aux" and word.xpos == "TO":
            word.relation = "mark"
        else:
            word.relation = RELATIONS.get(word.relation, word.relation)


def _children(words: list[Word], head: int, *relations: str) -> list[int]:
    return [index for index, word in enumerate(words) if word.head == head and word.relation in relations]


def _promote(words: list[Word], child: int, relation: str) -> None:
    """Puts `child` in the place of its head, which then depends on it by `relation`."""
    old = words[child].head
    for word in words:
        if word.head == old:
            word.head = child
    words[child].head, words[child].relation = words[old].head, words[old].relation
    words[old].head, words[old].relation = child, relation


def _demote_preposition(words: list[Word], index: int) -> None:
    objects = _children(words, index, "pobj", "pcomp", "obl", "noun-modifier")
    if not objects:
        return
    noun, governor, own = words[objects[0]], words[words[index].head], words[index].relation
    is_clause = noun.relation == "pcomp" and noun.upos in ("VERB", "AUX")
    _promote(words, objects[0], "mark" if is_clause else "case")
    if is_clause:
        noun.relation = "acl" if governor.upos in NOMINAL else "advcl"
    elif own == "agent":
        noun.relation = "obl:agent"
    else:
        noun.relation = "noun-modifier" if governor.upos in NOMINAL else "obl"


def _demote_copula(words: list[Word], index: int) -> None:
    predicates = _children(words, index, "attr", "acomp")
    if _children(words, index, "expl"):
        for subject in predicates[:1]:
            words[subject].relation = "nsubj"
        return
    predicates = predicates or [child for child in _children(words, index, "obl") if child > index]
    if predicates:
        _promote(words, predicates[0], "cop")


def _flatten_name(words: list[Word], first: int) -> None:
    last = first
    while last + 1 < len(words) and words[last + 1].name == "I-PERSON" and words[last + 1].upos == "PROPN":
        last += 1
    if last > first and all(word.relation == "compound" and first < word.head <= last for word in words[first:last]):
        words[first].head = last
        _promote(words, first, "flat")
        for word in words[first + 1 : last]:
            word.head, word.relation = first, "flat"


def _head_by_first_clause(words: list[Word], semicolon: int) -> None:
    """spaCy hangs the clause before a semicolon from the one after it, and UD does the reverse."""
    second = words[semicolon].head
    if second > semicolon and words[second].head == ROOT:
        for first in [child for child in _children(words, second, "ccomp") if child < semicolon][:1]:
            words[first].head, words[first].relation = ROOT, "ROOT"
            words[second].head, words[second].relation = first, "parataxis"
            if words[-1].relation == "punct":
                words[-1].head = first


def _attach_to_first_conjunct(words: list[Word]) -> None:
    for index, word in enumerate(words):
        if word.relation == "cc":
            word.head = next((later for later in _children(words, word.head, "conj") if later > index), word.head)
    for word in words:
        if word.relation == "conj" and words[word.head].relation == "conj":
            word.head = words[word.head].head
