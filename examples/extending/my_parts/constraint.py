from bridging_plugin import registry
from bridging_plugin.parts import Evidence, Violation


@registry.constraints.register("p6")
def p6(seen: Evidence) -> Violation:
    """A mention does not bridge to one that it is nested in."""
    return Violation("bridging", "candidates", seen.pairs.nested.float())
