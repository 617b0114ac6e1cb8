import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.errors import BridgingWarning, InputError
from bridging_plugin.formats import read_documents


@pytest.fixture
def read(tmp_path):
    def run(saved, **options):
        (tmp_path / "t.csv").write_bytes(saved if isinstance(saved, bytes) else saved.encode())
        return list(read_documents(tmp_path / "t.csv", **options))

    return run


def test_a_row_is_a_document_with_its_other_cells(fixtures):
    first, second, third = read_documents(fixtures / "csv")
    assert [first.id, second.id, third.id] == ["r1", "r2", "r3"]
    assert second.text == 'We found a café.\nThe waiter said "welcome".'
    assert second.sentences[0] == ["We", "found", "a", "café", "."]
    assert second.extra == {"csv": {"stars": "5"}}
    assert third.place.endswith("reviews.csv:5")


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffid,text\r\n1,é b\r\n",
        "sep=;\r\nid;text\r\n1;é b\r\n",
        '\ufeff"sep=|"\nid|text\n1|é b',
        "id;text\n1;é b\n",
        '\n;\n"id";"Text"\n1;"é b"\n',
        "id\ttext\n1\té b\n",
        "id|text\n1|é b\n",
        "id,text\r1,é b\r",
        "\n,\n ID , Text \n1,é b,,\n,\n\n",
        "id,text,,\n1,é b\n",
    ],
)
def test_ways_of_saving_one_table(read, saved):
    assert [(d.id, d.text, d.extra) for d in read(saved)] == [("1", "é b", {})]


def test_default_ids_count_rows_and_an_empty_cell_is_an_empty_document(read):
    documents = read("text,n\na,1\n,2\n,\nd,4\n")
    assert [(d.id, d.tokens) for d in documents] == [("t", ["a"]), ("t-2", []), ("t-4", ["d"])]
    assert [d.text for d in read('text\na\n""\nc\n')] == ["a", "", "c"]


def test_columns_without_a_name_of_their_own_are_kept(read):
    (document,) = read(",Text,text,note,note\n0,a,b,c,d\n")
    assert document.text == "b"
    assert document.extra["csv"] == {"column_1": "0", "Text": "a", "note": "c", "note_5": "d"}


def test_a_cell_beyond_the_limit_of_the_csv_module(read):
    assert len(read("text\n" + "x" * 200_000)[0].text) == 200_000


@given(st.lists(st.text('ab ,;"\r\n\té😀', max_size=8), min_size=1, max_size=4))
def test_texts_come_back_exactly(tmp_path_factory, texts):
    file = tmp_path_factory.getbasetemp() / "texts.csv"
    with file.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([("id", "text"), *enumerate(texts)])
    assert [document.text for document in read_documents(file)] == texts


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("id,body\n1,a\n", r":1: .* it has 'id', 'body'; .*--column"),
        ("id:text\n1:a\n", r":1: .* it has 'id:text'; .*--delimiter"),
        ("id,body\n1,a;text;b\n2,c\n", r":1: .* it has 'id', 'body'; .*--column"),
        ("Ana bought a boat.\n", ":1: the first row must name one column 'text'"),
        ("text,text\na,b\n", ":1: the first row must name one column 'text'"),
        ("text\nok\ncafé\n".encode("cp1252"), ":3: this is not UTF-8 text; .*--encoding"),
        ('"text"\nok\n'.encode("utf-16"), ":1: this is not UTF-8 text; .*--encoding"),
        ("id,text\n1,Yes, it is\n", ":2: this row has 3 cells and the header 2"),
        ("id,text\n1,It was\ncut\n", ":3: this row has 1 cell and the header 2"),
        ('sep=,\ntext\nok\n"It was\ncut\n', ":4: not a valid row: a quote is never closed"),
        ('text\n"No" he said\n', ":2: not a valid row: .* quotes doubled"),
    ],
)
def test_faults_name_the_line_and_the_remedy(read, saved, message):
    with pytest.raises(InputError, match=f"t.csv{message}"):
        read(saved)


def test_an_encoding_that_the_file_does_not_have(read):
    with pytest.raises(InputError, match="t.csv: this is not utf-16 text; check --encoding"):
        read("text\nHi", encoding="utf-16")


def test_reading_goes_on_after_bad_rows(read):
    errors = []
    documents = read(b'text\n"a"b\ncaf\xe9\nx,y\nok\n', on_error=errors.append)
    assert [(document.id, document.text) for document in documents] == [("t-4", "ok")]
    assert [error.place[-2:] for error in errors] == [":2", ":3", ":4"]


@pytest.mark.parametrize("saved", ["", "id,text\n"])
def test_a_table_without_rows_gets_a_warning(read, saved):
    with pytest.warns(BridgingWarning, match="there is no document"):
        assert read(saved) == []


def test_title_rows_are_passed_over_with_a_warning(read):
    with pytest.warns(BridgingWarning, match="t.csv:4: this is the header"):
        documents = read("Report,,\nby,us,\n,,\nid,Text,stars\nr1,Fine.,2\n")
    assert [(d.id, d.text, d.extra) for d in documents] == [
        ("r1", "Fine.", {"csv": {"stars": "2"}})
    ]


def test_a_row_of_data_is_not_taken_for_the_header(read):
    with pytest.raises(InputError, match="t.csv:3: the first row has no 'text', but this one has"):
        read("kind,body\nimage,a\ntext,b\nimage,c\n")


@pytest.mark.parametrize(
    ("fourth", "last", "read_ids"), [('"Also, good."', 4, ["r4"]), ("No", 5, [])]
)
def test_a_stray_quote_names_all_the_lines_that_it_takes(read, fourth, last, read_ids):
    errors = []
    documents = read(
        f'id,text\nr1,"A boat.\nr2,Fine.\nr3,{fourth}\nr4,Last.\n', on_error=errors.append
    )
    assert [document.id for document in documents] == read_ids
    assert f"lines 2 to {last} " in errors[0].cause


def test_a_tsv_file_is_a_table_unless_it_is_webanno(tmp_path):
    (tmp_path / "a.tsv").write_text("id\ttext\n1\tYes, a boat; at last.\n")
    assert [d.text for d in read_documents(tmp_path)] == ["Yes, a boat; at last."]
    (tmp_path / "a.tsv").write_text(
        "#FORMAT=WebAnno TSV 3.3\n#T_CH=a.b.Chain|type\n#T_SP=a.POS|x\n"
    )
    with pytest.raises(InputError, match="a.tsv:1: expected GUM's .* layers are: Chain, POS"):
        list(read_documents(tmp_path))


def test_a_column_of_json_lines_is_a_key(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "Hm", "body": "It sank.", "n": 2}\n{"note": "x"}\n')
    errors = []
    [document] = read_documents(tmp_path, column="body", on_error=errors.append)
    assert (document.text, document.extra) == ("It sank.", {"input_text": "Hm", "n": 2})
    assert str(errors[0]).endswith(
        ":2: --column 'body' is no key with a string; this record has 'note'"
    )
