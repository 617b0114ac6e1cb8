from dataclasses import replace

import pytest

from bridging_plugin.core.document import Dependency, Mention
from bridging_plugin.errors import InputError
from bridging_plugin.systems.rules.discourse import Discourse
from bridging_plugin.systems.rules.phrases import read_tokens


def describe(document):
    mentions = sorted(document.mentions, key=lambda m: (m.start, m.end))
    return [(p.head.word, p.function) for p in Discourse(document, mentions).phrases]


def test_a_tree_gives_heads_subjects_and_objects(document):
    text = document("[today] [[Ana 's] boat sold/VBN [here]] left [the dock]")
    tree = """(TOP (S (NP (NN today))
        (NP-SBJ (NP (NP (NNP Ana) (POS 's)) (NN boat)) (VP (VBN sold) (ADVP (RB here))))
        (VP (VBD left) (NP (-NONE- *)) (NP (DT the) (NN dock)))))"""
    assert describe(replace(text, parses=[tree])) == [
        ("today", ""),
        ("ana", ""),
        ("boat", "subject"),
        ("here", ""),
        ("dock", "object"),
    ]


def test_an_inverted_subject_is_found_and_an_unparsed_sentence_goes_by_its_tags(document):
    text = document("said [Ana] | [it] fell")
    trees = ["(SINV (VP (VBD said)) (NP (NNP Ana)))", ""]
    assert describe(replace(text, parses=trees)) == [("ana", "subject"), ("it", "subject")]


@pytest.mark.parametrize("tree", ["(S (NP (PRP it)) (VP (VBD fell))", "(S (NP (PRP it)))"])
def test_a_tree_that_does_not_fit_its_sentence_is_refused(document, tree):
    with pytest.raises(InputError, match="the parse of sentence 0"):
        describe(replace(document("[it] fell"), parses=[tree]))


@pytest.mark.parametrize(("subject", "object_"), [("nsubj:pass", "obj"), ("nsubjpass", "dobj")])
def test_dependencies_in_either_style_outrank_word_order(document, subject, object_):
    arcs = [Dependency(1, object_), Dependency(None, "root"), Dependency(1, subject)]
    text = replace(document("[boats] saw [Ana]"), dependencies=[arcs])
    assert describe(text) == [("boats", "object"), ("ana", "subject")]


def test_arrau_gives_the_head_and_function_where_they_are_marked(document):
    mentions = [
        Mention(0, 2, minimal=(0, 1), attributes={"gram_fnc": "adjunct"}),
        Mention(3, 4, minimal=(0, 1), attributes={"gram_fnc": "unmarked"}),
    ]
    text = replace(document("attorney general saw Ana"), mentions=mentions)
    assert describe(text) == [("attorney", ""), ("ana", "object")]


def test_the_corpus_lemma_is_used_and_other_plurals_are_made_singular(document):
    text = replace(document("Fell/VBD boxes children/NNS news/NN"), lemmas=[["Fall", *"-_-"]])
    assert [token.lemma for token in read_tokens(text)] == ["fall", "box", "child", "news"]


def test_wordnet_names_places_only_where_the_corpus_has_no_named_entities(document):
    text = document("French/JJ cooks left New York for Acme and turkey")
    assert not any(token.name for token in read_tokens(text))
    names = [token.name for token in read_tokens(replace(text, named_entities=None))]
    assert names == ["NORP", "", "", "GPE", "GPE", "", "", "", ""]
