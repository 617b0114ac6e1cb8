from importlib.util import find_spec

import pytest

from bridging_plugin.core.document import Document, Mention, NamedEntity
from bridging_plugin.systems.rules import MissingParserError, RuleResolver, parser

needs_parser = pytest.mark.skipif(
    find_spec("en_core_web_sm") is None, reason="spaCy's en_core_web_sm is not installed"
)


def untagged(**layers):
    sentences = [["She", "bought", "a", "car", "in", "France", "."], [], ["The", "bumper", "fell"]]
    return Document("d", sentences, mentions=[Mention(2, 4), Mention(7, 9)], **layers)


def test_a_missing_parser_is_named_with_its_remedy():
    with pytest.raises(MissingParserError, match="'absent'.*spacy download en_core_web_sm"):
        RuleResolver("bashi", "absent").resolve(untagged())


def test_a_pipeline_without_a_tagger_is_refused():
    with pytest.raises(MissingParserError, match="no tagger"):
        RuleResolver("bashi", "blank:en").resolve(untagged())


def test_universal_tags_are_not_enough():
    assert parser.has_syntax(Document("d", [["Rain"]], tags=[["NN"]]))
    assert not parser.has_syntax(Document("d", [["Rain"]], tags=[["NOUN"]]))


@needs_parser
def test_links_join_the_mentions_of_the_unparsed_document():
    document = untagged()
    [link] = RuleResolver("bashi").resolve(document)
    assert link.anaphor is document.mentions[1]
    assert link.antecedent is document.mentions[0]
    assert document.tags is None


@needs_parser
def test_offsets_count_through_the_document():
    parsed = parser.parse(untagged())
    assert parsed.dependencies[2] == [(8, "det"), (9, "nsubj"), (None, "ROOT")]
    assert parsed.named_entities == [(5, 6, "GPE")]


@needs_parser
def test_the_corpus_keeps_the_layers_that_it_has():
    names = [NamedEntity(3, 4, "PRODUCT")]
    assert parser.parse(untagged(named_entities=names)).named_entities == names


@needs_parser
def test_a_long_sentence_is_parsed_in_pieces_and_empty_tokens_stay(monkeypatch):
    monkeypatch.setattr(parser, "LONGEST_PIECE", 3)
    parsed = parser.parse(Document("d", [["The", "dog", "barked", "The", "cat", "slept", ""]]))
    assert [head for head, _ in parsed.dependencies[0]] == [1, 2, None, 4, 5, None, None]
