import torch

from bridging_plugin.systems.constrained_mtl.departures import TiedRows, Warmup
from bridging_plugin.systems.constrained_mtl.settings import LossSettings


def test_only_training_uses_up_the_warm_up_and_a_checkpoint_keeps_the_count():
    settings = LossSettings(warmup=3)
    first, recovered = Warmup(settings), Warmup(settings)
    assert [first.next_loss().kind for _ in range(2)] == ["likelihood"] * 2
    assert [first.eval().next_loss().kind for _ in range(5)] == ["likelihood"] * 5
    recovered.load_state_dict(first.state_dict())
    assert [recovered.next_loss().kind for _ in range(2)] == ["likelihood", "max_margin"]


def test_without_a_warm_up_the_loss_is_equation_12_and_archives_get_no_new_weight():
    warmup = Warmup(LossSettings())
    assert (warmup.next_loss().kind, warmup.state_dict()) == ("max_margin", {})


def test_tied_rows_are_counted_among_anaphors_with_three_candidates():
    scores = torch.tensor(
        [
            [0, 1.00, 1.05, 0.98, -9],  # Tied.
            [0, 1.00, 1.00, 0.50, 0.5],
            [0, 1.00, 1.00, -torch.inf, -torch.inf],  # Too few candidates.
            [0, 1.00, 1.00, 1.00, 1.0],  # No anaphor.
        ]
    )
    gold = torch.eye(5, dtype=torch.bool)[[1, 2, 1, 0]]
    tied = TiedRows()
    tied.add(scores, gold)
    tied.add(scores[:, :3], gold[:, :3])
    assert (tied.take(), tied.take()) == (0.5, None)
