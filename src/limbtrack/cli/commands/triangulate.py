"""`limbtrack triangulate`."""

from pathlib import Path
from typing import Annotated

import typer

from limbtrack.cli.console import progress_bar, say
from limbtrack.cli.options import Offsets, Output


def command(
    projects: Annotated[
        list[Path],
        typer.Argument(
            metavar="DIR", help="Each camera's project, in the order of their sorted names."
        ),
    ],
    calibration: Annotated[
        Path, typer.Option(metavar="FILE", help="From `limbtrack calibrate`, Anipose or Pose2Sim.")
    ],
    output: Output,
    offsets: Offsets = None,
    skeleton: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="TOML of links, in place of the templates' links."),
    ] = None,
    refind: Annotated[
        bool, typer.Option(help="Go back to the videos where tracks are lost or disagree.")
    ] = True,
    tolerance: Annotated[
        float,
        typer.Option(
            metavar="PERCENT", help="Leave out a view that misses by more of the diagonal."
        ),
    ] = 1.0,
    up: Annotated[
        str | None,
        typer.Option(metavar="AXIS", help="The calibration's upward axis, such as z or -y."),
    ] = None,
    units: Annotated[
        str | None, typer.Option(metavar="UNIT", help="The calibration's lengths: m, cm or mm.")
    ] = None,
) -> None:
    """Reconstruct in 3D the parts and points that share a name across projects."""
    from limbtrack.api import triangulating

    with progress_bar("Finding points again") as progress:
        result = triangulating.triangulate(
            projects,
            calibration,
            output,
            offsets=offsets,
            skeleton=skeleton,
            refind=refind,
            tolerance=tolerance,
            up=up,
            units=units,
            progress=progress,
        )
    for source in result.sources:
        say(f"{source.camera.name}: {source.project.name}, starting at {source.offset:z.3f} s")
    say(f"Wrote {output / 'tracks3d.csv'}")
