import subprocess
import sys

import pytest

from tests.conftest import ROOT


@pytest.fixture
def upstream(tmp_path):
    """A repository laid out as the corpora are, and a commit that is not its latest."""
    folder = tmp_path / "upstream"

    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True)

    names = (
        "train/GUM_a train/GUM_reddit_b train/GUM_speech_open dev/GUM_c test/GUM_d test2/GENTLE_e"
    )
    files = [f"data/{name}.tsv" for name in names.split()] + ["coref/conll/novel.conll"]
    files += [f"dep/GUM_{name}.conllu" for name in ("a", "c", "d", "speech_school")]
    files += ["ARRAU2.1_Gnome_Subset2.zip", "ARRAU2.1_Pear_Stories.zip", "LICENSE", "manual.pdf"]
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("pinned")
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Pinned")
    commit = git("rev-parse", "HEAD").strip()
    (folder / files[0]).write_text("later")
    git("commit", "-qam", "Later")
    return ["--repository", folder.as_uri(), "--commit", commit]


def fetch(data, corpus, *options):
    """With `-S`, no installed package can be imported, as before `make` has run."""
    command = [
        sys.executable,
        "-ES",
        ROOT / "scripts/fetch_data.py",
        "--data",
        data,
        "--only",
        corpus,
    ]
    return subprocess.run([*command, *options], capture_output=True, text=True)


def test_fetches_each_corpus_at_the_pinned_commit(upstream, tmp_path):
    data = tmp_path / "data"
    for corpus in ("gumbridge", "litbank", "gum-conllu", "arrau"):
        assert fetch(data, corpus, *upstream).returncode == 0
    files = [file for file in data.rglob("*") if file.is_file()]
    assert {file.read_text() for file in files} == {"pinned"}
    assert sorted(str(file.relative_to(data)) for file in files) == [
        "arrau/ARRAU2.1_Gnome_Subset2.zip",
        "arrau/ARRAU2.1_Pear_Stories.zip",
        "arrau/LICENSE",
        "gum-conllu/dev/GUM_c.conllu",
        "gum-conllu/train/GUM_a.conllu",
        "gum-conllu/train/GUM_speech_school.conllu",
        "gumbridge/dev/GUM_c.tsv",
        "gumbridge/test/GUM_d.tsv",
        "gumbridge/train/GUM_a.tsv",
        "gumbridge/train/GUM_speech_open.tsv",
        "litbank/novel.conll",
    ]
    assert "already in" in fetch(data, "gumbridge", *upstream).stdout


def test_a_failed_fetch_leaves_nothing(upstream, tmp_path):
    result = fetch(tmp_path / "data", "gumbridge", *upstream[:2])
    assert result.returncode == 1
    assert "GUMBRIDGE_DIR" in result.stderr
    assert list((tmp_path / "data").iterdir()) == []


def test_a_variable_points_at_a_copy(upstream, tmp_path, monkeypatch):
    monkeypatch.setenv("GUMBRIDGE_DIR", str(tmp_path))
    assert "GUMBRIDGE_DIR names" in fetch(tmp_path / "data", "gumbridge", *upstream).stdout
    assert not (tmp_path / "data").exists()
