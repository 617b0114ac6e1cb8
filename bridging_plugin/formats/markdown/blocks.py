"""The role of each character in a Markdown file, from its blocks."""

import re
from collections.abc import Iterator
from itertools import pairwise

from markdown_it.token import Token

from bridging_plugin.errors import warn
from bridging_plugin.formats.markdown.inline import Role, assign, inline_roles, parser
from bridging_plugin.formats.source import Record

NEWLINE = re.compile(r"\r\n?|\n")
# YAML or TOML. Its first line has a key, which tells it from prose between two rules.
FRONT_MATTER = re.compile(
    r"\ufeff?(?:\s*(---|\+\+\+)[ \t]*[\r\n]+(?:#[^\r\n]*[\r\n]+)*+[\w\"'-]+[ \t]*[:=]"
    r".*?[\r\n](?:\1|\.\.\.)[ \t]*(?![^\r\n]))?",
    re.DOTALL,
)
UNSEEN_HTML = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|pre)\b.*?(?:</\1>|\Z)|<[^<>]*>|&#?\w+;", re.DOTALL | re.I
)


def roles_in(text: str, record: Record) -> bytearray:
    """A `Role` for each character. All that lies outside the blocks of prose ends a sentence."""
    body = match.end() if (match := FRONT_MATTER.match(text)) else 0
    starts = [body, *(newline.end() for newline in NEWLINE.finditer(text, body)), len(text)]
    first_line = len(NEWLINE.findall(text, 0, body))
    tokens = parser().parse(text[body:])
    _check(tokens, record, first_line)
    roles, done = bytearray(len(text)), 0
    for opening, block in pairwise(tokens):
        if block.type != "inline" or not block.content or block.map is None:
            continue
        own = inline_roles(block)
        position, limit = max(done, starts[block.map[0]]), starts[block.map[1]]
        is_cell = opening.type in ("th_open", "td_open")
        pieces = _cell if is_cell else _lines
        for number, (inside, start, length) in enumerate(pieces(block, text, position, limit)):
            if number:
                assign(roles, done, start, Role.HIDDEN if is_cell else Role.SPACE)
            done = start + length
            roles[start:done] = own[inside : inside + length]
    return roles


def _lines(block: Token, text: str, position: int, limit: int) -> Iterator[tuple[int, int, int]]:
    """Each line's place in the block, its place in the file, and its length."""
    for line in re.finditer(r"\S(?:.*\S)?", block.content):
        found = text.index(line[0], position, limit)
        newline = NEWLINE.search(text, found, limit)
        # The same characters may open the line too, as in `1. 1`.
        start = text.rindex(line[0], found, newline.start() if newline else limit)
        yield line.start(), start, len(line[0])
        position = start + len(line[0])


def _cell(block: Token, text: str, position: int, limit: int) -> Iterator[tuple[int, int, int]]:
    """As `_lines`, for the pieces between the backslashes that the parser took from each `\\|`."""
    start = text.index(block.content.replace("|", "\\|"), position, limit)
    for piece in re.finditer(r"\|[^|]*|[^|]+", block.content):
        start += piece[0].startswith("|")
        yield piece.start(), start, len(piece[0])
        start += len(piece[0])


def _check(tokens: list[Token], record: Record, first_line: int) -> None:
    """Speak of the words that a page would show, but that are not read."""
    deepest, hiding = parser().options["maxNesting"] - 1, []
    for token in tokens:
        line = first_line + (token.map[0] if token.map else 0)
        if token.level >= deepest:
            raise record.error("lists or quotations are nested too deeply; try --from text", line)
        if token.type == "html_block" and re.search(r"\w", UNSEEN_HTML.sub("", token.content)):
            hiding.append(line)
    if hiding:
        cause = f"the words in a block of HTML are not read: {len(hiding):,} here"
        warn(f"{cause}; a blank line after a tag ends such a block", record.place(hiding[0]))
