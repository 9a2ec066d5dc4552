"""A language model that is open for queries."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import (
    FILTER_DEFAULTS,
    FilterOptions,
    InputOptions,
    Paths,
    StrPath,
    Units,
    batches,
    input_options,
    line,
    listed,
    require_many,
)
from ._decoder import FullScoreReturn, State
from ._store import Store
from .errors import UnknownUnitError, UnsupportedError, UsageError

# As the command cuts its input under the default budget. A page of the model is read once for each batch.
SCORE_BATCH_CHARACTERS = 16 << 20
PREDICT_BATCH_CHARACTERS = 1 << 16

Vector = NDArray[np.float32]
Key = str | NDArray[np.floating[Any]]
Keys = Key | Iterable[Key | tuple[Key, float]] | None

DOCUMENT_FIELDS = ("perplexity", "log10", "length", "unknown")
AGAINST_FIELDS = ("against_perplexity", "difference")


class Layout(NamedTuple):
    """The units of a distribution, and each one's index in the native array, which also has unused entries."""

    units: list[str]
    places: NDArray[np.intp]


class Generation:
    """One open version of a model, with what has been cached from it."""

    def __init__(self, native: _native.Model) -> None:
        self.native = native
        self.process = os.getpid()

    @cached_property
    def scorer(self) -> _native.StateScorer:
        return _native.StateScorer(self.native)

    @cached_property
    def contains(self) -> Callable[[str], bool]:
        try:
            return self.scorer.knows
        except UnsupportedError:
            return self.native.contains

    @cached_property
    def order(self) -> int | None:
        return self.native.info().get("order")

    @cached_property
    def layout(self) -> Layout:
        units = self.native.units()
        places = [place for place, unit in enumerate(units) if unit not in ("", "<s>")]
        return Layout([units[place] for place in places], np.array(places, dtype=np.intp))

    @cached_property
    def vector_units(self) -> list[str]:
        return self.native.vector_units()


