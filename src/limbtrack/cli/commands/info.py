"""`limbtrack info`."""

from contextlib import closing
from typing import Annotated

import typer

from limbtrack.cli.console import progress_bar, say
from limbtrack.cli.options import Fps, VideoArgument


def command(
    video: VideoArgument,
    fps: Fps = None,
    check: Annotated[
        bool, typer.Option("--check", help="Decode every frame, and count the damaged ones.")
    ] = False,
) -> None:
    """Show how a video will be read: its size, frames, times and sound."""
    from limbtrack.video.source import open_video
    from limbtrack.video.summary import summarise

    with open_video(video, fps) as opened:
        facts = summarise(opened)
        if check:
            frames = opened.read(range(len(opened)), (64, 64))
            with progress_bar("Checking") as progress, closing(frames):
                for done, _ in enumerate(frames, 1):
                    progress(done, len(opened))
            facts["damaged"] = f"{len(opened.damaged)} frames" if opened.damaged else "none"
    for label, text in facts.items():
        say(f"{label + ':':<13}{text}")
