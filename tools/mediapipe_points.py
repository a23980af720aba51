#!/usr/bin/env python3
"""Write visemic's points files for videos that have no labels, with MediaPipe's face mesh.

    tools/mediapipe_points.py takes/*.mp4 -o labelled

MediaPipe 0.10.21 carries its models but needs NumPy 1 and Python 3.9 to 3.12. So the first run
installs it into an environment of its own, and every run starts again inside that environment.
"""

import argparse
import math
import os
import subprocess
import sys
import venv
from functools import partial
from itertools import islice
from pathlib import Path

REQUIREMENTS = ["mediapipe==0.10.21", "av>=14.1,<19"]

# Mesh vertices. Each ring starts at the image-left corner and runs over the top.
OUTER = [61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146]
INNER = [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95]
VERTICES = {
    **{f"outer{place:02d}": vertex for place, vertex in enumerate(OUTER)},
    **{f"inner{place:02d}": vertex for place, vertex in enumerate(INNER)},
    "eye_left": 33,
    "eye_right": 263,
    "nose_bridge": 168,
    "nose_mid": 197,
    "chin": 152,
}


def restart_inside(environment):
    python = environment / "bin" / "python"
    marker = environment / "mediapipe-0.10.21-installed"
    if not marker.exists():
        if not (3, 9) <= sys.version_info[:2] <= (3, 12):
            sys.exit("MediaPipe 0.10.21 needs Python 3.9 to 3.12. Run this script with one.")
        print(f"Installing MediaPipe into {environment}.", file=sys.stderr)
        venv.create(environment, with_pip=True, symlinks=True)
        install = [python, "-I", "-m", "pip", "install", "--quiet", *REQUIREMENTS]
        if subprocess.run(install).returncode:
            sys.exit("pip could not install MediaPipe.")
        marker.touch()
    os.execv(python, [python, "-I", __file__, *sys.argv[1:]])


def sound_start(container):
    tracks = [track for track in container.streams.audio if track.codec_context is not None]
    head = list(islice(container.decode(tracks[0]), 2)) if tracks else []
    times = [frame.time or 0.0 for frame in head]
    if len(head) == 2 and head[0].samples <= 2048:  # fragmented MP4 stretches the priming frame
        return times[0.02 < times[1] - times[0] - head[0].samples / head[0].rate < 0.25]
    return times[0] if times else None


def upright(frame, matrix):
    import numpy as np

    numbers = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(bytes(matrix), np.int32).tolist()
    a, b, _, c, d = numbers[:5]
    picture = frame.to_ndarray(format="rgb24")[:, :: -1 if a * d < b * c else 1]
    return np.ascontiguousarray(np.rot90(picture, round(math.degrees(math.atan2(c, d)) / 90)))


def pictures(video):
    """Yield each upright frame, and its time from the start of the sound, as visemic counts it."""
    import av

    opened = partial(av.open, str(video.resolve()), metadata_errors="replace")
    with opened() as container:
        origin = sound_start(container)
    with opened() as container, opened() as again:
        for stream in container.streams.video[:1]:
            packets, matrix = again.demux(video=0), None
            for number, frame in enumerate(container.decode(stream)):
                time = frame.time
                if container.format.name == "avi":  # only its packets' times are true
                    time = float(next(packets).dts * stream.time_base)
                elif time is None:
                    time = float(number / (stream.guessed_rate or 25))
                matrix = matrix if number else frame.side_data.get("DISPLAYMATRIX")
                origin = time if origin is None else origin
                yield time - origin, upright(frame, matrix)


def points_rows(video):
    from mediapipe.python.solutions.face_mesh import FaceMesh

    rows = {}
    with FaceMesh(refine_landmarks=True) as mesh:
        for time, picture in pictures(video):
            height, width = picture.shape[:2]
            values = [math.nan] * 2 * len(VERTICES)
            if faces := mesh.process(picture).multi_face_landmarks:
                marks = [faces[0].landmark[vertex] for vertex in VERTICES.values()]
                values = [value for mark in marks for value in (mark.x * width, mark.y * height)]
            rows.setdefault(f"{time:.5f}", ",".join(f"{value:.2f}" for value in values))
    return [f"{time},{values}" for time, values in rows.items()]


def write_points(video, folder):
    """Return whether it worked; one bad video does not stop the rest."""
    import av

    if (target := folder / f"{video.stem}.csv").exists():  # it may have been corrected by hand
        print(f"{video}: kept {target}. To have a new one, move or delete it.", file=sys.stderr)
        return True
    try:
        rows = points_rows(video)
        found = sum("nan" not in row for row in rows)
        if found:
            header = ",".join(["time", *(f"{name}_{axis}" for name in VERTICES for axis in "xy")])
            folder.mkdir(parents=True, exist_ok=True)
            # Half a table would pass for a whole one.
            draft = folder / f".visemic-{os.getpid()}.part"
            draft.write_text("\n".join([header, *rows, ""]))
            draft.replace(target)
    except (av.FFmpegError, OSError) as error:
        print(f"{video}: {error}", file=sys.stderr)
        return False
    print(f"{video}: a face in {found} of {len(rows)} frames")
    return found > 0


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("videos", nargs="+", type=Path, metavar="VIDEO")
    parser.add_argument("-o", "--output", type=Path, required=True, help="gets NAME.csv for each")
    parser.add_argument(
        "--environment", type=Path, default=Path.home() / ".cache/visemic/mediapipe-0.10.21"
    )
    options = parser.parse_args()
    if missing := [str(video) for video in options.videos if not video.is_file()]:
        parser.error(f"there is no {', '.join(missing)}")
    if len({video.stem for video in options.videos}) < len(options.videos):
        parser.error("two videos have the same name; rename one")
    if Path(sys.prefix).resolve() != options.environment.resolve():
        restart_inside(options.environment.resolve())
    results = [write_points(video, options.output) for video in options.videos]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
