import pytest
from allennlp.training.metrics import Metric

import bridging_plugin.metrics  # noqa: F401
from bridging_plugin import BridgingLink, Document, Mention


def document(entities, statuses, links):
    mentions = [
        Mention(i, i + 1, *labels) for i, labels in enumerate(zip(entities, statuses, strict=True))
    ]
    bridging = [BridgingLink(mentions[i], mentions[j]) for i, j in links]
    return Document("d", [list("abcde")], mentions=mentions, bridging=bridging)


GOLD = document("xxxyz", ["new", "old", "old", "bridging", "bridging"], [(3, 0), (4, 3)])
PREDICTED = document("xxwy", ["new", "old", "new", "bridging"], [(3, 2), (2, 0)])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bridging", {"recognition_precision": 0.5, "resolution_recall": 0.5}),
        ("information_status", {"is_accuracy": 0.6, "is_new_precision": 0.5, "is_old_f1": 2 / 3}),
        ("mentions", {"mentions_precision": 1, "mentions_recall": 0.8}),
        ("coreference", {"muc_recall": 0.5, "b3_recall": 8 / 15, "ceafe_f1": 0.6}),
    ],
)
def test_registered_metrics(name, expected):
    metric = Metric.by_name(name)()
    metric(GOLD, PREDICTED)
    figures = metric.get_metric(reset=True)
    assert {key: figures[key] for key in expected} == pytest.approx(expected)
    assert metric.get_metric() == {}
