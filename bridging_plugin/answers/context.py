"""Antecedents from outside the text.

The model reads the context as a paragraph before the text. That paragraph is then taken away, so
that every offset is the caller's, and only the names of its entities stay.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import permutations

from bridging_plugin.answers.names import Names, one_line
from bridging_plugin.answers.phrases import is_phrase, is_plural
from bridging_plugin.core.document import (
    Alternative,
    BridgingLink,
    Context,
    Document,
    Mention,
    Span,
)
from bridging_plugin.errors import warn
from bridging_plugin.text import lexicon
from bridging_plugin.text.tokenizer import tokenize

# Alone, or without an article, a phrase such as "kettle" is often taken for no mention.
_FRAME = ("Here", "is")

_KIND_COLUMN = re.compile(r"kind|type|categor|class|department|family", re.IGNORECASE)
_NAME_COLUMN = re.compile(r"name|title|brand|maker|manufacturer|model|sku", re.IGNORECASE)
_PLAIN_WORDS = re.compile(r"[\w -]+")
# One product, which its owner calls *they*.
_PAIRED = lexicon.listed(
    """binoculars blinds boots clippers curtains earbuds earphones earrings glasses gloves goggles
    headphones jeans leggings pajamas pants pliers pyjamas sandals scales scissors shears shoes
    shorts skates skis slippers sneakers socks sunglasses tights tongs trainers trousers tweezers"""
)

Annotate = Callable[[list[Document]], list[Document]]


def own_context(document: Document, longest: int) -> str | None:
    """A record's key `context`, unless that holds what cannot be one."""
    context = document.extra.get("context")
    if not isinstance(context, str) or not context.strip():
        return None
    if len(context) > longest:
        cause = f"a 'context' of over {longest:,} characters only passes through"
        warn(f"{cause} (first in {document.place or repr(document.id)})")
        return None
    return context


def joined(cells: dict[str, str], singular: Callable[[str], str]) -> str:
    """One context from the cells of several columns, by their headers.

    *Kettles* and *Brewline K7*, in either order, give *the Brewline K7 kettle*. With the kind
    first, the model would see two things and divide the links between them. Sentences come last.
    """
    cells = {header: one_line(cell) for header, cell in cells.items() if cell.strip()}
    sentences = [c for c in cells.values() if not is_phrase(c) and c.count(" ") > 1]
    names = {header: cell for header, cell in cells.items() if cell not in sentences}
    phrase = _phrase(names, singular) if names else ""
    opening = _opening_text(phrase) if phrase and sentences else phrase
    return " ".join([opening, *sentences]).strip()


def _phrase(cells: dict[str, str], singular: Callable[[str], str]) -> str:
    """The cells in their order, but for the likeliest kind. Only its header gets it reworded."""
    signs = {header: _signs_of_kind(header, cell) for header, cell in cells.items()}
    header = max(reversed(signs), key=signs.__getitem__)
    if signs[header] < 0:
        return " ".join(dict.fromkeys(cells.values()))
    name = " ".join(dict.fromkeys(cell for other, cell in cells.items() if other != header)).split()
    kind = _one_of(cells[header], singular) if _is_kind(header) else cells[header].split()
    is_common = _is_kind(header) or kind[-1].islower()
    if name and kind[1:] and kind[0].lower() in lexicon.ARTICLES:
        del kind[0]
    if name and _one_of(name[-1], singular) == _one_of(kind[-1], singular):
        kind = []  # The name has it already.
    words = name + kind
    needs_article = is_common and words[0].lower() not in lexicon.DETERMINERS
    return "the " * needs_article + " ".join(words)


def _is_kind(header: str) -> bool:
    return bool(_KIND_COLUMN.search(header))


def _signs_of_kind(header: str, cell: str) -> int:
    """Below 0 for what is surely a name."""
    last = cell.split()[-1]
    if not last.replace("-", "").isalpha():
        return -1
    if _is_kind(header):
        return 5
    by_header = -1 if _NAME_COLUMN.search(header) else "product" not in header.casefold()
    return by_header + 2 * last.islower() + is_plural(last)


def _one_of(kind: str, singular: Callable[[str], str]) -> list[str]:
    """The words for one thing of a kind: *Home > Desk Lamps* gives *desk lamp*."""
    kind = kind.rpartition(">")[2].strip() or kind
    if not _PLAIN_WORDS.fullmatch(kind):
        return kind.split()
    words = [w.lower() if w.istitle() or len(w) > 3 else w for w in kind.split()]
    if is_plural(words[-1]) and words[-1] not in _PAIRED:
        words[-1] = singular(words[-1])
    return words


