"""The most attended tokens per class (Hou 2020, section 6)."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from torch import Tensor

from bridging_plugin.core.document import Document
from bridging_plugin.systems.pseudo_sentence.classifier import PseudoSentenceClassifier
from bridging_plugin.systems.pseudo_sentence.inputs import (
    NO_WORD,
    OVERLAP_TOKENS,
    PseudoSentences,
    Window,
)
from bridging_plugin.systems.pseudo_sentence.settings import InputSettings

# Like the separators, these draw the attention of heads that have nothing to do.
_LEFT_OUT = frozenset(",.")
_WINDOWS_AT_ONCE = 128


def attention_by_class(
    network: PseudoSentenceClassifier, settings: InputSettings, documents: Iterable[Document]
) -> dict[str, dict[str, float]]:
    """For each gold status, the tokens and their summed scores, highest first."""
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for gold in documents:
        inputs = PseudoSentences(gold.unannotated(keep_mentions=True), network.tokenizer, settings)
        labelled = [
            (mention.status, window)
            for index, mention in enumerate(gold.mentions or ())
            if mention.status is not None
            for window in inputs[index]
        ]
        for start in range(0, len(labelled), _WINDOWS_AT_ONCE):
            chunk = labelled[start : start + _WINDOWS_AT_ONCE]
            weights = network.summary_attention([window for _, window in chunk])
            for (status, window), heads in zip(chunk, weights, strict=True):
                totals[status].update(token_scores(window, heads, gold.tokens))
    return {status: dict(totals[status].most_common()) for status in sorted(totals)}


def token_scores(window: Window, heads: Tensor, tokens: list[str]) -> dict[str, float]:
    """Attention of shape (heads, pieces), summed by lower-cased word and divided by the length."""
    scores: defaultdict[str, float] = defaultdict(float)
    weights = (heads.sum(0) / len(window.pieces)).tolist()
    for piece, word, weight in zip(window.pieces, window.words, weights, strict=True):
        if piece < 0:
            scores[OVERLAP_TOKENS[-1 - piece]] += weight
        elif word != NO_WORD and tokens[word] not in _LEFT_OUT:
            scores[tokens[word].lower()] += weight
    return scores
