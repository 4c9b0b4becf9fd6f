"""Joining the marks of two parts into those of one."""

from collections.abc import Callable
from dataclasses import replace

from limbtrack.model import Marks, Mask, PartMark, Size
from limbtrack.project.marks import renamed


def merged(
    marks: Marks, name: str, into: str, size: Size, area: Callable[[str, int], Mask | None]
) -> Marks:
    """`marks` with part `name` made a piece of `into`. `area` gives a part's result on a frame.

    A mark of one alone would say that the other is no piece of the whole, so the other's result
    on that frame joins it.
    """
    pair = {(mark.name, mark.frame): mark for mark in marks.parts if mark.name in (name, into)}
    joined = {}
    for frame in {frame for _, frame in pair}:
        pieces = []
        for piece in (into, name):
            mark = pair.get((piece, frame))
            if mask := area(piece, frame):
                pieces.append(PartMark(into, frame, mask=mask))
            elif mark and not mark.hidden:
                pieces.append(mark)
        joined[frame] = _union(into, frame, pieces, size)
    parts = {
        (into if mark.name == name else mark.name, mark.frame): mark for mark in marks.parts
    } | {(into, frame): mark for frame, mark in joined.items()}
    return Marks(tuple(parts.values()), renamed(marks, name, into).points)


def _union(name: str, frame: int, pieces: list[PartMark], size: Size) -> PartMark:
    if len(pieces) < 2:
        return replace(pieces[0], name=name) if pieces else PartMark(name, frame, hidden=True)
    one, other = pieces
    clicks, box, mask = one.clicks + other.clicks, None, one.mask or other.mask
    if one.mask and other.mask:
        mask = Mask.crop(one.mask.full(size) | other.mask.full(size))
    if one.box and other.box:
        (a, b, c, d), (e, f, g, h) = one.box, other.box
        box = min(a, e), min(b, f), max(c, g), max(d, h)
    for piece in pieces:
        if piece.box and not (piece.clicks or piece.strokes or piece.mask):
            # A box that is dropped or widened no longer says where its piece lies.
            x0, y0, x1, y1 = piece.box
            x, y = max(x0, 0) + min(x1, size[0] - 1), max(y0, 0) + min(y1, size[1] - 1)
            clicks += ((x / 2, y / 2),)
    return PartMark(name, frame, clicks, one.strokes + other.strokes, box=box, mask=mask)
