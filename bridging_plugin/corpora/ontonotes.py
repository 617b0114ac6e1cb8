"""OntoNotes 5.0 in CoNLL-2012 columns: its tree, and the articles that other corpora annotate."""

import re
from pathlib import Path

from bridging_plugin.core.document import Document
from bridging_plugin.corpora import Corpus
from bridging_plugin.corpora.releases import nothing_found
from bridging_plugin.errors import InputError
from bridging_plugin.formats import conll
from bridging_plugin.formats.source import Record, open_source, parse_records

ONTONOTES = Corpus(name="ontonotes", format="conll", variable="ONTONOTES_DIR")

# OntoNotes names a document's file like `wsj_1004`. Any other file may hold several documents.
SINGLE_DOCUMENT = re.compile(r"\w+_\d{4}")


def english_folders(root: Path, split: str | None) -> list[Path]:
    """The release has Arabic and Chinese beside English, under `SPLIT/data/LANGUAGE`."""
    return sorted(root.glob(f"**/{split or '*'}/data/english")) or [root]


def gold_files(folder: Path) -> dict[str, Path]:
    """Each document's `*gold_conll`, or else `*gold_skel`, at any depth, by name: `wsj_1004`."""
    files = [*sorted(folder.rglob("*gold_skel")), *sorted(folder.rglob("*gold_conll"))]
    return {file.stem: file for file in files if not file.name.startswith(".")}


class Articles:
    """Finds documents by file name, so that only those asked for are parsed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files = gold_files(folder) if folder.is_dir() else {}
        if not self.files:
            raise nothing_found(folder, "OntoNotes file (*gold_conll or *gold_skel) for ISNotes")
        self.records: dict[Path, dict[str, list[Record]]] = {}

    def read(self, name: str) -> Document:
        if name in self.files:
            files = [self.files[name]]
        else:
            files = [f for stem, f in self.files.items() if not SINGLE_DOCUMENT.fullmatch(stem)]
        for file in files:
            if parts := self._records(file).get(name):
                if len(parts) > 1:
                    raise parts[1].error(f"{name} has a second part; ISNotes' documents have one")
                return next(parse_records(parts, conll.parse, None))
        cause = f"found no *gold_conll or *gold_skel file that holds {name}"
        raise InputError(cause, str(self.files.get(name, self.folder)))

    def _records(self, file: Path) -> dict[str, list[Record]]:
        """The parts of each Wall Street Journal document in a file."""
        if file not in self.records:
            records = self.records[file] = {}
            with open_source(file) as source:
                for record in conll.records(source):
                    if name := re.search(r"wsj_\d+", record.lines[0]):
                        records.setdefault(name[0], []).append(record)
        return self.records[file]
