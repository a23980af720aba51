"""Start-up: each tool on a tiny input, beside `python -c "import numpy"`.

A ratio of 0.5 means twice as long as importing NumPy.
"""

import shlex
import sys
from collections.abc import Iterator

from harness import Bench, Result

COMMANDS = [
    "HList -h -z {first}",
    "HCopy {first} {{out}}/copy",
    "HCompV -M {{out}} proto {first}",
    "HERest -m 0 -I one.mlf -H hts/mono1.mmf -M {{out}} mono.list {first}",
    "HHEd -H hts/mono1.mmf -M {{out}} empty mono.list",
    "HLEd -i {{out}}/out.mlf empty one.mlf",
]


def results(bench: Bench) -> Iterator[Result]:
    first = (bench.work / "train.scp").read_text().split()[0]
    (bench.work / "one.mlf").write_text(
        (bench.work / "mono.mlf").read_text().split("\n.")[0] + "\n.\n"
    )
    (bench.work / "empty").touch()
    numpy = shlex.join([sys.executable, "-c", "import numpy"])
    for command in COMMANDS:
        if bench.only in (title := f"start-up, {command.split()[0]}"):
            theirs, ours = (
                bench.best_time(each, "visemic") for each in (numpy, command.format(first=first))
            )
            one_thread = {"VISEMIC_THREADS": "1"}
            alone = bench.best_time(command.format(first=first), "visemic", env=one_thread)
            yield Result(title, "import numpy", theirs, ours, alone, 1 / 2, 1 / 1.3, True)
