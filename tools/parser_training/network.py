"""The network: summed embeddings, three bidirectional LSTMs, and biaffine attention (Dozat and Manning 2017).

`src/english/parser/builtin/network.rs` runs the same in 8 bits.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

EMBEDDING, HIDDEN, LAYERS, ARC, LABEL = 96, 128, 3, 96, 96
# Heads that are further away than this share one bias.
REACH = 24
DROPOUT = 0.15


class Adapted(nn.Module):
    """A linear layer that all sources share, with a correction that only the gold treebanks learn."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.shared = nn.Linear(inputs, outputs)
        self.gold_weight = nn.Parameter(torch.zeros(outputs, inputs))
        self.gold_bias = nn.Parameter(torch.zeros(outputs))

    def parameters_for(self, is_gold: bool) -> tuple[Tensor, Tensor]:
        if is_gold:
            return self.shared.weight + self.gold_weight, self.shared.bias + self.gold_bias
        return self.shared.weight, self.shared.bias

    def forward(self, inputs: Tensor, is_gold: bool) -> Tensor:
        return functional.linear(inputs, *self.parameters_for(is_gold))


class Network(nn.Module):
    def __init__(self, tags: int, names: int, relations: int) -> None:
        super().__init__()
        widths = [EMBEDDING] + [2 * HIDDEN] * (LAYERS - 1)
        self.layers = nn.ModuleList(nn.LSTM(width, HIDDEN, bidirectional=True) for width in widths)
        # A word as a dependent and as a head, for arcs and then for labels; its tag; its name; and whether it starts
        # a sentence.
        self.widths = [ARC, ARC, LABEL, LABEL, tags, names, 1]
        self.output = Adapted(2 * HIDDEN, sum(self.widths))
        self.biaffine = Adapted(ARC, ARC)
        self.relation = Adapted(LABEL, relations)
        self.distance = nn.Parameter(torch.zeros(2 * REACH + 1))

    def _drop(self, states: Tensor) -> Tensor:
        """One mask for a whole row (Gal and Ghahramani 2016), which is also cheaper to draw."""
        return states * functional.dropout(torch.ones_like(states[:1]), DROPOUT, self.training)

    def encode(self, embedded: Tensor) -> Tensor:
        """Takes and gives `[row, word, width]`."""
        states = functional.rms_norm(embedded, (EMBEDDING,)).transpose(0, 1).contiguous().bfloat16()
        for layer in self.layers:
            states = layer(self._drop(states))[0]
        return self._drop(states).transpose(0, 1).contiguous()

    def arcs(self, dependents: Tensor, heads: Tensor, starts: Tensor, is_gold: bool) -> Tensor:
        """`[row, dependent, head]`, within sentences. A root is its own head."""
        scores = self.biaffine(dependents.relu(), is_gold) @ heads.relu().transpose(1, 2)
        positions, sentences = torch.arange(starts.shape[1]), starts.cumsum(1)
        distances = (positions[None] - positions[:, None]).clamp(-REACH, REACH) + REACH
        return (scores.float() + self.distance[distances]).masked_fill(sentences[:, None] != sentences[..., None], -1e9)

    def relations(self, dependents: Tensor, heads: Tensor, chosen: Tensor, is_gold: bool) -> Tensor:
        heads = heads.gather(1, chosen[..., None].expand(-1, -1, LABEL))
        return self.relation((dependents + heads).relu(), is_gold).float()
