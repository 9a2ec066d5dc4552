import json
from pathlib import Path

import pytest
from conftest import SAMPLES, sentences

import semlm
import semlm.spark

STORY = [(f"story-{index}", text) for index, text in enumerate((SAMPLES / "story.txt").read_text().split("\n\n"))]
NEWS = [tuple(json.loads(line).values()) for line in (SAMPLES / "news.jsonl").read_text().splitlines()]


def test_a_job_with_a_retried_task_equals_one_process(spark):
    attempts = Path("attempts").absolute()
    attempts.mkdir()

    def failing_once(rows):
        from pyspark import TaskContext

        task = TaskContext.get()
        (attempts / f"{task.partitionId()}-{task.attemptNumber()}").touch()
        yield from rows
        if (task.partitionId(), task.attemptNumber()) == (1, 0):
            raise RuntimeError("this task fails once, after its last row")

    rows = spark.sparkContext.parallelize(STORY + NEWS, 2).mapPartitions(failing_once)
    merged, single = semlm.Store("merged"), semlm.Store("single", threads=1)
    ingested = semlm.spark.ingest(spark.createDataFrame(rows, "id string, text string"), merged)
    assert sorted(path.name for path in attempts.iterdir()) == ["0-0", "1-0", "1-1"]
    assert ingested == single.ingest_texts(STORY + NEWS)
    assert merged.info()["views"] == single.info()["views"]
    for view in ("fc", "ec", "events", "tokens"):
        ours, expected = (store.train(view, view=view, min_count=1) for store in (merged, single))
        assert ours.vocab() == expected.vocab()
        for unit in list(expected)[:30]:
            assert dict(ours.predict(["<s>", unit], 0)) == pytest.approx(
                dict(expected.predict(["<s>", unit], 0)), rel=1e-9
            )


def test_nulls_empty_partitions_and_a_second_run(spark):
    rows = spark.sparkContext.parallelize([(1, "One day."), (2, None), (3, "Three days.")], 4)
    frame = spark.createDataFrame(rows, "key int, body string")
    options = {"id_column": "key", "text_column": "body", "views": "tokens"}
    assert semlm.spark.ingest(frame, "store", skip_bad=True, **options) == {"added": 2, "skipped": 1, "removed": 0}
    assert semlm.spark.ingest(frame.dropna(), "store", **options) == {"added": 0, "skipped": 2, "removed": 0}
    with pytest.raises(Exception, match="the row with id '2' has a null"):
        semlm.spark.ingest(frame, "store", **options)


def test_a_column_is_scored_from_a_shipped_snapshot(spark, store):
    store.snapshot("model.snap", models="trigram")
    lines = [*sentences(20, seed=8), None, ""]
    frame = spark.createDataFrame(
        [(line, None if line is None else line.split()) for line in lines], "line string, units array<string>"
    )
    rows = frame.select(
        semlm.spark.score("line", "model.snap", "trigram"),
        semlm.spark.score("units", store, "trigram", eos=False),
    ).collect()
    model = store.model("trigram")
    expected = [(None, None) if line is None else (model.score(line), model.score(line, eos=False)) for line in lines]
    assert [tuple(row) for row in rows] == expected


def test_columns_become_metadata(spark):
    frame = spark.createDataFrame(
        [("a", "Ann sang.", 1999), ("b", "Ann sang again.", None)], "id string, text string, year int"
    )
    semlm.spark.ingest(frame.coalesce(1), "years.store", views="tokens", meta="year")
    assert semlm.Store("years.store").evidence().count("Ann sang", where="year=1999")["count"] == 1
