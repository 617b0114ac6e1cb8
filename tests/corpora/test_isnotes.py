import re
import shutil
from collections import Counter

import pytest

from bridging_plugin.corpora import isnotes
from bridging_plugin.errors import InputError
from bridging_plugin.formats import read_documents

WSJ_1004 = "ISAnnotationWithoutTrace/wsj_1004_entity_level.xml"


def read(path, ontonotes=None, **options):
    return {d.id: d for d in read_documents(path, "isnotes", ontonotes=ontonotes, **options)}


def annotation(document):
    return document.sentences, document.mentions, document.bridging


@pytest.fixture(scope="module")
def ontonotes(fixtures):
    return fixtures / "isnotes_ontonotes"


@pytest.fixture(scope="module")
def documents(fixtures, ontonotes):
    return read(fixtures / "isnotes", ontonotes)


def test_the_release_lists_fifty_documents(documents):
    assert len(set(isnotes.DOCUMENT_IDS)) == 50
    assert len(documents) == 10
    assert set(documents) < set(isnotes.DOCUMENT_IDS)


def test_counts_agree_with_the_text_of_the_files(fixtures, documents):
    text = "".join(f.read_text() for f in (fixtures / "isnotes").glob("*WithoutTrace/*"))
    mentions = [mention for document in documents.values() for mention in document.mentions]
    assert len(mentions) == text.count("<markable ") - text.count('mention="no"')
    assert sum(len(d.bridging) for d in documents.values()) == text.count("bridged_from=")
    statuses = Counter(mention.status for mention in mentions)
    assert set(statuses) == set(isnotes.STATUSES)
    assert statuses["bridging"] == text.count('mediated_type="bridging"')
    assert statuses["world_knowledge"] == text.count('"world_knowledge_or_text"')
    assert not any(mention.attributes for mention in mentions)


def test_words_syntax_and_chains_come_from_ontonotes(documents):
    document = documents["wsj_1004"]
    assert [(m.text, m.status, m.entity) for m in document.mentions] == [
        ("Ana", "new", 0),
        ("a boat", "new", 1),
        ("The mast", "bridging", 2),
        ("She", "old", 0),
        ("it", "old", 1),
        ("her", "old", 0),
        ("her brother", "syntactic", 3),
    ]
    assert [(k.anaphor.text, k.antecedent.text, k.types) for k in document.bridging] == [
        ("The mast", "a boat", ["part_attrib_of"])
    ]
    assert document.tags[0] == ["NNP", "VBD", "DT", "NN", "."]
    assert document.parses[0].startswith("(TOP (S (NP (NNP Ana))")
    assert document.named_entities == [(0, 1, "PERSON")]


def test_an_anaphor_may_have_three_antecedents(documents):
    assert [(k.anaphor.text, k.antecedent.text) for k in documents["wsj_1041"].bridging] == [
        ("The talks", "Norvik"),
        ("The talks", "Tessel"),
        ("The talks", "a lender"),
    ]


@pytest.mark.parametrize(("name", "index", "word"), [("wsj_1017", 0, 2), ("wsj_1100", 1, 7)])
def test_a_non_mention_is_only_an_antecedent_span(documents, name, index, word):
    """In wsj_1100 the non-mention carries a status all the same."""
    link = documents[name].bridging[index]
    assert (link.antecedent, link.antecedent_span) == (None, (word, word + 1))
    assert word not in [mention.start for mention in documents[name].mentions]


def test_old_does_not_follow_from_the_chains(documents):
    (cluster,) = [c for c in documents["wsj_1100"].clusters if c[0].text == "the place"]
    assert [mention.status for mention in cluster] == ["old"]


def test_a_comparative_is_no_bridging_anaphor_even_if_also_bridging(documents):
    assert [link.anaphor.text for link in documents["wsj_1066"].bridging] == ["Two"]


def test_the_faulty_markable_is_a_mention(documents):
    lisbon = documents["wsj_1388"].mentions[1]
    assert (lisbon.text, lisbon.status) == ("Lisbon", "world_knowledge")


def test_words_are_preferred_to_skeletons_and_other_files_are_not_parsed(
    fixtures, ontonotes, documents, tmp_path
):
    for file in ontonotes.rglob("*.gold_conll"):
        masked = re.sub(r"(?m)^(nw\S+ +\d+ +\d+ +)\S+", r"\1[WORD]", file.read_text())
        (tmp_path / f"{file.stem}.gold_skel").write_text(masked)
    (tmp_path / "a/b").mkdir(parents=True)
    shutil.copy(next(ontonotes.rglob("wsj_1017.*")), tmp_path / "a/b/wsj_1017.v4_gold_conll")
    (tmp_path / "wsj_0001.gold_conll").write_text("not CoNLL")
    found = read(fixtures / "isnotes", tmp_path)
    assert found["wsj_1017"] == documents["wsj_1017"]
    assert found["wsj_1004"].tokens == ["[WORD]"] * 17
    assert [m.entity for m in found["wsj_1004"].mentions] == [0, 1, 2, 0, 1, 0, 3]


