"""WebAnno TSV, as GUMBridge and GUM 11 use it.

A mention is the run of tokens that carry its id. An edge is written on its antecedent's first
token, as `2-3[anaphor_antecedent]`. The `infstat` column is uncorrected in GUMBridge, so a
mention's status is derived from the edges.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from bridging_plugin.core.document import BridgingLink, Document, Mention, SplitAntecedent
from bridging_plugin.core.statuses import linked_status
from bridging_plugin.corpora import Corpus
from bridging_plugin.errors import warn
from bridging_plugin.formats.entities import components
from bridging_plugin.formats.source import Record, Source, parse_records

GUMBRIDGE = Corpus(
    name="gumbridge",
    format="gum",
    variable="GUMBRIDGE_DIR",
    repository="https://github.com/lauren-lizzy-levine/gumbridge",
    commit="bfe271bcb554aaa924c697779f2735dc16151554",
    root="data",
    files=("train/*.tsv", "dev/*.tsv", "test/*.tsv"),
    masked="_reddit_",
)
GUM_CONLLU = Corpus(
    name="gum-conllu",
    format="conllu",
    repository="https://github.com/amir-zeldes/gum",
    commit="72ce5ac",  # Release V11.1.0.
    root="dep",
    files=("GUM_*.conllu",),
    masked="_reddit_",
    split_as="gumbridge",
    renamed={"GUM_speech_school": "GUM_speech_open"},
)

STATUSES = ("old", "new", "bridging", "comparative", "accessible", "aggregate")

IDENTITY_EDGES = frozenset({"coref", "ana", "cata", "appos", "pred", "disc"})
SPLIT_EDGES = frozenset({"bridge", "bridge:aggr"})

ADDRESS = re.compile(r"\d+-\d+\[(\d+)_(\d+)\]")
LAYER = re.compile(r"#T_(?:SP|CH|RL)=([^|]*)")
TOKEN_NUMBER = re.compile(r"(\d+)-(\d+)")


class Edge(NamedTuple):
    type: str
    anaphor: str
    antecedent: str
    line: int


def read(source: Source, name: str) -> Iterator[Document]:
    return parse_records(records(source), parse, source.on_error)


def records(source: Source) -> Iterator[Record]:
    """A file is one document, unless several files were concatenated."""
    first, lines = 1, list[str]()
    for number, line in source.numbered_lines():
        if line.startswith("#FORMAT=") and any(lines):
            yield source.record(first, lines)
            first, lines = number, []
        lines.append(line)
    yield source.record(first, lines)


def parse(record: Record) -> Document | None:
    reader = _RowReader(record)
    for index, line in enumerate(record.lines):
        if line.strip() and line[0] != "#":
            reader.read(line.split("\t"), index)
    tokens = [token for sentence in reader.sentences for token in sentence]
    if tokens and not any(token.strip("_") for token in tokens):
        warn("skipped, because its words are masked with underscores", record.file)
        return None
    mentions = reader.mentions
    for edge in reader.edges:
        for key in (edge.anaphor, edge.antecedent):
            if key not in mentions:
                raise record.error(f"an edge uses mention {key}, which does not exist", edge.line)
        if edge.anaphor == edge.antecedent:
            raise record.error(f"an edge links mention {edge.anaphor} to itself", edge.line)
    ordered = sorted(mentions, key=mentions.__getitem__)
    position = {key: index for index, key in enumerate(ordered)}
    edges = sorted(reader.edges, key=lambda e: (position[e.anaphor], position[e.antecedent]))
    coreferent = [(edge.anaphor, edge.antecedent) for edge in edges if edge.type in IDENTITY_EDGES]
    for entity, keys in enumerate(components(ordered, coreferent)):
        for key in keys:
            mentions[key].entity = entity
    links, splits, subtypes, repeated = [], defaultdict(list), defaultdict(list), set()
    for type, anaphor, antecedent, _ in edges:
        if type in IDENTITY_EDGES:  # A cataphor's edge addresses the earlier mention.
            repeated.add(antecedent if type == "cata" else anaphor)
        elif type in SPLIT_EDGES:
            splits[anaphor].append(mentions[antecedent])
        else:
            types = type.removeprefix("bridge:").split(";")
            links.append(BridgingLink(mentions[anaphor], mentions[antecedent], types))
            subtypes[anaphor].extend(types)
    for key, mention in mentions.items():
        mention.status = _status(subtypes[key], reader.infstat[key], key in repeated)
    return Document(
        record.default_id,
        reader.sentences,
        mentions=[mentions[key] for key in ordered],
        bridging=links,
        split_antecedents=[SplitAntecedent(mentions[key], parts) for key, parts in splits.items()],
        place=record.place(),
    )


class _RowReader:
    """Collects tokens, mentions and edges, row by row."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.sentences: list[list[str]] = []
        self.mentions: dict[str, Mention] = {}
        self.infstat: dict[str, str] = {}
        self.edges: list[Edge] = []
        self._token = 0
        declared = next((line for line in record.lines if line.startswith("#T_SP=")), "")
        features = declared.strip().split("|")[1:]
        if "entity" not in features or "infstat" not in features:
            layers = [LAYER.match(line) for line in record.lines]
            found = ", ".join(layer[1].rpartition(".")[2] for layer in layers if layer) or "none"
            raise record.error(
                "expected GUM's WebAnno TSV, whose first span layer has the features 'entity' and "
                f"'infstat', but this file's layers are: {found}"
            )
        self._entity_column = 3 + features.index("entity")
        self._infstat_column = 3 + features.index("infstat")
        self._edge_column = 3 + len(features)

    def read(self, cells: list[str], line: int) -> None:
        if len(cells) < self._edge_column + 2:
            cause = f"expected {self._edge_column + 2} tab-separated columns, found {len(cells)}"
            raise self.record.error(cause, line)
        self._read_token(cells[0], cells[2], line)
        if cells[self._entity_column] != "_":
            self._read_mentions(cells, line)
        if cells[self._edge_column] != "_":
            self._read_edges(cells[self._edge_column], cells[self._edge_column + 1], line)
        self._token += 1

    def _read_token(self, number: str, token: str, line: int) -> None:
        match = TOKEN_NUMBER.fullmatch(number)
        if match and match[2] == "1":
            self.sentences.append([])
        elif not (match and self.sentences and match[2] == str(len(self.sentences[-1]) + 1)):
            cause = f"expected the next token's number, such as '2-3', but found {number!r}"
            raise self.record.error(cause, line)
        self.sentences[-1].append(token)

    def _read_mentions(self, cells: list[str], line: int) -> None:
        for item in cells[self._entity_column].split("|"):
            entity_type, bracket, key = item[:-1].rpartition("[")
            if not bracket or item[-1] != "]":
                cause = f"expected an entity such as 'person[3]', but found {item!r}"
                raise self.record.error(cause, line)
            mention = self.mentions.get(key)
            if mention is None:
                attributes = {"entity_type": entity_type}
                self.mentions[key] = Mention(self._token, self._token + 1, attributes=attributes)
                before, found, _ = cells[self._infstat_column].partition(f"[{key}]")
                self.infstat[key] = before.rpartition("|")[2] if found else ""
            elif mention.end == self._token:
                mention.end += 1
            else:
                cause = f"mention {key} is not one run of tokens; is its id used twice?"
                raise self.record.error(cause, line)

    def _read_edges(self, types: str, addresses: str, line: int) -> None:
        if types.count("|") != addresses.count("|"):
            raise self.record.error(f"the edges {types!r} do not pair with {addresses!r}", line)
        for type, address in zip(types.split("|"), addresses.split("|"), strict=True):
            match = ADDRESS.fullmatch(address.strip())
            if match is None:
                cause = f"expected an edge address such as '2-3[4_2]', but found {address!r}"
                raise self.record.error(cause, line)
            if type not in IDENTITY_EDGES and type.partition(":")[0] != "bridge":
                raise self.record.error(f"unknown edge type {type!r}", line)
            self.edges.append(Edge(type, match[1], match[2], line))


def _status(subtypes: list[str], infstat: str, is_repeated: bool) -> str:
    if subtypes:
        return linked_status(subtypes)
    if infstat in ("split", "acc:aggr"):
        return "aggregate"
    return "old" if is_repeated else "accessible" if infstat.startswith("acc") else "new"
