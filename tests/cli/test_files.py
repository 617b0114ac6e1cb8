import argparse
import os

import pytest

from bridging_plugin.cli.files import add_output_arguments, output_format
from bridging_plugin.errors import BridgingError
from bridging_plugin.locations import open_output


@pytest.mark.parametrize(
    ("options", "terminal", "expected"),
    [
        ([], True, "text"),
        ([], False, "jsonl"),
        (["-o", "-"], True, "text"),
        (["-o", "out"], True, "jsonl"),
        (["-o", "out.CONLLUA"], True, "ua"),
        (["-o", "out.html"], True, "html"),
        (["-o", "out.csv"], True, "csv"),
        (["-o", "out.txt", "--to", "conll"], False, "conll"),
    ],
)
def test_default_format(monkeypatch, options, terminal, expected):
    parser = argparse.ArgumentParser()
    add_output_arguments(parser, default_format=True)
    monkeypatch.setattr("sys.stdout.isatty", lambda: terminal)
    assert output_format(parser.parse_args(options)) == expected


def test_an_interrupt_leaves_the_old_file_whole(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), open_output(str(tmp_path / "out")) as stream:
        stream.write("new" * 100_000)
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out", "old")]


def test_replacing_keeps_a_link_and_the_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(mode=0o600)
    link.symlink_to(target)
    with open_output(str(link)) as stream:
        stream.write("new")
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_a_pipe_is_written_in_place(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        with open_output(str(tmp_path / "pipe")) as stream:
            stream.write("new")
        assert reader.read() == "new"


@pytest.mark.parametrize(
    ("name", "message"), [(".", "is a folder"), ("absent/out", "cannot write in")]
)
def test_places_that_cannot_be_written(tmp_path, name, message):
    with pytest.raises(BridgingError, match=message), open_output(str(tmp_path / name)):
        pass
