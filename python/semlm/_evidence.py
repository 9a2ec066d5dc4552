"""A store's corpus, open for searching."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Unpack

from . import _native as native
from ._arguments import InputOptions, Paths, Units, Where, batches, input_options, line, listed

if TYPE_CHECKING:
    from ._store import Store

COUNT_BATCH_CHARACTERS = 1 << 18


class Evidence:
    """A store's corpus, open for searching. `Store.evidence` gives one. Any thread may use it.

    It keeps answering as the store was when it was opened. A copy that `pickle` or a fork made opens the store anew.
    `view` may be left out where only one has sequences. Results have the keys of the command's `--json`.
    """

    def __init__(self, store: "Store") -> None:
        self.store = store
        self._opened: tuple[int, native.Evidence] | None = (os.getpid(), store._native.evidence())

    @property
    def _native(self) -> native.Evidence:
        if self._opened is None or self._opened[0] != os.getpid():
            self._opened = (os.getpid(), self.store._native.evidence())
        return self._opened[1]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_opened": None}

    def count(
        self,
        phrase: Units,
        *,
        view: str | None = None,
        where: Where = (),
        next: int | None = None,
        by: str | None = None,
    ) -> dict[str, Any]:
        """A phrase's exact `count`, and how many `documents` have it.

        `next` lists so many of the units that follow it, or all for 0. `by` counts it for each value of that field.
        """
        given = {"view": view, "conditions": listed(where), "next": next, "by": by}
        return self._native.count_batch([line(phrase)], given)[0]

    def count_batch(
        self, phrases: Iterable[Units], *, view: str | None = None, where: Where = ()
    ) -> list[dict[str, Any]]:
        """`count` for each phrase, faster than one by one."""
        given = {"view": view, "conditions": listed(where), "next": None, "by": None}
        parts = batches(phrases, COUNT_BATCH_CHARACTERS)
        return [count for batch in parts for count in self._native.count_batch(batch, given)]

    def find(
        self,
        pattern: Units,
        *,
        view: str | None = None,
        where: Where = (),
        within: int | None = None,
        skip: int = 0,
        limit: int | None = None,
        sample: int | None = None,
        seed: int = 0,
    ) -> list[dict[str, Any]]:
        """The hits of a pattern: units, with `_` for any one, `*` for a stretch of up to `within`, `a|b` for either.

        Each has its `document`, `units` and `text`, of which `text[start:end]` is a matched word for each of `marks`.
        `skip` and `limit` choose a page, and `sample` draws so many at random.
        """
        page = {"skip": skip, "limit": limit, "sample": sample, "seed": seed}
        return self._native.find(line(pattern), {"view": view, "conditions": listed(where), "within": within, **page})

    def show(self, document: str, *, views: str | Iterable[str] = ()) -> list[dict[str, Any]]:
        """Each document of this name, with its `text`, `meta` and `sequences`."""
        return self._native.show(document, {"views": listed(views)})

    def overlap(
        self,
        paths: Paths,
        *,
        view: str | None = None,
        where: Where = (),
        ngram: int = 8,
        **options: Unpack[InputOptions],
    ) -> list[dict[str, Any]]:
        """For each test document, its `longest` match in the corpus, and the `share` of its n-grams found there."""
        reading = input_options({"parser": self.store._parser, **options})
        return self._native.overlap(
            listed(paths), {"view": view, "conditions": listed(where), "ngram": ngram, **reading}
        )

    def compare(self, where: Where, against: Where = (), *, view: str | None = None, top: int = 10) -> dict[str, Any]:
        """The `units` and `pairs` that most distinguish two selections. By default the second is all the others."""
        return self._native.compare({"view": view, "conditions": listed(where), "against": listed(against), "top": top})

    def units_of_text(self, text: str, *, view: str | None = None) -> list[str]:
        """The units that English gives in a view of this store, to count or find."""
        return self._native.units_of_text(text, {"view": view})
