"""Which of the words before a noun name the thing with it, and which only describe it.

*The cracked water tank* is a *water tank*. There is no tagger, so a word is taken for a noun unless
a list or its ending makes it an adjective. The lists are model-labelled, and were adjusted on GUM's
training documents.
"""

import re
from collections.abc import Sequence

from bridging_plugin.text import lexicon

_ADJECTIVES = lexicon.ADJECTIVES | lexicon.listed(
    """absurd acute adult angry average awkward bare beige bent bigger bitter bland blank blunt
    blurry bold brand-new brief brittle broad broken brown built-in burnt calm cheap cheaper chief
    civil clever close coarse common compact complete complex cool correct corrupt crap crisp crude
    cute daft damn damp dead dear dense difficult dim direct dirty distinct double dull dumb dusty
    empty enough entire even everyday exact extra extreme faint fair fake false fancy far fat faulty
    favorite favourite fifth fine firm flat fond foreign former foul fourth fragile frail frozen fun
    further future gentle genuine giant golden grand gray greater grey grim gross harsh hidden
    higher hollow human humble hungry idle incorrect inferior inner insecure intact intense lame
    larger later latter lax lean lighter limp live longer loose loud lower mad major mediocre mere
    mighty mild minor misty mobile moist multiple narrow nasty neat newer nifty noble numb obsolete
    odd older online orange outer overall own pale past perfect pink plain plush polite precise
    pretty prime prior prompt proper proud pure purple quality quick quiet random rapid rare raw
    ready remote robust rotten rough round rude rusty sad safe secure senior separate severe shallow
    sharp shorter shrill sick single slack sleek slick slight slim slow smaller smart smooth snug
    solid sore sorry sour spare square stale standard steep stiff straight strange strict stronger
    stuck stupid subtle superb superior supreme sweet swift swollen tall tasty tender thick thicker
    thin thinner tight top-notch torn tough unique unknown upper urban used vague vast vivid weak
    weird wet wider wild wise wooden worse worst wrong younger"""
)
# Other words in -ing say what a thing is for, as in *charging port*.
_PARTICIPLES = lexicon.listed(
    """accompanying alarming amazing annoying appalling beeping blinking bloody boring bulging
    buzzing charming chipping clicking coming confusing corresponding cracking creaking crumbling
    damning deafening disappointing disgusting dripping dying exciting existing fading failing
    flaking flashing flickering following fraying freaking frustrating gleaming glowing growing
    humming increasing infuriating interesting irritating lasting leading leaking malfunctioning
    matching misleading missing ongoing outstanding overheating overwhelming peeling pleasing
    rattling remaining resulting rising rusting sagging shocking slipping squeaking sticking
    striking stunning surprising surrounding underlying upcoming warping whining wobbling
    worrying"""
)
_ENDING = re.compile(
    r"\w{2,}(al|ic|ive|ous|ful|less|able|ible|ary|ory|ish|[^e]ed|est|ern|ian|lar|ate|some|proof"
    r"|ant|[^m]ent|[^aeotrgc]y|[^aeiou]{2}y|ier|like)"
)
# Nouns with such an ending.
_NOUNS = lexicon.listed(
    """accessory agency agent allergy animal armrest assembly baby backrest body buggy caddy canopy
    capital ceramic chemical chest chocolate client climate collar content coolant copy country
    crate crystal currency date detergent dial disposal dollar drive emergency energy entry estate
    event fabric factory family ferry festival finish footrest forest frequency gate goal grate
    guest headrest hospital industry interest inventory journal lantern laundry library logic magic
    material meal memory metal mineral music olive pantry parent party patient pattern payment pedal
    plant plastic plate polish portal property puppy removal rental restaurant safety salary scent
    seal signal skate sled solar state story student study supply tenant terminal traffic trial
    update vegetable warranty"""
)
# An adjective that is part of the name.
_FIXED = {
    *("remote control", "hard drive", "hard disk", "hot plate", "hot tub", "high chair"),
    *("spare part", "mobile app", "mobile phone", "dead bolt", "hot water", "quality control"),
}
_UNITS = lexicon.TIMES | lexicon.listed(
    "amp cm cup foot gallon gb inch kg liter litre meter metre ml mm ounce pound quart volt watt"
)
_FUNCTION_WORDS = (
    lexicon.DETERMINERS
    | lexicon.UNSPECIFIC
    | lexicon.PRONOUNS
    | lexicon.ADVERBS
    | lexicon.CONJUNCTIONS
    | lexicon.POSTMODIFIER_OPENERS
    | lexicon.IRREGULAR_PARTICIPLES
)
_WORD = re.compile(r"[^\W\d]\w*([-/]\w+)*")


def compound(words: Sequence[str]) -> Sequence[str]:
    """The last of the words, which is a noun, with those before it that make a compound."""
    start = len(words) - 1
    while start and (
        _is_noun(words[start - 1]) or " ".join(words[start - 1 : start + 1]).lower() in _FIXED
    ):
        start -= 1
    if 0 < start < len(words) - 1 and words[start].lower() in _UNITS:  # "a 12 inch screen"
        start += words[start - 1][0].isdigit() or words[start - 1].lower() in lexicon.NUMBERS
    return words[start:]


def describes(word: str) -> bool:
    """Whether a word in lower case is an adjective or a participle."""
    is_word = word.islower() and _WORD.fullmatch(word) and word not in _FUNCTION_WORDS
    return bool(is_word) and not _is_noun(word)


def _is_noun(spelling: str) -> bool:
    """A word with hyphens counts as its last part, so *Wi-Fi* is one and *ill-fitted* is not."""
    word = spelling.lower()
    if not _WORD.fullmatch(word) or word in _FUNCTION_WORDS or word in _ADJECTIVES:
        return False
    first, *_, last = word.split("-") * 2
    if first != last and (first in ("non", "well") or first in lexicon.NUMBERS):
        return False
    if last.endswith("ing"):
        return last not in _PARTICIPLES and first == last
    return last in _NOUNS or not (last in _ADJECTIVES or _ENDING.fullmatch(last))
