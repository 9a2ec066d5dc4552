"""A spaCy worker: reads one JSON request a line, and answers each with one line.

A request is {"paragraphs": [text]} or {"sentences": [[word]]}. An answer is a list of sentences, each a list of
[form, lemma, universal tag, Penn tag, features, head from 1 or 0, label, name tag, whether a space follows].
"""

import sys

# Python's -c searches the working folder first, where a user's files could pass for modules.
sys.path = [folder for folder in sys.path if folder]

import json
import re
import signal
from collections.abc import Iterator

# Ctrl-C is for the parent, which ends a worker when it is done with it.
signal.signal(signal.SIGINT, signal.SIG_IGN)
answers, sys.stdout = sys.stdout, sys.stderr

import spacy
from spacy.tokens import Doc, Span, Token

Row = tuple[str, str, str, str, str, int, str, str, bool]

# The model misparses typographic punctuation. One character for one keeps the offsets.
PLAIN = str.maketrans("\u2018\u2019\u201b\u02bc\u201c\u201d\u201e\u00ab\u00bb\u2010\u2011", '\'\'\'\'"""""--')
TREEBANK = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
# What spaCy's tokeniser tells the model about the halves of contractions.
NORMS = {"n't": "not", "'ll": "will", "'re": "are", "'m": "am", "'ve": "have", "ca": "can", "wo": "will"}

nlp = spacy.load("en_core_web_sm")
lookups = nlp.get_pipe("lemmatizer").lookups
VERBS = set(lookups.get_table("lemma_index")["verb"])
IRREGULAR = lookups.get_table("lemma_exc")["verb"]
ENDINGS = lookups.get_table("lemma_rules")["verb"]
# Such a verb doubles its last letter before an ending, so "hoped" is no form of "hop".
DOUBLING = re.compile("[^aeiou]+[aeiou][^aeiouwxy]")


def lemma(token: Token) -> str:
    """The model's lemma, mended where it drops a verb's silent e or leaves its ending on."""
    word, found = token.lower_, str(token.lemma_)
    if token.tag_ not in ("VBD", "VBG", "VBN", "VBZ"):
        return found
    candidates = []
    if word in (found + "ed", found + "ing") and DOUBLING.fullmatch(found):
        candidates = [found + "e"]
    elif word == found.lower() and word not in VERBS:
        regular = (word.removesuffix(old) + new for old, new in ENDINGS if word.endswith(old))
        candidates = [*IRREGULAR.get(word, []), *regular]
    return next((candidate for candidate in candidates if candidate in VERBS), found)


def rows(sentence: Span, text: str) -> list[Row]:
    return [
        (
            text[token.idx : token.idx + len(token)],
            lemma(token),
            token.pos_,
            token.tag_,
            str(token.morph),
            0 if token.head == token else token.head.i - sentence.start + 1,
            token.dep_,
            f"{token.ent_iob_}-{token.ent_type_}" if token.ent_type_ else "",
            bool(token.whitespace_) or token.i + 1 == len(token.doc),
        )
        for token in sentence
    ]


def parse_paragraphs(paragraphs: list[str]) -> Iterator[list[Row]]:
    for text, doc in zip(paragraphs, nlp.pipe(text.translate(PLAIN) for text in paragraphs), strict=True):
        yield from (rows(sentence, text) for sentence in doc.sents)


def one_sentence(words: list[str]) -> Doc:
    plain = [TREEBANK.get(word) or word.translate(PLAIN) for word in words]
    doc = Doc(nlp.vocab, words=plain, sent_starts=[index == 0 for index in range(len(words))])
    for token in doc:
        token.norm_ = NORMS.get(token.lower_, token.norm_)
    return doc


def parse_sentences(sentences: list[list[str]]) -> Iterator[list[Row]]:
    return (rows(doc[:], doc.text) for doc in nlp.pipe(map(one_sentence, sentences)))


print("ready", file=answers, flush=True)
for line in sys.stdin.buffer:
    request = json.loads(line)
    parsed = (
        parse_paragraphs(request["paragraphs"]) if "paragraphs" in request else parse_sentences(request["sentences"])
    )
    print(json.dumps(list(parsed)), file=answers, flush=True)
