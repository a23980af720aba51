#!/usr/bin/env python3
"""Measure dubbing on clips that are kept out of the store of mouths, and print a table.

    tools/bench/dubbing.py CORPUS [--talker TALKER] [--stored N] [--split tuning|report]

CORPUS holds video/ and audio/. In order of name, one video in six is for tuning, one in six is for
reporting, and the rest are stored. The timings are for seven clips, joined and enlarged to 720
rows, which needs the ffmpeg program.
"""

import resource
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import cv2
import numpy as np
import typer

import visemic
from visemic.footage.dubbing.compositing import composite
from visemic.footage.dubbing.planning import DubbingPlan, lip_layout
from visemic.footage.dubbing.store import MouthStore
from visemic.footage.dubbing.tracked_takes import STORED_SECONDS, read_take
from visemic.footage.dubbing.vertices import CORNERS, EYES, JAW, LAYOUT, LIPS, MOVING
from visemic.footage.faces import mesh
from visemic.footage.faces.finder import FaceFinder
from visemic.footage.faces.models import load_face_models
from visemic.mouth.contours import mouth_of
from visemic.mouth.pictures import as_values, pose_of
from visemic.report import SILENT

SPLITS = {"tuning": 2, "report": 5}
TIMED_CLIPS = 7


def tracked_opening(finder, pictures):
    face, lips = finder.detect(pictures[0], [])[0], []
    for picture in pictures:
        face = finder.follow(picture, face)
        lips.append(as_values(face.points(mesh.LIPS)))
    return LAYOUT.opening(LAYOUT.without_pose(np.array(lips)))


def unwarped(edit):
    """Yield pictures with the nearest stored mouth, only moved, turned and scaled into place.

    The jaw, the blending and the matching of light are those of the real method.
    """
    stored = edit.store.points - edit.store.points[:, MOVING].mean(axis=1, keepdims=True)
    frames = zip(edit.take.pictures(edit.frames), edit.filmed, edit.wanted, strict=True)
    for picture, filmed, wanted in frames:
        centred = wanted - wanted[MOVING].mean()
        _, turns = pose_of(stored[:, MOVING], centred[MOVING])
        unit = np.linalg.norm((stored / turns - centred)[:, LIPS], axis=1).argmin()
        (layer,) = edit.store.layers({unit: 1.0})
        placed = layer.points[MOVING].mean() + turns[unit] * centred
        yield composite(picture, filmed, wanted, [layer._replace(points=placed)])


def mouth_regions(pictures, edit):
    """Cut the same rectangle around the filmed lips from each picture."""
    lips = edit.filmed[:, LIPS]
    (left, top), (right, bottom) = (
        (round(edge(lips.real)) + margin, round(edge(lips.imag)) + margin)
        for edge, margin in ((np.min, -2), (np.max, 2))
    )
    return np.array([picture[top:bottom, left:right] for picture in pictures], float)


def changes_elsewhere(pictures, real, edit):
    """Count changed pixels above the eyes, or further than a mouth's width from the lower face."""
    count = 0
    for ours, theirs, points in zip(pictures, real, edit.filmed, strict=True):
        rows, columns = np.nonzero((ours != theirs).any(axis=2))
        hull = cv2.convexHull(as_values(points[JAW + EYES]).reshape(-1, 2).astype(np.float32))
        width = abs(np.diff(points[CORNERS])[0])
        places = zip(columns.tolist(), rows.tolist(), strict=True)
        outside = np.array([-cv2.pointPolygonTest(hull, place, True) for place in places])
        count += np.sum((outside > width) | (rows < points[EYES].imag.max()))
    return count


