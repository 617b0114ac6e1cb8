"""Fetch the open corpora into `data/`, each at a pinned commit. Needs only Python and git."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Corpus(NamedTuple):
    repository: str
    commit: str
    patterns: list[str]
    """The files to fetch. Nothing else is downloaded."""
    variable: str | None
    """Where this names a copy, nothing is fetched."""
    subfolder: Callable[[Path, Path], str | None]
    """From a file and the data folder, where the file goes; `None` leaves it out."""


def gumbridge_split(file: Path, data: Path) -> str:
    return file.parent.name


def gum_split(file: Path, data: Path) -> str | None:
    """Follow GUMBridge's split, so that no dev or test text of its is among the training ones."""
    gumbridge = Path(os.environ.get("GUMBRIDGE_DIR") or data / "gumbridge")
    if not (gumbridge / "train").is_dir():
        sys.exit(f"fetch gumbridge first: {gumbridge} has no train folder")
    name = file.stem.replace("GUM_speech_school", "GUM_speech_open")  # GUMBridge renamed it.
    return next((s for s in ("train", "dev") if (gumbridge / s / f"{name}.tsv").exists()), None)


CORPORA = {
    "gumbridge": Corpus(
        "https://github.com/lauren-lizzy-levine/gumbridge",
        "bfe271bcb554aaa924c697779f2735dc16151554",
        ["data/train/*.tsv", "data/dev/*.tsv", "data/test/*.tsv"],
        "GUMBRIDGE_DIR",
        gumbridge_split,
    ),
    "litbank": Corpus(
        "https://github.com/dbamman/litbank",
        "3e50db0",
        ["coref/conll/*.conll"],
        "LITBANK_DIR",
        lambda file, data: ".",
    ),
    "gum-conllu": Corpus(  # Release V11.1.0.
        "https://github.com/amir-zeldes/gum", "72ce5ac", ["dep/GUM_*.conllu"], None, gum_split
    ),
    # GNOME and Pear Stories, which stay zipped. ARRAU_DIR is for the licensed release.
    "arrau": Corpus(
        "https://github.com/arrauproject/data",
        "764d5e53c10656ff1858503c1d32752b03241174",
        ["ARRAU2.1_Gnome_Subset2.zip", "ARRAU2.1_Pear_Stories.zip", "LICENSE"],
        "ARRAU_OPEN_DIR",
        lambda file, data: ".",
    ),
}


def fetch(corpus: Corpus, target: Path) -> int:
    """Put the corpus at `target`, whole or not at all, and return its number of files."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        clone, draft = Path(scratch, "clone"), Path(scratch, "draft")
        _git("clone", "--filter=blob:none", "--no-checkout", "--", corpus.repository, str(clone))
        anchored = [f"/{pattern}" for pattern in corpus.patterns]
        _git("-C", str(clone), "sparse-checkout", "set", "--no-cone", *anchored)
        _git("-C", str(clone), "checkout", "--quiet", "--detach", corpus.commit)
        count = 0
        for file in (file for pattern in corpus.patterns for file in clone.glob(pattern)):
            # The Reddit documents have underscores in place of their words.
            if "_reddit_" not in file.name and (sub := corpus.subfolder(file, target.parent)):
                (draft / sub).mkdir(parents=True, exist_ok=True)
                shutil.move(file, draft / sub)
                count += 1
        if not count:
            sys.exit(f"{corpus.repository} has no {' or '.join(corpus.patterns)}")
        draft.rename(target)
    return count


def _git(*arguments: str) -> None:
    if shutil.which("git") is None:
        sys.exit("fetching the corpora needs git")
    if subprocess.run(["git", *arguments]).returncode:
        *others, last = (corpus.variable for corpus in CORPORA.values() if corpus.variable)
        sys.exit(
            f"`git {' '.join(arguments)}` failed. Check the network, or set {', '.join(others)} "
            f"and {last} to copies that you have"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=CORPORA, help="fetch just this corpus")
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder to fill")
    parser.add_argument("--repository", help="with --only: a mirror to fetch from")
    parser.add_argument("--commit", help="with --only: another commit than the pinned one")
    arguments = parser.parse_args()
    changes = {key: value for key in ("repository", "commit") if (value := getattr(arguments, key))}
    if changes and not arguments.only:
        parser.error("--repository and --commit need --only")
    for name in [arguments.only] if arguments.only else CORPORA:
        corpus, target = CORPORA[name]._replace(**changes), arguments.data / name
        if corpus.variable and (copy := os.environ.get(corpus.variable)):
            if not Path(copy).is_dir():
                sys.exit(f"{corpus.variable} is {copy}, which is no folder: mend it, or unset it")
            print(f"{name}: using {copy}, which {corpus.variable} names")
        elif target.exists():
            print(f"{name}: already in {target}")
        else:
            print(f"{name}: {fetch(corpus, target)} files in {target}")


if __name__ == "__main__":
    main()
