import re
from collections import Counter

import pytest

from bridging_plugin.dataset_readers.scenes import scene_documents, scenes
from tests.conftest import ROOT


def answer(document):
    """The sentence of the last sentence's antecedent."""
    if document.bridging:
        return document.sentence_of_token[document.bridging[0].antecedent.start]
    (cluster,) = (c for c in document.clusters if len(c) > 1 and isinstance(c[0].entity, int))
    return document.sentence_of_token[cluster[0].start]


@pytest.mark.parametrize("candidates", [2, 3])
def test_position_never_tells_the_antecedent(candidates):
    documents = [d for d in scene_documents(3000) if len(d.sentences) == candidates + 1]
    places = Counter(map(answer, documents))
    shares = [places[place] / len(documents) for place in range(candidates)]
    assert shares == pytest.approx([1 / candidates] * candidates, abs=0.04)


def test_a_text_is_annotated_whole():
    document = next(d for d in scene_documents(2000) if d.text.endswith("has started to grind ."))
    statuses = {mention.text: mention.status for mention in document.mentions}
    assert [statuses[text] for text in ("a sedan", "last winter", "The gearbox")] == [
        "new",
        "new",
        "bridging",
    ]
    assert [(link.anaphor.text, link.antecedent.text) for link in document.bridging] == [
        ("The gearbox", "a sedan")
    ]


@pytest.mark.parametrize("benchmark", ["contrasts", "plain_cases"])
def test_no_candidate_or_anaphor_is_in_a_benchmark(benchmark):
    text = " ".join(" ".join([scene.opening, *scene.sequels]) for scene in scenes())
    nouns = {noun.lower().removesuffix("s") for noun in re.findall(r"(\w+)[]}]", text)}
    lines = (ROOT / f"benchmarks/{benchmark}.txt").read_text(encoding="utf-8").splitlines()
    words = re.findall(r"\w+", " ".join(line for line in lines if not line.startswith("#")))
    assert nouns & {word.lower().removesuffix("s") for word in words} == set()
