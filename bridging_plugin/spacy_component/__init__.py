"""`nlp.add_pipe("bridging")`.

spaCy imports this package, through an entry point, whenever it makes any pipeline. So it only
registers the factory and `doc._.bridging`, and the rest waits until a pipeline asks for it.
"""

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc

from bridging_plugin.spacy_component.annotations import read_links

# Registered here as well as in the factory, so that stored results can be read without a model.
if not Doc.has_extension("bridging"):
    Doc.set_extension("bridging", getter=read_links)


@Language.factory(
    "bridging",
    default_config=dict.fromkeys(("model", "encoder", "device", "threshold", "precision")),
    assigns=["doc.spans", "doc._.bridging"],
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    encoder: str | None,
    device: str | None,
    threshold: float | None,
    precision: str | None = None,
) -> Pipe:
    """The settings are those of `Resolver.load`."""
    from bridging_plugin.spacy_component.component import BridgingComponent
    from bridging_plugin.spacy_component.model import PortableModel

    Doc.set_extension("bridging", getter=read_links, force=True)
    options = {"encoder": encoder, "device": device, "threshold": threshold, "precision": precision}
    given = {key: value for key, value in options.items() if value is not None}
    return BridgingComponent(name, PortableModel(model, **given))
