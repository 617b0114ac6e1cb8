"""The `own_corpus` run: it fits the paper's network to the layers and language of a corpus."""

import logging
from copy import deepcopy
from typing import Any

from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.util import is_global_primary
from allennlp.data import DatasetReader

from bridging_plugin import registry
from bridging_plugin.core.document import Document
from bridging_plugin.core.settings import ANY_LANGUAGE, merged
from bridging_plugin.core.statuses import DERIVED_STATUSES, LINKED_STATUSES
from bridging_plugin.dataset_readers.corrected import status_roles
from bridging_plugin.errors import BridgingError, InputError, warn
from bridging_plugin.text.language import languages_of, other_language
from bridging_plugin.training.checked import CheckedTraining, announce
from bridging_plugin.training.runs import as_json

logger = logging.getLogger(__name__)


@TrainModel.register("own_corpus", constructor="from_partial_objects")
class OwnCorpus(CheckedTraining):
    """A task that the corpus cannot teach is switched off, lest its guesses reach the output."""

    @classmethod
    def from_params(cls, params: Params, **extras: Any) -> "OwnCorpus":
        config = as_json(params)
        block, path = config["model"], config["train_data_path"]
        if registry.models.family(str(block.get("type"))) != "constrained_mtl":
            raise BridgingError("own_corpus trains a constrained_mtl model: set type to checked")
        reader = DatasetReader.from_params(Params(deepcopy(config["dataset_reader"])))
        with announce({"corpora": config.get("corpora")}):
            documents = reader.documents(path)
        if not any(document.bridging for document in documents):
            raise InputError("the documents to train on have no bridging links to learn", path)

        inferred = _language(block, documents, path) | _tasks(block, documents)
        logger.info("For your data, the model's settings are %s", inferred)
        config["model"] = merged(block, inferred)
        watched = config["trainer"].get("validation_metric")
        if not inferred["coreference"] and isinstance(watched, list):
            config["trainer"]["validation_metric"] = [n for n in watched if "conll" not in n]
        run = super().from_params(Params(config), **extras)
        if is_global_primary():
            run.model.record(**inferred)
        return run


def _language(block: dict[str, Any], documents: list[Document], path: str) -> dict[str, Any]:
    found, given = languages_of(documents), block.get("language")
    if given and given != ANY_LANGUAGE and all(other_language(d, given) for d in documents):
        raise InputError(
            f"the config's language is {given!r}, but every document seems to be in another "
            f"({', '.join(sorted(found))}), and would be passed over: mend it, or set it to 'any'",
            path,
        )
    language = given or (found.pop() if len(found) == 1 else ANY_LANGUAGE)
    if language != "en":
        warn(
            "raw text, here and in prediction, is split into words and sentences by English rules; "
            "docs/corpora.md says how to give your own tokens"
        )
    is_english = (block.get("spans") or {}).get("english_heads", language == "en")
    return {"language": language, "spans": {"english_heads": is_english}}


def _tasks(block: dict[str, Any], documents: list[Document]) -> dict[str, Any]:
    has_chains = any(len(cluster) > 1 for document in documents for cluster in document.clusters)
    if not has_chains:
        warn("no two mentions to train on corefer, so the model leaves coreference out")
    coreference = has_chains and block.get("coreference", True)
    used = {m.status for document in documents for m in document.mentions or () if m.status}
    if (given := block.get("status", {})) is None:
        return {"coreference": coreference}
    bridging, old = status_roles(documents, DERIVED_STATUSES, LINKED_STATUSES)
    if len(used) < 2 or used.issubset(bridging):
        warn(f"the only statuses to train on are {sorted(used)}, so the model leaves status out")
        return {"coreference": coreference, "status": None}
    roles = {"bridging_labels": [s for s in bridging if s in used], "old_label": old or "old"}
    status: dict[str, Any] = {**roles, **given}
    if not status["bridging_labels"]:
        status["informs_bridging"] = False
    if not coreference:
        status["sees_antecedents"] = False
    return {"coreference": coreference, "status": status}
