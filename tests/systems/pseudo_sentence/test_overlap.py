import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.systems.pseudo_sentence.inputs import find_overlaps


def overlaps(text, *mentions):
    sentences = [sentence.split() for sentence in text.split("|")]
    mentions = [m if isinstance(m, Mention) else Mention(*m) for m in mentions]
    return [" ".join(pair) for pair in find_overlaps(Document("d", sentences, mentions=mentions))]


def test_case_is_ignored_and_determiners_count():
    text = "The boat sank | the Boat and a boat"
    assert overlaps(text, (0, 2), (3, 5), (6, 8)) == ["no no", "yes yes", "no yes"]


def test_the_same_sentence_does_not_count():
    assert overlaps("a dog bit a dog", (0, 2), (3, 5)) == ["no no", "no no"]


def test_earlier_words_count_only_inside_a_mention():
    assert overlaps("a dog barked | a dog", (3, 5)) == ["no no"]


def test_only_a_lone_pronoun_is_not_applicable():
    found = overlaps("It hit her | it hit her dog", (0, 1), (2, 3), (3, 4), (5, 6), (5, 7))
    assert found == ["NA NA", "NA NA", "NA NA", "NA NA", "no no"]


def test_the_head_comes_before_a_preposition_unless_the_corpus_says_otherwise():
    text = "the roof of the house | a roof | a house"
    assert overlaps(text, (0, 5), (5, 7), (7, 9))[1:] == ["no yes", "no no"]
    assert overlaps(text, Mention(0, 5, head=4), (5, 7), (7, 9))[1:] == ["no no", "no yes"]


@pytest.mark.parametrize(
    ("tree", "head"),
    [
        ("(NP (NP (DT the) (NN firm)) (VP (VBN based) (PP (IN in) (NP (NNP Ohio)))))", "firm"),
        ("(NP (NP (NNS jobs)) (ADJP (JJ available) (RB here)))", "jobs"),
        ("(NP (NP (DT the) (NN boat)) (SBAR (S (NP (PRP she)) (VP (VBD sold)))))", "boat"),
        ("(NP (DT a) (JJ big) (, ,) (JJ red) (NN boat))", "boat"),
        ("(NP (NP (NNP Ana) (POS 's)) (NN boat))", "boat"),
        ("(NP (NP (DT those)) (VP (VBG owning) (NP (NNS boats))))", "those"),
    ],
)
def test_a_constituency_tree_gives_the_head(tree, head):
    tags, words = map(list, zip(*re.findall(r"\(([^ ()]+) ([^ ()]+)\)", tree), strict=True))
    document = Document(
        "d",
        [[head], words],
        mentions=[Mention(0, 1), Mention(1, 1 + len(words))],
        tags=[["NN"], tags],
        parses=[f"(TOP (NP (NN {head})))", f"(TOP {tree})"],
    )
    assert find_overlaps(document)[1] == ("no", "yes")


def test_a_discontinuous_mention_is_its_parts():
    split = Mention(0, 3, parts=((0, 1), (2, 3)), head=2)
    assert overlaps("red uh boat | red boat", split, (3, 5))[1] == "yes yes"


@given(st.data(), st.lists(st.lists(st.sampled_from("abAB"), min_size=1, max_size=4), min_size=1))
def test_agrees_with_comparing_every_pair_in_any_order(data, sentences):
    sentences = sentences[:5]
    spans, offset = [], 0
    for number, words in enumerate(sentences):
        for end in range(1, len(words) + 1):
            spans += [
                (offset + start, offset + end, number, "".join(words[start:end]).lower())
                for start in range(end)
            ]
        offset += len(words)
    spans = data.draw(st.lists(st.sampled_from(spans), unique=True))
    document = Document("d", sentences, mentions=[Mention(*span[:2]) for span in spans])
    for (*_, sentence, string), overlap in zip(spans, find_overlaps(document), strict=True):
        earlier = [other for *_, number, other in spans if number < sentence]
        assert (overlap.string == "yes") == (string in earlier)
        assert (overlap.head == "yes") == any(other[-1] == string[-1] for other in earlier)
