"""The `collective` and `cascade_collective` models, after Hou, Markert and Strube (2013, 2018).

They are a conditional random field over a forest of mentions, with exact inference. A labelling
scores each mention's local score for its class, plus a weight for each edge:
`joint[relation, the mention's class, its target's class]`. These are the weights of the local and
the joint formulas of a Markov logic network in which each mention has exactly one class.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from torch import Tensor, nn

from bridging_plugin.core.settings import Labels
from bridging_plugin.systems.rules import lexicon
from bridging_plugin.systems.rules.phrases import Phrase
from bridging_plugin.systems.status_baselines.annotator import (
    FeatureMatrix,
    LinearAnnotator,
    LinearSettings,
    WeightTable,
    fit_svm,
)
from bridging_plugin.systems.status_baselines.mentions import (
    CONDITIONALS,
    SPACE_AND_TIME,
    UNIQUE_NOUNS,
    UNIVERSALS,
    Edge,
    Features,
    ParsedMentions,
    Relation,
    determiner,
    extra_features,
    follows_change,
    form,
    is_comparative,
    is_possessor,
    is_predicate,
    is_set_element,
    scale,
    unigrams,
)


class CollectiveSettings(LinearSettings):
    joint: bool = True
    """Whether related mentions are labelled together. Otherwise each is labelled alone."""
    cost: PositiveFloat = 0.25
    """The inverse of the L2 penalty, as scikit-learn's `C`."""
    iterations: PositiveInt = 60
    """The most steps of L-BFGS."""


class CascadeCollectiveSettings(CollectiveSettings):
    minority_share: float = Field(default=0.1, gt=0, le=1)
    """A class with a smaller share of the training mentions gets an SVM."""
    svm_cost: PositiveFloat = 0.02
    balance: float = Field(default=0.25, ge=0, le=1)
    """A class's mentions weigh (other mentions / its mentions) to this power."""


class CollectiveAnnotator(LinearAnnotator):
    """Labels all the mentions of a document together."""

    Settings = CollectiveSettings

    def __init__(self, settings: CollectiveSettings, labels: Labels) -> None:
        super().__init__(settings, labels)
        classes = len(labels.statuses)
        self.network = nn.ModuleDict({"local": WeightTable(classes)})
        self.network.register_buffer("joint", torch.zeros(len(Relation), classes, classes))

    def features(self, parsed: ParsedMentions) -> list[Features]:
        return local_features(parsed, self.settings.extra_features)

    def decide(self, features: list[Features], edges: list[Edge | None]) -> list[int]:
        local, joint = self.network.local(features), self.network.joint
        return best_classes(local.numpy(force=True), joint.numpy(force=True), edges)

    def learn(self, seen: FeatureMatrix, edges: list[Edge | None], classes: np.ndarray) -> None:
        settings = self.settings
        if not settings.joint:  # The joint weights then stay 0.
            edges = [None] * len(edges)
        count = len(self.labels.statuses)
        local, joint = fit_crf(
            seen.matrix, edges, classes, count, settings.cost, settings.iterations
        )
        self.network.local.fill(seen.keys, local)
        self.network.joint.copy_(torch.from_numpy(joint))


class CascadeCollectiveAnnotator(CollectiveAnnotator):
    """Asks an SVM for each rare class, rarest first. The first yes overrules the joint label."""

    Settings = CascadeCollectiveSettings

    def __init__(self, settings: CascadeCollectiveSettings, labels: Labels) -> None:
        super().__init__(settings, labels)
        # A column per class. That of a frequent class is 0, so it never says yes.
        self.network.minority = WeightTable(len(labels.statuses))
        self.network.register_buffer("rarest_first", torch.arange(len(labels.statuses)))

    def decide(self, features: list[Features], edges: list[Edge | None]) -> list[int]:
        order = self.network.rarest_first.tolist()
        answers = (self.network.minority(features) > 0).tolist()
        return [
            next((label for label in order if says_yes[label]), joint)
            for says_yes, joint in zip(answers, super().decide(features, edges), strict=True)
        ]

    def learn(self, seen: FeatureMatrix, edges: list[Edge | None], classes: np.ndarray) -> None:
        super().learn(seen, edges, classes)
        settings = self.settings
        shares = np.bincount(classes, minlength=len(self.labels.statuses)) / len(classes)
        weights = np.zeros((len(seen.keys), len(shares)))
        for label in np.flatnonzero((shares > 0) & (shares < settings.minority_share)):
            weights[:, label] = _one_against_rest(
                seen.matrix, classes == label, settings.svm_cost, settings.balance
            )
        self.network.minority.fill(seen.keys, weights)
        self.network.rarest_first.copy_(torch.from_numpy(shares.argsort(kind="stable")))


