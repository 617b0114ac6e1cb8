"""What to put into a text so that its pronouns and bridging anaphors can be read alone."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

from bridging_plugin.answers.grammar import CONTRACTIONS, Grammar
from bridging_plugin.answers.names import (
    Kind,
    Name,
    Names,
    Referent,
    Referents,
    entity_type,
    noun_end,
    plain_words,
)
from bridging_plugin.answers.phrases import core_end, is_clause, is_plural
from bridging_plugin.core.document import BridgingLink, Document, Insertion, Mention
from bridging_plugin.errors import BridgingError
from bridging_plugin.text import lexicon
from bridging_plugin.text.lexicon import POSSESSIVE_MARKERS
from bridging_plugin.text.outline import headings, paragraphs

# From `benchmarks/insertions.py`.
PRONOUN_THRESHOLD = 0.5
LINK_THRESHOLD = 0.45

_CLOSING = re.compile(r"([*_~]+|\](\([^()]*\)|\[[^\[\]]*\])?|</\w+>)+")
_LIVE = re.compile(r"[\\`*\[\]<>~|]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_TIMES = lexicon.TIMES | lexicon.WEEKDAYS | lexicon.AFTER | lexicon.BEFORE | {"ago", "now"}
# Without brackets, these read as part of what the sentence says.
_ASIDES = ("compared with", "related to", "relative to", "of the same kind as")
_COUNTS = "one two three four five six seven eight nine ten eleven twelve"
_VALUES = {own: n for n, word in enumerate(_COUNTS.split(), 1) for own in (word, str(n))}
_MOST_OWNERS = 3
_FARTHEST_PART = 60  # In tokens.


def apply(
    text: str, insertions: Iterable[Insertion], start: int = 0, end: int | None = None
) -> str:
    """A stretch of the text, with the insertions that lie in it."""
    pieces, done = [], start
    for insertion in insertions:
        pieces += [text[done : insertion.start_char], insertion.text]
        done = insertion.end_char
    return "".join([*pieces, text[done:end]])


def _threshold(given: float | None, default: float) -> float:
    if given is not None and not 0 <= given <= 1:
        raise BridgingError(f"the threshold is {given}, but scores run from 0 to 1")
    return default if given is None else given


class Writer:
    """For one document. The arguments are those of `Document.insertions`."""

    def __init__(
        self,
        document: Document,
        pronouns: bool = True,
        bridging: bool = True,
        replace: bool = False,
        pronoun_threshold: float | None = None,
        link_threshold: float | None = None,
    ) -> None:
        self._document = document
        self._pronouns, self._bridging = pronouns, bridging
        self._replace = replace
        self._pronoun_threshold = _threshold(pronoun_threshold, PRONOUN_THRESHOLD)
        self._link_threshold = _threshold(link_threshold, LINK_THRESHOLD)
        self.names = Names(document)
        self.referents = Referents(self.names)
        self._grammar = Grammar(document, self.names)
        self._token = self._grammar.token
        self._mentions = document.mentions or []
        self._words = {m.start: m for m in self._mentions if m.end - m.start == 1}
        self._apostrophe = "’" if document.text.count("’") > document.text.count("'") else "'"

    def insertions(self) -> list[Insertion]:
        found = [*(self._for_pronouns() if self._pronouns else ())]
        found += self._for_links() if self._bridging else ()
        # Where two mentions end together, the inner one is explained first.
        found.sort(key=lambda own: (own.start_char, own.end_char, -own.mention.start))
        kept: list[Insertion] = []
        for own in found:  # None may lie inside a replaced pronoun and its contraction.
            if not kept or own.start_char >= kept[-1].end_char:
                kept.append(own)
        return kept

    def _for_pronouns(self) -> Iterator[Insertion]:
        for mention in self._words.values():
            word = mention.text.lower()
            if word not in lexicon.THIRD_PERSON or "sel" in word or mention.text == "IT":
                continue
            referent = mention.referring and self._referent(mention)
            if referent and (insertion := self._for_pronoun(mention, *referent)):
                yield insertion

    def _for_links(self) -> Iterator[Insertion]:
        """An anaphor with several antecedents gets the likeliest, or else the first.

        Anaphors with one noun, such as *the cable* and *the cable they include*, count as one.
        """
        best: dict[int, Insertion] = {}
        links = self._document.bridging or []
        for link in chain(links, *map(self._repeated, links)):
            if (new := self._for_link(link)) and new.score >= self._link_threshold:
                noun = noun_end(self._document, link.anaphor)
                old = best.setdefault(noun, new)
                best[noun] = new if new.score > old.score else old
        return iter(best.values())

    def _repeated(self, link: BridgingLink) -> Iterator[BridgingLink]:
        """A part's link again, in each later paragraph that mentions the part without its whole."""
        first, *later = self.names.cluster(link.anaphor)
        is_part = "".join(link.types[:1]).startswith("entity")
        if first is not link.anaphor or not later or not is_part:
            return
        noun = self.names.of_mention(first).noun.lower()
        whole = link.context_entity if link.antecedent is None else link.antecedent.entity
        done = self._paragraph(first)
        for mention in later:
            paragraph = self._paragraph(mention)
            if paragraph > done and self.names.of_mention(mention).noun.lower() == noun:
                done = paragraph
                if (whole, paragraph) not in self._present:
                    score = link.score and link.score * self.names.certainty(mention)
                    yield replace(link, anaphor=mention, score=score)

    def _paragraph(self, mention: Mention) -> int:
        return bisect_right(self._paragraphs, mention.start)

    def _referent(self, pronoun: Mention) -> Referent | None:
        referent = self.referents.to_write(pronoun)
        if referent is None or referent.score < self._pronoun_threshold:
            return None
        source = referent.name.mention
        is_inside = source is not None and source.start == pronoun.start  # "his own man"
        is_sound = self._grammar.stands_alone(pronoun) and not _is_denied(referent.name)
        return referent if is_sound and not is_inside else None

    def _for_pronoun(self, mention: Mention, name: Name, score: float) -> Insertion | None:
        grammar, text = self._grammar, self.spelt_out(name)
        if self._replace and not (
            grammar.can_repeat(name, text, mention) and grammar.can_replace(mention, name, text)
        ):
            return None
        if grammar.is_owner(mention):
            plural = name.plural or mention.text.lower() in lexicon.THEY
            text = _possessive(text, plural, self._apostrophe)
        text, last = self._escaped(text), grammar.word_end(mention.start) - 1
        if not self._replace:
            end = self._after(last)
            return Insertion(end, end, f" [{text}]", "pronoun", score, mention, name.mention)
        end = mention.end_char
        if last > mention.start and (verb := CONTRACTIONS[self._token(last)]):
            text, end = text + verb, self._document.offsets[last][1]
        text = text if mention.text.islower() else _capitalized(text)
        return Insertion(mention.start_char, end, text, "pronoun", score, mention, name.mention)

    def _for_link(self, link: BridgingLink) -> Insertion | None:
        anaphor, words = link.anaphor, plain_words(self._document, link.anaphor)
        referent = self._antecedent(link)
        if referent is None or is_clause(words) or self._is_modifier(anaphor):
            return None
        if self._replace and words[0].lower() in lexicon.INDEFINITES:
            return None  # "everyone of the clinic"
        if anaphor.text.lower() in lexicon.BARE_PLACES or _is_denied(referent.name):
            return None
        name, core = referent.name, words[: core_end(words)]
        if words[len(core) :] in (["earlier"], ["later"]):
            core = words
        text = self.spelt_out(name)
        said = {word.lower() for word in words} | lexicon.DETERMINERS
        if said.issuperset(text.lower().split()):  # "another boat [besides the boat]"
            return None
        last, joint = anaphor.start + len(core) - 1, _relation(core, link.types, name)
        if self._token(last + 1) in POSSESSIVE_MARKERS and self._token(last + 2)[:1].isalnum():
            return None  # "the kettle's handle" has no place for it.
        if joint == "besides" and self._is_remainder(anaphor, core, name):
            joint = "of"
        if joint == "besides" and name.text.lower().startswith("some "):
            text = text.replace("the ", "some ", 1)
        rest = [word.lower() for word in words[len(core) :]]
        if rest[:1] in (["of"], ["than"]):  # It has a complement, and takes no second one.
            last, joint = anaphor.end - 1, "related to" if joint == "of" else joint
        elif self._token(last + 1) in POSSESSIVE_MARKERS and not self._replace:
            last += 1
        if self._replace and (
            joint in _ASIDES or not self._grammar.can_repeat(name, text, anaphor)
        ):
            return None
        text = self._escaped(text)
        text = f" {joint} {text}" if self._replace else f" [{joint} {text}]"
        place = self._after(last)
        return Insertion(place, place, text, "bridging", referent.score, anaphor, name.mention)

    def _is_remainder(self, anaphor: Mention, core: list[str], whole: Name) -> bool:
        """Whether the numbers add up: *five presets*, *the first three*, *the other two*."""
        if whole.mention is None or core[0].lower() != "the":
            return False
        total, own = _count(whole.text.split()), _count(core) or 1
        between = range(max(whole.mention.end, anaphor.start - _FARTHEST_PART), anaphor.start)
        return any(_VALUES.get(self._token(at)) == total - own for at in between)

    def _antecedent(self, link: BridgingLink) -> Referent | None:
        """Its score is the link's, unless the name is less sure than that."""
        score = 1.0 if link.score is None or link.accepted else link.score
        if link.antecedent is None:
            name = self.names.of_antecedent(link)
            return Referent(name, score) if name.kind <= Kind.COMMON else None
        referent = self.referents.to_link(link.antecedent)
        if referent is None or referent.name.text.lower() in lexicon.THE_PRESENT:
            return None
        if link.antecedent.start <= link.anaphor.start < link.antecedent.end:
            return None  # "CalMac, which runs the route"
        if link.score is not None:  # A corpus's links are taken as they are.
            types = {entity_type(link.anaphor), entity_type(referent.name.mention)} - {None}
            if len(types) > 1 and "".join(link.types[:1]).startswith(("comparison", "set")):
                return None  # Only things of one kind are compared, or make a set.
        return Referent(referent.name, min(score, referent.score))

    def _after(self, token: int) -> int:
        """The character after a token, and after any markup that closes there, as in `**mast**`."""
        document = self._document
        end = document.offsets[token][1]
        limit = document.offsets[token + 1][0] if token + 1 < len(document.tokens) else None
        closing = _CLOSING.match(document.text[end:limit]) if document.markup else None
        return end + (closing.end() if closing else 0)

    def spelt_out(self, name: Name, owners: int = _MOST_OWNERS) -> str:
        """A name that leans on a pronoun of its own, as *her boat* does, becomes *Ana's boat*."""
        text = _definite(name)
        if name.mention is None:
            return text
        if self._grammar.ends_in_s(name) and name.mention.text[:-2] == name.text:
            return text + name.mention.text[-2:]
        first, _, rest = text.partition(" ")
        owner = self._words.get(name.mention.start)
        if not (owners and owner and rest and first in lexicon.OWNERS | {"her"}):
            return text
        if owner.text.lower() != first or not (referent := self._referent(owner)):
            return text
        own = self.spelt_out(referent.name, owners - 1)
        return f"{_possessive(own, referent.name.plural, self._apostrophe)} {rest}"

    def _escaped(self, text: str) -> str:
        """In a text with markup, a name such as *the <b> tag* must stay text."""
        return _LIVE.sub(r"\\\g<0>", text) if self._document.markup else text

    def _is_modifier(self, mention: Mention) -> bool:
        """Whether it is the first part of a compound, as *mast* is in *the mast rope*."""
        following = self._token(mention.end)
        if self._token(mention.end - 1) in POSSESSIVE_MARKERS:
            return False
        joins = following not in lexicon.CONJUNCTIONS | POSSESSIVE_MARKERS
        return joins and mention.end in self._inside_cores

    @cached_property
    def _paragraphs(self) -> list[int]:
        return paragraphs(self._document, headings(self._document))

    @cached_property
    def _present(self) -> set[tuple[object, int]]:
        """Each entity, with each paragraph that mentions it."""
        return {(mention.entity, self._paragraph(mention)) for mention in self._mentions}

    @cached_property
    def _inside_cores(self) -> set[int]:
        """The tokens that continue a noun phrase on the way to its noun."""
        inside: set[int] = set()
        for mention in self._mentions:
            if not is_clause(words := plain_words(self._document, mention)):
                inside.update(range(mention.start + 1, mention.start + core_end(words)))
        return inside


