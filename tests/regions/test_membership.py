import numpy as np
import pytest
from scipy.stats import multivariate_normal

from limbtrack.regions.clustering import cluster
from limbtrack.regions.membership import map_classes
from tests.regions.pictures import changed

RAMP = np.linspace((20, 40, 200), (240, 160, 30), 200).astype(np.uint8)[None, None].repeat(3, 1)


def mapped(stack, **options):
    settings = changed(classes=options)
    clusters = cluster(stack, settings)
    classes = map_classes(clusters, settings)
    return clusters, classes.table[classes.index]


def test_a_hard_map_is_the_clusters():
    clusters, memberships = mapped(RAMP, membership="hard")
    assert np.array_equal(memberships, np.eye(len(clusters.centres))[clusters.image()])


def test_back_projection_gives_each_class_its_share_of_the_bin():
    clusters, memberships = mapped(RAMP, red_bins=4, green_bins=2, blue_bins=8)
    bins, labels = RAMP[0, 0] // (64, 128, 32), clusters.image()[0, 0]
    for own, found in zip(bins, memberships[0, 0], strict=True):
        fellows = labels[(bins == own).all(axis=1)]
        assert found == pytest.approx(np.bincount(fellows, minlength=len(found)) / len(fellows))
    assert memberships.max(axis=-1).min() < 0.9


def test_gaussian_memberships_follow_bayes():
    clusters, memberships = mapped(RAMP, membership="gaussian")
    colours, labels = clusters.points[clusters.palette.index[0, 0]], clusters.image()[0, 0]
    classes = [colours[labels == n] for n in range(len(clusters.centres))]
    models = [multivariate_normal(c.mean(0), np.cov(c.T, bias=True) + np.eye(3)) for c in classes]
    odds = np.array([len(c) * model.pdf(colours) for c, model in zip(classes, models, strict=True)])
    assert memberships[0, 0] == pytest.approx((odds / odds.sum(axis=0)).T, abs=1e-3)
