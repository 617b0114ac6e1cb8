import math
from types import SimpleNamespace

import pytest
import torch

from bridging_plugin.systems.cascade.member import Ranking
from bridging_plugin.systems.cascade.network import decode_links
from bridging_plugin.systems.cascade.settings import LinkSettings


def links(
    size=1, passed=True, candidates=(1.0, 1.0, 1.0), encloses=(0, 0, 0), others=0, **settings
):
    """Mention 3 has three candidates. The nearest is likeliest, but the other two corefer."""
    antecedents = torch.tensor([[[0.5, 0.1, 0.4]], [[0.3, 0.4, 0.3]]]).log()
    scores = SimpleNamespace(
        anaphors=torch.tensor([3]),
        passed=torch.tensor([passed]),
        ranking=Ranking(antecedents, torch.tensor([[0.9], [0.7]]).logit(), torch.zeros(2, 1, 0)),
        same_entity=torch.tensor([[[1.0, 0, 0], [0, 1, 1], [0, 1, 1]]]),
        anaphor_chances=torch.tensor([0.5]),
        candidate_chances=torch.tensor([candidates]),
        encloses=torch.tensor([encloses]).bool(),
    )
    analysis = SimpleNamespace(
        antecedents=scores,
        entities=SimpleNamespace(sizes=torch.tensor([1, 2, 1, size])),
        classes=SimpleNamespace(screen=torch.zeros(2, 4)),
    )
    found = decode_links(LinkSettings(**settings), analysis, others)
    return [
        (anaphor, *choice)
        for anaphor, *choices in zip(*(column.tolist() for column in found[:3]), strict=True)
        for choice in zip(*choices, strict=True)
        if choice[0]
    ]


def test_the_likeliest_entity_wins_and_the_chances_multiply():
    assert links() == [(3, 3, pytest.approx(0.5 * 0.8 * 0.6))]


def test_a_doubtful_span_gives_way_to_its_entitys_other_mention_and_then_to_another_entity():
    assert links(candidates=(1.0, 0.9, 0.6)) == [(3, 2, pytest.approx(0.5 * 0.8 * 0.6 * 0.9))]
    assert links(candidates=(1.0, 0.6, 0.6), threshold=0) == [
        (3, 1, pytest.approx(0.5 * 0.8 * 0.4))
    ]


def test_the_threshold_applies_to_the_calibrated_score():
    calibration = {"slope": 2, "intercept": math.log(19)}
    # The odds of 0.24 are 6/19, so the calibrated odds are 36/19.
    assert links(calibration=calibration, threshold=0.6) == [(3, 3, pytest.approx(36 / 55))]
    assert links(threshold=0.25) == []


def test_no_link_from_an_old_mention_or_one_ranked_only_for_the_loss():
    assert links(size=2) == links(passed=False) == []


def test_with_cues_a_mention_never_links_to_one_around_it():
    assert links(encloses=(0, 1, 1)) == links()
    assert links(encloses=(0, 1, 1), cues=True, threshold=0) == [(3, 1, pytest.approx(0.16))]
    assert links(encloses=(1, 1, 1), cues=True, threshold=0) == []


def test_alternatives_are_the_other_entities():
    assert links(others=5) == [(3, 3, pytest.approx(0.24)), (3, 1, pytest.approx(0.16))]
