from bridging_plugin import registry
from bridging_plugin.parts import Evidence, Phrase, Violation


@registry.constraints.register("p6")
def p6(seen: Evidence) -> Violation:
    """A mention does not bridge to one that it is nested in."""
    return Violation("bridging", "candidates", seen.pairs.nested.float())


@registry.constraints.register("indefinite")
def indefinite(seen: Evidence) -> Violation:
    """A mention that opens with "a" or "an" has no coreference antecedent."""
    is_indefinite = seen.each_mention(lambda phrase: phrase.tokens[0].lower() in ("a", "an"))
    return Violation("coreference", "candidates", is_indefinite)


@registry.constraints.register("same_lemma")
def same_lemma(seen: Evidence) -> Violation:
    """A mention does not bridge to one whose head has the same lemma. This needs a parse."""

    def lemma(phrase: Phrase) -> str:
        syntax = phrase.syntax()
        return syntax.lemmas[syntax.head]

    return Violation("bridging", "candidates", seen.each_pair(lambda a, b: lemma(a) == lemma(b)))
