"""Which subject a passage has, and the links that reach it."""

import re
from dataclasses import replace

import pytest

from bridging_plugin import Mention, Resolver
from bridging_plugin.core.document import Context
from bridging_plugin.formats import read_documents
from bridging_plugin.systems.cascade import features
from bridging_plugin.systems.cascade.topic import Subjects
from bridging_plugin.text.outline import headings
from bridging_plugin.text.tokenizer import tokenize

ASIDE = "Read on. Go slowly. " * 20
ADVICE = "Work in daylight. Wear boots and gloves. Keep children and dogs away at all times.\n\n"
MANUAL = f"""# Tiller T3 Garden Tractor: User Manual

This tractor is meant for small farms.

## Safety

{ADVICE * 25}## Care

Check the engine every spring.

Put everything away in a shed. The roof must not leak.
"""


def last_place(marked, context=None):
    """That of the last mention. `[words]` is an object, and `[words:type]` has another type.
    Mentions with the same last word, or with *mill*, corefer."""
    mark = re.compile(r"\[(.*?)(?::(\w+))?\]")
    document = replace(tokenize(mark.sub(r"\1", marked)), context=context and Context(context))
    starts = [start for start, _ in document.offsets]
    found = Subjects(document, headings(document))
    for match in mark.finditer(marked):
        start, words = starts.index(len(mark.sub(r"\1", marked[: match.start()]))), match[1].split()
        attributes = {"entity_type": match[2] or "object"}
        mention = Mention(
            start,
            start + len(words),
            "mill" if "mill" in words else words[-1],
            attributes=attributes,
        )
        place = found.add(mention, match[1])
    return place


def subjects(marked, context=None):
    return last_place(marked, context).subjects


@pytest.mark.parametrize(
    ("opening", "expected"),
    [
        ("[Acme Loom]: [User Manual]", ["Acme Loom"]),
        ("# [Acme Loom] [User Manual]\n\nOil [the loom] and [another loom].", ["the loom"]),
        ("[Tips] for [Guests:person] at [Elm Farm:place]\n\nSee [the farm:place].", ["the farm"]),
        ("# [Loom]\n\n## [Safety:abstract]\n\n## [Assembly]", ["Loom"]),
        ("# [Loom]\n\n## Oiling [the treadle]", ["Loom", "the treadle"]),
        ("# [Loom]\n\n## Oiling [the treadle]\n\n## Once [a year:time]", ["Loom"]),
        ("# [Elm Farm:place]\n\n## [Boat]\n\nTake [our boat].", ["our boat"]),
        ("# [Preface:abstract]", []),
        ("See [a mill]. [The mill] is old. We love [the mill].", ["the mill"]),
        ("See [a mill]. [The mill] is old.", []),
        ("Meet [Ana:person]. [Ana:person] is old. We love [Ana:person].", []),
    ],
)
def test_the_subject_is_a_headings_or_else_the_largest_entity(opening, expected):
    assert subjects(f"{opening}\n\n{ASIDE}\n\nWipe [the frame].") == expected


def test_a_text_without_headings_changes_its_subject():
    text = f"{'See [the mill]. ' * 4}{ASIDE * 4}{'See [the barn]. ' * 3}{ASIDE}Wipe [the frame]."
    assert subjects(text) == ["the barn"]


def test_a_large_entity_keeps_its_noun():
    text = f"{'See [the old mill]. ' * 3}See [the mill town].{ASIDE}Wipe [the frame]."
    assert subjects(text) == ["the old mill"]


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("the frame", True),
        ("the number:abstract", True),
        ("a frame", False),
        ("the loom", False),
        ("the morning:time", False),
        ("the shade:place", False),
    ],
)
def test_what_may_be_a_part(phrase, expected):
    assert last_place(f"# [Loom]\n\n{ASIDE}Mind [{phrase}].").may_be_part == expected


def test_the_context_is_a_subject():
    assert subjects(f"Here is [a loom].\n\n{ASIDE}Wipe [the frame].", "a loom") == ["a loom"]


def test_a_short_text_and_a_subject_just_mentioned_need_no_help():
    assert subjects(f"{'See [the mill]. ' * 3}Go. Go.\n\nGo.\n\nWipe [the frame].") == []
    assert subjects(f"# [Loom]\n\n{ASIDE}Oil [the loom].\n\nWipe [the frame].") == []


def decoding(resolver, **settings):
    annotator = resolver._annotator
    changed = annotator.settings.decoding.model_copy(update=settings)
    annotator.settings = annotator.settings.model_copy(update={"decoding": changed})
    return resolver


def named(document):
    return {link.anaphor.text: link.antecedent_name for link in document.bridging}


def test_a_far_part_reaches_the_subject_and_a_nearer_whole_keeps_its_own(tmp_path):
    resolver = Resolver.load(threshold=0.1)
    (tmp_path / "manual.md").write_text(MANUAL)
    (manual,) = read_documents(tmp_path / "manual.md")
    before = decoding(resolver, topic=False)(manual)
    after = decoding(resolver, topic=True)(manual)
    assert "tractor" not in named(before).get("the engine", "").lower()
    assert "tractor" in named(after)["the engine"].lower()
    assert named(after)["The roof"] == "a shed"
    assert [(m.extent, m.entity) for m in after.mentions] == [
        (m.extent, m.entity) for m in before.mentions
    ]
    assert after.extra == manual.extra == {}
    untitled = resolver(MANUAL.partition("## Safety")[2], context="a tractor")
    assert named(untitled)["the engine"] == "a tractor"


def test_links_cross_passages_and_depend_on_neither_batch_nor_threshold(monkeypatch):
    monkeypatch.setattr(features, "SEGMENT_TOKENS", 40)
    monkeypatch.setattr(features, "PASSAGE_TOKENS", 100)
    resolver = decoding(Resolver.load(alternatives=2), topic=True, threshold=0)
    text = MANUAL.replace(ADVICE * 25, ADVICE * 6)

    def scores(document, least=0):
        links = (link for link in document.bridging if link.score >= least)
        return {(link.anaphor.start, link.antecedent.start): link.score for link in links}

    alone = resolver(text)
    assert "tractor" in named(alone)["the engine"].lower()
    _, _, together = decoding(resolver, threshold=0.1).pipe(["", ADVICE * 2, text])
    assert scores(together) == pytest.approx(scores(alone, 0.1), abs=1e-4)
