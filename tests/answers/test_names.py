from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin import Document, Mention
from bridging_plugin.answers.names import add_heads_and_names
from bridging_plugin.answers.phrases import guess_head
from bridging_plugin.core.document import Dependency
from bridging_plugin.text.heads import find_head
from bridging_plugin.text.lexicon import listed
from tests.answers.texts import annotated

WORDS = sorted(listed("the a of and , - ' ( 's Ana Bay May 4 $ to she that her old boats sailed"))


@pytest.mark.parametrize(
    "phrase",
    [
        "the old *boat that sank",
        "*Ana Ruiz",
        "Dr. *Ruiz",
        "Hudson *Bay",
        "the *sails and ropes",
        "red and green *lights",
        "the flimsy , wobbly *lid",
        "Flimsy , leaking and noisy *lids",
        "the *trophy , dented by all",
        "the *company , called Nordia",
        "the *boat she bought",
        "*boats built in Oban",
        "a man - of - war *jellyfish",
        "all the *ropes",
        "*Room 4",
        "May *4 , 1990",
        "*$ 20",
        "*something new",
        "they have *left the harbour",
        "to *sail home",
        "the *captain 's",
    ],
)
def test_heads_follow_universal_dependencies(phrase):
    words = phrase.split()
    assert "*" in words[guess_head([word.lstrip("*") for word in words])]


@given(st.lists(st.sampled_from([*WORDS, "", "\u200b"]), min_size=1, max_size=30))
def test_any_words_have_a_head_among_them_and_a_name(words):
    document = Document("d", [words], mentions=[Mention(0, len(words), 0)])
    assert 0 <= add_heads_and_names(document).mentions[0].head < len(words)
    assert " ".join(document.text.split()).startswith(document.entities[0].name.removesuffix(" …"))


@pytest.mark.parametrize(
    ("notation", "name"),
    [
        ("{CalMac, which operates the route|0}, said {it|0} was sorry.", "CalMac"),
        ("{Its|0} charger came with {the phone we ordered|0}.", "the phone"),
        ("We met {a sailor|0}. {Ana Ruiz|0} waved.", "Ana Ruiz"),
        ("We met {a sailor|0 person 1}. {Ana Ruiz|0 person 0.2} waved.", "a sailor"),
        ("We saw {Ana's|0} boat.", "Ana"),
        ("We saw {the flimsy, wobbly lid|0}.", "the flimsy, wobbly lid"),
        ("We saw {the Bank of England in London|0}.", "the Bank of England"),
        ("We saw {a lot of boats from Oban|0}.", "a lot of boats"),
        ("We saw {Ana and Ben|0}.", "Ana and Ben"),
        ("We saw {the “Mary”, a yacht|0}.", "the “Mary”"),
        ("We saw {a\n red boat|0}.", "a red boat"),
        ("{It|0} sank and we lost {it|0}.", "It"),
        ("Ana: {I|0} rowed.\nBen: Yes.\nAna: Far.", "Ana"),
        ("Pros: {I|0} like it.", "I"),
        ('Ana: He said "{I|0} rowed".\nAna: Far.', "I"),
    ],
)
def test_an_entity_is_named_by_its_best_mention(notation, name):
    assert [entity.name for entity in annotated(notation).entities] == [name]


def test_given_speakers_name_the_first_person():
    document = annotated("{I|0} saw {you|1}.", speakers=[["Ana"] * 4])
    assert [entity.name for entity in document.entities] == ["Ana", "you"]


def test_a_guessed_head_reaches_no_model_and_yields_to_a_parse():
    document = add_heads_and_names(annotated("{Ana Ruiz|0} rowed"))
    (mention,) = document.mentions
    assert (mention.head, find_head(document, mention)) == (0, 1)
    assert document.unannotated(keep_mentions=True).mentions[0].head is None
    arcs = [[Dependency(1, "compound"), Dependency(2, "nsubj"), Dependency(None, "root")]]
    parsed = replace(annotated("{Ana Ruiz|0} rowed"), dependencies=arcs)
    assert add_heads_and_names(parsed).mentions[0].head == 1
