"""Word vectors against gensim: speed, quality, the files that both read, and memory."""

import os
import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from gensim.test.utils import datapath

from .corpora import corpus
from .measure import Bench, Cost, compare, heading, remove, run
from .memory import within

DIM = 300
WINDOW = 5
THREADS = len(os.sched_getaffinity(0))
ANALOGY_VOCABULARY = 15_000

# The peer runs as a process of its own, as semlm does.
PEER_TRAIN = """
import sys, gensim
text, sg, dim, window, epochs, workers = sys.argv[1], *map(int, sys.argv[2:])
# semlm's learning rates. For CBOW, gensim's default is half that, and gives worse vectors.
alpha = 0.025 if sg else 0.05
model = gensim.models.Word2Vec(
    corpus_file=text, sg=sg, vector_size=dim, window=window, epochs=epochs, workers=workers, alpha=alpha
)
model.wv.save("peer.kv", separately=["vectors"])
"""
PEER_SIMILAR = """
import sys
from gensim.models import KeyedVectors
for word, cosine in KeyedVectors.load(sys.argv[1], mmap="r").most_similar(sys.argv[2]):
    print(word, cosine)
"""


def words(bench: Bench, size: str) -> Path:
    """The corpus in lower case and without punctuation, as the test sets expect."""
    path = Path("words.seq")
    with corpus(bench, size).whole.open() as lines, path.open("w") as file:
        file.writelines(" ".join(re.findall(r"[^\W_]+", line.lower())) + "\n" for line in lines)
    return path


def train(bench: Bench, kind: str, text: Path) -> Cost:
    remove("store")
    settings = ("--dim", DIM, "--window", WINDOW, "--epochs", bench.epochs, "--threads", THREADS)
    return run(bench.semlm, "ingest", "store", text) + run(
        bench.semlm, "train", "store", "model", "--model", kind, *settings
    )


def train_peer(bench: Bench, kind: str, text: Path) -> Cost:
    return run(sys.executable, "-c", PEER_TRAIN, text, int(kind == "skipgram"), DIM, WINDOW, bench.epochs, THREADS)


def exported(bench: Bench, store: str, model: str, binary: bool = True) -> KeyedVectors:
    run(bench.semlm, "export", store, model, "exported", "--format", "word2vec" + "-binary" * binary, "--force")
    return KeyedVectors.load_word2vec_format("exported", binary=binary)


def analogies(vectors: KeyedVectors) -> float:
    """The score of gensim's `evaluate_word_analogies`, which is slow because it searches anew for each question."""
    rows = {word: row for row, word in enumerate(vectors.index_to_key[:ANALOGY_VOCABULARY])}
    lines = (line.split() for line in Path(datapath("questions-words.txt")).read_text().lower().splitlines())
    questions = [[rows[word] for word in words] for words in lines if all(word in rows for word in words)]
    directions = vectors.get_normed_vectors()[:ANALOGY_VOCABULARY]
    asked = sorted({row for question in questions for row in question})
    cosines = dict(zip(asked, directions[asked] @ directions.T, strict=True))
    right = 0
    for a, b, c, answer in questions:
        scores = cosines[b] + cosines[c] - cosines[a]
        scores[[a, b, c]] = -np.inf
        right += int(scores.argmax() == answer)
    return right / len(questions)


def quality(vectors: KeyedVectors) -> list[float]:
    """Spearman's correlation on WordSim-353 and SimLex-999, and the accuracy on Google's analogies, in points."""
    pairs = [vectors.evaluate_word_pairs(datapath(name))[1][0] for name in ("wordsim353.tsv", "simlex999.txt")]
    return [100 * score for score in (*pairs, analogies(vectors))]


def ten_nearest(vectors: KeyedVectors, sample: list[int]) -> list[set[int]]:
    directions = vectors.get_normed_vectors()
    nearest = np.argpartition(-directions[sample] @ directions.T, 11)[:, :11]
    return [set(row) - {own} for own, row in zip(sample, nearest, strict=True)]


