import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.formats import read_documents
from bridging_plugin.text.outline import headings, paragraphs, title, trails
from bridging_plugin.text.tokenizer import tokenize

MARKDOWN = """# The **K2** Loom #

It weaves.

```sh
# no heading
```

Care
----

### Oiling

Short line

Oil it.

## Storage

Fold it.
"""


def outline(document):
    return [(heading.level, heading.text) for heading in headings(document)]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_markdown_has_the_headings_that_it_marks(tmp_path, newline):
    (tmp_path / "loom.md").write_text(MARKDOWN, newline=newline)
    (document,) = read_documents(tmp_path / "loom.md")
    assert outline(document) == [(1, "The K2 Loom"), (2, "Care"), (3, "Oiling"), (2, "Storage")]
    found = headings(document)
    assert title(found) is found[0]
    assert [[own.text for own in trail[1:]] for trail in trails(found)] == [
        [],
        ["Care"],
        ["Care", "Oiling"],
        ["Storage"],
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Loom\nIt weaves.\n## Care\nOil it.", [(1, "Loom"), (2, "Care")]),
        ("Loom\n====\nIt weaves.", [(1, "Loom")]),
        (
            "\ufeffLoom: A Guide\n\nIt weaves.\n\nCare\n\nOil it.",
            [(1, "Loom: A Guide"), (2, "Care")],
        ),
        ("Loom\nIt weaves.\nCare\nOil it.", [(1, "Loom"), (2, "Care")]),
        ("Read on.\n\n2. Care\n\n2.1 Oil\n\nOil it.", [(2, "2. Care"), (3, "2.1 Oil")]),
        ("The loom was sold at last to a weaver who lived in\nLeeds, and she\nKept it.", []),
        ("Bring these.\n\nWool\nOil\nScissors\n\nThen begin.", []),
        ("Bring these.\n\n- Wool\n\nThen begin.", []),
        ("Ana: Hello.\n\nBo: Hello there\n\nAna: Bye.", []),
        ("Ana: Hello there\nBo: Hi\nAna: Bye.", []),
        ("It was made by the firm of\nNordia, and it boils a\nlitre of water.", []),
        ("Care\nIt boils a litre of\nwater.", [(1, "Care")]),
        ("It weaves.\n\nYours truly", []),
        ("Loom", []),
        ("", []),
    ],
)
def test_plain_text_has_short_lines_that_stand_alone(text, expected):
    assert outline(tokenize(text)) == expected


@pytest.mark.parametrize(
    "text",
    ["# Looms\nThey weave.\n# Mills\nThey grind.", "Read this first.\n\n# Looms\nThey weave."],
)
def test_a_title_opens_the_text_and_has_no_equal(text):
    assert title(headings(tokenize(text))) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Go.\nSit.\n\nEat.\r\n\r\nRest.", [0, 4, 6, 8]),
        ("Go.\nSit. Eat.\nRest.", [0, 2, 6, 8]),
        ("Loom\nIt weaves.", [0, 1, 4]),
    ],
)
def test_paragraphs_follow_blank_lines_or_else_lines(text, expected):
    document = tokenize(text)
    assert paragraphs(document, headings(document)) == expected


@given(st.lists(st.sampled_from(["#", " ", "\n", "\r", "Ab", "1.", "---", ".", ":"])).map("".join))
def test_headings_are_apart_and_in_order(text):
    found = headings(tokenize(text))
    edges = [edge for heading in found for edge in heading[:2]]
    assert edges == sorted(edges)
    assert all(heading.text and heading.text in text for heading in found)
