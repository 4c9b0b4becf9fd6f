import numpy as np
import pytest

from limbtrack.demo.scene import Scene
from limbtrack.model import Status
from limbtrack.regions.settings import PRESETS
from limbtrack.trackers.protocol import Sweep
from limbtrack.trackers.scores import overlap
from limbtrack.trackers.thesis import ThesisTracker, choose_regions


def test_regions_mostly_in_the_area_are_chosen():
    labels = np.repeat([0, 1, 2], [4, 4, 40])[None]
    places = np.arange(48)[None]
    assert choose_regions(labels, places < 5).tolist() == [0]
    assert choose_regions(labels, places < 2).tolist() == [0]
    assert choose_regions(labels, places > 44).tolist() == []


@pytest.mark.parametrize("frames", [range(150), range(60, -1, -1)], ids=["forward", "backward"])
def test_head_and_trunk_are_held_in_the_laboratory(frames):
    scene = Scene(frames=150, setting="laboratory")
    sweep = Sweep(scene, scene.marks(frames[0], points=()), frames)
    results = [
        r for stretch in ThesisTracker(PRESETS["thesis"]).track(sweep) for r in stretch.results
    ]
    assert [result.frame for result in results] == list(frames)
    for name in ("head", "trunk"):
        assert results[0].sightings[name].status == Status.MARKED
        assert {result.sightings[name].status for result in results[1:]} == {Status.TRACKED}
        masks = [(r.sightings[name].mask, scene.masks(r.frame)[name]) for r in results[1::6]]
        assert np.mean([overlap(found.full(scene.size), truth) for found, truth in masks]) > 0.7
