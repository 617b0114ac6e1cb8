"""The constraints and losses on a three-span example that was worked out on paper.

IS logits are (old, bridging, new). Rows are written in text order: dummy, span 1, span 2.
"""

import pytest
import torch

from bridging_plugin.network.inputs import Targets
from bridging_plugin.network.layers import with_dummy
from bridging_plugin.systems.constrained_mtl.constraints import Evidence, constrain, margin
from bridging_plugin.systems.constrained_mtl.losses import (
    Scores,
    link_losses,
    max_margin,
    status_loss,
)
from bridging_plugin.systems.constrained_mtl.network import decode
from bridging_plugin.systems.constrained_mtl.settings import (
    BridgingCosts,
    ConstraintSettings,
    DecodingSettings,
    LossSettings,
    StatusCosts,
)

NONE = -torch.inf
OLD, BRIDGING, NEW = torch.eye(3, dtype=torch.bool)
OFF = dict.fromkeys(["p1", "p2", "p3", "p4", "p5"], 0)


def raw(two_to_one, three_to_one, three_to_two):
    """Candidates come nearest first."""
    rows = [[NONE, NONE], [two_to_one, NONE], [three_to_two, three_to_one]]
    return torch.tensor(rows, dtype=torch.float64, requires_grad=True)


def in_text_order(scores):
    return [scores[0, [0]].tolist(), scores[1, [0, 1]].tolist(), scores[2, [0, 2, 1]].tolist()]


def options(*rows):
    """Each span's right antecedents, 0 being the dummy, as a mask."""
    mask = torch.zeros(3, 3, dtype=torch.bool)
    for span, antecedents in enumerate(rows, start=1):
        for antecedent in antecedents:
            mask[span - 1, span - antecedent if antecedent else 0] = True
    return mask


class Example:
    def __init__(self, logits, bridging, coreference):
        self.logits = torch.tensor(logits, dtype=torch.float64, requires_grad=True)
        self.bridging, self.coreference = raw(*bridging), raw(*coreference)

    def scores(self, **gammas):
        seen = Evidence(
            with_dummy(self.bridging),
            with_dummy(self.coreference),
            margin(self.logits, BRIDGING),
            margin(self.logits, OLD),
            pairs=None,
        )
        final = constrain(ConstraintSettings(**gammas), seen)
        return Scores(final.bridging, final.coreference, self.logits)


@pytest.fixture
def main():
    return Example([[0, -1, 2], [2, 1, 0], [0, 3, 1]], (1.5, -0.5, -0.25), (1.5, 0.1, -1))


@pytest.fixture
def edges():
    return Example([[0, 4, 0], [20, 0, 0], [1, 1, 0]], (9.75, 0.5, -2), (-0.5, -1, 2))


A = Targets(options([0], [0], [1, 2]), options([0], [1], [0]), torch.tensor([2, 0, 1]))
B = Targets(options([0], [0], [1]), options([0], [0], [0]), torch.tensor([2, 2, 1]))
THREE_TO_ONE = options([], [], [1])[:, 1:]


def close(expected):
    return pytest.approx(expected, abs=1e-6)


def assert_rows(scores, expected):
    assert in_text_order(scores) == [close(row) for row in expected]


def losses(scores, targets, rule_links=THREE_TO_ONE):
    terms = link_losses(LossSettings(), scores, targets, rule_links, training=True)
    logits = scores.status.float()
    return terms | {"status": status_loss(logits, targets.statuses, BRIDGING, StatusCosts())}


def test_final_scores(main):
    scores = main.scores()
    assert_rows(scores.coreference, [[0], [-0.05, 1.5], [0, -0.05, -1.15]])
    assert_rows(scores.bridging, [[0], [0, -0.5], [-1, -0.5, -0.25]])


def test_no_candidates_the_clamp_on_p5_and_tied_logits(edges):
    scores = edges.scores()
    assert_rows(scores.coreference, [[0], [-1, -0.5], [0, -1, 2]])
    assert_rows(scores.bridging, [[-2], [0, -0.25], [0, -1.5, -4]])


