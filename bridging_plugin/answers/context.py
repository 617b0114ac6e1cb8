"""Antecedents from outside the text.

The model reads the context as a paragraph before the text. That paragraph is then taken away, so
that every offset is the caller's, and only the names of its entities stay.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import permutations

from bridging_plugin.answers.names import Names, one_line
from bridging_plugin.core.document import (
    Alternative,
    BridgingLink,
    Context,
    Document,
    Mention,
    Span,
)
from bridging_plugin.text import lexicon as lexicon
from bridging_plugin.text.lexicon import is_phrase
from bridging_plugin.text.tokenizer import tokenize

# Alone, or without an article, a phrase such as "kettle" is often taken for no mention.
_FRAME = ("Here", "is")

Annotate = Callable[[list[Document]], list[Document]]


def in_context(
    batch: list[Document], annotate: Annotate, find_mentions: Annotate
) -> list[Document]:
    """Annotate each document as it reads after its context."""
    read = [_as_read(document, find_mentions) for document in batch]
    return [
        result if seen is document else without_opening(document, result)
        for document, seen, result in zip(batch, read, annotate(read), strict=True)
    ]


def _as_read(document: Document, find_mentions: Annotate) -> Document:
    """Where the document has mentions, its context needs some too."""
    if document.context is None or not document.context.text.strip():
        return document
    opening = tokenize(opening_text(document.context.text))
    if document.mentions is not None and is_phrase(document.context.text):
        opening = replace(opening, mentions=[phrase_mention(opening)])
    elif document.mentions is not None:
        (opening,) = find_mentions([opening])
    return with_opening(document, opening)


def opening_text(context: str) -> str:
    """What the model reads before the text."""
    if not is_phrase(context):
        return context
    first = context.split()[0].lower()
    has_article = first in lexicon.DETERMINERS | lexicon.QUANTIFIERS
    return f"{' '.join(_FRAME)} {'the ' * (not has_article)}{one_line(context)}."


def phrase_mention(opening: Document) -> Mention:
    """The phrase in the tokens of its `opening_text`."""
    return Mention(len(_FRAME), max(len(opening.tokens) - 1, len(_FRAME) + 1))


def with_opening(document: Document, opening: Document) -> Document:
    """Both as one document. It has no syntax, since the opening has none."""
    mentions = None
    if document.mentions is not None:
        moved = (_moved(mention, len(opening.tokens)) for mention in document.mentions)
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


def without_opening(document: Document, result: Document) -> Document:
    """`document` with the annotation of `result`, which was made from `with_opening`."""
    assert document.context is not None
    size = len(result.tokens) - len(document.tokens)
    own = {id(m): _moved(m, -size) for m in result.mentions or () if m.start >= size}
    names = Names(result)
    keys, given = _entities(result, names, size, document.context.text)

    def in_text(mention: Mention, anaphor: Mention) -> Mention | None:
        """The mention, or for one of the opening, the last of its entity before the anaphor."""
        if id(mention) in own:
            return own[id(mention)]
        earlier = (m for m in reversed(names.cluster(mention)) if m.end <= anaphor.start)
        return own.get(id(next(earlier, None)))

    def moved(link: BridgingLink) -> BridgingLink:
        new = replace(link, anaphor=own[id(link.anaphor)])
        if link.antecedent is None:
            new.antecedent_span = _shifted(link.antecedent_extent[0], -size)
        else:
            new.antecedent = in_text(link.antecedent, link.anaphor)
            if new.antecedent is None:
                new.context_entity = keys[id(link.antecedent)]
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
        if id(link.anaphor) in own and (link.antecedent or link.antecedent_extent[0][0] >= size)
    ]
    context = Context(document.context.text, given)
    return replace(
        document,
        mentions=list(own.values()),
        bridging=links,
        context=context,
        not_annotated=result.not_annotated,
    )


def _entities(
    result: Document, names: Names, size: int, context: str
) -> tuple[dict[int, int], dict[int, str]]:
    """The key of each of the opening's mentions, by `id`, and the name for each key.

    A phrase keeps the caller's own words. Only what lies inside it, such as a maker, is named anew.
    """
    keys: dict[int, int] = {}
    given: dict[int, str] = {}
    unused = len(result.mentions or ())  # For a model that has no entities.
    opening = [mention for mention in result.mentions or () if mention.start < size]
    nested = {
        id(inner)
        for inner, outer in permutations(opening if is_phrase(context) else (), 2)
        if outer.start <= inner.start and inner.end <= outer.end
    }
    for number, cluster in enumerate(names.clusters):
        if inside := [mention for mention in cluster if mention.start < size]:
            key = cluster[0].entity if isinstance(cluster[0].entity, int) else unused + number
            keys |= {id(mention): key for mention in inside}
            if is_phrase(context) and not nested.issuperset(map(id, inside)):
                given[key] = one_line(context)
            else:
                given[key] = min(map(names.of_mention, inside), key=lambda name: name.kind).text
    return keys, given


def _shifted(span: Span, by: int) -> Span:
    return span[0] + by, span[1] + by


def _moved(mention: Mention, by: int) -> Mention:
    return replace(
        mention,
        start=mention.start + by,
        end=mention.end + by,
        head=None if mention.head is None else mention.head + by,
        minimal=mention.minimal and _shifted(mention.minimal, by),
        parts=mention.parts and tuple(_shifted(part, by) for part in mention.parts),
    )
