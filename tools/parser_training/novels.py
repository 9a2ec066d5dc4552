"""Has spaCy parse a sample of each novel, as CoNLL-U. Usage: python novels.py FOLDER WORDS_OF_EACH > FILE

spaCy often breaks dialogue in the wrong places, so rules give it the sentences.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import spacy
from spacy.tokens import Doc, Token

QUOTES = {'"', "'", "“", "”", "‘", "’"}  # noqa: RUF001
STOPS = {".", "!", "?"}
# After a quotation, a name and one of these say who spoke: "Stop!" Ann cried.
SPEECH = re.compile(r"(\S+ ){1,3}(said|asked|cried|replied|exclaimed|answered|demanded|inquired|whispered|called)\b")


def paragraphs(book: Path, words: int) -> Iterator[str]:
    """Paragraphs from all through the book, without Project Gutenberg's notices at either end."""
    blocks = re.split(r"\n\s*\n", book.read_text(encoding="utf-8-sig"))
    blocks = [block for block in blocks[len(blocks) // 20 : -len(blocks) // 6] if "Gutenberg" not in block]
    for block in blocks[:: max(1, sum(len(block.split()) for block in blocks) // words)]:
        if plain := " ".join(re.sub(r"(--+|—)", r" \1 ", re.sub(r"[_*]", "", block)).split()):
            yield plain


def starts_sentence(token: Token) -> bool:
    doc, before = token.doc, token.i - 1
    if not doc[before].whitespace_:
        return False
    while before > 0 and (doc[before].text in QUOTES or doc[before].text == ")"):
        before -= 1
    first = doc[min(token.i + (token.text in QUOTES or token.text == "("), len(doc) - 1)]
    if doc[before].text not in STOPS or not first.text[0].isupper():
        return False
    is_attribution = before < token.i - 1 and first == token and doc[before].text != "."
    return not (is_attribution and SPEECH.match(doc[token.i : token.i + 5].text))


def with_sentences(doc: Doc) -> Doc:
    for token in doc[1:]:
        token.is_sent_start = starts_sentence(token)
    return doc


def main() -> None:
    nlp = spacy.load("en_core_web_sm")
    texts = (text for book in sorted(Path(sys.argv[1]).rglob("*.txt")) for text in paragraphs(book, int(sys.argv[2])))
    for doc in nlp.pipe((with_sentences(nlp.make_doc(text)) for text in texts), batch_size=64):
        print("# newpar")
        for sentence in doc.sents:
            for word in sentence:
                head = 0 if word.head == word else word.head.i - sentence.start + 1
                misc = [f"NER={word.ent_iob_}-{word.ent_type_}"] * bool(word.ent_type_)
                misc += ["SpaceAfter=No"] * (not word.whitespace_ and word.i + 1 < len(doc))
                columns = [
                    word.text,
                    word.lemma_,
                    word.pos_,
                    word.tag_,
                    "_",
                    head,
                    word.dep_,
                    "_",
                    "|".join(misc) or "_",
                ]
                print(word.i - sentence.start + 1, *columns, sep="\t")
            print()


if __name__ == "__main__":
    main()
