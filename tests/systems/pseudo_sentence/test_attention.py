import pytest
import torch

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.systems.pseudo_sentence.annotator import (
    PseudoSentenceClassifier,
    attention_by_class,
    token_scores,
)
from bridging_plugin.systems.pseudo_sentence.inputs import Window
from bridging_plugin.systems.pseudo_sentence.settings import ClassifierSettings


def test_heads_and_pieces_are_summed_and_divided_by_the_length():
    # [CLS] pre_overlap1=no Mast ##s , masts . [SEP]
    window = Window((2, -2, 7, 8, 5, 9, 6, 3), 8, (-1, -1, 0, 0, 1, 2, 3, -1))
    heads = torch.tensor(
        [[0.1, 0.2, 0.1, 0.1, 0.1, 0.2, 0.1, 0.1], [0.0, 0.6, 0.0, 0.0, 0.0, 0.0, 0.0, 0.4]]
    )
    scores = token_scores(window, heads, ["Masts", ",", "masts", "."])
    assert scores == pytest.approx({"pre_overlap1=no": 0.8 / 8, "masts": 0.4 / 8})


def test_mentions_are_summed_under_their_gold_class(tiny_encoder):
    settings = ClassifierSettings(encoder=str(tiny_encoder), input={"overlap": False})
    network = PseudoSentenceClassifier(settings, ["old", "new"]).eval()
    for weight in network.encoder.encoder.layer[-1].attention.self.query.parameters():
        weight.data.zero_()
    mentions = [Mention(0, 1, status="new"), Mention(1, 2), Mention(2, 3, status="old")]
    document = Document("d", [["a", "bcd"], ["e"]], mentions=mentions)
    found = attention_by_class(network, settings.input, [document, Document("e", []), document])
    # Attention is now uniform: two documents times two heads times pieces, over length squared.
    assert list(found["new"].items()) == [("bcd", 4 * 3 / 64), ("a", 4 * 2 / 64)]
    assert found["old"] == pytest.approx({"e": 4 * 2 / 25})
    assert list(found) == ["new", "old"]
