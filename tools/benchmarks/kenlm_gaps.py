"""The top 30 fillers of each gap on standard input, by scoring every word of a vocabulary with KenLM's module."""

import heapq
import json
import sys
from pathlib import Path

import kenlm


def main(model_path: str, vocabulary_path: str) -> None:
    score = kenlm.Model(model_path).score
    words = Path(vocabulary_path).read_text().split("\n")[:-1]
    for query in sys.stdin:
        left, right = query.rstrip("\n").split(" _ ")
        scores = [score(f"{left} {word} {right}", False, False) for word in words]
        print(json.dumps(heapq.nlargest(30, scores)))


if __name__ == "__main__":
    main(*sys.argv[1:])
