import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin import BridgingError, Document
from bridging_plugin.formats import read_documents
from bridging_plugin.text.tokenizer import tokenize
from tests.answers.texts import annotated, boat

MANUAL = """\
# {The Orla kettle|0 object}

Thank you for choosing {this product|0 object 0.9}.

## Care

### Filter

Rinse {the filter|1 object} weekly. {It|1 object 0.9} lifts out.

```
# not a heading
```

## Storage

- Keep {the appliance|0 object 0.6} dry.
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def markdown(text):
        path = tmp_path_factory.getbasetemp() / "chunked.md"
        path.write_bytes(text.encode())
        return next(read_documents(path))

    return markdown


def sources(document, size):
    return [chunk.source_text for chunk in document.chunks(size)]


def test_a_short_text_is_one_chunk():
    (chunk,) = boat().chunks()
    explicit = "Ana bought a boat. She [Ana] sailed it [the boat] home. The mast [of the boat] was"
    assert chunk.text == f"{explicit} cracked."
    assert chunk.search_text == f"{chunk.text}\nAna; the boat"
    assert (chunk.start_char, chunk.end_char, chunk.source_text) == (0, 60, boat().text)
    assert (chunk.headings, chunk.entities) == ([], ["Ana", "the boat"])


def test_it_takes_the_options_of_explicit_text():
    assert [chunk.text for chunk in boat().chunks(40, replace=True, bridging=False)] == [
        "Ana bought a boat.",
        "Ana sailed the boat home.",
        "The mast was cracked.",
    ]


def test_a_chunk_has_its_headings_and_searchable_names(read):
    title, care, storage = annotated(MANUAL, (1, 0, "entity-meronomy", 0.9), read=read).chunks()
    assert title.source_text == "# The Orla kettle\n\nThank you for choosing this product."
    assert title.entities == storage.entities == ["the Orla kettle"]
    assert care.headings == ["The Orla kettle", "Care", "Filter"]
    assert care.entities == ["the Orla kettle", "the filter"]
    assert care.search_text == (
        "The Orla kettle\n## Care\n\n### Filter\n\n"
        "Rinse the filter [of the Orla kettle] weekly. It [the filter] lifts out.\n\n"
        "```\n# not a heading\n```\nthe Orla kettle; the filter"
    )
    assert storage.headings == ["The Orla kettle", "Storage"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("heading", ["## Care", "## Care ##", "Care\n----", "## **Care**"])
def test_a_heading_stays_with_the_start_of_its_body(read, heading, newline):
    text = f"Read me.\n\n{heading}\n\nDry the lid. Dry the base. Dry the cord."
    document = read(text.replace("\n", newline))
    first = f"{heading}\n\nDry the lid.".replace("\n", newline)
    assert sources(document, 30) == ["Read me.", first, "Dry the base. Dry the cord."]
    assert document.chunks(30)[2].search_text == "Care\nDry the base. Dry the cord."


@pytest.mark.parametrize(
    ("line", "heading"),
    [
        ("## `load()`", "load()"),
        ("## [`load()`](api.md) {#load}", "load()"),
        ("## The **`load()`** call ##", "The load() call"),
        ("`load()`\n---", "load()"),
        ("## <https://a.example/b>", "https://a.example/b"),
        ("## C#", "C#"),
        ("##\xa0Care", "Care"),
        ('<h2 align="center">Care</h2>', "Care"),
    ],
)
def test_a_heading_is_what_a_reader_sees(read, line, heading):
    *_, last = read(f"# API\n\n## Use\n\nCall it.\n\n{line}\n\nIt loads.").chunks()
    assert (last.headings, last.source_text) == (["API", heading], f"{line}\n\nIt loads.")


@pytest.mark.parametrize(
    "rest",
    [
        "```sh\n# `make` builds it\n```",
        "~~~~\n~~~\n# `make` builds it\n~~~~",
        "- ```\n  # `make` builds it\n  ```",
        "<!--\n## Old\n-->",
        "- Milk\n---\n\nGo.",
        "> Mind the lid\n---\n\nGo.",
        "It is hot.\n---\n\nGo.",
        "## " + "Go on " * 60,
    ],
)
def test_what_only_looks_like_a_heading_starts_no_chunk(read, rest):
    assert [own.headings for own in read(f"# Care\n\nRead.\n\n{rest}\n").chunks()] == [["Care"]]


def test_front_matter_has_no_headings_and_code_alone_is_a_body(read):
    document = read("---\n# https://a.example\nkind: page\n---\n# Setup\n\n```\nmake\n```\n")
    assert [own.headings for own in document.chunks()] == [[], ["Setup"]]


@pytest.mark.parametrize("section", ["## Care\n\n```\n# oil\n```", "====\nCare\n====\n\nOil it."])
def test_in_plain_text_a_headings_marks_go_with_it(section):
    first, second = tokenize(f"It weaves.\n\n{section}").chunks()
    assert (first.source_text, second.search_text) == ("It weaves.", section)
    assert second.headings == ["Care"]


def test_insertions_after_one_word_that_do_not_fit_together():
    notation = "See {a boat|0} and {a mill|2}. {The top of {it|0 object 0.9}|1} fell."
    document = annotated(notation, (1, 2, "entity-meronomy", 0.9))
    assert document.chunks(60)[1].text == "The top of it [the boat] [related to the mill] fell."
    assert document.chunks(30)[1].text == "The top of it [the boat] fell."


def test_a_heading_at_the_end_is_not_lost(read):
    assert sources(read("# A\n\nGo on.\n\n# B\n"), 99) == ["# A\n\nGo on.", "# B"]


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        (31, ["We ran.\n\nWe sat. We ate.", "We left at once."]),
        (20, ["We ran.", "We sat. We ate.", "We left at once."]),
        (10, ["We ran.", "We sat.", "We ate.", "We left at", "once."]),
        (4, ["We", "ran.", "We", "sat.", "We", "ate.", "We", "left", "at", "once", "."]),
    ],
)
def test_paragraphs_are_cut_before_sentences_and_those_before_words(size, expected):
    assert sources(tokenize("We ran.\n\nWe sat. We ate.\n\nWe left at once."), size) == expected


def test_lists_and_tables_are_cut_between_their_lines(read):
    assert sources(read("- **Red** wine\n- *White* wine\n"), 20) == [
        "- **Red** wine",
        "- *White* wine",
    ]
    table = "| Part | Use |\n|---|---|\n| Lid | Shut |\n| Base | Heat |"
    assert sources(read(table), 33) == ["| Part | Use |\n|---|---|", table[25:]]


@pytest.mark.parametrize(("score", "expected"), [(0.6, "Nordia"), (0.05, "the firm")])
def test_a_description_gets_its_entitys_name_unless_that_is_unlikely(score, expected):
    document = annotated(f"We met {{Nordia|0}} today.\n\n{{The firm|0 organization {score}}} grew.")
    assert document.chunks(22)[1].entities == [expected]


@pytest.mark.parametrize(("score", "expected"), [(0.3, "\nthe boat"), (0.05, "")])
def test_a_link_too_weak_to_insert_still_names_its_antecedent(score, expected):
    document = annotated("We saw {a boat|0}.\n\n{The mast|1} fell.", (1, 0, "entity", score))
    assert document.chunks(16)[1].search_text == f"The mast fell.{expected}"


def test_what_has_no_name_worth_searching_is_no_entity():
    document = annotated(
        "{I|0} like {this product|1}. {I|0} use {it|1} with {milk|2}, {+|3} or {+|3}."
    )
    assert document.chunks()[0].entities == []


def test_a_pronoun_for_this_product_says_what_the_product_is():
    document = annotated("Thanks for buying {this product|0}. {It|0} is quiet. Dry {the fan|0}.")
    assert "It [the fan] is" in document.chunks()[0].text


def test_a_document_without_text_has_none():
    assert tokenize(" \n").chunks() == Document("empty", []).chunks() == []


def test_a_size_below_one_is_refused():
    with pytest.raises(BridgingError, match="size of a chunk is 0"):
        boat().chunks(0)


PIECES = ["{Ana Lee|0 person} rowed. ", "{She|0 person 0.9} sang. ", "\n\n", "\n", "\r\n", "# "]
PIECES += ["## Notes\n", "- ", "word ", "x" * 30 + " ", "\n```\ncode\n```\n", "| a | b |\n", "  "]


@given(st.lists(st.sampled_from(PIECES), max_size=25), st.integers(1, 80), st.booleans())
def test_chunks_fit_and_hold_all_the_text_once(read, pieces, size, replace):
    notation = "".join(["Go. ", *pieces])
    try:
        document = annotated(notation, read=read)
    except ValueError:  # A mention fell into code.
        document = read(notation)
    chunks = document.chunks(size, replace=replace)
    assert "".join("".join(own.source_text for own in chunks).split()) == "".join(
        document.text.split()
    )
    for chunk in chunks:
        assert document.text[chunk.start_char : chunk.end_char] == chunk.source_text
        assert 0 < len(chunk.source_text) <= size >= len(chunk.text)
        assert replace or re.sub(r" \[Ana Lee\]", "", chunk.text) == chunk.source_text
    if size > 30:
        whole = document.explicit_text(replace=replace)
        assert " ".join(own.text for own in chunks).count("Ana") == whole.count("Ana")
