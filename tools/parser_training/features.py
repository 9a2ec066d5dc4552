"""What the network is told of a word. `src/english/parser/builtin/features.rs` computes the same."""

import itertools

PLAIN = str.maketrans("‘’`“”–—0123456789", "'''\"\"--0000000000")  # noqa: RUF001
# The rows of a word's surroundings come first in the table, numbered by these bits.
SPACE_BEFORE, SPACE_AFTER, OPENS, CLOSES = 1, 2, 4, 8
SURROUNDINGS = 16
SLOTS = 8


def _class_of(letter: str) -> str:
    return "X" if letter.isupper() else "x" if letter.isalpha() else letter


def of(form: str) -> list[str]:
    """The word in lower case, its shape, and its first and last letters. A letter in front says which is which."""
    plain = form.translate(PLAIN)
    lower = plain.lower()
    shape = "".join(kind * min(2, len(list(run))) for kind, run in itertools.groupby(map(_class_of, plain)))
    affixes = ["<" + lower[:1], "<" + lower[:3], *(">" + lower[-length:] for length in (1, 2, 3, 4))]
    return ["w" + lower, "s" + shape[:8], *affixes]
