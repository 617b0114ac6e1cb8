"""The wheel, built from the source distribution. `scripts/check_install.py` really installs it."""

import configparser
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
NOT_SOURCE = (".*", "*.egg-info", "build", "data", "dist", "runs")


def python(code, folder, **variables):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, cwd=folder, env=os.environ | variables, text=True)


def files(folder):
    found = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder) for file in found if "__pycache__" not in file.parts}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    def ignore(folder, names):
        patterns = NOT_SOURCE if Path(folder) == ROOT else ["__pycache__"]
        return shutil.ignore_patterns(*patterns)(folder, names)

    work = tmp_path_factory.mktemp("wheel")
    shutil.copytree(ROOT, work / "checkout", ignore=ignore)
    python("from setuptools import build_meta; build_meta.build_sdist('..')", work / "checkout")
    shutil.unpack_archive(next(work.glob("*.tar.gz")), work / "sdist")
    (source,) = (work / "sdist").iterdir()
    python("from setuptools import build_meta; build_meta.build_wheel('../..')", source)
    with zipfile.ZipFile(next(work.glob("*-py3-none-any.whl"))) as wheel:
        wheel.extractall(work / "site")
    return work / "site"


def test_it_holds_the_whole_package_and_the_hook(unpacked):
    assert files(ROOT / "bridging_plugin") <= files(unpacked / "bridging_plugin")
    top = {path.name for path in unpacked.iterdir() if path.suffix != ".dist-info"}
    assert top == {"bridging_plugin", "bridging_plugin.pth"}


def test_it_has_both_entry_points_and_the_licences(unpacked):
    (metadata,) = unpacked.glob("*.dist-info")
    entry_points = configparser.ConfigParser()
    entry_points.read(metadata / "entry_points.txt")
    assert {group: entry_points[group]["bridging"] for group in entry_points.sections()} == {
        "console_scripts": "bridging_plugin.cli.main:main",
        "spacy_factories": "bridging_plugin.integrations.spacy_component:make_component",
    }
    names = {file.name for file in files(metadata)}
    assert {"LICENSE", "LICENSE.md", "WORDNET-LICENSE.txt"} <= names


def test_it_hands_out_the_configs_and_fixtures(unpacked, tmp_path):
    code = "from bridging_plugin.cli import main; main.main(['copy-configs']); print(main.__file__)"
    assert python(code, tmp_path, PYTHONPATH=str(unpacked)).startswith(str(unpacked))
    for name in ("training_config", "fixtures"):
        assert files(tmp_path / name) == files(ROOT / name)
    assert files(tmp_path / "scripts") == {Path("fetch_data.py")}
