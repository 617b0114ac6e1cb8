"""What the four classifiers' blocks in a config may say.

The defaults were chosen on GUMBridge dev. Archives rely on them, so a default never changes.
"""

from pydantic import Field, PositiveFloat, PositiveInt

from bridging_plugin.core.settings import ModelSettings
from bridging_plugin.systems.rules.parser import DEFAULT_PARSER


class LinearSettings(ModelSettings):
    parser: str = DEFAULT_PARSER
    """The spaCy pipeline for documents that bring no syntax."""
    extra_features: bool = True
    """Whether to add this package's features to the paper's."""


class CollectiveSettings(LinearSettings):
    joint: bool = True
    """Whether linked mentions are labelled together. Otherwise each is labelled alone."""
    cost: PositiveFloat = 0.25
    """The inverse of the L2 penalty, as scikit-learn's `C`."""
    iterations: PositiveInt = 60
    """The most steps of L-BFGS."""


class CascadeSettings(CollectiveSettings):
    minority_share: float = Field(default=0.1, gt=0, le=1)
    """A class with a smaller share of the training mentions gets an SVM."""
    svm_cost: PositiveFloat = 0.02
    balance: float = Field(default=0.25, ge=0, le=1)
    """A class's mentions weigh (other mentions / its mentions) to this power."""


class RulesSvmSettings(LinearSettings):
    cost: PositiveFloat = 0.1


class IncrementalSettings(ModelSettings):
    word_size: PositiveInt = 50
    hidden_size: PositiveInt = 64
    buckets: PositiveInt = 2**16
    """How many embeddings the words and features are hashed to."""
    memory: PositiveInt = 20
    """How many earlier mentions the attention covers."""
    dropout: float = Field(default=0.3, ge=0, lt=1)
