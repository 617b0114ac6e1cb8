"""Entities from chances that are given, so that a test shows what the words overrule."""

import re

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin import Document
from bridging_plugin.systems.cascade.chains import Chains, Cues


def chain(rows, cues=None, reach=150):
    zeros = torch.zeros(len(rows), dtype=torch.long)
    return Chains(reach).extend(torch.tensor(rows), zeros, zeros, cues)


def entities(marked, speakers=None, reach=150):
    """`[words]` is a mention that the network thinks new, and `[words<2]` one that it links two
    mentions back. A `*` in front makes it a person. Returns each mention's entity."""
    sentences, mentions, rows = [], [], []
    for line in marked.split("|"):
        sentences.append(words := [])
        for person, inside, back, word in re.findall(r"(\*?)\[(.*?)(?:<(\d))?\]|(\S+)", line):
            start = sum(map(len, sentences))
            words += (word or inside).split()
            if inside:
                mentions.append((start, sum(map(len, sentences)), bool(person)))
                rows.append([float(option == int(back or 0)) for option in range(5)])
    spoken = speakers and [[name] * len(s) for name, s in zip(speakers, sentences, strict=True)]
    cues = Cues(Document("d", sentences, speakers=spoken))
    return chain(rows, [cues.of(*mention) for mention in mentions], reach).ids.tolist()


def test_the_dummy_must_beat_all_antecedents_together():
    rows = [[1.0, 0, 0], [0.6, 0.4, 0], [0.4, 0.25, 0.35]]
    assert chain(rows).ids.tolist() == [0, 1, 0]


def test_chances_of_the_entity_and_of_its_first_mention():
    found = chain([[1.0, 0, 0], [0.2, 0.8, 0], [0.1, 0.5, 0.4]])
    assert found.chances.tolist() == pytest.approx([1, 0.8, 0.9])
    assert found.traced.tolist() == pytest.approx([1, 0.8, 0.5 * 0.8 + 0.4])


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("*[Ines] : [I] left .|*[Bo] : [I<2] stayed .", [0, 0, 2, 2]),
        ("*[Ines] : Did [you] ?|*[Bo] : [I<3] did . Did [you<1] ?", [0, 1, 1, 1, 0]),
        ("[Q] : [I] ask .|[A] : [I<2] answer .", [0, 0, 2, 2]),
        ("*[Ines] : [I] left .|*[Bo] : She said “ [I<2] left ” .", [0, 0, 2, 0]),
        ("[Pros] : [I] like it .|[Cons] : [I<2] paid .", [0, 1, 2, 1]),
        ("10:02 *[Ines] : [I] left .|10:03 *[Bo] : [I<2] stayed .", [0, 0, 2, 2]),
    ],
)
def test_labels_in_the_text_settle_i_and_you(marked, expected):
    assert entities(marked) == expected


@pytest.mark.parametrize(("chance", "keys"), [(0.25, ("bo",)), (0.05, ())])
def test_a_label_is_a_speaker_unless_it_is_surely_no_person(chance, keys):
    cues = Cues(Document("d", [["Bo", ":", "I", "left"]]))
    cues.of(0, 1, chance)
    assert cues.of(2, 3, 1.0).keys == keys


def test_the_speakers_layer_settles_them_too():
    marked = "[I] saw [you<1] .|[I<2] saw [you] .|[My] turn , *[Bo] .|[I] win ."
    assert entities(marked, ["Ines", "Bo", "Ines", "-"]) == [0, 1, 1, 0, 0, 1, 6]


def test_a_name_is_found_again_beyond_the_networks_reach():
    marked = "*[Ines Okoro] saw [a cat] , [a dog] , [Lima] and [rain] .|"
    assert entities(marked + "*[Ines Okoro 's] cat", reach=2)[-1] == 0
    assert entities(marked + "*[Okoro] left", reach=2)[-1] == 0
    assert entities(marked + "*[Bo Okoro] left", reach=2)[-1] == 5
    # Within reach, the network has seen the short form and judged it.
    assert entities(marked + "[Lima] fell", reach=2)[-1] == 5
    assert entities(marked + "[Lima] fell", reach=1)[-1] == 3


def test_the_network_says_who_holds_an_office():
    assert entities("*[The Prime Minister] quit .|*[The Prime Minister] took over .") == [0, 1]
    assert entities("*[The Prime Minister] quit .|*[The Prime Minister<1] wept .") == [0, 0]
    assert entities("*[Ines Okoro] quit .|*[Ines Okoro] wept .") == [0, 0]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[The left wing] bent .|[It<1] broke .|[The right wing<1] held .", [0, 0, 2]),
        ("[Room 4] is free .|[Room 7<1] is not .", [0, 1]),
        ("[A red car] came .|[The first car<1] left .|[The red car<1] stayed .", [0, 0, 0]),
        ("[The first actor 's coat] tore .|[The second act 's coat<1] too .", [0, 0]),
        ("[The black and white photograph] fell .|[The black and white photograph<1]", [0, 0]),
        ("[A red and white bus] came .|[The red bus<1] left .|[The white bus<1] too .", [0, 0, 0]),
        ("[The red and white flag] rose .|[The blue and white flag<1] fell .", [0, 1]),
        ("[The north east wing] burned .|[The north west wing<1] stood .", [0, 1]),
        ("[The rear door] stuck .|[The back door<1] gave .|[The front door<1] held .", [0, 0, 2]),
        ("[The old road] shut .|[The new road<1] opened .", [0, 1]),
        ("[A grey cat] came .|[The gray cat<1] left .", [0, 0]),
        ("[The top shelf] bent .|[The upper shelf<1] fell .|[The middle shelf<1] too .", [0, 0, 2]),
        ("[The centre lane] shut .|[The middle lane<1] opened .|[The left lane<1]", [0, 0, 2]),
        ("[The north gate] shut .|[The northern gate<1] opened .|[The southern gate<1]", [0, 0, 2]),
    ],
)
def test_contrasting_words_keep_entities_apart(marked, expected):
    assert entities(marked) == expected


@given(st.lists(st.lists(st.sampled_from(["I", "A", ":", "'s", ",", "the", '"', ""]), max_size=5)))
def test_any_span_has_a_cue_whose_keys_come_from_the_text(sentences):
    document = Document("d", sentences)
    cues = Cues(document)
    for start in range(len(document.tokens)):
        for end in range(start + 1, len(document.tokens) + 1):
            assert all(key in document.text.lower() for key in cues.of(start, end, True).keys)
