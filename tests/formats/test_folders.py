import os

import pytest

from bridging_plugin.errors import BridgingWarning, InputError
from bridging_plugin.formats import read_documents
from bridging_plugin.formats.reading import DocumentReader


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("text\nOne\nTwo\n")


def test_one_warning_counts_what_is_passed_over(tmp_path):
    stories = ["a.txt", "drivers_license.txt", "license-plate-story.txt", "readme_or_not.md"]
    make(tmp_path, *stories, "b.odt", "chapter2", "license.txt", ".hidden.txt", "../else/x.txt")
    (tmp_path / "linked").symlink_to(tmp_path.parent / "else")
    (tmp_path / "loop.txt").symlink_to("loop.txt")
    with pytest.warns(BridgingWarning) as caught:
        ids = [document.id for document in read_documents(tmp_path)]
    assert ids == [name.partition(".")[0] for name in stories]
    assert [str(warning.message) for warning in caught] == [
        f"{tmp_path}: passed over 5 files or folders "
        "(b.odt, chapter2, license.txt, linked, loop.txt); name one to read it"
    ]


def test_an_unreadable_folder_is_named(tmp_path, monkeypatch):
    make(tmp_path, "a.txt", "shut/b.txt")
    monkeypatch.setattr(os, "access", lambda path, _: path.name != "shut")  # Root may read all.
    with pytest.warns(BridgingWarning, match=r"passed over 1 file or folder \(shut\)"):
        assert [document.id for document in read_documents(tmp_path)] == ["a"]


@pytest.mark.parametrize(
    ("names", "ids"),
    [
        (["2023/notes.txt", "2024/notes.txt", "2024/x.txt"], ["2023/notes", "2024/notes", "x"]),
        (["a/x/n.txt", "b/x/n.txt"], ["a/x/n", "b/x/n"]),
        (["n.md", "n.txt"], ["n.md", "n.txt"]),
        (["n-2.txt", "n.csv"], ["n-2.txt", "n", "n-2"]),
        (["n-2.txt", "n.txt"], ["n-2", "n"]),
    ],
)
def test_files_of_one_name_give_ids_that_differ(tmp_path, names, ids):
    make(tmp_path, *names)
    assert [document.id for document in read_documents(tmp_path)] == ids
    assert [document.id for document in DocumentReader(tmp_path / name for name in names)] == ids


def test_the_shards_of_an_unfinished_run_are_no_corpus(tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / ".manifest.json").write_text('{"settings": {}, "shards": ["a", "b"]}')
    (out / "part-0000001.jsonl").write_text('{"sentences": [["Snow"]]}')
    for folder in (out, tmp_path):
        with pytest.raises(InputError, match="out: 1 of 2 shards are missing"):
            read_documents(folder)
    assert len(list(read_documents(out / "part-0000001.jsonl"))) == 1
    (out / "part-0000000.jsonl").write_text('{"sentences": [["Rain"]]}')
    assert [document.text for document in read_documents(out)] == ["Rain", "Snow"]
    (out / ".manifest.json").write_text('{"shards": ["of", "another", "tool"]}')
    assert len(list(read_documents(out))) == 2
