"""Explicit text says nothing false, and breaks no sentence."""

import pytest

from bridging_plugin.answers.names import antecedent_names
from bridging_plugin.answers.pairs import Pairs
from tests.answers.texts import annotated

PART = "entity-meronomy"


@pytest.mark.parametrize(
    "notation",
    [
        "{No passengers|0} were hurt. {They|0} were taken to a hotel.",
        "{Neither boat|0} sank. We sold {it|0}.",
        "{A tenant|0} may paint {{his|0} or {her|0} flat|1}.",
        "{A tenant|0} may paint if {he|0} / {she|0} asks.",
        "Greta bought {a kite|0}. {It|0} was snowing, so we stayed in.",
        "Greta bought {a kite|0}. {It|0} seems that we won.",
    ],
)
def test_a_pronoun_without_a_referent_of_its_own_gets_no_name(notation):
    document = annotated(notation)
    assert document.insertions() == document.insertions(replace=True) == []


@pytest.mark.parametrize(
    ("notation", "brackets"),
    [
        ("{Greta|0} travelled on {her|0} own.", "her [Greta's] own"),
        ("{Greta|0} did {her|0} best.", "her [Greta"),
        ("{My parrot|0} bites. Give {him|0} your hand.", "him [my parrot]"),
        ("{A customer|0} rang. {They|0} want it and {they|0}'re angry.", "They [the customer]"),
        ("{He|0} is {a fraud|0}.", "He [the fraud] is"),
        ("I told {a joke|0}. {It|0} was a bad joke.", "It [the joke] was"),
        ("{Ana|0} came. We gave {{her|0} flowers|1}.", "her [Ana"),
        ("{Halloran's|0 organization} shut. {It|0} lost money.", "It [Halloran's] lost"),
        ("{Passengers|0 person} waited. Nobody told {them|0} why.", "them [Passengers]"),
        ("{The roofers|0} rang. {They|0}'d've finished.", "They'd've [the roofers] finished"),
        ("{The builders|0} rang, {they|0}re late.", "theyre [the builders] late"),
        ("{Far too many boats|0} came. {They|0} sank.", "They [Far too many boats]"),
        ("{The cooks|0} did {their|0} best.", "their [the cooks'] best"),
        ("Shoot {short video|0 abstract} and join {them|0}.", "them [short video]"),
        ("{Many boats|0} came. {They|0} sank.", "They [many boats]"),
        ("{Every boat|0} has {its|0} day.", "its [every boat's]"),
        ("We saw {the boats|0}, and sold {them|0} all.", "them [the boats] all"),
        ("We saw {boats|0}, and sold one of {them|0}.", "them [boats]"),
        ("{The boat|0} floats, doesn't {it|0}?", "it [the boat]?"),
        ("We met {the cooks|0}, and {their|0} a joy.", "their [the cooks']"),
        ('"I love {my boat|0}," Ana said. Ben sold {it|0}.', "it [my boat]"),
    ],
)
def test_a_pronoun_stays_where_its_name_might_not_fit(notation, brackets):
    document = annotated(notation)
    assert document.insertions(replace=True) == []
    assert brackets in document.explicit_text()


@pytest.mark.parametrize(
    ("notation", "ending"),
    [
        ("{A customer|0} rang. We paid {them|0}.", "We paid the customer."),
        ("{Two men|0} came. {They|0} left.", "The two men left."),
        ("{The soup|0} came. {It|0} was cold.", "The soup was cold."),
        ("{The lid|0} came. {It|0}'s hard to open.", "The lid's hard to open."),
        ("{{Oban's|0 place} pier|1} shut. {It|0} lost money.", ". Oban lost money."),
        ("We met {the young Danes|0}. {Their|0} dog ran.", "The young Danes' dog ran."),
        ("I love {my boat|0}. Ben sold {it|0}.", "Ben sold my boat."),
        (
            "{Victor|0} rang {{his|0} mother|1}. We had {{her|1} purse|2}. {It|2} was wet.",
            ". Victor's mother's purse was wet.",
        ),
    ],
)
def test_a_name_that_fits_replaces_its_pronoun(notation, ending):
    assert annotated(notation).explicit_text(replace=True).endswith(ending)


@pytest.mark.parametrize(
    ("opening", "joint"),
    [("{Five presets|0} exist. Three are fixed", "of"), ("{Five presets|0} are fixed", "besides")],
)
def test_the_others_belong_to_a_whole_if_the_numbers_add_up(opening, joint):
    document = annotated(opening + ", but not {the other two|1}.", (1, 0, "comparison", 0.9))
    assert document.explicit_text().endswith(f"two [{joint} the five presets].")


def test_a_link_that_would_not_read_as_part_of_its_sentence_needs_brackets():
    notation = "See {a clinic|0}. {Everyone|1} likes {a bigger place|2}."
    document = annotated(notation, (1, 0, PART, 0.9), (2, 0, "comparison-relative", 0.9))
    assert (len(document.insertions()), document.insertions(replace=True)) == (2, [])


def test_an_owner_is_not_parted_from_what_it_owns():
    notation = "Take {the K7|0}. {{The kettle's|1} handle|2} cracked."
    assert annotated(notation, (1, 0, PART, 0.9)).insertions() == []


def test_a_link_and_its_insertion_share_a_name_that_says_what_the_thing_is():
    notation = (
        "Keep {this product|0} dry. Fill {the kettle|0}. Dry {this product|0} and {the lid|1}."
    )
    document = annotated(notation, (1, 0, PART, 0.6))
    assert antecedent_names(document) == ["the kettle"]
    assert document.explicit_text(link_threshold=0.6).endswith("the lid [of the kettle].")


def rows(document):
    pairs = Pairs(lambda noun: noun.removesuffix("s"), 1)
    pairs.add(document, document.bridging)
    return {(whole, part): pair for whole, part, pair in pairs}


def test_nested_anaphors_with_one_noun_count_once():
    notation = "Take {a radio|0}. {{The cable|1} they include|2} is short."
    document = annotated(notation, (1, 0, PART, 0.6), (2, 0, PART, 0.7))
    assert document.explicit_text().endswith("The cable [of the radio] they include is short.")
    assert rows(document)["radio", "cable"].links == 1


def test_a_pair_has_every_type_its_compound_and_its_own_spelling():
    notation = "{A radio|0}: {the charging port|1}, {the dials|2}. {A clock|3}: {the dial|4}."
    document = annotated(notation, (1, 0, PART, 1), (2, 0, PART, 1), (4, 3, PART, 1))
    document.bridging[-1].types.append("set-member")
    found = rows(document)
    assert found.keys() == {("radio", "charging port"), ("radio", "dials"), ("clock", "dial")}
    assert found["clock", "dial"].types == {PART: 1, "set-member": 1}
