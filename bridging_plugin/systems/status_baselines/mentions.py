"""A document's mentions as the classifiers see them: syntax and repeated words, and no label."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.systems.rules import lexicon
from bridging_plugin.systems.rules.phrases import Phrase, Token, read_phrases, read_tokens

Features = list[str]
"""The names of the features that a mention has."""

# Closed word classes beyond those of the rules, all in lower case. They are model-labelled.
# Each personal pronoun's subject form.
PERSONS = {
    form: forms.split()[0]
    for forms in (
        "i me my mine myself",
        "we us our ours ourselves 's",
        "you your yours yourself yourselves",
        "he him his himself",
        "she her hers herself",
        "it its itself",
        "they them their theirs themselves 'em",
    )
    for form in forms.split()
}
COPULAS = lexicon.word_set(
    "be am is are was were been being 'm 's 're ’m ’s ’re become becomes became"
)
CONDITIONALS = lexicon.word_set("if unless whenever")
UNIVERSALS = lexicon.word_set("each every everybody everyone any anybody anyone no nobody all")

# Inflected, because not every corpus has lemmas.
CHANGE_VERBS = lexicon.word_set(
    """rise rises rose risen rising fall falls fell fallen falling increase increases increased
    decrease decreases decreased drop drops dropped climb climbs climbed gain gains gained grow
    grows grew grown decline declines declined jump jumps jumped slip slips slipped sink sank surge
    surged plunge plunged raise raises raised cut cuts lower lowered up down"""
)
SPACE_AND_TIME = lexicon.word_set(
    """final first last next previous following earlier later former latter current recent early
    late upper lower top bottom left right front back inner outer nearby local northern southern
    eastern western central"""
)
# Things of which there is only one.
UNIQUE_NOUNS = lexicon.word_set(
    """sun moon earth world sky universe planet internet web weather economy environment public
    bible pope past present future today tomorrow yesterday"""
)


class Repeat(NamedTuple):
    times: int
    """How many mentions with the same key end before this one starts."""
    latest: int | None
    """The index of the last of them."""


def repeats(mentions: Sequence[Mention], keys: Sequence[Hashable]) -> list[Repeat]:
    """One for each mention. `keys` says what is compared, such as each mention's head word."""
    groups = defaultdict(list)
    for index in sorted(range(len(mentions)), key=lambda index: mentions[index].end):
        groups[keys[index]].append(index)
    found = []
    for mention, key in zip(mentions, keys, strict=True):
        times = bisect_right(groups[key], mention.start, key=lambda index: mentions[index].end)
        found.append(Repeat(times, groups[key][times - 1] if times else None))
    return found


def scale(number: int) -> int:
    """0, 1, 2 for two or three, 3 for four to seven, and so on up to 5."""
    return min(number.bit_length(), 5)


_LONGEST_GAP = 6
"""Mentions with more tokens between them are not taken for arguments of one verb."""
_CLAUSE_BREAKS = frozenset({",", ":", ".", "CC", "WDT", "WP", "WRB"})
_SUBORDINATORS = frozenset({"that", "if", "because", "while", "although", "though", "whether"})


class Relation(IntEnum):
    POSSESSOR = 0
    PREPOSITIONAL = 1
    CONJUNCT = 2
    FOLLOWS = 3


class Edge(NamedTuple):
    """A mention is the possessor, prepositional modifier or conjunct of `target`, or follows it.

    These are *hasChild* and *precedes* of Markert, Hou and Strube (2012), read from spans and tags,
    which every corpus has. A mention has at most one, to an earlier mention, so they form a forest.
    """

    relation: Relation
    target: int


def enclosing(phrases: list[Phrase]) -> list[Phrase | None]:
    """For each phrase, the smallest one around it."""
    found: list[Phrase | None] = []
    stack: list[Phrase] = []
    for phrase in phrases:
        while stack and stack[-1].end < phrase.end:
            stack.pop()
        found.append(stack[-1] if stack else None)
        stack.append(phrase)
    return found


def find_edges(phrases: list[Phrase], tokens: list[Token]) -> list[Edge | None]:
    edges: list[Edge | None] = []
    previous = None
    for phrase, parent in zip(phrases, enclosing(phrases), strict=True):
        if parent is not None:
            relation = _role_within(phrase, parent)
            edges.append(None if relation is None else Edge(relation, parent.index))
            continue
        if previous is not None and _share_a_clause(previous, phrase, tokens):
            edges.append(Edge(Relation.FOLLOWS, previous.index))
        else:
            edges.append(None)
        previous = phrase
    return edges


def is_possessor(phrase: Phrase) -> bool:
    return phrase.tokens[-1].tag in ("POS", "PRP$") or phrase.after[0].tag == "POS"


