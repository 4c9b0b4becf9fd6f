"""All that stands still: the room, the piano, the bench and the pianist's legs.

The stage is 640 by 360 units of 5 mm, and wall and floor go on beyond it.
"""

import numpy as np

from limbtrack.demo.looks import Look
from limbtrack.demo.painting import (
    BLACK,
    WHITE,
    Canvas,
    Colour,
    Sprite,
    bands,
    capsule,
    grain,
    mix,
    mottled,
    oval,
    rectangle,
    rounded,
    tint,
)
from limbtrack.model import Box, Point

METRES_PER_UNIT = 0.005
PIANO_EDGE = ((478.0, 112.0), (478.0, 352.0))  # its near back edge, 1.2 m high
NEAREST_KEY = (379.0, 215.0)
METRONOME = (432.0, 82.0)  # where its wand is hinged

_SKIRTING = 282
_DEPTH = np.array([-50.0, -52.0])  # from the piano's near end to its far end
_BOOKS = ((178, 70, 58), (226, 172, 74), (58, 104, 128), (92, 130, 96), (232, 220, 196),
          (120, 78, 110), (214, 150, 118), (48, 62, 88))  # fmt: skip
_PAPER, _INK, _BRASS = (246, 241, 226), (48, 42, 44), (204, 164, 82)


def key_at(along: float) -> np.ndarray:
    """Where a finger touches the keyboard, from 0 at its near end to 1 at its far end."""
    return np.array([394.0, 217.0]) + along * _DEPTH


def paint_room(look: Look, box: Box, zoom: float, seed: int) -> Sprite:
    canvas, chance = Canvas(box, zoom), np.random.default_rng(seed)
    _wall_and_floor(canvas, look)
    if look.furnished:
        _window(canvas)
        _bookcase(canvas, chance)
        _pictures(canvas)
        _rug(canvas)
        _plant(canvas, chance)
    else:
        _whiteboard(canvas)
    _piano_case(canvas, look)
    _bench_and_legs(canvas, look)
    _keyboard(canvas, look)
    _music(canvas, chance)
    if look.furnished:
        _ornaments(canvas, chance)
    return canvas.sprite()


