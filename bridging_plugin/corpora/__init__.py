"""A module per corpus, which describes it in a statement such as `ISNOTES = Corpus(...)`.

The corpus's dataset reader, command-line name, environment variable and download all follow from
that. The statement is read without importing its module, since `make data` runs before anything
is installed and commands must start quickly. So its arguments are keywords with literal values.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_STATEMENT = re.compile(r"^\w+ = (Corpus\((?:$(?s:.*?)^\)|.*))", re.MULTILINE)


class Corpus(NamedTuple):
    name: str
    """The `type` of its dataset reader."""
    format: str
    """What `--from` takes. Where it is `name`, the corpus's module has `read` and `recognises`."""
    variable: str | None = None
    """The environment variable that names the user's copy. If it is set, nothing is fetched."""
    repository: str | None = None
    """For an open corpus, the git repository that `make data` fetches from, at `commit`."""
    commit: str = "HEAD"
    root: str = "."
    """The repository's folder that becomes `data/FOLDER`."""
    files: tuple[str, ...] = ()
    """Patterns for the files to fetch, below `root`."""
    folder: str | None = None
    """By default, `name`."""
    masked: str | None = None
    """Files with this in their name have no words, and are left out."""
    split_as: str | None = None
    """A corpus of the same texts. Only its train and dev texts are kept, in those two folders."""
    renamed: dict[str, str] = {}
    """Texts that have another name in that corpus."""
    module: str = ""
    """The module that describes it, which is filled in."""


def _described() -> Iterator[Corpus]:
    for file in sorted(Path(__file__).parent.glob("[a-z]*.py")):
        for statement in _STATEMENT.findall(file.read_text(encoding="utf-8")):
            call = ast.parse(statement, str(file), "eval").body
            assert isinstance(call, ast.Call)
            values = {str(item.arg): ast.literal_eval(item.value) for item in call.keywords}
            yield Corpus(**values, module=file.stem)


CORPORA = {corpus.name: corpus for corpus in _described()}
VARIABLES = {corpus.variable: corpus for corpus in CORPORA.values() if corpus.variable}
