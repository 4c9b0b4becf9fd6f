"""`limbtrack calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from limbtrack.cli.console import progress_bar, say
from limbtrack.cli.options import Fps, Offsets


def command(
    videos: Annotated[
        list[Path], typer.Argument(metavar="VIDEO", help="Each camera's video of the board.")
    ],
    board: Annotated[Path, typer.Option(metavar="FILE", help="TOML that describes the board.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The calibration to write.")
    ],
    offsets: Offsets = None,
    flat: Annotated[
        bool,
        typer.Option("--flat", help="The board lies level at first, which fixes the vertical."),
    ] = False,
    fps: Fps = None,
) -> None:
    """Calibrate several cameras from videos of a ChArUco board or a chessboard."""
    from limbtrack.api import calibrating

    with progress_bar("Finding the board") as progress:
        result = calibrating.calibrate(
            videos, board, output, offsets=offsets, flat=flat, fps=fps, progress=progress
        )
    width = max(len("camera"), *(len(verdict.camera) for verdict in result.verdicts))
    say(f"{'camera':<{width}}  error_px  pictures  coverage  offset_s")
    for verdict, offset in zip(result.verdicts, result.offsets, strict=True):
        say(
            f"{verdict.camera:<{width}}  {verdict.error:8.2f}  {verdict.views:8}  "
            f"{verdict.coverage:8.0%}  {offset:z8.3f}"
        )
    say(f"Wrote {output}; the reprojection error is {result.calibration.error:.2f} px RMS")
