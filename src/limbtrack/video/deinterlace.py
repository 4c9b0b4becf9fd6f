"""One whole picture from the first field of each interlaced frame."""

from collections import deque
from collections.abc import Iterator
from itertools import groupby

import av
from av.filter import Graph


def deinterlaced(
    frames: Iterator[tuple[int, av.VideoFrame]],
) -> Iterator[tuple[int, av.VideoFrame]]:
    """The filter looks one frame back and one ahead, so it lasts as long as the format does."""
    for _, run in groupby(
        frames, lambda item: (item[1].width, item[1].height, item[1].format.name)
    ):
        graph = None
        numbers: deque[int] = deque()
        for number, frame in run:
            graph = graph or _graph(frame)
            frame.pts = number
            numbers.append(number)
            graph.vpush(frame)
            yield from _ready(graph, numbers)
        if graph:
            graph.vpush(None)
            yield from _ready(graph, numbers)


def _graph(frame: av.VideoFrame) -> Graph:
    graph = Graph()
    source = graph.add(
        "buffer",
        video_size=f"{frame.width}x{frame.height}",
        pix_fmt=frame.format.name,
        time_base="1/25",
        colorspace=str(int(frame.colorspace)),
        range=str(int(frame.color_range)),
    )
    yadif = graph.add("yadif", mode="send_frame", deint="interlaced")
    graph.link_nodes(source, yadif, graph.add("buffersink")).configure()
    return graph


def _ready(graph: Graph, numbers: deque[int]) -> Iterator[tuple[int, av.VideoFrame]]:
    while numbers:
        try:
            frame = graph.vpull()
        except (av.BlockingIOError, av.EOFError):
            return
        yield numbers.popleft(), frame
