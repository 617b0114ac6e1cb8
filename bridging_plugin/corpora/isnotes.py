"""ISNotes 1.0 (Markert, Hou and Strube 2012): information status and bridging over OntoNotes.

The release is one MMAX2 level, `entity`, with no words, sentences or chains. Those come from
OntoNotes' CoNLL files, whose Nth token is `word_N` in `ISAnnotationWithoutTrace`, or from the
MMAX2 folder that the authors' converter makes. Chains are joined to mentions by span.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from xml.etree.ElementTree import Element

from bridging_plugin.core.document import BridgingLink, Document, Extent, Mention, Span
from bridging_plugin.corpora import Corpus
from bridging_plugin.corpora.mmax import Level, Project, sentence_bounds, split_at
from bridging_plugin.corpora.ontonotes import Articles
from bridging_plugin.corpora.releases import (
    DETECTION_DEPTH,
    find_files,
    folder_above,
    nothing_found,
    numbered,
    read_each,
)
from bridging_plugin.errors import InputError
from bridging_plugin.formats.source import Source

ISNOTES = Corpus(name="isnotes", format="isnotes", variable="ISNOTES_DIR")

DOCUMENT_IDS = tuple(
    f"wsj_{number}"
    for number in """1004 1017 1041 1044 1053 1066 1094 1100 1101 1121 1123 1137 1146 1148 1150
    1153 1160 1163 1172 1174 1200 1215 1232 1264 1284 1298 1310 1313 1315 1324 1327 1353 1367 1379
    1387 1388 1397 1404 1423 1424 1428 1435 1436 1443 1448 1450 1455 1465 1473 2454""".split()  # noqa: SIM905
)

MEDIATED = {
    "bridging": "bridging",
    "comparative": "comparative",
    "syntactic": "syntactic",
    "world_knowledge_or_text": "world_knowledge",
    "aggregate": "aggregate",
    "func": "function",
}
STATUSES = ("old", "new", *MEDIATED.values())

ENTITY_FILE = "_entity_level.xml"
WITH_TRACES = "ISAnnotationWithTrace"
# The treebank's empty elements, such as `*`, `*PRO*-1`, `*?*` and the null complementizer `0`.
TRACE = re.compile(r"\*(?:[A-Z?]*\*)?(?:-\d+)?|0")


def recognises(path: Path) -> bool:
    return any(_entity_files(path, DETECTION_DEPTH))


def read(source: Source, name: str) -> Iterator[Document]:
    """Each document at or below `path` once, in order of id.

    Stand-off files need `ontonotes`, and are preferred when it is given: that join has syntax.
    """
    path, ontonotes, on_error = Path(source.name), source.ontonotes, source.on_error
    joined: dict[str, Project] = {}
    stand_off: dict[str, Path] = {}
    files = list(_entity_files(path))
    for file in files:
        name = file.name.removesuffix(ENTITY_FILE)
        project = Project(folder_above(file), name)
        if project.words_path.is_file() or (project.folder / f"{name}.mmax").is_file():
            joined.setdefault(name, project)
        elif file.absolute().parent.name != WITH_TRACES:
            stand_off.setdefault(name, file)

    if stand_off and ontonotes is not None:
        texts = Articles(ontonotes)
        yield from read_each(sorted(stand_off.items()), lambda item: _join(*item, texts), on_error)
    elif joined:
        yield from read_each([joined[name] for name in sorted(joined)], _read_joined, on_error)
    elif stand_off:
        raise InputError(
            "ISNotes has no words of its own; name the folder of OntoNotes' CoNLL files with "
            "--ontonotes (ONTONOTES_DIR in training)",
            str(path),
        )
    elif files:
        raise InputError(
            "these files count the treebank's traces, which OntoNotes' CoNLL files do not have; "
            "read ISAnnotationWithoutTrace",
            str(path),
        )
    else:
        raise nothing_found(path, f"ISNotes file (ISAnnotationWithoutTrace/wsj_NNNN{ENTITY_FILE})")


def _entity_files(path: Path, depth: int | None = None) -> Iterator[Path]:
    if path.suffix == ".mmax" and path.is_file():
        return iter(sorted(path.parent.glob(f"*/{path.stem}{ENTITY_FILE}")))
    return find_files(path, ENTITY_FILE, depth)


def _join(name: str, file: Path, ontonotes: Articles) -> Document:
    text = ontonotes.read(name)
    words = {f"word_{index + 1}": (index, index + 1) for index in range(len(text.tokens))}
    chains = {mention.extent: mention.entity for mention in text.mentions or ()}
    mentions, links = _annotation(Level(file, "entity", words), chains)
    sentence = text.sentence_of_token
    if crossing := sum(sentence[m.start] != sentence[m.end - 1] for m in mentions):
        raise InputError(
            f"{crossing} mentions cross a sentence boundary of {text.place}, and none in ISNotes "
            "does; is this a file of ISAnnotationWithoutTrace?",
            str(file),
        )
    return replace(text, id=name, mentions=mentions, bridging=links, place=str(file))


def _read_joined(project: Project) -> Document:
    tokens, words = _without_traces(*project.read_words())
    entities = project.level("entity", words)
    mentions, links = _annotation(entities, project.level("coref", words).chains())
    bounds = sentence_bounds(project.level("sentence", words), len(tokens))
    # The converter writes a fraction slash for every `/`.
    sentences = split_at(bounds, [token.replace("\u2044", "/") for token in tokens])
    return Document(
        project.name, sentences, mentions=mentions, bridging=links, place=str(entities.path)
    )


def _without_traces(tokens: list[str], words: dict[str, Span]) -> tuple[list[str], dict[str, Span]]:
    """Give each trace an empty span, so that the converter's two outputs have the same tokens."""
    if not any(token.startswith("*") and TRACE.fullmatch(token) for token in tokens):
        return tokens, words
    kept = [not TRACE.fullmatch(token) for token in tokens]
    before = [0, *accumulate(kept)]
    return (
        [token for token, keep in zip(tokens, kept, strict=True) if keep],
        {word: (before[start], before[end]) for word, (start, end) in words.items()},
    )


