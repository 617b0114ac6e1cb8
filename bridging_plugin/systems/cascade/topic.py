"""Links to a text's subject, however far back its last mention is.

The ranker has learned that a far antecedent is unlikely. So it ranks a passage a second time, with
a copy of the subject's latest mention before each paragraph. The text itself is read only once, and
mentions and entities stay as they were.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import torch

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.systems.cascade.decoding import Choices, by_anaphor, decode_links
from bridging_plugin.systems.cascade.features import describe_pairs
from bridging_plugin.systems.cascade.network import CascadeNetwork
from bridging_plugin.systems.cascade.settings import LinkSettings
from bridging_plugin.systems.cascade.stages import Analysis
from bridging_plugin.systems.cascade.subjects import Place, Subjects
from bridging_plugin.text.outline import Heading

# The second ranking sees only the nearest candidates, which reach back to the subject's copy.
_CANDIDATES = 24
# A link with this score stays, if it leads no more sentences back than this.
_PLAUSIBLE = 0.15
_NEAR = 2


class _Row(NamedTuple):
    """A mention, and where the network's description of it is."""

    mention: Mention
    number: int
    """Counted through the batch."""
    tables: tuple[Any, ...]
    """The `Mentions`, `Vectors` and `Entities` of its passage."""
    place: int


class Topics:
    """For one batch, whose passages must come in order."""

    def __init__(
        self,
        network: CascadeNetwork,
        documents: Sequence[Document],
        outlines: Sequence[list[Heading]],
    ) -> None:
        self._network = network
        self._subjects: list[Subjects[_Row]] = list(map(Subjects, documents, outlines))
        self._done = 0

    def links(
        self, settings: LinkSettings, analysis: Analysis, mentions: list[Mention], alternatives: int
    ) -> dict[int, Choices]:
        """A passage's links, by anaphor. The second ranking counts where it picks a subject."""
        tables = (analysis.mentions, analysis.vectors, analysis.entities)
        rows = [_Row(own, self._done + n, tables, n) for n, own in enumerate(mentions)]
        self._done += len(rows)
        owners = (self._subjects[number] for number in analysis.mentions.documents.tolist())
        places = [owner.add(row.mention, row) for owner, row in zip(owners, rows, strict=True)]
        unfiltered = settings.model_copy(update={"threshold": 0})
        links = by_anaphor(decode_links(unfiltered, analysis, alternatives))
        sentences, segments = tables[0].sentences.tolist(), tables[0].segments.tolist()

        def is_local(row: int) -> bool:
            """Whether its antecedent is near, and in its paragraph or newly introduced."""
            other, score = row - links[row].distances[0], links[row].scores[0]
            return (
                other >= 0
                and segments[other] == segments[row]
                and score >= _PLAUSIBLE
                and sentences[row] - sentences[other] <= _NEAR
                and (places[other].is_indefinite or mentions[other].start >= places[row].paragraph)
            )

        if parts := [row for row in links if places[row].may_be_part and not is_local(row)]:
            order, again = self._rank_again(analysis, rows, places, parts)
            for index, own in by_anaphor(decode_links(unfiltered, again, alternatives)).items():
                anaphor, choices = order[index], [order[index - back] for back in own.distances]
                subjects = {row.mention.entity for row in places[anaphor.place].subjects}
                if choices[0].mention.entity in subjects:
                    distances = [anaphor.number - choice.number for choice in choices]
                    links[anaphor.place] = own._replace(distances=distances)
        return {row: own for row, own in links.items() if own.scores[0] >= settings.threshold}

    def _rank_again(
        self, analysis: Analysis, rows: list[_Row], places: list[Place[_Row]], parts: list[int]
    ) -> tuple[list[_Row], Analysis]:
        """The passage's rows with the copies among them, and the analysis of these `parts`."""
        order, hosts = list[_Row](), list[int]()
        for row, place in zip(rows, places, strict=True):
            own = [*(place.subjects if place.opens_stretch else ()), row]
            order += own
            hosts += [row.place] * len(own)
        mentions, vectors, entities = _gather(order)
        host = mentions.starts.new_tensor(hosts)
        is_copy = torch.cat([host[:-1] == host[1:], host.new_zeros(1).bool()])
        # A copy ends the sentence before its host. No candidate lies in another segment, since
        # the batch decides which segments share a passage.
        there = analysis.mentions
        shift = (there.starts[host] - 1 - mentions.ends) * is_copy
        mentions = mentions._replace(
            documents=(there.documents[host] << 32) + there.segments[host],
            segments=there.segments[host],
            starts=mentions.starts + shift,
            ends=mentions.ends + shift,
            sentences=there.sentences[host] - is_copy.long(),
            depths=mentions.depths * ~is_copy,
        )
        vectors = vectors._replace(chances=vectors.chances.masked_fill(is_copy, 1))
        is_part = torch.isin(host, host.new_tensor(parts)) & ~is_copy
        screen = analysis.classes.screen[:, host].masked_fill(~is_part, -torch.inf)
        pairs = describe_pairs(mentions, 0, _CANDIDATES)
        ranked = self._network.rank(mentions, vectors, entities, pairs, screen)
        classes = analysis.classes._replace(screen=screen)
        return order, analysis._replace(entities=entities, classes=classes, antecedents=ranked)


def _gather(rows: list[_Row]) -> Iterator[Any]:
    """Each kind of table, with these rows."""
    runs = [list(run) for _, run in groupby(rows, lambda row: id(row.tables))]
    indices = [torch.tensor([row.place for row in run]) for run in runs]
    for tables in zip(*(run[0].tables for run in runs), strict=True):
        columns = zip(*tables, strict=True)
        yield tables[0]._make(
            torch.cat([part[own] for part, own in zip(column, indices, strict=True)])
            for column in columns
        )
