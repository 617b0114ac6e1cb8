import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin import BridgingError, BridgingLink, Document, Mention
from bridging_plugin.cli.main import main
from bridging_plugin.formats import read_documents
from bridging_plugin.text.lexicon import listed
from tests.answers.texts import annotated, boat

BOTH = "Ana bought a boat. She [Ana] sailed it [the boat] home. The mast [of the boat] was cracked."
WORDS = sorted(listed("the a of and , 's 're Ana her she it they its boats mast other last"))


def test_options_choose_what_is_written_and_how():
    document = boat()
    assert document.explicit_text() == BOTH
    assert document.explicit_text(bridging=False) == BOTH.replace(" [of the boat]", "")
    assert document.explicit_text(pronouns=False).count("[") == 1
    assert document.explicit_text(link_threshold=0.95).count("[") == 2
    assert document.explicit_text(replace=True) == (
        "Ana bought a boat. Ana sailed the boat home. The mast of the boat was cracked."
    )
    assert [(own.start_char, own.kind, own.source.text) for own in document.insertions()] == [
        (22, "pronoun", "Ana"),
        (32, "pronoun", "a boat"),
        (47, "bridging", "a boat"),
    ]
    with pytest.raises(BridgingError, match="from 0 to 1"):
        document.explicit_text(link_threshold=50)


@pytest.mark.parametrize(
    ("notation", "brackets", "replaced"),
    [
        ("{A boat|0} came. {It|0} sank.", "It [the boat] sank.", "The boat sank."),
        ("{Ana|0} came. We saw {{her|0} dog|1}.", "her [Ana's] dog.", "saw Ana's dog."),
        ("{Ana|0} came. We gave {her|0} {food|1}.", "her [Ana] food.", "gave Ana food."),
        ("{Ana|0} came. See {{her|0} and Ben|1}.", "her [Ana] and Ben.", "See Ana and Ben."),
        ("{The boys|0} came. {Their|0} dog ran.", "[the boys'] dog ran.", "The boys' dog ran."),
        ("{The men|0} don’t mind {their|0} dog.", "[the men’s] dog.", "mind the men’s dog."),
        ("{The men|0} came. {They|0}'re wet.", "They're [the men] wet.", "The men are wet."),
        ("We like {iOS|0}. {It|0} works.", "It [iOS] works.", ". iOS works."),
        ("{Ana|0} has {{her|0} dog|1}. {It|1} ran.", "It [Ana's dog] ran.", ". Ana's dog ran."),
        ("{Ana|0} hurt {herself|0}.", "hurt herself.", "hurt herself."),
    ],
)
def test_possessives_contractions_and_capitals(notation, brackets, replaced):
    assert annotated(notation).explicit_text().endswith(brackets)
    assert annotated(notation).explicit_text(replace=True).endswith(replaced)


@pytest.mark.parametrize(
    "notation",
    [
        "We saw {the boats|0}. {It|0} sank.",
        "We saw {a boat|0 object}. {He|0} sank.",
        "We saw {Ana|0 person}. {It|0} sank.",
        "We saw {Ana|0 person}. {They|0} sank.",
        "We saw {a boat|0 object 1}. {It|0 object 0.2} sank.",
        "{We sold the boat|0}. {It|0} hurt.",
        "{Someone|0} came. {He|0} left.",
    ],
)
def test_no_name_is_written_that_disagrees_is_unsure_or_says_nothing(notation):
    assert annotated(notation).insertions() == []


def test_a_name_beyond_a_weak_step_gives_way_to_the_nearest_noun():
    notation = "{Ana|0 person 1} came. {The cook|0 person %s} sat. {She|0 person %s} ate."
    assert annotated(notation % (0.95, 0.9)).explicit_text().endswith("She [Ana] ate.")
    assert annotated(notation % (0.4, 0.38)).explicit_text().endswith("She [the cook] ate.")


@pytest.mark.parametrize(
    ("first", "second", "score", "name"),
    [
        ("old boats", "the boats", 0.9, "old boats"),
        ("old boats", "new boats", 0.4, "new boats"),
        ("Oban Boats", "the boats", 0.4, "Oban Boats"),
    ],
)
def test_a_shared_noun_carries_no_description_over_a_weak_step(first, second, score, name):
    notation = "See {%s|0 organization 1} and {%s|0 object %s}. {They|0 object %s} float."
    text = annotated(notation % (first, second, score, score)).explicit_text()
    assert text.endswith(f"They [{name}] float.")


