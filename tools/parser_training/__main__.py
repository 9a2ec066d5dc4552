"""Reads the treebanks, trains until `--steps`, and writes the weights."""

import argparse
import pickle
from pathlib import Path

import torch

from . import export
from .corpus import Tables
from .train import Data, Trainer


def read_data(arguments: argparse.Namespace) -> Data:
    tables = Tables(arguments.gold)
    gold = tables.encode(arguments.gold, is_gold=True)
    automatic = [tables.encode(paths, is_gold=False) for paths in (arguments.wikipedia, arguments.novels)]
    dev = {
        folder.parent.name: tables.encode(sorted(folder.rglob("*.conllu")), is_gold=True, is_training=False)
        for folder in arguments.dev
    }
    return Data(tables, *tables.feature_rows(gold, automatic), [gold, *automatic], dev)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, meaning in {
        "gold": "CoNLL-U files of Universal Dependencies",
        "wikipedia": "CoNLL-U files of spaCy's parses",
        "novels": "CoNLL-U files of spaCy's parses",
        "dev": "folders of gold CoNLL-U files, to report progress on",
    }.items():
        parser.add_argument(f"--{name}", type=Path, nargs="+", required=True, help=meaning)
    parser.add_argument("--work", type=Path, required=True, help="a folder for the encoded data and the checkpoint")
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument(
        "--assets", type=Path, required=True, help="the folder that has rolesets.tsv and gets the weights"
    )
    arguments = parser.parse_args()

    # The matrices are too small for a second thread to pay.
    torch.set_num_threads(1)
    encoded, checkpoint = arguments.work / "data.pickle", arguments.work / "checkpoint.pt"
    if not encoded.exists():
        arguments.work.mkdir(parents=True, exist_ok=True)
        encoded.write_bytes(pickle.dumps(read_data(arguments)))
    trainer = Trainer(pickle.loads(encoded.read_bytes()))
    if checkpoint.exists():
        trainer.load(checkpoint)
    trainer.run(arguments.steps, checkpoint)
    export.write(trainer, arguments.assets / "rolesets.tsv", arguments.assets / "parser.weights")


main()
