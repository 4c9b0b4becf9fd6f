"""Saving a change of marks, with the tracking that it calls for."""

import colorsys
import hashlib
from collections.abc import Collection, Iterable
from itertools import count
from typing import Any

import numpy as np

from limbtrack.errors import warn
from limbtrack.model import Marks
from limbtrack.project.codec import decode_mark, encode_mark
from limbtrack.project.documents import follow_in_view, follow_rename
from limbtrack.project.marks import Mark, gather, renamed, riders
from limbtrack.project.store import Colour, Front, Store, StoredMark
from limbtrack.regions.settings import RegionSettings
from limbtrack.trackers.settings import Settings

Key = tuple[str, int]  # name, frame

_COLOURS = (
    (230, 85, 60), (50, 150, 240), (250, 200, 40), (40, 190, 130), (200, 100, 220),
    (255, 145, 40), (60, 215, 225), (250, 130, 175), (160, 210, 60), (125, 115, 245),
)  # fmt: skip


def load_marks(stored: Iterable[StoredMark]) -> Marks:
    return gather(decode_mark(m.name, m.frame, m.geometry, m.mask) for m in stored)


def save_marks(store: Store, old: Marks, new: Marks, from_file: Collection[Key] = ()) -> None:
    """Replace `old` by `new`. What differs counts as made on the page, unless it is `from_file`."""
    with store.writing():
        before = store.marks()
        known = {id(m): (s.geometry, s.mask) for m, s in zip(_each(old), before, strict=True)}
        contents = {_key(m): known.get(id(m)) or encode_mark(m) for m in _each(new)}
        unchanged = {(s.name, s.frame): s for s in before}
        after = []
        for key, content in contents.items():
            same = key in unchanged and unchanged[key][3:] == content
            source = "file" if key in from_file else unchanged[key].source if same else "page"
            after.append(StoredMark(*key, source, *content))
        if after == before:
            return
        store.set_marks(after)
        store.advance("marks_revision")
        if [s._replace(source="") for s in after] == [s._replace(source="") for s in before]:
            return
        for name, new_name in _renames(old, new).items():
            store.rename(name, new_name)
            follow_rename(store, name, new_name, old.part_names + old.point_names)
            old = renamed(old, name, new_name)
        earlier = {_key(m): known.get(id(m)) or encode_mark(m) for m in _each(old)}
        _update_names(store, old, new)
        changed = [key for key, content in contents.items() if earlier.get(key) != content]
        replan(store)
        _withdraw(store, new, removed=earlier.keys() - contents.keys())
        _queue(store, changed, edited=earlier.keys())


def with_file_marks(store: Store, old: Marks, file: Marks) -> tuple[Marks, set[Key]]:
    """The marks after reading `file`, and which of them came from it. Page edits stay."""
    from_page = {(s.name, s.frame) for s in store.marks() if s.source == "page"}
    current = {_key(mark): mark for mark in _each(old)}
    last_read = {(name, frame): digest for name, frame, digest in store.fact("file_marks", [])}
    digests = {_key(mark): _digest(mark) for mark in _each(file)}
    marks, from_file, overruled = {}, set(), []
    for mark in _each(file):
        key = _key(mark)
        if key in from_page:
            marks[key] = current[key]
            if _digest(current[key]) != digests[key]:
                overruled.append(key)
        elif key not in current and last_read.get(key) == digests[key]:
            overruled.append(key)  # removed or renamed on the page since
        else:
            marks[key] = mark
            from_file.add(key)
    marks |= {key: mark for key, mark in current.items() if key in from_page}
    store.set_fact("file_marks", [(*key, digest) for key, digest in digests.items()])
    if overruled:
        name, frame = overruled[0]
        others = f" and {len(overruled) - 1} more" if len(overruled) > 1 else ""
        warn(
            f"edits made on the page overrule the file's mark of {name!r} on frame {frame}{others}"
        )
    return gather(marks.values()), from_file


def settings_in_use(settings: Settings) -> dict[str, Any]:
    """Those on which the results of the chosen method depend."""
    tables = {"fusion", "sam"} if settings.method == "sam" else {settings.method}
    if settings.method == "thesis":
        unused = {
            "stage_pictures": True,
            "hashing": not settings.hashing.enabled,
            "contrast": settings.merging.criterion != "contrast",
        }
        tables = {table for table in RegionSettings.model_fields if not unused.get(table)}
    return settings.model_dump(include={"method", *tables})


