import csv
import io

import pandas
import pytest

from bridging_plugin import BridgingLink, Document, Mention
from bridging_plugin.errors import BridgingWarning
from bridging_plugin.formats import read_documents, write_documents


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
    }
    assert (loss["antecedent"], loss["antecedent_start_char"]) == ("sank", 32)
    assert (loss["type"], loss["score"]) == (None, None)


def test_the_file_and_the_records_are_one_data_frame(fixtures):
    documents = [*read_documents(fixtures / "jsonl/version_1.jsonl"), linked(['"a,\r', "b\n"])]
    records = [record for document in documents for record in document.link_records()]
    pandas.testing.assert_frame_equal(pandas.read_csv(table(*documents)), pandas.DataFrame(records))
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
