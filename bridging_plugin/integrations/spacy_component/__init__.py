"""`nlp.add_pipe("bridging")`.

spaCy imports this package, through an entry point, whenever it makes any pipeline. So it only
registers the factory and the extensions of `Doc`, and the rest waits until a pipeline asks for it.
"""

from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc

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


@Language.factory(
    "bridging",
    default_config=dict.fromkeys(
        ("model", "encoder", "device", "threshold", "precision", "alternatives", "language")
        + ("context", "review")
    ),
    assigns=["doc.spans", "doc._.bridging", "doc._.bridging_document"],
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    encoder: str | None,
    device: str | None,
    threshold: float | None,
    precision: str | None = None,
    alternatives: int | None = None,
    context: str | None = None,
    language: str | None = None,
    review: Any = None,
) -> Pipe:
    """The settings are those of `Resolver.load`, the context of a `Doc` that has none, and the
    arguments of a `Reviewer`. spaCy would quote `review`, key and all, if it had a type to fail."""
    from bridging_plugin.integrations.spacy_component.component import BridgingComponent
    from bridging_plugin.integrations.spacy_component.model import PortableModel, make_reviewer

    _register(force=True)
    options: dict[str, Any] = {
        "encoder": encoder,
        "device": device,
        "threshold": threshold,
        "precision": precision,
    }
    options |= {"alternatives": alternatives, "language": language}
    options["reviewer"] = None if review is None else make_reviewer(review)
    given = {key: value for key, value in options.items() if value is not None}
    return BridgingComponent(name, PortableModel(model, **given), context)
