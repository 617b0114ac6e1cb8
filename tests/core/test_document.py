from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin import BridgingError, BridgingLink, Document, Mention
from bridging_plugin.core.document import Alternative, Dependency, SplitAntecedent
from bridging_plugin.text.heads import find_head

WORDS = [["Ana", "bought", "a", "boat"], ["The", "mast"]]


@given(st.lists(st.tuples(st.text(" \t\r\n\ufeff\xa0", max_size=3), st.text("ab’é😀", min_size=1))))
def test_offsets_point_into_the_text_as_given(pairs):
    text, expected = "", []
    for gap, token in pairs:
        text += gap + token
        expected.append((len(text) - len(token), len(text)))
    assert Document("d", [[token for _, token in pairs]], text).offsets == expected


def test_clusters_are_in_text_order_with_singletons():
    mentions = [Mention(4, 6), Mention(2, 4, "x"), Mention(0, 1, "x")]
    clusters = Document("d", WORDS, mentions=mentions).clusters
    assert [[mention.text for mention in c] for c in clusters] == [["Ana", "a boat"], ["The mast"]]


def test_an_unannotated_copy_has_no_gold_and_leaves_the_original_alone():
    boat, mast = (
        Mention(2, 4, 1, "new", referring=False, attributes={"infstat": "new"}),
        Mention(4, 6, 2, "bridging"),
    )
    gold = Document("d", WORDS, mentions=[boat, mast], bridging=[BridgingLink(mast, boat)])
    bare = Document("d", WORDS, mentions=[Mention(2, 4), Mention(4, 6)])
    assert gold.unannotated(keep_mentions=True) == bare
    assert gold.unannotated(keep_mentions=False) == Document("d", WORDS)
    assert (boat.entity, len(gold.bridging)) == (1, 1)


ANA, STRANGER = Mention(0, 1), Mention(2, 4)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ({"text": "Ana sold a boat The mast"}, "token 1 is 'bought', but the text goes on"),
        ({"text": "Ana bought a big boat The mast"}, "token 3 is 'boat'"),
        ({"text": "Ana bought a boat The mast broke"}, "the tokens end at character 26"),
        ({"mentions": [Mention(4, 7)]}, "mention 0 spans tokens 4 to 7"),
        ({"mentions": [Mention(1, 1)]}, "ends are exclusive"),
        ({"mentions": [Mention(0, 1), Mention(0, 1)]}, "mentions 0 and 1 have the same span"),
        ({"mentions": [ANA], "bridging": [BridgingLink(ANA, ANA)]}, "links 'Ana' to itself"),
        ({"mentions": [ANA], "bridging": [BridgingLink(ANA, None)]}, "has no antecedent"),
        ({"mentions": [ANA], "bridging": [BridgingLink(STRANGER, ANA)]}, "not in the document"),
        ({"tags": [["NNP"]]}, "'tags' needs a list per sentence"),
    ],
)
def test_faults_name_their_place(layers, message):
    with pytest.raises(BridgingError, match=f"a.jsonl:3: document 'd': .*{message}"):
        Document("d", WORDS, place="a.jsonl:3", **layers)


@pytest.mark.parametrize(
    ("phrase", "head"),
    [("the roof of the church", "roof"), ("Ana 's", "Ana"), ("that boat , which sank", "boat")],
)
def test_heads_without_a_parse(phrase, head):
    tokens = phrase.split()
    assert tokens[find_head(Document("d", [tokens]), Mention(0, len(tokens)))] == head


def test_a_parse_outranks_the_surface_and_the_corpus_outranks_the_parse():
    arcs = [Dependency(None, "root"), Dependency(2, "cc"), Dependency(0, "conj")]
    document = Document("d", [["cats", "and", "dogs"]], dependencies=[arcs])
    assert find_head(document, Mention(0, 3)) == 0
    assert find_head(document, Mention(0, 3, head=2)) == 2


def test_without_a_text_tokens_lie_one_space_apart():
    assert Document("d", [["ab", ""], [], ["c"]]).offsets == [(0, 2), (3, 3), (4, 5)]


def test_a_copy_aligns_again_only_if_its_text_or_tokens_differ():
    document = Document("d", [["a", "boat"]], " a  boat")
    assert replace(document, id="e").offsets is document.offsets
    assert replace(document, text="a boat ").offsets == [(0, 1), (2, 6)]
    assert replace(document, sentences=[["a", "bo", "at"]]).offsets == [(1, 2), (4, 6), (6, 8)]
    with pytest.raises(BridgingError, match="token 1 is 'ship'"):
        replace(document, sentences=[["a", "ship"]])


@pytest.mark.parametrize("sentences", [["Ana", "bought"], "Ana bought", [["Ana"], "bought"]])
def test_a_string_is_not_a_sentence(sentences):
    with pytest.raises(ValueError, match="sentences are lists of tokens"):
        Document("x", sentences)


def boat():
    ana, boat, mast, it = mentions = [
        Mention(0, 1, 0, "new"),
        Mention(2, 4, 1, "new"),
        Mention(5, 7, 2, "bridging"),
        Mention(8, 9, 1, "old"),
    ]
    link = BridgingLink(mast, boat, score=0.4, alternatives=[Alternative(ana, 0.1)])
    sentences = [["Ana", "bought", "a", "boat", "."], ["The", "mast", "hit", "it", "."]]
    splits = [SplitAntecedent(it, [ana, boat])]
    return Document("d", sentences, mentions=mentions, bridging=[link], split_antecedents=splits)


def test_mentions_are_keys_that_sort_in_text_order():
    document = boat()
    ana, vessel, mast, it = document.mentions
    assert sorted({it, mast, vessel, ana}) == [ana, vessel, mast, it]
    assert document.clusters_by_mention()[it] == [vessel, it]
    assert (document.sentences_of(3, 6), document.sentence_span(5, 7)) == (range(2), (5, 10))


def test_a_copy_with_other_mentions_repoints_or_drops_what_led_to_them():
    document = boat()
    moved = document.with_mentions(
        {mention: mention.moved(1) for mention in document.mentions[1:]},
        sentences=[["So"], *document.sentences],
        text="",
    )
    (link,) = moved.bridging
    assert (link.anaphor.start, link.anaphor.text, link.antecedent.text) == (
        6,
        "The mast",
        "a boat",
    )
    assert (link.alternatives, moved.split_antecedents) == ([], [])
    assert document == boat()


def test_statuses_follow_a_copy_with_other_links():
    document = boat()
    ana, vessel, _, _ = document.mentions
    changed = document.with_links([BridgingLink(vessel, ana, ["comparison-sense"])])
    assert [mention.status for mention in changed.mentions] == ["new", "comparative", "new", "old"]
    assert document == boat()