def _one_against_rest(
    matrix: csr_matrix, is_member: np.ndarray, cost: float, balance: float
) -> np.ndarray:
    """A weight per feature. A mention belongs to the class if the sum of its own is above 0."""
    ratio = (~is_member).sum() / is_member.sum()
    return fit_svm(matrix, is_member, C=cost, class_weight={True: ratio**balance}).coef_[0]


def best_classes(local: np.ndarray, joint: np.ndarray, edges: Sequence[Edge | None]) -> list[int]:
    """The labelling with the highest score. `local` has the shape (mentions, classes)."""
    subtree = local.copy()
    for index in reversed(range(len(edges))):
        if edge := edges[index]:
            subtree[edge.target] += (subtree[index, :, None] + joint[edge.relation]).max(0)
    classes: list[int] = []
    for scores, edge in zip(subtree, edges, strict=True):
        from_edge = joint[edge.relation, :, classes[edge.target]] if edge else 0
        classes.append(int((scores + from_edge).argmax()))
    return classes


class Forest:
    """Links in groups of equal depth, so that one step of inference serves a whole group."""

    def __init__(self, edges: Sequence[Edge | None]) -> None:
        depths: list[int] = []
        levels = defaultdict(list)
        for index, edge in enumerate(edges):
            depths.append(depths[edge.target] + 1 if edge else 0)
            if edge:
                levels[depths[-1]].append((index, int(edge.relation), edge.target))
        self._roots = torch.tensor(depths) == 0
        self._levels = [torch.tensor(levels[depth]).T for depth in sorted(levels, reverse=True)]

    def loss(self, local: Tensor, joint: Tensor, classes: Tensor) -> Tensor:
        """The negative log-likelihood of the labelling `classes`."""
        score = local.gather(1, classes[:, None]).sum()
        subtree = local
        for mentions, relations, targets in self._levels:
            score = score + joint[relations, classes[mentions], classes[targets]].sum()
            # Shape: (edges, the mention's class, the target's class)
            pairs = subtree.index_select(0, mentions)[:, :, None] + joint.index_select(0, relations)
            subtree = subtree.index_add(0, targets, pairs.logsumexp(1))
        return subtree.logsumexp(1)[self._roots].sum() - score


