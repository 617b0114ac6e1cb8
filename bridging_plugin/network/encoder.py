"""A pretrained transformer, run over overlapping windows so that no text is too long for it.

Training keeps the frozen layers' states in a cache on disk.
"""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from bridging_plugin.core.files import cache_folder, write_whole
from bridging_plugin.errors import BridgingError
from bridging_plugin.network.hub import NAME_THE_FOLDER, fingerprint, load_transformer
from bridging_plugin.network.settings import CachePrecision, EncoderSettings
from bridging_plugin.network.tuning import (
    giving,
    layer_stack,
    passing_on,
    query_and_key,
    tuned_weights,
)
from bridging_plugin.network.windows import Batch, packed, unpacked, windows_of

# Raise this when the same key comes to give other states.
_CACHE_VERSION = 3


class Encoder:
    """Not a `torch.nn.Module`, which keeps its frozen weights out of optimizers and archives."""

    def __init__(self, settings: EncoderSettings) -> None:
        self.settings = settings
        depth = max(settings.layers) if min(settings.layers) > 0 else None
        self._tokenizer, model = load_transformer(
            settings.name, depth, settings.revision, settings.lower_case
        )
        self._model = model.eval().requires_grad_(False)
        self._depth: int = model.config.num_hidden_layers
        self._stack = layer_stack(model)
        self._check_fit()
        self._layers = [layer % (self._depth + 1) for layer in settings.layers]
        self.size: int = model.config.hidden_size
        self.fingerprint = fingerprint(self._tokenizer, model)
        self._frozen_depth = self._depth - (settings.trainable.layers if settings.trainable else 0)
        self._frozen_layers = sorted({n for n in self._layers if n <= self._frozen_depth})
        self.tuned = tuned_weights(settings.trainable, self._stack, self._frozen_depth)
        self._first_position = _first_position(model.config)
        self._bfloat16 = False
        self._in_step: Callable[[tuple[str, ...], torch.device], Tensor] | None = None

    def encode(
        self,
        documents: Sequence[Sequence[str]],
        device: torch.device,
        reduce: Callable[[Tensor], Tensor] = lambda states: states,
    ) -> list[Tensor]:
        """Each document's states, of shape (tokens, layers, size). A word is its first piece.

        `reduce` is applied window by window, so that a long text's full states are never held.
        """
        if self._in_step is not None:
            return [reduce(self._in_step(tuple(tokens), device)) for tokens in documents]
        arrange = unpacked if self._first_position is None else packed
        return self._by_window(self._run, documents, device, reduce, arrange)

    @contextmanager
    def step(self, cached: bool) -> Iterator[None]:
        """Within it a text is encoded once for all who need no gradient.

        With `cached`, the frozen layers' states come from the disk, rounded as `settings.cache`.
        """

        def encode(tokens: tuple[str, ...], device: torch.device) -> Tensor:
            return self._by_window(self._run_cached if cached else self._run, [tokens], device)[0]

        once = cache(encode)
        self._in_step = lambda *text: (encode if torch.is_grad_enabled() else once)(*text)
        try:
            yield
        finally:
            self._in_step = None

    def cache_entries(
        self, tokens: Sequence[str], device: torch.device
    ) -> dict[Path, tuple[int, int]]:
        """Each file that `step` keeps for a text, with its word pieces and bytes. Nothing runs."""
        precision, entries = self.settings.cache, {}
        if precision is None:
            return {}

        def note(batch: Batch) -> Tensor:
            pieces, words = batch.ids.numel(), len(batch.words)
            rows = words * len(self._frozen_layers) + pieces * (self._frozen_depth < self._depth)
            path = _cache_file(self._cache_key(batch, device), precision)
            entries[path] = pieces, rows * self.size * getattr(torch, precision).itemsize
            return torch.empty(words, len(self._layers), self.size)

        self._by_window(note, [tokens], torch.device("cpu"), lambda states: states[:0])
        return entries

    def to(self, device: torch.device) -> None:
        self._model.to(device)

    def read_all_weights(self) -> None:
        """They are mapped from a file, so a word's vector enters memory only when first read."""
        for weight in self._model.parameters():
            weight.detach().sum()

    def use_bfloat16(self) -> None:
        """Halve the linear layers for good. Sums, norms and the states stay in single precision."""
        self._bfloat16 = True
        for module in self._model.modules():
            if isinstance(module, nn.Linear):
                module.bfloat16()

    def attention_heads(self) -> int:
        """How many heads read the chosen layers. The top layer's would lie above the cut."""
        return len(self._attention_layers()) * self._model.config.num_attention_heads

    def queries_and_keys(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """(rows, layers, size) -> twice (rows, heads, head size), whose products are logits."""
        head_size = self.size // self._model.config.num_attention_heads
        with autocast(states.device, self._bfloat16):
            both = [query_and_key(own, states[:, i]) for i, own in self._attention_layers().items()]
        shape = (self.attention_heads(), head_size)
        queries, keys = (
            torch.cat(p, 1).float().unflatten(1, shape) for p in zip(*both, strict=True)
        )
        return queries * head_size**-0.5, keys

    def _attention_layers(self) -> dict[int, nn.Module]:
        """For each chosen layer but the top one, the layer that reads it."""
        layers = {i: self._stack[n] for i, n in enumerate(self._layers) if n < len(self._stack)}
        if not layers:
            raise BridgingError(
                "model.attention_features needs an encoder built like BERT, RoBERTa or ModernBERT, "
                f"and two or more model.encoder.layers: set it to false for {self.settings.name}"
            )
        return layers

    def _by_window(
        self,
        run: Callable[[Batch], Tensor],
        documents: Sequence[Sequence[str]],
        device: torch.device,
        reduce: Callable[[Tensor], Tensor] = lambda states: states,
        arrange: Callable[[list[int]], Iterator[list[list[int]]]] = unpacked,
    ) -> list[Tensor]:
        by_document = [list(windows_of(self._tokenizer, self.settings, d)) for d in documents]
        windows = list(chain.from_iterable(by_document))
        states: dict[int, Tensor] = {}
        for rows in arrange([len(window.pieces) for window in windows]):
            own = [[windows[index] for index in row] for row in rows]
            outputs = run(Batch.of(own, self._tokenizer.pad_token_id, device))
            indices = list(chain.from_iterable(rows))
            parts = outputs.split([len(windows[index].words) for index in indices])
            states.update(zip(indices, map(reduce, parts), strict=True))
        empty = reduce(torch.zeros(0, len(self._layers), self.size, device=device))
        order = iter(range(len(windows)))
        return [torch.cat([empty, *(states.pop(next(order)) for _ in own)]) for own in by_document]

    def _run(self, batch: Batch) -> Tensor:
        """(words, layers, size)"""
        hidden = self._hidden_states(batch, self._bfloat16)
        return torch.stack([batch.at_words(hidden[layer]) for layer in self._layers], dim=1)

    def _trains_in_bfloat16(self, device: torch.device) -> bool:
        trainable = self.settings.trainable
        return bool(trainable and trainable.mixed_precision) and has_bfloat16(device)

    def _cache_key(self, batch: Batch, device: torch.device) -> list[Any]:
        key = [self.fingerprint.hex(), self._frozen_depth, self._frozen_layers]
        return [*key, batch.ids.tolist(), batch.words.tolist(), self._trains_in_bfloat16(device)]

    def _run_cached(self, batch: Batch) -> Tensor:
        top, frozen, trainable = self._frozen_depth, self._frozen_layers, self.settings.trainable
        bfloat16 = self._trains_in_bfloat16(batch.ids.device)

        def compute() -> dict[str, Tensor]:
            with passing_on(self._stack[top:]):
                hidden = self._hidden_states(batch, bfloat16)
            # The trainable layers read every piece, the contexts' too.
            pieces = {"pieces": hidden[top]} if top < self._depth else {}
            return pieces | {str(layer): batch.at_words(hidden[layer]) for layer in frozen}

        key = self._cache_key(batch, batch.ids.device)
        states = _cached(key, compute, self.settings.cache, batch.ids.device)

        def compute_top() -> dict[str, Tensor]:
            with giving(self._stack[:top], states["pieces"]):
                hidden = self._hidden_states(batch, bfloat16)
            return {str(n): batch.at_words(hidden[n]) for n in self._layers if n > top}

        if trainable is not None and self.tuned.are_fixed():
            key += [self._layers, self.tuned.digest()]
            states |= _cached(key, compute_top, self.settings.cache, batch.ids.device)
        elif trainable is not None:
            states |= compute_top()
        return torch.stack([states[str(layer)] for layer in self._layers], dim=1)

    def _hidden_states(self, batch: Batch, bfloat16: bool) -> Sequence[Tensor]:
        """The embeddings and each layer's output, all (rows, pieces, size)."""
        inputs = batch.inputs(self._first_position)
        with autocast(batch.ids.device, bfloat16):
            output = self._model(batch.ids, **inputs, output_hidden_states=True)
        return [states.float() for states in output.hidden_states]

    def _check_fit(self) -> None:
        settings, config = self.settings, self._model.config
        if None in (self._tokenizer.cls_token_id, self._tokenizer.sep_token_id):
            raise BridgingError(f"{settings.name} is not a BERT- or RoBERTa-like encoder")
        if max(map(abs, settings.layers)) > self._depth:
            raise BridgingError(
                f"model.encoder.layers asks for {list(settings.layers)}, but the encoder has "
                f"{self._depth} layers: is it {settings.name}?"
            )
        room = min(self._tokenizer.model_max_length, config.max_position_embeddings) - 2
        if settings.left_context + settings.window + settings.right_context > room:
            raise BridgingError(
                f"{settings.name} reads {room} word pieces at most: lower model.encoder.window, "
                "left_context or right_context"
            )
        if settings.trainable is not None and settings.trainable.layers > len(self._stack):
            cause = (
                f"it has {self._depth} up to the highest of model.encoder.layers"
                if self._stack
                else "it is not built like BERT, RoBERTa or ModernBERT"
            )
            raise BridgingError(
                f"cannot train {settings.trainable.layers} layers of {settings.name}: {cause}"
            )


def _first_position(config: Any) -> int | None:
    """The number of a window's first position, if the model is known to let windows share a row."""
    if config.model_type not in ("bert", "roberta", "xlm-roberta") or config.is_decoder:
        return None
    return 0 if config.model_type == "bert" else config.pad_token_id + 1


class OnEncoder(nn.Module):
    """The base of networks whose weights belong to one particular encoder."""

    encoder_fingerprint: Tensor
    """Saved with the weights, so that they are never used on another encoder."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__()
        self.encoder = Encoder(settings)
        self.tuned = self.encoder.tuned
        recorded = torch.tensor(list(self.encoder.fingerprint), dtype=torch.uint8)
        self.register_buffer("encoder_fingerprint", recorded)
        self.register_load_state_dict_pre_hook(_check_encoder)

    @property
    def device(self) -> torch.device:
        return self.encoder_fingerprint.device

    def _apply(self, *arguments: Any, **options: Any) -> Self:
        """Every move of a module, or of its parent, comes through here. The encoder follows."""
        super()._apply(*arguments, **options)
        self.encoder.to(self.device)
        return self

    def zero_loss(self) -> Tensor:
        """Gives a batch with nothing to learn from a backward pass, and every weight a gradient."""
        return 0 * torch.stack([weight.sum() for weight in self.parameters()]).sum()


def _check_encoder(network: OnEncoder, weights: dict[str, Tensor], prefix: str, *_: Any) -> None:
    recorded = weights.get(f"{prefix}encoder_fingerprint")
    if recorded is not None and bytes(recorded.tolist()) != network.encoder.fingerprint:
        raise BridgingError(
            f"{network.encoder.settings.name!r} is not the encoder that this model was trained "
            f"on. Get a copy of that one, and {NAME_THE_FOLDER}"
        )


def _cache_file(key: Any, precision: CachePrecision) -> Path:
    digest = hashlib.sha256(json.dumps([_CACHE_VERSION, precision, key]).encode()).hexdigest()
    return cache_folder("states") / f"{digest}.safetensors"


def _cached(
    key: Any,
    compute: Callable[[], dict[str, Tensor]],
    precision: CachePrecision | None,
    device: torch.device,
) -> dict[str, Tensor]:
    """What `compute` gives, rounded to `precision` the first time too. `key` must be JSON."""
    if precision is None:
        return compute()
    path = _cache_file(key, precision)
    try:
        states = load_file(path)
    except (FileNotFoundError, SafetensorError):
        dtype = getattr(torch, precision)
        # A few of ModernBERT's states lie near the end of half precision's range.
        limit = torch.finfo(dtype).max
        states = {
            name: own.clamp(-limit, limit).to("cpu", dtype) for name, own in compute().items()
        }
        write_whole(path, save(states))
    return {name: own.to(device, torch.float32) for name, own in states.items()}


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device computes in it. Others emulate it, many times slower."""
    if device.type == "cuda":
        with torch.cuda.device(device):  # The question is about the current device.
            return torch.cuda.is_bf16_supported(including_emulation=False)
    # PyTorch has no public name for this; processors with AMX have these instructions too.
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def autocast(device: torch.device, bfloat16: bool) -> AbstractContextManager[Any]:
    return torch.autocast(device.type, torch.bfloat16) if bfloat16 else nullcontext()
