"""A document as an AllenNLP instance."""

from collections import UserList
from typing import Any

from allennlp.data import Instance
from allennlp.data.fields import MetadataField

from bridging_plugin.core.document import Document
from bridging_plugin.formats.jsonl import to_json
from bridging_plugin.network.archive import (
    ENTITY_TYPE_NAMESPACE,
    LINK_TYPE_NAMESPACE,
    STATUS_NAMESPACE,
)


class DocumentBatch(UserList[Document]):
    """AllenNLP logs and serialises its batches; this shows it only the documents' ids."""

    def to_json(self) -> list[str]:
        return [document.id for document in self]

    def __repr__(self) -> str:
        return repr(self.to_json())


class DocumentField(MetadataField):
    """Hands the whole document to the model, and its labels to the vocabulary."""

    __slots__ = ()

    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        for mention in self.metadata.mentions or ():
            if mention.status is not None:
                counter[STATUS_NAMESPACE][mention.status] += 1
            if isinstance(entity_type := mention.attributes.get("entity_type"), str):
                counter[ENTITY_TYPE_NAMESPACE][entity_type] += 1
        for link in self.metadata.bridging or ():
            for link_type in link.types:
                counter[LINK_TYPE_NAMESPACE][link_type] += 1

    def batch_tensors(self, tensor_list: list[Document]) -> DocumentBatch:
        return DocumentBatch(tensor_list)

    def human_readable_repr(self) -> dict[str, Any]:
        return to_json(self.metadata)

    def __len__(self) -> int:
        return len(self.metadata.tokens)


def document_instance(document: Document) -> Instance:
    return Instance({"documents": DocumentField(document)})
