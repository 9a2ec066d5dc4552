"""The types of KenLM's interface for decoders."""

from typing import NamedTuple

from . import _native

State = _native.State


class FullScoreReturn(NamedTuple):
    """A unit's log10 probability, the length of the n-gram that matched, and whether the unit is unknown."""

    log_prob: float
    ngram_length: int
    oov: bool
