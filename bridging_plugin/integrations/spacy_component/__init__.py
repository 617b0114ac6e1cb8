"""`nlp.add_pipe("bridging")`.

spaCy imports this package, through an entry point, whenever it makes any pipeline. So it only
registers the factory and the extensions of `Doc`, and the rest waits until a pipeline asks for it.
"""

from inspect import Parameter, Signature
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc

from bridging_plugin.core.arguments import LOAD_OPTIONS
from bridging_plugin.integrations.spacy_component.annotations import (
    read_document,
    read_links,
    read_reason,
)


def _register(force: bool) -> None:
    extensions: dict[str, dict[str, Any]] = {
        "bridging": {"getter": read_links},
        "bridging_document": {"getter": read_document},
        "bridging_not_annotated": {"getter": read_reason},
        "bridging_context": {"default": None},
    }
    for name, options in extensions.items():
        if force or not Doc.has_extension(name):
            Doc.set_extension(name, force=True, **options)


# Here as well as in the factory, so that stored results can be read without a model.
_register(force=False)


def make_component(nlp: Language, name: str, **config: Any) -> Pipe:
    """The config has the arguments of `Resolver.load`, the `context` of a `Doc` that has none, and
    under `review` the arguments of a `Reviewer`."""
    from bridging_plugin.integrations.spacy_component.component import BridgingComponent

    _register(force=True)
    return BridgingComponent(name, **{k: value for k, value in config.items() if value is not None})


# spaCy checks a config against the factory's signature. It would quote `review`, key and all, if
# that had a type to fail.
_CONFIG: dict[str, Any] = {name: option.type | None for name, option in LOAD_OPTIONS.items()}
_CONFIG |= {"context": str | None, "review": Any}
make_component.__signature__ = Signature(  # type: ignore[attr-defined]
    [
        Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=kind)
        for name, kind in ({"nlp": Language, "name": str} | _CONFIG).items()
    ]
)
Language.factory(
    "bridging",
    default_config=dict.fromkeys(_CONFIG),
    assigns=["doc.spans", "doc._.bridging", "doc._.bridging_document"],
    func=make_component,
)