def _annotation(
    level: Level, chains: Mapping[Extent, int | str | None]
) -> tuple[list[Mention], list[BridgingLink]]:
    by_extent: dict[Extent, Mention] = {}
    anaphors = []
    for markable, extent in level.extents.items():
        if (status := _status(level, markable)) is None:
            continue
        if extent in by_extent:
            raise level.error(markable, f"a second mention spans {markable.get('span')}")
        by_extent[extent] = Mention.over(extent, entity=chains.get(extent), status=status)
        if status == "bridging":
            anaphors.append(markable)
    mentions = numbered(by_extent.values())
    anaphors.sort(key=level.extents.__getitem__)
    return mentions, [link for anaphor in anaphors for link in _links(level, anaphor, by_extent)]


def _status(level: Level, markable: Element) -> str | None:
    """One of `STATUSES`, or `None` if the markable is no mention, whatever status it carries."""
    mention = markable.get("mention", "")
    if mention in MEDIATED:  # markable_407 of wsj_1388 has its class in the wrong attribute.
        return MEDIATED[mention]
    if level.choice(markable, "mention", ("yes", "no")) == "no":
        return None
    status = level.choice(markable, "information_status", ("old", "new", "mediated"))
    if status != "mediated":
        return status
    return MEDIATED[level.choice(markable, "mediated_type", MEDIATED)]


def _links(
    level: Level, markable: Element, mentions: dict[Extent, Mention]
) -> Iterator[BridgingLink]:
    anaphor = mentions[level.extents[markable]]
    for rank in ("", "second_", "third_"):
        kind = markable.get(f"{rank}bridge_type", "nonapp")
        for target in level.targets(markable, f"{rank}bridged_from"):
            antecedent = mentions.get(target)
            if antecedent is anaphor:
                raise level.error(markable, f"{rank}bridged_from points at the anaphor itself")
            yield BridgingLink(
                anaphor,
                antecedent,
                types=[] if kind == "nonapp" else [kind],
                antecedent_span=None if antecedent else (target[0][0], target[-1][1]),
            )
