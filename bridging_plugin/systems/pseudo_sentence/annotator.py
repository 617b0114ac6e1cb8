"""The `pseudo_sentence_is` model: an information status for each given mention."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch

from bridging_plugin.core.document import Document
from bridging_plugin.core.settings import Labels
from bridging_plugin.network.annotator import Annotator
from bridging_plugin.systems.pseudo_sentence.classifier import PseudoSentenceClassifier
from bridging_plugin.systems.pseudo_sentence.inputs import PseudoSentences, Window
from bridging_plugin.systems.pseudo_sentence.settings import ClassifierSettings

PIECES_AT_ONCE = 32_768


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
