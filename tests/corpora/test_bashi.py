import shutil

import pytest

from bridging_plugin.corpora import bashi, isnotes
from bridging_plugin.errors import InputError
from bridging_plugin.formats import read_documents


def links(document):
    return [(k.anaphor.text, k.antecedent.text, *k.types) for k in document.bridging]


@pytest.fixture(scope="module")
def documents(fixtures):
    return {document.id: document for document in read_documents(fixtures / "bashi", "bashi")}


@pytest.fixture
def edited(fixtures, tmp_path):
    def read(*replacements):
        text = (fixtures / "bashi/wsj_0103.conll").read_text()
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "edited.conll").write_text(text)
        return next(read_documents(tmp_path, "bashi"))

    return read


def test_ids_are_those_of_the_treebank(documents):
    assert list(documents) == [f"wsj_{number:04}" for number in range(101, 111)]
    assert not set(documents) & set(isnotes.DOCUMENT_IDS)
    assert {m.status for d in documents.values() for m in d.mentions} == set(bashi.STATUSES)


def test_mentions_come_from_the_parse_and_statuses_from_the_links_and_chains(documents):
    document = documents["wsj_0104"]
    assert [(m.text, m.status, m.entity) for m in document.mentions] == [
        ("A museum", "other", 0),
        ("A museum in Turin", "other", 1),
        ("Turin", "other", 2),
        ("The director", "bridging", 3),
        ("its", "old", 1),
        ("its collection", "other", 4),
    ]
    assert links(document) == [("The director", "A museum in Turin", "definite")]
    assert document.named_entities == [(3, 4, "GPE")]


def test_an_event_antecedent_is_no_mention(documents):
    link = documents["wsj_0102"].bridging[0]
    assert (link.anaphor.text, link.antecedent, link.antecedent_span) == (
        "The reason",
        None,
        (2, 3),
    )


@pytest.mark.parametrize(
    "replacements",
    [
        [],
        [("bridging$0)|bridging$0)", "bridging$0)"), ("definite|definite", "definite")],
        [("bridging$0)|bridging$0)", "bridging$0)|bridging$7)"), ("$0$0-2-3", "$7$0-2-3")],
    ],
)
def test_several_antecedents_and_a_comparative(edited, replacements):
    document = edited(*replacements)
    assert links(document) == [
        ("The dispute", "Halden", "definite"),
        ("The dispute", "a supplier", "definite"),
        ("another firm", "a supplier", "comparative"),
    ]
    statuses = [mention.status for mention in document.mentions]
    assert statuses == ["other", "other", "bridging", "old", "comparative"]


def test_an_untyped_anaphor_in_a_chain_is_bridging(edited):
    document = edited(("(1)\t2\t-", "(1)\t2\t(bridging$5$1-0-1)"))
    assert ("Halden", "The dispute") in links(document)
    assert (document.mentions[3].status, document.mentions[3].entity) == ("bridging", 0)


def test_anaphors_and_chain_members_need_not_be_noun_phrases(edited):
    document = edited(
        ("(VP*\t-\t-\t-\t-\t*\t-\t0", "(VP*\t-\t-\t-\t-\t*\t(9)\t0"), ("(S(NP*\t", "(S(X*\t")
    )
    assert [m.text for m in document.mentions[1:4]] == ["sued", "a supplier", "The dispute"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("comparative", "contrast", ":16: unexpected link type 'contrast'"),
        ("(bridging$1$0-2-3", "(indefinite$1$0-2-3", r":16: .*found '\(indefinite"),
        ("$1$0-2-3", "$1$0-2-5", ":16: .*tokens that the document does not have"),
        ("$1$0-2-3", "$1$3-0-0", ":16: .*tokens that the document does not have"),
        ("$1$0-2-3", "$1$2-2-3", ":16: this anaphor is its own antecedent"),
        ("2\tbridging$1)", "2\t-", ":16: anaphor 1 is opened but never closed"),
        ("2\tbridging$1)", "2\tbridging$2)", ":17: anaphor 2 is closed but was never opened"),
        ("definite|definite", "definite|definite|definite", ":8: .*do not match the 2 links"),
        ("(1)\t0\t", "(1)\t1\t", ":2: expected the sentence number 0 .* found '1'"),
    ],
)
def test_an_unexpected_value_gives_line_and_cause(edited, old, new, message):
    with pytest.raises(InputError, match=message):
        edited((old, new))


def test_plain_ontonotes_is_not_misread(fixtures):
    with pytest.raises(InputError, match="wsj_2454.gold_conll:2: 12 columns"):
        list(read_documents(fixtures / "isnotes_ontonotes", "bashi"))


def test_a_folder_may_hold_other_files_and_other_extensions(fixtures, documents, tmp_path):
    shutil.copy(fixtures / "bashi/wsj_0101.conll", tmp_path / "wsj_0101.bridging")
    (tmp_path / "README.txt").write_text("About the corpus.\n")
    assert list(read_documents(tmp_path, "bashi")) == [documents["wsj_0101"]]


def test_an_empty_file_is_not_passed_over(tmp_path):
    (tmp_path / "wsj_0101.conll").touch()
    with pytest.raises(InputError, match="wsj_0101.conll: the file is empty"):
        list(read_documents(tmp_path, "bashi"))
