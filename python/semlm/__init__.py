"""Language models of events and tokens, trained incrementally into a store and queried from disk.

store = semlm.Store("news.store")
store.ingest("articles/", views=["fc"])
model = store.train("trigram")
model.predict("rob.01 but _ .")
"""

from typing import TYPE_CHECKING

from ._arguments import FilterOptions, IngestOptions, InputOptions
from ._decoder import FullScoreReturn, State
from ._evidence import Evidence
from ._extract import annotate, extract
from ._native import __version__
from ._store import Ingested, Store
from .errors import (
    DamagedError,
    DiskFullError,
    Error,
    ExistsError,
    InputError,
    IoError,
    LockedError,
    NotFoundError,
    ParserError,
    SemlmWarning,
    StorageError,
    UnknownUnitError,
    UnsupportedError,
    UsageError,
    VersionError,
)

if TYPE_CHECKING:
    from ._model import Model
else:

    def __getattr__(name: str) -> object:
        # The command would take several times as long to start if it imported NumPy.
        if name != "Model":
            raise AttributeError(f"module 'semlm' has no attribute {name!r}")
        from ._model import Model

        return Model


__all__ = [
    "DamagedError",
    "DiskFullError",
    "Error",
    "Evidence",
    "ExistsError",
    "FilterOptions",
    "FullScoreReturn",
    "IngestOptions",
    "Ingested",
    "InputError",
    "InputOptions",
    "IoError",
    "LockedError",
    "Model",
    "NotFoundError",
    "ParserError",
    "SemlmWarning",
    "State",
    "StorageError",
    "Store",
    "UnknownUnitError",
    "UnsupportedError",
    "UsageError",
    "VersionError",
    "__version__",
    "annotate",
    "extract",
]
