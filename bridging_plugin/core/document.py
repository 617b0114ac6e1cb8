"""The document model that every other part passes around.

All offsets start at 0 and every end is exclusive. Tokens are counted through the document.
A layer that is `None` is unannotated; an empty one is annotated and has no instances.
"""

import re
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain, count
from operator import add
from typing import Any, NamedTuple

from bridging_plugin.core.statuses import follow_changes
from bridging_plugin.errors import InputError

Span = tuple[int, int]
Extent = tuple[Span, ...]
"""Runs of tokens in text order, such as the parts of a mention."""

# Who confirms a link that comes back from an annotation tool.
PERSON = "person"

# In characters. With its headings and names, such a chunk fits into the 256 pieces of MiniLM.
CHUNK_SIZE = 600

# Unicode's category Cf, as ranges for a pattern: soft hyphens, direction marks, joiners and so on.
INVISIBLE = (
    r"\xad\u0600-\u0605\u061c\u06dd\u070f\u0890\u0891\u08e2\u180e\u200b-\u200f\u202a-\u202e"
    r"\u2060-\u2064\u2066-\u206f\ufeff\ufff9-\ufffb\U000110bd\U000110cd\U00013430-\U0001343f"
    r"\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0001\U000e0020-\U000e007f"
)
# What may lie between two tokens.
GAP = re.compile(rf"[\s{INVISIBLE}]*")

# The attributes in which GUM and CoNLL-UA describe a mention's entity or status.
GOLD_ATTRIBUTES = frozenset(
    {"entity_type", "infstat", "link", "identity", "salience", "centering", "SemType"}
)


