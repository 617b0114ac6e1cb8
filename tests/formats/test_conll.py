import io

import pytest

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.corpora.ontonotes import gold_files
from bridging_plugin.errors import BridgingWarning, InputError
from bridging_plugin.formats import conll, read_documents, write_documents

TALK = "ontonotes/data/train/data/english/annotations/bc/talk/00/talk_0001.gold_conll"


def chains(document):
    return [[mention.text for mention in cluster] for cluster in document.clusters]


def test_ontonotes_parts_are_kept_apart(fixtures):
    first, second = read_documents(fixtures / TALK)
    assert (first.id, second.id) == ("bc/talk/00/talk_0001", "bc/talk/00/talk_0001#001")
    assert chains(first) == [["I", "me"], ["an old church", "It"]]
    assert chains(second) == [["Omar and Mira", "They"], ["Mira", "her"]]
    assert second.tags[1] == ["PRP", "VBD", "PRP$", "NN", "."]
    assert (
        second.parses[1]
        == "(TOP (S (NP (PRP They)) (VP (VBD liked) (NP (PRP$ her) (NN plan))) (. .)))"
    )
    assert second.named_entities == [(0, 1, "PERSON"), (2, 3, "PERSON")]
    assert (first.speakers[0][0], second.speakers[0][0]) == ("Host", "Guest")
    assert first.bridging is None


@pytest.mark.parametrize(
    ("name", "id", "tokens", "expected"),
    [
        ("litbank.conll", "7_the_mill_brat", 6, [["The miller", "His"], ["His son"]]),
        ("ontogum.conll", "ontogum", 6, [["Her", "She"], ["Her cart"]]),
        ("gum.conll", "GUM_voyage_port", 5, [["The Oslo ferry"], ["Oslo", "it"]]),
        ("scorer.response", "Case", 4, [["a b c"], ["a b c d"]]),
    ],
)
def test_dialects(fixtures, name, id, tokens, expected):
    [document] = read_documents(fixtures / "conll" / name)
    assert (document.id, len(document.tokens), chains(document)) == (id, tokens, expected)
    assert document.tags is document.parses is document.named_entities is document.speakers is None


def test_words_are_preferred_to_a_skeleton(tmp_path):
    for name, word in [
        ("a.gold_conll", "Hi"),
        ("a.gold_skel", "[WORD]"),
        ("a.auto_conll", "Ho"),
        ("b.gold_skel", "[WORD]"),
    ]:
        (tmp_path / name).write_text(
            f"#begin document (x); part 000\nx 0 0 {word} -\n#end document"
        )
    words, skeleton = read_documents(tmp_path)
    assert (words.text, skeleton.text) == ("Hi", "[WORD]")
    conll.refuse_skeleton(words)
    with pytest.raises(InputError, match="b.gold_skel:1: document 'x' has .* for every word"):
        conll.refuse_skeleton(skeleton)
    assert gold_files(tmp_path) == {
        "a": tmp_path / "a.gold_conll",
        "b": tmp_path / "b.gold_skel",
    }


def test_two_columns_have_no_words(tmp_path):
    (tmp_path / "a.key").write_text("#begin document (x);\nx -\nx (3\nx 3)\n#end document\n")
    [document] = read_documents(tmp_path / "a.key")
    assert document.tokens == [conll.MASK] * 3
    assert [mention.extent for mention in document.mentions] == [((1, 3),)]


def test_a_repeated_span_is_kept_once(tmp_path):
    (tmp_path / "a.conll").write_text("#begin document (x);\nx 0 0 Hi (4)|(2)\n#end document\n")
    with pytest.warns(BridgingWarning, match="a.conll:2: the same span is marked twice"):
        [document] = read_documents(tmp_path / "a.conll")
    assert [mention.entity for mention in document.mentions] == [4]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(1)\n", "(1\n", ":2: a mention of entity 1 is opened but never closed"),
        ("(1)\n", "1)\n", ":2: a mention of entity 1 is closed but was never opened"),
        ("(1)\n", "one\n", ":2: expected coreference"),
        ("visited", "vis ited", ":3: 13 columns, but the sentence began with 12"),
        ("(VP*", "(VP", ":3: expected a parse bit"),
        ("(VP*", "*", ":7: the parse's brackets do not balance"),
        ("(GPE)", "(GPE*", ":18: a named entity is opened but never closed"),
        ("#end document\n", "", ":1: this document has no '#end document'"),
        ("#begin", "#start", ":2: expected '#begin document"),
    ],
)
def test_errors_name_the_line(fixtures, tmp_path, old, new, message):
    (tmp_path / "bad.conll").write_text((fixtures / TALK).read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=f"bad.conll{message}"):
        list(read_documents(tmp_path / "bad.conll"))


def test_ontonotes_is_written_as_it_was_read(fixtures):
    stream = io.StringIO()
    write_documents(read_documents(fixtures / TALK), stream, "conll")
    original = (fixtures / TALK).read_text()
    assert [line.split() for line in stream.getvalue().split("\n")] == [
        line.split() for line in original.split("\n")
    ]


def test_crossing_mentions_of_one_entity_keep_their_spans():
    stream = io.StringIO()
    document = Document("d", [list("abcd")], mentions=[Mention(0, 3, 5), Mention(1, 4, 5)])
    with pytest.warns(BridgingWarning, match="crossing mentions of one entity"):
        write_documents([document], stream, "conll")
    assert [line.split()[-1] for line in stream.getvalue().split("\n")[1:5]] == [
        "(5",
        "(0",
        "5)",
        "0)",
    ]
