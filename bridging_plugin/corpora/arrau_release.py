"""Finding the documents of an ARRAU release, in folders and in zip files."""

from contextlib import ExitStack
from pathlib import Path

from bridging_plugin.corpora.mmax import Project
from bridging_plugin.corpora.releases import DETECTION_DEPTH, find_files, folder_above
from bridging_plugin.corpora.zipped import names_in, open_zip
from bridging_plugin.errors import InputError, warn
from bridging_plugin.formats.source import OnError, report

PHRASE_FILE = "_phrase_level.xml"
LEVEL_FILES = (PHRASE_FILE, "_coref_level.xml")
DOCUMENT_FILES = (".header", ".mmax", *LEVEL_FILES)


def is_release(path: Path) -> bool:
    if path.is_file() and path.name.endswith((".mmax", "_coref_level.xml")):
        folder, name = _document_of(path)
        return any(folder.glob(f"*/{name}{PHRASE_FILE}"))
    # Only the folder's own zip files count, or a folder of several corpora would be taken for one.
    return any(find_files(path, (".header", PHRASE_FILE), DETECTION_DEPTH)) or any(
        map(_has_phrases, find_files(path, ".zip", depth=0))
    )


def find_projects(path: Path, archives: ExitStack, on_error: OnError) -> list[Project]:
    """The documents at or below `path`, each once. Zip files stay open until `archives` closes."""
    places = set(map(_document_of, find_files(path, DOCUMENT_FILES)))
    projects = [Project(*place) for place in places]
    for file in find_files(path, ".zip"):
        try:
            projects += _zipped(file, archives, {project.name for project in projects})
        except InputError as error:
            report(error, on_error)
    if (vpc := _repeated_folder(path, set(map(_folder, projects)))) is not None:
        warn("left out, since its documents are also in RST_DTreeBank", str(vpc))
        projects = [project for project in projects if not _folder(project).is_relative_to(vpc)]
    return sorted(projects, key=lambda project: (_folder(project), project.name))


def _has_phrases(file: Path) -> bool:
    try:
        return any(name.endswith(PHRASE_FILE) for name in names_in(file))
    except InputError:
        return "arrau" in file.name.lower()  # Reading it will say what is wrong.


def _zipped(file: Path, archives: ExitStack, known: set[str]) -> list[Project]:
    """A zip file's documents, unless all are `known`, as where it was unpacked beside itself."""
    names = [name for name in names_in(file) if name.endswith(DOCUMENT_FILES)]
    places = {_document_of(file / name) for name in names}
    if known.issuperset(name for _, name in places):
        cause = "its documents are also outside it" if places else "it holds no ARRAU document"
        warn(f"left out, since {cause}", str(file))
        return []
    top = archives.enter_context(open_zip(file))
    if not all(folder.is_relative_to(file) for folder, _ in places):
        raise InputError("it has levels that are in no markables/ folder", str(file))
    return [Project(top.joinpath(*folder.relative_to(file).parts), name) for folder, name in places]


def _document_of(file: Path) -> tuple[Path, str]:
    """The MMAX2 folder and the name of the document that `file` is part of."""
    if file.name.endswith(LEVEL_FILES):
        return folder_above(file), file.name.rsplit("_", 2)[0]
    return file.parent, file.stem


def _folder(project: Project) -> Path:
    return Path(str(project.folder))


def _repeated_folder(path: Path, folders: set[Path]) -> Path | None:
    """The release's `VPC` folder, a subset of RST, if both are about to be read."""
    below = {above for folder in folders for above in (folder, *folder.parents)}
    below -= {path, *path.parents}
    if any(folder.name == "RST_DTreeBank" for folder in below):
        return min((folder for folder in below if folder.name == "VPC"), default=None)
    return None
