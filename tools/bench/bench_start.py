"""Start-up: each tool on a tiny input, beside `python -c "import numpy"`.

A ratio of 0.5 means twice as long as importing NumPy.
"""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import ONE_THREAD, Bench, Result

COMMANDS = [
    "HList -h -z {first}",
    "HCopy {first} {{out}}/copy",
    "HCompV -M {{out}} proto {first}",
    "HERest -m 0 -I one.mlf -H hts/mono1.mmf -M {{out}} mono.list {first}",
    "HHEd -H hts/mono1.mmf -M {{out}} empty mono.list",
    "HInit -m 1 -I one.mlf -l sil -M {{out}} proto {first}",
    "HRest -m 1 -I one.mlf -l sil -H hts/mono1.mmf -M {{out}} sil {first}",
    "HVite -a -I one.mlf -H hts/mono1.mmf -l {{out}} start.dict mono.list {first}",
    "HMGenS -C start.cfg -H hts/mono1.mmf -M {{out}} mono.list labels/{name}.lab",
    "HBuild mono.list {{out}}/net",
    "HDMan {{out}}/dict start.dict",
    "HLStats -c 1 mono.list one.mlf",
    "HResults -I one.mlf mono.list labels/{name}.lab",
    "HLEd -i {{out}}/out.mlf empty one.mlf",
]


def results(bench: Bench) -> Iterator[Result]:
    first = (bench.work / "train.scp").read_text().split()[0]
    (bench.work / "one.mlf").write_text(
        (bench.work / "mono.mlf").read_text().split("\n.")[0] + "\n.\n"
    )
    (bench.work / "empty").touch()
    phones = (bench.work / "mono.list").read_text().split()
    (bench.work / "start.dict").write_text("".join(f"{phone} {phone}\n" for phone in phones))
    (bench.work / "start.win").write_text("1 1.0\n")
    (bench.work / "start.cfg").write_text(
        'WINFN = "StrVec 1 start.win StrVec 1 start.win"\nPDFSTREXT = "StrVec 2 a b"\n'
    )
    numpy = shlex.join([sys.executable, "-c", "import numpy"])
    for template in COMMANDS:
        command = template.format(first=first, name=Path(first).stem)
        if bench.only in (title := f"start-up, {command.split()[0]}"):
            theirs, ours = (bench.best_time(each, "visemic") for each in (numpy, command))
            alone = bench.best_time(command, "visemic", env=ONE_THREAD)
            yield Result(title, "import numpy", theirs, ours, alone, 1 / 2, 1 / 1.3, True)
