"""Reads the model-labelled tables, which assets/framenet.md describes."""

import csv
from dataclasses import dataclass
from pathlib import Path

NONE = "-"


@dataclass
class Label:
    """What a sense should be mapped to. A frame that is the empty string leaves it bare."""

    count: int
    frame: str
    right_frames: set[str]
    baseline: str


def read_labels(name: str) -> dict[str, Label]:
    """By roleset, in the table's order: the commonest first."""
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return {
        row["roleset"]: Label(
            count=int(row["count"]),
            frame=row["frame"].removeprefix(NONE),
            right_frames={row["frame"], *row["also_right"].split()} - {NONE},
            baseline=row["baseline"].removeprefix(NONE),
        )
        for row in rows
    }