@dataclass(slots=True)
class Mention:
    """A run of tokens that refers to something.

    The `Document` that holds a mention fills in `start_char`, `end_char` and `text`. Mentions sort
    in text order, and can be keys: no two of a document are equal, since their extents differ.
    """

    start: int
    end: int
    entity: int | str | None = None
    """Mentions with the same value corefer."""
    status: str | None = None
    """Information status, in the inventory of the corpus or model."""
    head: int | None = None
    minimal: Span | None = None
    parts: Extent | None = None
    """The pieces of a discontinuous mention, in order; `start` and `end` enclose them."""
    referring: bool = True
    attributes: dict[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    start_char: int = 0
    end_char: int = 0
    text: str = ""
    head_guessed: bool = False
    """Whether a resolver filled in `head`. No model or scorer then relies on it."""
    coreference_score: float | None = None
    """A model's probability that the mention belongs to its entity."""
    reviewed_by: str | None = None
    """The language model whose answer about a pronoun's entity went into `coreference_score`."""
    extra: dict[str, Any] = field(default_factory=dict, repr=False)
    """The user's own keys of the input record, passed through to the output."""

    @classmethod
    def over(cls, extent: Extent, **fields: Any) -> "Mention":
        return cls(extent[0][0], extent[-1][1], parts=extent if len(extent) > 1 else None, **fields)

    def __hash__(self) -> int:
        return hash((self.start, self.end))

    def __lt__(self, other: "Mention") -> bool:
        return (self.start, self.end) < (other.start, other.end)

    @property
    def extent(self) -> Extent:
        """The tokens covered. No two mentions of a document have the same extent."""
        return self.parts or ((self.start, self.end),)

    def moved(self, by: int) -> "Mention":
        """A copy that lies `by` tokens later."""
        return replace(
            self,
            start=self.start + by,
            end=self.end + by,
            head=None if self.head is None else self.head + by,
            minimal=self.minimal and (self.minimal[0] + by, self.minimal[1] + by),
            parts=self.parts and tuple((start + by, end + by) for start, end in self.parts),
        )

    def unannotated(self) -> "Mention":
        """A copy without entity and status, or the attributes that give them away."""
        attributes = {k: v for k, v in self.attributes.items() if k not in GOLD_ATTRIBUTES}
        return replace(
            self,
            entity=None,
            status=None,
            referring=True,
            attributes=attributes,
            coreference_score=None,
            head=None if self.head_guessed else self.head,
            head_guessed=False,
            reviewed_by=None,
        )


class Entity(NamedTuple):
    """Mentions that corefer, in text order, and a short name for what they refer to."""

    name: str
    mentions: list[Mention]


class Insertion(NamedTuple):
    """`text` takes the place of these characters of the document's text, which may be none."""

    start_char: int
    end_char: int
    text: str
    kind: str
    """`pronoun` or `bridging`."""
    score: float
    mention: Mention
    """The pronoun or anaphor that it explains."""
    source: Mention | None
    """The mention that the name is from, unless that is the context or a speaker."""


class Chunk(NamedTuple):
    """A passage for search. `source_text` is these characters of the document's text."""

    document_id: str
    start_char: int
    end_char: int
    headings: list[str]
    """Those that it stands under, the highest first."""
    entities: list[str]
    """The names of what it mentions, and of its anaphors' antecedents."""
    source_text: str
    text: str
    """With its insertions."""
    search_text: str
    """What to index: the headings above it, `text`, and the entities' names."""


@dataclass(frozen=True, slots=True)
class Context:
    """What the caller said that a text is about. It has no tokens or offsets in the document."""

    text: str
    names: dict[Any, str] = field(default_factory=dict)
    """The name of each entity found in it, by the `entity` of its mentions in the text."""


class Alternative(NamedTuple):
    """Another entity that may be a link's antecedent, and the score that that link would have."""

    antecedent: Mention
    score: float


@dataclass(slots=True)
class BridgingLink:
    """A link from an anaphor to one antecedent. Several antecedents make several links."""

    anaphor: Mention
    antecedent: Mention | None
    """`None` where it is no mention of the text: see `antecedent_span` and `context_entity`."""
    types: list[str] = field(default_factory=list)
    score: float | None = None
    antecedent_span: Span | None = None
    rule: str | None = None
    """The rule that proposed the link, if one did."""
    _: KW_ONLY
    context_entity: int | None = None
    """Where the antecedent lies in the document's context, its key in `Context.names`. Such a link
    always has an `antecedent_name`."""
    antecedent_name: str | None = None
    """A short name for the antecedent's entity, which says more than a pronoun does."""
    alternatives: list[Alternative] | None = field(default=None, repr=False)
    """The next likeliest entities, best first, if they were asked for."""
    chosen_by: str | None = None
    """The reviewer who put this antecedent in place of the model's."""
    confirmed_by: str | None = None
    """The reviewer who kept the model's antecedent: a language model's name, or `PERSON`."""
    doubted_by: str | None = None
    """The reviewer who saw no link here, or another one, and so lowered the score."""
    extra: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def accepted(self) -> bool:
        """Whether a person has confirmed it. No threshold or review then changes it."""
        return self.confirmed_by == PERSON

    def reaches(self, threshold: float) -> bool:
        """Whether a threshold keeps it. Each keeps accepted links, and those without a score."""
        return self.accepted or self.score is None or self.score >= threshold

    @property
    def antecedent_extent(self) -> Extent:
        """The tokens of the antecedent, whether or not it is a mention.

        An antecedent in the context has none, so such a link begins and ends at its anaphor.
        """
        if self.antecedent is not None:
            return self.antecedent.extent
        if self.context_entity is not None:
            return self.anaphor.extent
        assert self.antecedent_span is not None, "a Document checks that there is one or the other"
        return (self.antecedent_span,)


@dataclass(slots=True)
class SplitAntecedent:
    """A plural mention and the mentions that it sums up. Never a bridging link."""

    anaphor: Mention
    antecedents: list[Mention]


class Dependency(NamedTuple):
    head: int | None
    """The governing token, counted through the document; `None` for a sentence's root."""
    relation: str


class NamedEntity(NamedTuple):
    start: int
    end: int
    label: str


@dataclass
class Document:
    """A tokenized text with its annotation, checked on construction.

    Without `text`, the tokens are joined by spaces. `tags`, `lemmas`, `dependencies` and
    `speakers` have the shape of `sentences`; `parses` has a bracketed tree per sentence.
    Tokens and spans are not changed in place: `dataclasses.replace` makes a checked copy.
    """

    id: str
    sentences: list[list[str]]
    text: str = ""
    mentions: list[Mention] | None = None
    bridging: list[BridgingLink] | None = None
    split_antecedents: list[SplitAntecedent] | None = None
    tags: list[list[str]] | None = None
    lemmas: list[list[str]] | None = None
    parses: list[str] | None = None
    dependencies: list[list[Dependency]] | None = None
    named_entities: list[NamedEntity] | None = None
    speakers: list[list[str]] | None = None
    _: KW_ONLY
    markup: list[Span] = field(default_factory=list, repr=False)
    """The characters of `text` that are no prose, such as Markdown's. No token holds any."""
    context: Context | None = field(default=None, repr=False)
    not_annotated: str | None = field(default=None, repr=False)
    """Why a model left the document without mentions and links, such as its language."""
    extra: dict[str, Any] = field(default_factory=dict, repr=False)
    """The user's own keys of the input record, passed through to the output."""
    place: str | None = field(default=None, compare=False, repr=False)
    """Where the document was read, as `file` or `file:line`, for messages."""
    tokens: list[str] = field(init=False, compare=False, repr=False)
    offsets: list[Span] = field(init=False, compare=False, repr=False)
    """Each token's characters in `text`."""
    _aligned: tuple[str, list[Span], list[str], list[Span]] | None = field(
        default=None, compare=False, repr=False
    )
    """Text, markup, tokens and offsets, which `replace` hands on so that a copy need not align."""

    def __post_init__(self) -> None:
        if any(isinstance(sentence, str) for sentence in self.sentences):
            raise self._error(
                "sentences are lists of tokens, as in [['Ana', 'rowed']], but one is a string; "
                "for untokenized text, give the resolver the string itself"
            )
        self.tokens = list(chain.from_iterable(self.sentences))
        if self._aligned is None or self._aligned[:3] != (self.text, self.markup, self.tokens):
            joined = " ".join(self.tokens)
            self.text = self.text or joined
            is_joined = self.text == joined and not self.markup
            offsets = self._one_space_apart() if is_joined else self._align()
            self._aligned = (self.text, self.markup, self.tokens, offsets)
        _, _, self.tokens, self.offsets = self._aligned
        self._check_token_layers()
        self._place_mentions()
        self._check_links()

    @cached_property
    def sentence_starts(self) -> list[int]:
        """Each sentence's first token, followed by the number of tokens."""
        return [0, *accumulate(map(len, self.sentences))]

    @cached_property
    def sentence_of_token(self) -> list[int]:
        return [index for index, sentence in enumerate(self.sentences) for _ in sentence]

    @property
    def has_entities(self) -> bool:
        """Whether coreference is annotated. A mention without an entity is then a singleton."""
        return self.mentions == [] or any(m.entity is not None for m in self.mentions or ())

    @property
    def clusters(self) -> list[list[Mention]]:
        """The mentions of each entity, singletons included, all in text order."""
        clusters: dict[object, list[Mention]] = {}
        for mention in sorted(self.mentions or ()):
            key = mention.extent if mention.entity is None else mention.entity
            clusters.setdefault(key, []).append(mention)
        return list(clusters.values())

    def clusters_by_mention(self) -> dict[Mention, list[Mention]]:
        """Each mention's cluster. Two mentions corefer if they have the very same list."""
        return {mention: cluster for cluster in self.clusters for mention in cluster}

    def sentences_of(self, start: int, end: int) -> range:
        """The numbers of the sentences that a run of tokens touches."""
        return range(self.sentence_of_token[start], self.sentence_of_token[end - 1] + 1)

    def sentence_span(self, start: int, end: int) -> Span:
        """A run of tokens, widened to whole sentences."""
        sentences = self.sentences_of(start, end)
        return self.sentence_starts[sentences.start], self.sentence_starts[sentences.stop]

    @property
    def entities(self) -> list[Entity]:
        """Each of `clusters` with its name. They are worked out on every call, so keep the list."""
        from bridging_plugin.answers.names import entities

        return entities(self)

    def unannotated(self, *, keep_mentions: bool) -> "Document":
        """A copy with all that a model may see: no entities, statuses or links."""
        mentions = None
        if keep_mentions and self.mentions is not None:
            mentions = [mention.unannotated() for mention in self.mentions]
        context = self.context and Context(self.context.text)
        return replace(
            self,
            mentions=mentions,
            bridging=None,
            split_antecedents=None,
            context=context,
            not_annotated=None,
        )

    def with_mentions(self, new: Mapping[Mention, Mention], **changes: Any) -> "Document":
        """A copy in which each key of `new` gives way to its value, in links and splits too.

        Any other mention is left out, with whatever leads to it. `changes` are other fields, as for
        `dataclasses.replace`, and links among them are re-pointed as well.
        """

        def repointed(link: BridgingLink) -> BridgingLink:
            others = link.alternatives and [
                Alternative(new[other], score) for other, score in link.alternatives if other in new
            ]
            antecedent = link.antecedent and new[link.antecedent]
            return replace(
                link, anaphor=new[link.anaphor], antecedent=antecedent, alternatives=others
            )

        links = changes.pop("bridging", self.bridging)
        links = links and [
            repointed(link)
            for link in links
            if link.anaphor in new and (link.antecedent is None or link.antecedent in new)
        ]
        splits = self.split_antecedents and [
            SplitAntecedent(new[split.anaphor], [new[part] for part in split.antecedents])
            for split in self.split_antecedents
            if all(mention in new for mention in (split.anaphor, *split.antecedents))
        ]
        mentions = None if self.mentions is None else list(dict.fromkeys(new.values()))
        layers: dict[str, Any] = {
            "mentions": mentions,
            "bridging": links,
            "split_antecedents": splits,
        }
        return replace(self, **(layers | changes))

    def with_links(self, links: list[BridgingLink]) -> "Document":
        """A copy with other links between its mentions, and statuses that follow the change."""
        copies = {mention: replace(mention) for mention in self.mentions or ()}
        changed = self.with_mentions(copies, bridging=links)
        follow_changes(self, changed)
        return changed

    def above(self, threshold: float) -> "Document":
        """A copy with the links that reach `threshold`, or the document itself if all do."""
        links = self.bridging or []
        kept = [link for link in links if link.reaches(threshold)]
        return self if len(kept) == len(links) else self.with_links(kept)

    def text_of(self, start: int, end: int) -> str:
        """The text of a run of tokens, spaced as it was given, and without markup."""
        if self.markup:
            rest = (self.gap(token) + self.tokens[token] for token in range(start + 1, end))
            return self.tokens[start] + "".join(rest)
        return self.text[self.offsets[start][0] : self.offsets[end - 1][1]]

    def gap(self, token: int) -> str:
        """What precedes a token, or the end. Markup becomes the space that a reader would see."""
        start = self.offsets[token - 1][1] if token else 0
        end = self.offsets[token][0] if token < len(self.offsets) else len(self.text)
        gap = self.text[start:end]
        if not self.markup or GAP.fullmatch(gap):
            return gap
        if token in (0, len(self.offsets)):
            return ""
        parts_words = (self.text[start - 1] + self.text[end : end + 1]).isalnum()
        return "\n" * min(gap.count("\n"), 2) or " " * (parts_words or " " in gap or "\t" in gap)

    def prose(self) -> str:
        """The text with a space for each character of markup."""
        pieces, done = [], 0
        for start, end in self.markup:
            if not done <= start < end <= len(self.text):
                raise self._error(f"the markup at {start} to {end} is out of order or of the text")
            pieces += [self.text[done:start], " " * (end - start)]
            done = end
        return "".join([*pieces, self.text[done:]])

    def insertions(
        self,
        *,
        pronouns: bool = True,
        bridging: bool = True,
        replace: bool = False,
        pronoun_threshold: float | None = None,
        link_threshold: float | None = None,
    ) -> list[Insertion]:
        """What would make third-person pronouns and bridging anaphors explicit, in text order.

        With `replace`, names take the place of pronouns, and there are no brackets. An insertion
        whose score is below its threshold is left out; the defaults favour precision.
        """
        from bridging_plugin.answers.insertions import Writer

        writer = Writer(self, pronouns, bridging, replace, pronoun_threshold, link_threshold)
        return writer.insertions()

    def explicit_text(self, **options: Any) -> str:
        """The text with its `insertions`, whose options these are: *She [Ana] sailed home.*"""
        from bridging_plugin.answers.insertions import apply

        return apply(self.text, self.insertions(**options))

    def chunks(self, size: int = CHUNK_SIZE, **options: Any) -> list[Chunk]:
        """The text cut at its headings and paragraphs, for search. `options` are `insertions`'.

        No chunk's `text` or `source_text` has more than `size` characters.
        """
        from bridging_plugin.answers.chunks import chunks

        return chunks(self, size, **options)

    def link_records(self) -> list[dict[str, Any]]:
        """A flat record per link, for `pandas.DataFrame`: the rows that `--to csv` writes."""
        from bridging_plugin.formats.csv import link_records

        return link_records(self)

    def to_json(self) -> dict[str, Any]:
        """The record that `--to jsonl` writes, as plain values for `json.dumps`."""
        from bridging_plugin.formats.jsonl import to_json

        return deepcopy(to_json(self))

    @staticmethod
    def from_json(record: dict[str, Any] | str | bytes) -> "Document":
        """The document of one JSON Lines record, parsed or not. A bad one raises `InputError`."""
        from bridging_plugin.formats.jsonl import from_json, loads

        return from_json(loads(record) if isinstance(record, str | bytes) else record, "text")

    def _repr_html_(self) -> str:
        """How a notebook shows the document."""
        from bridging_plugin.viewer import fragment

        return fragment(self)

    def _error(self, cause: str) -> InputError:
        return InputError(f"document {self.id!r}: {cause}", self.place)

    def _one_space_apart(self) -> list[Span]:
        """The offsets in most corpora, which need no search."""
        lengths = list(map(len, self.tokens))
        starts = list(map(add, accumulate(lengths, initial=0), count()))
        return list(zip(starts, map(add, starts, lengths), strict=False))

    def _align(self) -> list[Span]:
        text, position, offsets = self.prose(), 0, list[Span]()
        for token in self.tokens:
            start = text.find(token, position)
            gap = text[position:start]
            if start < 0 or (gap not in " " and not GAP.fullmatch(gap)):
                raise self._error(
                    f"token {len(offsets)} is {token!r}, but the text goes on with "
                    f"{text[position : position + 20]!r} at character {position}"
                )
            position = start + len(token)
            offsets.append((start, position))
        if not GAP.fullmatch(text, position):
            raise self._error(
                f"the tokens end at character {position}, but the text goes on with "
                f"{text[position : position + 20]!r}"
            )
        return offsets

    def _check_token_layers(self) -> None:
        shape = [len(sentence) for sentence in self.sentences]
        for name in ("tags", "lemmas", "dependencies", "speakers"):
            layer = getattr(self, name)
            if layer is not None and [len(row) for row in layer] != shape:
                need = "needs a list per sentence with a value per token"
                raise self._error(f"{name!r} {need}; the name is reserved for that")
        if self.parses is not None and len(self.parses) != len(shape):
            raise self._error(f"{len(self.parses)} parses for {len(shape)} sentences")
        for head, _ in chain.from_iterable(self.dependencies or ()):
            if head is not None and not 0 <= head < len(self.tokens):
                self._check_span("a dependency head", head, head + 1)
        for start, end, _ in self.named_entities or ():
            self._check_span("a named entity", start, end)

    def _check_span(self, name: str, start: int, end: int) -> None:
        if not 0 <= start < end <= len(self.tokens):
            raise self._error(
                f"{name} spans tokens {start} to {end}, which is empty or outside the "
                f"{len(self.tokens)} tokens (ends are exclusive)"
            )

    def _place_mentions(self) -> None:
        seen: dict[Extent, int] = {}
        for index, mention in enumerate(self.mentions or ()):
            name = f"mention {index}"
            self._check_span(name, mention.start, mention.end)
            if mention.parts:
                edges = list(chain.from_iterable(mention.parts))
                if edges != sorted(edges) or (edges[0], edges[-1]) != (mention.start, mention.end):
                    raise self._error(f"the parts of {name} do not run from its start to its end")
                for part in mention.parts:
                    self._check_span(f"a part of {name}", *part)
            if mention.minimal:
                self._check_span(f"the minimal span of {name}", *mention.minimal)
            if mention.head is not None and not mention.start <= mention.head < mention.end:
                raise self._error(f"the head of {name}, token {mention.head}, lies outside it")
            mention.start_char = self.offsets[mention.start][0]
            mention.end_char = self.offsets[mention.end - 1][1]
            mention.text = self.text[mention.start_char : mention.end_char]
            if seen.setdefault(mention.extent, index) != index:
                raise self._error(
                    f"mentions {seen[mention.extent]} and {index} have the same span, "
                    f"{mention.text!r} (tokens {mention.start} to {mention.end})"
                )

    def _check_links(self) -> None:
        known = {id(mention) for mention in self.mentions or ()}
        for index, link in enumerate(self.bridging or ()):
            name = f"bridging link {index}"
            if link.antecedent is link.anaphor:
                raise self._error(f"{name} links {link.anaphor.text!r} to itself")
            if link.context_entity is not None:
                if link.antecedent is not None or link.antecedent_span is not None:
                    raise self._error(f"{name} has an antecedent and a context_entity too")
                if link.antecedent_name is None:
                    raise self._error(f"{name} has a context_entity but no antecedent_name")
            elif link.antecedent is None:
                if link.antecedent_span is None:
                    raise self._error(f"{name} has no antecedent and no antecedent_span")
                self._check_span(f"the antecedent of {name}", *link.antecedent_span)
            if id(link.anaphor) not in known or id(link.antecedent or link.anaphor) not in known:
                raise self._error(f"{name} uses a mention that is not in the document")
        self._place_alternatives()
        for index, split in enumerate(self.split_antecedents or ()):
            if any(id(mention) not in known for mention in (split.anaphor, *split.antecedents)):
                raise self._error(f"split antecedent {index} uses a mention not in the document")

    def _place_alternatives(self) -> None:
        """An alternative follows its mention into a copy, and goes when that mention does."""
        links = [link for link in self.bridging or () if link.alternatives]
        own = {mention.extent: mention for mention in self.mentions or ()} if links else {}
        for link in links:
            link.alternatives = [
                Alternative(own[other.extent], score)
                for other, score in link.alternatives or ()
                if other.extent in own
            ]
