"""The `incremental_lstm` model, after Hou (2016): it labels mentions from left to right.

An LSTM reads each sentence's words, with a slot after each mention, and then that mention's class
as a one-hot vector. Attention covers the mentions before the one to be labelled. Axis names:
`steps`, `mentions`, `memory` (the earlier mentions, oldest first), `classes`, and `size` for any
layer's width.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from bridging_plugin.core.document import Document
from bridging_plugin.core.settings import Labels, ModelSettings
from bridging_plugin.systems.status_baselines.annotator import (
    NO_CLASS,
    StatusAnnotator,
    WeightTable,
    hashes,
    offsets,
)
from bridging_plugin.systems.status_baselines.mentions import Features, repeats, scale
from bridging_plugin.text.heads import find_head


class IncrementalSettings(ModelSettings):
    word_size: PositiveInt = 50
    hidden_size: PositiveInt = 64
    buckets: PositiveInt = 2**16
    """How many embeddings the words and features are hashed to."""
    memory: PositiveInt = 20
    """How many earlier mentions the attention covers."""
    dropout: float = Field(default=0.3, ge=0, lt=1)


class Step(NamedTuple):
    word: str
    """For a slot, the mention's head."""
    features: Features


class Stretch(NamedTuple):
    """The words since the last slot, or since the start of the sentence, and then one slot."""

    mention: int
    """The index in the document of the slot's mention."""
    opens_sentence: bool
    steps: list[Step]


def read_stretches(document: Document) -> list[Stretch]:
    """One for each mention, in the order of their ends. An inner one comes before an outer one."""
    mentions = document.mentions or []
    words = [token.lower() for token in document.tokens]
    heads = [find_head(document, mention) for mention in mentions]
    same_string = repeats(mentions, [tuple(words[m.start : m.end]) for m in mentions])
    same_head = repeats(mentions, [words[head] for head in heads])
    stretches, position = [], 0
    for index in sorted(range(len(mentions)), key=lambda i: (mentions[i].end, -mentions[i].start)):
        start, end, head = mentions[index].start, mentions[index].end, heads[index]
        sentence_start = document.sentence_starts[document.sentence_of_token[end - 1]]
        steps = [
            Step(words[token], [f"word={words[token]}", f"shape={_shape(document.tokens[token])}"])
            for token in range(max(position, sentence_start), end)
        ]
        slot = [
            f"string matches={min(same_string[index].times, 2)}",
            f"head matches={min(same_head[index].times, 2)}",
            f"length={scale(end - start)}",
            f"first={words[start]}",
            f"head={words[head]}",
            f"head shape={_shape(document.tokens[head])}",
            f"before={words[start - 1] if start > sentence_start else ''}",
        ]
        steps.append(Step(words[head], slot))
        stretches.append(Stretch(index, position <= sentence_start, steps))
        position = end
    return stretches


def _shape(token: str) -> str:
    if token[:1].isdigit():
        return f"digits {min(len(token), 5)}"
    return "capital" if token[:1].isupper() else "plural" if token.endswith("s") else ""


