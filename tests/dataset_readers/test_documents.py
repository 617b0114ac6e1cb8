import pickle

import pytest
from allennlp.common import Params
from allennlp.data import DatasetReader, Vocabulary

from bridging_plugin.corpora import CORPORA
from bridging_plugin.dataset_readers import corpora  # noqa: F401
from bridging_plugin.dataset_readers.documents import Folds
from bridging_plugin.errors import BridgingError, InputError


def reader(kind, **block):
    return DatasetReader.from_params(Params({"type": kind, **block}))


def ids(kind, path, **block):
    return [instance["documents"].metadata.id for instance in reader(kind, **block).read(path)]


def write_conll(file, *headers, word="Rain"):
    file.parent.mkdir(parents=True, exist_ok=True)
    body = f"\nd 0 0 {word} (0)\n\n#end document\n"
    file.write_text("".join(f"#begin document {header}{body}" for header in headers))


@pytest.mark.parametrize(
    ("kind", "folder", "count"),
    [
        ("gumbridge", "gumbridge/train", 4),
        ("isnotes", "isnotes", 10),
        ("bashi", "bashi", 10),
        ("arrau", "arrau/RST_DTreeBank/train", 4),
        ("switchboard", "switchboard", 10),
    ],
)
def test_each_corpus_reader_and_the_general_one(fixtures, monkeypatch, kind, folder, count):
    monkeypatch.setenv("ONTONOTES_DIR", str(fixtures / "isnotes_ontonotes"))
    assert len(ids(kind, fixtures / folder)) == count
    assert ids("bridging_documents", fixtures / folder) == ids(kind, fixtures / folder)


def test_gumbridge_statuses_reach_the_vocabulary(fixtures):
    vocabulary = Vocabulary.from_instances(reader("gumbridge").read(fixtures / "gumbridge/train"))
    labels = {"old", "new", "bridging", "comparative", "accessible", "aggregate"}
    assert set(vocabulary.get_token_to_index_vocabulary("status_labels")) == labels


@pytest.mark.parametrize(
    ("options", "parts"),
    [
        ({"index": 0}, {"test": "adg", "dev": "be", "train": "cf"}),
        ({"index": 2}, {"test": "cf", "dev": "adg", "train": "be"}),
        ({"index": 1, "dev": False}, {"test": "be", "train": "acdfg"}),
    ],
)
def test_folds_deal_out_the_sorted_ids(options, parts):
    for part, expected in parts.items():
        assert Folds(part, count=3, **options).select("gfedcba") == set(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"part": "valid"}, "folds.part is 'valid'"),
        ({"part": "dev", "dev": False}, "use one of train, test"),
        ({"part": "test", "index": 10}, "folds.index is 10"),
        ({"part": "test"}, "3 documents cannot fill 10 folds"),
    ],
)
def test_impossible_folds(options, message):
    with pytest.raises(BridgingError, match=message):
        Folds(**options).select("abc")


def test_the_parts_of_a_document_share_its_fold(tmp_path):
    write_conll(tmp_path / "a.conll", "(a); part 000", "(a); part 001", "(b);", "(c);")
    assert ids("ontonotes", tmp_path, folds={"part": "test", "count": 3}) == ["a", "a#001"]


def test_ontonotes_reads_one_split_in_english_less_what_is_excluded(tmp_path):
    names = [
        "(nw/wsj/00/wsj_0001); part 000",
        "(nw/wsj/00/wsj_0001); part 001",
        "(nw/a);",
        "(nw/b);",
    ]
    write_conll(tmp_path / "v4/data/train/data/english/x.v4_gold_conll", *names)
    write_conll(tmp_path / "v4/data/train/data/arabic/y.v4_gold_conll", "(y);")
    write_conll(tmp_path / "v4/data/test/data/english/z.v4_gold_conll", "(z);")
    assert ids("ontonotes", tmp_path, split="train", exclude=["wsj_0001", "nw/a"]) == ["nw/b"]
    assert ids("ontonotes", tmp_path, exclude=["wsjarrau_0001"]) == ["z", "nw/a", "nw/b"]


def test_skeleton_files_are_refused(tmp_path):
    write_conll(tmp_path / "a.gold_skel", "(a); part 000", word="[WORD]")
    with pytest.raises(InputError, match=r"a.gold_skel:1: document 'a' has \[WORD\] for every"):
        ids("ontonotes", tmp_path)


@pytest.mark.parametrize("name", CORPORA)
def test_every_corpus_has_a_reader_that_workers_can_be_sent(name):
    reader = pickle.loads(pickle.dumps(DatasetReader.from_params(Params({"type": name}))))
    assert reader.default_format == CORPORA[name].format
