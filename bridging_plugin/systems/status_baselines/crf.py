"""A conditional random field over a forest of mentions, with exact inference.

A labelling scores each mention's local score for its class, plus a weight for each link:
`joint[relation, the mention's class, its target's class]`. These are the weights of the local and
the joint formulas of a Markov logic network in which each mention has exactly one class.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from torch import Tensor

from bridging_plugin.systems.status_baselines.relations import Link, Relation


def best_classes(local: np.ndarray, joint: np.ndarray, links: Sequence[Link | None]) -> list[int]:
    """The labelling with the highest score. `local` has the shape (mentions, classes)."""
    subtree = local.copy()
    for index in reversed(range(len(links))):
        if link := links[index]:
            subtree[link.target] += (subtree[index, :, None] + joint[link.relation]).max(0)
    classes: list[int] = []
    for scores, link in zip(subtree, links, strict=True):
        from_link = joint[link.relation, :, classes[link.target]] if link else 0
        classes.append(int((scores + from_link).argmax()))
    return classes


class Forest:
    """Links in groups of equal depth, so that one step of inference serves a whole group."""

    def __init__(self, links: Sequence[Link | None]) -> None:
        depths: list[int] = []
        levels = defaultdict(list)
        for index, link in enumerate(links):
            depths.append(depths[link.target] + 1 if link else 0)
            if link:
                levels[depths[-1]].append((index, int(link.relation), link.target))
        self._roots = torch.tensor(depths) == 0
        self._levels = [torch.tensor(levels[depth]).T for depth in sorted(levels, reverse=True)]

    def loss(self, local: Tensor, joint: Tensor, classes: Tensor) -> Tensor:
        """The negative log-likelihood of the labelling `classes`."""
        score = local.gather(1, classes[:, None]).sum()
        subtree = local
        for mentions, relations, targets in self._levels:
            score = score + joint[relations, classes[mentions], classes[targets]].sum()
            # Shape: (links, the mention's class, the target's class)
            pairs = subtree.index_select(0, mentions)[:, :, None] + joint.index_select(0, relations)
            subtree = subtree.index_add(0, targets, pairs.logsumexp(1))
        return subtree.logsumexp(1)[self._roots].sum() - score


def fit(
    matrix: csr_matrix,
    links: Sequence[Link | None],
    classes: np.ndarray,
    class_count: int,
    cost: float,
    iterations: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The local weights, of shape (features, classes), and the joint ones, by L-BFGS."""
    forest, gold, features = Forest(links), torch.from_numpy(classes), matrix.shape[1]
    # The joint weights are more rows of the same array. Dividing each row's step by the root of its
    # rough curvature lets rare and frequent features converge together.
    link_uses = sum(link is not None for link in links) / (len(Relation) * class_count)
    uses = np.append(matrix.getnnz(0), np.full(len(Relation) * class_count, link_uses))
    steps = (0.02 * uses[:, None] + 1 / cost) ** -0.5

    def split(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return weights[:features], weights[features:].reshape(-1, class_count, class_count)

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights = point.reshape(-1, class_count) * steps
        by_feature, by_link = split(weights)
        scores = [torch.tensor(own, requires_grad=True) for own in (matrix @ by_feature, by_link)]
        loss = forest.loss(scores[0], scores[1], gold)
        local, joint = (
            g.numpy() for g in torch.autograd.grad(loss, scores, materialize_grads=True)
        )
        gradient = np.vstack([matrix.T @ local, joint.reshape(-1, class_count)]) + weights / cost
        return loss.item() + (weights**2).sum() / (2 * cost), (gradient * steps).ravel()

    start = np.zeros(len(uses) * class_count)
    best = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": iterations})
    return split(best.x.reshape(-1, class_count) * steps)
