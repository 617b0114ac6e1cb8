"""What was stored or written for a release still works. `pin.COMMITS` made these folders."""

import json

import pytest

from bridging_plugin.cli.main import main
from bridging_plugin.formats import read_documents
from bridging_plugin.formats.jsonl import to_json
from bridging_plugin.formats.schema import FORMAT_VERSION
from tests.conftest import ROOT
from tests.release.pin import COMMITS, NETWORKS, SHIPPED, archive, kinds, load, predict
from tests.release.surface import surface

HERE = ROOT / "tests/release"

# What was changed on purpose, and to what. The changelog has the upgrade step for each.
MENDED = {
    **{
        f"python {owner}.__init__({name})": "optional"
        for owner, names in {
            "Mention": "extra start_char end_char text coreference_score head_guessed",
            "BridgingLink": "extra antecedent_name alternatives chosen_by context_entity",
            "Document": "extra place context",
        }.items()
        for name in names.split()
    },
    "DatasetReader gumbridge(invented)": "gone",
    "allennlp evaluate --split default": "test",
    "bridging review --threshold default": 0.2,
    "bridging review --timeout default": 300,
}


def cases(names):
    """`names` gives those of a release's folder."""
    pairs = [(release, name) for release in COMMITS for name in names(HERE / release)]
    return pytest.mark.parametrize(("release", "name"), pairs)


def records(path):
    """With the format's version as it is written today."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return [json.loads(line) | {"version": FORMAT_VERSION} for line in lines]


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


@cases(lambda folder: [*kinds(folder), *SHIPPED])
def test_an_archive_predicts_what_it_did(release, name):
    predicted = json.loads(json.dumps(list(map(to_json, predict(HERE / release, name)))))
    assert_holds(predicted, records(HERE / release / f"{name}.jsonl"), name)


@cases(lambda folder: [*NETWORKS, "fast"])
def test_allennlp_opens_an_archive_too(release, name, allennlp, tmp_path):
    folder, options = HERE / release, ["--output-file", tmp_path / "out", "--silent"]
    if name in NETWORKS:
        options += ["-o", json.dumps({"model.encoder.name": str(HERE / "encoder")})]
    with archive(folder, name) as file:
        allennlp("predict", file, folder / "documents.jsonl", *options)
    from_tokens = records(folder / f"{name}.jsonl")[-len(records(folder / "documents.jsonl")) :]
    assert_holds(records(tmp_path / "out"), from_tokens, name)


@cases(lambda folder: sorted(path.name for path in folder.glob("*.jsonl")))
def test_json_lines_open_whole(release, name, tmp_path):
    assert main(["convert", str(HERE / release / name), "-o", str(tmp_path / "again.jsonl")]) == 0
    assert records(tmp_path / "again.jsonl") == records(HERE / release / name)


def test_the_keys_of_version_2_keep_their_meaning():
    (document,) = read_documents(HERE / "v2/answers.jsonl")
    _, first, *_, last = document.bridging
    assert (first.anaphor.text, first.antecedent) == ("The *lid", None)
    assert document.context.names[first.context_entity] == first.antecedent_name == "a kettle"
    assert last.chosen_by == "some-reviewer" and last.alternatives
    assert document.markup and all(m.coreference_score for m in document.mentions)
    assert not any(part.extra for part in (document, *document.mentions, *document.bridging))


@pytest.mark.parametrize("release", COMMITS)
def test_flags_names_and_keys_stay(release):
    """A setting may get another default, but must not become required."""
    folder = HERE / release
    now = surface({kind: load(folder, kind) for kind in kinds(folder)})
    then = json.loads((folder / "surface.json").read_text(encoding="utf-8"))
    changes = [
        f"{name}: was {value!r}, is {now.get(name, 'gone')!r}"
        for name, value in then.items()
        if now.get(name, "gone") != MENDED.get(name, value)
        and not (name.startswith("config ") and now.get(name, "gone") not in ("gone", "required"))
    ]
    if changes:
        advice = "Restore these, or list each in MENDED with its upgrade step in the changelog:"
        pytest.fail("\n".join([advice, *changes]), pytrace=False)