def test_ontonotes_may_be_one_file(fixtures, ontonotes, documents, tmp_path):
    whole = "".join(file.read_text() for file in ontonotes.rglob("*.gold_conll"))
    (tmp_path / "train.english.v4_gold_conll").write_text(whole)
    assert read(fixtures / "isnotes", tmp_path) == documents


def test_a_document_that_ontonotes_lacks_is_named(fixtures, ontonotes):
    errors = []
    assert len(read(fixtures / "isnotes", ontonotes / "train", on_error=errors.append)) == 9
    assert [error.cause for error in errors] == [
        "found no *gold_conll or *gold_skel file that holds wsj_2454"
    ]


def test_stand_off_files_need_ontonotes_and_no_traces(fixtures, ontonotes, tmp_path):
    with pytest.raises(InputError, match="--ontonotes"):
        read(fixtures / "isnotes")
    with pytest.raises(InputError, match="found no OntoNotes file"):
        read(fixtures / "isnotes", tmp_path)
    with pytest.raises(InputError, match="read ISAnnotationWithoutTrace"):
        read(fixtures / "isnotes/ISAnnotationWithTrace", ontonotes)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"syntactic"', '"odd"', ":8: unexpected mediated_type='odd'"),
        ('"word_6..word_7"', '"word_6..word_70"', ":5: .*'word_70'"),
        ('from="markable_1"', 'from="markable_2"', ":5: bridged_from points at 'markable_2'"),
        ('from="markable_1"', 'from="markable_3"', ":5: .*the anaphor itself"),
        ('"word_13"', '"word_11"', ":7: a second mention spans word_11"),
    ],
)
def test_a_bad_markable_gives_line_and_cause(fixtures, ontonotes, tmp_path, old, new, message):
    file = tmp_path / "wsj_1004_entity_level.xml"
    file.write_text((fixtures / "isnotes" / WSJ_1004).read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read(file, ontonotes)


def test_spans_that_do_not_fit_the_sentences_are_refused(fixtures, ontonotes, tmp_path):
    file = tmp_path / "wsj_1004_entity_level.xml"
    file.write_text((fixtures / "isnotes" / WSJ_1004).read_text().replace("word_6..", "word_5.."))
    with pytest.raises(InputError, match="cross a sentence boundary"):
        read(file, ontonotes)


def test_the_authors_join_agrees_with_ours(fixtures, documents):
    joined = read(fixtures / "isnotes_mmax")
    assert annotation(joined["wsj_1004"]) == annotation(documents["wsj_1004"])
    assert list(read(fixtures / "isnotes_mmax/wsj_1044.mmax")) == ["wsj_1044"]
    # This one has a slash, and a sentence that the converter shrank to its full stop.
    assert joined["wsj_1044"].sentences == documents["wsj_1044"].sentences


def test_traces_are_removed_from_the_authors_join(fixtures, documents, tmp_path):
    folder = shutil.copytree(fixtures / "isnotes_mmax", tmp_path / "IS")
    shutil.copy(
        fixtures / "isnotes/ISAnnotationWithTrace/wsj_1044_entity_level.xml", folder / "markables"
    )
    tokens = """*PRO* Hoping for trade , a hotel opened . The lobby was empty . The hotel cut the
        rates 0 it charged *T*-1 by 1&#8260;2 . They stayed low ."""
    words = "".join(f'<word id="word_{n}">{w}</word>' for n, w in enumerate(tokens.split(), 1))
    (folder / "Basedata/wsj_1044_words.xml").write_text(f"<words>{words}</words>")
    for level, spans in {
        "sentence": [(1, 9, ""), (10, 14, ""), (15, 26, ""), (27, 30, "")],
        "coref": [(6, 7, "a"), (15, 16, "a"), (21, 21, "a"), (18, 23, "b"), (27, 27, "b")],
    }.items():
        rows = "".join(
            f'<markable span="word_{a}..word_{b}" coref_set="{c}"/>' for a, b, c in spans
        )
        file = folder / f"markables/wsj_1044_{level}_level.xml"
        file.write_text(f"<markables>{rows}</markables>")
    assert annotation(read(folder)["wsj_1044"]) == annotation(documents["wsj_1044"])
