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
