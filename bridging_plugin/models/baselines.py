"""The rule-based resolver, and the four status classifiers that Hou (2020) compares with."""

from typing import Any, Optional

import numpy as np
from allennlp.data import Vocabulary
from allennlp.modules.token_embedders.embedding import EmbeddingsTextFile

from bridging_plugin.core.document import Document
from bridging_plugin.core.files import user_path
from bridging_plugin.errors import BridgingError, InputError
from bridging_plugin.models.base import AnnotatorModel
from bridging_plugin.systems.status_baselines.annotator import hashes


class RuleBasedModel(AnnotatorModel):
    """The rules of Rösiger, Riester and Kuhn (2018), for the `no_op` trainer."""

    model_type = "rule_based"

    @classmethod
    def archived_block(cls, block: dict[str, Any]) -> dict[str, Any]:
        """The rules learn from no data, and their words are English."""
        return super().archived_block({**block, "language": block.get("language") or "en"})


class FittedModel(AnnotatorModel):
    """Its annotator is fitted to all training documents at once."""

    def forward(self, documents: list[Document]) -> dict[str, Any]:
        if self.training:
            raise BridgingError("this model does not train in batches: set trainer.type to fit")
        return super().forward(documents)


class IncrementalLstmModel(AnnotatorModel):
    """`word_vectors` in its block names a file in GloVe's format. The archive holds the vectors."""

    model_type = "incremental_lstm"

    @classmethod
    def from_block(
        cls, vocab: Vocabulary, block: dict[str, Any], serialization_dir: Optional[str]
    ) -> AnnotatorModel:
        model = super().from_block(vocab, _without_vectors(block), serialization_dir)
        if (file := block.get("word_vectors")) is not None:
            vectors = _read_vectors(str(file), model.annotator.settings.word_size)
            model.network.word_vectors.fill(hashes(vectors), np.stack(list(vectors.values())))
        return model

    @classmethod
    def archived_block(cls, block: dict[str, Any]) -> dict[str, Any]:
        return super().archived_block(_without_vectors(block))


def _without_vectors(block: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in block.items() if key != "word_vectors"}


def _read_vectors(file: str, size: int) -> dict[str, np.ndarray]:
    """By word in lower case. Of two spellings, the first counts, which is the more frequent."""
    if not user_path(file).is_file():
        raise InputError("there is no such file of word vectors", file)
    vectors: dict[str, np.ndarray] = {}
    try:
        with EmbeddingsTextFile(str(user_path(file)), encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 2 if lines.num_tokens else 1):
                if line.strip():
                    word, *values = line.rstrip().split(" ")
                    vectors.setdefault(word.lower(), _vector(values, size, f"{file}:{number}"))
    except InputError:
        raise
    except StopIteration:  # An empty file.
        pass
    except (ValueError, OSError, EOFError) as error:
        raise InputError(f"cannot read these word vectors ({error})", file) from None
    if not vectors:
        raise InputError("there are no word vectors here", file)
    return vectors


def _vector(values: list[str], size: int, place: str) -> np.ndarray:
    if len(values) != size:
        raise InputError(
            f"this word has {len(values)} values, but model.word_size is {size}", place
        )
    try:
        return np.asarray_chkfinite(values, np.float32)
    except ValueError:
        raise InputError("a value of this word is not a finite number", place) from None
