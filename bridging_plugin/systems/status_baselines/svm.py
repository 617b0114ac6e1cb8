"""Linear SVMs. Only fitting needs scikit-learn: what it returns is an array of weights."""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix


def one_against_rest(
    matrix: csr_matrix, is_member: np.ndarray, cost: float, balance: float
) -> np.ndarray:
    """A weight per feature. A mention belongs to the class if the sum of its own is above 0."""
    ratio = (~is_member).sum() / is_member.sum()
    return _fit(matrix, is_member, C=cost, class_weight={True: ratio**balance}).coef_[0]


def multiclass(
    matrix: csr_matrix, classes: np.ndarray, class_count: int, cost: float
) -> np.ndarray:
    """Crammer and Singer's SVM, which SVM-multiclass solves too. Shape: (features, classes)"""
    svm = _fit(matrix, classes, C=cost, multi_class="crammer_singer")
    weights = np.zeros((matrix.shape[1], class_count))
    # Of two classes, scikit-learn keeps only the second's weights less the first's.
    weights[:, svm.classes_[-len(svm.coef_) :]] = svm.coef_.T
    return weights


def _fit(matrix: csr_matrix, targets: np.ndarray, **options: Any) -> Any:
    from sklearn.svm import LinearSVC

    # Every mention has a feature that serves as the intercept.
    svm = LinearSVC(fit_intercept=False, dual=True, tol=0.1, random_state=0, **options)
    return svm.fit(matrix, targets)
