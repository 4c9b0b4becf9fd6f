"""`masks/000000.png` and on: a palette PNG a frame, in which parts count from 1."""

import struct
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from limbtrack.files import whole_folder
from limbtrack.model import FrameResult, Progress, Size
from limbtrack.project.project import Project


def write(project: Project, progress: Progress | None = None) -> Path:
    path, size, count = project.folder / "masks", project.size, len(project.frames())
    names, colours = project.marks().part_names, project.colours()
    encoder = PaletteEncoder(size, [colours[name] for name in names])
    with whole_folder(path) as draft:
        for done, result in enumerate(project.results(), 1):
            png = encoder.encode(label_picture(result, names, size))
            (draft / f"{result.frame:06}.png").write_bytes(png)
            if progress:
                progress(done, count)
    return path


def label_picture(result: FrameResult, names: Sequence[str], size: Size) -> np.ndarray:
    """uint8 (rows, columns): each part's place in `names`, from 1, and 0 for the background."""
    labels = np.zeros(size[::-1], np.uint8)
    for label, name in enumerate(names, 1):
        sighting = result.sightings.get(name)
        if sighting and sighting.mask:
            span, cells = sighting.mask.window(size)
            labels[span][cells] = label
    return labels


class PaletteEncoder:
    """Writes PNGs that are mostly background, several times as fast as an image library.

    Bands of empty rows are compressed once and for all, so only rows with a part take time.
    """

    _BAND_ROWS = 16

    def __init__(self, size: Size, colours: Sequence[tuple[int, int, int]]) -> None:
        palette = np.zeros((256, 3), np.uint8)  # with fewer entries, some readers change the depth
        palette[1 : len(colours) + 1] = np.reshape(colours, (-1, 3))
        self._head = (
            b"\x89PNG\r\n\x1a\n"
            + _chunk(b"IHDR", struct.pack(">IIBBBBB", *size, 8, 3, 0, 0, 0))
            + _chunk(b"PLTE", palette.tobytes())
        )
        self._rows = np.zeros((size[1], size[0] + 1), np.uint8)  # each after its filter type, 0
        deflate = _deflater()
        self._empty_band = deflate.compress(self._rows[: self._BAND_ROWS].tobytes())
        self._empty_band += deflate.flush(zlib.Z_FULL_FLUSH)

    def encode(self, labels: np.ndarray) -> bytes:
        self._rows[:, 1:] = labels
        deflate, pieces = _deflater(), [b"\x78\x01"]
        for top in range(0, len(labels), self._BAND_ROWS):
            band = self._rows[top : top + self._BAND_ROWS]
            if len(band) == self._BAND_ROWS and not band.max():
                pieces.append(self._empty_band)
            else:  # after a full flush nothing refers back, so bands can be joined in any order
                pieces += [deflate.compress(band.data), deflate.flush(zlib.Z_FULL_FLUSH)]
        pieces += [deflate.flush(), struct.pack(">I", zlib.adler32(self._rows.data))]
        return self._head + _chunk(b"IDAT", b"".join(pieces)) + _chunk(b"IEND", b"")


def _deflater() -> "zlib._Compress":
    return zlib.compressobj(1, wbits=-15, memLevel=4, strategy=zlib.Z_RLE)


def _chunk(kind: bytes, content: bytes) -> bytes:
    checked = kind + content
    return struct.pack(">I", len(content)) + checked + struct.pack(">I", zlib.crc32(checked))
