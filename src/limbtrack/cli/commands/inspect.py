"""`limbtrack inspect`."""

from typing import Annotated

import typer

from limbtrack.cli.console import say
from limbtrack.cli.options import Output, Preset, SettingsFile, VideoArgument


def command(
    video: VideoArgument,
    output: Output,
    frame: Annotated[int, typer.Option("--frame", metavar="N", help="Counted from 0.")] = 0,
    preset: Preset = None,
    settings: SettingsFile = None,
) -> None:
    """Write a labelled picture of each stage of the segmentation, for one frame."""
    from limbtrack.api import inspecting

    overview, *stages = inspecting.inspect(video, frame, output, preset=preset, settings=settings)
    say(f"Wrote {len(stages)} pictures in {output}; {overview.name} shows them all")
