import csv
import io
import warnings
from dataclasses import replace

import networkx
import pandas
import pytest

from bridging_plugin import BridgingLink, Document, Mention
from bridging_plugin.core.document import Context, SplitAntecedent
from bridging_plugin.errors import BridgingWarning
from bridging_plugin.formats import read_documents, write_documents
from tests.answers.texts import annotated

PART = "entity-meronomy"


def table(*documents):
    stream = io.StringIO(newline="")
    write_documents(documents, stream, "csv")
    stream.seek(0)
    return stream


def linked(words, id="d", **cells):
    first, last = Mention(0, 1), Mention(len(words) - 1, len(words))
    link = BridgingLink(last, first, ["a", "b"], -0.5)
    return Document(id, [words], mentions=[first, last], bridging=[link], extra={"csv": cells})


def test_a_record_per_link(fixtures):
    mast, loss = next(read_documents(fixtures / "jsonl/version_1.jsonl")).link_records()
    document = mast["anaphor_entity"].removesuffix(":2")
    assert document.startswith("boat:")
    assert mast == {
        "document_id": "boat",
        "anaphor": "The mast, sadly, of oak",
        "antecedent": "a boat",
        "type": "entity-meronomy",
        "score": 0.75,
        "sentence": "The mast, sadly, of oak, was their loss.",
        "antecedent_sentence": "Ana and Omar bought a boat.",
        "sentence_index": 2,
        "antecedent_sentence_index": 0,
        "anaphor_start_char": 39,
        "anaphor_end_char": 62,
        "antecedent_start_char": 20,
        "antecedent_end_char": 26,
        "anaphor_start": 10,
        "anaphor_end": 17,
        "antecedent_start": 4,
        "antecedent_end": 6,
        "rule": "part",
        "antecedent_name": "a boat",
        "antecedent_entity": f"{document}:boat",
        "antecedent_entity_type": None,
        "anaphor_name": "The mast",
        "anaphor_entity": f"{document}:2",
        "anaphor_entity_type": None,
        "chosen_by": None,
        "confirmed_by": None,
        "doubted_by": None,
    }
    assert (loss["antecedent"], loss["antecedent_start_char"]) == ("sank", 32)
    assert (loss["type"], loss["score"]) == (None, None)
    assert loss["antecedent_entity"] == f"{document}:@8-9"


def graph(*documents):
    links = pandas.read_csv(table(*documents))
    ends = "anaphor_entity", "antecedent_entity"
    return networkx.from_pandas_edgelist(links, *ends, True, networkx.DiGraph)


def test_the_mentions_of_an_entity_are_one_node_with_one_type():
    document = annotated(
        "{A car|0 object} came. {It|0 abstract} stalled. {The door|1 object} stuck. "
        "{The car|0 object} left. {The driver|2 person} waved. {The hinge|3} broke.",
        *((1, 0, PART, 0.9), (2, 0, PART, 0.9), (3, 1, PART, 0.9)),
    )
    document.bridging[0].antecedent = document.mentions[1]
    assert sorted(degree for _, degree in graph(document).degree) == [1, 1, 2, 2]
    columns = ["anaphor_name", "anaphor_entity_type", "antecedent_name", "antecedent_entity_type"]
    assert [[row[name] for name in columns] for row in document.link_records()] == [
        ["The door", "object", "A car", "object"],
        ["The driver", "person", "A car", "object"],
        ["The hinge", None, "The door", "object"],
    ]


def test_documents_with_one_id_share_no_node():
    pot = annotated("See {a pot|0}. {The lid|1} broke.", (1, 0, PART, 0.9))
    documents = [
        pot,
        annotated("See {a pan|0}. {The lid|1} broke.", (1, 0, PART, 0.9)),
        replace(pot, context=Context("a kitchen")),
        *(replace(pot, extra={"csv": {"shop": shop}}) for shop in "ab"),
    ]
    assert {document.id for document in documents} == {"text"}
    rows = [row for document in documents for row in document.link_records()]
    assert len({row[f"{end}_entity"] for row in rows for end in ("anaphor", "antecedent")}) == 10
    assert Document.from_json(pot.to_json()).link_records() == pot.link_records()


