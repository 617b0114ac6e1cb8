"""Markdown. The document's text is the file's, and only its prose has tokens.

Each character gets a `Role`. markdown-it gives the lines of a block, but no place for what is
inside it. Most of its tokens quote the source, and so can be found in turn. The rules for the
others are made to note where they end.
"""

import html
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline, autolink, backtick, image, link
from markdown_it.token import Token

from bridging_plugin.core.document import GAP, Document, Span
from bridging_plugin.formats.columns import shaped
from bridging_plugin.formats.source import Record, Source, parse_records
from bridging_plugin.formats.text import records
from bridging_plugin.text.tokenizer import check_length, check_tokens, tokenize

RUN = re.compile(rb"(.)\1*+", re.DOTALL)
# A word or its punctuation. Parsing is slow, so the limit counts these in the code too.
WORD = re.compile(r"\w[^\s|]*(?<![.,;:!?])|[.,;:!?](?!\S)")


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

Rule = Callable[[StateInline, bool], bool]
PLACED_RULES = {"backticks": backtick, "link": link, "image": image, "autolink": autolink}

# What sites add to Markdown: bare addresses, footnote marks, check boxes, alerts and heading ids.
URL_LETTER = r"[^\s<>\[\]()*`\"“”]"
NO_PROSE = re.compile(
    rf"(?i:\b(?:(?:https?|ftp)://|www\.))(?:{URL_LETTER}|\({URL_LETTER}*\))+(?<![.,;:!?'’_~])"
    r"|^ *:{3,} ?[\w-]*|\[\^[\w-]+\]|\A\[[ xX]\](?= )|\A\[![A-Z]+\]|\{#[\w-]+\}\Z",
    re.MULTILINE,
)
CODE_TAG = re.compile(r"<(/?)(code|kbd|pre|samp|script|style|svg|tt)(?=[\s>])", re.IGNORECASE)
BREAK_TAG = re.compile(
    r"</?(?:article|aside|blockquote|(?:fig)?caption|center|d[dlt]|details|div|figure|footer|h[1-6r]"
    r"|header|li|nav|[ou]l|p|section|summary|t[dhr]|table|title)[\s/>]",
    re.IGNORECASE,
)
HTML_PIECE = re.compile(
    r"""(?P<html_inline><!--.*?(?:-->|\Z)|<[/!?]?[a-z](?:"[^"<]*"|[^<>])*+>)|(?P<entity>&#?\w+;)"""
    r"|(?P<text>.[^<&]*)",
    re.DOTALL | re.IGNORECASE,
)
LINE_TAG = re.compile(r"<(?:br|img)\b", re.IGNORECASE)


class Role(IntEnum):
    BREAK = 0
    """Markup that ends a sentence."""
    SPACE = 1
    """Markup that parts words."""
    HIDDEN = 2
    """Markup that a reader does not see, such as the stars around a word."""
    PROSE = 3
    ENTITY = 4
    """A letter or apostrophe of a word, spelt as in `caf&eacute;`."""


STAND_INS = {Role.HIDDEN: "", Role.SPACE: " ", Role.BREAK: "\n\n"}


class _Run(NamedTuple):
    """Characters of the file that have one role, and what a reader sees of them."""

    start: int
    end: int
    role: Role
    seen: str


def read(source: Source, name: str) -> Iterator[Document]:
    return parse_records(records(source), parse, source.on_error)


def parse(record: Record) -> Document:
    text = "".join(record.lines)
    check_length(text, record.default_id)
    check_tokens(text, record.default_id, WORD)
    runs = list(_runs(text, _roles_in(text, record)))
    starts = list(accumulate((len(run.seen) for run in runs), initial=0))
    # A token is one stretch of the file, so markup inside a word divides it.
    cuts = [start for start, run in zip(starts, runs, strict=False) if run.role is Role.HIDDEN]
    prose = "".join(run.seen for run in runs)
    seen = tokenize(prose, record.default_id, boundaries=cuts, find_markup=False)

    def in_file(position: int) -> Span:
        index = bisect_right(starts, position) - 1
        start, end, role, _ = runs[index]
        own = start + position - starts[index]
        return (own, own + 1) if role is Role.PROSE else (start, end)

    spans = [(in_file(start)[0], in_file(end - 1)[1]) for start, end in seen.offsets]
    sentences = shaped([text[start:end] for start, end in spans], seen.sentences)
    return Document(seen.id, sentences, text, place=record.file, markup=list(_markup(text, spans)))


def _runs(text: str, roles: bytearray) -> Iterator[_Run]:
    for match in RUN.finditer(roles):
        (start, end), role = match.span(), Role(match[1][0])
        if role is Role.ENTITY:
            for entity in re.compile("&[^&]*").finditer(text, start, end):
                yield _Run(*entity.span(), role, html.unescape(entity[0]))
        else:
            yield _Run(start, end, role, STAND_INS.get(role, text[start:end]))


