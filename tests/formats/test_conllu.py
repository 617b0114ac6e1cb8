import io
import re
from dataclasses import replace

import pytest

from bridging_plugin.core.document import BridgingLink, Document, Mention
from bridging_plugin.errors import BridgingWarning, InputError
from bridging_plugin.formats import read_documents, write_documents
from bridging_plugin.formats.dropped import AnnotationLossWarning


def written(*documents):
    stream = io.StringIO()
    write_documents(documents, stream, "conllu")
    return stream.getvalue()


def edited(fixtures, tmp_path, name, old, new):
    path = tmp_path / "edited.conllu"
    path.write_text((fixtures / "conllu" / name).read_text().replace(old, new))
    return list(read_documents(path))


def test_gum(fixtures):
    [document] = read_documents(fixtures / "conllu/gum.conllu")
    assert document.text == "Omar built Ana's cart.\n\nThey oiled it, the wheels too."
    assert [(m.text, m.entity, m.status, m.minimal) for m in document.mentions] == [
        ("Omar", 1, "new", (0, 1)),
        ("Ana's", 3, "accessible", (2, 3)),
        ("Ana's cart", 2, "new", (4, 5)),
        ("They", 4, "aggregate", (6, 7)),
        ("it", 2, "old", (8, 9)),
        ("the wheels", 5, "bridging", (11, 12)),
    ]
    assert document.mentions[0].attributes["identity"] == "Omar_(cart-wright)"
    assert [(link.anaphor.text, link.antecedent.text) for link in document.bridging] == [
        ("the wheels", "it")
    ]
    assert [m.text for m in document.split_antecedents[0].antecedents] == ["Omar", "Ana's"]
    assert document.dependencies[1][:3] == [(7, "nsubj"), (None, "root"), (7, "obj")]
    assert (document.tags[0][1], document.lemmas[0][1]) == ("VBD", "build")
    assert [row[0] for row in document.speakers] == ["Mira", "-"]


def test_corefud(fixtures):
    quiet, mill = read_documents(fixtures / "conllu/corefud.conllu")
    [link] = mill.bridging
    assert (link.anaphor.text, link.anaphor.status, link.types) == ("The sails", None, ["part"])
    assert (link.antecedent.parts, link.antecedent.head) == (((0, 2), (3, 5)), 1)
    assert link.antecedent.attributes == {"entity_type": "place", "kind": "mill"}
    assert mill.tags is mill.dependencies is mill.speakers is None
    assert quiet.bridging == []


def test_a_file_without_any_link_is_unannotated_for_bridging(fixtures, tmp_path):
    documents = edited(fixtures, tmp_path, "corefud.conllu", "Bridge=e1<e3:part|", "")
    assert [document.bridging for document in documents] == [None, None]


def test_a_mention_of_an_empty_node_is_left_out_with_a_warning(fixtures, tmp_path):
    with pytest.warns(BridgingWarning, match=":23: mentions without a word"):
        [document] = edited(fixtures, tmp_path, "gum.conllu", "CopyOf=2", "Entity=(2-object)")
    assert (len(document.mentions), document.bridging[0].antecedent.text) == (6, "it")


def test_other_columns_and_comments_survive_even_through_json(fixtures, tmp_path):
    def others(text):
        text = re.sub(r"# (global.Entity|annotated) = .*\n", "", text)
        return (
            re.sub(r"(?<=[\t|])((Entity|Bridge|SplitAnte)=[^|\n]*\|?|_\n)", "", text)
            .replace("|\n", "\n")
            .split()
        )

    path = fixtures / "conllu/gum.conllu"
    with (tmp_path / "a.jsonl").open("w") as stream:
        write_documents(read_documents(path), stream, "jsonl")
    [document] = read_documents(tmp_path / "a.jsonl")
    assert others(written(document)) == others(path.read_text())
    assert "Entity=" not in written(document.unannotated(keep_mentions=False))