def fit_crf(
    matrix: csr_matrix,
    edges: Sequence[Edge | None],
    classes: np.ndarray,
    class_count: int,
    cost: float,
    iterations: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The local weights, of shape (features, classes), and the joint ones, by L-BFGS."""
    forest, gold, features = Forest(edges), torch.from_numpy(classes), matrix.shape[1]
    # The joint weights are more rows of the same array. Dividing each row's step by the root of its
    # rough curvature lets rare and frequent features converge together.
    edge_uses = sum(edge is not None for edge in edges) / (len(Relation) * class_count)
    uses = np.append(matrix.getnnz(0), np.full(len(Relation) * class_count, edge_uses))
    steps = (0.02 * uses[:, None] + 1 / cost) ** -0.5

    def split(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return weights[:features], weights[features:].reshape(-1, class_count, class_count)

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights = point.reshape(-1, class_count) * steps
        by_feature, by_edge = split(weights)
        scores = [torch.tensor(own, requires_grad=True) for own in (matrix @ by_feature, by_edge)]
        loss = forest.loss(scores[0], scores[1], gold)
        local, joint = (
            g.numpy() for g in torch.autograd.grad(loss, scores, materialize_grads=True)
        )
        gradient = np.vstack([matrix.T @ local, joint.reshape(-1, class_count)]) + weights / cost
        return loss.item() + (weights**2).sum() / (2 * cost), (gradient * steps).ravel()

    start = np.zeros(len(uses) * class_count)
    best = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": iterations})
    return split(best.x.reshape(-1, class_count) * steps)


_YEAR = re.compile(r"(1\d|20)\d\d")
# The broadest synsets in the rules' lexicon. A noun's class is the first that it falls under.
_NOUN_CLASSES = tuple(
    f"{name}.n.01"
    for name in """person organization structure vehicle animal food clothing organ organism
    written_communication""".split()  # noqa: SIM905
)


def local_features(parsed: ParsedMentions, extra: bool) -> list[Features]:
    coherent = {p.sentence for p in parsed.phrases if _ties_to_context(p, parsed)}
    conditionals = {
        parsed.document.sentence_of_token[index]: index
        for index, token in reversed(list(enumerate(parsed.tokens)))
        if token.word in CONDITIONALS
    }
    return [
        [
            "bias",
            *_matches(phrase, parsed),
            *_shape(phrase),
            *_holding(
                coherence_gap=phrase.sentence not in coherent,
                first_in_document=phrase.index == 0,
                first_in_sentence=parsed.phrases[phrase.index - 1].sentence != phrase.sentence,
                after_if=conditionals.get(phrase.sentence, phrase.start) < phrase.start,
                has_child=phrase.index in parsed.children,
            ),
            *_meaning(phrase),
            *unigrams(phrase),
            *(extra_features(phrase, parsed) if extra else ()),
        ]
        for phrase in parsed.phrases
    ]


def _matches(phrase: Phrase, parsed: ParsedMentions) -> Iterator[str]:
    if form(phrase) == "pronoun":
        return
    string, head = parsed.same_string[phrase.index].times, parsed.same_head[phrase.index].times
    content = (token for token in phrase.tokens if token.is_noun or token.is_adjective)
    yield f"string match={string > 0}"
    yield f"string matches={min(string, 2)}"
    yield f"head match={head > 0}"
    yield f"head matches={min(head, 2)}"
    yield f"content seen={any(parsed.occurs_before(token.lemma, phrase) for token in content)}"


def _shape(phrase: Phrase) -> Iterator[str]:
    verbs = (t.tag for t in (*phrase.after, *reversed(phrase.before)) if t.is_tensed_verb)
    yield f"length={scale(len(phrase.tokens))}"
    yield f"determiner={determiner(phrase)}"
    yield f"form={form(phrase)}"
    yield f"role={_role(phrase)}"
    yield f"plural={phrase.is_plural}"
    yield f"verb={next(verbs, '')}"


def _role(phrase: Phrase) -> str:
    if is_possessor(phrase):
        return "possessor"
    if phrase.before[-1].is_preposition and not phrase.is_subject:
        return "prepositional"
    return "predicate" if is_predicate(phrase) else phrase.function


def _meaning(phrase: Phrase) -> Iterator[str]:
    lemma, modifiers = phrase.lemma, [token.word for token in phrase.premodifiers]
    yield f"class={_semantic_class(phrase)}"
    yield from _holding(
        comparative=is_comparative(phrase),
        known_name=phrase.text.removeprefix("the ") in lexicon.table("place_kinds"),
        follows_change=follows_change(phrase),
        takes_argument=lexicon.takes_argument(lemma),
        relational_noun=lemma in lexicon.table("relatives"),
        role_noun=lemma in lexicon.table("roles"),
        building_part=lemma in lexicon.table("building_parts"),
        set_element=is_set_element(phrase),
        space_or_time=not SPACE_AND_TIME.isdisjoint(modifiers),
        year=any(map(_YEAR.fullmatch, phrase.words)),
        country_modifier=any(token.name in ("GPE", "NORP") for token in phrase.premodifiers),
        unique=lemma in UNIQUE_NOUNS,
        generic_quantifier=phrase.first.word in UNIVERSALS,
    )


def _semantic_class(phrase: Phrase) -> str:
    if phrase.head.name:
        return phrase.head.name
    if phrase.lemma in lexicon.TIME_UNITS:
        return "time"
    kinds = lexicon.lookup("kinds", phrase.lemma)
    return next((name for name in _NOUN_CLASSES if name in kinds), "")


def _ties_to_context(phrase: Phrase, parsed: ParsedMentions) -> bool:
    """A sentence with no such mention is a coherence gap, which bridging may fill."""
    return (
        form(phrase) in ("pronoun", "proper")
        or parsed.same_string[phrase.index].times > 0
        or is_comparative(phrase)
    )


def _holding(**conditions: bool) -> Iterator[str]:
    return (name for name, holds in conditions.items() if holds)
