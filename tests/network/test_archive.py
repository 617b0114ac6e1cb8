"""Bad archives, through both of the ways in."""

import gzip
import io
import pathlib
import tarfile

import pytest
import torch

from bridging_plugin import BridgingError, Resolver


def rewritten(source, target, changes):
    with tarfile.open(source) as old, tarfile.open(target, "w:gz") as new:
        members = {member.name: old.extractfile(member).read() for member in old} | changes
        for name, content in members.items():
            if content is not None:
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                new.addfile(entry, io.BytesIO(content))
    return target


def saved(value):
    torch.save(value, stream := io.BytesIO())
    return stream.getvalue()


@pytest.fixture
def refused(allennlp, fixtures, tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temporary"))

    def check(archive, message):
        with pytest.raises(BridgingError, match=message):
            Resolver.load(archive)
        with pytest.raises(SystemExit, match=f"^allennlp: error: .*({message})"):
            allennlp("evaluate", archive, fixtures / "gumbridge/dev")
        assert list((tmp_path / "temporary").iterdir()) == []

    return check


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"../outside": b"x"}, "refused.*lies outside"),
        ({"weights.th": saved({"a": pathlib.PurePosixPath("object")})}, "refused.*pickled"),
        ({"weights.th": saved({"a": torch.zeros(1)})}, "damaged"),
        ({"weights.th": saved({"a": torch.zeros(99)})[:200]}, "damaged"),
        ({"weights.th": None}, "damaged"),
        ({"config.json": b"{"}, "damaged"),
    ],
    ids=["outside", "pickle", "other weights", "cut weights", "no weights", "cut config"],
)
def test_bad_members(tiny_archive, tmp_path, refused, changes, message):
    refused(rewritten(tiny_archive, tmp_path / "bad.tar.gz", changes), message)


def test_a_download_that_was_cut_short(tiny_archive, tmp_path, refused):
    (tmp_path / "cut.tar.gz").write_bytes(tiny_archive.read_bytes()[:9000])
    refused(tmp_path / "cut.tar.gz", "damaged")


def test_a_missing_archive(tmp_path, refused):
    refused(tmp_path / "none.tar.gz", "no such archive|not found")


def test_a_changed_byte_that_only_the_checksum_shows(tiny_archive, tmp_path, refused):
    stored = bytearray(gzip.compress(gzip.decompress(tiny_archive.read_bytes()), compresslevel=0))
    stored[stored.index(b"bridging\n")] = ord("B")
    (tmp_path / "changed.tar.gz").write_bytes(stored)
    refused(tmp_path / "changed.tar.gz", "damaged")
