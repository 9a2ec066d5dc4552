"""Converts callers' arguments to what the native module takes."""

import hashlib
import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, TypedDict

if TYPE_CHECKING:
    from ._model import Model

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]
Units = str | Iterable[str]
"""A sequence or query: a string with whitespace between its units, or the units themselves."""
Where = str | Iterable[str]
"""Conditions on documents' metadata, such as `"year>=1900"`. A document must meet all of them."""
Text = str | tuple[object, str] | Mapping[str, Any]


class InputOptions(TypedDict, total=False):
    """How documents are read. Each is the command's flag of that name."""

    format: str | None
    """`sequences`, `conllu`, `conll2012`, `text` or `jsonl`. By default each file's extension says."""
    id_field: str
    """The field of a record that names it; `id` by default."""
    text_field: str
    """The field of a record that holds its prose; `text` by default."""
    skip_bad: bool
    """Whether a malformed document gives a warning in place of an error."""
    parser: str | None
    """`builtin` or `spacy`. By default it is the built-in one, unless `SEMLM_PYTHON` is set."""


class IngestOptions(InputOptions, total=False):
    """Which documents are added, and which models are then updated. Each is the command's flag of that name."""

    views: str | Iterable[str]
    """By default documents go to `fc`, `ec`, `events` and `tokens`, and sequences to `tokens`.

    The other views are `arguments` and `participants`.
    """
    train: str | Iterable[str]
    """The models to bring up to date."""
    replace: bool
    """Whether a document replaces a stored one of its name with other content. By default both stay, with a warning."""
    date: datetime | None
    """The date of what is added. By default it is the file's modification time, or now."""
    keep: timedelta | None
    """A rolling window: what is older is dropped from the store, and skipped in the input."""
    units: str | None
    """`paper` or `plain`: the units of `fc`, `ec` and `events`. By default, those that each view holds, or `paper`."""
    keep_text: bool
    """Whether the documents' text is stored, for `find` and `show`. By default it is."""
    meta: str | Iterable[str]
    """The keys of dicts, JSONL fields, `<doc>` attributes or CoNLL-U `# meta::` comments to keep as metadata."""
    tags: Mapping[str, object]
    """Metadata for every document that does not have these fields itself."""


class FilterOptions(InputOptions, total=False):
    """How documents are scored, and which are kept. Each is the command's flag of that name."""

    against: "Model | str | None"
    """A model of general text, or its name in the same store. It adds `against_perplexity` and `difference`."""
    max_perplexity: float | None
    """Keeps the documents whose perplexity is at most this."""
    max_difference: float | None
    """Keeps the documents whose Moore-Lewis difference is at most this."""
    keep_best: float | None
    """Keeps this share of the documents: those of the lowest perplexity, or with `against` of the lowest difference."""
    field_prefix: str
    """Stands before the names of the added fields, which a record must not have already."""
    tokenised: bool
    """Takes each line of a document's text as the model's units, and not as English."""


INPUT_DEFAULTS: InputOptions = {
    "format": None,
    "id_field": "id",
    "text_field": "text",
    "skip_bad": False,
    "parser": None,
}
INGEST_DEFAULTS: IngestOptions = {
    "views": (),
    "train": (),
    "replace": False,
    "date": None,
    "keep": None,
    "units": None,
    "keep_text": True,
    "meta": (),
    "tags": {},
}
FILTER_DEFAULTS: FilterOptions = {
    "against": None,
    "max_perplexity": None,
    "max_difference": None,
    "keep_best": None,
    "field_prefix": "",
    "tokenised": False,
}


def own_python(parser: object) -> str | None:
    """This interpreter, if spaCy is asked for and it has the English model. Otherwise the library looks for one."""
    return sys.executable if str(parser).lower() == "spacy" and importlib.util.find_spec("en_core_web_sm") else None


def input_options(given: Mapping[str, object], more: Mapping[str, object] | None = None) -> dict[str, Any]:
    defaults = {**INPUT_DEFAULTS, **(more or {})}
    if unknown := given.keys() - defaults.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}; there are {', '.join(defaults)}")
    return {**defaults, **given, "python": own_python(given.get("parser"))}


def ingest_options(given: IngestOptions) -> dict[str, Any]:
    options = input_options(given, INGEST_DEFAULTS)
    date = options["date"] and options["date"].astimezone()
    lists = {name: listed(options[name]) for name in ("views", "train", "meta")}
    tags = {field: str(value) for field, value in options["tags"].items()}
    return options | lists | {"date": date, "tags": tags, "no_text": not options["keep_text"]}


def listed(items: Paths) -> list[str]:
    """Makes a list of the argument, which may be a single name or path."""
    return [os.fspath(item) for item in ([items] if isinstance(items, str | os.PathLike) else items)]


def size(memory: int | str | None) -> str | None:
    return None if memory is None else str(memory)


def line(units: Units) -> str:
    if isinstance(units, bytes):
        return units.decode()
    return units if isinstance(units, str) else " ".join(units)


def require_many(items: object, what: str) -> None:
    if isinstance(items, str | bytes | os.PathLike):
        raise TypeError(f"expected an iterable of {what}, such as a list or an open file, not {type(items).__name__}")


def batches(sequences: Iterable[Units], characters: int) -> Iterator[list[str]]:
    """Groups lines into lists of a limited number of characters, so that a long input is never held whole."""
    require_many(sequences, "sequences")
    batch: list[str] = []
    room = characters
    for sequence in sequences:
        text = sequence if type(sequence) is str else line(sequence)
        batch.append(text)
        # A string takes some room even when it is empty.
        room -= len(text) + 16
        if room <= 0:
            yield batch
            batch, room = [], characters
    if batch:
        yield batch


def named_text(text: Text, id_field: str, text_field: str, meta: list[str]) -> tuple[str, str, dict[str, str]]:
    """A text's name, its prose, and those of the fields `meta` that it has."""
    if isinstance(text, str):
        return "text-" + hashlib.blake2b(text.encode(), digest_size=12).hexdigest(), text, {}
    name, prose = (text[id_field], text[text_field]) if isinstance(text, Mapping) else text
    if name is None or not isinstance(prose, str):
        raise TypeError(f"a text needs an id and a string, but {name!r} has {type(prose).__name__}")
    fields = text if isinstance(text, Mapping) else {}
    return str(name), prose, {field: str(fields[field]) for field in meta if fields.get(field) is not None}