def _definite(name: Name) -> str:
    """The name as a later mention would have it, inside a sentence: *A boat* gives *the boat*."""
    first, space, rest = name.text.partition(" ")
    lowered, second = first.lower(), rest.partition(" ")[0]
    if rest and second not in lexicon.INDEFINITE_AMOUNTS:
        if lowered in ("a", "an", "some") and (name.opens_sentence or first == lowered):
            return f"the {rest}"
        if lowered == "another" and name.kind is Kind.COMMON:
            return f"the other {rest}"
        is_counted = _VALUES.get(lowered, 0) > 1 and name.plural and second not in ("or", "to")
        if is_counted and name.kind is Kind.COMMON:
            return f"the {lowered} {rest}"
    if name.mention is None and name.kind is Kind.COMMON and lowered not in lexicon.DETERMINERS:
        return f"the {name.text}"  # A context such as "kettle".
    return (lowered if name.opens_sentence else first) + space + rest


def _is_denied(name: Name) -> bool:
    """*No passengers* names nobody."""
    first, *rest = name.text.lower().split() or [""]
    return first in lexicon.NEGATIVES and bool(rest)


def _count(words: Iterable[str]) -> int:
    return next(filter(None, (_VALUES.get(word.lower()) for word in words)), 0)


def _possessive(text: str, plural: bool, apostrophe: str) -> str:
    if text.endswith(("'s", "’s")):
        return text
    return text + apostrophe + "s" * (not (plural and text.endswith("s")))