@pytest.mark.parametrize(
    ("antecedent", "anaphor", "type", "expected"),
    [
        ("Tuesday", "last summer", "comparison-time", "last summer [relative to Tuesday]"),
        ("Tuesday", "last summer", "entity-associative", "last summer [relative to Tuesday]"),
        ("Tuesday", "the next day", "comparison-time", "the next day [after Tuesday]"),
        ("1990", "a year earlier", "comparison-time", "a year earlier [than 1990]"),
        ("Tuesday", "the morning", "set-span-interval", "the morning [of Tuesday]"),
        ("the boats", "one", "set-member", "one [of the boats]"),
        ("the boats", "a yacht", "set-member", "a yacht [among the boats]"),
        ("a ferry", "another ship", "comparison-relative", "another ship [besides the ferry]"),
        ("a ferry", "a bigger ship", "comparison-relative", "ship [compared with the ferry]"),
        ("a ferry", "another ferry", "comparison-relative", "and another ferry"),
        ("a red car", "a blue one", "comparison-sense", "one [of the same kind as the red car]"),
        ("some flour", "the bread", "entity-resultative", "the bread [from the flour]"),
        ("a boat", "the mast that fell", "entity-meronomy", "the mast [of the boat] that fell"),
        ("a boat", "the cook's", "entity-associative", "the cook's [of the boat]"),
    ],
)
def test_the_wording_follows_the_link(antecedent, anaphor, type, expected):
    document = annotated(f"Take {{{antecedent}|0}} and {{{anaphor}|1}}", (1, 0, type, 1.0))
    assert document.explicit_text().endswith(expected)


def test_a_compound_is_not_split_and_unlike_things_are_not_compared():
    compound = annotated("Take {a boat|0} and {the {mast|1} rope|2}", (1, 0, "other", 1.0))
    unlike = annotated("Ask {Ana|0 person} at {other spots|1 place}", (1, 0, "comparison", 1.0))
    assert compound.insertions() == unlike.insertions() == []


@pytest.fixture
def read(tmp_path):
    def markdown(text):
        (tmp_path / "a.md").write_text(text)
        return next(read_documents(tmp_path / "a.md"))

    return markdown


@pytest.mark.parametrize("name", [r"\<b\> boat", r"\*nix boat", r"\_\_init\_\_ boat", "a_b boat"])
def test_a_name_stays_text_in_markdown(name, read):
    document = annotated("Take {a " + name + "|0}. {It|0} sank.", read=read)
    assert document.explicit_text().endswith(f"It [the {name}] sank.")
    assert document.explicit_text(replace=True).endswith(f". The {name} sank.")


def test_markdown_keeps_its_marks(read):
    document = annotated("Take {a **boat|0}** and {the [mast|1}](u).", (1, 0, "x", 1.0), read=read)
    assert document.explicit_text() == "Take a **boat** and the [mast](u) [of the boat]."


@given(st.data(), st.booleans())
def test_the_rest_of_the_text_is_untouched(data, in_place):
    words = data.draw(st.lists(st.sampled_from(WORDS), min_size=2, max_size=12))
    text = "".join(word + data.draw(st.sampled_from(["", " ", "\r\n"])) for word in words)
    places = st.tuples(st.integers(0, len(words) - 1), st.sampled_from([1, 1, 2, 3]))
    spans = {(at, min(at + n, len(words))) for at, n in data.draw(st.lists(places, min_size=4))}
    mentions = [Mention(*span, data.draw(st.integers(0, 2))) for span in sorted(spans)]
    links = [BridgingLink(mention, mentions[0]) for mention in mentions[1:]]
    document = Document("d", [words], text, mentions, links)
    result = document.explicit_text(replace=in_place)
    for own in document.insertions(replace=in_place):
        at = own.start_char
        assert in_place or at == own.end_char
        assert result[at:].startswith(own.text)
        result = result[:at] + text[at : own.end_char] + result[at + len(own.text) :]
    assert result == text


def test_the_command_writes_texts_or_json_lines(tmp_path, capsys):
    file = tmp_path / "in.jsonl"
    file.write_text(json.dumps(replace(boat(), extra={"url": "u"}).to_json()) + '\n{"text": "Hi"}')
    assert main(["convert", str(file), "--to", "explicit"]) == 0
    out, err = capsys.readouterr()
    assert out == f"{BOTH}\n\nHi\n"
    assert "'in-2' stays as it is" in err
    main(["convert", str(file), "--to", "explicit", "--json", "--replace", "--insert", "pronouns"])
    record = json.loads(capsys.readouterr().out.splitlines()[0])
    assert record["text"] == "Ana bought a boat. Ana sailed the boat home. The mast was cracked."
    places = [(i["start_char"], i["end_char"], i["text"]) for i in record["insertions"]]
    assert (places, record["url"]) == ([(19, 22, "Ana"), (30, 32, "the boat")], "u")
    assert main(["convert", str(file), "--to", "csv", "--replace"]) == 1
    assert main(["convert", str(file), "--to", "explicit", "-o", str(file)]) == 1


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ("\n\nOil {the mast|1}. Lift {the mast|1}.", "the mast [of the boat]. Lift the mast."),
        (" Oil {the mast|1}.", "Oil the mast."),
        ("\n\nOil {the mast|1} and wash {the boat|0}.", "Oil the mast and wash the boat."),
        ("\n\nOil {the mast|1 object 0.1}.", "Oil the mast."),
        ("\n\nOil {the pole|1}.", "Oil the pole."),
    ],
)
def test_a_later_paragraph_names_the_whole_again_if_it_has_only_the_part(later, expected):
    notation = "We own {a boat|0}. {The mast|1} is old." + later
    assert annotated(notation, (1, 0, "entity-meronomy", 0.9)).explicit_text().endswith(expected)
