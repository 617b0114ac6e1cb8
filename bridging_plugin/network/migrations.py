"""An earlier archive as today's code reads it: its weights' names, and what it left unsaid.

From version 3 an archive stores every setting, so a default may change. Versions 1 and 2 stored
only the keys that their configs gave, and `old_defaults.json` has the values of the others.
"""

import json
import re
from importlib.resources import files
from typing import Any, TypeVar

from bridging_plugin import registry
from bridging_plugin.core.settings import ARCHIVE_VERSION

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
    if not isinstance(block, dict) or block.get("format_version") not in (1, 2):
        return config
    defaults = json.loads(files(__package__).joinpath("old_defaults.json").read_bytes())
    # A block that is null by default is listed before its keys, and so stays null.
    for key, value in defaults.get(registry.models.family(str(block.get("type"))), {}).items():
        _set_default(block, key.split("."), value)
    block["format_version"] = ARCHIVE_VERSION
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


def _set_default(block: Any, path: list[str], value: Any) -> None:
    """In `path`, a star stands for every key that is there."""
    if isinstance(block, dict):
        first, *rest = path
        for key in list(block) if first == "*" else [first]:
            inner = block.setdefault(key, {} if rest else value)
            if rest:
                _set_default(inner, rest, value)
