"""Training's quick routes on a CPU, against plain implementations under PyTorch's own autograd."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from bridging_plugin.core.document import Document
from bridging_plugin.core.settings import Labels
from bridging_plugin.formats import read_documents
from bridging_plugin.network import layers
from bridging_plugin.network.annotator import build
from bridging_plugin.network.inputs import Pairs, Words, candidate_indices
from bridging_plugin.systems.constrained_mtl import network, sparse
from bridging_plugin.systems.constrained_mtl.settings import PairSettings
from tests.tiny import encoder_block


def equation_4(scorer, head, vectors, row, distance, is_rule_link):
    """One pair's score, from one layer over the whole concatenation."""
    shared, own, other = scorer.shared, vectors[row], vectors[row - distance]
    parts = (shared.anaphor, shared.antecedent, shared.product, shared.distance[1], scorer.rule[1])
    # Distances up to 4 have a bucket each.
    features = [shared.distance[0].weight[distance], is_rule_link * scorer.rule[0].weight[0]]
    pair = torch.cat([own, other, own * other, *features])
    hidden = (torch.cat([part.weight for part in parts], 1) @ pair + shared.anaphor.bias).relu()
    return head[3](head[0](hidden).relu())[0]


@given(st.integers(2, 7), st.integers(1, 4), st.sampled_from([0, 0.2, 1]))
def test_pair_scores_and_their_gradients_however_many_pairs_have_one(mentions, candidates, share):
    torch.manual_seed(0)
    scorer = network.PairScorer(PairSettings(hidden_size=6, dropout=0), 5, True, True).double()
    vectors, rows = torch.randn(mentions, 5).double().requires_grad_(), torch.arange(mentions)
    spans = layers.Spans(rows, rows + 1)
    surface = Words.of(Document("d", [["a"] * mentions]), rows.device).surface(spans)
    pairs = Pairs.of(rows, candidate_indices(rows, candidates), spans, surface)
    rules = torch.rand(mentions, candidates) < 0.3

    scores = torch.stack(scorer(vectors, pairs, rules))
    assert scores[:, ~pairs.exists].isneginf().all()
    quick = scores[:, pairs.exists].flatten()
    plain = torch.stack(
        [
            equation_4(scorer, head, vectors, row, column + 1, rules[row, column])
            for head in (scorer.bridging, scorer.coreference)
            for row, column in pairs.exists.nonzero()
        ]
    )
    assert_close(quick, plain)
    inputs = [vectors, *scorer.parameters()]
    weights = torch.randn_like(plain) * (torch.rand_like(plain) < share)
    assert_close(*(torch.autograd.grad(own, inputs, weights) for own in (quick, plain)))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"loss": {"kind": "max_margin", "weights": {"antecedent": 1}}},
        {"loss": {"kind": "joint_likelihood"}, "constraints": {"hard": True}},
        {"loss": {"kind": "likelihood"}, "status": None, "constraints": None},
        {"status": {"sees_antecedents": True, "informs_bridging": True}},
    ],
)
def test_a_step_with_dropout_has_the_loss_and_gradients_of_the_plain_layers(
    changes, tiny_encoder, fixtures, monkeypatch
):
    documents = [*read_documents(fixtures / "gumbridge/dev"), Document("d", [["Oh"]], mentions=[])]
    block = {
        "type": "constrained_mtl",
        "encoder": encoder_block(tiny_encoder),
        "context": {"lstm_size": 4, "lstm_layers": 2},
        "pairs": {"hidden_size": 8, "candidates": 9, "surface_features": True},
    }
    torch.manual_seed(0)
    annotator = build(block | changes, Labels(["old", "new", "bridging"]))
    monkeypatch.setattr(network, "MENTIONS_PER_BLOCK", 7)
    monkeypatch.setattr(sparse, "PAIRS_PER_BLOCK", 20)

    def step():
        torch.manual_seed(1)
        loss = annotator.loss(documents)
        return loss, *torch.autograd.grad(loss, list(annotator.network.parameters()))

    quick = step()
    for module in (layers, network):
        monkeypatch.setattr(module, "learns_on_cpu", lambda tensor: False)
    assert_close(quick, step(), rtol=1e-4, atol=1e-4)
