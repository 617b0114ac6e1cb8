"""What a `constrained_mtl` block in a config may say.

The defaults are those of Kobayashi, Hou & Ng (2022) for ISNotes, except that `rules` is off.
A key marked "departure" is not in the paper.
"""

from typing import Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from bridging_plugin import registry
from bridging_plugin.core.settings import ModelSettings, RuleSettings, Settings
from bridging_plugin.network.settings import (
    ContextSettings,
    DetectorSettings,
    EncoderSettings,
    HeadSettings,
    Probability,
    SpanSettings,
)


class PairSettings(Settings):
    candidates: PositiveInt = 150
    hidden_size: PositiveInt = 150
    dropout: Probability = 0.2
    surface_features: bool = False
    """Departure: add distance in sentences, same string, same head word and nesting."""


class StatusSettings(Settings):
    hidden_size: PositiveInt = 150
    dropout: Probability = 0.2
    bridging_labels: tuple[str, ...] = ("bridging",)
    old_label: str = "old"
    sees_antecedents: bool = False
    """Departure: give the head string matches and the likely coreference antecedents."""
    informs_bridging: bool = False
    """Departure: add the head's log-odds of bridging to each bridging score."""


class RuleUse(RuleSettings):
    use: Literal["feature", "final"] = "feature"
    """`feature` feeds rule links to the pair scorers; `final` lets them overrule the network."""


class ConstraintSettings(Settings):
    """Each registered constraint's hardness coefficient, gamma. Zero switches it off."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, NonNegativeFloat] = Field(init=False)

    p1: NonNegativeFloat = 0.5
    p2: NonNegativeFloat = 0.05
    p3: NonNegativeFloat = 0.5
    p4: NonNegativeFloat = 0.05
    p5: NonNegativeFloat = 1.0
    hard: bool = False

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name in self.model_extra or ():
            registry.constraints.get(name)
        return self


class LossWeights(Settings):
    bridging: NonNegativeFloat = 1.0
    coreference: NonNegativeFloat = 1.0
    status: NonNegativeFloat = 1.0
    rule: NonNegativeFloat = 0.5
    antecedent: NonNegativeFloat = 0.0
    """Departure: for a second bridging likelihood, over gold anaphors and without the dummy."""
    mention: NonNegativeFloat = 1.0


class LinkCosts(Settings):
    false_link: NonNegativeFloat = 1.0
    false_new: NonNegativeFloat = 1.0
    wrong_link: NonNegativeFloat = 1.0


class BridgingCosts(LinkCosts):
    false_link: NonNegativeFloat = 0.1
    false_new: NonNegativeFloat = 5.0
    wrong_link: NonNegativeFloat = 5.0


class StatusCosts(Settings):
    bridging: NonNegativeFloat = 10.0
    other: NonNegativeFloat = 1.0


class Undersampling(Settings):
    """The probability that a mention which is no bridging anaphor stays in the bridging loss."""

    first_mention: Probability
    later_mention: Probability


class LossSettings(Settings):
    kind: str = "max_margin"
    """A registered loss. `joint_likelihood` takes the two tasks' options as one choice."""
    warmup: NonNegativeInt = 0
    """Departure: for how many documents the likelihood is used, before `kind` takes over."""
    weights: LossWeights = LossWeights()
    bridging_costs: BridgingCosts = BridgingCosts()
    coreference_costs: LinkCosts = LinkCosts()
    status_costs: StatusCosts = StatusCosts()
    undersampling: Undersampling | None = None

    @field_validator("kind")
    @classmethod
    def _check_kind(cls, kind: str) -> str:
        registry.losses.get(kind)
        return kind


class DecodingSettings(Settings):
    method: Literal["argmax", "joint", "entity"] = "argmax"
    threshold: Probability = 0.5
    """With the departure `entity`: how likely a mention must be to have an antecedent at all."""


class MultiTaskSettings(ModelSettings):
    encoder: EncoderSettings
    context: ContextSettings = ContextSettings()
    spans: SpanSettings = SpanSettings()
    pairs: PairSettings = PairSettings()
    coreference: bool = True
    status: StatusSettings | None = StatusSettings()
    mention_detector: DetectorSettings | None = None
    heads: dict[str, HeadSettings] = {}
    """Both departures."""
    rules: RuleUse | None = None
    constraints: ConstraintSettings | None = ConstraintSettings()
    loss: LossSettings = LossSettings()
    decoding: DecodingSettings = DecodingSettings()

    @model_validator(mode="after")
    def _check_coreference(self) -> Self:
        needs = {
            "status.sees_antecedents": self.status is not None and self.status.sees_antecedents,
            "loss.kind joint_likelihood": self.loss.kind == "joint_likelihood",
            "decoding.method joint": self.decoding.method == "joint",
        }
        for name, needed in needs.items():
            if needed and not self.coreference:
                raise ValueError(f"{name} needs the coreference task, which is switched off")
        return self
