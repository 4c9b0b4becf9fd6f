"""One picture, made ready for the search, with the limbs placed in it."""

import math

import cv2
import numpy as np

from limbtrack.cameras.body.layout import Window
from limbtrack.cameras.body.pose import Pose
from limbtrack.cameras.camera import Camera

COARSE, FINE = 0, 1  # blurs
_MARGIN = 0.25  # metres that a limb may move from where it is expected


class View:
    """The picture is `lag` steps later than the poses, whose joints move by `speeds` a step."""

    def __init__(
        self,
        camera: Camera,
        rgb: np.ndarray,
        lag: float,
        pose: Pose,
        speeds: np.ndarray,
        whole: bool,
    ) -> None:
        self.camera, self._lag = camera, lag
        self.window = Window.around(
            pose.carried(lag * speeds), camera, math.inf if whole else _MARGIN
        )
        self.grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)  # of the whole picture
        self.picture = cv2.cvtColor(self.window.cut(rgb), cv2.COLOR_RGB2YCrCb)
        fine = cv2.GaussianBlur(self.picture, (3, 3), 0)
        self.blurred = cv2.blur(fine, (5, 5)), fine
        self.owners = np.zeros(self.picture.shape[:2], np.uint8)
        self.place(pose, speeds)

    def place(self, pose: Pose, speeds: np.ndarray) -> None:
        """Take `pose` as the one to which evidence refers."""
        self.pose = pose
        stations = pose.carried(self._lag * speeds) if self._lag else pose.stations
        self.layout = self.window.lay_out(stations)

    def paint(self, radii: np.ndarray) -> None:
        """Renew what hides what."""
        self.layout.paint(self.owners, radii, self.camera.focal)
