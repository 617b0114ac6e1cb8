import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel

from bridging_plugin import BridgingError, Document, Mention
from bridging_plugin.network.encoder import Encoder
from bridging_plugin.network.settings import EncoderSettings
from bridging_plugin.systems.cascade import features as features_module
from bridging_plugin.systems.cascade.chains import Chains
from bridging_plugin.systems.cascade.features import (
    SURFACE_FEATURES,
    Standardizer,
    describe_mentions,
    describe_pairs,
    passages,
    salience,
)
from tests.tiny import encoder_block

CPU = torch.device("cpu")


def described(documents, encoder=None):
    (passage,) = passages(documents, CPU)
    if encoder is None:
        states = torch.randn(len(passage.positions), 2, 32)
    else:
        states = torch.cat(encoder.encode([d.tokens for d in documents], CPU))
    return describe_mentions(passage, passage.given_spans(), states, Standardizer(2, 32), encoder)


def document(text, spans):
    sentences = [sentence.split() for sentence in text.split("|")]
    return Document("d", sentences, mentions=[Mention(*span) for span in spans])


@given(st.lists(st.lists(st.integers(0, 12), max_size=6), max_size=5))
def test_passages_hold_every_token_once_and_cut_between_sentences(shapes):
    documents = [Document("d", [["a"] * length for length in shape]) for shape in shapes]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(features_module, "SEGMENT_TOKENS", 8)
        patch.setattr(features_module, "PASSAGE_TOKENS", 16)
        found = list(passages(documents, CPU))
    places = [
        place
        for p in found
        for place in zip(p.documents.tolist(), p.positions.tolist(), strict=True)
    ]
    assert places == [(n, t) for n, d in enumerate(documents) for t in range(len(d.tokens))]
    assert all(len(passage.positions) <= 16 for passage in found)
    for segment in (segment for passage in found for segment in passage.segments):
        own = segment.document
        sentence = own.sentences[own.sentence_of_token[segment.end - 1]]
        assert segment.end in own.sentence_starts or len(sentence) > 8


def test_the_standardizer_pools_what_it_saw_in_training_only():
    parts = [torch.randn(size, 2, 3) * 5 + size for size in (1, 7, 20)]
    standardizer = Standardizer(2, 3)
    for part in parts:
        standardizer.observe(part)
    standardizer.eval().observe(parts[0] * 100)
    variance, mean = torch.var_mean(standardizer(torch.cat(parts)), dim=0, correction=0)
    torch.testing.assert_close(mean, torch.zeros(2, 3), atol=1e-4, rtol=0)
    torch.testing.assert_close(variance, torch.ones(2, 3), atol=1e-4, rtol=0)


def test_attention_features_are_the_encoders_own_attention(tiny_encoder):
    encoder = Encoder(EncoderSettings(**encoder_block(tiny_encoder)))
    mentions = described([document("a b c d", [(0, 1), (1, 2), (3, 4)])], encoder)
    features = describe_pairs(mentions, 0, 10).features
    ids = torch.tensor([[2, 5, 6, 7, 8, 3]])  # [CLS] a b c d [SEP]
    model = AutoModel.from_pretrained(tiny_encoder, attn_implementation="eager")
    # The second layer's heads, from d to itself, b and a.
    paid = model(ids, output_attentions=True).attentions[1][0, :, 4, [4, 2, 1]]
    expected = 3 * (paid / paid.sum(1, keepdim=True))[:, 1:].T ** (1 / 3)
    torch.testing.assert_close(features[2, :, SURFACE_FEATURES:], expected)


def test_attention_features_need_a_layer_below_the_top(tiny_encoder):
    encoder = Encoder(EncoderSettings(**encoder_block(tiny_encoder) | {"layers": [-1]}))
    with pytest.raises(BridgingError, match="attention_features .* set it to false"):
        encoder.attention_heads()


def test_candidates_stay_within_their_document():
    first, second = document("rain rain", [(0, 1), (1, 2)]), document("rain hail", [(0, 1), (1, 2)])
    pairs = describe_pairs(described([first, second]), 0, 10)
    assert pairs.exists.tolist() == [[False], [True], [False], [True]]
    assert pairs.matches.tolist() == [[0, 0], [1, 1], [0, 0], [0, 0]]


def test_salience_of_a_worked_example():
    # Ana(0) a boat(1) | She(2) it(3) | its(4) its mast(5) her(6)
    spans = [(0, 1), (2, 4), (4, 5), (6, 7), (7, 8), (7, 9), (10, 11)]
    mentions = described([document("Ana bought a boat|She sailed it|its mast hit her", spans)])
    chances = torch.eye(5)[[0, 0, 2, 2, 1, 0, 4]]
    entities = Chains(10).extend(chances, mentions.documents, mentions.sentences, None)
    assert entities.ids.tolist() == [0, 1, 0, 1, 1, 5, 0]
    assert entities.sizes.tolist() == [1, 1, 2, 2, 3, 1, 3]
    assert entities.in_opening.tolist() == [1, 1, 1, 1, 1, 0, 1]

    pairs = describe_pairs(mentions, 0, 10).narrow(torch.tensor([5]), 5)
    features = salience(mentions, entities, pairs).features[0]
    recency, (latest, _, count, *_, inside, recurs, _, _, _) = features[:, :10], features[:, 10:].T
    # The candidates of "its mast": its, it, She, a boat, Ana.
    assert recency.nonzero().tolist() == [[0, 0], [2, 1]]
    assert latest.tolist() == [1, 0, 1, 0, 0]
    assert count.exp().tolist() == pytest.approx([3, 3, 2, 3, 2])
    assert inside.tolist() == [1, 1, 0, 1, 0]
    assert recurs.tolist() == pytest.approx([0, 0, math.log(2), 0, math.log(2)])
