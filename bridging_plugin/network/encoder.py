"""A frozen transformer, run over overlapping windows so that no text is too long for it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from bridging_plugin.errors import BridgingError
from bridging_plugin.network.hub import NAME_THE_FOLDER, fingerprint, load_transformer
from bridging_plugin.network.pieces import word_pieces
from bridging_plugin.network.settings import EncoderSettings

PIECES_PER_BATCH = 1024
# About what one more call of the encoder costs.
_PADDING_PER_BATCH = 32


class Window(NamedTuple):
    pieces: Tensor
    """Piece ids, with the opening and closing special pieces."""
    words: Tensor
    """Where in `pieces` the words that this window answers for begin."""


class FrozenEncoder:
    """Not a `torch.nn.Module`, which keeps its weights out of optimizers and archives."""

    def __init__(self, settings: EncoderSettings) -> None:
        self.settings = settings
        depth = max(settings.layers) if min(settings.layers) > 0 else None
        self._tokenizer, model = load_transformer(settings.name, depth)
        self._model = model.eval().requires_grad_(False)
        self._check_fit()
        self.size: int = model.config.hidden_size
        self.fingerprint = fingerprint(self._tokenizer, model)

    def encode(
        self,
        documents: Sequence[Sequence[str]],
        device: torch.device,
        reduce: Callable[[Tensor], Tensor] = lambda states: states,
    ) -> list[Tensor]:
        """Each document's states, of shape (tokens, layers, size). A word is its first piece.

        `reduce` is applied window by window, so that a long text's full states are never held.
        """
        self._model.to(device)
        by_document = [list(self._windows(tokens)) for tokens in documents]
        windows = list(chain.from_iterable(by_document))
        states: dict[int, Tensor] = {}
        for batch in _batches([len(window.pieces) for window in windows]):
            outputs = self._run([windows[index] for index in batch], device)
            states.update(zip(batch, map(reduce, outputs), strict=True))
        empty = reduce(torch.zeros(0, len(self.settings.layers), self.size, device=device))
        order = iter(range(len(windows)))
        return [torch.cat([empty, *(states.pop(next(order)) for _ in own)]) for own in by_document]

    def attention_heads(self) -> int:
        """How many heads read the chosen layers. The top layer's would lie above the cut."""
        return len(self._attention_layers()) * self._model.config.num_attention_heads

    def queries_and_keys(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """(rows, layers, size) -> twice (rows, heads, head size), whose products are logits."""
        head_size = self.size // self._model.config.num_attention_heads
        layers = self._attention_layers().items()
        self._model.to(states.device)
        queries = torch.cat([layer.query(states[:, index]) for index, layer in layers], dim=1)
        keys = torch.cat([layer.key(states[:, index]) for index, layer in layers], dim=1)
        shape = (self.attention_heads(), head_size)
        return queries.unflatten(1, shape) * head_size**-0.5, keys.unflatten(1, shape)

    def _attention_layers(self) -> dict[int, Any]:
        """For each chosen layer but the top one, the self-attention that reads it."""
        depth = self._model.config.num_hidden_layers
        numbers = [layer % (depth + 1) for layer in self.settings.layers]
        try:
            stack = self._model.encoder.layer
            layers = {i: stack[n].attention.self for i, n in enumerate(numbers) if n < depth}
        except AttributeError:
            layers = {}
        if not layers or not all(hasattr(layer, "query") for layer in layers.values()):
            raise BridgingError(
                "model.attention_features needs an encoder built like BERT or RoBERTa, and two "
                f"or more model.encoder.layers: set it to false for {self.settings.name}"
            )
        return layers

    def _windows(self, tokens: Sequence[str]) -> Iterator[Window]:
        if not tokens:
            return
        window, left, right = (
            self.settings.window,
            self.settings.left_context,
            self.settings.right_context,
        )
        by_word = word_pieces(self._tokenizer, tokens)
        pieces = list(chain.from_iterable(by_word))
        lengths = torch.tensor([len(word) for word in by_word])
        first_pieces = lengths.cumsum(0) - lengths
        count = 1 if len(pieces) <= left + window + right else -(-len(pieces) // window)
        edges = [len(pieces) * index // count for index in range(count + 1)]
        word_edges = torch.searchsorted(first_pieces, torch.tensor(edges)).tolist()
        opening, closing = self._tokenizer.cls_token_id, self._tokenizer.sep_token_id
        for (start, end), (first, last) in zip(pairwise(edges), pairwise(word_edges), strict=True):
            if first < last:  # Otherwise the window lies inside one huge token.
                offset = max(0, start - left)
                ids = torch.tensor([opening, *pieces[offset : end + right], closing])
                yield Window(ids, first_pieces[first:last] - offset + 1)

    @torch.no_grad()
    def _run(self, windows: list[Window], device: torch.device) -> list[Tensor]:
        pieces = [window.pieces for window in windows]
        ids = pad_sequence(pieces, batch_first=True, padding_value=self._tokenizer.pad_token_id)
        mask = pad_sequence([torch.ones_like(row) for row in pieces], batch_first=True)
        hidden = self._model(
            input_ids=ids.to(device), attention_mask=mask.to(device), output_hidden_states=True
        ).hidden_states
        # Shape: (windows, pieces, layers, size)
        layers = torch.stack([hidden[layer] for layer in self.settings.layers], dim=2)
        return [row[window.words.to(device)] for row, window in zip(layers, windows, strict=True)]

    def _check_fit(self) -> None:
        settings, config = self.settings, self._model.config
        if None in (self._tokenizer.cls_token_id, self._tokenizer.sep_token_id):
            raise BridgingError(f"{settings.name} is not a BERT- or RoBERTa-like encoder")
        if max(map(abs, settings.layers)) > config.num_hidden_layers:
            raise BridgingError(
                f"model.encoder.layers asks for {list(settings.layers)}, but the encoder has "
                f"{config.num_hidden_layers} layers: is it {settings.name}?"
            )
        room = min(self._tokenizer.model_max_length, config.max_position_embeddings) - 2
        if settings.left_context + settings.window + settings.right_context > room:
            raise BridgingError(
                f"{settings.name} reads {room} word pieces at most: lower model.encoder.window, "
                "left_context or right_context"
            )


class OnFrozenEncoder(torch.nn.Module):
    """The base of networks whose weights are heads for one particular encoder."""

    encoder_fingerprint: Tensor
    """Saved with the weights, so that they are never used on another encoder."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__()
        self.encoder = FrozenEncoder(settings)
        recorded = torch.tensor(list(self.encoder.fingerprint), dtype=torch.uint8)
        self.register_buffer("encoder_fingerprint", recorded)
        self.register_load_state_dict_pre_hook(_check_encoder)

    @property
    def device(self) -> torch.device:
        return self.encoder_fingerprint.device


def _check_encoder(
    network: OnFrozenEncoder, weights: dict[str, Tensor], prefix: str, *_: Any
) -> None:
    recorded = weights.get(f"{prefix}encoder_fingerprint")
    if recorded is not None and bytes(recorded.tolist()) != network.encoder.fingerprint:
        raise BridgingError(
            f"{network.encoder.settings.name!r} is not the encoder that this model was trained "
            f"on. Get a copy of that one, and {NAME_THE_FOLDER}"
        )


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Indices, longest first, in groups of at most `PIECES_PER_BATCH` with little padding."""
    batch: list[int] = []
    padding = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        width = lengths[batch[0] if batch else index]
        padding += width - lengths[index]
        if batch and ((len(batch) + 1) * width > PIECES_PER_BATCH or padding > _PADDING_PER_BATCH):
            yield batch
            batch, padding = [], 0
        batch.append(index)
    if batch:
        yield batch
