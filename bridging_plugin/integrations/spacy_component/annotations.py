"""Where the results lie on a spaCy `Doc`.

All of them are in span groups, because `DocBin` keeps those, and by default drops user data.
`doc._.bridging` is a view of the `bridging` group's attributes. These hold character offsets,
which stay true when a later component merges or splits tokens.

Each of spaCy's other ways to copy a `Doc` drops those attributes, so the links have two spares.
`to_json` and `from_docs` keep spans with their label and `kb_id`, and
`Span.as_doc` can keep user data.
"""

import hashlib
import json
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from spacy.tokens import Doc, Span, SpanGroup, Token

if TYPE_CHECKING:
    from bridging_plugin.core.document import Document, Mention

MENTIONS = "mentions"
ANAPHORS = "bridging"
PAIRS = "bridging_links"
"""Anaphors and antecedents in turn. An anaphor stands in for an antecedent in the context."""
DETAILS = "bridging_details"
"""The rest of each link's record as a line of JSON, spelt out in a span for every two characters.
A label or `kb_id` stays in the vocabulary for good, so none may be a whole score or name."""
NOT_ANNOTATED = "bridging_not_annotated"
USER_KEY = ("._.", PAIRS)
"""With an offset and `None`, the key of a token's extension. spaCy shifts it with the text."""
CLUSTER_PREFIX = "coref_clusters_"  # As in spaCy's own experimental coreference component.
_CLUSTER_KEY = re.compile(rf"{CLUSTER_PREFIX}([\da-f]{{12}}_)?\d+")


@dataclass(frozen=True)
class Link:
    """A bridging link. Each span's label is its information status."""

    anaphor: Span
    antecedent: Span | None
    """`None` where it lies in the context."""
    types: list[str]
    score: float | None
    antecedent_name: str | None
    alternatives: list[tuple[Span, float]]
    confirmed_by: str | None


class _FollowingGroups(dict[str, SpanGroup]):
    """Keeps our spans on their characters when a later component merges or splits tokens.

    spaCy leaves a group's token indices as they were, and so on other words, and it has no hook
    for the change. `doc.spans` is a `UserDict`, so this can be its `data`.
    """

    def __init__(self, doc: Doc) -> None:
        super().__init__({key: group for key, group in doc.spans.items() if not _is_ours(key)})
        self._places: dict[str, tuple[int, list[Any]]] = {}
        """The length of the `Doc` when a group was set, and its spans, which spaCy may lose."""

    def __setitem__(self, key: str, group: SpanGroup) -> None:
        super().__setitem__(key, group)
        if _is_ours(key):
            places = [(s.start_char, s.end_char, s.label, s.kb_id) for s in group]
            self._places[key] = len(group.doc), places

    def __getitem__(self, key: str) -> SpanGroup:
        group = super().__getitem__(key)
        if key in self._places and self._places[key][0] != len(doc := group.doc):
            spans = [doc.char_span(*own, alignment_mode="expand") for own in self._places[key][1]]
            self[key] = group = SpanGroup(doc, name=key, spans=spans, attrs=group.attrs)
        return group


def _is_ours(key: str) -> bool:
    is_cluster = _CLUSTER_KEY.fullmatch(key) is not None
    return is_cluster or key in (MENTIONS, ANAPHORS, PAIRS, DETAILS, NOT_ANNOTATED)


def set_annotations(doc: Doc, words: Sequence[Token], document: "Document") -> None:
    """Replace the results on `doc` by those of `document`, whose tokens are `words`."""

    def span(mention: "Mention") -> Span:
        start, end = words[mention.start].i, words[mention.end - 1].i + 1
        return Span(doc, start, end, label=mention.status or "")

    doc.spans.data = _FollowingGroups(doc)  # Without any earlier results.
    doc.spans[MENTIONS] = list(map(span, sorted(document.mentions or ())))

    links = document.bridging or ()
    anaphors = {link.anaphor.extent: span(link.anaphor) for link in links}
    records = []
    for link in links:
        if link.antecedent_span is None:
            ends = (_place(span(link.anaphor)), _place(span(link.antecedent or link.anaphor)))
            # Counted from the anaphor, so that they stay true wherever spaCy moves it.
            others = [(*_place(span(m), ends[0][0]), own) for m, own in link.alternatives or ()]
            details = (link.types, link.score, link.antecedent_name, others, link.confirmed_by)
            records.append((*ends, *details))
    attrs = {"links": records, "document": json.dumps(document.to_json() | {"text": None})}
    doc.spans[ANAPHORS] = SpanGroup(doc, name=ANAPHORS, spans=list(anaphors.values()), attrs=attrs)
    _set_spares(doc, records)

    if document.not_annotated:
        doc.spans[NOT_ANNOTATED] = [Span(doc, 0, len(doc), label=document.not_annotated)]
    # `Doc.from_docs` merges the groups that share a key.
    digest = hashlib.sha256(doc.text.encode()).hexdigest()[:12]
    chains = (entity for entity in document.entities if len(entity.mentions) > 1)
    for number, (name, chain) in enumerate(chains, start=1):
        key, spans = f"{CLUSTER_PREFIX}{digest}_{number}", list(map(span, chain))
        doc.spans[key] = SpanGroup(doc, name=key, spans=spans, attrs={"name": name})


