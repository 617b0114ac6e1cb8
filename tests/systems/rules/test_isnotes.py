import pytest


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[22 % of [the firms]] grew in [May] | [17 %] fell", "17 % -> the firms"),
        ("[half of [the firms]] grew | and [17 %]", "17 % -> the firms"),
        ("[22 % of [the firms]] grew | [the 17 %] , fell", "the 17 % -> the firms"),
        ("[22 % of [the firms]] grew | it fell to [17 %]", None),
        ("[22 % of [the firms]] grew | [17 %] of it fell", None),
        ("[22 % of [the firms]] grew | she saw [17 %]", None),
        ("[owners of [the firms]] grew | [17 %] fell", None),
        ("[22 % of [the firms]] grew | it fell | it fell | [17 %] fell", None),
    ],
)
def test_percentage(check, text, expected):
    check("isnotes", "percentage", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[a house] and [a shed] | it fell | [the old door] fell", "the old door -> a house"),
        ("[a house] and [this house] | [the doors] fell", "the doors -> this house"),
        ("[a house] | [the room] was big", "the room -> a house"),
        ("[a house] | it fell | it fell | [the door] fell", None),
        ("[a house] | [the car door] fell", None),
        ("[a house] | [the door] in it fell", None),
        ("[a house] | she left [room]", None),
        ("[a cloud] | [the door] fell", None),
    ],
)
def test_building_part(check, text, expected):
    check("isnotes", "building_part", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[the boats] left [the docks] | [two] fell", "two -> the boats"),
        ("she saw [boats] at [docks] | [some] fell", "some -> docks"),
        ("[the boats] left | [one ferry] fell", "one ferry -> the boats"),
        ("[the boats] left | [some] said so", None),
        ("[the boats] left | [two] may sink", None),
        ("[the boats] left | she saw [two]", None),
        ("[the boat] left | [two] fell", None),
        ("[the boats] left | [1989//DATE] was big", None),
    ],
)
def test_set_member(check, text, expected):
    check("isnotes", "set_member", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "[the town] saw [a flood] | she saw [residents] | town residents left",
            "residents -> the town",
        ),
        (
            "[the town] fell | she saw [residents] | the town 's old residents left",
            "residents -> the town",
        ),
        (
            "[the town] fell | she saw [residents] | residents of the old town left",
            "residents -> the town",
        ),
        ("[the town] fell | she saw [residents]", None),
        ("[the town] fell | she saw [some residents] | town residents left", None),
        ("[the town] fell | she saw [old residents] | town residents left", None),
        ("[the town] fell | she saw [residents] who left | town residents left", None),
        ("[the town] fell | she saw [residents] of it | town residents left", None),
        ("[the town] fell | she saw [clouds] | town clouds left", None),
        ("[the town] | it fell | it fell | she saw [residents] | town residents left", None),
    ],
)
def test_argument_from_document(check, text, expected):
    check("isnotes", "argument_from_document", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[Ana//PERSON] left [Acme//ORG] | [the husband] fell", "the husband -> Ana"),
        ("[she] saw [you] | [they] saw [an old friend]", "an old friend -> she"),
        ("[Ana//PERSON] left | [the child] fell", None),
        ("[Ana//PERSON] left | [the big husband] fell", None),
        ("[Ana//PERSON] left | [the husband] of it", None),
        ("[it] left [a boat] | [the husband] fell", None),
    ],
)
def test_relative(check, text, expected):
    check("isnotes", "relative", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "[Peru//GPE] saw [Chile//GPE] | | | | | | [the king] left [Peru//GPE]",
            "the king -> Peru",
        ),
        ("[Peru//GPE] saw [Chile//GPE] | [the king] left", "the king -> Chile"),
        ("[Peru//GPE] fell | [President Lee] left", "President Lee -> Peru"),
        ("[the king] left [Peru//GPE]", None),
        ("[Peru//GPE] fell | [the Thai/JJ/NORP king] left", None),
        ("[Peru//GPE] fell | [the king] of it", None),
        ("[Peru//GPE] fell | [one king] left", None),
        ("[Peru//GPE] fell | [Acme//ORG president] left", None),
    ],
)
def test_political_title(check, text, expected):
    check("isnotes", "political_title", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "[Acme//ORG] saw [Apex//ORG] | | | | [the chairman] left [Acme//ORG]",
            "the chairman -> Acme",
        ),
        ("[Acme//ORG] fell | [employees] and owners left", "employees -> Acme"),
        ("[Acme//ORG] fell | | | | | [the chairman] left", None),
        ("[Acme//ORG] fell | [a chairman] left", None),
        ("[Acme//ORG] fell | [the Apex//ORG chairman] left", None),
        ("[Acme//ORG] fell | [chairman] Lee left", None),
        ("[Acme//ORG] fell | [the chairman] and old owner of it left", None),
    ],
)
def test_role(check, text, expected):
    check("isnotes", "role", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[a study] at [Acme//ORG] | | | [the results] fell", "the results -> a study"),
        ("[Acme//ORG] left | [results] fell", "results -> Acme"),
        ("[a study] | | | | [the results] fell", None),
        ("[a study] | she saw [the results]", None),
        ("[a study] | [result] fell", None),
        ("[a study] | [this result] fell", None),
        ("[a study] | [the old results] fell", None),
        ("[a study] | [the clouds] fell", None),
        ("[a study] | [the husband] fell", None),
    ],
)
def test_argument_from_corpus(check, text, expected):
    check("isnotes", "argument_from_corpus", text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[a car] saw [a cloud] | [the bumper] fell", "the bumper -> a car"),
        ("[a sedan] left | [the bumper] fell", "the bumper -> a sedan"),
        ("[a car] left | [a bumper] fell", None),
        ("[a car] left | [the old bumper] fell", None),
        ("[a car 's] owner left | [the bumper] fell", None),
        ("[a car] of it left | [the bumper] fell", None),
        ("[a bumper] fell | [the car] left", None),
    ],
)
def test_meronym(check, text, expected):
    check("isnotes", "meronym", text, expected)


@pytest.mark.parametrize(
    "text",
    [
        "[a house] | [[her] door] fell",
        "[a house] | [the door for [it]] fell",
        "[a house] | [the other door] fell",
        "[a door] | [a house] | [the door] fell",
    ],
)
def test_nesting_comparison_and_a_repeated_head_rule_out_an_anaphor(links, text):
    assert links("isnotes", text) == []


def test_a_repeated_head_does_not_rule_out_an_indefinite(links):
    assert links("isnotes", "[a door] | [a house] | [a door] fell") == [
        "building_part: a door -> a house"
    ]


def test_a_repeated_head_does_not_rule_out_a_percentage(links):
    assert links("isnotes", "[22 %] of [the firms] grew | [the 17 %] fell") == [
        "percentage: the 17 % -> the firms"
    ]


def test_an_antecedent_does_not_contain_its_anaphor(links):
    assert links("isnotes", "[a house for [the door]]") == []
    assert links("isnotes", "[Peru//GPE] | [Chile//GPE for [the king]]") == [
        "political_title: the king -> Peru"
    ]


def test_the_first_rule_to_find_an_antecedent_wins(links):
    assert links("isnotes", "[Peru//GPE] saw [Acme//ORG] | [the president] left") == [
        "political_title: the president -> Peru"
    ]
    assert links("isnotes", "[Acme//ORG] fell | [the president] left") == [
        "role: the president -> Acme"
    ]
