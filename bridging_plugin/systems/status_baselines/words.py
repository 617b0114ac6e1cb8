"""Closed word classes beyond those of the rules, all in lower case. They are model-labelled."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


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
COPULAS = _words("be am is are was were been being 'm 's 're ’m ’s ’re become becomes became")
CONDITIONALS = _words("if unless whenever")
UNIVERSALS = _words("each every everybody everyone any anybody anyone no nobody all")

# Inflected, because not every corpus has lemmas.
CHANGE_VERBS = _words(
    """rise rises rose risen rising fall falls fell fallen falling increase increases increased
    decrease decreases decreased drop drops dropped climb climbs climbed gain gains gained grow
    grows grew grown decline declines declined jump jumps jumped slip slips slipped sink sank surge
    surged plunge plunged raise raises raised cut cuts lower lowered up down"""
)
SPACE_AND_TIME = _words(
    """final first last next previous following earlier later former latter current recent early
    late upper lower top bottom left right front back inner outer nearby local northern southern
    eastern western central"""
)
# Things of which there is only one.
UNIQUE_NOUNS = _words(
    """sun moon earth world sky universe planet internet web weather economy environment public
    bible pope past present future today tomorrow yesterday"""
)
