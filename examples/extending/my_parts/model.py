from collections.abc import Sequence

from bridging_plugin import Document, registry
from bridging_plugin.parts import CascadeAnnotator


@registry.models.register("nearby_cascade")
class NearbyCascade(CascadeAnnotator):
    """The cascade, less the links that reach back further than the previous sentence."""

    def annotate(self, documents: Sequence[Document]) -> list[Document]:
        annotated = super().annotate(documents)
        for document in annotated:
            sentence = document.sentence_of_token
            document.bridging = [
                link
                for link in document.bridging or ()
                if sentence[link.anaphor.start] - sentence[link.antecedent_extent[0][0]] <= 1
            ]
        return annotated
