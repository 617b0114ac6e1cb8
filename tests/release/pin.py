"""Record a release: `python -m tests.release.pin FOLDER`, run with that release's package.

It trains a small archive of each model type, and stores their results and the shipped models'.
Add the folder and its commit to `COMMITS` first.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from allennlp.commands.train import train_model
from allennlp.common import Params

from bridging_plugin import Resolver
from bridging_plugin.formats import read_documents, write_documents
from tests.conftest import ROOT, skip_without_encoder
from tests.release.surface import commands, surface
from tests.tiny import every_model_type

COMMITS = {
    "v1": "6e32027e00bb2d6201b3d60f57e7280cb2ddc7a9",
    "v2": "6dcc3b8119516b44cd815540f65d59fe7dde386f",
}
SHIPPED = ("fast", "best")
NETWORKS = ("cascade", "constrained_mtl")
NEED_SYNTAX = ("rule_based", "collective", "cascade_collective", "rules_svm")


def kinds(folder):
    return sorted(path.name.removesuffix(".tar.gz") for path in folder.glob("*.tar.gz"))


@contextmanager
def archive(folder, name):
    """A shipped archive is too big to copy, so it comes from git's history."""
    if name not in SHIPPED:
        yield folder / f"{name}.tar.gz"
        return
    blob = f"{COMMITS[folder.name]}:bridging_plugin/pretrained/{name}.tar.gz"
    try:
        shown = subprocess.run(["git", "show", blob], cwd=folder, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip(f"there is no git history with {blob}")
    with tempfile.TemporaryDirectory() as temporary:
        (file := Path(temporary, "model.tar.gz")).write_bytes(shown.stdout)
        if name == "best":
            skip_without_encoder(file)
        yield file


def load(folder, name, device="cpu", **options):
    encoder = folder.parent / "encoder" if name in NETWORKS else None
    with archive(folder, name) as file:
        return Resolver.load(file, encoder=encoder, device=device, **options)


def predict(folder, name):
    """On given mentions, and then from tokens if the model can find mentions."""
    resolver, documents = load(folder, name), list(read_documents(folder / "documents.jsonl"))
    if name in NEED_SYNTAX:
        documents = [document for document in documents if document.parses]
    if name == "best" and folder.name != "v1":
        documents = documents[:2]
    yield from resolver.pipe([d for d in documents if d.mentions], gold_mentions=True)
    if name in (*NETWORKS, *SHIPPED):
        yield from resolver.pipe(documents)


def _answers(folder, temporary):
    """A prediction with the optional keys: markup, a context, alternatives and a reviewer."""
    text = "# Review\n\nThe *lid* broke, and the handle is hot. We took a bus. The driver sang.\n"
    (file := Path(temporary, "review.md")).write_text(text)
    (document,) = read_documents(file)
    result = load(folder, "fast", alternatives=2)(document, context="a kettle")
    result.bridging[-1].chosen_by = "some-reviewer"
    return [result]


def main(folder):
    commands.import_plugins()
    inputs = ["gumbridge/dev", "bashi", "jsonl/version_1.jsonl", "demo.txt"]
    convert = ["bridging", "convert", *inputs, "-o", folder / "documents.jsonl"]
    subprocess.run(convert, cwd=ROOT / "fixtures", check=True)
    for kind, config in every_model_type(folder.parent / "encoder", ROOT / "fixtures", 60).items():
        with tempfile.TemporaryDirectory() as run:
            train_model(Params(json.loads(json.dumps(config))), run)
            shutil.copy(Path(run, "model.tar.gz"), folder / f"{kind}.tar.gz")
    found = surface({kind: load(folder, kind) for kind in kinds(folder)})
    (folder / "surface.json").write_text(json.dumps(found, indent=0, sort_keys=True) + "\n")
    with tempfile.TemporaryDirectory() as temporary:
        write_documents(_answers(folder, temporary), folder / "answers.jsonl", "jsonl")
    for name in (*kinds(folder), *SHIPPED):
        write_documents(predict(folder, name), folder / f"{name}.jsonl", "jsonl")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
