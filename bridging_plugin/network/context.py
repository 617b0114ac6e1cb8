"""From the encoder's layers to one state per token: a learned mix, then a BiLSTM."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence

from bridging_plugin.network.settings import ContextSettings

# With `scope: document` the BiLSTM starts afresh after this many tokens, which bounds its memory.
LONGEST_RUN = 8192


class LayerMix(nn.Module):
    """Works token by token, so it can be applied to each window as the encoder finishes it."""

    def __init__(
        self, settings: ContextSettings, layers: int, encoder_size: int, scale: float | None = None
    ) -> None:
        """Without a `scale`, one is learned."""
        super().__init__()
        self._normalize = settings.normalize_layers
        self.weights = nn.Parameter(torch.zeros(layers))
        self.scale = nn.Parameter(torch.ones(())) if scale is None else scale
        self.dropout = nn.Dropout(settings.input_dropout)
        self.size = 2 * settings.lstm_size if settings.residual else encoder_size
        self.projection = nn.Linear(encoder_size, self.size) if settings.residual else nn.Identity()

    def forward(self, states: Tensor) -> Tensor:
        """(tokens, layers, encoder size) -> (tokens, size)"""
        if self._normalize:
            states = functional.layer_norm(states, states.shape[-1:])
        weights = (self.scale * self.weights.softmax(0)).expand(len(states), 1, -1)
        return self.projection(self.dropout(torch.bmm(weights, states)[:, 0]))


class BiLstm(nn.Module):
    """Stacked, with a highway gate on every layer after the first."""

    def __init__(self, settings: ContextSettings, input_size: int) -> None:
        super().__init__()
        self._settings = settings
        self.size = 2 * settings.lstm_size
        sizes = [input_size] + [self.size] * (settings.lstm_layers - 1)
        self.layers = nn.ModuleList(
            nn.LSTM(size, settings.lstm_size, bidirectional=True) for size in sizes
        )
        self.gates = nn.ModuleList(nn.Linear(self.size, self.size) for _ in sizes[1:])
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, inputs: Tensor, sentences: Tensor) -> Tensor:
        """`sentences` gives each token's sentence. Returns (tokens, size)."""
        if len(inputs) == 0:
            return inputs.new_zeros(0, self.size)
        states = self._run(self.layers[0], inputs, sentences)
        for layer, gate in zip(self.layers[1:], self.gates, strict=True):
            outputs = self._run(layer, states, sentences)
            states = torch.lerp(states, outputs, gate(outputs).sigmoid())
        return states + inputs if self._settings.residual else states

    def _run(self, layer: nn.Module, inputs: Tensor, sentences: Tensor) -> Tensor:
        if self._settings.scope == "document":
            return self.dropout(torch.cat([layer(run)[0] for run in inputs.split(LONGEST_RUN)]))
        if sentences[0] == sentences[-1]:  # PyTorch's quick kernels take no packed input.
            return self.dropout(layer(inputs)[0])
        # Pack without padding: all first tokens, then all second ones, longest sentence first.
        lengths = sentences.bincount()
        starts = lengths.cumsum(0) - lengths
        positions = torch.arange(len(sentences), device=sentences.device) - starts[sentences]
        ranks = lengths.argsort(descending=True, stable=True).argsort()
        order = (positions * len(lengths) + ranks[sentences]).argsort()
        packed = PackedSequence(inputs.index_select(0, order), positions.bincount().cpu())
        return self.dropout(layer(packed)[0].data.index_select(0, order.argsort()))