@pytest.mark.parametrize(
    ("name", "task", "column", "in_main", "in_edges"),
    [
        ("p1", "bridging", 0, [0, 0, 2], [4, 0, 0]),
        ("p2", "coreference", 0, [0, 1, 0], [0, 20, 0]),
        ("p3", "bridging", 1, [1, 0], [20, 0]),
        ("p4", "coreference", 1, [0, 3], [0, 0]),
    ],
)
def test_each_penalty_alone(main, edges, name, task, column, in_main, in_edges):
    for example, expected in ((main, in_main), (edges, in_edges)):
        free, penalized = example.scores(**OFF), example.scores(**OFF | {name: 1})
        penalty = getattr(free, task) - getattr(penalized, task)
        assert penalty[column:, column].tolist() == close(expected)


def test_penalties_on_a_span_without_candidates_are_defined(main, edges):
    assert (-margin(main.logits, BRIDGING)[0], -margin(main.logits, OLD)[0]) == (3, 2)
    assert -margin(edges.logits, OLD)[0] == 4


def test_p5_reads_coreference_after_p4(main):
    def p5(**gammas):
        gap = main.scores(**gammas | {"p5": 0}).bridging - main.scores(**gammas).bridging
        return gap[1:, 1].tolist()

    assert p5() == close([1.5, 0])
    assert p5(p4=0) == close([1.5, 0.1])


def test_decoding_with_and_without_constraints(main):
    constrained = decode(DecodingSettings(), main.scores())
    assert (constrained.entities.tolist(), constrained.antecedents.tolist()) == (
        [0, 0, 1],
        [-1, -1, 1],
    )
    free = decode(DecodingSettings(), main.scores(**OFF))
    assert (free.entities.tolist(), free.antecedents.tolist()) == ([0, 0, 0], [-1, 0, -1])


@pytest.mark.parametrize(
    ("targets", "expected", "other_costs", "total"),
    [
        (A, {"bridging": 1.3, "coreference": 0.95, "rule": 0, "status": 2.275912}, 1.0, 4.525912),
        (
            B,
            {"bridging": 6.3, "coreference": 3.5, "rule": 1.25, "status": 4.275912},
            4.25,
            14.700912,
        ),
    ],
)
def test_losses(main, targets, expected, other_costs, total):
    terms = losses(main.scores(), targets)
    assert {name: terms[name].item() for name in expected} == close(expected)
    weights = LossSettings().weights
    assert sum(getattr(weights, name) * term for name, term in terms.items()).item() == close(total)
    costs = BridgingCosts(false_link=1, false_new=2, wrong_link=3)
    assert max_margin(main.scores().bridging, targets.bridging, costs).item() == close(other_costs)


def test_a_wrong_rule_choice_costs_nothing_in_itself(main):
    assert losses(main.scores(), B, options([], [], [2])[:, 1:])["rule"].item() == close(0)


def test_the_rule_loss_includes_non_anaphors(main):
    no_anaphors = Targets(options([0], [0], [0]), B.coreference, B.statuses)
    assert losses(main.scores(), no_anaphors)["rule"].item() == close(1.25)


def test_gradients_flow_through_the_penalties(main):
    losses(main.scores(), A)["bridging"].backward()
    assert main.logits.grad.tolist() == [
        close([0, 0, 0]),
        close([-0.05, 0.05, 0]),
        close([0, -2.5, 2.5]),
    ]
    assert main.coreference.grad.flatten().tolist() == close([0, 0, -0.1, 0, 0, 0])
    assert main.bridging.grad.flatten().tolist() == close([0, 0, 0.1, 0, -5, 0])


def test_hard_constraints_mask_but_never_a_rows_only_option(main, edges):
    scores = main.scores(hard=True)
    assert in_text_order(scores.coreference) == [[0], [NONE, 1.5], [0, NONE, NONE]]
    assert in_text_order(scores.bridging) == [[0], [0, NONE], [NONE, -0.5, -0.25]]
    # Span 1 is predicted bridging, but has no candidate.
    assert in_text_order(edges.scores(hard=True).bridging) == [[0], [0, NONE], [0, NONE, NONE]]


def test_hard_constraints_skip_rows_whose_gold_is_masked(main):
    terms = losses(main.scores(hard=True), B)
    assert terms["coreference"].item() == 0
    assert terms["bridging"].item() == close(5 * (1 - 0.25 + 0.5))
    sum(terms.values()).backward()
    assert main.bridging.grad.isfinite().all()