def in_context(
    batch: list[Document], annotate: Annotate, find_mentions: Annotate
) -> list[Document]:
    """Annotate each document as it reads after its context."""
    read = [_as_read(document, find_mentions) for document in batch]
    return [
        result if seen is document else _without_opening(document, result)
        for document, seen, result in zip(batch, read, annotate(read), strict=True)
    ]


def _as_read(document: Document, find_mentions: Annotate) -> Document:
    """Where the document has mentions, its context needs some too."""
    if document.context is None or not document.context.text.strip():
        return document
    context = document.context.text
    opening = tokenize(_opening_text(context))
    if document.mentions is not None and is_phrase(context):
        phrase = Mention(len(_FRAME), max(len(opening.tokens) - 1, len(_FRAME) + 1))
        opening = replace(opening, mentions=[phrase])
    elif document.mentions is not None:
        (opening,) = find_mentions([opening])
    return _with_opening(document, opening)


def _opening_text(context: str) -> str:
    """What the model reads before the text."""
    if not is_phrase(context):
        return context
    first = context.split()[0].lower()
    has_article = first in lexicon.DETERMINERS | lexicon.QUANTIFIERS
    return f"{' '.join(_FRAME)} {'the ' * (not has_article)}{one_line(context)}."


def _with_opening(document: Document, opening: Document) -> Document:
    """Both as one document. It has no syntax, since the opening has none."""
    mentions = None
    if document.mentions is not None:
        moved = (mention.moved(len(opening.tokens)) for mention in document.mentions)
        mentions = [*(opening.mentions or ()), *moved]
    unspoken = [["-"] * len(sentence) for sentence in opening.sentences]
    text = f"{opening.text}\n\n"
    return Document(
        document.id,
        opening.sentences + document.sentences,
        text + document.text,
        mentions,
        speakers=None if document.speakers is None else unspoken + document.speakers,
        place=document.place,
        context=document.context,
        markup=[*opening.markup, *(_shifted(span, len(text)) for span in document.markup)],
    )


def _without_opening(document: Document, result: Document) -> Document:
    """`document` with the annotation of `result`, which was made from `_with_opening`."""
    assert document.context is not None
    size = len(result.tokens) - len(document.tokens)
    own = {m: m.moved(-size) for m in result.mentions or () if m.start >= size}
    names = Names(result)
    keys, given = _entities(result, names, size, document.context.text)

    def in_text(mention: Mention, anaphor: Mention) -> Mention | None:
        """The mention, or for one of the opening, the last of its entity before the anaphor."""
        if mention in own:
            return own[mention]
        earlier = (m for m in reversed(names.cluster(mention)) if m.end <= anaphor.start)
        return next(map(own.get, earlier), None)

    def moved(link: BridgingLink) -> BridgingLink:
        new = replace(link, anaphor=own[link.anaphor])
        if link.antecedent is None:
            new.antecedent_span = _shifted(link.antecedent_extent[0], -size)
        else:
            new.antecedent = in_text(link.antecedent, link.anaphor)
            if new.antecedent is None:
                new.context_entity = keys[link.antecedent]
                new.antecedent_name = given[new.context_entity]
        new.alternatives = link.alternatives and [
            Alternative(mention, other.score)
            for other in link.alternatives
            if (mention := in_text(other.antecedent, link.anaphor))
        ]
        return new

    links = result.bridging and [
        moved(link)
        for link in result.bridging
        if link.anaphor in own and (link.antecedent or link.antecedent_extent[0][0] >= size)
    ]
    context = Context(document.context.text, given)
    return replace(document, mentions=list(own.values()), bridging=links, context=context)


def _entities(
    result: Document, names: Names, size: int, context: str
) -> tuple[dict[Mention, int], dict[int, str]]:
    """The key of each of the opening's mentions, and the name for each key.

    A phrase keeps the caller's own words. Only what lies inside it, such as a maker, is named anew.
    """
    keys: dict[Mention, int] = {}
    given: dict[int, str] = {}
    unused = len(result.mentions or ())  # For a model that has no entities.
    opening = [mention for mention in result.mentions or () if mention.start < size]
    nested = {
        inner
        for inner, outer in permutations(opening if is_phrase(context) else (), 2)
        if outer.start <= inner.start and inner.end <= outer.end
    }
    for number, cluster in enumerate(names.clusters):
        if inside := [mention for mention in cluster if mention.start < size]:
            key = cluster[0].entity if isinstance(cluster[0].entity, int) else unused + number
            keys |= dict.fromkeys(inside, key)
            if is_phrase(context) and not nested.issuperset(inside):
                given[key] = one_line(context)
            else:
                given[key] = min(map(names.of_mention, inside), key=lambda name: name.kind).text
    return keys, given


def _shifted(span: Span, by: int) -> Span:
    return span[0] + by, span[1] + by
