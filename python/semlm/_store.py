"""A store, and what can be done with it."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from . import _native
from ._arguments import (
    IngestOptions,
    Paths,
    StrPath,
    Text,
    Units,
    Where,
    batches,
    ingest_options,
    listed,
    named_text,
    own_python,
    require_many,
    size,
)
from ._evidence import Evidence
from .errors import UsageError

if TYPE_CHECKING:
    from ._model import Model

INGEST_BATCH_CHARACTERS = 1 << 18


class Ingested(TypedDict):
    """What became of the documents that were offered to a store."""

    added: int
    skipped: int
    removed: int


class Store:
    """A folder that holds sequences and the models trained on them, or a snapshot file, which can only be read.

    The first write that succeeds creates the folder. The object holds nothing open: each write takes the store's lock
    for its own duration, and each read sees the store as it was last published.

    `memory` is a budget in bytes, or a size such as `"64M"`; by default 256M for queries and 1G for writing. `threads`
    is by default the number of cores. `parser`, `builtin` or `spacy`, reads its English documents and queries.
    Results that are dicts have the keys of the command's `--json`.
    """

    def __init__(
        self, path: StrPath, *, memory: int | str | None = None, threads: int | None = None, parser: str | None = None
    ) -> None:
        self.path = Path(path).expanduser().absolute()
        self._budget = {"memory": size(memory), "threads": threads}
        self._parser = parser
        self._native = _native.Store(self.path, {**self._budget, "parser": parser, "python": own_python(parser)})

    def __getstate__(self) -> dict[str, Any]:
        return {"path": self.path, "parser": self._parser, **self._budget}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Store.__init__(self, **state)

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"semlm.Store({str(self.path)!r})"

    def ingest(self, paths: Paths, **options: Unpack[IngestOptions]) -> Ingested:
        """Adds the documents in files and folders. Documents that are stored already are skipped."""
        return self._native.ingest(listed(paths), ingest_options({"parser": self._parser, **options}))

    def ingest_sequences(
        self, sequences: Iterable[Units], name: str | None = None, **options: Unpack[IngestOptions]
    ) -> Ingested:
        """Adds sequences, each a string or a list of units, as one document: all of them or, on an error, none.

        With a `name`, the same sequences under the same name add nothing. Without one they are always new.
        """
        return self._native.ingest_sequences(
            batches(sequences, INGEST_BATCH_CHARACTERS), name, ingest_options({"parser": self._parser, **options})
        )

    def ingest_texts(self, texts: Iterable[Text], **options: Unpack[IngestOptions]) -> Ingested:
        """Adds documents of prose: `(id, text)` pairs, dicts with those keys, or strings. An error keeps earlier ones.

        A string is named by a hash of itself, so equal strings count once.
        """
        require_many(texts, "texts")
        if isinstance(texts, dict):
            raise TypeError("expected an iterable of texts; for a dict from id to text, pass its items()")
        given = ingest_options({"parser": self._parser, **options})
        return self._native.ingest_texts(
            ([named_text(text, given["id_field"], given["text_field"], given["meta"])] for text in texts), given
        )

    def merge(self, others: Paths) -> Ingested:
        """Adds the documents of other stores or snapshots. One that is merged twice counts once."""
        return self._native.merge(listed(others))

    def remove(self, names: str | Iterable[str]) -> int:
        """Takes out the documents of these names, and returns how many there were."""
        return self._native.remove(listed(names))

    def remove_before(self, date: datetime) -> int:
        """Takes out the documents from before this date, and returns how many there were."""
        return self._native.remove_before(date.astimezone())

    def remove_where(self, where: Where) -> int:
        """Takes out the documents whose metadata meets these conditions, and returns how many there were."""
        return self._native.remove_where(listed(where))

    def evidence(self) -> Evidence:
        """The corpus as it is now, open for `count`, `find`, `show`, `overlap` and `compare`."""
        return Evidence(self)

    def train(
        self,
        name: str,
        *,
        view: str | None = None,
        model: str | None = None,
        order: int | None = None,
        min_count: int | None = None,
        framenet: bool = True,
        frame_map: StrPath | None = None,
        connectives: bool = True,
        lowercase: bool = False,
        dim: int | None = None,
        window: int | None = None,
        epochs: int | None = None,
        seed: int | None = None,
        holdout: float | None = None,
        fresh: bool = False,
        periods: bool = True,
        where: Where = (),
        keep_generations: int | None = None,
    ) -> "Model":
        """Creates a model, or brings it up to date, and returns it.

        `model` is `ngram` (the default), `pmi`, `pooled`, `skipgram`, `cbow` or `lbl`. An option that is left out takes
        the stored model's value, or the default of `semlm train`. Options that differ from the stored model's need
        `fresh`. With `where`, it learns only from the documents whose metadata meets those conditions. With
        `keep_generations`, it keeps so many earlier generations from now on, for `model("name@3")` and `rollback`.
        """
        units = {"no_framenet": not framenet, "frame_map": frame_map, "no_connectives": not connectives}
        vocabulary = {"view": view, "min_count": min_count, "lowercase": lowercase, "holdout": holdout}
        shape = {"model": model, "order": order, "dim": dim, "window": window, "epochs": epochs, "seed": seed}
        if str(model).lower() == "index":
            raise UsageError("an index is no language model; make or update one with Store.index")
        more = {"fresh": fresh, "no_periods": not periods, "conditions": listed(where)}
        self._native.train(name, {**units, **vocabulary, **shape, **more, "keep_generations": keep_generations})
        return self.model(name)

    def index(self, name: str = "index", *, view: str | None = None) -> dict[str, Any]:
        """Creates an index of a view, or brings it up to date, and describes it. Searches then use it unasked."""
        return self._native.index(name, {"view": view})

    def import_model(
        self,
        name: str,
        file: StrPath,
        format: str,
        *,
        view: str | None = None,
        framenet: bool = False,
        frame_map: StrPath | None = None,
        connectives: bool = True,
        lowercase: bool = False,
        force: bool = False,
    ) -> "Model":
        """Stores an `arpa`, `word2vec`, `word2vec-binary`, `glove` or `npy` file as a model, and returns it.

        The file's units are kept as they are written; the options say how queries are mapped to them.
        """
        units = {"view": view, "framenet": framenet, "no_connectives": not connectives, "lowercase": lowercase}
        self._native.import_model(name, file, format, {**units, "frame_map": frame_map, "force": force})
        return self.model(name)

    def model(self, name: str, *, mix: str | None = None, weight: float = 0.5) -> "Model":
        """The newest generation of a model, with the model `mix` interpolated in at `weight` if one is named."""
        from ._model import Model

        return Model(self, name, mix=mix, weight=weight)

    def rollback(self, name: str, *, to: int | None = None) -> dict[str, Any]:
        """Returns a model to a kept generation, by default the one before, and says how it stands to the corpus."""
        return self._native.rollback(name, to)

    def drop(self, name: str) -> None:
        """Deletes a model. Readers that have it open can go on using it."""
        self._native.drop(name)

    def info(self) -> dict[str, Any]:
        """What the store holds: `schema`, `documents`, `annotators`, `texts`, any `meta`, `views` and `models`."""
        return self._native.info()

    def documents(self) -> list[dict[str, Any]]:
        """Each document's `name`, `date`, number of `sequences` by view, and `annotator`, if a parser read it."""
        return self._native.documents()

    def snapshot(
        self,
        file: StrPath,
        *,
        models: str | Iterable[str] = (),
        prune: Iterable[int] = (),
        quantize: int | None = None,
        force: bool = False,
        since: StrPath | None = None,
        compress: bool = False,
    ) -> dict[str, Any]:
        """Writes one checksummed file: the whole store, or only `models` without the corpus.

        `prune` has a count for each order, and drops the n-grams that occurred at most that often: `[0, 1, 1]` drops
        the bigrams and trigrams that occurred once. `quantize=8` stores each number of a vector in one byte. With
        `since`, the file is a patch that holds only what that earlier snapshot lacks. `compress` makes the file smaller
        and its queries slower.
        """
        given = {"models": listed(models), "prune": list(prune), "quantize": quantize, "force": force}
        return self._native.snapshot(file, {**given, "since": since, "compress": compress})

    def apply(self, patch: StrPath, new: StrPath, *, force: bool = False) -> dict[str, Any]:
        """Writes the snapshot `new`: this snapshot with a patch applied. `force` replaces a file, even this one."""
        return self._native.apply(patch, new, force)

    def restore(self, file: StrPath, *, force: bool = False) -> dict[str, Any]:
        """Checks a snapshot and makes this store of it. `force` replaces a store that is there."""
        return self._native.restore(file, force)

    def verify(self) -> dict[str, Any]:
        """Checks every checksum and invariant, and raises `DamagedError` if one fails."""
        return self._native.verify()

    def salvage(self, new: StrPath) -> dict[str, Any]:
        """Makes the store `new` of every document and model that is still whole in this one, which is only read.

        The result lists what was copied and what is lost.
        """
        return self._native.salvage(new)

    def compact(self) -> dict[str, Any]:
        """Frees unused disk space, and merges each model's files, which speeds up queries."""
        return self._native.compact()

    def migrate(self) -> dict[str, Any]:
        """Upgrades the store to this release's schema, as any call that writes would."""
        return self._native.migrate()
