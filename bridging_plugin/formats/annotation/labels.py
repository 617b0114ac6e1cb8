"""The labels that an annotator sees. A mention's is its status, and a link's are its types."""

import re
from collections.abc import Iterable
from itertools import cycle

MENTION = "mention"
"""A mention without a status."""
SPAN = "antecedent-span"
"""An antecedent that is no mention."""
LINK = "link"
"""A link without a type."""
COREFERENCE = "coreference"
SPLIT = "split-antecedent"
PART = "same-mention"
"""Joins the pieces of a discontinuous mention, where a region can have only one."""

RESERVED = frozenset({MENTION, SPAN, LINK, COREFERENCE, SPLIT, PART})
# Ours for the labels of other projects, which are in lower case and without separators here.
_SPELLINGS = {
    **{label.replace("-", ""): label for label in RESERVED},
    **dict.fromkeys(("splitante", "splitantecedents"), SPLIT),
    **dict.fromkeys(
        ("coref", "corefers", "corefersto", "coreferent", "coreferential"), COREFERENCE
    ),
    **dict.fromkeys(("anaphor", "anaphora", "anaphoric", "cataphora", "cataphoric"), COREFERENCE),
    **dict.fromkeys(("ident", "identity", "identical", "sameas", "sameentity"), COREFERENCE),
    **dict.fromkeys(("equiv", "equivalence", "alias", "appos", "apposition"), COREFERENCE),
}

# Those of the shipped models.
STATUSES = ("new", "old", "bridging", "comparative", "accessible", "aggregate")
TYPES = (
    *(f"entity-{kind}" for kind in ("meronomy", "property", "resultative", "associative")),
    *(f"set-{kind}" for kind in ("member", "subset", "span-interval")),
    *(f"comparison-{kind}" for kind in ("relative", "sense", "time")),
    "other",
)
# Anaphors are warm, and the many other mentions pale.
COLOURS = {"bridging": "#ff9d3b", "comparative": "#e377c2", "old": "#9ecae1", "new": "#c7d4c2"}
OTHER_COLOURS = ("#c5b0d5", "#dbdb8d", "#9edae5", "#c49c94", "#98df8a", "#f7b6d2")

ESCAPE = re.compile(r"_x(10[0-9A-F]{4}|[0-9A-F]{0,5})_")


def standard(label: str) -> str:
    """The one of `RESERVED` that a label means, however it is spelt, or else the label itself."""
    return _SPELLINGS.get(re.sub(r"[\s_-]", "", label.lower()), label)


def label_of(value: str, unsafe: str) -> str:
    """A status or type as a label. A character that matches `unsafe` becomes `_x2F_`, say."""
    pattern = rf"{unsafe}|_(?=x)" + r"|\A." * (standard(value) in RESERVED)
    return re.sub(pattern, lambda match: f"_x{ord(match[0]):X}_", value) or "_x_"


def value_of(label: str) -> str:
    return ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else "", label)


def is_status(value: str) -> bool:
    """Whether another project's label is a status, perhaps as a subclass: `mediated/bridging`."""
    return value.rpartition("/")[2].lower() in (*STATUSES, "mediated")


def offered(used: Iterable[str], usual: tuple[str, ...]) -> list[str]:
    """All the `usual` labels if no others were used, so that two inventories never mix."""
    own = set(used) - RESERVED
    return list(usual) if own.issubset(usual) else sorted(own)


def colours(labels: list[str]) -> dict[str, str]:
    others = cycle(OTHER_COLOURS)
    return {label: COLOURS.get(label) or next(others) for label in labels}
