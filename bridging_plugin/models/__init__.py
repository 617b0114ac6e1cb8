"""AllenNLP models: thin layers over each system's annotator.

Importing this package makes every type in `registry.models` an AllenNLP model, and the reverse.
"""

from allennlp.models import Model

from bridging_plugin import registry
from bridging_plugin.models import (
    cascade,
    constrained_mtl,
    pseudo_sentence_is,
    rule_based,
    status_baselines,
)
from bridging_plugin.models.base import AnnotatorModel

_OWN = (
    cascade.Cascade,
    constrained_mtl.ConstrainedMtl,
    pseudo_sentence_is.PseudoSentenceModel,
    rule_based.RuleBasedModel,
    status_baselines.Collective,
    status_baselines.IncrementalLstmModel,
    status_baselines.RulesSvm,
)


def _register_with_allennlp(name: str) -> None:
    """A subclass of one of our annotators is trained as that one is."""
    if name not in Model.list_available():
        added = registry.models.get(name)
        parents = (own for own in _OWN if issubclass(added, registry.models.get(own.model_type)))
        parent = next(parents, AnnotatorModel)
        Model.register(name)(type(added.__name__, (parent,), {"model_type": name}))


def _registered_with_allennlp() -> dict[str, type[AnnotatorModel]]:
    classes = {name: Model.resolve_class_name(name)[0] for name in Model.list_available()}
    return {name: own for name, own in classes.items() if issubclass(own, AnnotatorModel)}


registry.models.follow(_register_with_allennlp)
registry.models.elsewhere = _registered_with_allennlp
