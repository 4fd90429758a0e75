"""Results as aligned text."""

from collections.abc import Sequence

from tabulate import tabulate


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first column is aligned left, and the others right."""
    cells = [[name, *(figure.rjust(8) for figure in figures)] for name, *figures in rows]
    aligned = ["left", *["right"] * (len(rows[0]) - 1)]
    return tabulate(cells, tablefmt="plain", colalign=aligned, disable_numparse=True, preserve_whitespace=True)
