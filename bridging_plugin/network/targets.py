"""A document's gold annotation as tensors. Only the losses read these."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from bridging_plugin.core.document import Document
from bridging_plugin.network.inputs import candidate_indices, in_text_order

UNLABELLED = -100


@dataclass
class Targets:
    """A layer that the document does not annotate is `None`, and gives no loss."""

    bridging: Tensor | None
    """(mentions, options), true where the option is right. All false for an anaphor whose
    antecedent is no mention or out of reach: a dummy target would fight constraint P1."""
    coreference: Tensor | None
    """(mentions, options). With no antecedent in reach, the dummy is right."""
    statuses: Tensor
    """(mentions,) label indices, or `UNLABELLED`."""


def targets_of(
    document: Document, labels: Sequence[str], candidates: int, device: torch.device
) -> Targets:
    mentions = in_text_order(document.mentions or [])
    row_of = {id(mention): row for row, mention in enumerate(mentions)}
    entity_of = {id(m): entity for entity, ms in enumerate(document.clusters) for m in ms}
    label_index = {label: index for index, label in enumerate(labels)}

    def tensor(values: list[int]) -> Tensor:
        return torch.tensor(values, dtype=torch.long, device=device)

    rows = torch.arange(len(mentions), device=device)
    entities = tensor([entity_of[id(mention)] for mention in mentions])
    indices = candidate_indices(rows, candidates)
    # Shape: (mentions, candidates); -1 where there is no candidate.
    candidate_entities = entities[indices.clamp(min=0)].masked_fill(indices < 0, -1)

    coreference = None
    if document.has_entities:
        right = candidate_entities == entities[:, None]
        coreference = torch.cat([~right.any(1, keepdim=True), right], dim=1)

    bridging = None
    if document.bridging is not None:
        anaphors = tensor([row_of[id(link.anaphor)] for link in document.bridging])
        wanted = tensor([entity_of.get(id(link.antecedent), -2) for link in document.bridging])
        hits = (candidate_entities[anaphors] == wanted[:, None]).long()
        right = torch.zeros_like(indices).index_add_(0, anaphors, hits) > 0
        bridging = torch.cat([~torch.isin(rows, anaphors)[:, None], right], dim=1)

    statuses = tensor([label_index.get(mention.status or "", UNLABELLED) for mention in mentions])
    return Targets(bridging, coreference, statuses)
