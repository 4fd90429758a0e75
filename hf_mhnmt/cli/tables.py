"""Results as aligned text."""

from collections.abc import Sequence


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first column is aligned left, and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    def line(name: str, *cells: str) -> str:
        figures = (cell.rjust(max(10, width + 2)) for cell, width in zip(cells, widths[1:], strict=True))
        return (name.ljust(widths[0]) + "".join(figures)).rstrip()

    return "\n".join(line(*row) for row in rows)
