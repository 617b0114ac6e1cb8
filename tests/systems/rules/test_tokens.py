from dataclasses import replace

from bridging_plugin.systems.rules.tokens import read_tokens


def test_the_corpus_lemma_is_used_and_other_plurals_are_made_singular(document):
    text = replace(document("Fell/VBD boxes children/NNS news/NN"), lemmas=[["Fall", *"-_-"]])
    assert [token.lemma for token in read_tokens(text)] == ["fall", "box", "child", "news"]


def test_wordnet_names_places_only_where_the_corpus_has_no_named_entities(document):
    text = document("French/JJ cooks left New York for Acme and turkey")
    assert not any(token.name for token in read_tokens(text))
    names = [token.name for token in read_tokens(replace(text, named_entities=None))]
    assert names == ["NORP", "", "", "GPE", "GPE", "", "", "", ""]
