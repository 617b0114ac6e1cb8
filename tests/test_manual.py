"""The README, changelog and `docs/`: examples run on `fast`, and links lead somewhere."""

import re
import shlex
import subprocess
import sys
from functools import cache

import pytest

from bridging_plugin import Resolver
from bridging_plugin.cli.main import _parse, main
from tests.conftest import ROOT

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("*/pretrained/*.md")),
]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SAVED = re.compile(r"Save this as `(.*?)`.*?```\w*\n(.*?)```", re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, *languages):
    return [code for language, code in BLOCK.findall(text_of(page)) if language in languages]


def pages_with(*languages):
    chosen = [page for page in PAGES if not languages or blocks(page, *languages)]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", text_of(page)))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


load_once = cache(Resolver.load)


@pytest.fixture
def folder(page, tmp_path, monkeypatch):
    """The reader's folder, with the files that the page tells them to save."""
    for name, content in SAVED.findall(text_of(page)):
        (tmp_path / name).write_text(content, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Resolver, "load", load_once)
    return tmp_path


@pages_with("console")
def test_commands_print_what_the_page_shows(page, folder, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for step in re.split(r"(?m)^\$ ", "".join(blocks(page, "console")))[1:]:
        command, _, shown = step.partition("\n")
        program, *arguments = shlex.split(command)
        assert (program, main(arguments)) == ("bridging", 0)
        assert capsys.readouterr().out.strip() == shown.strip()


@pages_with("python")
def test_python_runs_and_prints_what_its_comments_show(page, folder, capsys):
    names = {}
    for code in blocks(page, "python"):
        if "__main__" in code:  # It forks, which a process that has used threads should not.
            subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
            continue
        exec(code, names)
        printed = capsys.readouterr().out.splitlines()
        if shown := re.findall(r"(?m)^# (.*)", code):
            assert printed == shown


@pages_with("", "sh")
def test_other_commands_have_real_options_and_files(page):
    for line in "".join(blocks(page, "", "sh")).splitlines():
        if line.startswith("bridging ") and not re.search(r"[…\[]", line):
            # Parsing would import the example package, which `test_extending.py` runs.
            command = re.split(r" [|>] ", line)[0].replace(" --include-package my_parts", "")
            _parse(shlex.split(command, comments=True)[1:])
        for path in re.findall(r"\b(?:training_config|benchmarks|scripts|fixtures)/[\w/.]+", line):
            assert (ROOT / path).exists(), line


@pages_with()
def test_links_lead_to_files_and_headings(page):
    for target in re.findall(r"\]\((?!https?:)(.*?)\)", BLOCK.sub("", text_of(page))):
        name, _, anchor = target.partition("#")
        file = page.parent / name if name else page
        assert file.exists(), target
        assert not anchor or anchor in anchors(file), target