class Model:
    """A model of a store or snapshot, read from disk through a bounded cache. Any thread may query it.

    It keeps answering as it did when it was opened, whatever is written to the store. A copy that `pickle` or a fork
    made opens the newest generation. With `mix`, that model of the same store is interpolated in at `weight`.

    A sequence or query is a string with whitespace between its units, or a list of units. Logarithms are to base 10.
    """

    def __init__(self, store: Store | StrPath, name: str, *, mix: str | None = None, weight: float = 0.5) -> None:
        self.store = store if isinstance(store, Store) else Store(store)
        self.name = name
        self._mix = mix
        self._weight = weight
        self._generation: Generation | None = self._newest()

    def _newest(self) -> Generation:
        return Generation(self.store._native.model(self.name, self._mix, self._weight))

    def refresh(self) -> None:
        """Switches to the model's newest version (generation), to see the training done since it was opened."""
        self._generation = self._newest()

    @property
    def _open(self) -> Generation:
        if self._generation is None or self._generation.process != os.getpid():
            self._generation = self._newest()
        return self._generation

    def __getstate__(self) -> dict[str, Any]:
        # The copy opens at its first query: a pool of workers hangs on a task that fails to unpickle.
        return {**vars(self), "_generation": None}

    def __repr__(self) -> str:
        mixed = "" if self._mix is None else f", mix={self._mix!r}, weight={self._weight}"
        return f"semlm.Model({os.fspath(self.store)!r}, {self.name!r}{mixed})"

    def info(self) -> dict[str, Any]:
        """Its kind, size and settings, as `semlm info` gives them."""
        return self._open.native.info()

    @property
    def order(self) -> int | None:
        """The length of its longest n-grams, or `None` for other kinds of model."""
        return self._open.order

    @property
    def path(self) -> bytes:
        """The absolute path of its store or snapshot, in bytes as in KenLM."""
        return os.fsencode(os.path.abspath(self.store))

    def BeginSentenceWrite(self, state: State) -> None:
        """Sets a state to the start of a sequence. This and the next three are KenLM's calls for decoders."""
        self._open.scorer.reset(state, True)

    def NullContextWrite(self, state: State) -> None:
        """Sets a state to no context at all."""
        self._open.scorer.reset(state, False)

    def BaseScore(self, in_state: State, word: str, out_state: State) -> float:
        """The log10 probability of a unit after `in_state`. Sets `out_state` to the state after the unit."""
        return self._open.scorer.score(in_state, word, out_state)

    def BaseFullScore(self, in_state: State, word: str, out_state: State) -> FullScoreReturn:
        """As `BaseScore`, with the length of the n-gram that matched, and whether the unit is unknown."""
        return FullScoreReturn(*self._open.scorer.full_score(in_state, word, out_state))

    def __contains__(self, unit: object) -> bool:
        """Whether it knows the unit. As in KenLM, `<unk>` is not known, and `<s>` and `</s>` are."""
        return isinstance(unit, str) and unit != "<unk>" and self._open.contains(unit)

    def __iter__(self) -> Iterator[str]:
        """Its units, the most frequent first."""
        return iter(self.vocab())

    def vocab(self, prefix: str = "") -> dict[str, int]:
        """The count of each unit that starts with `prefix`, the most frequent first."""
        return dict(self._open.native.vocab(prefix))

    def units_of_text(self, text: str) -> list[str]:
        """The units that English gives in this model's view, to score or predict from. `_` is a missing clause."""
        return self._open.native.units_of_text(text)

    def query_of_text(self, text: str) -> list[str]:
        """As `units_of_text`, to predict from. A model of `tokens` gets only the sentence that has the gap."""
        return self._open.native.query_of_text(text)

    def score(self, sentence: Units, bos: bool = True, eos: bool = True, *, text: bool = False) -> float:
        """The log10 probability of a sequence: after `<s>` if `bos`, and with that of `</s>` if `eos`.

        With `text` it is English, which a model of `tokens` splits into sentences and words as ingestion does.
        """
        return self._open.native.score(line(sentence), bos, eos, text)[0]

    def score_batch(
        self, sentences: Iterable[Units], bos: bool = True, eos: bool = True, *, text: bool = False
    ) -> NDArray[np.float64]:
        """The `score` of each sequence, many times faster than one by one."""
        native, log10s = self._open.native, bytearray()
        for batch in batches(sentences, SCORE_BATCH_CHARACTERS):
            log10s += native.score_batch(batch, len(log10s) // 8, bos, eos, text)
        return np.frombuffer(log10s, np.float64)

    def full_scores(
        self, sentence: Units, bos: bool = True, eos: bool = True, *, text: bool = False
    ) -> Iterator[tuple[float, int, bool]]:
        """For each scored unit: its log10 probability, the length of the n-gram that matched, and if it is unknown.

        The length is 0 if the model is mixed, or keeps no n-grams.
        """
        return iter(self._open.native.full_scores(line(sentence), bos, eos, text))

    def perplexity(self, sentence: Units, *, text: bool = False) -> float:
        """The perplexity of a sequence, over its units and `</s>`."""
        log10, length = self._open.native.score(line(sentence), True, True, text)
        return float(10 ** (-log10 / length))

    def score_documents(self, paths: Paths, **options: Unpack[FilterOptions]) -> Iterator[dict[str, Any]]:
        """The documents at `paths` that the options keep, in order, as `semlm score --documents` writes them.

        Each is its JSONL record, or else its `id` and `text`, with `perplexity`, `log10`, `length` and `unknown`. The
        files are read as the iterator is, so they may be of any size.
        """
        records = self._open.native.score_documents(listed(paths), self._filter_options(options))
        return map(json.loads, iter(records.next, None))

    def filter_documents(
        self, paths: Paths, output: StrPath, *, force: bool = False, **options: Unpack[FilterOptions]
    ) -> dict[str, Any]:
        """Writes what `score_documents` gives to a JSONL file, compressed as its name says, and returns the summary."""
        return self._open.native.filter_documents(
            listed(paths), output, {**self._filter_options(options), "force": force}
        )

    def document_scores(
        self,
        texts: Iterable[str | None],
        *,
        against: "Model | str | None" = None,
        field_prefix: str = "",
        skip_bad: bool = False,
        tokenised: bool = False,
    ) -> dict[str, list[Any]]:
        """The fields that `score_documents` adds, for texts of prose: a list of each, as `datasets.map` takes them.

        A text that is empty, `None`, or malformed under `skip_bad` has the perplexity `None`.
        """
        require_many(texts, "texts")
        given = self._filter_options({"against": against, "skip_bad": skip_bad, "tokenised": tokenised})
        scores = self._open.native.document_scores(["" if text is None else text for text in texts], given)
        fields = DOCUMENT_FIELDS if against is None else DOCUMENT_FIELDS + AGAINST_FIELDS
        return {field_prefix + field: [score.get(field) for score in scores] for field in fields}

    def _filter_options(self, options: FilterOptions) -> dict[str, Any]:
        given = input_options({"parser": self.store._parser, **options}, FILTER_DEFAULTS)
        against = given["against"]
        against = Model(self.store, against) if isinstance(against, str) else against
        native = None if against is None else against._open.native
        return {**given, **self.store._budget, "against": native, "force": False}

    def predict(
        self, query: Units, top: int = 10, *, frames: bool = False, rank: str = "probability", prefix: str = ""
    ) -> list[tuple[str, float]]:
        """The `top` likeliest units for the gap `_` in a query, or the next units if it has none; 0 lists all.

        Each comes with its probability, or its score in a PMI model. A query is a fragment: write `<s>` or `</s>` to
        anchor it. `frames` leaves out connectives, `.` and `</s>`. `rank="association"` puts first the units that
        the query's events make likelier, and not those that are common everywhere. `prefix` lists only the
        units that start with it, to complete one that is half typed.
        """
        return self.predict_batch([query], top, frames=frames, rank=rank, prefix=prefix)[0]

    def predict_batch(
        self,
        queries: Iterable[Units],
        top: int = 10,
        *,
        frames: bool = False,
        rank: str = "probability",
        prefix: str = "",
    ) -> list[list[tuple[str, float]]]:
        """`predict` for each query, on all threads."""
        native = self._open.native
        lists: list[list[tuple[str, float]]] = []
        for batch in batches(queries, PREDICT_BATCH_CHARACTERS):
            lists += native.predict_batch(
                batch, len(lists), {"top": top, "frames": frames, "rank": rank, "prefix": prefix}
            )
        return lists

    def predictions(
        self,
        query: Units,
        top: int = 10,
        *,
        frames: bool = False,
        rank: str = "probability",
        why: bool = False,
        prefix: str = "",
    ) -> list[dict[str, Any]]:
        """As `predict`, but each is a dict with its `token`, `label`, `probability` and any `association`.

        With `why`, each also says how often the corpus has it in that context, with examples.
        """
        native = self._open.native
        predictions = native.predictions(line(query), {"top": top, "frames": frames, "rank": rank, "prefix": prefix})
        if not why:
            return predictions
        reasons = self.store._native.evidence().why(native, line(query), [it["token"] for it in predictions])
        return [{**prediction, "why": reason} for prediction, reason in zip(predictions, reasons, strict=True)]

    def label(self, unit: str) -> str:
        """A unit in a few plain words, such as `sentence (done to them)`."""
        return self._open.native.label(unit)

    def choose(self, context: Units, options: Iterable[Units], asks_for: str = "effect") -> dict[str, Any]:
        """The `choice`, from 0, of the likeliest `effect` or `cause` of the context, and each option's `scores`.

        Here and in `order_events`, `generate` and `script`, each text may be English or units.
        """
        require_many(options, "options")
        return self._open.native.choose(line(context), list(map(line, options)), {"asks_for": asks_for})

    def order_events(self, events: Iterable[Units]) -> dict[str, Any]:
        """The likeliest `order` of 2 to 16 events or sentences, as their places among those given."""
        require_many(events, "events")
        return self._open.native.order(list(map(line, events)))

    def generate(
        self,
        start: Units = "<s>",
        length: int = 10,
        *,
        count: int = 1,
        beam: int | None = None,
        seed: int = 1,
        rank: str = "probability",
    ) -> list[dict[str, Any]]:
        """`count` continuations, each with its `units` and `labels`: drawn at random, or the best of a `beam`."""
        given = {"length": length, "count": count, "beam": beam, "seed": seed, "rank": rank}
        return self._open.native.generate(line(start), given)

    def script(self, event: str, top: int = 5) -> dict[str, Any]:
        """What usually comes `before` and `after` an event, the `links` between them, and the graph: `svg`, `dot`."""
        script, svg, dot = self._open.native.script(event, {"top": top})
        return {**script, "svg": svg, "dot": dot}

    @property
    def units(self) -> list[str]:
        """The unit at each index of a `distribution`, with `<unk>` and `</s>`."""
        return self._open.layout.units

    def distribution(self, query: Units) -> NDArray[np.float64]:
        """The probability of each of `units` as the next unit, or in the query's `_`. They sum to 1."""
        generation = self._open
        return np.frombuffer(generation.native.distribution(line(query)), np.float64)[generation.layout.places]

    def evaluate(
        self,
        paths: Paths,
        *,
        task: str = "cloze",
        seed: int = 1,
        max_gaps: int | None = None,
        **options: Unpack[InputOptions],
    ) -> dict[str, Any]:
        """Perplexity and narrative cloze on test documents, as `semlm eval` gives them."""
        given = {
            "task": task,
            "seed": seed,
            "max_gaps": max_gaps,
            **input_options({"parser": self.store._parser, **options}),
        }
        return self._open.native.evaluate(listed(paths), given)

    def export(
        self, file: StrPath, format: str, *, prune: Iterable[int] = (), force: bool = False, quantize: int | None = None
    ) -> None:
        """Writes it as `arpa`, `counts`, `word2vec`, `word2vec-binary`, `glove` or `npy`.

        `prune` is as in `Store.snapshot`. `quantize=8` rounds the numbers of an ARPA file.
        """
        self._open.native.export(file, format, {"prune": list(prune), "force": force, "quantize": quantize})

    def __getitem__(self, units: str | Iterable[str]) -> Vector:
        """A unit's vector, or a row for each of several. An unknown unit raises a `KeyError`."""
        if not isinstance(units, str):
            return np.vstack([self[unit] for unit in units])
        vector = self._open.native.vector(units)
        if vector is None:
            raise UnknownUnitError(f"{self.name} has no vector for {units!r}")
        return np.frombuffer(vector, np.float32)

    def vectors(self) -> tuple[list[str], Vector]:
        """The units that have vectors, and a matrix with a row for each. It is held whole, outside the budget."""
        generation = self._open
        units, numbers = generation.native.vectors()
        return units, np.frombuffer(numbers, np.float32).reshape(-1, generation.native.info()["dim"])

    def similar(self, unit: str, top: int = 10) -> list[tuple[str, float]]:
        """The `top` other units whose vectors are nearest, with their cosines; 0 lists all."""
        return self._open.native.nearest(self[unit].tolist(), [unit], {"top": top})

    def similar_batch(self, units: Iterable[str], top: int = 10) -> list[list[tuple[str, float]]]:
        """`similar` for each unit."""
        return [self.similar(unit, top) for unit in listed(units)]

    @property
    def index_to_key(self) -> list[str]:
        """As in gensim: the units that have vectors, in the order of `vectors` and of an exported file.

        That is by frequency when the model was first trained or imported. The units of later updates follow.
        """
        return self._open.vector_units

    @overload
    def most_similar(
        self, positive: Keys = None, negative: Keys = None, topn: int = 10, *, restrict_vocab: int | None = None
    ) -> list[tuple[str, float]]: ...

    @overload
    def most_similar(
        self, positive: Keys = None, negative: Keys = None, *, topn: None, restrict_vocab: int | None = None
    ) -> Vector: ...

    def most_similar(
        self, positive: Keys = None, negative: Keys = None, topn: int | None = 10, *, restrict_vocab: int | None = None
    ) -> list[tuple[str, float]] | Vector:
        """As in gensim: the units nearest to the sum of `positive` less that of `negative`, without those themselves.

        Each item is a unit or a vector, alone or in a pair with its weight. A unit's vector is scaled to length 1.
        `topn=None` gives an array with the cosine of each unit of `index_to_key`, and `restrict_vocab` looks only at
        the first so many of those.
        """
        terms = [*_weighted(positive, 1.0), *_weighted(negative, -1.0)]
        if not terms:
            raise UsageError("most_similar needs a unit or a vector")
        total = np.sum([weight * (_scaled(self[key]) if isinstance(key, str) else key) for key, weight in terms], 0)
        given, generation = [key for key, _ in terms if isinstance(key, str)], self._open
        if topn is not None and topn < 1:
            return []
        if topn is not None and not restrict_vocab:
            return generation.native.nearest(total.tolist(), given, {"top": topn})
        if restrict_vocab and restrict_vocab < 0:
            raise UsageError(f"restrict_vocab is a number of units, and cannot be {restrict_vocab}")
        cosines = np.frombuffer(generation.native.cosines(total.tolist(), restrict_vocab or None), np.float32)
        if topn is None:
            return cosines
        own, units = {generation.native.token(unit) for unit in given}, generation.vector_units
        nearest = np.argsort(-cosines, kind="stable")[: topn + len(own)]
        return [(units[place], float(cosines[place])) for place in nearest if units[place] not in own][:topn]


def _weighted(keys: Keys, sign: float) -> list[tuple[Key, float]]:
    if isinstance(keys, str) or (isinstance(keys, np.ndarray) and keys.ndim == 1):
        return [(keys, sign)]
    return [key if isinstance(key, tuple) else (key, sign) for key in (() if keys is None else keys)]


def _scaled(vector: Vector) -> Vector:
    return vector / (np.linalg.norm(vector) or np.float32(1))
