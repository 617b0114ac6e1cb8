from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.core.settings import Labels
from bridging_plugin.errors import BridgingError
from bridging_plugin.network.annotator import build
from bridging_plugin.systems.rules import MissingParserError
from bridging_plugin.systems.status_baselines.incremental import read_stretches
from tests.systems.rules.conftest import write_document

LINEAR = ("collective", "cascade_collective", "rules_svm")
SMALL_LSTM = {"type": "incremental_lstm", "buckets": 64, "hidden_size": 6, "memory": 2}


def labelled(notation, *statuses):
    """The statuses go to the mentions in the order in which they close."""
    document = write_document(notation)
    for mention, status in zip(document.mentions, statuses, strict=True):
        mention.status = status
    return document


def fitted(documents, **block):
    statuses = sorted({m.status for d in documents for m in d.mentions} - {None})
    annotator = build(block, Labels(statuses))
    annotator.fit(documents)
    return annotator


def statuses(annotator, notation):
    return [m.status for m in annotator.predict([write_document(notation)])[0].mentions]


def random_lstm():
    torch.manual_seed(0)
    annotator = build(SMALL_LSTM, Labels(["a", "b", "c"]))
    for weights in annotator.network.eval().parameters():
        if weights.requires_grad:
            torch.nn.init.normal_(weights)
    return annotator


@pytest.mark.parametrize("name", LINEAR)
def test_it_learns_that_a_repeated_noun_is_old(name):
    notation = "[a {0}] saw [a {0}let] | [a {0}] saw [a cat]"
    nouns = ("pig", "owl", "ant", "bee", "cod", "elk")
    documents = [labelled(notation.format(n), "new", "new", "old", None) for n in nouns]
    annotator = fitted(documents, type=name, cost=10)
    assert statuses(annotator, "[a yak] saw [a hen] | [a yak] saw") == ["new", "new", "old"]


@pytest.mark.parametrize(("joint", "outer"), [(True, ["syntactic", "new"]), (False, ["new"] * 2)])
def test_only_joint_inference_passes_a_childs_class_to_its_parent(joint, outer):
    # The outer mentions' own features are the same, whether or not their child is old.
    known = "[a hut] fell | [a war in [a hut]] grew ,/, [it/PRP] said"
    unknown = "[a hut fire] fell | [a war in [a hut]] grew ,/, [it/PRP] said"
    documents = [labelled(known, "new", "old", "syntactic", "old")] * 5
    documents += [labelled(unknown, "new", "new", "new", "old")] * 8
    annotator = fitted(documents, type="collective", joint=joint, cost=10)
    assert [statuses(annotator, notation)[2] for notation in (known, unknown)] == outer


def test_the_cascade_prefers_the_rarest_class_that_says_yes():
    counts = {"new": 8, "bridging": 4, "function": 3}
    documents = [labelled("[the roof]", s) for s, count in counts.items() for _ in range(count)]
    documents += [labelled("[a dog]", "new")] * 40
    cascade = {"type": "cascade_collective", "balance": 1, "svm_cost": 1}
    assert statuses(fitted(documents, type="collective"), "[the roof]") == ["new"]
    annotator = fitted(documents, **cascade)
    assert statuses(annotator, "[the roof]") + statuses(annotator, "[a dog]") == ["function", "new"]
    assert annotator.network.minority([["bias", "word=roof"]]).count_nonzero() == 2
    assert statuses(fitted(documents, **cascade, minority_share=0.01), "[the roof]") == ["new"]


@st.composite
def documents(draw):
    """Mentions in any order, which may nest, cross, or run over the end of a sentence."""
    word = st.sampled_from(["the/DT", "it/PRP", "of/IN", "and/CC", "'s/POS", "hut/NN", "was/VBD"])
    sentences = draw(st.lists(st.lists(word, min_size=1, max_size=5), min_size=1, max_size=3))
    document = write_document(" | ".join(map(" ".join, sentences)))
    edges = st.sets(st.integers(0, len(document.tokens)), min_size=2, max_size=2)
    spans = draw(st.lists(edges.map(sorted).map(tuple), unique=True, min_size=1, max_size=8))
    return replace(document, mentions=[Mention(*span) for span in spans])


@pytest.fixture(scope="module")
def annotators():
    training = [labelled("[the hut] was [it] | [the roof of [it]]", "new", "old", "old", "new")] * 3
    return [*(fitted(training, type=name, cost=10) for name in LINEAR), random_lstm()]


@settings(max_examples=25)
@given(document=documents())
def test_neither_the_mentions_order_nor_their_labels_matter(annotators, document):
    backwards = [replace(m, status="old", entity=1) for m in reversed(document.mentions)]
    inputs = [document, replace(document, mentions=backwards), Document("empty", [], mentions=[])]
    for annotator in annotators:
        first, second, empty = ([m.status for m in d.mentions] for d in annotator.predict(inputs))
        assert (first, empty) == (second[::-1], [])
        assert set(first) <= set(annotator.labels.statuses)


@settings(max_examples=25)
@given(document=documents())
@torch.no_grad()
def test_the_lstm_decodes_as_it_trains_given_its_own_classes(annotators, document):
    network, stretches = annotators[-1].network, read_stretches(document)
    chosen = network.decode(stretches)
    assert network(stretches, torch.tensor(chosen)).argmax(1).tolist() == chosen


def test_the_lstm_reads_earlier_classes_and_no_others():
    network = random_lstm().network
    stretches = read_stretches(write_document("[she] saw [[her] boat] | [it] fell"))
    scores, changed = (network(stretches, torch.tensor([0, 0, c, 0])) for c in (1, 2))
    assert (scores == changed).all(1).tolist() == [True, True, True, False]


def test_the_lstm_reads_each_word_once_and_an_inner_mention_first():
    stretches = read_stretches(write_document("so [a war in [Peru]] grew | then [it] fell"))
    assert [(own.opens_sentence, [step.word for step in own.steps]) for own in stretches] == [
        (True, ["so", "a", "war", "in", "peru", "peru"]),
        (False, ["war"]),
        (True, ["then", "it", "it"]),
    ]


def test_mentions_without_a_status_add_no_loss():
    assert random_lstm().loss([write_document("[a boat] fell")]).item() == 0


def test_text_without_tags_needs_the_parser():
    annotator = build({"type": "collective", "parser": "absent"}, Labels(["old", "new"]))
    with pytest.raises(MissingParserError, match="spacy download"):
        annotator.predict([Document("d", [["Rain"]], mentions=[Mention(0, 1)])])


def test_one_status_is_too_few():
    with pytest.raises(BridgingError, match="at least two information statuses"):
        build({"type": "rules_svm"}, Labels(["new"]))
