import pytest


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[a boat] saw [a dock] | | | [another boat] left", "another boat -> a boat"),
        ("[a car] saw [a dock] | | [other automobiles] left", "other automobiles -> a car"),
        ("[a boat] fell | [the other boat] left", "the other boat -> a boat"),
        ("[she] saw [apples] and [other fruit]", "other fruit -> apples"),
        ("[she] saw [one oar] at [a dock] | | [another] fell", "another -> one oar"),
        ("[Ana] saw [a dock] | [other people] left", "other people -> Ana"),
        ("[Ana] saw [a dock] | | [other people] left", None),
        ("[a day] left | [another day] left", None),
        ("[Ana] fell | [the other hand] left", None),
        ("[a boat] fell | [other boats] than it", None),
        ("[a boat] fell | [other boats] such as it", None),
        ("[they] saw [each other]", None),
        ("[a boat] fell | [similar boats] left", None),
        ("[a boat] fell | [other boats at [sea]] left", None),
    ],
)
def test_comparative(check, text, expected):
    check("bashi", "comparative", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[the town] fell | she saw [residents] | town residents left", "residents -> the town"),
    ],
)
def test_argument_from_document(check, text, expected):
    check("bashi", "argument_from_document", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[Peru//GPE] fell | [the king] left", "the king -> Peru"),
    ],
)
def test_political_title(check, text, expected):
    check("bashi", "political_title", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[Acme//ORG] fell | [the chairman] left", "the chairman -> Acme"),
    ],
)
def test_role(check, text, expected):
    check("bashi", "role", text, expected)


@pytest.mark.parametrize(
    "text",
    [
        "[the town] fell | she saw [residents] from it | town residents left",
        "[Peru//GPE] fell | [the old king] left",
        "[Peru//GPE] fell | [every king] left",
        "[Acme//ORG] fell | [employees] who left",
    ],
)
def test_three_rules_are_stricter_than_for_isnotes(links, text):
    assert len(links("isnotes", text)) == 1
    assert links("bashi", text) == []
