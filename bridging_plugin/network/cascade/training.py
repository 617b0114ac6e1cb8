"""One annotated document's loss."""

from dataclasses import replace

import torch
from torch import Tensor

from bridging_plugin.document import Document, Mention
from bridging_plugin.network.cascade.entities import Chains
from bridging_plugin.network.cascade.losses import Gold, binary, losses
from bridging_plugin.network.cascade.network import CascadeNetwork, Encode, Memory
from bridging_plugin.network.cascade.passages import passages
from bridging_plugin.network.detector import among
from bridging_plugin.network.inputs import in_text_order
from bridging_plugin.settings import Labels


def document_loss(
    network: CascadeNetwork,
    labels: Labels,
    document: Document,
    encode: Encode | None,
    found: Document | None = None,
) -> Tensor:
    """Where `document` marks only some mentions, `found` brings the others.

    They count as candidates and as mentions that are no anaphors, and teach nothing else.
    """
    settings = network.settings
    marked = {(mention.start, mention.end) for mention in document.mentions or ()}
    if found is not None:
        spans = sorted({(m.start, m.end) for m in found.mentions or ()} - marked)
        mentions = [*(document.mentions or ()), *(Mention(*span) for span in spans)]
        document = replace(document, mentions=mentions)
    gold = Gold.of(document, labels, settings.coreference_candidates, network.device)
    if gold.coreference is not None and found is not None:
        is_marked = [(m.start, m.end) in marked for m in in_text_order(document.mentions or [])]
        gold.coreference &= gold.coreference.new_tensor(is_marked)[:, None]

    # A document with nothing to learn from still gets a backward pass, and every weight a gradient.
    total = 0 * torch.stack([weight.sum() for weight in network.parameters()]).sum()
    memory, done = Memory(Chains()), 0
    for passage in passages([document], network.device):
        reading, given = network.read(passage, encode), passage.given_spans()
        terms = {}
        if found is None:
            candidates, logits = network.score_spans(reading)
            terms["mention"] = binary(logits, among(candidates, given))
        if count := len(given.starts):
            own = gold[done : done + count]
            terms |= losses(network(reading, given, memory, also_rank=own.is_anaphor), own)
            done += count
        total = total + sum(getattr(settings.loss_weights, k) * term for k, term in terms.items())
    return total
