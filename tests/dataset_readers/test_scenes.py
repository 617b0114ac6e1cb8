import re
from collections import Counter

import pytest

from bridging_plugin.dataset_readers.scenes import scene_documents, scenes
from tests.conftest import ROOT

OPENINGS = {re.sub(r"\W", "", scene.opening) for scene in scenes()}


def candidates_and_answer(document):
    """How many things the text brings in, and which of them its last sentence goes on about."""
    brought = [
        n for n, s in enumerate(document.sentences) if re.sub(r"\W", "", "".join(s)) in OPENINGS
    ]
    last = max(m for m in document.mentions if isinstance(m.entity, int) and m.status != "new")
    links = document.bridging
    thing = links[0].antecedent if links else document.clusters_by_mention()[last][0]
    return len(brought), brought.index(document.sentence_of_token[thing.start])


def test_position_never_tells_the_antecedent():
    places = Counter(map(candidates_and_answer, scene_documents(1200)))
    for count in (2, 3):
        own = [places[count, place] for place in range(count)]
        assert [n / sum(own) for n in own] == pytest.approx([1 / count] * count, abs=0.06)


def test_a_text_is_annotated_whole():
    document = next(d for d in scene_documents(5000) if d.text.endswith("has started to grind ."))
    statuses = {mention.text: mention.status for mention in document.mentions}
    assert [statuses[text] for text in ("a sedan", "last winter", "The gearbox")] == [
        "new",
        "new",
        "bridging",
    ]
    assert [(link.anaphor.text, link.antecedent.text) for link in document.bridging] == [
        ("The gearbox", "a sedan")
    ]


@pytest.mark.parametrize("benchmark", ["contrasts.txt", "plain_cases.txt", "topic_texts/*/*"])
def test_no_candidate_or_anaphor_is_in_a_benchmark(benchmark):
    text = " ".join(" ".join([scene.opening, *scene.sequels]) for scene in scenes())
    nouns = {noun.lower().removesuffix("s") for noun in re.findall(r"(\w+)[]}]", text)}
    files = list((ROOT / "benchmarks").glob(benchmark))
    assert files
    lines = [line for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    words = re.findall(r"\w+", " ".join(line for line in lines if not line.startswith("#")))
    assert nouns & {word.lower().removesuffix("s") for word in words} == set()
