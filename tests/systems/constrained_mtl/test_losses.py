from math import log

import pytest
import torch

from bridging_plugin.core.document import BridgingLink, Document, Mention
from bridging_plugin.network.inputs import UNLABELLED, Targets, targets_of
from bridging_plugin.network.layers import likelihood
from bridging_plugin.systems.constrained_mtl.losses import Scores, link_losses, margin_likelihood
from bridging_plugin.systems.constrained_mtl.settings import LinkCosts, LossSettings

CPU = torch.device("cpu")


def logs(*rows):
    return torch.tensor(rows, dtype=torch.float).log()


def mask(*rows):
    return torch.tensor(rows, dtype=torch.bool)


def test_likelihood_sums_the_right_options_and_skips_rows_without_one():
    scores = logs([1, 2, 5], [1, 1, 0], [1, 1, 1])
    gold = mask([0, 1, 1], [1, 0, 0], [0, 0, 0])
    assert likelihood(scores, gold).item() == pytest.approx(-log(7 / 8) - log(1 / 2))


def test_the_margin_likelihood_raises_each_wrong_option_by_its_cost():
    costs = LinkCosts(false_link=log(2), false_new=log(3), wrong_link=log(5))
    scores = logs([1, 1, 1], [1, 4, 2], [1, 0, 1])
    # No anaphor, an anaphor, and one whose antecedent is masked.
    gold = mask([1, 0, 0], [0, 1, 0], [0, 1, 0])
    expected = -log(1 / (1 + 2 + 2)) - log(4 / (3 + 4 + 2 * 5))
    assert margin_likelihood(scores, gold, costs).item() == pytest.approx(expected)


def test_the_joint_likelihood_has_one_dummy_for_both_tasks():
    scores = Scores(logs([1, 2], [1, 2], [1, 2]), logs([1, 5], [1, 5], [1, 5]), None)
    # A new mention, a bridging anaphor and an old mention.
    targets = Targets(mask([1, 0], [0, 1], [1, 0]), mask([1, 0], [1, 0], [0, 1]), None)
    settings = LossSettings(kind="joint_likelihood")
    losses = link_losses(settings, scores, targets, mask([0], [0], [0]), training=True)
    assert losses["bridging"].item() == pytest.approx(-log(1 / 8) - log(2 / 8) - log(5 / 8))
    assert "coreference" not in losses


@pytest.mark.parametrize(
    ("first", "later", "training", "rows"),
    [(0, 0, True, [1]), (1, 0, True, [0, 1]), (0, 1, True, [1, 2]), (0, 0, False, [0, 1, 2])],
)
def test_undersampling_drops_whole_rows_but_no_anaphor(first, later, training, rows):
    scores = Scores(logs([1, 1], [1, 2], [1, 4]), None, None)
    targets = Targets(mask([1, 0], [0, 1], [1, 0]), mask([1, 0], [1, 0], [0, 1]), None)
    rates = {"first_mention": first, "later_mention": later}
    settings = LossSettings(kind="likelihood", undersampling=rates)
    loss = link_losses(settings, scores, targets, mask([0], [0], [0]), training)["bridging"]
    assert loss.item() == pytest.approx(sum([log(2), log(3 / 2), log(5)][row] for row in rows))


def test_targets_accept_any_mention_of_the_antecedents_entity():
    boat, it, ana, mast, result, far = mentions = [
        Mention(index, index + 1, entity, status)
        for index, (entity, status) in enumerate(
            [(1, "new"), (1, "old"), (2, None), (3, "bridging"), (4, "odd"), (1, "old")]
        )
    ]
    links = [BridgingLink(mast, boat), BridgingLink(result, None, antecedent_span=(6, 7))]
    document = Document("d", [list("abcdefg")], mentions=mentions[::-1], bridging=links)
    targets = targets_of(document, ["new", "old", "bridging"], 3, CPU)
    dummy = [1, 0, 0, 0]
    assert targets.bridging.int().tolist() == [dummy, dummy, dummy, [0, 0, 1, 1], [0] * 4, dummy]
    # The last mention's antecedent is four back, and out of reach.
    assert targets.coreference.int().tolist() == [dummy, [0, 1, 0, 0], *[dummy] * 3, [0] * 4]
    assert targets.statuses.tolist() == [0, 1, UNLABELLED, 2, UNLABELLED, 1]


def test_unannotated_layers_give_no_loss():
    document = Document("d", [["a", "b"]], mentions=[Mention(0, 1), Mention(1, 2)])
    targets = targets_of(document, [], 1, CPU)
    scores = Scores(logs([1, 0], [1, 1]), logs([1, 0], [1, 1]), None)
    assert link_losses(LossSettings(), scores, targets, mask([0], [0]), training=True) == {}
