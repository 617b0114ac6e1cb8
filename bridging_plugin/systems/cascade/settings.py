"""What a `cascade` block in a config may say."""

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from bridging_plugin.core.settings import ModelSettings, Settings
from bridging_plugin.network.settings import (
    DetectorSettings,
    EncoderSettings,
    HeadSettings,
    Probability,
)


class StatusLabels(Settings):
    """Which statuses must agree with the links. A name that the data lacks constrains nothing."""

    bridging_labels: tuple[str, ...] = ("bridging", "comparative")
    old_label: str = "old"


class StageWeights(Settings):
    mention: NonNegativeFloat = 1.0
    coreference: NonNegativeFloat = 1.0
    status: NonNegativeFloat = 1.0
    entity_type: NonNegativeFloat = 0.5
    anaphor: NonNegativeFloat = 1.0
    antecedent: NonNegativeFloat = 1.0
    link_type: NonNegativeFloat = 0.5


class Calibration(Settings):
    """A link's score is sigmoid(slope * logit(p) + intercept), for the network's probability p."""

    slope: PositiveFloat = 1.0
    intercept: float = 0.0


class CoreferenceCalibration(Settings):
    """A mention's score is the sigmoid of a weighted sum of the log-odds of three chances."""

    first: tuple[float, float, float] = (1.0, 0.0, 0.0)
    """For a first mention: the weights of having no antecedent and of being a mention, and an
    intercept."""
    later: tuple[float, float, float, float] = (0.0, 1.0, 0.0, 0.0)
    """For the others: of the antecedent's entity, of the way back to the first mention, and of
    being a mention, and an intercept."""


class LinkSettings(Settings):
    threshold: Probability = 0.2
    """Links with a lower score are left out."""
    calibration: Calibration = Calibration()
    coreference_calibration: CoreferenceCalibration = CoreferenceCalibration()
    cues: bool = False
    """Let speakers, names and contrasting words settle entities, and link no nested mentions."""
    topic: bool = False
    """Remind the network of the title, the headings and the context throughout a long text."""


class CascadeSettings(ModelSettings):
    encoder: EncoderSettings
    members: PositiveInt = 1
    """Sets of heads over one encoder pass. Each has its own losses; their outputs are averaged."""
    lstm_size: PositiveInt = 128
    size: PositiveInt = 128
    """Of mention vectors and hidden layers."""
    dropout: Probability = 0.3
    attention_features: bool = True
    """Describe each pair by the attention that the encoder's heads would pay it."""
    gated_features: bool = False
    """Let each anaphor weigh its candidates' features in its own way."""
    mention_detector: DetectorSettings = DetectorSettings()
    coreference_candidates: PositiveInt = 150
    coreference_shortlist: PositiveInt = 16
    bridging_candidates: PositiveInt = 100
    """The nearest of the coreference candidates."""
    screen: Probability = 0.05
    """How likely a mention must be an anaphor for its antecedents to be scored."""
    status: StatusLabels = StatusLabels()
    partial_mentions: bool = False
    """The training data marks only some mentions: add the detector's, and do not train it."""
    heads: dict[str, HeadSettings] = {}
    loss_weights: StageWeights = StageWeights()
    decoding: LinkSettings = LinkSettings()
