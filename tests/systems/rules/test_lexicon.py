"""The shipped data, against what any speaker of English knows."""

import pytest

from bridging_plugin.systems.rules import lexicon


@pytest.mark.parametrize(
    "pair",
    """doors/door cities/city movies/movie classes/class churches/church buses/bus uses/use
    houses/house wives/wife chairmen/chairman series/series species/species""".split(),  # noqa: SIM905
)
def test_singular(pair):
    plural, singular = pair.split("/")
    assert lexicon.singular(plural) == singular


def test_relational_nouns_take_an_argument():
    assert lexicon.takes_argument("husband")
    assert not lexicon.takes_argument("child")
    assert lexicon.argument_ratio("zeugma") is None


def test_connectivity_has_a_direction():
    assert lexicon.connectivity("door", "house") > 0
    assert lexicon.connectivity("house", "door") is None


def test_parts_are_inherited_but_not_from_vague_wholes():
    assert lexicon.is_part_of("roof", "hotel")
    assert not lexicon.is_part_of("hotel", "roof")
    assert not lexicon.is_part_of("baker", "people")