def test_mentions_without_entities_are_nodes_of_their_own():
    assert len(graph(linked(["a", "b"]))) == 2


def test_a_link_into_the_context_leads_to_the_node_of_its_mentions():
    document = annotated("{The lid|1} broke. Bin {it|0 object}! {The cord|2} too.", (2, 0, PART, 1))
    lid = BridgingLink(document.mentions[0], None, context_entity=0, antecedent_name="a pot")
    links, context = [lid, *document.bridging], Context("a pot", {0: "a pot"})
    first, second = replace(document, bridging=links, context=context).link_records()
    assert first["antecedent_entity"] == second["antecedent_entity"] != first["anaphor_entity"]
    for row in first, second:
        assert (row["antecedent_name"], row["antecedent_entity_type"]) == ("a pot", "object")


def test_several_antecedents_are_a_row_each_and_a_plural_is_named_by_its_members():
    document = annotated(
        "{Ana|0} met {Omar|1}. {They|2} sailed. {The trip|3} ended. {The wedding|4} came.",
        *((3, 2, PART, 1), (4, 0, PART, 1), (4, 1, PART, 1)),
    )
    ana, omar, they, *_ = document.mentions
    document.split_antecedents = [SplitAntecedent(they, [omar, ana])]
    rows = document.link_records()
    assert [row["antecedent_name"] for row in rows] == ["Ana and Omar", "Ana", "Omar"]
    assert sorted(degree for _, degree in graph(document).out_degree) == [0, 0, 0, 1, 2]


@pytest.mark.parametrize("column", ["chosen_by", "confirmed_by", "doubted_by"])
def test_a_row_says_who_reviewed_it_beside_the_users_column_of_that_name(column):
    document = linked(["a", "b"], **{column: "Ana", "anaphor_entity": "7"})
    setattr(document.bridging[0], column, "judge")
    with warnings.catch_warnings(action="error"):
        (row,) = csv.DictReader(table(document))
    assert (row[column], row[f"input_{column}"], row["input_anaphor_entity"]) == (
        "judge",
        "Ana",
        "7",
    )


@pytest.mark.filterwarnings("ignore:csv cannot hold a record's own keys")
def test_the_file_and_the_records_are_one_data_frame(fixtures):
    documents = [*read_documents(fixtures / "jsonl/version_1.jsonl"), linked(['"a,\r', "b\n"])]
    records = [record for document in documents for record in document.link_records()]
    pandas.testing.assert_frame_equal(
        pandas.read_csv(table(*documents)).dropna(axis=1, how="all"),
        pandas.DataFrame(records).dropna(axis=1, how="all"),
    )
    assert [record["type"] for record in records] == ["entity-meronomy", None, "a;b"]


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"])
def test_a_cell_that_begins_like_a_formula_stays_text(cell):
    document = linked([cell, "x"], cell, **{cell: cell, "change": "-1.5"})
    (row,) = csv.DictReader(table(document))
    assert row["document_id"] == row["antecedent"] == row[f"'{cell}"] == f"'{cell}"
    assert (row["sentence"], row["score"], row["change"]) == (f"'{cell} x", "-0.5", "-1.5")
    assert document.link_records()[0]["antecedent"] == cell


def test_the_other_columns_of_the_input_follow_without_hiding_ours():
    first = linked(["a", "b"], score="9", input_score="8")
    with pytest.warns(BridgingWarning, match="input columns that the first document lacks"):
        rows = list(csv.reader(table(first, linked(["a", "b"], stars="5"))))
    assert [row[-2:] for row in rows] == [
        ["input_input_score", "input_score"],
        ["9", "8"],
        ["", ""],
    ]
    assert [row[4] for row in rows] == ["score", "-0.5", "-0.5"]


def test_an_endless_sentence_is_cut_around_the_mention():
    (record,) = linked(["w"] * 1000).link_records()
    assert record["sentence"] == "…" + " w" * 201
    assert record["antecedent_sentence"] == "w " * 201 + "…"


def test_without_links_there_is_a_header_and_for_plain_text_a_warning():
    with pytest.warns(BridgingWarning, match="'d' gives no rows.*bridging predict"):
        written = table(Document("d", [["Hi"]])).read()
    assert written == table().read()
    assert written.startswith("document_id,") and written.count("\n") == 1
