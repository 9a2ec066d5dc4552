"""Writes `assets/parser.weights`, which `src/english/parser/builtin/weights.rs` describes and reads."""

import json
from pathlib import Path

import numpy as np
import torch
import xxhash
from torch import Tensor
from torch.nn import functional

from . import features
from .corpus import NAMES
from .network import EMBEDDING
from .train import Trainer

ALIGNMENT = 64
PANEL = 16
# Two products of a weight and an input must add up within 16 bits, for AVX2.
LARGEST_WEIGHT = 63
# An input of 1.0 is this many steps above the byte 128.
INPUT_STEPS = 127
# The normalised embedding is divided by this, to lie within -1 and 1 as the LSTMs' states do.
EMBEDDING_RANGE = 4


def _quantised(weight: Tensor, bias: Tensor) -> list[Tensor]:
    """Panels of 16 outputs with 4 inputs of each side by side; each output's scale; and its bias."""
    padding = -len(bias) % (4 * PANEL)
    weight, bias = functional.pad(weight, (0, 0, 0, padding)), functional.pad(bias, (0, padding))
    steps = weight.abs().amax(1).clamp(min=1e-9) / LARGEST_WEIGHT
    whole = (weight / steps[:, None]).round()
    scales = steps / INPUT_STEPS
    panels = whole.to(torch.int8).reshape(len(bias) // PANEL, PANEL, -1, 4).transpose(1, 2)
    return [panels, scales, bias - 128 * whole.sum(1) * scales]


@torch.no_grad()
def write(trainer: Trainer, rolesets: Path, path: Path) -> None:
    network, tables = trainer.network, trainer.data.tables
    hashes = np.array([xxhash.xxh3_64_intdigest(feature.encode()) for feature in trainer.data.features], np.uint64)
    order = hashes.argsort()
    embeddings = trainer.embeddings[np.concatenate([np.arange(features.SURROUNDINGS), features.SURROUNDINGS + order])]
    steps = embeddings.abs().amax(1) / 127
    arrays = [torch.from_numpy(hashes[order]), (embeddings / steps[:, None]).round().to(torch.int8), steps]
    for layer in network.layers:
        for from_input, from_state, *biases in layer.all_weights:
            scale = EMBEDDING_RANGE if from_input.shape[1] == EMBEDDING else 1
            arrays += _quantised(torch.cat([from_input * scale, from_state], 1), biases[0] + biases[1])
    arrays += _quantised(*network.output.parameters_for(True))
    for layer in (network.biaffine, network.relation):
        weight, bias = layer.parameters_for(True)
        padding = -len(bias) % (2 * PANEL)
        arrays += [functional.pad(weight.T, (0, padding)), functional.pad(bias, (0, padding))]
    arrays.append(network.distance)

    tags = [tag.removesuffix("_").split(" ") for tag in tables.tags]
    verbs = dict.fromkeys(line.split("\t")[0] for line in rolesets.read_text(encoding="utf-8").splitlines())
    lemmas = tables.lemmas.rules(tables.forms, verbs)
    header = {"tags": tags, "names": NAMES, "relations": tables.relations, "lemmas": lemmas}
    with path.open("wb") as file:
        for part in [
            json.dumps(header, separators=(",", ":")).encode(),
            *(a.detach().numpy().tobytes() for a in arrays),
        ]:
            file.write(len(part).to_bytes(ALIGNMENT, "little") + part + bytes(-len(part) % ALIGNMENT))
