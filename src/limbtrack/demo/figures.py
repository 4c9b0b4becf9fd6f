"""The sprites of all that moves. Each is painted about its joint, at (0, 0)."""

from collections.abc import Callable

import numpy as np

from limbtrack.demo.looks import Look
from limbtrack.demo.painting import (
    BLACK,
    Canvas,
    Colour,
    Sprite,
    Texture,
    bands,
    capsule,
    grain,
    mix,
    mottled,
    oval,
    rounded,
    tint,
)
from limbtrack.model import Box

UPPER_ARM, FOREARM, PALM = 62.0, 54.0, 19.0  # lengths, in stage units
THIGH = 92.0

_SKIN = (228, 172, 138)


def paint_figures(look: Look, zoom: float) -> dict[str, Sprite]:
    def sprite(box: Box, paint: Callable[..., None], *details: object) -> Sprite:
        canvas = Canvas(box, zoom)
        paint(canvas, *details)
        return canvas.sprite()

    head, trunk = (-34, -58, 34, 12), (-33, -118, 31, 19)
    sprites = {
        "head": sprite(head, _head, _SKIN, (92, 56, 38), True),
        "trunk": sprite(trunk, _trunk, _cloth(look, look.shirt), look.check),
        "wand": sprite((-5, -30, 5, 4), _wand),
    }
    for side, shade in (("right", 1.0), ("left", 0.9)):
        skin, sleeve = tint(_SKIN, shade), _cloth(look, tint(look.sleeve, shade), across=True)
        covering = None if look.bare_forearms else sleeve
        sprites |= {
            f"{side} upper arm": sprite((-16, -16, 75, 16), _upper_arm, sleeve),
            f"{side} forearm": sprite((-13, -13, 63, 13), _forearm, skin, sleeve, covering),
            f"{side} palm": sprite((-5, -12, 29, 16), _palm, skin),
            f"{side} finger": sprite((-5, -6, 21, 13), _finger, skin),
        }
    skin, jumper = (206, 148, 112), mottled((216, 160, 62), 0.04, 1.5, 4)
    return sprites | {
        "visitor head": sprite(head, _head, skin, (46, 40, 42), False),
        "visitor trunk": sprite(trunk, _trunk, jumper, (236, 226, 204)),
        "visitor arm": sprite((-16, -16, 150, 26), _hanging_arm, skin, jumper),
        "visitor leg": sprite((-22, -22, 2 * THIGH, 22), _leg),
    }


