"""Annotations and sequences from documents, without a store."""

from typing import Unpack

from . import _native
from ._arguments import InputOptions, Paths, StrPath, input_options, listed, size


def extract(
    paths: Paths,
    view: str,
    *,
    framenet: bool = False,
    frame_map: StrPath | None = None,
    connectives: bool = True,
    lowercase: bool = False,
    units: str = "paper",
    memory: int | str | None = None,
    threads: int | None = None,
    **options: Unpack[InputOptions],
) -> list[tuple[str, list[str]]]:
    """Each sequence that the documents at `paths` give in `view`, as a pair of document name and units.

    With `units="plain"`, each verb is a unit of its own, without prepositions.
    """
    names = {"framenet": framenet, "frame_map": frame_map, "no_connectives": not connectives, "lowercase": lowercase}
    budget = {"memory": size(memory), "threads": threads}
    return _native.extract(listed(paths), {"view": view, "units": units, **names, **budget, **input_options(options)})


def annotate(
    paths: Paths,
    *,
    strict: bool = False,
    offsets: bool = False,
    memory: int | str | None = None,
    threads: int | None = None,
    **options: Unpack[InputOptions],
) -> list[tuple[str, str]]:
    """The name of each document at `paths`, and its CoNLL-U with senses, roles, coreference and connectives.

    Senses and roles are written from column 11 on. With `strict` they go into MISC, so that a row has ten columns.
    With `offsets`, each word of prose has `TokenRange=START:END` in MISC: its slice of the original text.
    """
    budget = {"memory": size(memory), "threads": threads}
    return _native.annotate(listed(paths), {"strict": strict, "offsets": offsets, **budget, **input_options(options)})
