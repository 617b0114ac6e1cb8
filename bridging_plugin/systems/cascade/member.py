"""One member of the ensemble: every trained layer between the encoder and the scores."""

from torch import Tensor, nn

from bridging_plugin.core.settings import Labels
from bridging_plugin.network.context import BiLstm, LayerMix
from bridging_plugin.network.detector import MentionDetector
from bridging_plugin.network.inputs import Spans
from bridging_plugin.network.settings import ContextSettings, SpanSettings
from bridging_plugin.network.spans import SpanEncoder
from bridging_plugin.systems.cascade.entities import ENTITY_FEATURES
from bridging_plugin.systems.cascade.passages import Passage
from bridging_plugin.systems.cascade.scorers import (
    AntecedentRanker,
    CoreferenceScorer,
    LabelLayer,
    MentionClassifier,
)
from bridging_plugin.systems.cascade.settings import CascadeSettings

# Standardized states are large for layers that start as PyTorch starts them.
_INPUT_SCALE = 0.4
# Antecedents are learned from few links, and overfit the words of a mention first.
_CORE_DROPOUT = 0.5
_SPANS_PER_BLOCK = 2048


class Member(nn.Module):
    def __init__(
        self, settings: CascadeSettings, labels: Labels, encoder_size: int, pair_features: int
    ) -> None:
        super().__init__()
        size, state_size, dropout = settings.size, 2 * settings.lstm_size, settings.dropout
        context = ContextSettings(
            residual=True,
            lstm_size=settings.lstm_size,
            lstm_layers=1,
            input_dropout=dropout,
            dropout=dropout,
        )
        self.mix = LayerMix(context, len(settings.encoder.layers), encoder_size, _INPUT_SCALE)
        self.lstm = BiLstm(context, state_size)
        self.detector = MentionDetector(settings.mention_detector, state_size)
        self.spans = SpanEncoder(SpanSettings(size=size, dropout=dropout), state_size)
        self.entity_type = LabelLayer(size, len(labels.entity_types))
        self.coreference = CoreferenceScorer(size, pair_features, settings.coreference_shortlist)
        self.classifier = MentionClassifier(size, len(labels.statuses))
        self.core_meaning = nn.Sequential(nn.Dropout(_CORE_DROPOUT), nn.Linear(encoder_size, size))
        self.span_meaning = nn.Linear(size, size, bias=False)
        self.meaning_dropout = nn.Dropout(_CORE_DROPOUT)
        self.ranker = AntecedentRanker(
            size, pair_features + ENTITY_FEATURES, len(labels.link_types), settings.gated_features
        )

    def read(self, standardized: Tensor, passage: Passage) -> Tensor:
        """(tokens, layers, encoder size) -> (tokens, state size)"""
        return self.lstm(self.mix(standardized), passage.segment_of_token)

    def represent(self, states: Tensor, spans: Spans, cores: Tensor) -> tuple[Tensor, Tensor]:
        """Each mention's vector for coreference and status, and its meaning for bridging."""
        vectors = self.spans(states, spans, _SPANS_PER_BLOCK)
        meanings = _INPUT_SCALE * self.core_meaning(cores) + self.span_meaning(vectors)
        return vectors, self.meaning_dropout(meanings)
