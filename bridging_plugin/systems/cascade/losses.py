"""Each member's likelihood of the gold annotation. A layer that is unannotated gives no loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from bridging_plugin.core.document import Document
from bridging_plugin.core.settings import Labels
from bridging_plugin.network.inputs import in_text_order
from bridging_plugin.network.likelihood import likelihood
from bridging_plugin.network.targets import UNLABELLED, targets_of
from bridging_plugin.systems.cascade.stages import Analysis


@dataclass
class Gold:
    """A row per mention. See `Targets` for the first three."""

    bridging: Tensor | None
    coreference: Tensor | None
    statuses: Tensor
    entity_types: Tensor
    link_types: Tensor
    """(mentions, link types), all 0 for a mention without a typed link."""

    @classmethod
    def of(cls, document: Document, labels: Labels, reach: int, device: torch.device) -> "Gold":
        targets = targets_of(document, labels.statuses, reach, device)
        mentions = in_text_order(document.mentions or [])
        entity_types = [
            _index(labels.entity_types, mention.attributes.get("entity_type"))
            for mention in mentions
        ]
        row_of = {id(mention): row for row, mention in enumerate(mentions)}
        link_types = torch.zeros(len(mentions), len(labels.link_types), device=device)
        for link in document.bridging or ():
            for name in set(link.types).intersection(labels.link_types):
                link_types[row_of[id(link.anaphor)], labels.link_types.index(name)] = 1.0
        return cls(
            targets.bridging,
            targets.coreference,
            targets.statuses,
            targets.statuses.new_tensor(entity_types),
            link_types,
        )

    @classmethod
    def join(cls, parts: Sequence["Gold"]) -> "Gold":
        """Of several documents that annotate the same layers."""
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(None if own[0] is None else torch.cat(own) for own in columns))  # type: ignore[arg-type]

    def __getitem__(self, rows: slice) -> "Gold":
        return Gold(*(None if v is None else v[rows] for v in vars(self).values()))  # type: ignore[arg-type]

    @property
    def is_anaphor(self) -> Tensor | None:
        return None if self.bridging is None else ~self.bridging[:, 0]


def losses(analysis: Analysis, gold: Gold) -> dict[str, Tensor]:
    """The unweighted terms, keyed as in `StageWeights`, summed over mentions and members."""
    classes, scores = analysis.classes, analysis.antecedents
    terms = {
        "status": _one_of(classes.statuses, gold.statuses),
        "entity_type": _one_of(classes.entity_types, gold.entity_types),
    }
    if gold.coreference is not None:
        both = torch.cat(analysis.coreference)
        terms["coreference"] = _any_of(both, gold.coreference)
    if gold.bridging is not None:
        is_anaphor, rows, ranking = ~gold.bridging[:, 0], scores.anaphors, scores.ranking
        # Only mentions that passed the screen teach the second look, as only they will get one.
        second_look = (classes.screen[:, rows].detach() + ranking.evidence)[:, scores.passed]
        terms["anaphor"] = binary(classes.screen, is_anaphor)
        terms["anaphor"] += binary(second_look, is_anaphor[rows][scores.passed])
        terms["antecedent"] = _any_of(ranking.antecedents, gold.bridging[rows, 1:])
        typed = gold.link_types[rows].any(1).bool()
        terms["link_type"] = binary(ranking.link_types[:, typed], gold.link_types[rows][typed])
    return terms


def binary(logits: Tensor, gold: Tensor) -> Tensor:
    targets = gold.float().expand_as(logits)
    return functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")


def _one_of(logits: Tensor, gold: Tensor) -> Tensor:
    known = gold != UNLABELLED
    return (
        -logits[:, known]
        .log_softmax(2)
        .gather(2, gold[known].expand(len(logits), -1)[..., None])
        .sum()
    )


def _any_of(logits: Tensor, gold: Tensor) -> Tensor:
    gold = gold[:, : logits.size(2)].expand_as(logits)
    return likelihood(logits.flatten(0, 1), gold.flatten(0, 1))


def _index(labels: Sequence[str], label: object) -> int:
    return labels.index(label) if label in labels else UNLABELLED
