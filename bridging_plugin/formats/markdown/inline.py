"""The role of each character in a paragraph, heading or cell of Markdown.

markdown-it gives the lines of a block, but no place for what is inside it. Most of its tokens quote
the source, and so can be found in turn. The rules for the others are made to note where they end.
"""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

Rule = Callable[[StateInline, bool], bool]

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


def note_ends(parser: MarkdownIt) -> None:
    for name, rule in [
        ("backticks", rules_inline.backtick),
        ("link", rules_inline.link),
        ("image", rules_inline.image),
        ("autolink", rules_inline.autolink),
    ]:
        parser.inline.ruler.at(name, _noting_end(rule))


def _noting_end(rule: Rule) -> Rule:
    def noting(state: StateInline, silent: bool) -> bool:
        before = len(state.tokens)
        matched = rule(state, silent)
        if len(state.tokens) > before:
            state.tokens[-1].meta["end"] = state.pos
        return matched

    return noting


def assign(roles: bytearray, start: int, end: int, role: Role) -> None:
    roles[start:end] = bytes([role]) * (end - start)


def inline_roles(block: Token) -> bytearray:
    """A role for each character of the block's `content`."""
    source = block.content
    roles = bytearray([Role.SPACE]) * len(source)
    tokens = _html_tokens(source) if block.type == "html_block" else block.children or []
    for start, end, role in _pieces(source, tokens):
        assign(roles, start, end, role)
    for match in NO_PROSE.finditer(source):
        if roles[match.start()] == Role.PROSE:
            assign(roles, *match.span(), Role.SPACE)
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
