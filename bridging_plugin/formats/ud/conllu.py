"""CoNLL-U with `Entity=`, `Bridge=` and `SplitAnte=`, as GUM and CorefUD have it.

Whatever the document model has no place for, such as features, other MISC items and comments, is
kept in `extra["conllu"]`: each sentence's lines, without those three items.
"""

import re
from collections.abc import Iterator

from bridging_plugin.core.document import Document
from bridging_plugin.formats.columns import unescape
from bridging_plugin.formats.entities import forget_singletons
from bridging_plugin.formats.source import Record, Source, parse_records
from bridging_plugin.formats.ud import placeholders
from bridging_plugin.formats.ud.conllu_entities import EntityReader
from bridging_plugin.formats.ud.conllu_writer import write
from bridging_plugin.formats.ud.reader import (
    DEPS,
    FEATS,
    MISC,
    NO_SPEAKER,
    UPOS,
    Sentence,
    Sheet,
    split_documents,
)

__all__ = ["read", "write"]

HAS_LINKS = "# links in this file"

# The comments and MISC items that the writer makes from the document alone.
OWN_COMMENT = re.compile(
    r"# (newdoc id =|global\.Entity =|annotated =|placeholders =|newpar$"
    r"|sent_id = d\d+-s\d+$|speaker =|text =)"
)
OWN_MISC = re.compile(r"(Spaces?(After|Before)=[^|]*(\||$))+")


def read(source: Source, name: str) -> Iterator[Document]:
    return parse_records(records(source), parse, source.on_error)


def records(source: Source) -> Iterator[Record]:
    """A document without `Bridge=` is annotated for bridging if another in its file has one.

    So records wait until the first link, or a header that settles the matter, has been seen.
    """
    waiting, found = [], False
    for record in split_documents(source):
        waiting.append(record)
        found = found or "Bridge=" in "".join(record.lines)
        if found or any(line.startswith("# annotated =") for line in record.lines[:5]):
            for ready in waiting:
                ready.preamble += (HAS_LINKS,) * found
                yield ready
            waiting = []
    yield from waiting


def parse(record: Record) -> Document:
    sheet = Sheet(record, _rows, 10)
    placeholders.clear(sheet)
    reader = EntityReader(sheet)
    mentions, links, splits = reader.read()
    annotated = sheet.annotated()
    if annotated is None:
        annotated = (
            {"mentions", "entities"} if "global.Entity" in sheet.values or mentions else set()
        )
        if reader.is_gum or HAS_LINKS in record.preamble:
            annotated |= {"bridging", "split_antecedents"}
    if "mentions" in annotated and "entities" not in annotated:
        forget_singletons(mentions)
    document = sheet.document(
        [unescape(sentence.values.get("speaker") or NO_SPEAKER) for sentence in sheet.sentences],
        mentions=mentions if mentions or "mentions" in annotated else None,
        bridging=links if links or "bridging" in annotated else None,
        split_antecedents=splits if splits or "split_antecedents" in annotated else None,
    )
    if not _is_plain(sheet) or _bends_the_rules(document, reader.from_pieces):
        document.extra["conllu"] = list(map(_lines, sheet.sentences))
    return document


def _bends_the_rules(document: Document, from_pieces: set[int]) -> bool:
    """Whether it has what CorefUD forbids, and the writer gives back only to such a file."""
    sentence = document.sentence_of_token
    whole = (m for m in document.mentions or () if id(m) not in from_pieces)
    return any(sentence[m.start] != sentence[m.end - 1] for m in whole) or any(
        link.antecedent and link.anaphor.entity == link.antecedent.entity
        for link in document.bridging or ()
    )


def _rows(lines: list[str]) -> list[list[str]]:
    return [line.rstrip().split("\t") for line in lines]


def _is_plain(sheet: Sheet) -> bool:
    """Whether the document's layers say all that the lines do."""
    return not any(map(sheet.is_filled, (UPOS, FEATS, DEPS))) and all(
        len(sentence.rows) == len(sentence.words)
        and all(map(OWN_COMMENT.match, sentence.comments))
        and all(OWN_MISC.fullmatch(row[MISC]) for row in sentence.rows if row[MISC] != "_")
        for sentence in sheet.sentences
    )


def _lines(sentence: Sentence) -> str:
    return "\n".join([*sentence.comments, *map("\t".join, sentence.rows)])
