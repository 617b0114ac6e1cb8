import re
import shutil

import pytest

from bridging_plugin.corpora import arrau
from bridging_plugin.errors import BridgingWarning, InputError
from bridging_plugin.formats import read_documents


def read(path):
    return {document.id[-1]: document for document in read_documents(path, "arrau")}


def links(document):
    return [(k.anaphor.text, k.antecedent.text, *k.types) for k in document.bridging]


@pytest.fixture(scope="module")
def documents(fixtures):
    return read(fixtures / "arrau")


@pytest.fixture
def train(fixtures, tmp_path):
    return shutil.copytree(fixtures / "arrau/RST_DTreeBank/train/MMAX", tmp_path / "MMAX")


@pytest.fixture
def edited(train):
    def read_first(old, new, level="phrase"):
        file = train / f"markables/wsjarrau_0001_{level}_level.xml"
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))
        return read(train / "wsjarrau_0001.header")["1"]

    return read_first


@pytest.mark.parametrize(("split", "ids"), [("train", "1234"), ("dev", "5"), ("test", "6")])
def test_each_split_is_read_on_its_own(fixtures, documents, split, ids):
    folder = fixtures / "arrau/RST_DTreeBank" / split
    assert arrau.recognises(folder)
    assert read(folder) == {key: documents[key] for key in ids}


def test_levels_are_joined_by_span(documents):
    document = documents["1"]
    assert [len(sentence) for sentence in document.sentences] == [5, 6, 4]
    assert [(m.text, m.status, m.entity, m.referring) for m in document.mentions] == [
        ("Ana", "new", 0, True),
        ("a boat", "new", 1, True),
        ("The mast", "bridging", 2, True),
        ("a wreck", "non_referring", 3, False),
        ("She", "old", 0, True),
        ("it", "old", 1, True),
    ]
    assert links(document) == [("The mast", "a boat", "poss-inv")]
    assert document.mentions[1].minimal == (3, 4)
    assert document.tags[0] == ["NNP", "VBD", "DT", "NN", "."]
    assert document.lemmas[0] == ["ana", "buy", "a", "boat", "."]
    assert document.named_entities == [(0, 1, "person")]


def test_attributes_tell_nothing_of_reference(documents):
    assert documents["1"].mentions[2].attributes == {
        "gender": "neuter",
        "number": "sing",
        "person": "per3",
        "category": "concrete",
        "generic": "generic-no",
        "gram_fnc": "subj",
    }
    names = {name for d in documents.values() for m in d.mentions for name in m.attributes}
    assert names == set(documents["1"].mentions[2].attributes)


def test_split_antecedents_are_not_bridging_links(documents):
    (split,) = documents["2"].split_antecedents
    assert [m.text for m in (split.anaphor, *split.antecedents)] == ["They", "Ivo", "Zoé"]
    assert links(documents["2"]) == [("One", "five cooks", "element")]


def test_a_discontinuous_markable_and_discourse_deixis(documents):
    parcel, *_, that, again = documents["3"].mentions
    assert (parcel.parts, parcel.minimal) == (((0, 2), (3, 5)), (1, 2))
    assert parcel.entity == again.entity != that.entity
    assert (that.text, that.status) == ("That", "old")


def test_a_link_on_an_old_mention_is_kept(documents):
    assert ("They", "Regional banks", "subset") in links(documents["4"])
    small_banks, they = documents["4"].mentions[2:4]
    assert (they.status, they.entity) == ("bridging", small_banks.entity)


def test_a_second_reading_is_a_further_link(documents):
    assert [(k.antecedent.text, k.extra) for k in documents["5"].bridging] == [
        ("A barn", {}),
        ("a shed", {"reading": 2}),
    ]


def test_the_chains_decide_where_the_corpus_does_not(documents):
    assert [(m.text, m.status, m.entity, m.minimal) for m in documents["5"].mentions[3:]] == [
        ("Someone", "new", 3, None),
        ("the barn", "old", 0, (16, 17)),
    ]


def test_the_coref_level_is_enough(train, documents):
    for file in train.glob("markables/*_phrase_level.xml"):
        file.unlink()
    assert read(train) == {key: documents[key] for key in "1234"}
    (train / "markables/wsjarrau_0002_coref_level.xml").unlink()
    with pytest.raises(InputError, match="the coref level of wsjarrau_0002 is missing"):
        read(train)


def test_vpc_is_left_out_of_a_whole_release(train, tmp_path):
    for domain in ("RST_DTreeBank/train", "VPC/train", "Pear_Stories"):
        shutil.copytree(train, tmp_path / "release" / domain / "MMAX")
    with pytest.warns(BridgingWarning, match="VPC: left out"):
        assert len(list(read_documents(tmp_path / "release", "arrau"))) == 8
    assert len(read(tmp_path / "release/VPC")) == 4


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"non_referring"', '"vague"', ":6: unexpected reference='vague'"),
        ('"poss-inv"', '"cause"', ":7: unexpected related_rel='cause'"),
        ('related_object="yes"', 'related_object="true"', ":7: unexpected related_object='true'"),
        ('related_object="yes"', 'related_object="no"', ":7: unexpected related_object='no'"),
        ('related_phrase="markable_3"', 'related_phrase="unit:m"', ":7: .*points at 'unit:m'"),
    ],
)
def test_an_unexpected_value_gives_line_and_cause(edited, old, new, message):
    with pytest.raises(InputError, match=f"wsjarrau_0001_phrase_level.xml{message}"):
        edited(old, new)


@pytest.mark.parametrize(("target", "message"), [("empty", "is empty"), ("markable_5", "own span")])
def test_a_link_to_nothing_or_to_itself_gets_a_warning(edited, target, message):
    with pytest.warns(BridgingWarning, match=f":7: .*{message}"):
        document = edited('related_phrase="markable_3"', f'related_phrase="{target}"')
    assert (document.bridging, document.mentions[2].status) == ([], "new")


def test_a_recurring_flaw_gets_one_warning_with_a_count(train):
    for file in train.glob("markables/*_phrase_level.xml"):
        file.write_bytes(re.sub(b'(related_phrase=")[^"]*', rb"\1", file.read_bytes()))
    # The fixture has six such pointers, in three documents.
    with pytest.warns(BridgingWarning, match="0001_phrase_level.xml:7: .* first of 6 ") as caught:
        read(train)
    assert len(caught) == 1


def test_two_markables_with_one_span_are_one_mention_with_the_links_of_both(edited):
    twin = '<markable id="t" span="word_6..word_7" reference="new" related_phrase="markable_1"/>'
    with pytest.warns(BridgingWarning, match=":10: a second markable"):
        document = edited("</markables>", f"{twin}</markables>")
    assert links(document) == [("The mast", "a boat", "poss-inv"), ("The mast", "Ana")]


def test_a_minimal_span_outside_its_markable_is_ignored(edited):
    assert edited('min_ids="word_4"', 'min_ids="word_2"').mentions[1].minimal is None


def test_tags_with_a_gap_are_left_out(edited):
    with pytest.warns(BridgingWarning, match="word_2 has no tag"):
        assert edited('span="word_2"', 'span="word_3"', level="pos").tags is None
