"""CPU seconds for a training step of `isnotes.jsonnet` at the paper's size, beside another commit.

    python benchmarks/training_step.py data/gumbridge/train [--baseline 6dcc3b8] [--documents 6]

Each side runs its own code and config in a process of its own, on one thread, and the two take
turns. A step is one document's loss, backward pass, clipping and update. An untimed first round
fills the caches, which leaves the encoder and the rules out of the time. So a random encoder as
wide as BERT-large stands in for it, and tagging every word as a noun stands in for the parser.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import mean

ROOT = Path(__file__).resolve().parents[1]
TOKENIZER = "sentence-transformers/all-MiniLM-L6-v2"
# What each changes in the loss of `isnotes.jsonnet`, if it is not pre-training.
STAGES = {
    "The config's loss, after any warm-up": {"warmup": 0},
    "Equation 12": {"kind": "max_margin", "warmup": 0},
    "Pre-training": None,
}


def save_encoder(folder: Path) -> None:
    from transformers import AutoTokenizer, BertConfig, BertModel

    AutoTokenizer.from_pretrained(TOKENIZER).save_pretrained(folder)
    config = BertConfig(
        hidden_size=1024, num_hidden_layers=4, num_attention_heads=16, intermediate_size=16
    )
    BertModel(config).save_pretrained(folder)


def stepper(stage: str, encoder: Path, documents: list) -> Callable[[int], float]:
    """A function that trains on the document with a given index, and returns the seconds."""
    import torch
    from allennlp.common import Params
    from allennlp.data import Vocabulary
    from allennlp.models import Model
    from allennlp.training.optimizers import Optimizer

    from bridging_plugin.models.base import NAMESPACES

    config = Params.from_file("training_config/isnotes.jsonnet").as_dict(quiet=True)
    pretraining = config["model"].pop("initializer")["regexes"][0][1]["config"]
    if STAGES[stage] is None:
        config = pretraining
    config["model"]["loss"] |= STAGES[stage] or {}
    config["model"]["encoder"]["name"] = str(encoder)
    statuses = sorted({mention.status for own in documents for mention in own.mentions} - {None})
    vocab = Vocabulary(tokens_to_add={NAMESPACES[0]: statuses})
    torch.manual_seed(0)
    model = Model.from_params(Params(config["model"]), vocab=vocab).train()
    weights, trainer = list(model.named_parameters()), config["trainer"]
    optimizer = Optimizer.from_params(Params(trainer["optimizer"]), model_parameters=weights)

    def step(index: int) -> float:
        document = documents[index]
        if STAGES[stage] is None:  # OntoNotes has no bridging links.
            document = replace(document, bridging=None)
        start = time.process_time()
        optimizer.zero_grad()
        model([document])["loss"].backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), trainer["grad_norm"])
        optimizer.step()
        return time.process_time() - start

    return step


def serve(folder: Path) -> None:
    """Answer each line of standard input, a stage and a document's index, with a step's time."""
    from allennlp.common.plugins import import_plugins

    import bridging_plugin
    from bridging_plugin.formats import read_documents

    assert Path(bridging_plugin.__file__).is_relative_to(Path.cwd())
    import_plugins()
    documents = [
        replace(own, tags=[["NN"] * len(sentence) for sentence in own.sentences])
        for own in read_documents(folder / "documents")
    ]
    steppers = {stage: stepper(stage, folder / "encoder", documents) for stage in STAGES}
    for stage, index in map(json.loads, sys.stdin):
        print(steppers[stage](index), flush=True)


def start(tree: Path, folder: Path) -> subprocess.Popen:
    # With any folder for the corpora, the config has the paper's size.
    variables = dict.fromkeys(("ISNOTES_DIR", "ONTONOTES_DIR", "BRIDGING_CACHE"), str(folder))
    variables |= {"PYTHONPATH": str(tree), "OMP_NUM_THREADS": "1", "BRIDGING_PRETRAINED": ""}
    return subprocess.Popen(
        [sys.executable, Path(__file__).resolve(), folder, "--serve"],
        cwd=tree,
        env=os.environ | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def ask(side: subprocess.Popen, stage: str, index: int) -> float:
    print(json.dumps([stage, index]), file=side.stdin, flush=True)
    return float(side.stdout.readline() or sys.exit("a training step failed"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="a folder of GUMBridge documents")
    parser.add_argument("--baseline", default="6dcc3b8", help="a commit")
    parser.add_argument("--documents", type=int, default=6)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        serve(arguments.corpus)
        return
    files, count = sorted(arguments.corpus.resolve().glob("*.tsv")), arguments.documents
    if not 0 < count <= len(files):
        parser.error(f"cannot take {count} of the {len(files)} documents in {arguments.corpus}")

    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name).resolve()
        for part in ("baseline", "documents"):
            (folder / part).mkdir()
        for file in files[:: len(files) // count][:count]:
            (folder / "documents" / file.name).write_bytes(file.read_bytes())
        tar = subprocess.check_output(["git", "archive", arguments.baseline], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=tar, cwd=folder / "baseline", check=True)
        save_encoder(folder / "encoder")
        sides = [stack.enter_context(start(tree, folder)) for tree in (folder / "baseline", ROOT)]
        print(f"| Step | Commit {arguments.baseline} | Ours | Times as fast |\n|---|---|---|---|")
        for stage in STAGES:
            rounds = [
                [[ask(side, stage, index) for side in sides] for index in range(count)]
                for _ in range(1 + arguments.rounds)
            ]
            old, new = (mean(both[i] for own in rounds[1:] for both in own) for i in (0, 1))
            print(f"| {stage} | {old:.2f} s | {new:.2f} s | {old / new:.2f} |", flush=True)


if __name__ == "__main__":
    main()