def neighbours_kept(bench: Bench, exact: KeyedVectors) -> float:
    """The percentage of ten nearest neighbours that survive `--quantize 8`, over frequent and rare words alike."""
    remove("quantised")
    run(bench.semlm, "snapshot", "store", "quantised.semlm", "--model", "model", "--quantize", 8, "--force")
    run(bench.semlm, "restore", "quantised.semlm", "quantised")
    sample = list(range(0, len(exact), len(exact) // 500))
    pairs = zip(ten_nearest(exact, sample), ten_nearest(exported(bench, "quantised", "model"), sample), strict=True)
    return 10 * sum(len(before & after) for before, after in pairs) / len(sample)


def check_files(bench: Bench, theirs: KeyedVectors) -> None:
    """gensim's files come back from an import and an export as they were."""
    some = theirs.vectors_for_all(theirs.index_to_key[:1000])
    for binary in (False, True):
        some.save_word2vec_format("peer.vectors", binary=binary)
        remove("imported")
        run(bench.semlm, "import", "imported", "model", "peer.vectors", "--format", "word2vec" + "-binary" * binary)
        back = exported(bench, "imported", "model", binary)
        if back.index_to_key != some.index_to_key or not np.array_equal(back.vectors, some.vectors):
            raise SystemExit("gensim's vectors changed on their way through semlm")


def compare_similar(bench: Bench, ours: KeyedVectors) -> None:
    ours.save("ours.kv", separately=["vectors"])
    costs = bench.alternate(
        partial(run, bench.semlm, "similar", "store", "model", "king"),
        partial(run, sys.executable, "-c", PEER_SIMILAR, "ours.kv", "king"),
    )
    if costs[0].output.split()[::2] != costs[1].output.split()[::2]:
        raise SystemExit(f"the neighbours differ:\n{costs[0].output}\n{costs[1].output}")
    compare(f"`similar` among {len(ours):,} vectors, from a new process", *costs)


def run_all(bench: Bench) -> None:
    for size in (size for size in bench.corpora if size != "frames"):
        text, scores = words(bench, size), []
        heading(f"Vectors, {size} words: {DIM} wide, window {WINDOW}, {bench.epochs} epochs, {THREADS} threads")
        for kind in ("cbow", "skipgram"):
            compare(
                f"`{kind}`: text to stored vectors",
                *bench.alternate(partial(train, bench, kind, text), partial(train_peer, bench, kind, text)),
            )
            ours, theirs = exported(bench, "store", "model"), KeyedVectors.load("peer.kv")
            if set(ours.index_to_key) != set(theirs.index_to_key):
                raise SystemExit("the vocabularies differ")
            cells = [f"{a:.1f} / {b:.1f}" for a, b in zip(quality(ours), quality(theirs), strict=True)]
            scores.append(f"| `{kind}` | {' | '.join(cells)} | {neighbours_kept(bench, ours):.1f}% |")
        compare_similar(bench, ours)
        check_files(bench, theirs)
        print(
            "\n| semlm / gensim | WordSim-353 | SimLex-999 | analogies | neighbours kept at 8 bits |"
            "\n|---|---|---|---|---|"
        )
        print(*scores, sep="\n", flush=True)


def random_vectors(count: int) -> Iterator[bytes]:
    rng = np.random.default_rng(1)
    yield f"{count} {DIM}\n".encode()
    for word in range(count):
        yield f"w{word} ".encode() + rng.random(DIM, dtype=np.float32).tobytes()


def run_memory(bench: Bench) -> None:
    print("\n## Memory of vector models\n\n| work | `--memory` | cost |\n|---|---|---|")
    remove("store")
    with open("large.bin", "wb") as file:
        file.writelines(random_vectors(2**30 // (4 * DIM)))
    within(
        bench, "1 GiB of vectors: `import`", 32, "import", "store", "large", "large.bin", "--format", "word2vec-binary"
    )
    within(bench, "1 GiB of vectors: `similar`", 32, "similar", "store", "large", "w5000")
    within(bench, "1 GiB of vectors: `predict`", 32, "predict", "store", "large", "w1 w70000 _ w800000")
    within(
        bench,
        "1 GiB of vectors: `export`",
        32,
        "export",
        "store",
        "large",
        "large.bin",
        "--format",
        "word2vec-binary",
        "--force",
    )
    remove("store")
    Path("large.bin").unlink()

    run(bench.semlm, "ingest", "store", words(bench, "3M"))
    settings = ("--model", "cbow", "--min-count", 1, "--epochs", 1)
    within(bench, "3M words, every one with vectors: `train --model cbow`", 32, "train", "store", "model", *settings)
    within(bench, "the same, in memory", 1024, "train", "store", "resident", *settings)