def read_document(doc: Doc) -> "Document | None":
    """The getter of `doc._.bridging_document`. Its offsets count the characters of `doc.text`."""
    from bridging_plugin.core.document import Document

    stored = doc.spans[ANAPHORS].attrs.get("document") if ANAPHORS in doc.spans else None
    return None if stored is None else Document.from_json(json.loads(stored) | {"text": doc.text})


def read_reason(doc: Doc) -> str | None:
    """The getter of `doc._.bridging_not_annotated`."""
    return next((span.label_ for span in doc.spans.get(NOT_ANNOTATED, ())), None)


def read_links(doc: Doc) -> list[Link] | None:
    """The getter of `doc._.bridging`: `None` if the component has not seen `doc`."""
    if ANAPHORS in doc.spans and "links" in doc.spans[ANAPHORS].attrs:
        return _links(doc, doc.spans[ANAPHORS].attrs["links"])
    if PAIRS in doc.spans:
        spans = list(doc.spans[PAIRS])
        lines = iter("".join(s.label_ + s.kb_id_ for s in doc.spans.get(DETAILS, ())).splitlines())
        # Version 0.1 stored the line as the anaphor's `kb_id`.
        records = [
            (_place(anaphor), _place(antecedent), *json.loads(anaphor.kb_id_ or next(lines)))
            for anaphor, antecedent in zip(spans[::2], spans[1::2], strict=True)
        ]
        return _links(doc, records)
    keys = _user_keys(doc)
    links = [link for key in keys for link in _links(doc, doc.user_data[key], shift=key[2])]
    return links if keys else None


def _set_spares(doc: Doc, records: Sequence[Any]) -> None:
    codes = {character: doc.vocab.strings.add(character) for character in string.printable}
    pairs, details = [], []
    for link, record in zip(_links(doc, records), records, strict=True):
        anaphor = link.anaphor
        pairs += [anaphor, anaphor if link.antecedent is None else link.antecedent]
        line = [codes[c] for c in json.dumps(record[2:], separators=(",", ":")) + "\n"]
        for label, kb_id in zip_longest(line[::2], line[1::2], fillvalue=0):
            details.append(Span(doc, anaphor.start, anaphor.end, label=label, kb_id=kb_id))
    doc.spans[PAIRS], doc.spans[DETAILS] = pairs, details
    for key in _user_keys(doc):
        del doc.user_data[key]
    doc.user_data[(*USER_KEY, 0, None)] = records


def _user_keys(doc: Doc) -> list[Any]:
    return [key for key in doc.user_data if isinstance(key, tuple) and key[:2] == USER_KEY]


def _place(span: Span, origin: int = 0) -> tuple[int, int, str]:
    return span.start_char - origin, span.end_char - origin, span.label_


def _links(doc: Doc, records: Sequence[Any], shift: int = 0) -> list[Link]:
    """The links of `records` that have both ends in `doc`, once `shift` is added to offsets."""
    length = doc[-1].idx + len(doc[-1]) if len(doc) else 0

    def span(start: int, end: int, status: str, origin: int = 0) -> Span | None:
        start, end = start + origin + shift, end + origin + shift
        if start < 0 or end > length:
            return None
        return doc.char_span(start, end, label=status, alignment_mode="expand")

    links = []
    for first, second, types, score, *later in records:
        anaphor, antecedent = span(*first), span(*second)
        if anaphor is None or antecedent is None:
            continue
        later += [None, (), None][len(later) :]  # What is stored may end before any of these.
        name, others, confirmed_by = later
        spans = ((span(start, end, label, first[0]), own) for start, end, label, own in others)
        others = [(other, own) for other, own in spans if other is not None]
        antecedent = None if first == second else antecedent
        links.append(Link(anaphor, antecedent, list(types), score, name, others, confirmed_by))
    return links
