"""Chooses a frame by logistic regression on its evidence, and abstains when unsure."""

import numpy as np

from frame_mapping.evidence import Candidates
from frame_mapping.labels import Label

LEAST_PROBABILITY = 0.8
PENALTY = 0.3
NEWTON_STEPS = 12
FOLDS = 10


class Chooser:
    def __init__(self, candidates: dict[str, Candidates], labels: dict[str, Label]) -> None:
        pairs = [(name, frame) for name in labels for frame in candidates.get(name, {})]
        evidence = np.array([[1, *candidates[name][frame]] for name, frame in pairs])
        is_right = np.array([frame in labels[name].right_frames for name, frame in pairs])
        self.weights = np.zeros(evidence.shape[1])
        for _ in range(NEWTON_STEPS):
            predicted = 1 / (1 + np.exp(-evidence @ self.weights))
            gradient = evidence.T @ (predicted - is_right) + PENALTY * self.weights
            hessian = (evidence.T * predicted * (1 - predicted)) @ evidence + PENALTY * np.eye(len(self.weights))
            self.weights -= np.linalg.solve(hessian, gradient)

    def probability(self, evidence: list[float]) -> float:
        return float(1 / (1 + np.exp(-self.weights @ [1, *evidence])))

    def choose(self, candidates: Candidates) -> str:
        """The likeliest frame, or the empty string."""
        probabilities = {frame: self.probability(evidence) for frame, evidence in candidates.items()}
        likely = (frame for frame in candidates if probabilities[frame] >= LEAST_PROBABILITY)
        return max(likely, key=lambda frame: probabilities[frame], default="")


def cross_validate(candidates: dict[str, Candidates], labels: dict[str, Label]) -> dict[str, str]:
    """The choice for each labelled sense by a chooser that was not fitted to its label."""
    choices: dict[str, str] = {}
    for fold in range(FOLDS):
        held_out = set(list(labels)[fold::FOLDS])
        chooser = Chooser(candidates, {name: label for name, label in labels.items() if name not in held_out})
        choices |= {name: chooser.choose(candidates.get(name, {})) for name in held_out}
    return choices
