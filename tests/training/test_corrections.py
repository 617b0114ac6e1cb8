"""What counts as a correction, what gives way to one, and which threshold is fitted."""

import pytest

from bridging_plugin.dataset_readers.corrected import links_win
from bridging_plugin.document import BridgingLink
from bridging_plugin.errors import BridgingWarning
from bridging_plugin.training.corrections import best_threshold, disagreements
from tests.explicit.texts import annotated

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
