"""Fetch the open corpora into `data/`, each at a pinned commit. Needs only Python and git."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # In a clone, nothing is installed.
try:
    from bridging_plugin.corpora import CORPORA, Corpus
except ModuleNotFoundError:
    sys.exit("outside a clone, run this with the Python in which bridging_plugin is installed")

OPEN = {corpus.folder or corpus.name: corpus for corpus in CORPORA.values() if corpus.repository}


def fetch(corpus: Corpus, target: Path) -> int:
    """Put the corpus at `target`, whole or not at all, and return its number of files."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        clone, draft = Path(scratch, "clone"), Path(scratch, "draft")
        _git("clone", "--filter=blob:none", "--no-checkout", "--", corpus.repository, str(clone))
        patterns = [Path(corpus.root, pattern).as_posix() for pattern in corpus.files]
        _git("-C", str(clone), "sparse-checkout", "set", "--no-cone", *(f"/{p}" for p in patterns))
        _git("-C", str(clone), "checkout", "--quiet", "--detach", corpus.commit)
        count = 0
        for file in (file for pattern in patterns for file in clone.glob(pattern)):
            folder = _folder(corpus, file.relative_to(clone / corpus.root), target.parent)
            if folder is not None:
                (draft / folder).mkdir(parents=True, exist_ok=True)
                shutil.move(file, draft / folder)
                count += 1
        if not count:
            sys.exit(f"{corpus.repository} has no {' or '.join(patterns)}")
        draft.rename(target)
    return count


def _folder(corpus: Corpus, file: Path, data: Path) -> Path | str | None:
    """Where a file goes; `None` leaves it out."""
    if corpus.masked and corpus.masked in file.name:
        return None
    if corpus.split_as is None:
        return file.parent
    other = Path(_copy_of(OPEN[corpus.split_as]) or data / corpus.split_as)
    if not (other / "train").is_dir():
        sys.exit(f"fetch {corpus.split_as} first: {other} has no train folder")
    name = corpus.renamed.get(file.stem, file.stem)
    return next((split for split in ("train", "dev") if any(other.glob(f"{split}/{name}.*"))), None)


def _copy_of(corpus: Corpus) -> str | None:
    return corpus.variable and os.environ.get(corpus.variable)


def _git(*arguments: str) -> None:
    if shutil.which("git") is None:
        sys.exit("fetching the corpora needs git")
    if subprocess.run(["git", *arguments]).returncode:
        *others, last = (corpus.variable for corpus in OPEN.values() if corpus.variable)
        sys.exit(
            f"`git {' '.join(arguments)}` failed. Check the network, or set {', '.join(others)} "
            f"and {last} to copies that you have"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=OPEN, help="fetch just this corpus")
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder to fill")
    parser.add_argument("--repository", help="with --only: a mirror to fetch from")
    parser.add_argument("--commit", help="with --only: another commit than the pinned one")
    arguments = parser.parse_args()
    changes = {key: value for key in ("repository", "commit") if (value := getattr(arguments, key))}
    if changes and not arguments.only:
        parser.error("--repository and --commit need --only")
    for name in [arguments.only] if arguments.only else OPEN:
        corpus, target = OPEN[name]._replace(**changes), arguments.data / name
        if copy := _copy_of(corpus):
            if not Path(copy).is_dir():
                sys.exit(f"{corpus.variable} is {copy}, which is no folder: fix it, or unset it")
            print(f"{name}: using {copy}, which {corpus.variable} names")
        elif target.exists():
            print(f"{name}: already in {target}")
        else:
            print(f"{name}: {fetch(corpus, target)} files in {target}")


if __name__ == "__main__":
    main()
