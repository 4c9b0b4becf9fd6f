"""`limbtrack segment`."""

from pathlib import Path
from typing import Annotated

import typer

from limbtrack.cli.console import progress_bar, say
from limbtrack.cli.options import Output, Preset, SettingsFile


def command(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT", help="Images, videos or folders of frames.")
    ],
    output: Output,
    preset: Preset = None,
    settings: SettingsFile = None,
) -> None:
    """Divide images or videos into regions, written as 16-bit label PNGs."""
    from limbtrack.api import segmenting

    with progress_bar("Segmenting") as progress:
        paths = segmenting.segment(
            inputs, output, preset=preset, settings=settings, progress=progress
        )
    say(f"Wrote {paths[0]}" if len(paths) == 1 else f"Wrote {len(paths)} results in {output}")
