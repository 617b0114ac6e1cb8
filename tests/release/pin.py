"""Record a release: `python -m tests.release.pin FOLDER`, run with that release's package.

It trains a small archive of each model type, copies the shipped ones, and stores their results.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from allennlp.commands.train import train_model
from allennlp.common import Params

from bridging_plugin import Resolver
from bridging_plugin.formats import read_documents, write_documents
from bridging_plugin.resolver import SHIPPED
from tests.conftest import ROOT
from tests.release.surface import commands, surface
from tests.tiny import cascade_config, multitask_config, save_encoder

KINDS = ("cascade", "constrained_mtl", "pseudo_sentence_is", "rule_based")
FINDS_MENTIONS = ("cascade", "constrained_mtl", *SHIPPED)


def load(folder, name):
    on_tiny_encoder = name in ("cascade", "constrained_mtl")
    encoder = folder / "encoder" if on_tiny_encoder else None
    return Resolver.load(folder / f"{name}.tar.gz", encoder=encoder, device="cpu")


def predict(folder, name):
    """On given mentions, and then from tokens if the model can find mentions."""
    resolver, documents = load(folder, name), list(read_documents(folder / "documents.jsonl"))
    if name == "rule_based":  # The others would need a parser.
        documents = [document for document in documents if document.parses]
    yield from resolver.pipe([d for d in documents if d.mentions], gold_mentions=True)
    if name in FINDS_MENTIONS:
        yield from resolver.pipe(documents)


def _configs(encoder):
    data = ROOT / "fixtures/gumbridge/dev"
    multitask = multitask_config(encoder, data, epochs=60)
    del multitask["validation_data_path"]
    yield multitask | {"model": cascade_config(encoder, data, 60)["model"]}
    yield multitask
    yield multitask | {
        "model": {"type": "pseudo_sentence_is", "encoder": str(encoder)},
        "data_loader": {"type": "mentions", "batch_size": 16},
        "trainer": multitask["trainer"] | {"num_epochs": 15},
    }
    yield multitask | {
        "model": {"type": "rule_based", "rule_set": "bashi"},
        "trainer": {"type": "no_op"},
    }


def main(folder):
    commands.import_plugins()
    inputs = ["gumbridge/dev", "bashi", "jsonl/version_1.jsonl", "demo.txt"]
    convert = ["bridging", "convert", *inputs, "-o", folder / "documents.jsonl"]
    subprocess.run(convert, cwd=ROOT / "fixtures", check=True)
    for kind, config in zip(KINDS, _configs(save_encoder(folder / "encoder")), strict=True):
        with tempfile.TemporaryDirectory() as run:
            train_model(Params(json.loads(json.dumps(config))), run)
            shutil.copy(Path(run, "model.tar.gz"), folder / f"{kind}.tar.gz")
    for name, path in SHIPPED.items():
        shutil.copy(path, folder / f"{name}.tar.gz")
    for name in (*KINDS, *SHIPPED):
        with (folder / f"{name}.jsonl").open("w", encoding="utf-8") as stream:
            write_documents(predict(folder, name), stream, "jsonl")
    found = surface({kind: load(folder, kind) for kind in KINDS})
    (folder / "surface.json").write_text(json.dumps(found, indent=0, sort_keys=True) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
