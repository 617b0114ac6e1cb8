"""The words that put a name into a sentence: *the boat*, *Ana's*, *of*, *besides*, *after*."""

from collections.abc import Sequence

from bridging_plugin.answers.names import Kind, Name
from bridging_plugin.answers.phrases import is_plural
from bridging_plugin.text import lexicon as lexicon

_AFTER = lexicon.listed("next following later subsequent after afterwards")
_BEFORE = lexicon.listed("previous preceding earlier prior before")
_FROM_NOW = lexicon.listed("last this ago today tonight tomorrow yesterday now past coming recent")
_OTHER = lexicon.listed("other others another else")
_FURTHER = lexicon.listed("additional further extra second third")
_COMPARING = lexicon.listed("same similar different such better worse more less fewer")
_TIMES = lexicon.TIMES | lexicon.WEEKDAYS | _AFTER | _BEFORE | {"ago", "now"}
_PARTS = lexicon.QUANTIFIERS | lexicon.listed("rest majority remainder first second third last")


def definite(name: Name) -> str:
    """The name as a later mention would have it, inside a sentence: *A boat* gives *the boat*."""
    first, space, rest = name.text.partition(" ")
    lowered, second = first.lower(), rest.partition(" ")[0]
    if rest and second not in ("lot", "few", "little", "number", "couple", "bit", "of"):
        if lowered in ("a", "an", "some") and (name.opens_sentence or first == lowered):
            return f"the {rest}"
        if lowered == "another" and name.kind is Kind.COMMON:
            return f"the other {rest}"
    if name.mention is None and name.kind is Kind.COMMON and lowered not in lexicon.DETERMINERS:
        return f"the {name.text}"  # A context such as "kettle".
    return (lowered if name.opens_sentence else first) + space + rest


def possessive(text: str, plural: bool, apostrophe: str) -> str:
    return text + apostrophe + "s" * (not (plural and text.endswith("s")))


def capitalized(text: str) -> str:
    """A name such as *iPhone* stays as it is."""
    return text[0].upper() + text[1:] if text.partition(" ")[0].islower() else text


def relation(anaphor: Sequence[str], types: Sequence[str], antecedent: Name) -> str:
    """What joins an anaphor to its antecedent's name. `anaphor` has its words up to its noun.

    The anaphor's own words come before the link's types, which a model often has wrong and
    many corpora lack.
    """
    words = [word.lower() for word in anaphor]
    has, noun = set(words), words[-1]
    main = types[0] if types else "entity-associative"
    if noun in _TIMES or main in ("comparison-time", "set-span-interval"):
        if has & _AFTER:
            return "than" if noun == "later" else "after"
        if has & _BEFORE:
            return "than" if noun == "earlier" else "before"
        if has & _FROM_NOW or main == "comparison-time":
            return "relative to"
    if noun in _PARTS and antecedent.plural and not has & _OTHER and words[0] not in ("a", "an"):
        return "of"
    if has & _OTHER or (has & _FURTHER and noun not in _PARTS):
        return "besides"
    if has & {"first", "last"} and noun not in ("one", "ones", antecedent.noun.lower()):
        return "of"  # "the first line", after a file
    if main == "comparison-sense":
        return "of the same kind as"
    if main.startswith("compar") or (has & _COMPARING and noun not in _PARTS):
        return "compared with"
    if noun in _PARTS:
        return "of"
    if main in ("set-member", "set-subset"):
        if antecedent.plural:
            return "among"
        return "related to" if is_plural(noun) else "of"
    if main == "entity-resultative":
        return "from"
    is_proper = anaphor[-1].istitle() and len(anaphor) > 1
    return "related to" if main == "other" or is_proper else "of"
