"""Where the results lie on a spaCy `Doc`.

All of them are in span groups, because `DocBin` keeps those, and by default drops user data.
`doc._.bridging` is a view of the `bridging` group's attributes. These hold character offsets,
which stay true when a later component merges or splits tokens.

Each of spaCy's other ways to copy a `Doc` drops those attributes, so the links have two spares.
`to_json` and `from_docs` keep spans with their `kb_id`, and `Span.as_doc` can keep user data.
"""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from spacy.tokens import Doc, Span, SpanGroup, Token

if TYPE_CHECKING:
    from bridging_plugin.document import Document, Mention

MENTIONS = "mentions"
ANAPHORS = "bridging"
PAIRS = "bridging_links"
"""Anaphors and antecedents in turn. An anaphor's `kb_id` has the link's types and score."""
USER_KEY = ("._.", PAIRS)
"""With an offset and `None`, the key of a token's extension. spaCy shifts it with the text."""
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

    mentions = sorted(document.mentions or (), key=lambda mention: (mention.start, mention.end))
    doc.spans[MENTIONS] = [span(mention) for mention in mentions]

    links = document.bridging or ()
    anaphors = {link.anaphor.extent: span(link.anaphor) for link in links}
    records = [
        (_place(span(link.anaphor)), _place(span(link.antecedent)), link.types, link.score)
        for link in links
        if link.antecedent is not None
    ]
    doc.spans[ANAPHORS] = SpanGroup(
        doc, name=ANAPHORS, spans=list(anaphors.values()), attrs={"links": records}
    )
    _set_spares(doc, records)

    for key in [key for key in doc.spans if re.fullmatch(rf"{CLUSTER_PREFIX}\d+", key)]:
        del doc.spans[key]
    chains = (cluster for cluster in document.clusters if len(cluster) > 1)
    for number, chain in enumerate(chains, start=1):
        doc.spans[f"{CLUSTER_PREFIX}{number}"] = [span(mention) for mention in chain]


def read_links(doc: Doc) -> list[Link] | None:
    """The getter of `doc._.bridging`: `None` if the component has not seen `doc`."""
    if ANAPHORS in doc.spans and "links" in doc.spans[ANAPHORS].attrs:
        return _links(doc, doc.spans[ANAPHORS].attrs["links"])
    if PAIRS in doc.spans:
        spans = list(doc.spans[PAIRS])
        pairs = zip(spans[::2], spans[1::2], strict=True)
        return _links(doc, [(_place(a), _place(b), *json.loads(a.kb_id_)) for a, b in pairs])
    keys = _user_keys(doc)
    links = [link for key in keys for link in _links(doc, doc.user_data[key], shift=key[2])]
    return links if keys else None


def _set_spares(doc: Doc, records: Sequence[Any]) -> None:
    spans = []
    for anaphor, antecedent, types, score in _links(doc, records):
        anaphor.kb_id = doc.vocab.strings.add(json.dumps([types, score]))
        spans += [anaphor, antecedent]
    doc.spans[PAIRS] = spans
    for key in _user_keys(doc):
        del doc.user_data[key]
    doc.user_data[(*USER_KEY, 0, None)] = records


def _user_keys(doc: Doc) -> list[Any]:
    return [key for key in doc.user_data if isinstance(key, tuple) and key[:2] == USER_KEY]


def _place(span: Span) -> tuple[int, int, str]:
    return span.start_char, span.end_char, span.label_


def _links(doc: Doc, records: Sequence[Any], shift: int = 0) -> list[Link]:
    """The links of `records` that have both ends in `doc`, once `shift` is added to offsets."""
    length = doc[-1].idx + len(doc[-1]) if len(doc) else 0

    def span(start: int, end: int, status: str) -> Span:
        return doc.char_span(start + shift, end + shift, label=status, alignment_mode="expand")

    return [
        Link(span(*anaphor), span(*antecedent), list(types), score)
        for anaphor, antecedent, types, score in records
        if all(
            start + shift >= 0 and end + shift <= length for start, end, _ in (anaphor, antecedent)
        )
    ]
