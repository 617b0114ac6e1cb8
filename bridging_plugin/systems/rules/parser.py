"""Syntax from spaCy, for documents that bring none."""

import hashlib
import json
import re
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any

from bridging_plugin.core.document import Dependency, Document, NamedEntity
from bridging_plugin.core.files import cache_folder, write_whole
from bridging_plugin.errors import BridgingError
from bridging_plugin.formats.jsonl import from_json, to_json
from bridging_plugin.text.language import other_language

DEFAULT_PARSER = "en_core_web_sm"

# spaCy's memory grows with its input, so a longer sentence is parsed in pieces.
LONGEST_PIECE = 500

# How spaCy names the pipelines that it can download.
_PUBLISHED = re.compile(r"[a-z]{2,3}_(core|dep)_[a-z]+_(sm|md|lg|trf)")


class MissingParserError(BridgingError):
    """A document has no syntax, and the spaCy pipeline that would supply it cannot be loaded."""


def has_syntax(document: Document) -> bool:
    """Whether there are Penn Treebank tags, which is all that the rules cannot do without."""
    return document.tags is not None and {"NOUN", "PROPN", "PRON", "VERB"}.isdisjoint(
        chain.from_iterable(document.tags)
    )


def default_parser(document: Document, language: str | None) -> str:
    """For a constraint that names none. It is English, so another `language` or text is refused."""
    if (language := language or other_language(document, "en")) not in (None, "en"):
        raise MissingParserError(
            f"a constraint needs the syntax of document {document.id!r}, which is in {language!r}, "
            "but the default parser reads only English: name a spaCy pipeline for that language "
            "in the constraint, as in phrase.syntax('de_core_news_sm') for German"
        )
    return DEFAULT_PARSER


def parse(document: Document, parser: str = DEFAULT_PARSER) -> Document:
    """A copy, with the same mentions, in which spaCy has filled the missing layers of syntax."""
    pipeline = _load(parser)
    pieces = [
        (index, start, min(start + LONGEST_PIECE, end))
        for index, end in enumerate(document.sentence_starts[1:])
        for start in range(document.sentence_starts[index], end, LONGEST_PIECE)
    ]
    inputs = (_one_sentence(pipeline, document.tokens[start:end]) for _, start, end in pieces)

    tags: list[list[str]] = [[] for _ in document.sentences]
    lemmas: list[list[str]] = [[] for _ in document.sentences]
    dependencies: list[list[Dependency]] = [[] for _ in document.sentences]
    names: list[NamedEntity] = []
    for (index, start, _), piece in zip(pieces, pipeline.pipe(inputs, batch_size=64), strict=True):
        for token in piece:
            head = None if token.head.i == token.i else start + token.head.i
            tags[index].append(token.tag_ or token.pos_)
            lemmas[index].append(token.lemma_)
            dependencies[index].append(Dependency(head, token.dep_))
        names += [NamedEntity(start + e.start, start + e.end, e.label_) for e in piece.ents]
    return replace(
        document,
        tags=document.tags if has_syntax(document) else tags,
        lemmas=document.lemmas or lemmas,
        dependencies=document.dependencies or dependencies,
        named_entities=names if document.named_entities is None else document.named_entities,
    )


def parser_version(parser: str) -> str:
    return str(_load(parser).meta.get("version"))


def _one_sentence(pipeline: Any, tokens: list[str]) -> Any:
    from spacy.tokens import Doc

    words = [token or "_" for token in tokens]  # spaCy refuses an empty token.
    return Doc(pipeline.vocab, words=words, sent_starts=[i == 0 for i in range(len(words))])


@cache
def _load(parser: str) -> Any:
    import spacy

    remedy = (
        f"run `python -m spacy download {DEFAULT_PARSER}` and use that parser, "
        "or name the package or folder of another pipeline"
    )
    if _PUBLISHED.fullmatch(parser):
        remedy = f"run `python -m spacy download {parser}`"
    try:
        pipeline = spacy.load(parser)
    except (OSError, ValueError) as error:
        raise MissingParserError(
            f"the model needs syntax, but the spaCy pipeline {parser!r} cannot be loaded: {remedy}"
        ) from error
    # The rules need Penn Treebank tags. Many other languages' pipelines have only universal ones.
    tags = {"token.tag"} if pipeline.lang == "en" else {"token.tag", "token.pos"}
    if all(tags.isdisjoint(pipeline.get_pipe_meta(name).assigns) for name in pipeline.pipe_names):
        raise MissingParserError(f"the spaCy pipeline {parser!r} has no tagger: {remedy}")
    return pipeline


def with_cached_syntax(document: Document, parser: str) -> Document:
    """`document` itself if it has syntax, and otherwise what `parse` gives. No links are kept."""
    if has_syntax(document):
        return document
    words = document.unannotated(keep_mentions=False)
    key = json.dumps([parser, parser_version(parser), to_json(words)])
    path = cache_folder("syntax") / f"{hashlib.sha256(key.encode()).hexdigest()}.json"
    if not path.exists():
        write_whole(path, json.dumps(to_json(parse(words, parser))).encode())
    parsed = from_json(json.loads(path.read_bytes()), document.id, document.place)
    return replace(parsed, mentions=document.mentions)
