from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.core.document import BridgingLink, Dependency, Document, Mention
from bridging_plugin.errors import InputError
from bridging_plugin.scoring import (
    ScoreSettings,
    count_document,
    list_cases,
    pair_documents,
    summarize,
)

LETTERS = "abcdefghij"


def corpus(ids, name="file", words="A boat sank"):
    return [Document(x, [words.split()], place=f"{name}:{n}") for n, x in enumerate(ids, 1)]


def test_documents_pair_by_id_in_gold_order():
    groups = pair_documents(corpus("xyz", "g"), corpus("zxy", "a"), corpus("yzx", "b"))
    assert [" ".join(document.place for document in group) for group in groups] == [
        "g:1 a:2 b:3",
        "g:2 a:3 b:1",
        "g:3 a:1 b:2",
    ]


def test_sentence_boundaries_may_differ():
    split = Document("x", [["A", "boat"], ["sank"]])
    assert next(pair_documents(corpus("x"), [split]))[1] is split


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [
        ("xyz", "x", "g:2: gold document 'y' is missing from the predictions; to score"),
        ("xy", "xq", "'y' is missing from the predictions; the first unpaired id there is 'q'"),
        ("x", "xy", "p:2: document 'y' is not among the gold"),
        ("x", "yx", "p:1: document 'y' is not among the gold"),
        ("xyx", "xy", "g:3: document 'x' occurs twice, first at g:1"),
        ("xy", "xyx", "p:3: document 'x' occurs twice, first at p:1"),
        ("", "", "no gold documents"),
    ],
)
def test_different_documents(gold, predicted, message):
    with pytest.raises(InputError, match=message):
        list(pair_documents(corpus(gold, "g"), corpus(predicted, "p")))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("A ship sunk", r"p:1: document 'x': token 1 \(after 'A'\) is 'boat' in gold but 'ship'"),
        ("A bo at sunk", "token 2 .* is 'sank' in gold but 'sunk' in .* 3 and 4 tokens"),
        ("A boat", "token 2 .* is 'sank' in gold but the end of the document in"),
        ("A boat sank .", "token 3 .* is the end of the document in gold but '.' in"),
    ],
)
def test_different_texts(words, message):
    with pytest.raises(InputError, match=message):
        list(pair_documents(corpus("x"), corpus("x", "p", words)))


def document(tokens, *mentions, text="", **layers):
    """The last mention bridges to the first."""
    links = [BridgingLink(mentions[-1], mentions[0])]
    sentences = [sentence.split("|") for sentence in tokens.split("||")]
    return Document("d", sentences, text, list(mentions), links, **layers)


def scores(gold, predicted, **settings):
    (pair,) = pair_documents([gold], [predicted])
    return summarize(count_document(*pair, ScoreSettings(**settings)))


GOLD = document("Ana|'s|boat|sank|.||Its|top-mast|broke", *map(Mention, (0, 0, 5), (3, 1, 7)))


def test_white_space_and_cuts_make_no_difference():
    text = "\ufeffAna's boat sank.\r\n\r\nIts\xa0top-mast  broke\n"
    tokens = "Ana's boat|sank.|\r\n\r\n|Its|top|-|mast|broke"
    predicted = document(tokens, Mention(0, 1), Mention(2, 7), text=text)
    found = scores(GOLD, predicted)
    assert found["resolution"]["f1"] == found["mentions"]["precision"] == 1
    assert (found["mentions"]["recall"], list(found["by_distance"])) == (2 / 3, ["1"])


def test_accents_may_be_composed_on_one_side_only():
    gold = document("Zo\xe9|'s|caf\xe9|door", Mention(0, 3), Mention(3, 4))
    predicted = document("Zoe\u0301's|cafe\u0301|door", Mention(0, 2), Mention(2, 3))
    assert scores(gold, predicted)["resolution"]["f1"] == 1


def test_a_mention_that_ends_inside_a_gold_token_is_another_mention():
    predicted = document("Ana's|boat|sank|.|Its|top|-|mast|broke", Mention(0, 2), Mention(4, 6))
    (pair,) = pair_documents([GOLD], [predicted])
    assert [(x.outcome, x.anaphor.text, x.anaphor.after) for x in list_cases(*pair)] == [
        ("spurious", "Its top", "-mast broke"),
        ("missed", "Its top-mast", " broke"),
    ]


def test_heads_and_parses_move_to_the_piece_that_is_the_word():
    # The parse makes "Ana's" the head of "Ana's boat", which its surface does not.
    parse = [[Dependency(head, "dep") for head in (None, 0, 0, 2)]]
    gold = document("Ana's|boat|top-mast|there", Mention(0, 2), Mention(2, 4), dependencies=parse)
    predicted = document("Ana|'s|boat|top|-|mast|there", Mention(0, 1), Mention(5, 6, head=5))
    assert scores(gold, predicted, match="head")["resolution"]["f1"] == 1
    assert scores(gold, predicted)["mentions"]["f1"] == 0


def test_discontinuous_mentions_and_bare_antecedents_move_too():
    sides = []
    for tokens, parts, span in (
        (["ab", "c", "d", "e"], ((1, 2), (3, 4)), (0, 1)),
        (["a", "b", "c", "d", "e"], ((2, 3), (4, 5)), (0, 2)),
    ):
        anaphor = Mention(parts[0][0], parts[1][1], parts=parts)
        link = BridgingLink(anaphor, None, antecedent_span=span)
        sides.append(Document("d", [tokens], mentions=[anaphor], bridging=[link]))
    assert scores(*sides)["resolution"]["f1"] == 1


def test_a_mention_of_white_space_alone_is_refused():
    predicted = document("a| |bc", Mention(0, 1), Mention(1, 2), place="p:1")
    with pytest.raises(InputError, match="p:1: .*mention 1 .* white space"):
        scores(document("ab|c", Mention(0, 1), Mention(1, 2)), predicted)


@st.composite
def annotations(draw):
    """A document of `LETTERS`, and the characters of its mentions."""
    cuts = sorted(draw(st.sets(st.integers(1, len(LETTERS) - 1))) | {0, len(LETTERS)})
    tokens = [LETTERS[start:end] for start, end in pairwise(cuts)]
    spans = [(start, end) for end in range(len(cuts)) for start in range(end)]
    chosen = draw(st.lists(st.sampled_from(spans), min_size=1, unique=True))
    text = draw(st.sampled_from(["", " ", "\n\t"])).join(tokens)
    annotated = Document("d", [tokens], text, [Mention(*span) for span in chosen])
    return annotated, {"".join(tokens[start:end]) for start, end in chosen}


@given(annotations(), annotations(), annotations())
def test_mentions_match_exactly_if_their_characters_do(gold, a, b):
    ((aligned, *systems),) = pair_documents([gold[0]], [a[0]], [b[0]])
    for system, (_, strings) in zip(systems, (a, b), strict=True):
        assert system.tokens == aligned.tokens
        counts = count_document(aligned, system)
        assert counts["mentions.correct"] == len(gold[1] & strings)
        assert (counts["mentions.gold"], counts["mentions.predicted"]) == (
            len(gold[1]),
            len(strings),
        )
