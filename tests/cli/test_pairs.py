import csv
import json

import pytest

from bridging_plugin.cli.main import main
from bridging_plugin.core.document import PERSON, Context
from tests.answers.texts import annotated

PART, TIED = "entity-meronomy", "entity-associative"


@pytest.fixture
def pairs(tmp_path, capsys):
    documents = [
        annotated("See {a kettle|0}. {The lid|1} broke.", (1, 0, PART, 0.5)),
        annotated("See {two kettles|0}. {The red lids|1} fit.", (1, 0, TIED, 0.9)),
        annotated("Love {it|0}! {The lid|1} fits.", (1, 0, PART, 0.2), context=Context("Kettle")),
        annotated("See {Nova One|0}. = {The battery life|1}", (1, 0, TIED, 0.6)),
    ]
    file = tmp_path / "links.jsonl"
    file.write_text("".join(json.dumps(document.to_json()) + "\n" for document in documents))

    def run(*arguments):
        return main(["pairs", str(file), *map(str, arguments)]), *capsys.readouterr()

    run.file = file
    return run


def test_the_table_merges_plurals_and_shows_the_surest_example(pairs):
    assert pairs()[1].splitlines() == [
        "Antecedent  Anaphor       Links  Documents  Main type           Example",
        "kettle      lid               3          3  entity-meronomy     [The red lids] fit.",
        "Nova One    battery life      1          1  entity-associative  = [The battery life]",
    ]


def test_csv_has_every_type_and_no_formula(pairs, tmp_path):
    pairs("-o", tmp_path / "pairs.csv", "--examples", 2)
    lid, life = csv.DictReader((tmp_path / "pairs.csv").read_text().splitlines())
    assert (lid["types"], lid["example_2"]) == (f"{PART} 2; {TIED} 1", "[The lid] broke.")
    assert (life["example_1"], life["example_2"]) == ("'= [The battery life]", "")


@pytest.mark.parametrize(
    ("options", "counts"),
    [
        (["--type", "entity-mer"], ["2"]),
        (["--threshold", 0.6], ["1", "1"]),
        (["--min-links", 2], ["3"]),
    ],
)
def test_filters(pairs, options, counts):
    rows = csv.DictReader(pairs("--to", "csv", *options)[1].splitlines())
    assert [row["links"] for row in rows] == counts


def test_mistakes_are_named(pairs):
    assert f"no link has the type 'part'; the input has {TIED}" in pairs("--type", "part")[2]
    assert "is an input too" in pairs("-o", pairs.file)[2]
    assert "not .tsv: choose with --to" in pairs("-o", pairs.file.with_suffix(".tsv"))[2]
    main(["convert", str(pairs.file), "-o", str(table := pairs.file.with_suffix(".csv"))])
    assert "a table of links cannot be read back" in pairs(table)[2]
    pairs.file.write_text('{"text": "Rain."}')
    status, _, errors = pairs()
    assert status == 1 and "run `bridging predict`" in errors


def test_an_accepted_link_counts_whatever_the_threshold(pairs):
    document = annotated("See {a kettle|0}. {The lid|1} broke.", (1, 0, PART, 0.1))
    document.bridging[0].confirmed_by = PERSON
    pairs.file.write_text(json.dumps(document.to_json()))
    assert "[The lid] broke." in pairs("--threshold", 0.5)[1]


def test_an_example_shows_only_the_ends_of_a_long_anaphor(pairs):
    document = annotated(
        "See {a kettle|0}. {The lid" + " of it" * 50 + "|1} broke.", (1, 0, PART, 1)
    )
    pairs.file.write_text(json.dumps(document.to_json()))
    assert "[The lid of it of it … of it of it of it] broke." in pairs()[1]


def store(pairs, *documents):
    pairs.file.write_text("".join(json.dumps(document.to_json()) + "\n" for document in documents))


def counted(pairs, *options):
    """Each row up to its count of links."""
    status, out, _ = pairs("--to", "csv", "--examples", 0, *options)
    assert status == 0
    return [row[:-2] for row in csv.reader(out.splitlines()[1:])]


