"""ARRAU (Uryupina et al. 2020), in MMAX2: any domain, any folder of the RST split, or one document.

The values listed here are those of the public GNOME and Pear Stories files and of the corpus's
documentation. Any other is an error.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from xml.etree.ElementTree import Element

from bridging_plugin.core.document import (
    BridgingLink,
    Document,
    Extent,
    Mention,
    NamedEntity,
    SplitAntecedent,
)
from bridging_plugin.corpora import Corpus
from bridging_plugin.corpora.mmax import EMPTY, Level, Project, sentence_bounds, split_at
from bridging_plugin.corpora.releases import (
    DETECTION_DEPTH,
    find_files,
    folder_above,
    names_in,
    nothing_found,
    numbered,
    open_zip,
    read_each,
    tally,
)
from bridging_plugin.errors import InputError, warn
from bridging_plugin.formats.source import OnError, Source, errors_at

ARRAU = Corpus(name="arrau", format="arrau", variable="ARRAU_DIR")
# The domains GNOME and Pear Stories, which stay zipped.
ARRAU_OPEN = Corpus(
    name="arrau_open",
    format="arrau",
    variable="ARRAU_OPEN_DIR",
    repository="https://github.com/arrauproject/data",
    commit="764d5e53c10656ff1858503c1d32752b03241174",
    files=("ARRAU2.1_Gnome_Subset2.zip", "ARRAU2.1_Pear_Stories.zip", "LICENSE"),
    folder="arrau",
)

STATUSES = ("bridging", "old", "new", "non_referring")

# Models and rules may read these. All others stay out, since they tell of coreference or status:
# `object` and `on_map`, for instance, name the referent.
ATTRIBUTES = ("gender", "number", "person", "category", "generic", "gram_fnc")

UNDECIDED = frozenset({"undef_reference", "unmarked"})
REFERENCES = UNDECIDED | {"new", "old", "non_referring"}
RELATIONS = frozenset(
    """subset subset-inv poss poss-inv element element-inv other other-inv undersp-rel
    unknown""".split()  # noqa: SIM905
)
# An ambiguous markable repeats its attributes with a suffix.
READINGS = ("", "_2")

PHRASE_FILE = "_phrase_level.xml"
LEVEL_FILES = (PHRASE_FILE, "_coref_level.xml")
DOCUMENT_FILES = (".header", ".mmax", *LEVEL_FILES)


def recognises(path: Path) -> bool:
    if path.is_file() and path.name.endswith((".mmax", "_coref_level.xml")):
        folder, name = _document_of(path)
        return any(folder.glob(f"*/{name}{PHRASE_FILE}"))
    # Only the folder's own zip files count, or a folder of several corpora would be taken for one.
    return any(find_files(path, (".header", PHRASE_FILE), DETECTION_DEPTH)) or any(
        map(_has_phrases, find_files(path, ".zip", depth=0))
    )


def read(source: Source, name: str) -> Iterator[Document]:
    """The documents at or below `path`."""
    path, on_error = Path(source.name), source.on_error
    with ExitStack() as archives:
        projects = _find_projects(path, archives, on_error)
        if not projects:
            expected = "ARRAU document (a .header file, with Basedata/ and markables/)"
            raise nothing_found(path, expected)
        yield from read_each(projects, _read, on_error)


def _read(project: Project) -> Document:
    tokens, words = project.read_words()
    bounds = sentence_bounds(project.level("sentence", words), len(tokens))
    coref = project.level("coref", words)
    phrase = project.optional_level("phrase", words)
    levels = [coref] if phrase is None else [phrase, coref]
    chains = coref.chains()
    by_extent: dict[Extent, Mention] = {}
    owners: dict[Extent, Level] = {}
    markables = []  # Each span's, from the first level that has the span.
    for level in levels:
        for markable, extent in level.extents.items():
            if extent not in owners:
                owners[extent] = level
                by_extent[extent] = _mention(level, markable, chains.get(extent))
            elif owners[extent] is level:
                cause = "a second markable has this span; the two are one mention"
                tally(cause, level.place(markable))
            if owners[extent] is level:
                markables.append((level, markable))
    # Where the corpus is undecided, the chains tell old from new. Bridging comes first.
    mentions = numbered(by_extent.values())
    links, splits = _relations(markables, levels, by_extent)
    for link in links:
        link.anaphor.status = "bridging"

    tags = _token_values(project.optional_level("pos", words), "tag", len(tokens))
    lemmas = _token_values(project.optional_level("morph", words), "lemma", len(tokens))
    return Document(
        id=project.name,
        sentences=split_at(bounds, tokens),
        mentions=mentions,
        bridging=links,
        split_antecedents=splits,
        # The corpus writes Penn tags in lower case.
        tags=split_at(bounds, [tag.upper() for tag in tags]) if tags else None,
        lemmas=split_at(bounds, lemmas) if lemmas else None,
        named_entities=_named_entities(project.optional_level("enamex", words)),
        place=str(levels[0].path),
    )


def _mention(level: Level, markable: Element, chain: str | None) -> Mention:
    values, extent = markable.attrib, level.extents[markable]
    reference = level.choice(markable, "reference", REFERENCES)
    minimal = None
    if values.get("min_ids") not in EMPTY:
        runs = level.extent(markable, "min_ids")
        if extent[0][0] <= runs[0][0] and runs[-1][1] <= extent[-1][1]:
            minimal = (runs[0][0], runs[-1][1])
    return Mention.over(
        extent,
        entity=chain,
        status=None if reference in UNDECIDED else reference,
        minimal=minimal,
        referring=reference != "non_referring",
        attributes={name: values[name] for name in ATTRIBUTES if name in values},
    )


def _relations(
    markables: list[tuple[Level, Element]], levels: list[Level], mentions: dict[Extent, Mention]
) -> tuple[list[BridgingLink], list[SplitAntecedent]]:
    """The bridging links and split antecedents of both readings, each once, in text order."""
    links: dict[tuple[Extent, Extent], BridgingLink] = {}
    splits: dict[tuple[Extent, ...], SplitAntecedent] = {}
    for level, markable in markables:
        values, extent = markable.attrib, level.extents[markable]
        for reading in READINGS:
            if (
                values.get("related_object" + reading, "no") != "no"
                or values.get("related_phrase" + reading) not in EMPTY
            ):
                targets, types = _related(level, markable, reading, levels)
                for target in targets:
                    link = BridgingLink(mentions[extent], mentions[target], list(types))
                    link.extra = {"reading": 2} if reading else {}
                    links.setdefault((extent, target), link)
            attribute = "multiple_phrase_antecedents" + reading
            if targets := _other_targets(level, markable, attribute, levels):
                split = SplitAntecedent(mentions[extent], [mentions[t] for t in targets])
                splits.setdefault((extent, *targets), split)
    return (
        [links[key] for key in sorted(links, key=lambda key: key[0])],
        [splits[key] for key in sorted(splits)],
    )


def _related(
    level: Level, markable: Element, reading: str, levels: list[Level]
) -> tuple[list[Extent], list[str]]:
    """The antecedents and relation of a markable that is marked as bridging in some way."""
    flag, pointer, relation = (f"related_{name}{reading}" for name in ("object", "phrase", "rel"))
    if markable.get(flag, "yes") != "yes":
        raise level.error(
            markable,
            f"unexpected {flag}={markable.get(flag)!r} with {pointer}={markable.get(pointer)!r}; "
            "expected yes with an antecedent, or no without",
        )
    if markable.get(pointer) in EMPTY:
        tally(f"{flag} is yes, but {pointer} is empty; there is no link", level.place(markable))
    typed = markable.get(relation) not in EMPTY
    types = [level.choice(markable, relation, RELATIONS)] if typed else []
    return _other_targets(level, markable, pointer, levels), types


def _other_targets(
    level: Level, markable: Element, attribute: str, levels: list[Level]
) -> list[Extent]:
    targets = level.targets(markable, attribute, *levels)
    if (own := level.extents[markable]) in targets:
        tally(f"{attribute} points at the markable's own span; left out", level.place(markable))
    return [target for target in targets if target != own]


def _token_values(level: Level | None, attribute: str, token_count: int) -> list[str] | None:
    """A value per token, from a level that has a markable for each word."""
    if level is None or not level.markables:
        return None
    values = {markable.get("span"): markable.get(attribute) for markable in level.markables}
    found = [value for word in level.words if (value := values.get(word)) is not None]
    if len(found) != token_count:
        word = next(word for word in level.words if values.get(word) is None)
        kind = f"has no {attribute}, so the {level.name} level is left out"
        tally(f"{word} {kind}", str(level.path), kind)
        return None
    return found


def _named_entities(level: Level | None) -> list[NamedEntity] | None:
    if level is None:
        return None
    return sorted(
        NamedEntity(extent[0][0], extent[-1][1], level.required(markable, "tag"))
        for markable, extent in level.extents.items()
    )


def _find_projects(path: Path, archives: ExitStack, on_error: OnError) -> list[Project]:
    """The documents at or below `path`, each once. Zip files stay open until `archives` closes."""
    places = set(map(_document_of, find_files(path, DOCUMENT_FILES)))
    projects = [Project(*place) for place in places]
    for file in find_files(path, ".zip"):
        with errors_at(str(file), on_error):
            projects += _zipped(file, archives, {project.name for project in projects})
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
