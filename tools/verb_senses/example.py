"""A sentence in which one predicate is marked, and how it is written as CoNLL-U."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

APOSTROPHE = "['\u2019]"
CLITIC = rf"n{APOSTROPHE}t\b|(?<=\w){APOSTROPHE}(?:s|d|m|ll|re|ve)\b"
WORD = re.compile(rf"(?:Mrs?|Dr|St)\.|\w+(?=n{APOSTROPHE}t\b)|{CLITIC}|\d[\d,.]*\d|\w+|--+|\S")


@dataclass
class Example:
    roleset: str
    words: list[str]
    predicate: int
    # Each role with the positions of its words.
    arguments: list[tuple[str, range]]
    is_kept_aside: bool = False
    is_verbal: bool = True

    def conllu(self, name: str) -> str:
        """Without a tree the head of an argument is unknown, so each of its words gets the role."""
        roles = {index: role for role, span in self.arguments if re.fullmatch(r"[\w-]+", role) for index in span}
        lines = [f"# newdoc id = {name}"]
        for index, word in enumerate(self.words):
            columns = [self.roleset, "V"] if index == self.predicate else ["_", roles.get(index, "_")]
            lines.append("\t".join([str(index + 1), word, *"_" * 8, *columns]))
        return "\n".join(lines) + "\n"


def decompressed(path: Path) -> str:
    return subprocess.run(["zstd", "-dc", path], capture_output=True, check=True).stdout.decode()


def split_words(text: str) -> list[str]:
    return WORD.findall(text)
