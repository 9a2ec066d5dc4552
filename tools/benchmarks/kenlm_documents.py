"""Adds each JSONL record's perplexity with KenLM's module, in the loop that a user would write.

With `--split` the text is prose, which two regular expressions split. Without, it is a tokenised sentence on each line.
"""

import json
import re
import sys

import kenlm

SENTENCE_END = re.compile(r"(?<=[.!?]) (?=[A-Z])|\n")
TOKEN = re.compile(r"\w+(?:['.,]\w+)*|\S")

model, splits = kenlm.Model(sys.argv[1]), "--split" in sys.argv
for line in sys.stdin:
    record = json.loads(line)
    if splits:
        sentences = [" ".join(TOKEN.findall(sentence)) for sentence in SENTENCE_END.split(record["text"]) if sentence]
    else:
        sentences = record["text"].split("\n")
    log10 = sum(map(model.score, sentences))
    length = sum(sentence.count(" ") + 2 for sentence in sentences)
    record |= {"perplexity": 10 ** (-log10 / length), "log10": log10, "length": length}
    print(json.dumps(record))
