"""Walk through the tutorial on the demo scene, and take its screenshots.

From the repository's root: python -m docs.make_screenshots
"""

import io
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from limbtrack.demo.scene import Scene
from tests.app.browsing import LAPTOP, Operator, chromium, served

IMAGES = Path(__file__).with_name("images")
WIDTH = 1024
KEYS = (594, 316)  # the end of the keyboard


def shoot(page, name):
    page.wait_for_timeout(1500)
    for toast in page.get_by_label("Dismiss").all():
        toast.click()
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.thumbnail((WIDTH, WIDTH), Image.Resampling.LANCZOS)
    picture.save(IMAGES / f"tutorial-{name}.webp", quality=82, method=6)


def middle(mask):
    rows, columns = np.nonzero(mask)
    return np.median(columns), np.median(rows)


def mark_parts(operator, scene):
    masks = scene.masks(0)
    operator.click(*middle(masks["trunk"]))
    operator.press("Give it a name")
    operator.fill_in(name="trunk")
    operator.new_part("head")
    operator.press("Box")
    rows, columns = np.nonzero(masks["head"])
    operator.drag((columns.min() - 2, rows.min() - 2), (columns.max() + 2, rows.max() + 2))


def place_landmarks(operator, scene):
    operator.press("Template")
    operator.fill_in()
    for name in ("ear", "neck", "shoulder", "elbow", "wrist", "knuckle", "hip"):
        if name == "wrist":
            shoot(operator.page, "landmarks")
        operator.click(*scene.joints(0)[name])
    operator.click(*KEYS)


def give_scale(operator, scene):
    first, second, metres = scene.known_length
    operator.press("Click a known length")
    operator.click(*first)
    operator.click(*second)
    operator.fill_in(length=round(100 * metres, 1))


def main():
    IMAGES.mkdir(exist_ok=True)
    scene = Scene((960, 540))
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        scene.save(folder / "scene.mp4")
        with served(folder, "scene.mp4") as server, chromium() as browser:
            page = browser.new_page(viewport=LAPTOP)
            page.set_default_timeout(300_000)
            page.goto(server.url)
            operator = Operator(page, scene.size)
            operator.sees(0)
            mark_parts(operator, scene)
            shoot(page, "parts")
            place_landmarks(operator, scene)
            operator.track()
            page.keyboard.press("d")
            shoot(page, "checking")
            operator.go_to(45)
            operator.tab("Measure")
            give_scale(operator, scene)
            page.get_by_role("button", name="Trunk lean").click()
            page.get_by_text("Mostly").first.wait_for()
            shoot(page, "measures")


if __name__ == "__main__":
    main()
