"""Ingesting and scoring on Spark. The package must be installed on the executors too.

Shards and models travel through Spark itself, so the cluster needs no shared file system.
"""

import tempfile
import uuid
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from pyspark import SparkFiles, StorageLevel, TaskContext
from pyspark.sql import Column, DataFrame, Row, SparkSession
from pyspark.sql.pandas.functions import pandas_udf

from ._arguments import StrPath, listed
from ._model import Model
from ._store import Ingested, Store
from .errors import InputError

__all__ = ["ingest", "score"]

PIECE_BYTES = 16 << 20


def ingest(
    frame: DataFrame,
    store: Store | StrPath,
    *,
    id_column: str = "id",
    text_column: str = "text",
    views: str | Iterable[str] = (),
    date: datetime | None = None,
    skip_bad: bool = False,
    parser: str | None = None,
    memory: int | str = "256M",
    units: str | None = None,
    keep_text: bool = True,
    meta: str | Iterable[str] = (),
    tags: Mapping[str, object] | None = None,
) -> Ingested:
    """Adds a document for each row to a store on the driver, as `Store.ingest_texts` would.

    Each partition is annotated by one task, within `memory`, and gives one shard snapshot. The driver merges them. A
    task that is retried counts once, and so does a job that is run again. `skip_bad` passes over rows that are null or
    malformed. `meta` names the columns to keep as metadata.
    """
    store = store if isinstance(store, Store) else Store(store)
    meta = listed(meta)
    rows = frame.select(frame[id_column].cast("string"), frame[text_column], *(frame[it].cast("string") for it in meta))
    options: dict[str, Any] = {"views": listed(views), "date": date and date.astimezone(), "skip_bad": skip_bad}
    # No field of metadata can have these names.
    options |= {"parser": parser or store._parser, "id_field": "=id", "text_field": "=text", "meta": meta}
    # A store that cannot be written is found before days of parsing.
    total = store.merge([])
    # A shard is a new store, and must be told which units the destination holds.
    held = (size.get("units") for view, size in store.info()["views"].items() if view in (options["views"] or [view]))
    options |= {"units": units or next(filter(None, held), None), "keep_text": keep_text, "tags": dict(tags or {})}
    # Kept on the executors' disks, the shards are made all at once but fetched one at a time.
    shards = rows.rdd.mapPartitions(partial(_write_shard, options, memory)).persist(StorageLevel.DISK_ONLY)
    try:
        if not shards.count():
            raise InputError("the DataFrame is empty, so there is nothing to ingest", "the DataFrame")
        with tempfile.TemporaryDirectory() as folder:
            shard = Path(folder, "shard.snap")
            for piece in shards.toLocalIterator():
                if isinstance(piece, bytes):
                    with shard.open("ab") as file:
                        file.write(piece)
                    continue
                total["skipped"] += piece
                if shard.exists():
                    merged = store.merge(shard)
                    total["added"] += merged["added"]
                    total["skipped"] += merged["skipped"]
                    shard.unlink()
    finally:
        shards.unpersist()
    return total


def _task_store(path: StrPath, memory: int | str) -> Store:
    task = TaskContext.get()
    return Store(path, memory=memory, threads=max(1, int(task.cpus())) if task else 1)


def _write_shard(options: dict[str, Any], memory: int | str, rows: Iterable[Row]) -> Iterator[bytes | int]:
    """The pieces of a partition's snapshot, and then how many rows it leaves out. An empty partition gives nothing."""
    nulls = 0

    def texts() -> Iterator[dict[str, Any]]:
        nonlocal nulls
        for name, text, *values in rows:
            if name is not None and text is not None:
                yield {"=id": name, "=text": text, **dict(zip(options["meta"], values, strict=True))}
            elif options["skip_bad"]:
                nulls += 1
            else:
                raise InputError(f"the row with id {name!r} has a null; filter it out, or set skip_bad", str(name))

    remaining = texts()
    if (first := next(remaining, None)) is None:
        yield from [nulls] if nulls else []
        return
    with tempfile.TemporaryDirectory() as folder:
        store, shard = _task_store(Path(folder, "store"), memory), Path(folder, "shard.snap")
        ingested = store.ingest_texts(chain([first], remaining), **options)
        if ingested["added"]:
            store.snapshot(shard)
            with shard.open("rb") as file:
                yield from iter(partial(file.read, PIECE_BYTES), b"")
    yield ingested["skipped"] + nulls


def score(
    column: Column | str,
    store: Store | StrPath,
    name: str,
    *,
    mix: str | None = None,
    weight: float = 0.5,
    bos: bool = True,
    eos: bool = True,
    memory: int | str = "256M",
) -> Column:
    """The `Model.score` of each sequence in a column of strings or of arrays of units. A null gives a null.

    `store` is a store or snapshot on the driver. The model as it is now goes to the executors in a snapshot, which each
    machine unpacks once.
    """
    import pandas as pd

    context = SparkSession.active().sparkContext
    model = Model(store, name, mix=mix, weight=weight)
    # A model without probabilities fails here, not in every task.
    model.score("")
    # Spark serves the file for as long as the application runs, and then deletes this folder.
    folder = tempfile.mkdtemp(dir=SparkFiles.getRootDirectory())
    shipped = f"semlm-{uuid.uuid4().hex}.snap"
    model.store.snapshot(Path(folder, shipped), models=[name] if mix is None else [name, mix])
    context.addFile(str(Path(folder, shipped)))

    def score_batches(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        model = Model(_task_store(SparkFiles.get(shipped), memory), name, mix=mix, weight=weight)
        for batch in batches:
            present = batch.dropna()
            yield pd.Series(model.score_batch(present.tolist(), bos, eos), present.index).reindex(batch.index)

    scoring: Any = pandas_udf
    scores: Column = scoring(score_batches, "double")(column)
    return scores.alias("log10")
