"""`limbtrack open`."""

from pathlib import Path
from typing import Annotated

import typer

from limbtrack.cli.options import Fps


def command(
    path: Annotated[
        Path | None,
        typer.Argument(metavar="VIDEO|DIR", help="A video, a project, or a folder to choose from."),
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="The port; any free one if left out.")
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the page's address.")
    ] = False,
    fps: Fps = None,
) -> None:
    """Mark, track, check and export in your browser. Ctrl-C ends it."""
    from limbtrack.app.server import serve

    serve(path, port, open_browser=not no_browser, fps=fps)