class IncrementalLstm(nn.Module):
    """`forward` is given the classes, for training, and `decode` feeds back its own."""

    def __init__(self, settings: IncrementalSettings, classes: int) -> None:
        super().__init__()
        words, hidden = settings.word_size, settings.hidden_size
        self._classes, self._memory = classes, settings.memory
        self.embeddings = nn.EmbeddingBag(settings.buckets, words, mode="sum")
        nn.init.normal_(self.embeddings.weight, std=0.02)
        self.word_vectors = WeightTable(words).requires_grad_(False)
        self.dropout = nn.Dropout(settings.dropout)
        self.lstm = nn.LSTM(words + classes, hidden, batch_first=True)
        self.query = nn.Linear(hidden, hidden + classes)
        self.by_distance = nn.Parameter(torch.zeros(settings.memory))
        self.output = nn.Sequential(
            nn.Linear(words + 2 * hidden + classes, hidden),
            nn.ReLU(),
            self.dropout,
            nn.Linear(hidden, classes),
        )

    def forward(self, stretches: Sequence[Stretch], classes: Tensor) -> Tensor:
        """Each mention's scores, given the classes before it. A class of -1 is an unknown one."""
        one_hot = nn.functional.one_hot(classes + 1, self._classes + 1)[:, 1:].float()
        inputs, lengths = self._embed(stretches)
        # A row for each step and then one for each mention's class, put in the order of reading.
        rows = torch.block_diag(inputs, one_hot)
        sentences: list[list[int]] = []
        places, slots = [], torch.tensor(lengths).cumsum(0).sub(1).tolist()
        for number, (stretch, slot) in enumerate(zip(stretches, slots, strict=True)):
            if stretch.opens_sentence:
                sentences.append([])
            sentences[-1] += [*range(slot + 1 - lengths[number], slot + 1), len(inputs) + number]
            places.append((len(sentences) - 1, len(sentences[-1]) - 2))
        # Padding comes last, so it reaches no slot.
        order = nn.utils.rnn.pad_sequence(list(map(torch.tensor, sentences)), batch_first=True)
        sentence_of_slot, step_of_slot = torch.tensor(places).T
        read = self.lstm(nn.functional.embedding(order.to(rows.device), rows))[0]
        states = read[sentence_of_slot, step_of_slot]
        remembered = nn.functional.pad(torch.cat([states, one_hot], 1), (0, 0, self._memory, 0))
        memory = remembered[:-1].unfold(0, self._memory, 1).transpose(1, 2)
        return self._score(inputs[slots], states, memory)

    def decode(self, stretches: Sequence[Stretch]) -> list[int]:
        """Each mention's best class, given those chosen before it."""
        inputs, lengths = self._embed(stretches)
        size = inputs.shape[1]
        labels = torch.eye(size + self._classes, device=inputs.device)[size:]
        memory = inputs.new_zeros(1, self._memory, self.query.out_features)
        chosen: list[int] = []
        carried = None
        padded = nn.functional.pad(inputs, (0, self._classes))
        for stretch, steps in zip(stretches, padded.split(lengths), strict=True):
            if stretch.opens_sentence:
                carried = None
            else:
                steps = torch.cat([labels[chosen[-1], None], steps])
            read, carried = self.lstm(steps)
            chosen.append(int(self._score(steps[-1:, :size], read[-1:], memory).argmax()))
            latest = torch.cat([read[-1], labels[chosen[-1], size:]])
            memory = torch.cat([memory[:, 1:], latest[None, None]], 1)
        return chosen

    def _embed(self, stretches: Sequence[Stretch]) -> tuple[Tensor, list[int]]:
        """Shape: (steps, size). With it, how many steps each stretch has."""
        steps = [step for stretch in stretches for step in stretch.steps]
        bags = [step.features for step in steps]
        buckets = hashes(chain.from_iterable(bags)) % self.embeddings.num_embeddings
        rows = torch.from_numpy(buckets).to(self.by_distance.device)
        learned = self.embeddings(rows, rows.new_tensor(offsets(bags)[:-1]))
        inputs = self.dropout(learned + self.word_vectors([[step.word] for step in steps]))
        return inputs, [len(stretch.steps) for stretch in stretches]

    def _score(self, slots: Tensor, states: Tensor, memory: Tensor) -> Tensor:
        """`memory` is (mentions, memory, size), with zeros before a document's first mention."""
        attention = (memory * self.query(states)[:, None]).sum(2) + self.by_distance
        attended = (attention.softmax(1)[:, :, None] * memory).sum(1)
        return self.output(torch.cat([slots, states, attended], 1))


class IncrementalAnnotator(StatusAnnotator):
    Settings = IncrementalSettings
    network: IncrementalLstm

    def __init__(self, settings: IncrementalSettings, labels: Labels) -> None:
        super().__init__(settings, labels)
        self.network = IncrementalLstm(settings, len(labels.statuses))

    def classify(self, document: Document) -> dict[int, int]:
        stretches = read_stretches(document)
        classes = self.network.decode(stretches)
        return {stretch.mention: label for stretch, label in zip(stretches, classes, strict=True)}

    def loss(self, documents: Sequence[Document]) -> Tensor:
        """Only here does the network read the earlier mentions' gold classes."""
        total = 0 * self.network.by_distance.sum()
        for document, gold in self.examples(documents):
            stretches = read_stretches(document)
            classes = torch.tensor([gold[own.mention] for own in stretches], device=total.device)
            total = total + torch.nn.functional.cross_entropy(
                self.network(stretches, classes), classes, ignore_index=NO_CLASS, reduction="sum"
            )
        return total
