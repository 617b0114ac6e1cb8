import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.systems.constrained_mtl.departures import agreeing_statuses, link_to_entities
from bridging_plugin.systems.constrained_mtl.losses import Scores
from bridging_plugin.systems.constrained_mtl.network import Decisions, decode
from bridging_plugin.systems.constrained_mtl.settings import DecodingSettings


def logs(*rows):
    return torch.tensor(rows, dtype=torch.float).log()


ALONE = [1, 0, 0, 0]


def test_ties_go_to_the_dummy_and_then_to_the_nearest():
    bridging = logs([1, 0, 0], [1, 1, 0], [1, 2, 2])
    decisions = decode(DecodingSettings(), Scores(bridging, None, None))
    assert decisions.antecedents.tolist() == [-1, -1, 1]
    assert decisions.entities is None


def test_joint_decoding_lets_coreference_win_the_row():
    bridging, coreference = logs([1, 0], [1, 2], [1, 6]), logs([1, 0], [1, 5], [1, 3])
    decisions = decode(DecodingSettings(method="joint"), Scores(bridging, coreference, None))
    assert decisions.entities.tolist() == [0, 0, 1]
    assert decisions.antecedents.tolist() == [-1, -1, 1]
    assert decisions.confidences[2].item() == pytest.approx(0.6)


@pytest.mark.parametrize(("threshold", "antecedent"), [(0.69, 0), (0.71, -1)])
def test_an_entitys_mentions_pool_their_chances(threshold, antecedent):
    coreference = logs(ALONE, [1, 9, 0, 0], ALONE, ALONE)
    bridging = logs(ALONE, ALONE, ALONE, [30, 28, 20, 22])
    chains = decode(DecodingSettings(), Scores(bridging, coreference, None))
    decisions = link_to_entities(chains, bridging, threshold)
    assert decisions.antecedents.tolist() == [-1, -1, -1, antecedent]
    if antecedent >= 0:
        assert decisions.confidences[3].item() == pytest.approx(0.42)


def test_no_mention_bridges_to_its_own_entity():
    scores = logs([1, 0], [1, 9])
    decisions = link_to_entities(
        decode(DecodingSettings(), Scores(scores, scores, None)), scores, 0.5
    )
    assert decisions.antecedents.tolist() == [-1, -1]


@given(st.lists(st.integers(0, 3), max_size=40))
def test_entities_are_the_chains_of_chosen_antecedents(steps):
    steps = [min(step, row) for row, step in enumerate(steps)]
    scores = torch.nn.functional.one_hot(torch.tensor(steps, dtype=torch.long), 4).float()
    expected = []
    for step in steps:
        expected.append(expected[-step] if step else len(set(expected)))
    assert decode(DecodingSettings(), Scores(scores, scores, None)).entities.tolist() == expected


def test_statuses_agree_with_links_and_chains():
    is_old, is_bridging = torch.tensor([[1, 0, 0, 0], [0, 1, 1, 0]], dtype=torch.bool)
    logits = torch.tensor([[9.0, 8, 7, 0], [0, 1, 2, 9], [0, 1, 2, 9]])
    decisions = Decisions(torch.tensor([0, 0, 1]), torch.tensor([-1, -1, 0]), None)
    assert agreeing_statuses(decisions, logits, is_bridging, is_old).tolist() == [3, 0, 2]
