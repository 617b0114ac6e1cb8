import pytest

from tests.review.samples import boat, links_of, reviewed

BOTH = links_of(boat())


def test_a_named_link_joins_two_of_our_mentions():
    document = reviewed(boat(), "+ 2 A Harbour < 1 a boat", threshold=0.1)
    assert links_of(document) == [("a harbour", "a boat"), *BOTH]
    assert (document.bridging[0].chosen_by, document.mentions[4].status) == ("judge", "bridging")


@pytest.mark.parametrize(
    "entry",
    [
        "+ 2 sailed < 1 a boat",
        "+ 1 a harbour < 1 a boat",
        "+ 9 a harbour < 1 a boat",
        "+ 1 a boat < 2 a harbour",
        "+ 2 it < 1 Ana",
        "+ 3 The mast < 1 Ana",
    ],
)
def test_it_needs_a_first_mention_an_earlier_antecedent_and_no_open_question(entry):
    assert reviewed(boat(), entry).to_json() == boat().to_json()


def test_it_replaces_a_doubted_link_but_no_accepted_one():
    assert links_of(reviewed(boat(), "Q2 N", "+ 3 the quay < 1 Ana"))[1] == ("the quay", "Ana")
    document = boat()
    document.bridging[1].confirmed_by = "person"
    assert links_of(reviewed(document, "+ 3 the quay < 1 Ana")) == BOTH
