"""Gate usage and LSScore as pictures."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ..atomic import new_file


def write_heat_maps(result: dict[str, Any], path: Path) -> None:
    """A map of usage by language and sub-layer for each model, and one of LSScore. The ending gives the format."""
    panels = [
        (f"{name}: share of open gates", usage["languages"], {"cmap": "Blues", "vmin": 0, "vmax": 1})
        for name, usage in result["models"].items()
    ]
    if result["ls_score"]:
        panels.append(("Usage less budget", {"LSScore": result["ls_score"]}, {"cmap": "RdBu", "vmin": -1, "vmax": 1}))
    heights = [0.3 * len(rows) + 0.3 for _, rows, _ in panels]
    columns = max(len(row) for _, rows, _ in panels for row in rows.values())
    figure = Figure(figsize=(0.3 * columns + 3, sum(heights) + 1.9 * len(panels)), layout="constrained")
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
    for axes, (title, rows, colours) in zip(grid[:, 0], panels, strict=True):
        image = axes.imshow([list(row.values()) for row in rows.values()], aspect="auto", **colours)
        sublayers = list(next(iter(rows.values())))
        axes.set_xticks(range(len(sublayers)), sublayers, rotation=90, fontsize=8)
        axes.set_yticks(range(len(rows)), list(rows))
        axes.set_title(title, loc="left", fontsize=10, parse_math=False)
        figure.colorbar(image, ax=axes, aspect=6)
    with new_file(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=120)
