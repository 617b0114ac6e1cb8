"""An earlier archive as today's code reads it: its weights' names, and what it left unsaid."""

import re
from typing import Any, TypeVar

Weights = TypeVar("Weights", bound=dict)

_RENAMED = (
    # Version 2 gave the two systems one pair layer and one layer mix.
    (r"(\bmembers\.\d+)\.layer_weights$", r"\1.mix.weights"),
    (r"(\bmembers\.\d+)\.projection\.1\.", r"\1.mix.projection."),
    (r"(\bmembers\.\d+\.\w+\.pair)\.own\.", r"\1.anaphor."),
    (r"(\bmembers\.\d+\.\w+\.pair)\.other\.", r"\1.antecedent."),
    (r"\bpairs\.shared\.surface\.projection\.", "pairs.shared.features."),
)


def migrate(weights: Weights) -> Weights:
    """Rename in place. Today's names stay as they are, so the archive's version is not needed."""
    for old, new in _RENAMED:
        for name in [name for name in weights if re.search(old, name)]:
            weights[re.sub(old, new, name)] = weights.pop(name)
    return weights


def migrate_config(config: dict[str, Any]) -> dict[str, Any]:
    """Change in place what an archive before version 3 left unsaid, or says in other words."""
    block = config["model"]
    if block.get("format_version") not in (1, 2):
        return config
    for key in ("dataset_reader", "validation_dataset_reader"):
        reader = config.get(key)
        reader = reader if isinstance(reader, dict) else {"type": reader}
        if reader.get("type") == "gumbridge":
            reader.pop("invented", None)  # Texts that were added for training alone.
            if key == "dataset_reader" and block.get("language") is None:
                block["language"] = "en"
    if isinstance(encoder := block.get("encoder"), dict) and encoder.get("lower_case") is None:
        encoder["lower_case"] = "tokenizer"
    return config
