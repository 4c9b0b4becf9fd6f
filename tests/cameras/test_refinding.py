import numpy as np
import pytest

from limbtrack.cameras.body.passes import BodyPasses, body_joints
from limbtrack.cameras.body.reel import Film
from limbtrack.cameras.refinding import refind
from limbtrack.cameras.sights import Paths
from limbtrack.cameras.skeleton import template_links
from limbtrack.model import FrameResult, Sighting, Status
from tests.cameras.made import rig, seen, sights_of

TIMES = np.arange(16) / 30


def followed(pixels, films, marked=(0,)):
    sights, links = sights_of(pixels, TIMES, marked=marked), template_links(rig().names)
    paths = Paths.of(sights)
    BodyPasses(sights, paths, links, body_joints(paths, links)).run(films)
    return paths, np.linalg.norm(paths.positions - rig().joints(TIMES), axis=2)


def films(covered=(), during=(0.2, 0.4)):
    videos = [rig().film(n, 0.6, covered=during if n in covered else (0, 0)) for n in range(4)]
    return [Film(video, video.times) for video in videos]


def marked_only(frame, cameras=(1, 2)):
    pixels = np.full((4, len(TIMES), len(rig().names), 2), np.nan)
    pixels[cameras, frame] = seen(rig().joints(TIMES))[cameras, frame]
    return pixels


def test_a_body_marked_in_two_cameras_is_followed_in_all_though_one_is_covered():
    paths, misses = followed(marked_only(3), films(covered=[1]), marked=(3,))
    assert np.sqrt(np.mean(misses**2)) < 0.01
    wrist = paths.used[:, rig().names.index("right wrist")]
    assert wrist[[0, 15]].sum(axis=1).min() >= 3
    assert not wrist[6:12, 1].any() and wrist[15, 1]


def test_the_body_is_a_gap_while_only_one_camera_sees_it():
    _, misses = followed(marked_only(0), films(covered=[0, 1, 3], during=(0.2, 9)))
    assert np.isfinite(misses[:6]).all() and np.isnan(misses[6:]).all()


def test_the_body_is_followed_by_cameras_of_other_rates_and_starts():
    clocks = (30, 0), (25, -0.013), (50, 0.2), (24, -0.1)
    videos = [rig().film(n, 0.8, fps, start) for n, (fps, start) in enumerate(clocks)]
    late = [Film(v, v.times + start) for v, (_, start) in zip(videos, clocks, strict=True)]
    paths, misses = followed(marked_only(0), late)
    assert np.sqrt(np.mean(misses**2)) < 0.01
    assert paths.used[-1, :, 2].any() and not paths.used[1:5, :, 2].any()


def test_a_later_mark_in_one_camera_is_obeyed():
    pixels, wrist = marked_only(0), rig().names.index("left wrist")
    pixels[2, 8, wrist] = seen(rig().joints(TIMES))[2, 8, wrist] + (0, 4)
    paths, _ = followed(pixels, films(), marked=(0, 8))
    shown = rig().cameras[2].project(paths.positions[8, wrist])
    assert shown == pytest.approx(pixels[2, 8, wrist], abs=1)


def test_tracks_that_agree_send_nobody_back_to_the_videos():
    sights, links = sights_of(seen(rig().joints(TIMES)), TIMES), template_links(rig().names)
    paths = Paths.of(sights)
    assert BodyPasses(sights, paths, links, body_joints(paths, links)).stretches == []


@pytest.mark.parametrize("hidden", [False, True])
def test_a_free_point_is_taken_up_by_another_camera_only_if_it_moves_with_it(hidden):
    times = np.arange(120) / 30
    truth = np.array([0, 0.3, 1]) + 0.2 * np.sin(times[:, None, None] * (2, 1, 3))
    pixels = seen(truth)
    own = pixels[2].copy()
    pixels[2:], pixels[1, 80:] = np.nan, np.nan

    def follow(marks, frames):
        place = None
        for frame in frames:
            place = next((mark.at for mark in marks.on_frame(frame).points), place)
            at = place if hidden else own[frame, 0]
            yield FrameResult(frame, {"0": Sighting(Status.TRACKED, *at, 1.0)} if place else {})

    sights = sights_of(pixels, times, ["tip"])
    paths = Paths.of(sights)
    paths.triangulate(sights, refind(sights, paths, [0], 2, times, follow))
    assert not sights.marked[..., 2].any()
    if hidden:
        assert not paths.used[..., 2].any()
    else:
        assert paths.positions == pytest.approx(truth, abs=1e-4)
