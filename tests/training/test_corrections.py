"""What counts as a correction, what gives way to one, and which threshold is fitted."""

import pytest

from bridging_plugin.core.document import BridgingLink
from bridging_plugin.dataset_readers.corrected import is_partial, links_win, status_roles
from bridging_plugin.errors import BridgingWarning
from bridging_plugin.training.corrections import best_threshold, disagreements
from tests.answers.texts import annotated

TEXT = "{Ana|0} saw {a boat|1} and {it|1} had {the mast|2} and {the sail|3}"
ANA, BOAT, IT, MAST, SAIL = range(5)


def linked(*links):
    document = annotated(TEXT)
    own = document.mentions
    document.bridging = [BridgingLink(own[a], own[b], [], score) for a, b, score in links]
    return document


def test_another_mention_of_the_entity_is_no_correction():
    own = linked((MAST, BOAT, None))
    assert disagreements(own, linked((MAST, IT, 0.5))) == set()
    assert disagreements(own, linked((MAST, ANA, 0.5), (SAIL, IT, 0.5))) == {(7, 9), (10, 12)}
    assert disagreements(own, linked()) == {(7, 9)}


@pytest.mark.parametrize(
    ("right", "wrong", "low", "high"),
    [(0.6, 0.4, 0.4, 0.5), (0.06, 0.01, 0, 0.05), (0.9, 0.01, 0.1, 0.125)],
)
def test_the_threshold_moves_only_as_far_as_it_must(right, wrong, low, high):
    own, predicted = linked((MAST, BOAT, None)), linked((MAST, IT, right), (SAIL, IT, wrong))
    assert low < best_threshold([own] * 10, [predicted] * 10, usual=0.125) <= high
    assert best_threshold([own] * 9, [predicted] * 9, usual=0.125) is None


def test_statuses_and_entities_give_way_to_links():
    document = linked((IT, ANA, None), (SAIL, BOAT, None))
    statuses = ["new", "new", "old", "bridging", "bridging"]
    for mention, status in zip(document.mentions, statuses, strict=True):
        mention.status = status
    with pytest.warns(BridgingWarning) as caught:
        (settled,) = links_win([document], ["bridging"])
    assert [m.status for m in settled.mentions] == ["new", "new", None, None, "bridging"]
    assert len(settled.clusters) == 5
    assert [str(w.message).split("first ")[1][:5] for w in caught] == ["'the ", "'it' ", "'it' "]
    assert [m.status for m in document.mentions] == statuses


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        ("new new old mediated/bridging mediated/bridging", (["mediated/bridging"], None)),
        ("new new given part bridging", (["part", "bridging"], "given")),
        ("mediated new old mediated mediated", ([], None)),
        ("new new old new new", (["bridging", "comparative"], None)),
    ],
)
def test_a_new_status_takes_the_role_of_the_mentions_that_carry_it(statuses, expected):
    document = linked((MAST, BOAT, None), (SAIL, BOAT, None))
    for mention, status in zip(document.mentions, statuses.split(), strict=True):
        mention.status = status
    known = ["new", "old", "bridging", "comparative"]
    assert status_roles([document], known, known[2:]) == expected


@pytest.mark.parametrize(
    ("kept", "expected"),
    [
        ([BOAT, MAST], True),
        ([BOAT, IT, MAST], True),
        ([ANA, BOAT, IT, MAST], False),
        ([ANA, BOAT, IT, MAST, SAIL], False),
    ],
)
def test_mentions_are_partial_where_most_are_missing_or_linked(kept, expected):
    own = linked((MAST, BOAT, None))
    own.mentions = [own.mentions[index] for index in kept]
    assert is_partial([own], [linked()]) == expected
