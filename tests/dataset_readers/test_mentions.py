import random
import shutil

import pytest

from bridging_plugin.dataset_readers.corpora import GumBridgeReader, SwitchboardReader
from bridging_plugin.dataset_readers.documents import DocumentReader, Folds
from bridging_plugin.dataset_readers.mentions import MentionLoader
from bridging_plugin.errors import BridgingError


def epoch(loader):
    return [
        (document.id, index)
        for batch in loader
        for document, index in zip(batch["documents"], batch["mentions"], strict=True)
    ]


def test_each_epoch_has_every_mention_in_a_new_order(fixtures):
    random.seed(0)
    reader, path = GumBridgeReader(), str(fixtures / "gumbridge/train")
    everything = [(d.id, index) for d in reader.documents(path) for index in range(len(d.mentions))]
    loader = MentionLoader(reader, path, batch_size=7)
    first, second = epoch(loader), epoch(loader)
    assert sorted(first) == sorted(second) == everything
    assert first != second
    assert len(loader) == len(list(loader)) == -(-len(everything) // 7)


def test_a_sample_depends_only_on_its_seed(fixtures):
    def sample(seed):
        path = str(fixtures / "gumbridge/train")
        return set(epoch(MentionLoader(GumBridgeReader(), path, 4, sample=9, sample_seed=seed)))

    assert len(sample(1)) == 9
    assert sample(1) == sample(1) != sample(2)


def test_mentions_without_a_status_are_not_trained_on(tmp_path):
    path = tmp_path / "d.jsonl"
    line = '{"text": "a b", "mentions": [{"start": 0, "end": 1}, {"start": 1, "end": 2%s}]}'
    path.write_text(line % ', "status": "new"')
    assert [index for _, index in epoch(MentionLoader(DocumentReader(), str(path), 2))] == [1]
    with pytest.raises(BridgingError, match="at least 1"):
        MentionLoader(DocumentReader(), str(path), 0)
    path.write_text(line % "")
    with pytest.raises(BridgingError, match="no mention here has an information status"):
        MentionLoader(DocumentReader(), str(path), 2)


def test_switchboard_splits_only_its_annotated_dialogues(fixtures, tmp_path):
    release = shutil.copytree(fixtures / "switchboard", tmp_path / "switchboard")
    for file in release.glob("xml/markable/sw9003.*"):
        file.unlink()
    train, test = (
        {d.id for d in SwitchboardReader(Folds(part, 0, 5, False, 0)).documents(str(release))}
        for part in ("train", "test")
    )
    assert (len(train), len(test)) == (7, 2)
    assert train | test == {f"sw{number}" for number in range(9001, 9011)} - {"sw9003"}
