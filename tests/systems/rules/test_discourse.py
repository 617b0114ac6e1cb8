from dataclasses import replace

import pytest

from bridging_plugin.core.document import Dependency
from bridging_plugin.systems.rules.discourse import COMPOUND, POSSESSOR, modifications
from bridging_plugin.systems.rules.phrases import read_tokens

SHARED = [(3, "poss"), (0, "case"), (3, "compound"), (None, "root")]
SPACY = [*SHARED, (3, "prep"), (6, "det"), (4, "pobj")]
UNIVERSAL = [(3, "nmod:poss"), *SHARED[1:], (6, "case"), (6, "det"), (3, "nmod")]


@pytest.mark.parametrize("arcs", [SPACY, UNIVERSAL, None])
def test_both_dependency_styles_and_bare_tags_agree(document, arcs):
    text = document("Ana 's oil painting of a boat")
    text = replace(text, dependencies=arcs and [[Dependency(*arc) for arc in arcs]])
    found = modifications(text, read_tokens(text))
    assert sorted(found) == [(3, COMPOUND, 2), (3, POSSESSOR, 0), (3, "of", 6)]


def test_tag_patterns_stop_at_a_sentence_end(document):
    text = document("oil | painting | of a boat")
    assert modifications(text, read_tokens(text)) == []