def _cloth(look: Look, colour: Colour, across: bool = False) -> Texture:
    def texture(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        if across:
            x, y = y + 5, x
        # Cloth hangs unevenly, so the pattern never repeats exactly.
        u, v = x + 0.9 * grain(x, y, 16, 16), y + 0.9 * grain(y, x, 14, 14)
        dyed = mottled(colour, 0.035, 1.5, 1.5)(x, y)
        dyed = mix(dyed, BLACK, 0.45 * look.pattern * (bands(u, 13, 0.4) + bands(v, 13, 0.4)))
        dyed = mix(dyed, look.check, look.pattern * (bands(u + 6, 13, 0.1) + bands(v + 6, 13, 0.1)))
        return dyed * (1 + 0.05 * grain(x + 0.5 * y, y, 7, 26))[..., None]

    return texture


def _skin(colour: Colour) -> Texture:
    return mottled(colour, 0.013, 2, 2)


def _head(canvas: Canvas, skin: Colour, hair: Colour, bun: bool) -> None:
    canvas.fill(capsule((-1, 1), (2, -20), 8.5), _skin(tint(skin, 0.92)), bulge=2.5)
    face = [(-12, -44), (4, -52), (21, -46), (24, -35), (23, -31), (29, -23), (28, -22), (24, -21),
            (25.5, -17), (23.5, -15), (24, -8), (16, -7), (4, -13), (-12, -22)]  # fmt: skip
    canvas.fill(rounded(face), _skin(tint(skin, 1.03)), bulge=2)
    canvas.fill(oval(14, -22, 4, 3), (222, 116, 104), 0.35, blur=2)
    strands = mottled(hair, 0.11, 9, 1.2)
    if bun:
        canvas.fill(oval(-21, -39, 9.5, 9.5), strands, bulge=2.5)
        canvas.line((-17.5, -45), (-19, -33), 3, (214, 164, 70))
    locks = [(25, -41), (21, -52), (2, -57), (-17, -49), (-20, -29), (-11, -14), (-4, -18),
             (0, -29), (8, -30), (13, -41)]  # fmt: skip
    canvas.fill(rounded(locks), strands, bulge=3)
    canvas.fill(oval(2, -27, 3.4, 5, 0.15), skin, bulge=1)
    canvas.fill(oval(2.4, -27, 1.4, 2.6, 0.15), tint(skin, 0.72))
    canvas.line((15.5, -35), (21.5, -35.3), 1.1, hair)
    canvas.fill(oval(19, -30.5, 1.4, 1.7), (44, 34, 34))
    canvas.line((20, -16.8), (24, -16.2), 1.3, (176, 84, 80))


def _trunk(canvas: Canvas, cloth: Texture, collar: Colour) -> None:
    body = [(-28, 14), (-27, -12), (-23, -42), (-29, -78), (-20, -102), (-9, -112), (10, -106),
            (19, -92), (28, -70), (21, -42), (24, -12), (26, 6), (0, 12)]  # fmt: skip
    canvas.fill(rounded(body), cloth, bulge=6)
    canvas.fill(capsule((-9, -109), (10, -103), 3.4, 2.6), collar, bulge=1)


def _upper_arm(canvas: Canvas, cloth: Texture) -> None:
    canvas.fill(capsule((0, 0), (UPPER_ARM, 0), 12.5, 9.5), cloth, bulge=3.5)


def _forearm(canvas: Canvas, skin: Colour, sleeve: Texture, covering: Texture | None) -> None:
    arm = [(-8, -8), (14, -9.5), (40, -6), (FOREARM + 1, -5.4), (FOREARM + 1.5, -5),
           (FOREARM + 1.5, 5), (FOREARM + 1, 5.4), (40, 6), (14, 10), (-8, 8)]  # fmt: skip
    canvas.fill(rounded(arm), covering or _skin(skin), bulge=2.2)
    canvas.fill(
        rounded([(-11, -9), (8, -12), (10, -8), (10, 8), (8, 12), (-11, 9)]), sleeve, bulge=2
    )


def _palm(canvas: Canvas, skin: Colour) -> None:
    canvas.fill(capsule((8, 4), (20, 10.5), 3.6, 2.3), _skin(tint(skin, 0.96)), bulge=1)
    back = [(-3, -5), (3, -5.6), (14, -9), (23, -8), (24, 0), (22, 7), (8, 7.5), (-3, 5)]
    canvas.fill(rounded(back), _skin(skin), bulge=1.5)
    for y in (-4.5, -1, 2.5):
        canvas.line((8, y / 2), (18, y), 0.8, tint(skin, 0.85), 0.4)


def _finger(canvas: Canvas, skin: Colour) -> None:
    bent = [
        (-3, -2.4),
        (9, -3),
        (15, 1),
        (18.5, 8),
        (14.5, 9.5),
        (11.5, 3.5),
        (7.5, 1.8),
        (-3, 2.4),
    ]
    canvas.fill(rounded(bent), _skin(tint(skin, 1.05)), bulge=0.9)


def _wand(canvas: Canvas) -> None:
    canvas.line((0, 0), (0, -26), 1.2, (230, 226, 214))
    canvas.fill(oval(0, -18, 2.4, 2), (224, 186, 96))


def _hanging_arm(canvas: Canvas, skin: Colour, cloth: Texture) -> None:
    canvas.fill(oval(128, -7, 17, 7, -0.15), _skin(skin), bulge=2)
    sleeve = [(-14, -12), (20, -13), (62, -9), (112, -12), (115, -11), (116, 2), (113, 3), (64, 13),
              (20, 13), (-14, 12)]  # fmt: skip
    canvas.fill(rounded(sleeve), cloth, bulge=3.5)


def _leg(canvas: Canvas) -> None:
    cloth = mottled((74, 80, 84), 0.05, 8, 2)
    canvas.fill(capsule((0, 0), (2 * THIGH - 14, 0), 20, 10), cloth, bulge=4)