def test_other_columns_are_dropped_where_the_words_changed(fixtures):
    [document] = read_documents(fixtures / "conllu/gum.conllu")
    sentences = [["Olaf", *document.sentences[0][1:]], document.sentences[1]]
    with pytest.warns(BridgingWarning, match="where the words have changed"):
        output = written(replace(document, sentences=sentences, text=""))
    assert ("MSeg" in output, "CopyOf" in output) == (False, True)


def test_a_document_without_words_is_left_out_since_udapi_would_fail_on_it():
    with pytest.warns(BridgingWarning, match="documents without words.*'empty'"):
        assert written(Document("empty", [])) == ""


def test_what_corefud_forbids_is_reported():
    first, across, last = Mention(0, 1, 0), Mention(1, 3, 1), Mention(3, 4, 0)
    links = [BridgingLink(last, first), BridgingLink(last, across)]
    document = Document(
        "d", [["a", "b"], ["c", "d"]], mentions=[first, across, last], bridging=links
    )
    with pytest.warns(BridgingWarning) as caught:
        output = written(document)
    assert [str(warning.message).split(":")[0] for warning in caught] == [
        "conllu cannot hold a mention across sentences",
        "conllu cannot hold links within one entity",
    ]
    assert [warning.category for warning in caught] == [BridgingWarning, AnnotationLossWarning]
    assert re.findall(r"Bridge=[^|]*", output) == ["Bridge=d1.1<d1.0"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Entity=5)", "_", ":24: a mention of entity 5 is opened but never closed"),
        ("Entity=5)", "Entity=5", ":25: expected brackets"),
        ("2<5", "8<5", ":24: entity 8 is linked but has no mention"),
        ("2<5", "5<5", ":24: '5<5' links a mention to itself"),
        ("2<5", "2>5", ":24: expected a link"),
        ("cf3-2-sgl", "cf3-9-sgl", ":24: .* has no word '9'"),
        ("\tMSeg", " MSeg", ":9: expected 10 columns, found 9"),
        ("7\ttoo", "9\ttoo", ":26: expected word 7, but found 9"),
        ("\t6\tdet", "\t16\tdet", ":24: the head, '16', is not a word"),
        ("(5-object", "(5[2/2]-object", r":24: 5\[2/2\] does not follow part 1"),
    ],
)
def test_errors_name_the_line(fixtures, tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"edited.conllu{message}"):
        edited(fixtures, tmp_path, "gum.conllu", old, new)


ROW = "\t_\t_\t_\t_\t_\t_\t_\t"


@pytest.mark.filterwarnings("error::bridging_plugin.errors.BridgingWarning")
@pytest.mark.parametrize(
    ("rows", "link"),
    [
        (
            f"1\tTools{ROW}Entity=(e1\n\n1\tStep{ROW}Entity=e1)\n2\tgrip{ROW}Bridge=e1<e2|Entity=(e2)",
            ("grip", "Tools Step"),
        ),
        (f"1\tTools{ROW}Entity=(e1)\n2\tall{ROW}Bridge=e1<e1|Entity=(e1)", ("all", "Tools")),
    ],
    ids=["across-sentences", "within-an-entity"],
)
def test_what_corefud_forbids_is_still_written_back(tmp_path, rows, link):
    (tmp_path / "a.conllu").write_text(rows)
    with (tmp_path / "b.conllu").open("w") as stream:
        write_documents(read_documents(tmp_path / "a.conllu"), stream, "conllu")
    (document,) = read_documents(tmp_path / "b.conllu")
    assert [(each.anaphor.text, each.antecedent.text) for each in document.bridging] == [link]


@pytest.mark.parametrize(
    ("types", "status"),
    [
        (":comparison-relative", "comparative"),
        (":comparison-time;other", "bridging"),
        ("", "bridging"),
    ],
)
def test_gums_link_types_decide_the_status_as_in_its_tsv(tmp_path, types, status):
    (tmp_path / "a.conllu").write_text(
        f"# global.Entity = GRP-etype-infstat\n1\tAna{ROW}Entity=(1-person-new)\n"
        f"2\tothers{ROW}Bridge=1<2{types}|Entity=(2-person-acc:inf)\n"
    )
    (document,) = read_documents(tmp_path / "a.conllu")
    assert [mention.status for mention in document.mentions] == ["new", status]
