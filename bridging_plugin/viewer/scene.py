"""What to draw on a document's text: its own annotation, or gold against predicted."""

from dataclasses import dataclass, field

from bridging_plugin.document import BridgingLink, Document
from bridging_plugin.scoring import ScoreSettings, list_cases
from bridging_plugin.scoring.matching import Extent

# The outcomes of an anaphor, each with its sign and name.
OUTCOMES = {
    "resolved": ("✓", "resolved"),
    "wrong_antecedent": ("≠", "wrong antecedent"),
    "spurious": ("+", "spurious"),
    "missed": ("−", "missed"),
}


@dataclass(slots=True)
class Mark:
    """A mention, or a span that is only the end of a link."""

    number: int
    extent: Extent
    text: str
    sentence: int
    """Counted from 1."""
    entity: int | None = None
    """Counted through the document; `None` where this is no mention."""
    status: str | None = None
    note: str = ""


@dataclass(frozen=True, slots=True)
class Arrow:
    anaphor: Mark
    antecedent: Mark
    link: BridgingLink
    outcome: str | None = None
    """One of `OUTCOMES`, where gold is shown against predicted."""
    gold: bool = False
    """Whether it is a gold link that the system did not find."""


@dataclass
class Scene:
    document: Document
    marks: dict[Extent, Mark] = field(default_factory=dict)
    arrows: list[Arrow] = field(default_factory=list)

    def __post_init__(self) -> None:
        for entity, cluster in enumerate(self.document.clusters):
            for mention in cluster:
                mark = self.mark(mention.extent, "" if mention.referring else "non-referring")
                mark.entity, mark.status = entity, mention.status or None

    def mark(self, extent: Extent, note: str) -> Mark:
        """The mark on these tokens. If there is none yet, a new one with this note."""
        if extent not in self.marks:
            text = " … ".join(self.document.text_of(*part) for part in extent)
            sentence = self.document.sentence_of_token[extent[0][0]] + 1
            self.marks[extent] = Mark(len(self.marks), extent, text, sentence, note=note)
        return self.marks[extent]


def annotation_scene(document: Document) -> Scene:
    scene = Scene(document)
    for link in sorted(document.bridging or (), key=lambda link: link.anaphor.extent):
        antecedent = scene.mark(link.antecedent_extent, "not a mention")
        scene.arrows.append(Arrow(scene.marks[link.anaphor.extent], antecedent, link))
    return scene


def error_scene(gold: Document, predicted: Document, settings: ScoreSettings) -> Scene:
    """Gold mentions, each predicted link that is scored, and the gold links that were not found."""
    scene, unknown = Scene(gold), "not a gold mention"
    for case in list_cases(gold, predicted, settings):
        verdict = case.verdict
        anaphor = scene.mark(verdict.extent, unknown)
        anaphor.note = ", ".join(filter(None, [anaphor.note, f"predicted {case.predicted_status}"]))
        links = [] if verdict.predicted is None else [(verdict.predicted, False)]
        links += [] if verdict.resolved else [(link, True) for link in verdict.gold]
        for link, is_gold in links:
            antecedent = scene.mark(link.antecedent_extent, unknown)
            scene.arrows.append(Arrow(anaphor, antecedent, link, case.outcome, is_gold))
    return scene
