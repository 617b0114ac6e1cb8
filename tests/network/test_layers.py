"""The vectorised layers, each against the plain computation that it stands for."""

from itertools import combinations

import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from bridging_plugin.core.document import Document
from bridging_plugin.network.detector import MentionDetector, likely_mentions
from bridging_plugin.network.inputs import Pairs, Words, candidate_indices
from bridging_plugin.network.layers import BiLstm, SpanEncoder, Spans, bucket
from bridging_plugin.network.settings import (
    ContextSettings,
    DetectorSettings,
    SpanSettings,
)
from bridging_plugin.systems.constrained_mtl.network import SharedLayer
from bridging_plugin.systems.constrained_mtl.settings import PairSettings
from bridging_plugin.text.heads import surface_head

CPU = torch.device("cpu")


def spans(edges):
    return Spans(*torch.tensor(edges, dtype=torch.long).view(-1, 2).T.contiguous())


def edges_of(found):
    return list(zip(found.starts.tolist(), found.ends.tolist(), strict=True))


def test_distance_buckets():
    distances = torch.tensor([0, 1, 4, 5, 7, 8, 15, 16, 31, 32, 63, 64, 999])
    assert bucket(distances).tolist() == [0, 1, 4, 5, 5, 6, 6, 7, 7, 8, 8, 9, 9]


@given(st.lists(st.sampled_from(["a", "A", "b", "of", ",", "'s"]), min_size=1, max_size=8))
def test_strings_and_heads_of_all_spans(tokens):
    words = Words.of(Document("d", [tokens]), CPU)
    edges = list(combinations(range(len(tokens) + 1), 2))
    assert words.head_tokens(spans(edges)).tolist() == [surface_head(tokens, *e) for e in edges]
    hashes = words.surface(spans(edges)).strings.tolist()
    strings = [" ".join(tokens[start:end]).lower() for start, end in edges]
    assert len(set(hashes)) == len(set(strings)) == len(set(zip(hashes, strings, strict=True)))


@given(st.lists(st.integers(0, 9), min_size=1, max_size=8).filter(any))
def test_the_sentence_bilstm_reads_each_sentence_alone(lengths):
    torch.manual_seed(0)
    lstm = BiLstm(ContextSettings(lstm_size=3, lstm_layers=2), 4).eval()
    whole = BiLstm(ContextSettings(lstm_size=3, lstm_layers=2, scope="document"), 4).eval()
    whole.load_state_dict(lstm.state_dict())
    sentences = torch.repeat_interleave(torch.tensor(lengths))
    inputs, given = torch.randn(len(sentences), 4).requires_grad_(), torch.randn(len(sentences), 6)
    alone = torch.cat([whole(part, None) for part in inputs.split(lengths)])
    with torch.no_grad():
        assert_close(lstm(inputs, sentences), alone)
    assert_close(together := lstm(inputs, sentences), alone)
    assert_close(
        torch.autograd.grad(together, [inputs, *lstm.parameters()], given),
        torch.autograd.grad(alone, [inputs, *whole.parameters()], given),
    )


def test_a_span_is_its_ends_its_attended_head_and_its_width():
    encoder, states = SpanEncoder(SpanSettings(max_width=3), 4), torch.randn(6, 4)
    vectors = encoder(states, spans([(0, 5), (2, 4), (5, 6)]), block_size=2)
    for vector, (start, end, width) in zip(vectors, [(0, 5, 3), (2, 4, 2), (5, 6, 1)], strict=True):
        inside = states[start : start + width]
        head = encoder.attention(inside)[:, 0].softmax(0) @ inside
        parts = [states[start], states[end - 1], head, encoder.width.weight[width - 1]]
        assert_close(vector, torch.cat(parts))


def test_the_shared_layer_equals_one_linear_layer_over_the_concatenation():
    layer, vectors = SharedLayer(PairSettings(hidden_size=5, dropout=0), 4), torch.randn(8, 4)
    mentions = spans([(index, index + 1) for index in range(8)])
    surface = Words.of(Document("d", [list("abcdefgh")]), CPU).surface(mentions)
    rows = torch.tensor([5, 6, 7])
    hidden = layer.read(vectors, Pairs.of(rows, candidate_indices(rows, 3), mentions, surface), 0)
    embedding, projection = layer.distance
    parts = (layer.anaphor, layer.antecedent, layer.product, projection)
    weight = torch.cat([part.weight for part in parts], dim=1)
    for i in (5, 6, 7):
        for distance in (1, 2, 3):
            own, other = vectors[i], vectors[i - distance]
            pair = torch.cat([own, other, own * other, embedding.weight[distance]])
            assert_close(hidden[i - 5, distance - 1], (weight @ pair + layer.anaphor.bias).relu())


def test_the_detector_tries_every_short_span_within_a_sentence():
    detector = MentionDetector(DetectorSettings(max_width=2, hidden_size=3), 4)
    found, logits = detector(torch.randn(4, 4), torch.tensor([0, 0, 0, 1]))
    assert edges_of(found) == [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (3, 4)]
    assert logits.shape == (6,)


@given(st.lists(st.sampled_from(list(combinations(range(7), 2))), unique=True))
def test_mentions_may_nest_but_the_weaker_of_two_that_cross_goes(best_first):
    edges = sorted(best_first)
    scores = torch.tensor([-float(best_first.index(edge)) for edge in edges])
    expected = [
        (a, b)
        for a, b in edges
        if not any(
            a < c < b < d or c < a < d < b for c, d in best_first[: best_first.index((a, b))]
        )
    ]
    assert edges_of(likely_mentions(spans(edges), scores, -torch.inf)[0]) == expected
