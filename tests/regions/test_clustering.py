import numpy as np
import pytest

from limbtrack.regions import hashing
from limbtrack.regions.clustering import cluster, merge_close
from limbtrack.regions.colours import convert, make_palette
from limbtrack.regions.kmeans import filter_peer_groups, lloyd
from limbtrack.regions.meanshift import adaptive_bandwidths, find_basins
from limbtrack.regions.settings import ClusteringSettings, HashingSettings
from tests.reference import thesis
from tests.regions.pictures import agreement, changed, quarters


def blobs(count=150, spread=2.0):
    random = np.random.default_rng(1)
    centres = np.array([[20, 0, 0], [31, 4, 0], [60, 30, -20]]).repeat(count, axis=0)
    return centres + random.normal(0, spread, centres.shape), random.integers(1, 5, 3 * count) * 1.0


@pytest.mark.parametrize("space", ["luv", "lab", "yuv", "rgb"])
def test_black_to_white_is_100(space):
    black, white = convert(np.array([[0, 0, 0], [255, 255, 255]]), space)
    assert np.linalg.norm(white - black) == pytest.approx(100, abs=0.1)


def test_the_palette_holds_the_mean_of_each_cell():
    stack = np.array([[[[0, 0, 0], [6, 2, 4], [8, 0, 0], [255, 255, 255]]]], np.uint8)
    palette = make_palette(stack, 5)
    assert palette.counts.tolist() == [2, 1, 1]
    assert palette.rgb[palette.index[0, 0]].tolist() == [[3, 1, 2]] * 2 + stack[0, 0, 2:].tolist()


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("adaptive", [False, True])
def test_points_climb_to_the_modes_of_the_literal_mean_shift(order, adaptive):
    points, weights = blobs()
    options = ClusteringSettings(bandwidth=6, profile_order=order, adaptive=adaptive, neighbours=99)
    reach = adaptive_bandwidths(points, weights, 99).clip(6, 25) if adaptive else 6.0
    modes = np.array([thesis.mode_of(p, points, weights, reach, order) for p in points])
    first_near = (np.linalg.norm(modes[:, None] - modes, axis=2) < 2).argmax(axis=1)
    assert agreement(find_basins(points, weights, options, HashingSettings()), first_near) > 0.98


@pytest.mark.parametrize("k", [1, 7, 60])
def test_adaptive_bandwidths_count_repeated_colours(k):
    points, weights = blobs(20)
    literal = thesis.pilot_bandwidths(points.repeat(weights.astype(int), axis=0), k)
    assert adaptive_bandwidths(points, weights, k).repeat(weights.astype(int)) == pytest.approx(
        literal
    )


def test_the_exact_grid_equals_a_search_of_everything():
    points, weights = blobs(spread=4)
    options, everything = ClusteringSettings(), HashingSettings(enabled=True, cuts=0, partitions=2)
    exact = find_basins(points, weights, options, HashingSettings())
    assert np.array_equal(exact, find_basins(points, weights, options, everything))


def test_more_partitions_mend_the_error_of_many_cuts():
    points, weights = blobs()
    options = ClusteringSettings(bandwidth=6)
    exact = find_basins(points, weights, options, HashingSettings())
    few, many = (HashingSettings(enabled=True, cuts=15, partitions=n) for n in (1, 30))
    assert agreement(find_basins(points, weights, options, few), exact) < 0.8
    assert agreement(find_basins(points, weights, options, many), exact) > 0.95


def test_discovery_buys_speed_with_error():
    points, weights = blobs()
    reach = np.full(len(points), 3.0)
    assert hashing.discover(points, weights, reach, HashingSettings(error=0)) == (0, 1)
    assert hashing.discover(points, weights, reach, HashingSettings(error=0.3))[0] > 0


@pytest.mark.parametrize("seed", range(4))
def test_close_clusters_merge_nearest_pair_first(seed):
    random = np.random.default_rng(seed)
    points, weights = random.uniform(0, 50, (40, 3)), random.uniform(1, 9, 40)
    groups = [[n] for n in range(40)]
    while True:
        means = [np.average(points[group], axis=0, weights=weights[group]) for group in groups]
        pairs = [(i, j) for j in range(len(groups)) for i in range(j)]
        gap, i, j = min((np.linalg.norm(means[i] - means[j]), i, j) for i, j in pairs)
        if gap >= 18:
            break
        groups[i] += groups.pop(j)
    labels = merge_close(points, weights, np.arange(40), 18, 40)
    assert sorted(np.flatnonzero(labels == n).tolist() for n in set(labels)) == sorted(
        map(sorted, groups)
    )


def test_the_peer_group_filter_smooths_noise_and_keeps_edges():
    picture, clean = quarters(noise=6)[0], quarters(noise=0)[0].astype(int)
    filtered, _ = filter_peer_groups(picture, "luv")
    assert np.abs(filtered - clean).mean() < 0.8 * np.abs(picture - clean).mean()
    edge = clean[:20].astype(np.uint8)
    assert np.array_equal(filter_peer_groups(edge, "luv")[0], edge)


def test_kmeans_ends_with_each_point_at_its_nearest_mean():
    points, weights = blobs()
    labels = lloyd(points, weights, 3)
    means = [np.average(points[labels == n], 0, weights[labels == n]) for n in range(3)]
    assert np.array_equal(np.linalg.norm(points[:, None] - means, axis=2).argmin(axis=1), labels)


@pytest.mark.parametrize(
    "settings",
    [
        changed("thesis"),
        changed("jseg"),
        changed("thesis", clustering={"adaptive": True, "colour_space": "yuv"}),
        changed("thesis", hashing={"enabled": True}),
        changed("thesis", hashing={"enabled": True, "discover": True}),
    ],
)
def test_four_colours_make_four_clusters(settings):
    picture, truth = quarters()
    assert agreement(cluster(picture[None], settings).image()[0], truth) > 0.99


@pytest.mark.parametrize(("limit", "most"), [({"most_classes": 5}, 5), ({"memory_mb": 1}, 8)])
def test_the_number_of_classes_is_limited(limit, most):
    noise = np.random.default_rng(0).integers(0, 256, (1, 100, 100, 3), np.uint8)
    assert len(cluster(noise, changed(classes=limit)).centres) == most
