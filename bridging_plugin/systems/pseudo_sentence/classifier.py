"""A transformer that is fine-tuned whole, and a linear layer on its summary token."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

from bridging_plugin.errors import BridgingError
from bridging_plugin.network.hub import load_transformer
from bridging_plugin.network.precision import autocast, has_bfloat16
from bridging_plugin.network.windows import by_length
from bridging_plugin.systems.pseudo_sentence.inputs import OVERLAP_TOKENS, Window
from bridging_plugin.systems.pseudo_sentence.settings import ClassifierSettings

PIECES_PER_PASS = 2048
MAX_PADDING = 96
"""More padding than this, in pieces, costs more than another pass through the encoder."""


class PseudoSentenceClassifier(nn.Module):
    """Its state holds the tokenizer too, so an archive needs nothing from the hub."""

    def __init__(self, settings: ClassifierSettings, labels: Sequence[str]) -> None:
        super().__init__()
        if not labels:
            raise BridgingError("the training data has no information status to learn from")
        self.labels = list(labels)
        self._mixed_precision = settings.mixed_precision
        self.tokenizer: Any = None
        if settings.architecture is None:
            self.tokenizer, self.encoder = load_transformer(
                settings.encoder, lower_case=settings.lower_case
            )
            self._check_fit(settings)
        else:
            config = AutoConfig.for_model(**settings.architecture)
            self.encoder = AutoModel.from_config(config, trust_remote_code=False)
        # Distributed training refuses parameters that get no gradient.
        self.encoder.pooler = None
        words = self.encoder.get_input_embeddings().weight
        self.overlap_embeddings = nn.Embedding(len(OVERLAP_TOKENS), words.size(1))
        nn.init.normal_(self.overlap_embeddings.weight, std=words.detach().std().item())
        self.dropout = nn.Dropout()
        self.output = nn.Linear(self.encoder.config.hidden_size, len(labels))
        for module in self.modules():
            if isinstance(module, nn.Dropout):
                module.p = settings.dropout
        self.train()

    def forward(self, mentions: Sequence[Sequence[Window]]) -> Tensor:
        """Logits of shape (mentions, labels). A mention's windows are pooled by their maximum."""
        windows = list(chain.from_iterable(mentions))
        summaries: dict[int, Tensor] = {}
        device = self.output.weight.device
        bfloat16 = self.training and self._mixed_precision and has_bfloat16(device)
        # One context for all passes, so that the weights are cast once.
        with autocast(device, bfloat16):
            for rows, output in self._passes(windows):
                summaries.update(zip(rows, output.last_hidden_state[:, 0].clone(), strict=True))
        # Shape: (windows, size)
        states = torch.stack([summaries[row] for row in range(len(windows))])
        pooled = [own.amax(0) for own in states.split([len(own) for own in mentions])]
        return self.output(self.dropout(torch.stack(pooled)))

    @torch.no_grad()
    def summary_attention(self, windows: Sequence[Window]) -> list[Tensor]:
        """For each window, the last layer's attention from [CLS], of shape (heads, pieces)."""
        usual = self.encoder.config._attn_implementation
        self.encoder.set_attn_implementation("eager")  # The fused kernels keep no weights.
        weights = {}
        try:
            for rows, output in self._passes(windows, output_attentions=True):
                for row, heads in zip(rows, output.attentions[-1][:, :, 0].clone(), strict=True):
                    weights[row] = heads[:, : len(windows[row].pieces)]
        finally:
            self.encoder.set_attn_implementation(usual)
        return [weights[row] for row in range(len(windows))]

    def get_extra_state(self) -> Tensor:
        tokenizer = self.tokenizer
        special = {
            name: getattr(tokenizer, name) for name in ("cls_token", "sep_token", "unk_token")
        }
        text = json.dumps([tokenizer.backend_tokenizer.to_str(), special])
        return torch.frombuffer(bytearray(text.encode()), dtype=torch.uint8)

    def set_extra_state(self, state: Tensor) -> None:
        backend, special = json.loads(state.cpu().numpy().tobytes())
        self.tokenizer = PreTrainedTokenizerFast(
            tokenizer_object=Tokenizer.from_str(backend), **special
        )

    def _passes(
        self, windows: Sequence[Window], **options: bool
    ) -> Iterator[tuple[list[int], Any]]:
        """The encoder's output for each group of windows of about the same length."""
        device = self.output.weight.device
        lengths = [len(window.pieces) for window in windows]
        ids = torch.tensor([piece for window in windows for piece in window.pieces], device=device)
        # One look-up for all groups: each would make a gradient the size of the vocabulary.
        embedded = torch.where(
            ids[:, None] < 0,
            self.overlap_embeddings((-1 - ids).clamp(min=0)),
            self.encoder.get_input_embeddings()(ids.clamp(min=0)),
        ).split(lengths)
        for rows in by_length(lengths, PIECES_PER_PASS, MAX_PADDING):
            positions = torch.arange(lengths[rows[0]], device=device)
            sizes = ids.new_tensor([(windows[row].first_segment, lengths[row]) for row in rows])
            inputs = {
                "inputs_embeds": pad_sequence([embedded[row] for row in rows], batch_first=True),
                "attention_mask": (positions < sizes[:, 1:]).long(),
            }
            if getattr(self.encoder.config, "type_vocab_size", 0) > 1:
                inputs["token_type_ids"] = (positions >= sizes[:, :1]).long()
            yield rows, self.encoder(**inputs, **options)

    def _check_fit(self, settings: ClassifierSettings) -> None:
        if None in (self.tokenizer.cls_token_id, self.tokenizer.sep_token_id):
            raise BridgingError(f"{settings.encoder} is not a BERT- or RoBERTa-like encoder")
        room = min(self.tokenizer.model_max_length, self.encoder.config.max_position_embeddings)
        if settings.input.max_length > room:
            raise BridgingError(
                f"{settings.encoder} reads {room} word pieces at most: lower model.input.max_length"
            )
