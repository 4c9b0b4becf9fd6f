import numpy as np

from limbtrack.model import PartMark, PointMark, Status
from tests.trackers.stages import BLUE, SKIN, Shape, film, miss, track


def swaying(frame):
    return 110 + 30 * np.sin(frame / 9), 80 + 10 * np.sin(frame / 5)


def ear(frame):
    return swaying(frame)[0] + 14, swaying(frame)[1] - 3


HEAD = Shape(SKIN, (60, 50), swaying)


def test_riding_and_free_points_do_not_drift():
    points = PointMark("riding", 0, ear(0), "head"), PointMark("free", 0, ear(0))
    seen = track(film(100, HEAD), [HEAD.mark("head")], points)
    for name in ("riding", "free"):
        assert max(miss(each[name], ear(frame)) for frame, each in enumerate(seen)) < 0.3


def test_a_covered_point_is_inferred_from_its_part_and_a_free_one_is_lost():
    hand = Shape(BLUE, (26, 26), lambda frame: 10 <= frame < 20 and ear(frame), 1)
    points = PointMark("riding", 0, ear(0), "head"), PointMark("free", 0, ear(0))
    seen = track(film(30, HEAD, hand), [HEAD.mark("head")], points)
    for frame in range(11, 20):
        assert seen[frame]["riding"].status == Status.INFERRED
        assert miss(seen[frame]["riding"], ear(frame)) < 5
        assert seen[frame]["free"].status == Status.LOST
    for name in ("riding", "free"):
        assert seen[-1][name].status == Status.TRACKED
        assert miss(seen[-1][name], ear(29)) < 0.5


def test_a_point_is_lost_with_its_part_and_returns_with_it():
    head = Shape(SKIN, (60, 50), lambda frame: not 8 <= frame < 16 and swaying(frame))
    seen = track(film(28, head), [head.mark("head")], [PointMark("ear", 0, ear(0), "head")])
    assert all(each["ear"].status == Status.LOST for each in seen[9:16])
    assert miss(seen[-1]["ear"], ear(27)) < 0.5


def test_marking_a_part_again_leaves_its_point_where_it_is():
    smaller = PartMark("head", 10, box=(100, 50, 175, 95), mask=HEAD.mark("head", 10).mask)
    seen = track(
        film(20, HEAD), [HEAD.mark("head"), smaller], [PointMark("ear", 0, ear(0), "head")]
    )
    assert miss(seen[-1]["ear"], ear(19)) < 0.5
