"""AllenNLP models: thin layers over each system's annotator.

`registry.models` is the one list of model types. Importing this package registers each of them
with AllenNLP, and lets `Resolver` find subclasses that were registered with AllenNLP alone.
"""

from allennlp.models import Model

from bridging_plugin import registry
from bridging_plugin.models.base import AnnotatorModel
from bridging_plugin.models.baselines import FittedModel, IncrementalLstmModel, RuleBasedModel
from bridging_plugin.models.cascade import Cascade
from bridging_plugin.models.constrained_mtl import ConstrainedMtl
from bridging_plugin.models.pseudo_sentence_is import PseudoSentenceModel

_OWN = (Cascade, ConstrainedMtl, IncrementalLstmModel, PseudoSentenceModel, RuleBasedModel)
_TRAINED_AS: dict[str | None, type[AnnotatorModel]] = {own.model_type: own for own in _OWN}


def _register_with_allennlp(name: str) -> None:
    """A subclass of one of our annotators is trained as that one is."""
    if name not in Model.list_available():
        family = registry.models.family(name)
        model = _TRAINED_AS.get(family, FittedModel if family else AnnotatorModel)
        if name not in _TRAINED_AS:
            model = type(name.title().replace("_", ""), (model,), {"model_type": name})
        Model.register(name)(model)


def _registered_with_allennlp() -> dict[str, type[AnnotatorModel]]:
    classes = {name: Model.resolve_class_name(name)[0] for name in Model.list_available()}
    return {name: own for name, own in classes.items() if issubclass(own, AnnotatorModel)}


registry.models.follow(_register_with_allennlp)
registry.models.elsewhere = _registered_with_allennlp
