"""The thesis' three environments, from the easiest to the hardest."""

from dataclasses import dataclass

from limbtrack.demo.painting import Colour


@dataclass(frozen=True)
class Look:
    wall: Colour
    floor: Colour
    piano: Colour
    shirt: Colour
    sleeve: Colour
    check: Colour  # of the pattern on the shirt
    pattern: float  # how strongly it shows, 0 to 1
    bare_forearms: bool
    furnished: bool
    panelled: bool  # in wood of nearly the colour of skin
    noise: float  # grey levels
    drift: float  # share by which the light varies
    shadow: float  # share of the light that a shadow takes
    eventful: bool  # hands cross, and someone walks past


LOOKS = {
    "laboratory": Look(
        wall=(196, 208, 214),
        floor=(140, 148, 156),
        piano=(58, 56, 62),
        shirt=(190, 58, 54),
        sleeve=(52, 98, 164),
        check=(240, 230, 220),
        pattern=0.08,
        bare_forearms=False,
        furnished=False,
        panelled=False,
        noise=1.5,
        drift=0.02,
        shadow=0.14,
        eventful=False,
    ),
    "home": Look(
        wall=(226, 214, 188),
        floor=(176, 128, 88),
        piano=(104, 62, 42),
        shirt=(44, 122, 134),
        sleeve=(48, 130, 142),
        check=(226, 232, 214),
        pattern=0.34,
        bare_forearms=True,
        furnished=True,
        panelled=False,
        noise=2.5,
        drift=0.07,
        shadow=0.22,
        eventful=True,
    ),
    "studio": Look(
        wall=(196, 150, 112),
        floor=(150, 112, 84),
        piano=(34, 34, 42),
        shirt=(84, 58, 76),
        sleeve=(84, 58, 76),
        check=(176, 140, 120),
        pattern=0.45,
        bare_forearms=True,
        furnished=True,
        panelled=True,
        noise=4.5,
        drift=0.16,
        shadow=0.36,
        eventful=True,
    ),
}
