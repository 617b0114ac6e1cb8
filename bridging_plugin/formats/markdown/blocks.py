"""The role of each character in a Markdown file, from its blocks."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from bridging_plugin.formats.markdown.inline import Role, assign, inline_roles, note_ends
from bridging_plugin.formats.source import Record

NEWLINE = re.compile(r"\r\n?|\n")
FRONT_MATTER = re.compile(
    r"\ufeff?\s*+(---|\+\+\+)[ \t]*([\r\n].*?)(?<=[\r\n])(?:\1|\.\.\.)[ \t]*(?![^\r\n])", re.DOTALL
)
KEY = re.compile(r"""["']?[\w$@][\w./-]*(?: [\w./-]+){0,3}["']?[ \t]*[:=]""")
# The first line of a footnote, or of MkDocs' admonitions and tabs. The rest is indented by four.
FOOTNOTE = re.compile(r"\[\^[^\s\]]+\]:[ \t]*")
ADMONITION = re.compile(
    r"""(?:(?:!!!|\?\?\?\+?) +[\w-]+(?: inline(?: end)?)?|===[+!]?(?= +"))(.*)"""
)


@cache
def parser() -> MarkdownIt:
    """CommonMark with GitHub's tables and strikethrough, footnotes and admonitions."""
    made = MarkdownIt("js-default", {"html": True}).disable("text_join")
    made.block.ruler.before("reference", "aside", _aside, {"alt": ["paragraph", "reference"]})
    note_ends(made)
    return made


def _aside(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """The rule for a footnote or an admonition, whose indented blocks are prose and not code."""
    place = state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line]
    footnote, admonition = FOOTNOTE.match(*place), ADMONITION.match(*place)
    if state.is_code_block(line) or not (footnote or admonition):
        return False
    if silent:
        return True
    before = state.blkIndent, state.bMarks[line], state.tShift[line], state.sCount[line]
    state.blkIndent = state.sCount[line] + 4
    state.push("aside_open", "aside", 1)
    if footnote:
        state.bMarks[line], state.tShift[line] = footnote.end(), 0
        state.sCount[line] = state.blkIndent
        state.md.block.tokenize(state, line, end)
    elif admonition:
        title = state.push("inline", "", 0)
        title.content, title.map, title.children = admonition[1].strip(' \t"'), [line, line + 1], []
        state.line = line + 1
        state.md.block.tokenize(state, line + 1, end)
    state.push("aside_close", "aside", -1)
    state.blkIndent, state.bMarks[line], state.tShift[line], state.sCount[line] = before
    return True


def _body_start(text: str) -> int:
    """After the front matter, if the lines between the first two rules are settings."""
    match = FRONT_MATTER.match(text)
    if match is None:
        return int(text.startswith("\ufeff"))
    lines = NEWLINE.split(match[2])[1:]
    outer = [line for line in lines if line[:1].strip() and line[0] not in "#-]}"]
    is_yaml = bool(outer) and all(map(KEY.match, outer))
    # After a blank line, `Note: …` is likelier a sentence than a setting.
    is_spaced_prose = is_yaml and not lines[0].strip() and outer[0][0].isupper()
    if match[1] == "+++" or (is_yaml and not is_spaced_prose):
        return match.end()
    return int(text.startswith("\ufeff"))


def roles_in(text: str, record: Record) -> bytearray:
    """A `Role` for each character. All that lies outside the blocks of prose ends a sentence."""
    body = _body_start(text)
    starts = [body, *(newline.end() for newline in NEWLINE.finditer(text, body)), len(text)]
    first_line = len(NEWLINE.findall(text, 0, body))
    tokens = parser().parse(text[body:])
    _check_depth(tokens, record, first_line)
    roles, done = bytearray(len(text)), 0
    for opening, block in pairwise([Token("start", "", 0), *tokens]):
        if block.type not in ("inline", "html_block") or not block.content or block.map is None:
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


def _check_depth(tokens: list[Token], record: Record, first_line: int) -> None:
    """The parser passes over what lies deeper."""
    deepest = parser().options["maxNesting"] - 1
    for token in tokens:
        if token.level >= deepest:
            line = first_line + (token.map[0] if token.map else 0)
            raise record.error("lists or quotations are nested too deeply; try --from text", line)
