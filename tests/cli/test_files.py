import argparse
import os
import subprocess
import sys

import pytest

from bridging_plugin.cli.files import add_output_arguments, output_format
from bridging_plugin.cli.main import main
from bridging_plugin.core.files import open_output
from bridging_plugin.errors import BridgingError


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


def test_a_descriptor_keeps_what_was_written_before_and_after(tmp_path):
    with (tmp_path / "log").open("w", buffering=1) as log:
        log.write("before\n")
        (tmp_path / "link").symlink_to(f"/dev/fd/{log.fileno()}")  # As /dev/stdout is.
        with open_output(str(tmp_path / "link")) as stream:
            stream.write("ours\n")
        log.write("after\n")
    assert (tmp_path / "log").read_text() == "before\nours\nafter\n"


def test_a_tilde_may_begin_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~$notes.jsonl").write_text('{"sentences": [["Hi"]]}')
    assert main(["convert", "~$notes.jsonl", "-o", "~draft.jsonl"]) == 0
    assert '"Hi"' in (tmp_path / "~draft.jsonl").read_text()


def test_faults_of_the_system_name_the_users_file(tmp_path, monkeypatch, capsys):
    def error(source, output):
        assert main(["convert", source, "--to", "jsonl", "-o", output]) == 1
        return capsys.readouterr().err.removeprefix("bridging: error: ")

    monkeypatch.chdir(tmp_path)
    (tmp_path / "a").write_text('{"sentences": [["Hi"]]}')
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "kept").touch()
    assert error("a", "loop") == "loop: this is a loop of symbolic links\n"
    monkeypatch.setattr("sys.stdin", None)
    assert error("-", "out") == "standard input is closed; name a file\n"
    monkeypatch.setattr(os, "access", lambda *_: False)  # Root may write anything.
    assert error("a", "kept").startswith("kept: this file is read-only")


@pytest.mark.parametrize(("output", "name"), [("out.jsonl", "out.jsonl"), ("-", "standard output")])
def test_a_write_that_fails_names_the_users_file(tmp_path, output, name):
    (tmp_path / "a").write_text('{"sentences": [["Hi"]]}')
    script = """import resource, sys
from bridging_plugin.cli.main import main
resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
sys.exit(main(["convert", "a", "--to", "jsonl", "-o", sys.argv[1]]))"""
    with (tmp_path / "log").open("w") as log:
        command = [sys.executable, "-Bc", script, output]
        done = subprocess.run(command, cwd=tmp_path, stdout=log, stderr=subprocess.PIPE, text=True)
    assert done.stderr == f"bridging: error: {name}: File too large\n"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a", "log"]


def test_sigterm_leaves_no_draft(tmp_path):
    script = """import signal
from bridging_plugin.core.files import open_output
with open_output("out"):
    signal.raise_signal(signal.SIGTERM)"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 143
    assert list(tmp_path.iterdir()) == []