def quality(corpus, talker, stored, held_out):
    finder = FaceFinder(load_face_models())
    store = MouthStore([read_take(path, finder, STORED_SECONDS, SILENT) for path in stored])
    takes = [read_take(path, finder, STORED_SECONDS, SILENT) for path in held_out]
    motions = [talker.animate(corpus / "audio" / f"{path.stem}.flac").motion for path in held_out]
    openings, errors, jerks, changed = [], [], [], 0
    for take, own, other in zip(takes, motions, motions[1:] + motions[:1], strict=True):
        edit = DubbingPlan.planned(take, store, other.at(take.times), take.rate)
        real, dubbed = list(take.pictures(edit.frames)), list(edit.pictures())
        generated = lip_layout(other.columns).opening(mouth_of(other.at(take.times)).values)
        openings.append([generated, tracked_opening(finder, dubbed)])
        changed += changes_elsewhere(dubbed, real, edit)
        edit = DubbingPlan.planned(take, store, own.at(take.times), take.rate)
        regions = [mouth_regions(p, edit) for p in (edit.pictures(), unwarped(edit), real)]
        errors.append([np.sqrt(np.square(r - regions[-1]).mean()) for r in regions[:2]])
        jerks.append([np.sqrt(np.square(np.diff(r, 2, axis=0)).mean()) for r in regions])
    worst = min(np.corrcoef(pair)[0, 1] for pair in openings)
    overall, wins = np.corrcoef(np.hstack(openings))[0, 1], sum(a < b for a, b in errors)
    (error, rival), (jerk, rival_jerk, real_jerk) = np.mean(errors, 0), np.mean(jerks, 0)
    return {
        "opening r, with another clip's sound": f"{overall:.3f} (worst clip {worst:.3f})",
        "mouth's RMS error, with its own sound": f"{error:.2f} (nearest unwarped {rival:.2f})",
        "clips in which it is the nearer": f"{wins} of {len(takes)}",
        "flicker": f"{jerk:.2f} (nearest unwarped {rival_jerk:.2f}, filmed {real_jerk:.2f})",
        "pixels changed away from the lower face": f"{changed}",
    }


def speed(videos, talker):
    with TemporaryDirectory() as folder:
        take, line, output = (Path(folder, name) for name in ("take.mp4", "line.wav", "out.mp4"))
        inputs = [word for video in videos for word in ("-i", video)]
        joined = f"concat={len(videos)}:1:1[v][a];[v]scale=-2:720,pad=1280:720:-1[wide]"
        outputs = ["-map", "[wide]", "-preset", "veryfast", take, "-map", "[a]", line]
        ffmpeg = ["ffmpeg", "-v", "error", *inputs, "-filter_complex", joined, *outputs]
        subprocess.run(ffmpeg, check=True)
        animation = talker.animate(line)
        dubber, tracking = timed(lambda: visemic.Dubber(take))
        _, rendering = timed(lambda: dubber.save(animation, output))
    video = f"{animation.motion.times[-1]:.0f} s of 720p"
    return {
        f"tracking {video}": tracking,
        f"rendering and encoding {video}": rendering,
        "peak memory": f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB",
    }


def timed(work):
    cpu, wall = time.process_time(), time.perf_counter()
    result = work()
    return result, f"{time.process_time() - cpu:.1f} s of CPU, {time.perf_counter() - wall:.1f} s"


def main(
    corpus: Path,
    talker: Path | None = None,
    stored: int = 24,
    split: Annotated[str, typer.Option(metavar="|".join(SPLITS))] = "report",
    only: Annotated[str, typer.Option(metavar="quality|speed")] = "",
):
    videos = sorted((corpus / "video").iterdir())
    store = [video for number, video in enumerate(videos) if number % 6 not in SPLITS.values()]
    rows = {}
    if only != "quality":
        rows |= speed(store[:TIMED_CLIPS], visemic.load(talker))
    if only != "speed":
        rows |= quality(corpus, visemic.load(talker), store[:stored], videos[SPLITS[split] :: 6])
    print("| measure | result |\n| --- | --- |")
    print("\n".join(f"| {name} | {value} |" for name, value in rows.items()))


if __name__ == "__main__":
    typer.run(main)
