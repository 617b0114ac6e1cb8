"""What was stored or written for a release still works. `v1/` was made by commit 6e32027."""

import json

import pytest

from bridging_plugin.cli.main import main
from bridging_plugin.formats.jsonl import to_json
from tests.conftest import ROOT, skip_without_encoder
from tests.release.pin import KINDS, load, predict
from tests.release.surface import surface

V1 = ROOT / "tests/release/v1"


def records(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def assert_holds(now, then, place):
    """A later release may add keys, and scores may differ in their last digits."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{place} lacks {key}"
            assert_holds(now[key], value, f"{place}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{place}[{index}]")
    else:
        assert now == (pytest.approx(then, abs=1e-3) if isinstance(then, float) else then), place


@pytest.mark.parametrize("name", [*KINDS, "fast", "best"])
def test_an_archive_predicts_what_it_did(name):
    if name == "best":
        skip_without_encoder(V1 / "best.tar.gz")
    predicted = json.loads(json.dumps(list(map(to_json, predict(V1, name)))))
    assert_holds(predicted, records(V1 / f"{name}.jsonl"), name)


@pytest.mark.parametrize("name", ["cascade", "constrained_mtl"])
def test_allennlp_opens_an_archive_too(name, allennlp, tmp_path):
    overrides = json.dumps({"model.encoder.name": str(V1 / "encoder")})
    files = (V1 / f"{name}.tar.gz", V1 / "documents.jsonl", "--output-file", tmp_path / "out")
    allennlp("predict", *files, "-o", overrides, "--silent")
    from_tokens = records(V1 / f"{name}.jsonl")[-len(records(V1 / "documents.jsonl")) :]
    assert_holds(records(tmp_path / "out"), from_tokens, name)


@pytest.mark.parametrize("name", ["documents", "fast"])
def test_json_lines_open_whole(name, tmp_path):
    assert main(["convert", str(V1 / f"{name}.jsonl"), "-o", str(tmp_path / "again.jsonl")]) == 0
    assert records(tmp_path / "again.jsonl") == records(V1 / f"{name}.jsonl")


def test_flags_names_and_keys_stay_with_their_defaults():
    now = surface({kind: load(V1, kind) for kind in KINDS})
    then = json.loads((V1 / "surface.json").read_text(encoding="utf-8"))
    assert {name: now.get(name, "gone") for name in then} == then
