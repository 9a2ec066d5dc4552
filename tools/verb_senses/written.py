"""Reads written.txt, whose model-written sentences show everyday senses that the corpora lack.

A line has a roleset and then sentences, each ended by a semicolon or the line's end. A star follows the verb, and a
digit follows the head of each numbered argument. `a/b/c` repeats the sentence with each of those words.
"""

from collections.abc import Iterator
from pathlib import Path

from .example import Example, split_words


def read() -> Iterator[Example]:
    for line in Path(__file__).with_name("written.txt").read_text("utf-8").splitlines():
        roleset, sentences = line.split(" ", 1)
        for sentence in sentences.split(";"):
            items = sentence.split()
            for turn in range(max(item.count("/") for item in items) + 1):
                example = Example(roleset, [], 0, [])
                for item in items:
                    add(example, item, turn)
                example.words[0] = example.words[0][0].upper() + example.words[0][1:]
                if example.words[-1].isalnum():
                    example.words.append(".")
                yield example


def add(example: Example, item: str, turn: int) -> None:
    """Adds one word, and any punctuation that touches it."""
    marked = item.rstrip(',?!"')
    choices = marked.rstrip("*012345").split("/")
    position = len(example.words)
    if marked.endswith("*"):
        example.predicate = position
    elif marked[-1:].isdigit():
        example.arguments.append((f"ARG{marked[-1]}", range(position, position + 1)))
    example.words += split_words(choices[turn % len(choices)] + item[len(marked) :])
