"""Prints one kind of sentence as CoNLL-U without trees: those for training, or those kept aside for measuring."""

import argparse
from pathlib import Path

from . import excerpts, propbank, written

parser = argparse.ArgumentParser("python3 -m verb_senses", description=__doc__)
# src/english/roles/training.rs knows the kind by the start of a document's name.
parser.add_argument("kind", choices=["propbank", "excerpt", "written"])
parser.add_argument("part", choices=["train", "dev"])
parser.add_argument("data", type=Path, help="the folder of corpora")
parser.add_argument("ewt_dev", type=Path, help="EWT's dev set as CoNLL-U")
parser.add_argument("novels", type=Path, help="the folder of LitBank's training novels")
options = parser.parse_args()

examples = {
    "propbank": propbank.read(options.data, options.ewt_dev),
    "excerpt": excerpts.read(options.data, options.novels),
    "written": written.read(),
}
for number, example in enumerate(examples[options.kind]):
    if example.is_verbal and "." in example.roleset and example.is_kept_aside == (options.part == "dev"):
        print(example.conllu(f"{options.kind}:{number}"))
