"""`docs/settings.md` names every key of the two networks, with its real default."""

import json
import re
from typing import get_args

import pytest

from bridging_plugin.core.settings import ALLENNLP_KEYS, Settings
from bridging_plugin.systems.cascade.settings import CascadeSettings
from bridging_plugin.systems.constrained_mtl.settings import MultiTaskSettings
from tests.conftest import ROOT

SECTIONS = dict(
    re.findall(r"(?ms)^## (.*?)\n(.*?)(?=^## |\Z)", (ROOT / "docs/settings.md").read_text())
)


def defaults(settings, prefix=""):
    for name, field in settings.model_fields.items():
        kinds = (field.annotation, *get_args(field.annotation))
        if inner := [k for k in kinds if isinstance(k, type) and issubclass(k, Settings)]:
            yield from defaults(inner[0], f"{prefix}{name}.")
        elif name not in ("type", "format_version", *ALLENNLP_KEYS):
            yield prefix + name, "" if field.is_required() else field.default


@pytest.mark.parametrize(
    ("name", "settings"), [("cascade", CascadeSettings), ("constrained_mtl", MultiTaskSettings)]
)
def test_every_key_is_listed_with_its_default(name, settings):
    text = SECTIONS["Keys of both networks"] + SECTIONS[f"`{name}`"]
    shown, described = {}, {}
    for keys, values, words in re.findall(r"(?m)^\| (`.*?) \|(.*?)\| (.*) \|$", text):
        keys = re.findall(r"`(.*?)`", keys)
        described |= dict.fromkeys(keys, words)
        shown |= zip(keys, json.loads(f"[{values}]") or [""] * len(keys), strict=True)
    for key, default in defaults(settings):
        block, _, last = key.rpartition(".")
        if key in shown:
            assert shown[key] == json.loads(json.dumps(default)), key
        else:
            assert block in described, key
            assert f"`{last}`" in described[block] or re.search(
                "same three|Extra", described[block]
            )
