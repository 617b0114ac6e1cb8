"""Inference and learning, against sums over every labelling."""

from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression

from bridging_plugin.systems.status_baselines.collective import Forest, best_classes, fit_crf
from bridging_plugin.systems.status_baselines.mentions import Edge, Relation


@st.composite
def forests(draw):
    edges = [None]
    for index in range(draw(st.integers(0, 4))):
        edge = st.builds(Edge, st.sampled_from(Relation), st.integers(0, index))
        edges.append(draw(st.none() | edge))
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    return random.normal(size=(len(edges), 3)), random.normal(size=(4, 3, 3)), edges


def all_scores(local, joint, edges):
    return {
        classes: sum(
            local[index, own] + (joint[edge.relation, own, classes[edge.target]] if edge else 0)
            for index, (own, edge) in enumerate(zip(classes, edges, strict=True))
        )
        for classes in product(range(3), repeat=len(edges))
    }


@given(forests())
def test_the_best_labelling_is_the_best_of_all(forest):
    scores = all_scores(*forest)
    assert tuple(best_classes(*forest)) == max(scores, key=scores.get)


@given(forests(), st.data())
def test_the_loss_is_the_negative_log_likelihood(forest, data):
    local, joint, edges = forest
    scores = all_scores(*forest)
    gold = data.draw(st.sampled_from(sorted(scores)))
    loss = Forest(edges).loss(torch.tensor(local), torch.tensor(joint), torch.tensor(gold))
    assert loss.item() == pytest.approx(logsumexp(list(scores.values())) - scores[gold])


def test_without_links_it_is_a_logistic_regression():
    random = np.random.default_rng(0)
    matrix, classes = csr_matrix(random.integers(0, 2, (40, 5)) * 1.0), random.integers(0, 3, 40)
    local, joint = fit_crf(matrix, [None] * 40, classes, 3, cost=0.5, iterations=100)
    expected = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-8).fit(matrix, classes)
    assert local == pytest.approx(expected.coef_.T, abs=1e-3)
    assert not joint.any()
