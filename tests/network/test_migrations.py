"""Archives of versions 1 and 2 keep the defaults of their day, and later ones store them all."""

import json
import shutil

import catalogue
import pytest
import torch

from bridging_plugin import BridgingError, registry
from bridging_plugin.network.archive import read_archive, read_members, rewrite_archive
from bridging_plugin.network.migrations import migrate_config
from tests.conftest import ROOT

RELEASES = ROOT / "tests/release"
KINDS = sorted(path.name.removesuffix(".tar.gz") for path in RELEASES.glob("v2/*.tar.gz"))
CASCADE = "systems.cascade.annotator:CascadeAnnotator"
# Blocks that are absent by default, and whose keys have defaults of their own.
OPTIONAL = {
    "encoder": {"trainable": {}},
    "mention_detector": {},
    "rules": {},
    "heads": {"own": {}},
}


def flat(block, prefix="model"):
    yield prefix, block
    for key, value in block.items() if isinstance(block, dict) else ():
        yield from flat(value, f"{prefix}.{key}".removesuffix(".own"))


def migrated(kind, **keys):
    block = {"type": kind, "format_version": 2} | json.loads(json.dumps(keys))
    return dict(flat(migrate_config({"model": block})["model"]))


@pytest.mark.parametrize("release", ["v1", "v2"])
def test_the_migration_gives_the_defaults_that_the_release_had(release):
    surface = json.loads((RELEASES / release / "surface.json").read_text())
    defaults = {
        tuple(name.split()[1:]): value
        for name, value in surface.items()
        if name.startswith("config ") and value not in ("required", "optional")
        if not name.endswith("format_version")
    }
    assert len(defaults) > 80
    for (kind, key), value in defaults.items():
        expected = "tokenizer" if key == "model.encoder.lower_case" else value
        found = migrated(kind) if key in migrated(kind) else migrated(kind, **OPTIONAL)
        assert found[key] == expected, (kind, key)


@pytest.mark.parametrize("kind", KINDS)
def test_no_setting_of_an_old_archive_is_left_to_todays_default(kind):
    """A new setting needs its old behaviour in `old_defaults.json`."""
    block = read_archive(RELEASES / f"v2/{kind}.tar.gz").config["model"]
    assert registry.models.get(kind).Settings.completed(block) == {"language": None} | block


def test_rewriting_changes_the_version_and_the_given_values_only(tmp_path):
    path = shutil.copy(RELEASES / "v2/cascade.tar.gz", tmp_path / "model.tar.gz")
    before = read_archive(path)
    with pytest.raises(BridgingError, match="model.decodng"):
        rewrite_archive(path, path, decodng={"threshold": 0.4})
    assert read_members(path)[0]["model"]["format_version"] == 2

    rewrite_archive(path, path, decoding={"threshold": 0.4, "calibration": {"slope": 2}})
    expected = {"language": None} | before.config["model"] | {"format_version": 3}
    expected["decoding"] |= {"threshold": 0.4, "calibration": {"slope": 2, "intercept": 0}}
    assert read_members(path)[0]["model"] == expected
    assert read_archive(path).labels == before.labels
    torch.testing.assert_close(read_archive(path).weights, before.weights, atol=0, rtol=0)


def test_an_old_archive_of_an_added_type_gets_the_defaults_of_the_type_it_extends(monkeypatch):
    class Added(registry.models.get("cascade")):
        pass

    monkeypatch.setattr(catalogue, "REGISTRY", dict(catalogue.REGISTRY))
    monkeypatch.setattr(registry, "models", registry.Registry("model type", {"cascade": CASCADE}))
    registry.models.register("added")(Added)
    assert migrated("added")["model.bridging_candidates"] == 100
    assert "model.bridging_candidates" not in migrated("unknown")
