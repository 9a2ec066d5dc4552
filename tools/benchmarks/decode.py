"""Decodes made-up speech with pyctcdecode, and prints the transcripts and the seconds as JSON.

Usage: decode.py kenlm|semlm MODEL LINES [UNIGRAMS]
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pyctcdecode
from numpy.typing import NDArray


def spoken(lines: list[str]) -> tuple[list[str], list[NDArray[np.float64]]]:
    """The labels, and for each line seeded logits: a frame for each letter and a blank one, with noise."""
    labels, rng = ["", *sorted(set(" ".join(lines)))], np.random.default_rng(1)
    all_logits = []
    for line in lines:
        frames = [index for letter in line for index in (labels.index(letter), 0)]
        logits = rng.normal(0, 1.5, (len(frames), len(labels)))
        logits[range(len(frames)), frames] += 7
        all_logits.append(logits)
    return labels, all_logits


def main(library: str, model: str, lines: str, unigrams_file: str | None = None) -> None:
    labels, all_logits = spoken(Path(lines).read_text().splitlines())
    unigrams = Path(unigrams_file).read_text().split() if unigrams_file else None
    if library == "kenlm":
        decoder = pyctcdecode.build_ctcdecoder(labels, model, unigrams)
    else:
        import semlm.ctc

        decoder = semlm.ctc.build_ctcdecoder(labels, semlm.Model(model, "model"), unigrams)
    wall, cpu = time.perf_counter(), time.process_time()
    transcripts = [decoder.decode(logits) for logits in all_logits]
    print(
        json.dumps({"transcripts": transcripts, "wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu})
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
