"""The `pseudo_sentence_is` model: an information status for each given mention.

A transformer is fine-tuned whole, with a linear layer on its summary token. `attention_by_class`
gives the most attended tokens (Hou 2020, section 6).
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

from bridging_plugin.core.document import Document
from bridging_plugin.core.settings import Labels
from bridging_plugin.errors import BridgingError
from bridging_plugin.network.annotator import Annotator
from bridging_plugin.network.encoder import autocast, has_bfloat16
from bridging_plugin.network.hub import load_transformer
from bridging_plugin.network.windows import by_length
from bridging_plugin.systems.pseudo_sentence.inputs import (
    NO_WORD,
    OVERLAP_TOKENS,
    PseudoSentences,
    Window,
)
from bridging_plugin.systems.pseudo_sentence.settings import ClassifierSettings, InputSettings

PIECES_PER_PASS = 2048
MAX_PADDING = 96
"""More padding than this, in pieces, costs more than another pass through the encoder."""

PIECES_AT_ONCE = 32_768

# Like the separators, these draw the attention of heads that have nothing to do.
_LEFT_OUT = frozenset(",.")
_WINDOWS_AT_ONCE = 128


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


class PseudoSentenceAnnotator(Annotator):
    Settings = ClassifierSettings
    settings: ClassifierSettings
    network: PseudoSentenceClassifier

    def __init__(self, settings: ClassifierSettings, labels: Labels) -> None:
        super().__init__(settings, labels)
        self.network = PseudoSentenceClassifier(settings, labels.statuses)

    @torch.no_grad()
    def annotate(self, documents: Sequence[Document]) -> list[Document]:
        statuses = (
            self.network.labels[best]
            for chunk in self.chunks(documents)
            for best in self.network(chunk).argmax(1).tolist()
        )
        return [
            replace(d, mentions=[replace(m, status=next(statuses)) for m in d.mentions or ()])
            for d in documents
        ]

    def pseudo_sentences(self, document: Document) -> PseudoSentences:
        return PseudoSentences(document, self.network.tokenizer, self.settings.input)

    def chunks(self, documents: Sequence[Document]) -> Iterator[list[list[Window]]]:
        """Every mention's windows, in order, a few at a time so that memory stays bounded."""
        chunk: list[list[Window]] = []
        size = 0
        for mentions in map(self.pseudo_sentences, documents):
            for index in range(len(mentions)):
                chunk.append(mentions[index])
                size += sum(len(window.pieces) for window in chunk[-1])
                if size >= PIECES_AT_ONCE:
                    yield chunk
                    chunk, size = [], 0
        if chunk:
            yield chunk


def attention_by_class(
    network: PseudoSentenceClassifier, settings: InputSettings, documents: Iterable[Document]
) -> dict[str, dict[str, float]]:
    """For each gold status, the tokens and their summed scores, highest first."""
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for gold in documents:
        inputs = PseudoSentences(gold.unannotated(keep_mentions=True), network.tokenizer, settings)
        labelled = [
            (mention.status, window)
            for index, mention in enumerate(gold.mentions or ())
            if mention.status is not None
            for window in inputs[index]
        ]
        for start in range(0, len(labelled), _WINDOWS_AT_ONCE):
            chunk = labelled[start : start + _WINDOWS_AT_ONCE]
            weights = network.summary_attention([window for _, window in chunk])
            for (status, window), heads in zip(chunk, weights, strict=True):
                totals[status].update(token_scores(window, heads, gold.tokens))
    return {status: dict(totals[status].most_common()) for status in sorted(totals)}


def token_scores(window: Window, heads: Tensor, tokens: list[str]) -> dict[str, float]:
    """Attention of shape (heads, pieces), summed by lower-cased word and divided by the length."""
    scores: defaultdict[str, float] = defaultdict(float)
    weights = (heads.sum(0) / len(window.pieces)).tolist()
    for piece, word, weight in zip(window.pieces, window.words, weights, strict=True):
        if piece < 0:
            scores[OVERLAP_TOKENS[-1 - piece]] += weight
        elif word != NO_WORD and tokens[word] not in _LEFT_OUT:
            scores[tokens[word].lower()] += weight
    return scores
