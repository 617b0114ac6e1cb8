"""The shipped archives. `fast` runs on its real encoder, which the first run downloads."""

import re
import runpy
from collections import Counter
from itertools import compress
from pathlib import Path
from unicodedata import normalize

import pytest

from bridging_plugin import BridgingError, Resolver
from bridging_plugin.network.archive import read_archive
from bridging_plugin.resolver import SHIPPED, archive_path
from bridging_plugin.systems.cascade.settings import CascadeSettings
from bridging_plugin.training.experiments import load_config
from tests.conftest import ROOT, skip_without_encoder


@pytest.fixture(scope="module", params=SHIPPED)
def resolver(request):
    if request.param == "best":
        skip_without_encoder(SHIPPED["best"])
    return Resolver.load(request.param)


def test_the_first_example(resolver):
    (link,) = resolver("Ana bought a boat. The mast was cracked.").bridging
    assert (link.anaphor.text, link.antecedent.text) == ("The mast", "a boat")
    assert (link.anaphor.status, link.types[0][:7]) == ("bridging", "entity-")
    assert link.score > 0.5


def test_awkward_text_in_a_batch_gives_the_links_of_clean_text(resolver):
    clean = "Zoë bought a “café” 😀 in town.\n\nThe kitchen wasn’t clean"
    awkward = "\ufeff" + normalize("NFD", clean).replace(" ", " \t").replace("\n", "\r\n")
    _, result, _ = resolver.pipe(["", awkward, "Rain. " * 100])
    anaphor = result.bridging[-1].anaphor
    assert awkward[anaphor.start_char : anaphor.end_char] == "The \tkitchen"
    assert scores(result) == pytest.approx(scores(resolver(clean)), abs=1e-4)


def scores(document):
    return {(link.anaphor.extent, link.antecedent_extent): link.score for link in document.bridging}


@pytest.mark.parametrize("name", SHIPPED)
def test_an_archive_is_small_and_is_what_its_config_trains(name):
    assert SHIPPED[name].stat().st_size < 40_000_000
    stored = read_archive(SHIPPED[name]).config
    config = load_config(ROOT / f"training_config/{name}.jsonnet")
    # An archive stands alone, and records what it was made with.
    config["model"].pop("base", None)
    assert re.fullmatch("[0-9a-f]{40}", stored["model"]["encoder"]["revision"])
    stored["model"]["encoder"] |= {"revision": None, "lower_case": None}
    assert stored["model"] == CascadeSettings.completed(config["model"] | {"language": "en"})
    assert stored["dataset_reader"] == config["dataset_reader"]
    assert stored["trainer"] == config["trainer"]


def test_a_name_means_a_shipped_model_and_a_path_means_a_file():
    assert [archive_path(name).name for name in (None, "best")] == ["fast.tar.gz", "best.tar.gz"]
    assert archive_path("./best") == archive_path(Path("best")) == Path("best")
    with pytest.raises(BridgingError, match="bets: no such archive. Name fast, best"):
        Resolver.load("bets")


def test_no_model_goes_by_position(resolver):
    """On the benchmark's contrasts, a model that did would be wrong on all of one side."""
    benchmark = runpy.run_path(str(ROOT / "benchmarks/contrasts.py"))
    cases = list(benchmark["contrasts"]())[:48]
    right = map(benchmark["is_right"], cases, resolver.pipe(case.text for case in cases))
    sides = Counter(case.side for case in compress(cases, right))
    assert min(sides["farther"], sides["nearer"]) >= 18  # Of 24 each.
