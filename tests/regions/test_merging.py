import cv2
import numpy as np
import pytest

from limbtrack.regions.colours import make_palette
from limbtrack.regions.contrast import agglomerate, contrast_graph
from limbtrack.regions.gradients import measure_edges, wang_gradient
from limbtrack.regions.hierarchy import Hierarchy
from limbtrack.regions.membership import ClassMap
from limbtrack.regions.merging import merge_histograms, merge_jointly
from limbtrack.regions.pipeline import run_stages
from limbtrack.regions.settings import PRESETS, MergingSettings
from tests.reference import thesis
from tests.regions.pictures import mosaic, quarters


def painted(seed, count=14):
    labels, random = mosaic(24, 30, count, seed), np.random.default_rng(seed)
    picture = random.integers(0, 200, (count, 3))[labels] + random.integers(0, 50, (24, 30, 3))
    return labels, picture.astype(np.uint8)


def jointly(labels, picture, whole=True, **options):
    palette = make_palette(picture[None], 7)
    return merge_jointly(labels[None], picture[None], palette, MergingSettings(**options), whole)


def test_wangs_gradient_equals_the_literal_form():
    picture = painted(0)[1]
    literal = thesis.wang_gradient(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), 3)
    assert wang_gradient(picture, 3) == pytest.approx(literal)


@pytest.mark.parametrize(("first", "second"), [(0.75, 0.25), (0, 1), (1, "auto")])
def test_each_joint_merge_has_the_lowest_literal_w(first, second):
    labels, picture = painted(1)
    gradient = wang_gradient(picture, 3)
    strong = gradient > np.quantile(gradient, 0.5, method="lower")
    hierarchy = jointly(labels, picture, first_cycles=5, first_alpha=first, second_alpha=second)
    assert len(hierarchy.merges) == 13
    for step, (kept, gone) in enumerate(hierarchy.merges):
        alpha = first if step < 5 else second
        if alpha == "auto":
            alpha = np.mean(np.unique(labels, return_counts=True)[1] < labels.size / 100)
        costs = thesis.joint_costs(labels, picture, strong, alpha)
        assert costs[frozenset((kept, gone))] == min(costs.values()) == hierarchy.costs[step]
        labels = np.where(labels == gone, kept, labels)


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize(("fewest", "left"), [(1, 9), (12, 12), (50, 14)])
def test_joint_merging_stops_after_its_cycles_or_at_the_fewest_regions(whole, fewest, left):
    hierarchy = jointly(*painted(2), whole, first_cycles=3, second_cycles=2, fewest_regions=fewest)
    assert hierarchy.cut().max() + 1 == left


def test_histograms_merge_while_they_are_near():
    labels = np.array([[[0, 1, 2, 3]]], np.int32)
    classes = ClassMap(labels, np.float32([[1, 0], [0.8, 0.2], [0.3, 0.7], [0.2, 0.8]]))
    hierarchy = merge_histograms(labels, classes, MergingSettings(fewest_regions=1), whole=True)
    assert hierarchy.costs == pytest.approx(np.sqrt(2) * np.array([0.1, 0.2, 0.65]), abs=1e-6)
    assert hierarchy.cut().ravel().tolist() == [0, 0, 1, 1]


def test_regions_that_part_on_one_frame_do_not_merge():
    labels = np.array([[[0, 1, 2]], [[0, 2, 1]]], np.int32)
    classes = ClassMap(labels, np.float32([[1, 0], [1, 0], [0, 1]]))
    assert merge_histograms(labels, classes, MergingSettings(fewest_regions=1), False).chosen == 0


def test_each_contrast_merge_is_the_cheapest_on_a_graph_built_afresh():
    stack = quarters(24, 30, noise=12)[0][None]
    stages, edges = run_stages(stack, PRESETS["default"]), measure_edges(stack)
    hierarchy = stages.hierarchy
    assert hierarchy.count > 10
    for done, cost in enumerate(hierarchy.costs):
        stages.splitting.labels = hierarchy.cut(count=hierarchy.count - done)
        graph = contrast_graph(stages.splitting, stages.clusters.palette, stages.class_map, edges)
        assert agglomerate(graph)[1][0] == pytest.approx(cost)


def test_a_hierarchy_is_cut_by_count_or_as_chosen():
    merges = np.array([[3, 2], [0, 1], [0, 3]])
    hierarchy = Hierarchy(np.arange(4), 4, merges, np.zeros(3), chosen=1)
    assert hierarchy.cut().tolist() == [0, 1, 2, 2]
    assert hierarchy.cut(count=2).tolist() == [0, 0, 1, 1]
    assert hierarchy.cut(count=99).tolist() == [0, 1, 2, 3]
    assert hierarchy.cut(count=0).tolist() == [0, 0, 0, 0]
