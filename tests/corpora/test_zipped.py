"""ARRAU in zip files, as it is released."""

import shutil
import zipfile
from pathlib import Path

import pytest

from bridging_plugin.corpora import releases
from bridging_plugin.errors import BridgingWarning, InputError
from bridging_plugin.formats import read_documents

WORDS = "MMAX/Basedata/wsjarrau_0005_words.xml"


def read(path, **options):
    return list(read_documents(path, **options))


@pytest.fixture
def splits(fixtures):
    return fixtures / "arrau/RST_DTreeBank"


@pytest.fixture
def pack(splits, tmp_path):
    def make(split, name=None):
        return Path(shutil.make_archive(tmp_path / (name or split), "zip", splits / split))

    return make


def add(file, name, content="", **options):
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(name, content, **options)


@pytest.mark.parametrize("folder", ["..", ".", "dev", "dev/MMAX"])
def test_a_zip_file_reads_as_its_folder_does(pack, splits, tmp_path, folder):
    file = pack(folder, "release")
    add(file, "__MACOSX/._wsjarrau_0005.header")
    assert read(file) == read(tmp_path) == read((splits / folder).resolve())
    assert list(tmp_path.iterdir()) == [file]


def test_a_folder_of_zip_files_and_an_unpacked_copy(pack, splits, tmp_path):
    pack("dev")
    pack("test")
    expected = read(splits / "dev") + read(splits / "test")
    assert read(tmp_path) == expected
    assert read(tmp_path)[0].place.startswith(str(tmp_path / "dev.zip/MMAX/markables"))
    shutil.unpack_archive(tmp_path / "dev.zip", tmp_path / "dev")
    add(tmp_path / "manuals.zip", "manual.pdf")
    with pytest.warns(BridgingWarning) as caught:
        assert read(tmp_path) == expected
    assert [str(x.message).removeprefix(str(tmp_path))[1:] for x in caught] == [
        "dev.zip: left out, since its documents are also outside it",
        "manuals.zip: left out, since it holds no ARRAU document",
    ]


@pytest.mark.parametrize("name", ["../x.header", "/x.header", "a/../../x", "..\\x", "C:/x"])
def test_a_name_that_leads_outside_is_refused(pack, name):
    add(file := pack("dev"), name)
    with pytest.raises(InputError, match="dev.zip: refused: .* outside the archive"):
        read(file)


@pytest.mark.parametrize("limit", ["MAX_FILE_MB", "MAX_TOTAL_MB"])
def test_too_much_to_unpack_is_refused(pack, monkeypatch, limit):
    monkeypatch.setattr(releases, limit, 1)
    add(file := pack("dev"), "large.xml", " " * 1_000_001, compress_type=zipfile.ZIP_DEFLATED)
    with pytest.raises(InputError, match="unpacks to over 1 MB"):
        read(file)


def test_a_download_that_was_cut_short_is_named(pack, splits, tmp_path):
    file = pack("dev", "ARRAU_dev")
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(InputError, match="ARRAU_dev.zip: cannot be unzipped"):
        read(file)
    pack("test")
    errors = []
    assert read(tmp_path, on_error=errors.append) == read(splits / "test")
    assert [error.place for error in errors] == [str(file)]


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("CRC", 1, "cannot be unzipped"),
        ("file_size", 10, "cannot be unzipped"),
        ("flag_bits", 1, "encrypted"),
        ("compress_type", zipfile.ZIP_BZIP2, "unusual"),
    ],
)
def test_a_file_that_cannot_be_unzipped_is_named(pack, field, value, cause):
    with zipfile.ZipFile(file := pack("dev"), "a") as archive:
        setattr(archive.getinfo(WORDS), field, value)
        archive.comment = b"This has the directory written again."
    with pytest.raises(InputError, match=f"{WORDS}: .*{cause}"):
        read(file)
