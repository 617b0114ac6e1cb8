"""The loss on a batch of annotated documents."""

from collections.abc import Sequence
from dataclasses import replace

from torch import Tensor

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.core.settings import Labels
from bridging_plugin.network.detector import among
from bridging_plugin.network.inputs import in_text_order
from bridging_plugin.systems.cascade.losses import Gold, binary, losses
from bridging_plugin.systems.cascade.memory import Memory
from bridging_plugin.systems.cascade.network import CascadeNetwork
from bridging_plugin.systems.cascade.passages import passages


def batch_loss(
    network: CascadeNetwork,
    labels: Labels,
    documents: Sequence[Document],
    found: Sequence[Document] | None = None,
) -> Tensor:
    """Where `documents` mark only some mentions, `found` brings the others.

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
            is_marked = [(m.start, m.end) in marked for m in in_text_order(document.mentions or [])]
            gold.coreference &= gold.coreference.new_tensor(is_marked)[:, None]
        layers = (gold.bridging is None, gold.coreference is None)
        groups.setdefault(layers, []).append((document, gold))

    total = network.zero_loss()
    for group in groups.values():
        own, golds = zip(*group, strict=True)
        total = total + _loss(network, own, Gold.join(golds), detect=found is None)
    return total


def _loss(
    network: CascadeNetwork, documents: Sequence[Document], gold: Gold, detect: bool
) -> Tensor | float:
    mentions = [m for document in documents for m in in_text_order(document.mentions or [])]
    weights = network.settings.loss_weights
    memory, done = Memory(network.settings, documents), 0
    total: Tensor | float = 0.0
    for passage in passages(documents, network.device):
        reading, given = network.read(passage), passage.given_spans()
        terms = {}
        if detect:
            candidates, logits = network.score_spans(reading)
            terms["mention"] = binary(logits, among(candidates, given))
        if count := len(given.starts):
            rows, done = slice(done, done + count), done + count
            analysis = network(reading, given, memory, also_rank=gold[rows].is_anaphor)
            terms |= losses(analysis, gold[rows])
            total = total + network.heads.loss(analysis.vectors.vectors.flatten(1), mentions[rows])
        total = total + sum(getattr(weights, name) * term for name, term in terms.items())
    return total