def lid(**extra):
    return annotated("See {a pot|0}. {The lid|1} broke.", (1, 0, PART, 0.5), extra=extra)


def test_by_counts_each_value_apart_and_those_without_one_last(pairs):
    cells = [lid(csv={"Product": name}) for name in ("Zest", "", "Brew  K7", " brew k7")]
    store(pairs, *cells, lid(), lid(product=None), lid(product=7), lid(product=7.0))
    assert counted(pairs, "--by", "Product") == [
        ["7", "pot", "lid", "2"],
        ["Brew K7", "pot", "lid", "2"],
        ["Zest", "pot", "lid", "1"],
        ["", "pot", "lid", "3"],
    ]
    _, out, errors = pairs("--by", "Product")
    assert out.startswith("Product  Antecedent") and "\n(none)   pot" in out
    assert "'Product' is empty or missing in 3 of 8 documents" in errors


def test_by_can_be_repeated_and_hides_none_of_our_columns(pairs):
    store(pairs, lid(links="=1", shop="b"), lid(links="=1", shop="a"))
    out = pairs("--by", "links", "--by", "shop", "--to", "csv")[1]
    rows = [(r["input_links"], r["shop"], r["links"]) for r in csv.DictReader(out.splitlines())]
    assert rows == [("'=1", "a", "1"), ("'=1", "b", "1")]


def test_by_refuses_a_column_that_no_record_has_and_a_list(pairs):
    store(pairs, lid(csv={"Product": "Zest"}), lid(tags_=["a"]), lid(tags_="b"))
    status, out, errors = pairs("--by", "Produkt")
    assert (status, out) == (1, "")
    assert "no column or key 'Produkt'; besides the text, there is 'id', 'Product'" in errors
    assert "links.jsonl:2: 'tags_' should be a string or a number" in pairs("--by", "tags_")[2]
    assert [row[0] for row in counted(pairs, "--by", "tags_", "--skip-bad")] == ["b", ""]


@pytest.mark.parametrize(
    ("anaphor", "noun"),
    [
        ("The battery life", "battery life"),
        ("Battery life", "battery life"),
        ("The power cord", "power cord"),
        ("The leaky old water tank", "water tank"),
        ("The charging port", "charging port"),
        ("The USB-C port on the side", "USB-C port"),
        ("The water filter cartridge", "water filter cartridge"),
        ("The on/off switch", "on/off switch"),
        ("The remote control", "remote control"),
        ("The brake pedal spring", "brake pedal spring"),
        ("The cracked lid", "lid"),
        ("THE CRACKED LID", "lid"),
        ("The leaking, flimsy lid", "lid"),
        ("The trophy, dented by all", "trophy"),
        ("The broken LCD", "LCD"),
        ("The terrible quality", "quality"),
        ("The built-in speaker", "speaker"),
        ("The 12 inch screen", "screen"),
        ("The maker's two hinges", "hinges"),
        ("Zipper", "zipper"),
    ],
)
def test_a_compound_stays_whole_and_a_description_goes(pairs, anaphor, noun):
    notation = f"See {{a shiny coffee maker|0}}. {{{anaphor}|1 object}} failed."
    store(pairs, annotated(notation, (1, 0, PART, 1)))
    assert counted(pairs) == [["coffee maker", noun, "1"]]


@pytest.mark.parametrize(
    ("antecedent", "whole"),
    [
        *((same, "the Brew coffee maker") for same in ("it", "this maker", "the unit", "Brew")),
        ("the coffee", "coffee"),
        ("my old maker", "maker"),
        ("them", "them"),
    ],
)
def test_another_name_for_the_context_counts_for_it(pairs, antecedent, whole):
    notation = f"See {{{antecedent}|0}}. {{The lid|1}} broke."
    store(pairs, annotated(notation, (1, 0, PART, 1), context=Context("the Brew coffee maker")))
    assert counted(pairs) == [[whole, "lid", "1"]]
