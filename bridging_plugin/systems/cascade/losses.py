"""Each member's likelihood of the gold annotation. A layer that is unannotated gives no loss."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.core.settings import Labels
from bridging_plugin.network.detector import among
from bridging_plugin.network.inputs import UNLABELLED, targets_of
from bridging_plugin.network.layers import likelihood
from bridging_plugin.systems.cascade.features import passages
from bridging_plugin.systems.cascade.network import Analysis, CascadeNetwork, Memory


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
        if targets.coreference is not None:  # No constraint here fights a dummy for a far one.
            targets.coreference[:, 0] = ~targets.coreference[:, 1:].any(1)
        mentions = sorted(document.mentions or [])
        entity_types = [
            _index(labels.entity_types, mention.attributes.get("entity_type"))
            for mention in mentions
        ]
        row_of = {mention: row for row, mention in enumerate(mentions)}
        link_types = torch.zeros(len(mentions), len(labels.link_types), device=device)
        for link in document.bridging or ():
            for name in set(link.types).intersection(labels.link_types):
                link_types[row_of[link.anaphor], labels.link_types.index(name)] = 1.0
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


def batch_loss(
    network: CascadeNetwork,
    labels: Labels,
    documents: Sequence[Document],
    by_task: Counter[str],
    found: Sequence[Document] | None = None,
) -> Tensor:
    """The loss, whose unweighted terms are also added to `by_task`.

    Where `documents` mark only some mentions, `found` brings the others.
    They count as candidates and as mentions that are no anaphors, and teach nothing else.
    """
    reach = network.settings.coreference_candidates
    # Documents that annotate the same layers share their tensor operations.
    groups: dict[tuple[bool, bool], list[tuple[Document, Gold]]] = {}
    for number, document in enumerate(documents):
        marked = {(mention.start, mention.end) for mention in document.mentions or ()}
        if found is not None:
            spans = sorted({(m.start, m.end) for m in found[number].mentions or ()} - marked)
            mentions = [*(document.mentions or ()), *(Mention(*span) for span in spans)]
            document = replace(document, mentions=mentions)
        gold = Gold.of(document, labels, reach, network.device)
        if gold.coreference is not None and found is not None:
            is_marked = [(m.start, m.end) in marked for m in sorted(document.mentions or [])]
            gold.coreference &= gold.coreference.new_tensor(is_marked)[:, None]
        layers = (gold.bridging is None, gold.coreference is None)
        groups.setdefault(layers, []).append((document, gold))

    total = network.zero_loss()
    for group in groups.values():
        own, golds = zip(*group, strict=True)
        total = total + _loss(network, own, Gold.join(golds), by_task, detect=found is None)
    return total


def _loss(
    network: CascadeNetwork,
    documents: Sequence[Document],
    gold: Gold,
    by_task: Counter[str],
    detect: bool,
) -> Tensor | float:
    mentions = [m for document in documents for m in sorted(document.mentions or [])]
    weights = network.settings.loss_weights
    memory, done = Memory(network.settings, documents), 0
    total: Tensor | float = 0.0
    for passage in passages(documents, network.device):
        tokens, given = network.read(passage), passage.given_spans()
        terms = {}
        if detect:
            candidates, logits = network.score_spans(tokens)
            terms["mention"] = binary(logits, among(candidates, given))
        if count := len(given.starts):
            rows, done = slice(done, done + count), done + count
            analysis = network(tokens, given, memory, also_rank=gold[rows].is_anaphor)
            terms |= losses(analysis, gold[rows])
            total = total + network.heads.loss(analysis.vectors.vectors.flatten(1), mentions[rows])
        by_task.update({name: term.item() for name, term in terms.items()})
        total = total + sum(getattr(weights, name) * term for name, term in terms.items())
    return total