def _wall_and_floor(canvas: Canvas, look: Look) -> None:
    def wall(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        if look.panelled:
            return mix(mottled(look.wall, 0.05, 2, 40)(x, y), (70, 48, 36), bands(x, 26, 0.07))
        paper = mottled(look.wall, 0.008, 5, 5)(x, y)
        return mix(paper, tint(look.wall, 0.955), bands(x, 22, 0.45) * look.furnished)

    def floor(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        boards = mottled(look.floor, 0.04 if look.furnished else 0.01, 40, 1.5)(x, y)
        return mix(boards, tint(look.floor, 0.7), bands(y, 13, 0.05) * look.furnished)

    x0, y0, x1, y1 = np.add(canvas.box, (-9, -9, 9, 9))
    canvas.fill(rectangle(x0, y0, x1, _SKIRTING), wall)
    canvas.fill(rectangle(x0, _SKIRTING - 2, x1, y1), floor)
    canvas.fill(rectangle(x0, _SKIRTING - 14, x1, _SKIRTING + 3), BLACK, 0.2, blur=2)
    canvas.fill(rectangle(x0, _SKIRTING - 14, x1, _SKIRTING), (236, 232, 222))


def _hang(canvas: Canvas, box: Box, frame: Colour, inside: Colour, rim: float) -> None:
    canvas.fill(rectangle(*box) + np.array([-3, 3]), BLACK, 0.25, blur=2.5)
    canvas.fill(rectangle(*box), frame)
    canvas.fill(rectangle(*np.add(box, (rim, rim, -rim, -rim))), inside)


def _whiteboard(canvas: Canvas) -> None:
    _hang(canvas, (40, 50, 180, 150), (150, 156, 162), (240, 243, 244), 3)
    for row, length in enumerate((70, 96, 54)):
        canvas.line((56, 72 + 16 * row), (56 + length, 71 + 16 * row), 1.2, (70, 100, 160), 0.7)


def _window(canvas: Canvas) -> None:
    def view(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        sky = mix((140, 190, 226), (238, 240, 228), (y - 30) / 110)
        sky = mix(sky, WHITE, 0.5 * grain(x, y, 30, 9) - 0.1)
        hills = mix(sky, (150, 184, 168), y - 128 - 6 * grain(x, 0 * y, 35, 1))
        trees = mottled((98, 146, 96), 0.07, 3, 3)(x, y)
        return mix(hills, trees, y - 148 - 7 * grain(x, y, 9, 9))

    def curtain(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return mix((160, 74, 56), (206, 112, 80), 0.5 + 0.5 * np.sin(x * 0.75 + np.sin(y / 45)))

    frame = (246, 243, 234)
    _hang(canvas, (516, 28, 622, 186), frame, frame, 0)
    canvas.fill(rectangle(522, 34, 616, 180), view)
    canvas.line((569, 33), (569, 181), 4, frame)
    canvas.line((520, 96), (618, 96), 3, frame)
    canvas.fill(rectangle(510, 184, 628, 191), frame, bulge=1)
    for x, side in ((498, 1), (640, -1)):
        drape = [(0, 18), (36, 18), (30, 90), (17, 150), (24, 232), (0, 232)]
        canvas.fill([(x + side * across, y) for across, y in drape], curtain, bulge=2)
    canvas.line((490, 18), (648, 18), 3.5, (84, 60, 44))


def _bookcase(canvas: Canvas, chance: np.random.Generator) -> None:
    wood = mottled((150, 106, 70), 0.04, 2, 30)
    canvas.fill(rectangle(10, 50, 142, 298), BLACK, 0.3, blur=5)
    canvas.fill(rectangle(20, 44, 144, 294), wood)
    for shelf in range(94, 290, 48):
        canvas.fill(rectangle(26, shelf - 43, 138, shelf), (78, 54, 40))
        x = 27.0
        while x < 126:
            width, height = chance.uniform(5, 11), chance.uniform(26, 39)
            if chance.random() < 0.9:
                colour = _BOOKS[chance.integers(len(_BOOKS))]
                canvas.fill(rectangle(x, shelf - height, x + width, shelf), colour, bulge=1)
                title = shelf - height + chance.uniform(4, 10)
                canvas.fill(rectangle(x + 1, title, x + width - 1, title + 2), _PAPER, 0.6)
            x += width + 0.4


def _pictures(canvas: Canvas) -> None:
    _hang(canvas, (170, 34, 244, 94), (92, 66, 48), _PAPER, 3)
    canvas.fill(
        rectangle(179, 43, 235, 85), lambda x, y: mix((232, 150, 110), _PAPER, y / 60 - 0.8)
    )
    canvas.fill(oval(219, 58, 6, 6), (212, 92, 62))
    canvas.fill([(179, 85), (179, 72), (194, 56), (210, 75), (220, 68), (235, 80), (235, 85)],
                (70, 104, 120))  # fmt: skip
    _hang(canvas, (166, 112, 202, 158), _BRASS, (226, 230, 214), 2.5)
    canvas.line((184, 150), (184, 124), 1, (70, 104, 76))
    for row in range(6):
        side = row % 2 * 2 - 1
        canvas.fill(oval(184 + 5 * side, 143 - 4 * row, 5, 2, -0.6 * side), (92, 130, 96))


def _rug(canvas: Canvas) -> None:
    def weave(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        rings = np.hypot((x - 318) / 6.4, y - 331)
        wool = mix(mottled((150, 62, 54), 0.05, 1.5, 1)(x, y), (52, 70, 98), bands(rings, 17, 0.3))
        return mix(wool, (226, 196, 146), bands(rings + 4, 8.5, 0.1) * bands(x + 2 * y, 9, 0.7))

    canvas.fill(oval(318, 331, 205, 32), weave)


def _plant(canvas: Canvas, chance: np.random.Generator) -> None:
    canvas.fill(oval(560, 322, 32, 6), BLACK, 0.3, blur=3)
    for turn in chance.permutation(np.linspace(-2.65, -0.5, 17)):
        reach = chance.uniform(34, 74)
        x, y = 568 + 0.7 * reach * np.cos(turn), 276 + reach * np.sin(turn)
        green = tint((70, 128, 84), chance.uniform(0.75, 1.25))
        canvas.line((568, 286), (x, y), 1.4, (58, 96, 62))
        canvas.fill(oval(x, y, 16, 6.5, turn), green, bulge=2)
    canvas.fill([(547, 284), (589, 284), (583, 323), (553, 323)], (228, 222, 206), bulge=4)


def _receding(start: Point, end: Point, near: float = 0, far: float = 1) -> np.ndarray:
    """The face swept by a line of the piano's near side, between two depths."""
    return np.array([start, end, end, start]) + np.outer((near, near, far, far), _DEPTH)


def _piano_case(canvas: Canvas, look: Look) -> None:
    canvas.fill(_receding((372, 354), (484, 354)), BLACK, 0.4, blur=5)
    canvas.fill(_receding((400, 120), (400, 350), 0.5, 1.1), BLACK, look.shadow, blur=6)
    front = mottled(tint(look.piano, 0.82), 0.05, 2, 30)
    canvas.fill(_receding((412, 112), (412, 352)), front)
    canvas.fill(_receding((412, 256), (412, 332), 0.1, 0.9), BLACK, 0.25)
    if look.panelled:
        for near in (0.1, 0.8):
            canvas.fill(_receding((412, 122), (412, 206), near, near + 0.06), WHITE, 0.4, blur=1.5)
    canvas.fill(rectangle(412, 112, 478, 352), mottled(look.piano, 0.05, 2, 30))
    canvas.fill(rectangle(422, 126, 468, 336), BLACK, 0.22)
    canvas.fill(rectangle(424, 128, 467, 335), mottled(tint(look.piano, 1.08), 0.06, 2, 24))
    canvas.fill(_receding((408, 109), (481, 109)), mottled(tint(look.piano, 1.35), 0.03, 20, 2))
    canvas.fill(_receding((408, 109), (408, 114)), tint(look.piano, 0.65))
    canvas.fill(rectangle(408, 109, 481, 114), tint(look.piano, 1.12))
    canvas.line((334, 186), (334, 298), 7, tint(look.piano, 0.6))
    for x, y in ((382, 322), (389, 330)):
        canvas.fill(capsule((x - 14, y + 1), (x, y), 2.5, 1.5), _BRASS, bulge=1)


def _bench_and_legs(canvas: Canvas, look: Look) -> None:
    canvas.fill(oval(285, 334, 88, 10), BLACK, 0.3, blur=5)
    for x, foot, shade in ((222, 322, 0.6), (282, 322, 0.6), (232, 342, 1), (294, 342, 1)):
        canvas.fill(capsule((x, 258), (x, foot), 4.5, 2.5), tint(look.piano, shade), bulge=1.5)
    canvas.fill(rectangle(217, 252, 301, 264), look.piano, bulge=1.5)
    cushion = [(211, 234), (222, 232), (296, 232), (305, 244), (305, 256), (294, 256), (222, 256),
               (212, 254)]  # fmt: skip
    canvas.fill(rounded(cushion), mottled((150, 58, 56), 0.03, 2, 2), bulge=4)
    for (x, y), ankle, shade in (((332, 224), (322, 306), 0.72), ((344, 238), (348, 320), 1)):
        cloth = mottled(tint((62, 72, 102), shade), 0.05, 5, 2)
        shoe = [(-9, -4), (6, -4), (13, 4), (32, 7), (33, 15), (10, 15), (-11, 15), (-11, 8)]
        canvas.fill(rounded(shoe) + ankle, tint((150, 98, 60), shade), bulge=2)
        canvas.fill(capsule((x, y), (ankle[0], ankle[1] - 7), 12.5, 9), cloth, bulge=4)
        canvas.fill(capsule((260, 231), (x, y), 19, 13), cloth, bulge=4)


def _keyboard(canvas: Canvas, look: Look) -> None:
    canvas.fill(_receding((376, 219), (376, 230)), tint(look.piano, 0.7))
    canvas.fill(_receding((376, 219), (412, 219)), tint(look.piano, 1.25))
    canvas.fill(_receding((378, 217), (378, 221), 0.03, 0.97), (196, 190, 176))
    canvas.fill(_receding((378, 217), (410, 217), 0.03, 0.97), _PAPER)
    for key, near in enumerate(np.linspace(0.03, 0.97, 22)[1:-1]):
        canvas.fill(_receding((378, 217), (410, 217), near, near + 0.004), _INK, 0.35)
        if key % 7 not in (2, 6):
            canvas.fill(_receding((393, 216), (410, 216), near - 0.01, near + 0.014), _INK)
    canvas.fill(capsule((384, 236), (384, 346), 5, 3.2), look.piano, bulge=2)
    canvas.fill(rectangle(376, 344, 414, 352), look.piano, bulge=1.5)
    cheek = [(375, 219), (396, 218), (413, 204), (413, 236), (375, 232)]
    canvas.fill(cheek, mottled(tint(look.piano, 1.1), 0.04, 20, 2), bulge=1)


def _music(canvas: Canvas, chance: np.random.Generator) -> None:
    canvas.fill(_receding((402, 192), (412, 192), 0.12, 0.88), tint(_INK, 1.3))
    for near, far, shade in ((0.51, 0.82, 0.93), (0.18, 0.5, 1)):
        canvas.fill(_receding((411, 138), (405, 191), near, far), tint(_PAPER, shade))
        for down in np.linspace(0.14, 0.86, 5):
            x, y = 411 - 6 * down, 138 + 53 * down
            staff = _receding((x, y - 1.5), (x, y + 1.5), near + 0.03, far - 0.03)
            canvas.fill(staff, _INK, 0.2)
            for along in np.linspace(near + 0.06, far - 0.06, 4):
                note = (x, y + chance.uniform(-2, 2)) + along * _DEPTH
                canvas.fill(oval(note[0], note[1], 0.8, 0.8), _INK)


def _ornaments(canvas: Canvas, chance: np.random.Generator) -> None:
    x, y = METRONOME
    canvas.fill(oval(x - 3, y + 10, 14, 3), BLACK, 0.3, blur=1.5)
    case = [(x - 3, y - 26), (x + 3, y - 26), (x + 11, y + 10), (x - 11, y + 10)]
    canvas.fill(case, (196, 140, 84), bulge=1.5)
    canvas.fill([(x - 1.5, y - 22), (x + 1.5, y - 22), (x + 6, y), (x - 6, y)], (70, 48, 36))
    for across in np.linspace(-15, 15, 6):
        bloom = 398 + across, 20 + 0.5 * abs(across) + chance.uniform(-5, 5)
        canvas.line((398, 50), bloom, 1, (70, 116, 76))
        canvas.fill(oval(*bloom, 4, 4.5), _BOOKS[chance.integers(2)], bulge=1)
    vase = [(393, 42), (403, 42), (401, 50), (410, 62), (404, 74), (392, 74), (386, 62), (395, 50)]
    canvas.fill(rounded(vase), (92, 132, 170), bulge=2.5)
