"""Writes assets/word-vectors.bin, which assets/word-vectors.md describes.

Usage: word_vectors.py EWT_TRAIN_CONLLU NOVELS_FOLDER OUTPUT < PARSED_WIKIPEDIA_CONLLU
"""

import json
import re
import struct
import sys
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

MODEL = "Xenova/all-MiniLM-L6-v2"
WORDS = 14_000
# With its key and two classes, a word then fills 64 bytes.
DIMENSIONS = 56
FINE_CLASSES = 600
COARSE_CLASSES = 64
ROUNDS = 15
# The length of every stored vector.
LENGTH = 200

Vectors = NDArray[np.float32]


def count_lemmas(conllu: Iterable[str]) -> Counter[str]:
    rows = (line.split("\t", 4) for line in conllu)
    lemmas = (row[2].lower() for row in rows if len(row) > 4 and row[3] in ("NOUN", "VERB", "ADJ", "ADV"))
    return Counter(lemma for lemma in lemmas if len(lemma) > 1 and lemma.isascii() and lemma.isalpha())


def vocabulary(ewt: Path, novels: Path) -> list[str]:
    """The commonest lemmas of content words. The novels have no tags, so they only add to the others' counts."""
    counts = count_lemmas(sys.stdin)
    counts.update({lemma: 5 * count for lemma, count in count_lemmas(ewt.read_text("utf-8").splitlines()).items()})
    for path in sorted(novels.rglob("*.txt")):
        words = Counter(re.findall(r"\b[a-z]+\b", path.read_text("utf-8")))
        counts.update({word: min(count, counts[word]) // 2 for word, count in words.items() if word in counts})
    return [word for word, _ in counts.most_common(WORDS)]


def word_pieces(word: str, known: dict[str, int]) -> list[int]:
    """The model's input for a word of ASCII letters: each time, the longest piece that it knows."""
    pieces, prefix = ["[CLS]"], ""
    while word:
        end = next(end for end in range(len(word), 0, -1) if prefix + word[:end] in known)
        pieces.append(prefix + word[:end])
        word, prefix = word[end:], "##"
    return [known[piece] for piece in [*pieces, "[SEP]"]]


def embed(words: list[str]) -> Vectors:
    """The model's embedding of each word, read as a sentence of its own."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)
    known = json.loads(Path(hf_hub_download(MODEL, "tokenizer.json")).read_text("utf-8"))["model"]["vocab"]
    pieces = {word: word_pieces(word, known) for word in words}
    vectors: dict[str, Vectors] = {}
    for _, group in groupby(sorted(words, key=lambda word: len(pieces[word])), lambda word: len(pieces[word])):
        same_length = list(group)
        for start in range(0, len(same_length), 128):
            batch = same_length[start : start + 128]
            ids = np.array([pieces[word] for word in batch], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            vectors.update(zip(batch, session.run(None, inputs)[0].mean(axis=1), strict=True))
    return np.stack([vectors[word] for word in words])


def unit(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


def cluster(vectors: Vectors, classes: int) -> list[int]:
    """Each vector's class, from 1, by k-means on cosines."""
    centres = vectors[np.random.default_rng(1).choice(len(vectors), classes, replace=False)]
    for _ in range(ROUNDS):
        nearest = (vectors @ centres.T).argmax(axis=1)
        centres = unit(np.stack([vectors[nearest == number].sum(axis=0) for number in range(classes)]))
    return [int(number) + 1 for number in nearest]


def key(word: str) -> int:
    """The low half of `hash` in src/support/learn/features.rs, which is FNV-1a."""
    state = 0x84222325
    for byte in word.encode():
        state = (state ^ byte) * 0x1B3 & 0xFFFFFFFF
    return state


def main(ewt: Path, novels: Path, output: Path) -> None:
    words = vocabulary(ewt, novels)
    full = unit(embed(words))
    full -= full.mean(axis=0)
    components = full @ np.linalg.eigh(full.T @ full)[1][:, ::-1]
    classes = zip(*(cluster(unit(components[:, :128]), n) for n in (FINE_CLASSES, COARSE_CLASSES)), strict=True)
    stored = np.clip(np.rint(unit(components[:, :DIMENSIONS]) * LENGTH), -127, 127).astype(np.int8)
    rows = zip(words, classes, stored, strict=True)
    output.write_bytes(b"".join(struct.pack("<IHH", key(word), *own) + vector.tobytes() for word, own, vector in rows))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
