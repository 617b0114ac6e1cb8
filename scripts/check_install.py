"""Install the last commit as a user would, in a new environment, and try it online and offline.

It needs git and the network, and takes some minutes. `tests/test_wheel.py` is the quick check.
"""

import argparse
import json
import os
import shlex
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TEXT = "We toured an old church. The windows were broken and the roof had fallen in."
SPACY = """
import json, sys, spacy
nlp = spacy.blank("en")
nlp.add_pipe("bridging")
links = nlp(sys.argv[1])._.bridging
print(json.dumps([[link.anaphor.text, link.antecedent.text] for link in links]))
"""
TRAIN = ["allennlp", "train", "training_config/isnotes.jsonnet", "-o", '{"trainer.num_epochs": 1}']


class User:
    """A new environment, with empty caches, in a folder outside the checkout."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        ours = ("PYTHONPATH", "BRIDGING_", "ARRAU_", "BASHI_", "ISNOTES_", "ONTONOTES_")
        self.variables = {k: v for k, v in os.environ.items() if not k.startswith(ours)} | {
            "BRIDGING_CACHE": str(folder / "cache"),
            "HF_HUB_CACHE": str(folder / "hub"),
            "PIP_COMPILE": "0",
            "PIP_CONSTRAINT": (ROOT / "constraints.txt").as_uri(),
        }

    def run(self, program: str, *arguments: str, **variables: str) -> str:
        print("$", *map("=".join, variables.items()), shlex.join([program, *arguments]), flush=True)
        done = subprocess.run(
            [self.folder / "venv" / "bin" / program, *arguments],
            cwd=self.folder,
            env=self.variables | variables,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            sys.exit(f"{done.stdout}{done.stderr}{program} failed")
        return done.stdout

    def predict(self, **variables: str) -> None:
        document = json.loads(self.run("bridging", "predict", "--text", TEXT, **variables))
        texts = [mention["text"] for mention in document["mentions"]]
        links = [[texts[k["anaphor"]], texts[k["antecedent"]]] for k in document["bridging"]]
        from_spacy = json.loads(self.run("python", "-c", SPACY, TEXT, **variables))
        if not links or links != from_spacy:
            sys.exit(f"the command found {links}, and the spaCy component {from_spacy}")
        print(links)

    def train(self, run: str, **variables: str) -> None:
        self.run(*TRAIN, "-s", run, "--include-package", "bridging_plugin", **variables)
        if not (self.folder / run / "model.tar.gz").is_file():
            sys.exit(f"training left no archive in {run}")


def check(folder: Path) -> None:
    user, url = User(folder), f"git+{ROOT.as_uri()}"
    user.run("pip", "install", url)
    user.predict()

    user.run("pip", "wheel", "--no-deps", url)
    user.run("pip", "uninstall", "--yes", "bridging_plugin")
    user.run("pip", "install", next(folder.glob("*.whl")).name)
    user.predict(HF_HUB_OFFLINE="1")

    user.run("bridging", "install-allennlp")
    user.train("online")

    # A port that is ours and not listening refuses every connection, like a missing network.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{closed.getsockname()[1]}"
        user.predict(HF_ENDPOINT=endpoint)
        user.run("bridging", "copy-configs")
        user.train("offline", HF_ENDPOINT=endpoint, BRIDGING_CACHE=str(folder / "second-cache"))
    print("installing works")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in this new folder")
    kept = parser.parse_args().keep
    if kept and kept.exists():
        parser.error(f"{kept} exists: name a new folder")
    with tempfile.TemporaryDirectory() as scratch:
        check(kept.resolve() if kept else Path(scratch))


if __name__ == "__main__":
    main()
