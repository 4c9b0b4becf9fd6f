"""`limbtrack compare`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from limbtrack.cli.console import progress_bar, say
from limbtrack.cli.options import Every, Fps, Frames, MarksFile, Output, Seconds, SettingsFile

# A score's field, its heading, and its decimals.
_COLUMNS = (
    ("frames_per_second", "frames/s", 1),
    ("found", "found", 2),
    ("J", "J", 3),
    ("F", "F", 3),
    ("centroid_error_px", "centroid px", 1),
)


def command(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="VIDEO|DIR",
            help="A video file, a folder of images, or a project, with its marks and time range.",
        ),
    ],
    output: Output,
    marks: MarksFile = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="Each is a method, METHOD:PRESET, METHOD:FILE.toml or jseg. "
            "If left out, jseg and every method but sam.",
        ),
    ] = None,
    truth: Annotated[
        Path | None,
        typer.Option(
            metavar="MASKS",
            help="A folder of true masks for some frames, as `export masks` writes them.",
        ),
    ] = None,
    settings: SettingsFile = None,
    frames: Frames = None,
    seconds: Seconds = None,
    every: Every = None,
    fps: Fps = None,
) -> None:
    """Run several methods on the same marks, and write a table and a side-by-side video."""
    from limbtrack.api import comparing

    comparison = comparing.compare(
        source,
        marks,
        output,
        methods=",".join(methods or comparing.DEFAULT_METHODS),
        truth=truth,
        settings=settings,
        frames=frames,
        seconds=seconds,
        every=every,
        fps=fps,
        steps=progress_bar,
    )
    columns = _COLUMNS if truth else _COLUMNS[:2]
    width = max(map(len, ["method", *comparison.projects]))
    say("method".ljust(width) + "".join(f"{heading:>13}" for _, heading, _ in columns))
    for score in comparison.scores:
        if score.name is None:
            cells = (_cell(getattr(score, field), decimals) for field, _, decimals in columns)
            say(score.method.ljust(width) + "".join(f"{cell:>13}" for cell in cells))
    say(f"Wrote {comparison.table}, with a row for each part, and {comparison.video}")


def _cell(value: float, decimals: int) -> str:
    return "-" if math.isnan(value) else f"{value:.{decimals}f}"
