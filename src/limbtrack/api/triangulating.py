"""Joining the projects of several cameras into tracks in space."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from limbtrack.api.aligning import clocks_by_sound, given_clocks
from limbtrack.cameras.body.passes import BodyPasses, body_joints
from limbtrack.cameras.body.reel import Film
from limbtrack.cameras.calibration import Calibration, in_metres, read_calibration
from limbtrack.cameras.checks import check_agreement, report_gaps
from limbtrack.cameras.clock import Clock
from limbtrack.cameras.reconstruction import Reconstruction, Source
from limbtrack.cameras.refinding import refind as refind_points
from limbtrack.cameras.sights import Paths, Sights
from limbtrack.cameras.skeleton import Link, own_links, steady, template_links
from limbtrack.cameras.triangulation import TOLERANCE
from limbtrack.cameras.vertical import upright_axes
from limbtrack.errors import InputError, warn
from limbtrack.exports.tracks3d_csv import write_tracks3d
from limbtrack.model import FrameResult, Marks, Progress
from limbtrack.motion.names import plain
from limbtrack.project.project import Project
from limbtrack.trackers.methods import make_tracker
from limbtrack.trackers.protocol import Sweep
from limbtrack.trackers.settings import load_settings
from limbtrack.video.protocol import Video


def triangulate(
    projects: Sequence[Project | Path | str],
    calibration: Calibration | Path | str,
    output: Path | str,
    *,
    offsets: Sequence[float] | str | None = None,
    skeleton: Sequence[Sequence[str]] | Path | str | None = None,
    refind: bool = True,
    tolerance: float = 100 * TOLERANCE,
    up: str | None = None,
    units: str | None = None,
    progress: Progress | None = None,
) -> Reconstruction:
    """Reconstruct what shares a name across `projects`, into the folder `output`.

    `projects` are in the order of the cameras' sorted names, and are only read. `offsets` are
    the seconds at which the cameras started; without them their sound aligns them. `skeleton` is
    a TOML file or pairs of names, in place of the templates' links. `refind` goes back to the
    videos where tracks are lost or disagree. A view disagrees if it misses by more than
    `tolerance` per cent of its picture's diagonal. `up` and `units` say what the calibration
    cannot: which axis points up, and whether it is in m, cm or mm.
    """
    output, source = Path(output), "the calibration"
    Reconstruction.check_free(output)
    if not 0 < tolerance <= 50:
        raise InputError(f"tolerance must be above 0 and at most 50 per cent, not {tolerance}")
    if not isinstance(calibration, Calibration):
        source, calibration = str(calibration), read_calibration(Path(calibration))
    calibration = in_metres(calibration, units, source)
    upright, levelled = upright_axes(calibration, up)
    opened = _open(projects, calibration, source)
    cameras = [
        c.for_size(p.size, p.folder) for c, p in zip(calibration.cameras, opened, strict=True)
    ]
    labels = [str(project.folder) for project in opened]
    names, parts = _shared_names(opened)
    if skeleton is None:
        links = template_links([name if name not in parts else "" for name in names])
    else:
        links = own_links(Path(skeleton) if isinstance(skeleton, str) else skeleton, names)
    videos = [_video(project) if refind or offsets is None else None for project in opened]
    clocks = (
        clocks_by_sound(videos, labels) if offsets is None else given_clocks(offsets, len(opened))
    )

    all_tracks = (project.tracks() for project in opened)
    sights = Sights.gather(cameras, clocks, names, parts, all_tracks, tolerance / 100)
    paths = Paths.of(sights)
    check_agreement(sights, paths, labels)
    if refind and all(videos):
        _refind(sights, paths, links, videos, clocks, progress)
    steady(paths.positions, paths.covariances, paths.errors, links, names)
    report_gaps(sights, paths)
    if not levelled:
        warn(
            f"{source} does not say which way is up, so angles to the vertical rest on how the "
            "cameras stand; calibrate with --flat, or give --up"
        )

    colours = {plain(n): colour for p in opened[::-1] for n, colour in p.colours().items()}
    tracks = paths.tracks(sights)
    reconstruction = Reconstruction.create(
        output,
        tracks,
        [
            Source(camera, project.folder, clock.offset, clock.rate)
            for camera, project, clock in zip(cameras, opened, clocks, strict=True)
        ],
        [(names[link.first], names[link.second]) for link in links],
        upright,
        levelled,
        {name: colours[plain(name)] for name in names},
    )
    write_tracks3d(output / "tracks3d.csv", tracks, paths.used.sum(axis=2), paths.errors)
    return reconstruction


def _open(
    projects: Sequence[Project | Path | str], calibration: Calibration, source: str
) -> list[Project]:
    if len(projects) != len(calibration.cameras):
        raise InputError(
            f"{source}: has {len(calibration.cameras)} cameras, but {len(projects)} projects were "
            "given; give one for each, in this order: "
            + ", ".join(camera.name for camera in calibration.cameras)
        )
    for one in projects:
        if not isinstance(one, Project) and Path(one).is_file():
            raise InputError(
                f"{one}: a file, where a camera's project is needed; to make one, which may stay "
                f'without marks, run: limbtrack open "{one}"'
            )
    opened = [one if isinstance(one, Project) else Project.open(one) for one in projects]
    folders = [project.folder.resolve() for project in opened]
    for project, folder in zip(opened, folders, strict=True):
        if folders.count(folder) > 1:
            raise InputError(f"{project.folder}: given twice; each camera needs its own project")
        if project.pending():
            raise InputError(
                f"{project.folder}: tracking is not finished; to finish it, run: "
                f'limbtrack track "{project.folder}"'
            )
    return opened


def _shared_names(projects: Sequence[Project]) -> tuple[list[str], list[str]]:
    """The names that at least two projects have, as first spelt, and which of them are parts."""
    spellings: dict[str, str] = {}
    kinds: dict[str, bool] = {}
    counts: Counter[str] = Counter()
    for project in projects:
        marks = project.marks()
        own = {name: name in marks.part_names for name in marks.part_names + marks.point_names}
        if len(set(map(plain, own))) < len(own):
            raise InputError(
                f"{project.folder}: two names differ only in case or spacing; rename one"
            )
        for name, is_part in own.items():
            key = plain(name)
            if kinds.setdefault(key, is_part) != is_part:
                raise InputError(
                    f"{project.folder}: '{name}' is a part in one project and a point in "
                    "another; make it the same in all"
                )
            spellings.setdefault(key, name)
            counts[key] += 1
    shared = [key for key in spellings if counts[key] > 1]
    if not shared:
        raise InputError("no part or point has the same name in two of the projects")
    if lone := [f"'{name}'" for key, name in spellings.items() if counts[key] == 1]:
        warn(f"marked in one camera only, and so left out: {', '.join(lone)}")
    parts = [spellings[key] for key in shared if kinds[key]]
    return parts + [spellings[key] for key in shared if not kinds[key]], parts


def _video(project: Project) -> Video | None:
    try:
        return project.video()
    except InputError as error:
        warn(f"{error}; going on without it, so lost points are not looked for")
        return None


def _refind(
    sights: Sights,
    paths: Paths,
    links: Sequence[Link],
    videos: Sequence[Video | None],
    clocks: Sequence[Clock],
    progress: Progress | None,
) -> None:
    """Linked points are followed together as a body, and the other points one by one."""
    films = [Film(v, clock.common(v.times)) for v, clock in zip(videos, clocks, strict=True) if v]
    points = [number for number, name in enumerate(sights.names) if name not in sights.parts]
    links = [link for link in links if link.first in points and link.second in points]
    joints = body_joints(paths, links)
    if free := [point for point in points if point not in joints]:
        changed = np.zeros(paths.errors.shape, bool)
        for number, film in enumerate(films):
            if progress:
                progress(number, len(films))
            follow = partial(_follow, film.video)
            changed |= refind_points(sights, paths, free, number, film.times, follow)
        paths.triangulate(sights, changed)
    if joints:
        BodyPasses(sights, paths, links, joints).run(films, progress)


def _follow(video: Video, marks: Marks, frames: Sequence[int]) -> Iterator[FrameResult]:
    for stretch in make_tracker(load_settings()).track(Sweep(video, marks, frames)):
        yield from stretch.results