def _markup(text: str, tokens: list[Span]) -> Iterator[Span]:
    """All that lies between the tokens, less the white space at its edges."""
    done = 0
    for start, end in [*tokens, (len(text), len(text))]:
        if not GAP.fullmatch(gap := text[done:start]):
            yield start - len(gap.lstrip()), done + len(gap.rstrip())
        done = end


@cache
def parser() -> MarkdownIt:
    """CommonMark with GitHub's tables and strikethrough, footnotes and admonitions."""
    made = MarkdownIt("js-default", {"html": True}).disable("text_join")
    made.block.ruler.before("reference", "aside", _aside, {"alt": ["paragraph", "reference"]})
    for name, rule in PLACED_RULES.items():
        made.inline.ruler.at(name, _noting_end(rule))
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
    if match := FRONT_MATTER.match(text):
        lines = NEWLINE.split(match[2])[1:]
        outer = [line for line in lines if line[:1].strip() and line[0] not in "#-]}"]
        is_yaml = bool(outer) and all(map(KEY.match, outer))
        # After a blank line, `Note: …` is likelier a sentence than a setting.
        is_spaced_prose = is_yaml and not lines[0].strip() and outer[0][0].isupper()
        if match[1] == "+++" or (is_yaml and not is_spaced_prose):
            return match.end()
    return int(text.startswith("\ufeff"))


def _roles_in(text: str, record: Record) -> bytearray:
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
        own = _inline_roles(block)
        position, limit = max(done, starts[block.map[0]]), starts[block.map[1]]
        is_cell = opening.type in ("th_open", "td_open")
        pieces = _cell if is_cell else _lines
        for number, (inside, start, length) in enumerate(pieces(block, text, position, limit)):
            if number:
                _assign(roles, done, start, Role.HIDDEN if is_cell else Role.SPACE)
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


def _noting_end(rule: Rule) -> Rule:
    def noting(state: StateInline, silent: bool) -> bool:
        before = len(state.tokens)
        matched = rule(state, silent)
        if len(state.tokens) > before:
            state.tokens[-1].meta["end"] = state.pos
        return matched

    return noting


def _assign(roles: bytearray, start: int, end: int, role: Role) -> None:
    roles[start:end] = bytes([role]) * (end - start)


def _inline_roles(block: Token) -> bytearray:
    """A role for each character of the block's `content`."""
    source = block.content
    roles = bytearray([Role.SPACE]) * len(source)
    tokens = _html_tokens(source) if block.type == "html_block" else block.children or []
    for start, end, role in _pieces(source, tokens):
        _assign(roles, start, end, role)
    for match in NO_PROSE.finditer(source):
        if roles[match.start()] == Role.PROSE:
            _assign(roles, *match.span(), Role.SPACE)
    return roles


def _html_tokens(source: str) -> Iterator[Token]:
    """A block of HTML, in which Markdown has no meaning, as the tokens of a paragraph."""
    for piece in HTML_PIECE.finditer(source):
        if piece["entity"]:
            seen = html.unescape(piece[0])
            yield Token("text_special", "", 0, content=seen, markup=piece[0], info="entity")
        else:
            yield Token(str(piece.lastgroup), "", 0, content=piece[0])


def _pieces(source: str, tokens: Iterable[Token]) -> Iterator[tuple[int, int, Role]]:
    """A later one overrules an earlier. What they leave out, such as images, parts words."""
    end, in_address, code_starts = 0, False, dict[str, int]()
    for token in tokens:
        if "end" in token.meta:
            if token.type == "link_close" and token.markup != "autolink":
                yield end, token.meta["end"], Role.HIDDEN
            end, in_address = token.meta["end"], False
            continue
        if in_address or token.markup == "autolink":
            in_address = True  # Its text is normalised, and so quotes nothing.
            continue
        quoted = _quoted(token)
        start = source.index(quoted, end)
        end = start + len(quoted)
        if token.type == "html_inline" and (tag := CODE_TAG.match(quoted)):
            if not tag[1]:  # One that is never closed, as in "use a <code> tag", hides nothing.
                code_starts.setdefault(tag[2].lower(), start)
            elif tag[2].lower() in code_starts:
                yield code_starts.pop(tag[2].lower()), end, Role.SPACE
        else:
            yield from _piece(token, start, end)


def _quoted(token: Token) -> str:
    if token.type in ("text", "html_inline"):
        return token.content
    if token.type == "link_open":
        return "["
    return "\n" if token.type.endswith("break") else token.markup


def _piece(token: Token, start: int, end: int) -> Iterator[tuple[int, int, Role]]:
    if token.type == "text":
        yield start, end, Role.PROSE
    elif token.info == "escape":
        yield start, end - len(token.content), Role.HIDDEN
        yield end - len(token.content), end, Role.PROSE
    elif token.info == "entity":
        if token.content == "&":
            yield start, start + 1, Role.PROSE
            yield start + 1, end, Role.HIDDEN
        elif token.content.isalnum() or token.content in ("'", "’"):
            yield start, end, Role.ENTITY
    elif BREAK_TAG.match(token.content):
        yield start, end, Role.BREAK
    elif not token.type.endswith("break") and not LINE_TAG.match(token.content):
        yield start, end, Role.HIDDEN
