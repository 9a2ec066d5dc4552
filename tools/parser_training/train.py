"""Trains the network on gold treebanks and spaCy's parses together. It resumes from its checkpoint."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from . import features
from .batches import Rows, mark_breaks
from .corpus import (
    FORM,
    HEAD,
    IGNORED,
    NAME,
    NAMES,
    NO_HEAD,
    RELATION,
    STARTS,
    SURROUNDING,
    TAG,
    Corpus,
    Numbers,
    Tables,
)
from .network import EMBEDDING, Network

RATE, EMBEDDING_RATE = 4e-3, 0.06
WARM_UP = 100
# Rows of a batch from the gold treebanks, Wikipedia and the novels: for most of training, and for its last tenth.
MIX, LAST_MIX = (8, 20, 4), (16, 12, 4)
CHECKPOINT_STEPS = 500


@dataclass
class Data:
    tables: Tables
    features: list[str]
    feature_rows: Numbers
    training: list[Corpus]  # in the order of MIX
    dev: dict[str, Corpus]


class Trainer:
    def __init__(self, data: Data) -> None:
        torch.manual_seed(1)
        self.data, self.step = data, 0
        tables = data.tables
        self.network = Network(len(tables.tags), len(NAMES), len(tables.relations))
        self.embeddings = torch.randn(features.SURROUNDINGS + len(data.features), EMBEDDING) * 0.02
        self.squares = torch.zeros(len(self.embeddings))
        self.feature_rows = torch.from_numpy(data.feature_rows).long()
        fits = [[tag.startswith(coarse + " ") for tag in tables.tags] for coarse in tables.coarse_tags]
        self.tags_of_coarse = torch.tensor(fits).float()
        matrices = [value for value in self.network.layers.parameters() if value.ndim == 2]
        others = [value for value in self.network.parameters() if all(value is not matrix for matrix in matrices)]
        self.optimisers = [
            torch.optim.Muon(matrices, RATE, weight_decay=0.05, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, RATE, (0.9, 0.98), weight_decay=0.05, fused=True),
        ]

    def _embed(self, words: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The words' vectors, the rows of the table that were used, and a copy of those to take the gradient."""
        rows = torch.cat([self.feature_rows[words[..., FORM]], words[..., SURROUNDING, None]], -1).flatten(0, 1)
        is_used = rows >= 0
        if self.network.training:
            # Hiding the word itself, most often a rare one, teaches the network to read words that it never met.
            is_used[:, 0] &= torch.rand(len(rows)) > 0.04 + 0.3 * rows[:, 0] / len(self.embeddings)
        used, places = rows[is_used].unique(return_inverse=True)
        vectors = self.embeddings[used].requires_grad_(self.network.training)
        offsets = functional.pad(is_used.sum(1).cumsum(0)[:-1], (1, 0))
        return (
            functional.embedding_bag(places, vectors, offsets, mode="sum").unflatten(0, words.shape[:2]),
            used,
            vectors,
        )

    def _loss(self, states: Tensor, words: Tensor, is_gold: bool) -> Tensor:
        def entropy(scores: Tensor, right: Tensor) -> Tensor:
            return functional.cross_entropy(scores.flatten(0, 1).float(), right.flatten(), reduction="sum")

        network = self.network
        *parts, tags, names, starts = network.output(states, is_gold).split(network.widths, -1)
        is_known = words[..., HEAD] != NO_HEAD
        heads = torch.arange(words.shape[1]) + words[..., HEAD] * is_known
        loss = entropy(network.arcs(parts[0], parts[1], words[..., STARTS], is_gold), heads.where(is_known, IGNORED))
        relations = network.relations(parts[2], parts[3], heads, is_gold)
        loss += entropy(relations, words[..., RELATION].where(is_known, IGNORED))
        right = words[..., STARTS].float()
        loss += 2 * functional.binary_cross_entropy_with_logits(starts[..., 0].float(), right, reduction="sum")
        if is_gold:
            return 1.5 * (loss + 0.7 * entropy(tags, words[..., TAG]))
        coarse = (tags.float().softmax(-1) * self.tags_of_coarse[words[..., TAG].clamp(min=0)]).sum(-1)
        return (
            loss - 0.5 * ((coarse + 1e-9).log() * (words[..., TAG] >= 0)).sum() + 0.4 * entropy(names, words[..., NAME])
        )

    def _learn(self, words: Tensor, gold_rows: int, share: float) -> None:
        """One step, at `share` of the full learning rates."""
        embedded, used, vectors = self._embed(words)
        with torch.autocast("cpu", torch.bfloat16):
            states = self.network.encode(embedded)
            loss = self._loss(states[:gold_rows], words[:gold_rows], True)
            loss += self._loss(states[gold_rows:], words[gold_rows:], False)
        (loss / words[..., 0].numel()).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = RATE * share
            optimiser.step()
            optimiser.zero_grad()
        # AdaGrad with one sum a row, which slowly forgets, touches only the rows that the batch used.
        squares = self.squares[used] * 0.995 + vectors.grad.square().mean(1)
        self.squares[used] = squares
        self.embeddings.index_add_(0, used, vectors.grad * (-EMBEDDING_RATE * share / (squares.sqrt() + 1e-6))[:, None])

    @torch.no_grad()
    def attachment_score(self, corpus: Corpus) -> float:
        """LAS with gold tokens and sentences, each word taking its likeliest head."""
        network, right = self.network.eval(), 0
        numbers = corpus.words.copy()
        mark_breaks(numbers, numbers[:, STARTS] == 1)
        lengths = np.diff(corpus.starts)
        for length in np.unique(lengths):
            words = torch.from_numpy(numbers[corpus.starts[:-1][lengths == length, None] + np.arange(length)]).long()
            with torch.autocast("cpu", torch.bfloat16):
                parts = network.output(network.encode(self._embed(words)[0]), True).split(network.widths, -1)
                heads = network.arcs(parts[0], parts[1], words[..., STARTS], True).argmax(-1)
                relations = network.relations(parts[2], parts[3], heads, True).argmax(-1)
            right += ((heads == torch.arange(length) + words[..., HEAD]) & (relations == words[..., RELATION])).sum()
        network.train()
        return 100 * float(right) / len(numbers)

    def load(self, checkpoint: Path) -> None:
        self.step, self.embeddings, self.squares, *states = torch.load(checkpoint)
        for part, state in zip([self.network, *self.optimisers], states, strict=True):
            part.load_state_dict(state)

    def _save(self, checkpoint: Path) -> None:
        states = [part.state_dict() for part in [self.network, *self.optimisers]]
        torch.save([self.step, self.embeddings, self.squares, *states], checkpoint.with_suffix(".partial"))
        checkpoint.with_suffix(".partial").replace(checkpoint)

    def run(self, steps: int, checkpoint: Path) -> None:
        random = np.random.default_rng(self.step)
        sources = [Rows(corpus, random) for corpus in self.data.training]
        while self.step < steps:
            self.step += 1
            mix = MIX if self.step < 0.9 * steps else LAST_MIX
            rows = [source.next() for source, count in zip(sources, mix, strict=True) for _ in range(count)]
            # The rate holds for the first half, so a run can be given more steps until then.
            share = min(self.step / WARM_UP, 1, 2 * (1 - self.step / steps))
            self._learn(torch.from_numpy(np.stack(rows)).long(), mix[0], share)
            if self.step % CHECKPOINT_STEPS == 0 or self.step == steps:
                self._save(checkpoint)
                scores = ", ".join(f"{name} {self.attachment_score(dev):.2f}" for name, dev in self.data.dev.items())
                print(f"step {self.step}, {time.process_time():.0f} CPU seconds: LAS {scores}", flush=True)
