"""Prints assets/framenet.tsv: each roleset's frame and gloss. How often the frames are right goes to standard error.

Usage: PYTHONPATH=tools python3 -m frame_mapping PROPBANK_FRAMES_FOLDER FRAMENET_FOLDER > assets/framenet.tsv
"""

import sys
from itertools import islice
from pathlib import Path

from frame_mapping.choice import Chooser, cross_validate
from frame_mapping.evidence import Evidence
from frame_mapping.labels import Label, read_labels
from frame_mapping.lexicons import read_framenet, read_rolesets

COMMONEST = 300


def accuracy(frames: dict[str, str], labels: dict[str, Label], limit: int | None = None) -> str:
    """Among the labelled senses that get a frame, or the first `limit` of them."""
    mapped = list(islice((name for name in labels if frames[name]), limit))
    right = sum(frames[name] in labels[name].right_frames for name in mapped)
    return f"{right / len(mapped):.1%} ({right:,} of {len(mapped):,})"


def report(common: dict[str, Label], sample: dict[str, Label], automatic: dict[str, str]) -> str:
    """A Markdown table. `automatic` has choices that were made without each sense's own label."""
    baseline = {name: label.baseline for name, label in (common | sample).items()}
    groups = [
        (f"the {COMMONEST} commonest that it maps", common, COMMONEST),
        (f"the {len(common):,} model-labelled", common, None),
        (f"a random {len(sample)} of the others", sample, None),
    ]
    rows = (
        f"| {name} | {accuracy(baseline, labels, limit)} | {accuracy(automatic, labels, limit)} |"
        for name, labels, limit in groups
    )
    return "\n".join(["| senses | baseline | automatic choice |", "|---|---|---|", *rows])


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    rolesets, framenet = read_rolesets(Path(sys.argv[1])), read_framenet(Path(sys.argv[2]))
    if not rolesets or not framenet.definitions:
        sys.exit(__doc__)
    common, sample = read_labels("labels.tsv"), read_labels("sample.tsv")
    for name, label in (common | sample).items():
        if name not in rolesets or not label.right_frames <= framenet.definitions.keys():
            sys.exit(f"the label of {name} names a roleset or a frame that the lexicons lack")

    evidence = Evidence(rolesets, framenet)
    candidates = {name: evidence.candidates(roleset) for name, roleset in rolesets.items() if roleset.frames}
    chooser = Chooser(candidates, common)
    automatic = {name: chooser.choose(candidates.get(name, {})) for name in rolesets}
    frames = automatic | {name: label.frame for name, label in (common | sample).items()}
    for name, roleset in sorted(rolesets.items()):
        print(name, frames[name], roleset.gloss, sep="\t")

    print(report(common, sample, automatic | cross_validate(candidates, common)), file=sys.stderr)
    mapped = {name for name in frames if frames[name]}
    unlabelled = mapped - common.keys() - sample.keys()
    print(f"{len(mapped):,} senses have a frame, {len(unlabelled):,} of them by the automatic choice", file=sys.stderr)


if __name__ == "__main__":
    main()
