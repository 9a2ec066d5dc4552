"""An n-gram model as the language model of pyctcdecode's beam search. KenLM need not be installed.

decoder = semlm.ctc.build_ctcdecoder(labels, semlm.Model("news.store", "trigram"))
decoder.decode(logits)
"""

from collections.abc import Collection

import pyctcdecode
from pyctcdecode import constants

from ._decoder import State
from ._model import Model
from .errors import UnsupportedError

__all__ = ["LanguageModel", "build_ctcdecoder"]


class LanguageModel(pyctcdecode.LanguageModel):
    """pyctcdecode's class, with the same arguments, for a `semlm.Model`. The original makes its states with KenLM."""

    def get_start_state(self) -> State:
        state, model = State(), self._kenlm_model
        (model.BeginSentenceWrite if self.score_boundary else model.NullContextWrite)(state)
        return state

    def score(self, prev_state: State, word: str, is_last_word: bool = False) -> tuple[float, State]:
        state, model = State(), self._kenlm_model
        log10 = model.BaseScore(prev_state, word, state)
        # The set holds only words that the model knows.
        if word not in (self._unigram_set or model):
            log10 += self.unk_score_offset
        if is_last_word and self.score_boundary:
            log10 += model.BaseScore(state, "</s>", State())
        return self.alpha * log10 * constants.LOG_BASE_CHANGE_FACTOR + self.beta, state

    def save_to_dir(self, filepath: str, unigram_encoding: str | None = None) -> None:
        raise UnsupportedError("pyctcdecode saves only KenLM's files; ship a snapshot, and build the decoder from it")


def build_ctcdecoder(
    labels: list[str],
    model: Model,
    unigrams: Collection[str] | None = None,
    alpha: float = constants.DEFAULT_ALPHA,
    beta: float = constants.DEFAULT_BETA,
    unk_score_offset: float = constants.DEFAULT_UNK_LOGP_OFFSET,
    lm_score_boundary: bool = constants.DEFAULT_SCORE_LM_BOUNDARY,
) -> pyctcdecode.BeamSearchDecoderCTC:
    """As pyctcdecode's function, with a model in place of the path of KenLM's file.

    `unigrams` are by default those of the model, as they are for an ARPA file. pyctcdecode holds them in memory.
    """
    model.NullContextWrite(State())  # A model without states says so before its vocabulary is read.
    alphabet = pyctcdecode.Alphabet.build_alphabet(labels)
    if unigrams is None:
        unigrams = ["<s>", "</s>", *model]
    pyctcdecode.alphabet.verify_alphabet_coverage(alphabet, unigrams)
    language_model = LanguageModel(model, unigrams, alpha, beta, unk_score_offset, lm_score_boundary)
    return pyctcdecode.BeamSearchDecoderCTC(alphabet, language_model)
