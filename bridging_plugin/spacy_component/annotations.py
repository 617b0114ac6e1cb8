"""Where the results lie on a spaCy `Doc`.

All of them are in span groups, because `DocBin` keeps those, and by default drops user data.
`doc._.bridging` is a view of the `bridging` group's attributes. These hold character offsets,
which stay true when a later component merges or splits tokens.
"""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from spacy.tokens import Doc, Span, SpanGroup, Token

if TYPE_CHECKING:
    from bridging_plugin.document import Document, Mention

MENTIONS = "mentions"
ANAPHORS = "bridging"
CLUSTER_PREFIX = "coref_clusters_"  # As in spaCy's own experimental coreference component.


class Link(NamedTuple):
    """A bridging link. Each span's label is its information status."""

    anaphor: Span
    antecedent: Span
    types: list[str]
    score: float | None


def set_annotations(doc: Doc, words: Sequence[Token], document: "Document") -> None:
    """Replace the results on `doc` by those of `document`, whose tokens are `words`."""

    def span(mention: "Mention") -> Span:
        start, end = words[mention.start].i, words[mention.end - 1].i + 1
        return Span(doc, start, end, label=mention.status or "")

    def place(mention: "Mention") -> tuple[int, int, str]:
        found = span(mention)
        return found.start_char, found.end_char, found.label_

    mentions = sorted(document.mentions or (), key=lambda mention: (mention.start, mention.end))
    doc.spans[MENTIONS] = [span(mention) for mention in mentions]

    links = document.bridging or ()
    anaphors = {link.anaphor.extent: span(link.anaphor) for link in links}
    records = [
        (place(link.anaphor), place(link.antecedent), link.types, link.score)
        for link in links
        if link.antecedent is not None
    ]
    doc.spans[ANAPHORS] = SpanGroup(
        doc, name=ANAPHORS, spans=list(anaphors.values()), attrs={"links": records}
    )

    for key in [key for key in doc.spans if re.fullmatch(rf"{CLUSTER_PREFIX}\d+", key)]:
        del doc.spans[key]
    chains = (cluster for cluster in document.clusters if len(cluster) > 1)
    for number, chain in enumerate(chains, start=1):
        doc.spans[f"{CLUSTER_PREFIX}{number}"] = [span(mention) for mention in chain]


def read_links(doc: Doc) -> list[Link] | None:
    """The getter of `doc._.bridging`: `None` if the component has not seen `doc`."""
    if ANAPHORS not in doc.spans or "links" not in doc.spans[ANAPHORS].attrs:
        return None

    def span(start: int, end: int, status: str) -> Span:
        return doc.char_span(start, end, label=status, alignment_mode="expand")

    return [
        Link(span(*anaphor), span(*antecedent), list(types), score)
        for anaphor, antecedent, types, score in doc.spans[ANAPHORS].attrs["links"]
    ]
