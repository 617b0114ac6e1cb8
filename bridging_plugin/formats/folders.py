"""Which files of a folder are read, and the names that their documents go by."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from bridging_plugin.errors import InputError, first_few, warn
from bridging_plugin.formats.conll import best_versions
from bridging_plugin.formats.registry import (
    CONVERTED,
    NEEDS_EXTRA,
    can_convert,
    describe,
    format_of_header,
    format_of_name,
    has_suffix,
    is_report,
    is_viewer_page,
)

# With more in its name, only capitals mark a notice: `GUM-LICENSE`, but not `drivers_license`.
NOTICE = re.compile(r"(?i:readme|licen[cs]e|copying)|(.*[-_])?(README|LICEN[CS]E|COPYING)([-_].*)?")
NUMBERED = re.compile(r"(.*)-[0-9]+")
MANIFEST = ".manifest.json"
"""In a folder of shards. Its `shards` has an entry for each `part-NNNNNNN` that is to be there."""
PROSE = ("text", "markdown", *CONVERTED)
SINGLE = (*PROSE, "gum", "brat")
"""The formats with one document a file."""

# What brat keeps beside or above its documents.
CONFIGS = ("annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf")


def files_in(folder: Path, format: str | None, is_output: Callable[[Path], bool]) -> list[Path]:
    """The files with the extension of `format`, or of any format; failing that, the others.

    One warning counts what is passed over, except for hidden files and the command's own output.
    """
    entries = [entry for entry in _walk(folder) if not is_output(entry)]
    files = [entry for entry in entries if os.path.isfile(entry)]  # noqa: PTH113
    if format in (None, "brat"):
        annotations = [file for file in files if file.suffix == ".ann"]
        folders = {parent for file in annotations for parent in file.parents}
        configs = {parent / name for parent in folders for name in CONFIGS}
        read_with_others = configs.union(*map(companions, annotations))
        entries = [entry for entry in entries if entry not in read_with_others]
        files = [file for file in files if file not in read_with_others]
    chosen = [file for file in files if would_be_read(file, format)]
    if format is not None and not chosen:
        chosen = [file for file in files if not _is_notice(file)]
    if format is None and not can_convert() and (unread := set(filter(converted_format, chosen))):
        if len(unread) == len(chosen):
            raise InputError(NEEDS_EXTRA, str(folder))
        warn(f"passed over {_listed(unread, folder, 'file', 'files')}: {NEEDS_EXTRA}", str(folder))
        chosen, entries = ([f for f in own if f not in unread] for own in (chosen, entries))
    if not chosen:
        hint = "; if its files have unusual extensions, name their format with --from"
        raise InputError(f"no documents in this folder{hint if files else ''}", str(folder))
    chosen = best_versions(chosen)
    if others := set(entries) - set(chosen):
        listed = _listed(others, folder, "file or folder", "files or folders")
        warn(f"passed over {listed}; name one to read it", str(folder))
    return chosen


def _listed(paths: set[Path], folder: Path, one: str, several: str) -> str:
    listed = first_few([str(path.relative_to(folder)) for path in sorted(paths)])
    return f"{len(paths):,} {one if len(paths) == 1 else several} ({listed})"


def would_be_read(file: Path, format: str | None) -> bool:
    """Whether a file in a folder is taken for documents of `format`, or of any format."""
    named, start = format_of_name(file), _start(file)
    header = start.partition("\n")[0]
    if _is_notice(file) or is_report(header) or is_viewer_page(start):
        return False
    if named in CONVERTED and not converted_format(file):
        named = None
    if _is_by_product(file, named):
        return False
    if format is not None:
        return format_of_name(file, [format]) is not None
    return named is not None or format_of_header(header) not in (None, "jsonl")


def converted_format(file: Path) -> str | None:
    """The one of `CONVERTED` that its extension names, unless its first line names another."""
    named = next((name for name in CONVERTED if has_suffix(file, describe(name))), None)
    if named and file.is_file() and format_of_header(_start(file).lstrip().partition("\n")[0]):
        return None
    return named


def distinct_names(files: Sequence[Path]) -> dict[Path, str]:
    """Each file's stem or, where stems clash, as much of its path as tells it from the others."""
    # The second document of `notes.csv` is `notes-2`, which `notes-2.csv` must leave to it.
    numbering = {file.stem for file in files if format_of_name(file) not in SINGLE}
    options = {file: _names(file, numbering) for file in files}
    uses = Counter(name for names in options.values() for name in set(names))
    return {
        file: next((name for name in names if uses[name] == 1), file.stem)
        for file, names in options.items()
    }


def _names(file: Path, numbering: set[str]) -> list[str]:
    folders = file.absolute().parent.parts[1:]
    numbered = NUMBERED.fullmatch(file.stem)
    endings = [file.name] if numbered and numbered[1] in numbering else [file.stem, file.name]
    starts = range(len(folders), -1, -1)
    return ["/".join([*folders[start:], ending]) for ending in endings for start in starts]


def _walk(folder: Path) -> Iterator[Path]:
    """What is not hidden, in sorted order. A linked or unreadable folder stands for itself."""
    _check_shards(folder)
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith("."):
            continue
        if os.access(entry, os.R_OK | os.X_OK) and not entry.is_symlink() and entry.is_dir():
            yield from _walk(entry)
        else:
            yield entry


def _check_shards(folder: Path) -> None:
    """The results of a run that stopped early must not pass for a whole corpus."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return
    match manifest:
        case {"settings": _, "shards": [*shards]}:
            found = {file.stem for file in folder.glob("part-*")}
            if missing := sum(f"part-{number:07}" not in found for number in range(len(shards))):
                raise InputError(
                    f"{missing:,} of {len(shards):,} shards are missing; repeat the command with "
                    "--ray to finish them, or name the part-* files to read those that are here",
                    str(folder),
                )


def _is_notice(file: Path) -> bool:
    return bool(NOTICE.fullmatch(file.stem)) and format_of_name(file) in (None, *PROSE)


def _is_by_product(file: Path, format: str | None) -> bool:
    """Word's lock on an open file, or a frame that a browser saved with a page."""
    page = file.parent.name.removesuffix("_files")
    if format == "html" and page != file.parent.name:
        return any((file.parent.parent / (page + end)).is_file() for end in (".html", ".htm"))
    return format in CONVERTED and file.name.startswith("~$")


def _start(file: Path) -> str:
    if not os.access(file, os.R_OK):
        return ""
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(1000)


def companions(annotation: Path) -> tuple[Path, Path]:
    """The text, and the record of the document that we wrote."""
    return annotation.with_suffix(".txt"), annotation.with_suffix(".bridging")


def annotation_beside(file: Path) -> Path | None:
    annotation = file.with_suffix(".ann") if file.suffix in (".txt", ".bridging") else None
    return annotation if annotation and annotation.is_file() else None