def _role_within(child: Phrase, parent: Phrase) -> Relation | None:
    before = child.before[-1] if child.start > parent.start else None
    after = child.after[: parent.end - child.end]
    if after and is_possessor(child):
        return Relation.POSSESSOR
    if before and before.is_preposition:
        return Relation.PREPOSITIONAL
    is_listed = bool(after) and after[0].word == "," and any(t.tag == "CC" for t in after)
    if is_listed or (before and before.tag == "CC") or (after and after[0].tag == "CC"):
        return Relation.CONJUNCT
    return None


def _share_a_clause(first: Phrase, second: Phrase, tokens: list[Token]) -> bool:
    return (
        first.sentence == second.sentence
        and 0 <= second.start - first.end <= _LONGEST_GAP
        and not (first.head.is_proper_noun or second.head.is_proper_noun)
        and not any(
            token.tag in _CLAUSE_BREAKS or token.word in _SUBORDINATORS
            for token in tokens[first.end : second.start]
        )
    )


class ParsedMentions:
    """Its lists have an item per mention, in text order, with a mention before those inside it."""

    def __init__(self, document: Document) -> None:
        """`document` has tags."""
        given = document.mentions or []
        self.document = document
        self.order = sorted(range(len(given)), key=lambda i: (given[i].start, -given[i].end))
        """Each mention's index in the document."""
        self.mentions = [given[index] for index in self.order]
        self.tokens = read_tokens(document)
        self.phrases = read_phrases(document, self.tokens, self.mentions)
        self.edges = find_edges(self.phrases, self.tokens)
        self.same_string = repeats(self.mentions, [phrase.text for phrase in self.phrases])
        self.same_head = repeats(self.mentions, [phrase.lemma for phrase in self.phrases])
        self.children: dict[int, list[tuple[Relation, Phrase]]] = defaultdict(list)
        for phrase, edge in zip(self.phrases, self.edges, strict=True):
            if edge and edge.relation != Relation.FOLLOWS:
                self.children[edge.target].append((edge.relation, phrase))
        self._first_use = {token.lemma: i for i, token in reversed(list(enumerate(self.tokens)))}

    def occurs_before(self, lemma: str, phrase: Phrase) -> bool:
        """Anywhere in the text, inside a mention or not."""
        return self._first_use[lemma] < phrase.start


def form(phrase: Phrase) -> str:
    if phrase.head.tag.startswith("PRP") or (len(phrase.tokens) == 1 and phrase.head.tag == "DT"):
        return "pronoun"
    if phrase.head.is_noun:
        return "proper" if phrase.head.is_proper_noun else "common"
    return "other"


def determiner(phrase: Phrase) -> str:
    if form(phrase) == "pronoun":
        return "NA"
    if any(token.tag in ("PRP$", "POS") for token in phrase.premodifiers):
        return "possessive"
    if phrase.first.word == "the":
        return "definite"
    if phrase.first.word in lexicon.DEMONSTRATIVES:
        return "demonstrative"
    return "indefinite" if phrase.first.word in lexicon.INDEFINITE_DETERMINERS else "bare"


def is_predicate(phrase: Phrase) -> bool:
    before = phrase.before[-2] if phrase.before[-1].tag == "RB" else phrase.before[-1]
    return before.word in COPULAS and before.tag != "POS"


def is_comparative(phrase: Phrase) -> bool:
    return any(
        token.word in lexicon.COMPARATIVE_MARKERS
        or token.word in ("others", "else")
        or token.tag in ("JJR", "RBR")
        for token in phrase.tokens[: phrase.head_offset + 2]
    )


def is_set_element(phrase: Phrase) -> bool:
    word = phrase.head.word
    return word in lexicon.QUANTIFIERS or word in lexicon.SMALL_NUMERALS or word == "ones"


def follows_change(phrase: Phrase) -> bool:
    """As in "rose 6 cents" and "fell to 20"."""
    return any(token.word in CHANGE_VERBS for token in phrase.before[-2:])


def unigrams(phrase: Phrase) -> Features:
    return [f"word={word}" for word in dict.fromkeys(phrase.words)]


def extra_features(phrase: Phrase, parsed: ParsedMentions) -> Iterator[str]:
    """In neither paper: the words beside a mention, and its form paired with its repetition."""
    string, head = parsed.same_string[phrase.index], parsed.same_head[phrase.index]
    seen = f"{string.times > 0} {head.times > 0}"
    before, after = phrase.before[-1], phrase.after[0]
    yield f"head={phrase.lemma}"
    yield f"before={before.word}"
    yield f"after={after.word}"
    yield f"seen, first={seen} {phrase.first.word}"
    yield f"seen, head tag={seen} {phrase.head.tag}"
    yield f"seen, shape={seen} {form(phrase)} {determiner(phrase)} {scale(len(phrase.tokens))}"
    yield f"tags around={before.tag} {determiner(phrase)} {after.tag}"
    if head.latest is not None:
        distance = scale(phrase.sentence - parsed.phrases[head.latest].sentence)
        yield f"distance={distance} {string.times > 0} {form(phrase)}"
