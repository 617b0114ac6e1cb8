"""A table's cells as Markdown or LaTeX. Names, in the header and the first column, stay text."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from tabulate import tabulate

from bridging_plugin.formats.listing import printable

# An underscore within a word, and an ampersand that starts no entity, mean nothing in Markdown.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "^": r"\^{}",
        "~": r"\~{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        '"': r"\texttt{\char34}",
        "`": r"\`{}",
        # At the start of a row, these would be taken for arguments of the `\\` before it.
        "[": "{[}",
        "*": "{*}",
    }
)


def markdown(header: Sequence[str], body: Iterable[Sequence[str]], note: str = "") -> str:
    rows = [[_in_markdown(name), *cells] for name, *cells in body]
    table = tabulate(rows, list(map(_in_markdown, header)), "github", disable_numparse=True)
    return f"{table}\n\n{_in_markdown(note)}" if note else table


def _in_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def latex(header: Sequence[str], body: Iterable[Sequence[str]], note: str = "") -> str:
    """A `tabular` that needs no package, with the note as a comment that can be its caption.

    To fit a page, columns share the first word of their titles, and intervals get their own line.
    """
    titles = [_in_latex(title).partition(" ") for title in header]
    groups = [(word, len(list(own))) for word, own in groupby(title[0] for title in titles)]
    rows = [
        [rf"\multicolumn{{{size}}}{{c}}{{{word}}}" if size > 1 else word for word, size in groups],
        [title[2] for title in titles],
    ]
    for name, *cells in body:
        parts = [_figures_in_latex(cell).partition(" [") for cell in cells]
        rows.append([_in_latex(name), *(part[0] for part in parts)])
        if any(part[2] for part in parts):
            rows.append(["", *(part[2] and rf"{{\scriptsize [{part[2]}}}" for part in parts)])
    lines = [" & ".join(row) + r" \\" for row in rows]
    return "\n".join(
        [
            *([f"% {_in_latex(note)}"] if note else []),
            r"{\footnotesize\setlength{\tabcolsep}{3pt}%",
            rf"\begin{{tabular}}{{l{'c' * (len(header) - 1)}}}",
            *[r"\hline", *lines[:2], r"\hline", *lines[2:], r"\hline"],
            r"\end{tabular}}",
        ]
    )


def _in_latex(text: str) -> str:
    # Two hyphens would become a dash.
    return re.sub("-(?=-)", "-{}", printable(text).translate(_LATEX))


def _figures_in_latex(cell: str) -> str:
    return re.sub(r"-(?=\d)|[+<]", r"$\g<0>$", cell).replace("±", r"$\pm$")


TABLE_FORMATS = {"markdown": markdown, "latex": latex}