def start_afresh(store: Store, marks: Marks, only: str | None = None) -> None:
    """Discard the results of all names, or of one, and queue tracking from each of their marks."""
    with store.writing():
        if only:
            store.forget(only, range(store.fact("video")["frames"]))
        else:
            store.forget_all()
            store.set_fact("progress", None)
        fronts = [front for front in store.fronts() if only not in (None, front.name)]
        for mark in _each(marks):
            if only in (None, mark.name):
                fronts += _both_ways(*_key(mark))
        store.set_fronts(fronts)
        replan(store)


def replan(store: Store) -> None:
    """Tell a running tracker that its work has changed."""
    with store.writing():
        store.set_checkpoint(None)
        store.advance("plan_revision", "marks_revision")


def _each(marks: Marks) -> tuple[Mark, ...]:
    return (*marks.parts, *marks.points)


def _key(mark: Mark) -> Key:
    return mark.name, int(mark.frame)


def _digest(mark: Mark) -> str:
    geometry, mask = encode_mark(mark)
    return hashlib.sha256(geometry.encode() + (mask or b"")).hexdigest()[:16]


def _renames(old: Marks, new: Marks) -> dict[str, str]:
    """The names that are gone while a new name has the very same marks."""
    renames: dict[str, str] = {}
    for kind in ("parts", "points"):
        before, after = getattr(old, kind), getattr(new, kind)
        gone, come = _by_content(before, besides=new), _by_content(after, besides=old)
        for content in gone.keys() & come.keys():
            renames[gone[content]] = come[content]
            old = renamed(old, gone[content], come[content])
    return renames


def _by_content(marks: Iterable[Mark], besides: Marks) -> dict[frozenset, str]:
    skipped = {*besides.part_names, *besides.point_names}
    contents: dict[str, set] = {}
    for mark in marks:
        if mark.name not in skipped:
            contents.setdefault(mark.name, set()).add((mark.frame, encode_mark(mark)))
    return {frozenset(content): name for name, content in contents.items()}


def _update_names(store: Store, old: Marks, new: Marks) -> None:
    for kind in ("part_names", "point_names"):
        for name in set(getattr(old, kind)) - set(getattr(new, kind)):
            store.remove_name(name)
            follow_in_view(store, name, None)
            store.advance("results_revision")
    colours = store.colours()
    for name in new.part_names + new.point_names:
        if name not in colours:
            colours[name] = next(c for c in map(_colour, count()) if c not in colours.values())
            store.set_colour(name, colours[name])


def _colour(number: int) -> Colour:
    if number < len(_COLOURS):
        return _COLOURS[number]
    red, green, blue = colorsys.hsv_to_rgb(number * 0.381966 % 1, 0.45 + number % 3 * 0.2, 0.9)
    return round(red * 255), round(green * 255), round(blue * 255)


def _both_ways(name: str, frame: int, priority: int = 0, exacting: bool = False) -> list[Front]:
    return [Front(name, direction, frame, frame, priority, exacting) for direction in (1, -1)]


def _withdraw(store: Store, marks: Marks, removed: set[Key]) -> None:
    """Forget what was tracked from removed marks. The plan fills the gaps from their edges."""
    marked = set(map(_key, _each(marks)))
    fronts = [front for front in store.fronts() if (front.name, front.origin) not in removed]
    for name, key in store.ids().items():
        origins = [frame for other, frame in removed if other == name]
        if not origins:
            continue
        frames = set(origins)
        for records in store.records(0, store.fact("video")["frames"] - 1):
            tracked_from = (records["name"] == key) & np.isin(records["origin"], origins)
            frames.update(records["frame"][tracked_from].tolist())
        for other in [name, *riders(marks).get(name, ())]:
            gone = {frame for frame in frames if (other, frame) not in marked}
            store.forget(other, gone)
            fronts = [front for front in fronts if front.name != other or front.frame not in gone]
    store.set_fronts(fronts)


def _queue(store: Store, changed: list[Key], edited: Collection[Key]) -> None:
    """Queue tracking both ways from each changed mark. Corrections of results go first."""
    ids, waiting = store.ids(), store.fronts()
    step, revision = store.fact("frames")[2], store.fact("plan_revision")
    urgent = {(front.name, front.origin) for front in waiting if front.priority}
    fronts = []
    for name, frame in changed:
        near = store.records(max(frame - step + 1, 0), frame)
        was_tracked = any((records["name"] == ids[name]).any() for records in near)
        if was_tracked:
            store.forget(name, [frame])
        priority = revision if was_tracked or (name, frame) in urgent else 0
        fronts += _both_ways(name, frame, priority, exacting=(name, frame) in edited)
    store.set_fronts(fronts + waiting)
