"""Scores a file with the Python package. Prints the sum of the scores, and the seconds since the imports."""

import sys
import time

from semlm import Model

start = time.perf_counter()
with open(sys.argv[2], encoding="utf-8", newline="\n") as lines:
    log10s = Model(sys.argv[1], "model").score_batch(lines)
print(log10s.sum(), time.perf_counter() - start)
