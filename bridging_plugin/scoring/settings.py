"""The choices that change a score, and the signature that records them."""

from dataclasses import dataclass
from typing import Literal, get_args

from bridging_plugin.version import VERSION

Match = Literal["exact", "head", "corefud-head"]
MATCHES: tuple[Match, ...] = get_args(Match)


@dataclass(frozen=True, kw_only=True)
class ScoreSettings:
    """The defaults are the harsh setting of Kobayashi, Hou & Ng (2022), with singletons."""

    singletons: bool = True
    """Whether entities of one mention count in the mention and coreference scores."""
    match: Match = "exact"
    """What a predicted mention must share with a gold one: see `Matching`."""
    gold_coreference_filter: bool = False
    """An oracle: forgive false anaphors that gold annotation shows to be coreferent."""
    event_antecedents: bool = False
    """Whether the system may offer, as a mention, an antecedent that is none in the corpus."""
    threshold: float | None = None
    """Predicted links with a lower score are left out."""
    by_characters: bool = False
    """For the signature alone: whether `pair_documents` had to align any document's tokens."""

    def __post_init__(self) -> None:
        if self.match not in MATCHES:
            raise ValueError(f"match is {self.match!r}; it must be one of {', '.join(MATCHES)}")

    @property
    def signature(self) -> str:
        """Scores are comparable only where their signatures are equal."""
        fields = {
            "match": self.match,
            "singletons": "yes" if self.singletons else "no",
            "events": "allowed" if self.event_antecedents else "harsh",
            "filter": "gold-coreference-oracle" if self.gold_coreference_filter else "none",
            "threshold": self.threshold,
            "align": "characters" if self.by_characters else None,
            "version": VERSION,
        }
        return "|".join(f"{name}:{value}" for name, value in fields.items() if value is not None)


DEFAULT_SETTINGS = ScoreSettings()
