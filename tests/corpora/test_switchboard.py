import shutil

import pytest

from bridging_plugin.corpora import switchboard
from bridging_plugin.errors import BridgingWarning, InputError
from bridging_plugin.formats import read_documents


def statuses(document):
    return [(mention.text, mention.status) for mention in document.mentions]


@pytest.fixture(scope="module")
def documents(fixtures):
    return {d.id: d for d in read_documents(fixtures / "switchboard", "switchboard")}


@pytest.fixture
def first(fixtures, tmp_path):
    """A copy of the first dialogue."""
    others = shutil.ignore_patterns("sw900[2-9].*", "sw9010.*")
    return shutil.copytree(fixtures / "switchboard/xml", tmp_path / "xml", ignore=others)


@pytest.fixture
def edited(first):
    def read(layer, old, new):
        file = first / layer / f"sw9001.A.{layer}.xml"
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))
        return next(read_documents(first, "switchboard"))

    return read


def test_both_speakers_come_in_dialogue_order_without_traces_or_silence(documents):
    """The sentences are numbered 9, 10 and 11, so sorting them as text would fail."""
    document = documents["sw9001"]
    assert document.text == "I bought a boat . Is the mast sound ? Well , it creaks a bit ."
    assert document.speakers == [["A"] * 5, ["B"] * 5, ["A"] * 7]
    assert document.tags[1] == ["VBZ", "DT", "NN", "JJ", "."]
    assert statuses(document) == [
        ("I", "old/general"),
        ("a boat", "new"),
        ("the mast", "med/part"),
        ("it", "old/ident"),
    ]
    assert document.mentions[1].attributes == {"animacy": "veh"}
    assert document.bridging is None
    assert not document.has_entities


def test_there_are_sixteen_classes(documents):
    found = {mention.status for document in documents.values() for mention in document.mentions}
    assert len(documents) == 10
    assert len(found) == 16
    assert found == set(switchboard.STATUSES)


def test_markables_without_a_class_are_passed_over(documents):
    assert statuses(documents["sw9002"])[1:3] == [
        ("a dog that listens", "new"),
        ("that", "old/relative"),
    ]
    assert [text for text, _ in statuses(documents["sw9004"])] == [
        "We",
        "three cats",
        "One",
        "cats",
    ]


def test_a_markable_may_point_at_a_terminal_or_a_range(documents, edited):
    assert statuses(documents["sw9003"])[:2] == [("My", "old/general"), ("My sister", "med/poss")]
    document = edited("markable", "id(s11_501)", "id(s11_501)..id(s11_502)")
    assert document.mentions[-1].text == "it creaks a bit"


def test_a_dialogue_without_markables_is_unannotated(first):
    shutil.rmtree(first / "markable")
    (document,) = read_documents(first, "switchboard")
    assert (len(document.tokens), document.mentions) == (17, None)


def test_a_missing_speaker_is_an_error(first):
    (first / "terminals/sw9001.B.terminals.xml").unlink()
    with pytest.raises(InputError, match="sw9001.B.terminals.xml: cannot be read"):
        next(read_documents(first, "switchboard"))


@pytest.mark.parametrize(
    ("target", "message"),
    [("terminals.xml#id(s9_5)", "only traces"), ("syntax.xml#id(s9_501)", "same words")],
)
def test_a_markable_without_words_of_its_own_gets_a_warning(edited, target, message):
    with pytest.warns(BridgingWarning, match=f"markable.xml:9: .*{message}"):
        document = edited("markable", "syntax.xml#id(s11_501)", target)
    assert [mention.text for mention in document.mentions] == ["I", "a boat", "the mast"]


@pytest.mark.parametrize(
    ("layer", "old", "new", "message"),
    [
        ("markable", '"ident"', '"part"', ":9: unexpected statustype='part' with status='old'"),
        ("markable", "id(s11_501)", "id(s11_599)", ":10: points at 's11_599'"),
        ("markable", "id(s11_501)", "s11_501", ":10: unexpected href"),
        ("markable", "id(s11_501)", "id(s11_503)..id(s9_501)", ":9: .*run backwards"),
        ("syntax", "id(s9_1)", "id(s9_77)", ":6: points at 's9_77'"),
        ("terminals", "<trace", "<laugh", ":7: unexpected <laugh>"),
        ("terminals", '"s9_5"', '"t5"', ":7: unexpected id 't5'"),
        ("terminals", 'orth="boat"', "", ":6: <word> has no 'orth'"),
    ],
)
def test_an_unexpected_value_gives_line_and_cause(edited, layer, old, new, message):
    with pytest.raises(InputError, match=f"sw9001.A.{layer}.xml{message}"):
        edited(layer, old, new)
