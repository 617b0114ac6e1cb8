import pytest


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[22 % of [the firms]] grew | [17 %]gram_fnc=subj", "17 % -> the firms"),
        ("[half of [the firms]] grew | [the rest] fell", "the rest -> the firms"),
        ("[22 % of [the firms]] grew | [17 %]gram_fnc=obj fell", None),
    ],
)
def test_percentage(check, text, expected):
    check("arrau", "percentage", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[the 1970s] and [the 1980s] | [1974]category=time", "1974 -> the 1970s"),
        ("[the '70s] | [1974]category=time", "1974 -> the '70s"),
        ("[the 1870s] | [1974]category=time", None),
        ("[the 1970s] | [1974]category=numerical", None),
    ],
)
def test_time(check, text, expected):
    check("arrau", "time", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "[analysts]category=person | | | | | | | | [Lee , an analyst]category=person",
            "Lee , an analyst -> analysts",
        ),
        ("[analysts]category=person | [analyst Lee]category=person", "analyst Lee -> analysts"),
        ("[an analyst]category=person | [Lee , an analyst]category=person", None),
        ("[analysts]category=person | [Lee , a cook]category=person", None),
        ("[analysts]category=organization | [Lee , an analyst]category=person", None),
    ],
)
def test_person(check, text, expected):
    check("arrau", "person", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[five boats] and [a boat] | | | | | | | | [one boat]", "one boat -> five boats"),
        ("[five boats] | [one of the boats]", "one of the boats -> five boats"),
        ("[the boat fleet]number=plur | [one boat]", "one boat -> the boat fleet"),
        ("[five days] | [one day]", None),
        ("[five boats]category=concrete | [one boat]category=abstract", None),
    ],
)
def test_one(check, text, expected):
    check("arrau", "one", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[boats] left [five docks] and [oars] | [two] fell", "two -> five docks"),
        ("[boats] left [docks] | [two] fell", "two -> boats"),
        ("she saw [boats] at [docks] | [two] fell", "two -> boats"),
        ("[boats] left | [two] said so", None),
        ("[boats] left | she saw [two]", None),
    ],
)
def test_number(check, text, expected):
    check("arrau", "number", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[a boat] and [a dock] | | | | | | [similar boats]", "similar boats -> a boat"),
        (
            "[Ana]category=person saw [a dock]category=space and [other people]category=person",
            "other people -> Ana",
        ),
        ("[a car] | | | | | | | | [two other automobiles]", "two other automobiles -> a car"),
        ("[a boat] | | | | | | | [similar boats]", None),
        ("[a boat] | [such boats] as it", None),
        ("[a year] | [another year]", None),
    ],
)
def test_comparative(check, text, expected):
    check("arrau", "comparative", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[a house] | [the door] fell", "the door -> a house"),
        ("[a house] | [a door] fell", None),
    ],
)
def test_building_part(check, text, expected):
    check("arrau", "building_part", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[bonds] fell | [big bonds] grew", "big bonds -> bonds"),
        ("[bonds] fell | [bonds who grew]", "bonds who grew -> bonds"),
        ("[bonds] fell | [the bonds] grew", None),
        ("[bonds]category=abstract fell | [big bonds]category=concrete grew", None),
        ("[things] fell | [big things] grew", None),
    ],
)
def test_subset_by_modifier(check, text, expected):
    check("arrau", "subset_by_modifier", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[five nations] | | | | [Peru] left", "Peru -> five nations"),
        ("[five nations] | | | | | [Peru] left", None),
        ("[five nations] | [Chicago] left", None),
    ],
)
def test_subset_by_country(check, text, expected):
    check("arrau", "subset_by_country", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[cars] fell | [an automobile] left", "an automobile -> cars"),
        ("[cars] fell | [a car] left", None),
        ("[cars]category=concrete fell | [an automobile]category=abstract left", None),
    ],
)
def test_subset_by_synonym(check, text, expected):
    check("arrau", "subset_by_synonym", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("she saw [40 shares] and [two] and [the rest]", "the rest -> 40 shares"),
        ("she saw [shares] and [the rest]", None),
    ],
)
def test_the_rest(check, text, expected):
    check("arrau", "the_rest", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[Canada] and [Peru] | | | | | | | | [Ontario]category=space", "Ontario -> Canada"),
        ("[five cities] | [Chicago]category=space", "Chicago -> five cities"),
        ("[Ontario] | [Canada]category=space", None),
        ("[Canada] | [Ontario]category=person", None),
    ],
)
def test_location(check, text, expected):
    check("arrau", "location", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[boats] | | | | [a boat]", "a boat -> boats"),
        ("[boats] | | | | | [a boat]", None),
        ("[boats] | | | | | | [the boats]", "the boats -> boats"),
        ("[a boat] | | | | | | [boats]", "boats -> a boat"),
        ("[oil] | | | [big oil]", "big oil -> oil"),
        ("[the oil] | | | [big oil]", None),
        ("[oil] | [the oil]", None),
        ("[years] | [a year]", None),
    ],
)
def test_same_head(check, text, expected):
    check("arrau", "same_head", text, expected)


def test_the_isnotes_filter_does_not_apply(links):
    assert links("arrau", "[a house] | [the door for [it]]") == [
        "building_part: the door for it -> a house"
    ]
