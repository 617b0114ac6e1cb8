"""A command's result as aligned tables."""

from collections.abc import Iterable, Iterator, Sequence

from bridging_plugin.formats.listing import printable


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """A blank line and the table. Names are on the left, and values right-aligned."""
    lines = [[_cell(value) for value in row] for row in (header, *rows)]
    first, *others = (max(map(len, column)) for column in zip(*lines, strict=True))
    yield ""
    for name, *values in lines:
        yield "  ".join([name.ljust(first), *map(str.rjust, values, others)]).rstrip()


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def _cell(value: object) -> str:
    """Floats are shares, and are shown as percentages; integers are counts."""
    if isinstance(value, float):
        return percent(value)
    return f"{value:,}" if isinstance(value, int) else printable(str(value))
