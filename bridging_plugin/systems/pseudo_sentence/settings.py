"""What a `pseudo_sentence_is` block in a config may say.

The defaults are those of Hou (2020).
"""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from bridging_plugin.core.settings import ModelSettings, Settings


class InputSettings(Settings):
    """The parts of a pseudo sentence."""

    overlap: bool = True
    sentence: bool = True
    mention: bool = True
    previous_sentences: NonNegativeInt | Literal["all"] = 0
    max_length: int = Field(default=128, ge=8)
    """Word pieces, the special and overlap tokens included."""
    stride: PositiveInt = 100
    """With all previous sentences, the word pieces from one window to the next."""

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if not (self.overlap or self.sentence or self.mention):
            raise ValueError("keep at least one of overlap, sentence and mention")
        if self.previous_sentences and not self.sentence:
            raise ValueError("previous_sentences widens the sentence, so it needs sentence: true")
        return self


class ClassifierSettings(ModelSettings):
    encoder: str
    """A model on the Hugging Face hub, or a folder. In an archive it is only a record."""
    lower_case: bool | None = None
    """Whether BERT's tokenizer lower-cases the text. By default the encoder's own files say."""
    input: InputSettings = InputSettings()
    dropout: float = Field(default=0.1, ge=0, lt=1)
    """The rate of every dropout layer, the encoder's too."""
    mixed_precision: bool = False
    """Run the encoder in bfloat16 during training, on a device that has it."""
    architecture: dict[str, Any] | None = None
    """The encoder's own config. Archiving fills it in, and nothing is then loaded by name."""
