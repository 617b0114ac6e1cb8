"""The closed word classes that the rules test for, all in lower case. They are model-labelled."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


COMPARATIVE_MARKERS = _words(
    "other another such same similar different comparable additional further extra rival competing"
)
PERCENT = _words("% percent cent percentage pct")
FRACTIONS = _words("half third thirds quarter quarters fourth fourths fifth fifths tenth tenths")
SMALL_NUMERALS = _words("one two three four five six seven eight nine ten")
ORDINALS = _words("first second third fourth fifth sixth seventh eighth ninth tenth")
QUANTIFIERS = _words("some many most several few both each either neither none")

INDEFINITE_DETERMINERS = QUANTIFIERS | _words("a an any all every no one")
DEMONSTRATIVES = _words("this that these those")
NEGATIONS = _words("no not neither nor")
PERSONAL_PRONOUNS = _words("i me my we us our he him his she her")

COMMON_PREPOSITIONS = _words("of for in on to with")
FURTHER_PREPOSITIONS = _words("about at between by from")

# Inflected, because not every corpus has lemmas. Before these, "some" means people at large.
OPINION_VERBS = _words(
    """say says said think thinks thought believe believes believed argue argues argued feel feels
    felt claim claims claimed expect expects expected fear fears feared suggest suggests suggested
    wonder wonders wondered agree agrees agreed"""
)

TIME_UNITS = _words(
    """second minute hour day night morning afternoon evening week weekend month quarter season
    year decade century time moment period"""
)
# As in "on the other hand", "in other words" and "among other things".
VAGUE_NOUNS = _words("hand word thing way matter stuff")
COUNTRY_NOUNS = _words("country nation")