def _capitalized(text: str) -> str:
    """A name such as *iPhone* stays as it is."""
    return text[0].upper() + text[1:] if text.partition(" ")[0].islower() else text


def _relation(anaphor: Sequence[str], types: Sequence[str], antecedent: Name) -> str:
    """What joins an anaphor to its antecedent's name. `anaphor` has its words up to its noun.

    The anaphor's own words come before the link's types, which a model often has wrong and
    many corpora lack.
    """
    words = [word.lower() for word in anaphor]
    has, noun = set(words), words[-1]
    main = types[0] if types else "entity-associative"
    if noun in _TIMES or main in ("comparison-time", "set-span-interval"):
        if has & lexicon.AFTER:
            return "than" if noun == "later" else "after"
        if has & lexicon.BEFORE:
            return "than" if noun == "earlier" else "before"
        if has & lexicon.FROM_NOW or main == "comparison-time":
            return "relative to"
    if (
        noun in lexicon.PORTIONS
        and antecedent.plural
        and not has & lexicon.OTHER
        and words[0] not in ("a", "an")
    ):
        return "of"
    if has & lexicon.OTHER or (has & lexicon.FURTHER and noun not in lexicon.PORTIONS):
        return "besides"
    if has & {"first", "last"} and noun not in ("one", "ones", antecedent.noun.lower()):
        return "of"  # "the first line", after a file
    if main == "comparison-sense":
        return "of the same kind as"
    if main.startswith("compar") or (has & lexicon.COMPARING and noun not in lexicon.PORTIONS):
        return "compared with"
    if noun in lexicon.PORTIONS:
        return "of"
    if main in ("set-member", "set-subset"):
        if antecedent.plural:
            return "among"
        return "related to" if is_plural(noun) else "of"
    if main == "entity-resultative":
        return "from"
    is_proper = anaphor[-1].istitle() and len(anaphor) > 1
    return "related to" if main == "other" or is_proper else "of"
