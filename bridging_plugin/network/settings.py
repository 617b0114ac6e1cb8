"""The settings of the shared layers."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from bridging_plugin.core.settings import Settings

Probability = Annotated[float, Field(ge=0, le=1)]
LowerCase = bool | Literal["tokenizer"] | None
CachePrecision = Literal["float16", "float32"]


class TrainableSettings(Settings):
    layers: PositiveInt
    """How many layers learn, counted down from the highest that the model reads."""
    rank: PositiveInt | None = 16
    """Of the adapters on those layers' linear maps. `None` trains the layers whole."""
    mixed_precision: bool = False
    """Run the encoder in bfloat16 during training, on a device that has it."""


class EncoderSettings(Settings):
    name: str
    """A model on the Hugging Face hub, or a folder."""
    revision: str | None = None
    """A commit on the hub. An archive records the one that it was trained on."""
    lower_case: LowerCase = None
    """Whether BERT's tokenizer lower-cases the text. By default the encoder's own files say, or
    failing that its vocabulary. With `tokenizer` it does unless those files forbid it."""
    layers: tuple[int, ...] = Field((-4, -3, -2, -1), min_length=1)
    """The first layer is 1 and the last is -1."""
    window: PositiveInt = 254
    """Word pieces that take their states from one pass; the contexts are read beside them."""
    left_context: NonNegativeInt = 128
    right_context: NonNegativeInt = 128
    trainable: TrainableSettings | None = None
    cache: CachePrecision | None = "float16"
    """How training keeps the frozen layers' states on disk. `None` computes them every time."""


class ContextSettings(Settings):
    normalize_layers: bool = False
    residual: bool = False
    """Project the encoder's states to the BiLSTM's output size, and add them to its output."""
    scope: Literal["sentence", "document"] = "sentence"
    lstm_size: PositiveInt = 200
    lstm_layers: PositiveInt = 3
    input_dropout: Probability = 0.5
    dropout: Probability = 0.4


class SpanSettings(Settings):
    size: PositiveInt | None = None
    """Project each span's representation to this size."""
    max_width: PositiveInt = 30
    """Wider spans share a width embedding, and attend over this many tokens."""
    dropout: Probability = 0.0
    english_heads: bool = True
    """Guess head words with lists of English words, and not from punctuation alone."""


class DetectorSettings(Settings):
    max_width: PositiveInt = 40
    hidden_size: PositiveInt = 128
    threshold: Probability = 0.5


class HeadSettings(Settings):
    """Any other key is an option of the head itself."""

    model_config = ConfigDict(extra="allow")

    weight: NonNegativeFloat = 1.0
    """Of its loss."""
