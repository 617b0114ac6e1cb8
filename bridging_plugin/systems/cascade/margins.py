"""How far the network is from giving a document's links, when it reads the document from tokens.

Only wrong decisions count, and each only until it is right by a small margin. So a step on this
loss mends them, and moves the rest of the model little.
"""

from collections.abc import Collection, Iterator, Mapping
from math import log

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from bridging_plugin.document import Document, Span
from bridging_plugin.network.detector import likely_mentions
from bridging_plugin.systems.cascade.decoding import decode_links
from bridging_plugin.systems.cascade.memory import Memory
from bridging_plugin.systems.cascade.network import CascadeNetwork
from bridging_plugin.systems.cascade.passages import passages
from bridging_plugin.systems.cascade.settings import LinkSettings
from bridging_plugin.systems.cascade.stages import Analysis

Wanted = Mapping[Span, Collection[Span]]
"""Each anaphor, and the mentions that are right as its antecedent."""

MARGIN = 1.3
_SUREST = 0.99
_TINY = 1e-9


def shortfalls(
    network: CascadeNetwork, settings: LinkSettings, document: Document, wanted: Wanted
) -> Iterator[Tensor]:
    """A positive term for each decision that is wrong. `document` has no annotation."""
    memory, seen = Memory(network.settings, [document]), list[Span]()
    for passage in passages([document], network.device):
        reading = network.read(passage)
        spans, logits = network.score_spans(reading)
        chances, least = logits.sigmoid().mean(0), network.settings.mention_detector.threshold
        found, own_chances = likely_mentions(spans, chances, least)
        offset = passage.segments[0].start
        new = [(a + offset, b + offset) for a, b in zip(*(e.tolist() for e in found), strict=True)]
        seen += new
        for start, end in _undetected(wanted, set(seen), offset, passage.segments[-1].end):
            index = (spans.starts == start - offset) & (spans.ends == end - offset)
            yield from _raise(_log_mean(logsigmoid(logits[:, index])), least)
        if new:
            is_anaphor = chances.new_tensor([span in wanted for span in new]).bool()
            analysis = network(reading, found, memory, own_chances, also_rank=is_anaphor)
            yield from _of_links(analysis, settings, network.settings.screen, seen, wanted)


def _undetected(wanted: Wanted, seen: set[Span], start: int, end: int) -> set[Span]:
    """The anaphors in these tokens that were missed, and an antecedent where all were."""
    missing = set(wanted) - seen
    for anaphor, antecedents in wanted.items():
        earlier = [span for span in antecedents if span < anaphor]
        if earlier and seen.isdisjoint(earlier):
            missing.add(max(earlier))
    return {span for span in missing if start <= span[0] < end}


def _of_links(
    analysis: Analysis, settings: LinkSettings, screen: float, seen: list[Span], wanted: Wanted
) -> Iterator[Tensor]:
    found, first = analysis.antecedents, len(seen) - len(analysis.mentions.starts)
    links = decode_links(settings, analysis)
    distances = dict(zip(links.anaphors.tolist(), links.distances[:, 0].tolist(), strict=True))
    calibration = settings.calibration
    logit = torch.tensor(settings.threshold).logit(_TINY)
    threshold = float(((logit - calibration.intercept) / calibration.slope).sigmoid())
    for index, row in enumerate(found.anaphors.tolist()):
        here, distance = first + row, distances.get(row)
        right = wanted.get(seen[here], ())
        if seen[here - distance] in right if distance else not right:
            continue
        by_mention = _log_mean(found.ranking.antecedents[:, index].log_softmax(1))
        screened = analysis.classes.screen[:, row]
        logits = screened + found.ranking.evidence[:, index]
        is_anaphor, same_entity = _log_mean(logsigmoid(logits)), found.same_entity[index]
        # These stay fixed: a score is not to be mended by blurring the other decisions.
        chances = by_mention.detach().exp()
        both_ends = (found.anaphor_chances[index] * found.candidate_chances[index]).detach()
        if not right:
            most = threshold / MARGIN / (both_ends * (same_entity @ chances)).max()
            # Member by member: in a mean of chances, a very sure one would have no gradient.
            yield (logits - most.logit(_TINY)).relu().mean()
            continue
        backs = range(1, len(chances) + 1)
        is_right = chances.new_tensor([b <= here and seen[here - b] in right for b in backs]).bool()
        if not is_right.any():
            continue
        share = by_mention[is_right].logsumexp(0)
        yield from _raise(share, float((same_entity @ (chances * ~is_right)).max()))
        yield from _raise(share + is_anaphor + both_ends[is_right].max().log(), threshold)
        yield from _raise(_log_mean(logsigmoid(screened)), screen)
        is_first = _log_mean(analysis.coreference.fine[:, row].log_softmax(1)[:, 0])
        yield from _raise(is_first, 0.5)


def _log_mean(members: Tensor) -> Tensor:
    """Chances stay logarithms, or a decision that is very sure would have no gradient."""
    return members.clamp(min=-1e4).logsumexp(0) - log(len(members))


def _raise(log_chances: Tensor, least: float) -> Iterator[Tensor]:
    """For each chance, what it lacks to pass `least` by the margin, if it lacks anything."""
    gaps = log(min(max(least, _TINY) * MARGIN, _SUREST)) - log_chances
    return (gap for gap in gaps.flatten() if gap > 0)
